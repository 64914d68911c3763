"""`extend`: adding nodes to a trained model."""

from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np

from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding
from hypembed.models.provenance import nodes_of_other_graph, read_like
from hypembed.models.record import Extension, Training
from hypembed.problem.losses import ForgottenLoss
from hypembed.problem.problem import Problem, ProblemOptions
from hypembed.readers import GraphLike
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count
from hypembed.support.names import Names
from hypembed.support.options import options_of, spelt_out, without_none
from hypembed.training.checkpoints import resolve_checkpoint
from hypembed.training.jobs import Job, check_job, train
from hypembed.training.learner import with_learner
from hypembed.training.options import (
    CheckpointOptions,
    TrainingOptions,
    resolve_training,
)
from hypembed.training.starts.new_nodes import attached_start
from hypembed.training.starts.popularity import attached_popularity

# New nodes start near their places, and among fixed ones they have nothing to untangle.
_TIMES_SHORTER_IF_FIXED = 5


class ExtendOptions(ProblemOptions, TrainingOptions, CheckpointOptions, total=False):
    pass


@spelt_out
def extend(
    model: Embedding,
    graph: GraphLike,
    *,
    free: bool = False,
    allow_missing: bool = False,
    seed: int = 0,
    progress: bool | None = None,
    **options: Unpack[ExtendOptions],
) -> Embedding:
    """A new model with the nodes of `model` in their rows, and then the graph's other nodes.

    Each new node starts beside a placed neighbour, and training goes on over the whole graph.
    A network is not trained further: it places all nodes by the grown graph's features and edges.

    Args:
        model: A trained or an imported model. Its space and radius stay.
        graph: The whole grown graph, with its old edges too. A source that is not yet a `Graph`
            is read as the model's was. A node's text finds it, so 7 is the model's "7".
        free: Let the old points and any popularity move as well. By default they stay exactly.
        allow_missing: The model's nodes that the graph lacks have no edge now, as retired terms.
        seed: Fixes the start and every draw.
        progress: Whether to show a bar. By default, only a terminal gets one.
        options: Those of `fit`, but for `radius`, `samples` and early stopping. The loss, the
            law and the pull are by default the model's. Fixed points get a fifth of the epochs.
    """
    checkpoint = resolve_checkpoint(options)
    seed = check_count("seed", seed, least=0)
    source = read_like(model, graph)
    if not isinstance(model, Embedding):
        raise InputError(
            "a constructed tree is not trained: build the grown tree, or extend its to_embedding()"
        )
    if model.places_new_nodes:
        return _by_network(model, source, without_none({**options, "free": free or None}))
    old, grown = len(model), _grown(source, model.names, allow_missing=allow_missing)
    if grown.node_count == old and not free:
        raise InputError(
            "the graph has no node that the model lacks: to train its points on, pass `free=True`"
        )
    problem = Problem(
        grown, model.space, **_problem_options(model, options_of(ProblemOptions, options))
    )
    if not free:
        _check_same_score(model, problem)
    if options.get("pull") is None and model.record.training is not None:
        options["pull"] = model.record.training.pull
    job = Job(problem, _training(problem, options, free), "random", seed, 0 if free else old)
    check_job(job)
    generator = np.random.default_rng(seed)
    points = attached_start(grown, model.space, model.to_numpy(), generator)
    popularity = None
    if model.popularity is not None:
        popularity = attached_popularity(problem, model.popularity)
    start = Embedding(grown.names, points, model.space, popularity=popularity)
    trained = train(replace(job, init=start), checkpoint, progress)
    # An engine's rows are rounded on the way to its chart and back.
    points = trained.points if free else np.vstack([model.points, trained.points[old:]])
    popularity = trained.popularity
    if not free and popularity is not None:
        popularity = np.concatenate([model.popularity, popularity[old:]])
    heads, tails, _ = grown.edge_rows()
    inside = np.maximum(heads, tails) < old
    part = Graph.from_rows(model.names, heads[inside], tails[inside], directed=grown.directed)
    record = replace(
        trained.record,
        extension=Extension(old, bool(free)),
        nodes_of_other_graph=nodes_of_other_graph(model, part),
    )
    extended = Embedding(
        grown.names,
        points,
        trained.space,
        record,
        popularity=popularity,
        losses=trained.losses,
        validation=model.validation,
    )
    return with_learner(extended)


