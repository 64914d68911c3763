"""How well a tree embedding keeps its graph: measured on all pairs, or proved and sampled."""

from dataclasses import dataclass
from typing import Any

from hypembed.evaluation.distortion import distortion
from hypembed.evaluation.ranking import evaluate
from hypembed.graphs import Graph
from hypembed.models.provenance import aligned
from hypembed.models.record import Construction
from hypembed.readers import GraphLike
from hypembed.support.errors import InputError
from hypembed.support.results import Result
from hypembed.trees.embedding import TreeEmbedding, edges_outside
from hypembed.trees.proof import proven_distortion
from hypembed.trees.search import MOST_NODES_VERIFIED, SAFETY
from hypembed.trees.spanning import graph_with_lengths

_SAMPLED_PAIRS = 10_000_000
_LEAST_SOURCES = 4


@dataclass(frozen=True)
class TreeScores(Result):
    """`distortion` is the largest expansion over the smallest, against the whole graph.

    `tree_distortion` is the same against the embedded tree, which lacks `edges_dropped` edges. If
    `check` is "all pairs", both are measured. If it is "proven", both are upper bounds, infinite
    where the proof does not reach, and `sampled_distortion` is the worst that was seen from
    `sources` random nodes. `mean_distortion` is the mean of |distance / (`scale` x path) - 1|. It
    and `map` are measured from those nodes too.
    """

    scale: float
    radius: float
    bits: int
    threshold: float | None
    edges_dropped: int
    check: str
    distortion: float
    tree_distortion: float
    sampled_distortion: float | None
    sources: int
    mean_distortion: float
    map: float
    map_error: float


def score_tree(
    model: TreeEmbedding,
    graph: GraphLike | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> TreeScores:
    """Check the distortion: on all pairs up to 3,000 nodes, and past that by proof and sample.

    Args:
        model: What `embed_tree` or `learn_tree` made.
        graph: The graph that the tree spans, by default the tree itself. If the embedding was
            given a minimum length, the graph's shorter edges count as that long.
        seed: Fixes the sample.
        threads: By default, one for each core.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    whole = _spanned_graph(model, graph)
    dropped = edges_outside(model.tree, whole)
    small = len(model) <= MOST_NODES_VERIFIED
    sources = None if small else max(_LEAST_SOURCES, _SAMPLED_PAIRS // len(model))
    shared: dict[str, Any] = {"seed": seed, "threads": threads, "progress": progress}
    measured = distortion(model, whole, scale=model.scale, sources=sources, **shared)
    ranking = evaluate(model, whole, queries=sources, **shared)
    worst = of_tree = measured.worst
    if not small:
        epsilon = _construction(model).epsilon or 1.0
        of_tree = proven_distortion(model.tree, model.scale, epsilon)
        worst = of_tree * _greatest_stretch(model, dropped)
    elif dropped.edge_count:
        of_tree = distortion(model, model.tree.graph(), scale=1.0, **shared).worst
    return TreeScores(
        scale=model.scale,
        radius=model.radius,
        bits=model.bits,
        threshold=model.threshold,
        edges_dropped=dropped.edge_count,
        check="all pairs" if small else "proven",
        distortion=worst,
        tree_distortion=of_tree,
        sampled_distortion=None if small else measured.worst,
        sources=measured.sources,
        mean_distortion=measured.mean,
        map=ranking.map,
        map_error=ranking.map_error,
    )


def _construction(model: TreeEmbedding) -> Construction:
    return model.record.construction or Construction(None, None)


def _spanned_graph(model: TreeEmbedding, graph: GraphLike | None) -> Graph:
    """The graph in the tree's row order, if it has each of the tree's edges at the same length."""
    tree = model.tree
    if graph is None:
        return tree.graph()
    given = aligned(graph_with_lengths(graph, _construction(model).min_length), model)
    whole, below = given.undirected(), tree.below
    edges = whole.find_edges(below, tree.parents[below])
    lengths = 1 if whole.lengths is None else whole.lengths[edges]
    missing = below[(edges < 0) | (lengths != tree.lengths[below])]
    if len(missing):
        raise InputError(
            f"{tree.describe_edge(missing[0])} is not in this graph: give the graph that was "
            "embedded, read in the same way, or score another with evaluate and distortion"
        )
    return given


def _greatest_stretch(model: TreeEmbedding, dropped: Graph) -> float:
    """By the triangle inequality, no pair is stretched more than some edge is."""
    if not dropped.edge_count:
        return 1.0
    heads, tails, _ = dropped.edge_rows()
    stretches = model.dissimilarities(heads, tails) / model.scale
    if dropped.lengths is not None:
        stretches /= dropped.lengths[dropped.find_edges(heads, tails)]
    return max(1.0, float(stretches.max()) * (1 + SAFETY))
