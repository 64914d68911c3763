"""How well an embedding ranks each node's true neighbours above its non-neighbours."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from hypembed.evaluation.blocks import choose_rows, map_blocks, ratio_error
from hypembed.evaluation.held_out import between_known_nodes, leaked_pairs, without_unseen_links
from hypembed.graphs import Graph
from hypembed.models.functions import ScorerLike, as_scorer, is_plain
from hypembed.models.provenance import aligned, covering, has_other_edges, other_exposure, read_like
from hypembed.models.scorer import Scorer
from hypembed.readers import GraphLike, as_graph
from hypembed.readers.reading import read_alike
from hypembed.support.arrays import Floats, Integers, random_stream, spans
from hypembed.support.errors import InputError, warn
from hypembed.support.results import Result

_NON_EDGES_FOR_AUC = 2_000_000
# Up to this many true tails, counting each one's rivals is quicker than sorting them.
_FEW_TO_COUNT = 4
_QUERIES_PER_CHECK = 500
_PAIRS_PER_BLOCK = 10_000
# New edges that rank worse than this share of the old ones' MAP are worth a remark.
_FAIR_SHARE = 0.9


@dataclass(frozen=True)
class Ranking(Result):
    """Scores under `protocol`, "reconstruction" or "links", over `queries` nodes and `pairs` edges.

    A true pair's rank is 1 plus the number of its query's non-neighbours that are at least as
    close. `mean_rank` and the hits average over pairs, and `map` over queries. `auc` is the chance
    that a true pair is closer than a non-edge from any query, a tie counting half. The two errors
    are standard errors if the queries were sampled, and 0 if all were scored.

    Attributes:
        unseen_links: The held-out links that were left out, since the model lacks one of the nodes.
        trained_links: Those that were left out since they are training edges too.
        non_links: If the source labels some pairs as no links, how many of them were scored.
            `auc` is then against just those.
    """

    protocol: str
    mean_rank: float
    map: float
    hits_at_1: float
    hits_at_3: float
    hits_at_10: float
    auc: float
    queries: int
    pairs: int
    mean_rank_error: float
    map_error: float
    unseen_links: int = 0
    trained_links: int = 0
    non_links: int | None = None

    _derived = ("left_out",)

    @property
    def left_out(self) -> int:
        """How many held-out links were not scored, for either reason."""
        return self.unseen_links + self.trained_links


class _Query(NamedTuple):
    ranks: Integers
    average_precision: float
    true_distances: Floats
    false_distances: Floats


def evaluate(
    model: ScorerLike,
    graph: GraphLike,
    *,
    train: GraphLike | None = None,
    allow_seen: bool = False,
    queries: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Ranking:
    """Rank each edge of `graph`, from its head, against the head's non-neighbours.

    Args:
        model: A trained model. All of its nodes are candidates, and they are matched by name.
            Or a function of arrays of head rows and tail rows, or a square matrix, in which higher
            is likelier. Its rows are those of `train` if that is given, and otherwise of `graph`.
        graph: The edges to score: the training graph, or held-out links. A source that is
            not yet a `Graph` is read as the model's was. Held-out links may be a later snapshot
            that still holds the training edges, or a table that labels some rows as no links.
        train: With held-out links, the training graph, whose edges are then no competitors.
        allow_seen: Score held-out links that the model may have seen, such as its validation links.
        queries: Score a random sample of this many heads, with error bars, in place of all.
        seed: Fixes that sample, and the non-edges of the AUC past two million pairs.
        threads: By default, one for each core.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    if train is None:
        model, given = with_graph(model, graph)
        model = covering(model, given)
        true, known, unseen = aligned(given, model), None, 0
    else:
        model, train, given = with_split(model, train, graph)
        model = covering(model, train)
        links, unseen = without_unseen_links(given, model.names)
        known = aligned(train, model)
        true = _without_training_edges(links, known)
    if not true.edge_count:
        raise InputError("the graph has no edge to score: give one that has")
    if known is not None and not allow_seen:
        _check_unseen(model, true, known)
    if known is None and has_other_edges(model, true):
        warn(
            "these are not the edges that the model was trained on: check `directed` and "
            "`reverse`, and for held-out links pass `train`"
        )
    ranking = rank_edges(model, true, known, queries, seed, threads=threads, progress=progress)
    if given.non_links is not None:
        ranking = _against_non_links(ranking, model, true, given.non_links)
    trained = given.edge_count - unseen - true.edge_count
    return replace(ranking, unseen_links=unseen, trained_links=trained)