def _by_network(model: Embedding, graph: Graph, given: dict[str, Any]) -> Embedding:
    if others := sorted(given.keys() - {"device", "threads"}):
        raise InputError(f"a network places new nodes with no training: drop `{others[0]}`")
    if missing := len(model) - np.count_nonzero(_old_rows(graph.names, model.names) >= 0):
        raise InputError(
            f"the graph lacks {missing:,} of the model's {len(model):,} nodes, whose features a "
            "network needs too: give the whole grown graph"
        )
    grown = replace(_grown(graph, model.names), read_as=graph.read_as)
    return cast(Embedding, model.applied_to(grown, device=given.get("device", "cpu")))


def _grown(graph: Graph, old: Names, *, allow_missing: bool = False) -> Graph:
    """The graph on the old nodes, in their order, and then its own others."""
    rows = _old_rows(graph.names, old)
    new = np.flatnonzero(rows < 0)
    if len(new) == len(rows):
        raise InputError(
            f"the graph shares no node with the model, whose names look like {old[0]!r}: "
            "give the grown graph, with the same names"
        )
    if (missing := len(old) - (len(rows) - len(new))) and not allow_missing:
        raise InputError(
            f"the graph lacks {missing:,} of the model's {len(old):,} nodes, and training would "
            "take them to have no edge: give the whole grown graph, or pass `allow_missing=True` "
            "if they have none"
        )
    rows[new] = len(old) + np.arange(len(new))
    names = Names.of([*old, *(graph.names[row] for row in new)])
    if old.labels or graph.names.labels:
        labels = {row: graph.names.label(place) for place, row in enumerate(rows.tolist())}
        names = names.labelled(
            labels.get(row) or (old.label(row) if row < len(old) else None)
            for row in range(len(names))
        )
    names = names.with_synonyms_of(old, graph.names)
    if old.sides is not None and graph.names.sides is not None:
        names = names.sided(np.append(old.sides, graph.names.sides[new]))
    renamed = Names.of(names[row] for row in rows).sided(graph.names.sides)
    return replace(graph, names=renamed).on_nodes(names)


def _old_rows(names: Names, old: Names) -> Integers:
    """Each name's row among the old ones, or -1. A name that is not there is sought by its text."""
    untaken = {name: row for row, name in enumerate(old)}
    rows = np.array([untaken.pop(name, -1) for name in names], dtype=np.int64)
    by_text = {str(name): row for name, row in untaken.items()}
    for place in np.flatnonzero(rows < 0):
        rows[place] = by_text.pop(str(names[place]), -1)
    return rows


def _problem_options(model: Embedding, given: dict[str, Any]) -> dict[str, Any]:
    for option in ("radius", "samples"):
        if given.get(option) is not None:
            raise InputError(f"extend keeps the model's ball and draws afresh: drop `{option}`")
    own = model.record.objective
    if own is None:
        return given
    if given.get("loss") is None and isinstance(own.loss, ForgottenLoss):
        raise InputError("the model was trained on a loss of your own: pass it, or name another")
    return own.changed(given)


def _check_same_score(model: Embedding, problem: Problem) -> None:
    """Fixed popularity keeps its meaning only under the rule by which it was learnt."""
    if (old := model.popular) is None:
        return
    new = old._replace(
        directed=problem.directed, squared=problem.loss.squared and model.has_distance
    )
    if (old.directed, old.squared) != (new.directed, new.squared):
        raise InputError(
            f"the model's score is the {old.describe(model.space)}, and this run would make it the "
            f"{new.describe(model.space)}: keep its `squared` and `directed`, or pass `free=True`"
        )


def _training(problem: Problem, chosen: TrainingOptions, free: bool) -> Training:
    training = resolve_training(problem, chosen)
    if free:
        return training
    if training.learn_curvature:
        raise InputError("a new curvature would move the old points: keep it, or set `free=True`")
    if chosen.get("epochs") is not None:
        return training
    return replace(training, epochs=training.epochs // _TIMES_SHORTER_IF_FIXED)
