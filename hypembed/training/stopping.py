"""Early stopping, by the MAP of held-out links."""

from dataclasses import dataclass

import numpy as np

from hypembed.evaluation.held_out import leaked_pairs, without_unseen_links
from hypembed.evaluation.ranking import rank_edges
from hypembed.evaluation.splitting import split_edges
from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.graphs.splits import split_sizes
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.models.embedding import Embedding
from hypembed.models.record import EarlyStop, Record
from hypembed.problem.problem import Problem
from hypembed.readers import GraphLike
from hypembed.readers.reading import read_alike
from hypembed.support.arrays import Floats, Integers, State
from hypembed.support.errors import InputError, check_count, warn
from hypembed.training.options import StoppingOptions
from hypembed.training.schedule import Schedule

CHECKS = 50
MOST_QUERIES = 1000
_PATIENCE = 5


@dataclass(frozen=True)
class Validation:
    """Links that training does not see. `given` is the graph before any were held out."""

    links: Graph
    given: Graph
    held_out: float | None
    patience: int
    unseen_links: int = 0


def resolve_stopping(
    problem: Problem, options: StoppingOptions, seed: int
) -> tuple[Problem, Validation | None]:
    """The problem to train on, and the links to stop by."""
    rest, validation = links_to_stop_by(problem.graph, options, seed, problem.supplied)
    return problem if rest is problem.graph else problem.changed(graph=rest), validation


def links_to_stop_by(
    graph: Graph, options: StoppingOptions, seed: int, supplied: Integers | None = None
) -> tuple[Graph, Validation | None]:
    """The edges to train on, and the links to stop by. `supplied` is a sample of the user's."""
    source, held_out = options.get("validation"), options.get("held_out")
    patience = options.get("patience")
    if source is None and held_out is None:
        if patience is not None:
            raise InputError("`patience` needs links to stop by: add `validation` or `held_out`")
        return graph, None
    patience = check_count("patience", _PATIENCE if patience is None else patience)
    if held_out is None:
        links, unseen = _checked_links(source, graph, supplied)
        return graph, Validation(links, graph, None, patience, unseen)
    if source is not None:
        raise InputError("`validation` brings links and `held_out` draws them: drop either")
    if supplied is not None:
        raise InputError("edges cannot be held out of a sample of your own: use `validation`")
    if isinstance(held_out, EdgeSplitter):
        rest, links = _split_by(held_out, graph, seed)
        share = links.edge_count / graph.edge_count
    else:
        rest, links = _split_share(held_out, graph, seed)
        share = float(held_out)
    return rest, Validation(links, graph, share, patience)


def _split_share(share: float, graph: Graph, seed: int) -> tuple[Graph, Graph]:
    if not split_sizes(graph, share)[1]:
        raise InputError(
            "this graph is a tree or a forest, so each held-out edge would cut it in two and "
            "nothing could predict it: train without early stopping"
        )
    split = split_edges(graph, share, seed=seed)
    return split.train, split.test


def _split_by(splitter: EdgeSplitter, graph: Graph, seed: int) -> tuple[Graph, Graph]:
    """The model records this graph as what it has seen, so the parts must add up to it."""
    name = type(splitter).__name__
    if not splitter.can_split(graph):
        raise InputError(f"this graph has no edge that {name} can hide: change `held_out`")
    rest, links = parts = splitter.split(graph, np.random.default_rng(seed))
    if any(part.names != graph.names or not part.edge_count for part in parts):
        raise InputError(f"{name} must give two graphs on the same nodes, each with an edge")
    edges = np.concatenate([graph.find_edges(part.heads, part.tails) for part in parts])
    if not np.array_equal(np.sort(edges), np.arange(len(graph.tails))):
        raise InputError(f"{name} must put each edge of the graph in one part, and add none")
    if len(leaked_pairs(links, rest)):
        raise InputError(f"{name} hides an edge and keeps the opposite one: hide both or neither")
    return rest, links


def _checked_links(
    source: GraphLike | float | None, graph: Graph, supplied: Integers | None
) -> tuple[Graph, int]:
    if source is None or isinstance(source, int | float):
        raise InputError(
            f"`validation` takes a graph of links: for a share, pass `held_out={source}`"
        )
    given = read_alike(source, graph.record, links=True)
    links, unseen = without_unseen_links(given, graph.names, "validation")
    if not links.edge_count:
        raise InputError("the validation graph has no link: give one that has")
    trained = [graph]
    if supplied is not None:
        trained.append(Graph.from_rows(graph.names, *supplied[:, 0].T))
    if any(len(leaked_pairs(links, edges)) for edges in trained):
        raise InputError(
            "some validation links are trained on too, in one direction or the other: give links "
            "that are not"
        )
    return links, unseen


class Stopper:
    """Scores a run's points now and then, and keeps the best."""

    def __init__(self, validation: Validation, problem: Problem, seed: int, threads: int) -> None:
        self._validation, self._problem = validation, problem
        self._seed, self._threads = seed, threads
        self._checks = np.empty((0, 2))  # the positives drawn by then, and the MAP
        self._best_chart = np.zeros((problem.graph.node_count, problem.space.chart_width))
        self._best_space = problem.space

    def is_due(self, schedule: Schedule, done: int) -> bool:
        """At the start, at even steps, and at the end."""
        if done in (0, schedule.end):
            return True
        return done * CHECKS // schedule.count > (done - 1) * CHECKS // schedule.count

    def check(self, positives: int, space: Space, chart: Floats) -> None:
        graph, links = self._problem.graph, self._validation.links
        model = Embedding(
            graph.names,
            space.from_chart(chart),
            space,
            Record(self._problem.objective, graph.record),
            popularity=space.popularity_in(chart),
        )
        # One seed picks the same queries at every check, so their scores compare.
        score = rank_edges(
            model, links, graph, MOST_QUERIES, self._seed, non_edges=1, threads=self._threads
        ).map
        self._checks = np.vstack([self._checks, [positives, score]])
        if self._best == len(self._checks) - 1:
            self._best_chart, self._best_space = chart.copy(), space

    @property
    def is_out_of_patience(self) -> bool:
        return len(self._checks) - 1 - self._best >= self._validation.patience

    @property
    def _best(self) -> int:
        return int(self._checks[:, 1].argmax())

    def best(self) -> tuple[Space, Floats]:
        if self._best == 0 and len(self._checks) > 1:
            warn("no check beat the start on the validation links, so the start is the result")
        return self._best_space, self._best_chart

    def record(self) -> EarlyStop:
        curve = (self._checks / [len(self._problem.graph.tails), 1]).tolist()
        best_epoch, best_map = curve[self._best]
        share, patience = self._validation.held_out, self._validation.patience
        unseen = self._validation.unseen_links
        return EarlyStop(share, patience, best_epoch, curve[-1][0], best_map, curve, unseen)

    def state(self) -> State:
        sizes = np.array([(factor.scale, factor.radius) for factor in self._best_space.factors])
        return {"checks": self._checks, "best_chart": self._best_chart, "best_sizes": sizes}

    def restore(self, state: State) -> None:
        self._checks, self._best_chart = state["checks"], state["best_chart"]
        sizes = zip(self._problem.space.factors, state["best_sizes"].tolist(), strict=True)
        self._best_space = self._problem.space.with_factors(
            [one.resized(scale=scale, radius=radius) for one, (scale, radius) in sizes]
        )