def with_graph(model: ScorerLike, source: GraphLike) -> tuple[Scorer, Graph]:
    """The scorer, and the graph that it was trained on, whose rows a function or matrix uses."""
    graph = as_graph(source) if is_plain(model) else read_like(cast(Scorer, model), source)
    return as_scorer(model, graph.names), graph


def with_split(model: ScorerLike, train: GraphLike, test: GraphLike) -> tuple[Scorer, Graph, Graph]:
    """`with_graph`, and the held-out links, which are read as the training graph was."""
    scorer, graph = with_graph(model, train)
    record = graph.record if is_plain(model) else scorer.record.graph
    return scorer, graph, read_alike(test, record, links=True)


def rank_edges(
    model: Scorer,
    true: Graph,
    known: Graph | None,
    queries: int | None,
    seed: int,
    *,
    non_edges: int = _NON_EDGES_FOR_AUC,
    threads: int | None = 1,
    progress: bool | None = False,
) -> Ranking:
    """`evaluate`, for graphs that are checked and on the embedding's nodes already."""
    generator = random_stream(seed)
    heads = np.flatnonzero(np.diff(true.offsets))
    rows = choose_rows(heads, queries, "queries", generator)
    # For the AUC, each query takes a slice of one shuffled list of nodes.
    order = np.tile(generator.permutation(len(model)), 2)
    offsets = generator.integers(len(model), size=len(model))
    run = min(len(model), max(1, non_edges // len(rows)))

    def score(block: Integers, distances: Floats) -> list[_Query]:
        return [
            _score_query(row, line, true, known, order[offsets[row] :][:run])
            for row, line in zip(block, distances, strict=True)
        ]

    blocks = map_blocks(score, model, rows, "ranking", threads, progress)
    protocol = "reconstruction" if known is None else "links"
    return _summarize(protocol, [query for block in blocks for query in block], len(heads))


def _without_training_edges(links: Graph, known: Graph) -> Graph:
    """A later snapshot of a graph still holds the edges that the model was trained on."""
    new = links.with_edges(known.find_edges(links.heads, links.tails) < 0)
    if links.edge_count and not new.edge_count:
        raise InputError("every held-out link is a training edge too: give some that are new")
    if trained := links.edge_count - new.edge_count:
        warn(f"{trained:,} held-out links are training edges too, and were left out of the scores")
    return new


def _against_non_links(ranking: Ranking, model: Scorer, true: Graph, labelled: Graph) -> Ranking:
    """The same ranking, with the AUC of all the links against just these non-links."""
    false = between_known_nodes(labelled, model.names)
    if (both := true.find_edges(false.heads, false.tails) >= 0).any():
        head, tail = (model.names[ends[both.argmax()]] for ends in (false.heads, false.tails))
        raise InputError(
            f"the pair of {head!r} and {tail!r} is labelled both as a link and as no link: keep "
            "one of its rows, or pass `directed=True` if the order of a pair matters"
        )
    if not false.edge_count:
        raise InputError(
            "every labelled non-link touches a node that training has not seen: give some between "
            "the model's nodes, or give the links alone"
        )
    if unseen := labelled.edge_count - false.edge_count:
        warn(f"{unseen:,} non-links were left out: each touches a node that training has not seen")

    def scores(pairs: Graph) -> Floats:
        blocks = spans(len(pairs.tails), _PAIRS_PER_BLOCK)
        return np.concatenate([model.scores(pairs.heads[at], pairs.tails[at]) for at in blocks])

    return replace(ranking, auc=_auc(scores(true), scores(false)), non_links=false.edge_count)


def _check_unseen(model: Scorer, links: Graph, known: Graph) -> None:
    """Refuse held-out links that the model may have learnt from."""
    if opposite := len(leaked_pairs(links, known)):
        doubt = (
            f"{opposite:,} held-out edges were trained on in the opposite direction, and distances "
            "are symmetric, so both directions should be held out together"
        )
    elif has_other_edges(model, known):
        doubt = (
            "the model was trained on other edges than `train`, and may have seen the held-out ones"
        )
    elif exposure := other_exposure(model, links):
        doubt = exposure
    else:
        return
    raise InputError(
        f"{doubt}. The scores could flatter it: give links that had no part in making it, or pass "
        "`allow_seen=True`"
    )


def _score_query(
    row: int, distances: Floats, true: Graph, known: Graph | None, for_auc: Integers
) -> _Query:
    """Score one head from its distances to every node, which this overwrites."""
    true_distances = np.sort(distances[true.tails_of(row)])
    # NaN fails every comparison, which takes these nodes out of the running.
    distances[~(known or true).candidates(row)] = distances[true.tails_of(row)] = np.nan
    if len(true_distances) <= _FEW_TO_COUNT:
        ahead = np.array([np.count_nonzero(distances <= one) for one in true_distances.tolist()])
    else:
        rivals = np.sort(distances[distances <= true_distances[-1]])
        ahead = np.searchsorted(rivals, true_distances, side="right")
    found = np.arange(1, len(ahead) + 1)
    false_distances = distances[for_auc]
    return _Query(
        ranks=1 + ahead,
        average_precision=float((found / (found + ahead)).sum()) / len(found),
        true_distances=true_distances,
        false_distances=false_distances[~np.isnan(false_distances)],
    )


def _summarize(protocol: str, queries: list[_Query], population: int) -> Ranking:
    ranks = np.concatenate([query.ranks for query in queries])
    precisions = np.array([query.average_precision for query in queries])
    rank_sums, edges = np.array([(query.ranks.sum(), len(query.ranks)) for query in queries]).T
    true = np.concatenate([query.true_distances for query in queries])
    false = np.concatenate([query.false_distances for query in queries])
    return Ranking(
        protocol,
        float(ranks.mean()),
        float(precisions.mean()),
        hits_at_1=float(np.mean(ranks <= 1)),
        hits_at_3=float(np.mean(ranks <= 3)),
        hits_at_10=float(np.mean(ranks <= 10)),
        auc=_auc(true, false),
        queries=len(queries),
        pairs=len(ranks),
        mean_rank_error=ratio_error(rank_sums, edges, population),
        map_error=ratio_error(precisions, np.ones(len(queries)), population),
    )


def _auc(true: Floats, false: Floats) -> float:
    false = np.sort(false)
    if not len(false):
        return math.nan
    closer = np.searchsorted(false, true, side="left") + np.searchsorted(false, true, side="right")
    return float(1 - closer.mean() / (2 * len(false)))


def reason_to_free(old: Scorer, grown: Scorer, graph: Graph) -> str | None:
    """Why it may help to let the old points move as well, or None if nothing suggests it."""
    changed = grown.record.nodes_of_other_graph != (old.record.nodes_of_other_graph or 0)
    if changed and old.record.graph is not None and old.record.graph.graph_fingerprint:
        return "the edges among the old nodes have changed, and fixed points cannot follow them"
    graph = aligned(graph, grown)
    is_new = np.maximum(graph.heads, graph.tails) >= len(old)
    if is_new.all() or not is_new.any():
        return None
    ordered = replace(graph, directed=True)
    new_map, old_map = (
        rank_edges(grown, ordered.with_edges(part), graph, _QUERIES_PER_CHECK, 0, non_edges=0).map
        for part in (is_new, ~is_new)
    )
    if new_map >= _FAIR_SHARE * old_map:
        return None
    return (
        f"the new nodes' edges fit worse than the old ones (MAP {new_map:.2f} against "
        f"{old_map:.2f}), as they do when new nodes join parts that lie far apart"
    )
