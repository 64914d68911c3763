"""`embed_tree`: Sarkar's construction, from any connected graph."""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.models.record import Construction, Record
from hypembed.readers import GraphLike
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import check_choice, check_positive, warn
from hypembed.support.machine import check_memory
from hypembed.support.names import Name
from hypembed.support.version import __version__
from hypembed.trees.embedding import TreeEmbedding, edges_outside
from hypembed.trees.margin import margin_scale, middle_threshold
from hypembed.trees.proof import proven_scale
from hypembed.trees.rooted import RootedTree, check_within, checked_scale
from hypembed.trees.search import MOST_NODES_VERIFIED, least_verified
from hypembed.trees.spanning import graph_with_lengths, spanning_tree

ScaleRule: TypeAlias = Literal["least", "lemma", "margin"]
SCALE_RULES = get_args(ScaleRule)

_LEAST_EPSILON, _MOST_EPSILON = 1e-6, 100.0
_EDGES_NAMED = 5
_BYTES_PER_NODE = 400


def embed_tree(
    graph: GraphLike,
    epsilon: float = 0.1,
    *,
    scale: ScaleRule | float = "least",
    root: Name | None = None,
    min_length: float | None = None,
) -> TreeEmbedding:
    """Embed a tree in the hyperbolic plane by Sarkar's construction.

    Args:
        graph: A tree, or a connected graph, of which a spanning tree is embedded with a warning.
            Weights are read as lengths. A `Graph` must have been read with `weights="length"`.
        epsilon: Under "least" and "lemma", the tree's worst-case distortion is at most 1 + ε.
        scale: The embedded length of an edge of length 1. "least" is the smallest that is verified
            on all pairs, or past 3,000 nodes proved. "lemma" is Sarkar's closed form. "margin" is
            the smallest at which a unit-length tree meets the margin condition. Or a number.
        root: The node at the origin. By default it is the tree's centre.
        min_length: Raise every shorter edge to this length first.
    """
    epsilon = check_within("epsilon", epsilon, _LEAST_EPSILON, _MOST_EPSILON)
    rule = check_choice("scale", scale, SCALE_RULES) if isinstance(scale, str) else "given"
    given = None if isinstance(scale, str) else checked_scale(scale)
    if min_length is not None:
        min_length = check_positive("the minimum length", min_length)
    original = graph_with_lengths(graph)
    source = graph_with_lengths(original, min_length)
    check_memory(_BYTES_PER_NODE * source.node_count, "embed a smaller tree")
    tree = spanning_tree(source, root)
    chosen = given or _scale_by_rule(tree, rule, epsilon)
    dropped = edges_outside(tree, source)
    _warn_of_changes(source, dropped)
    record = Record(
        graph=original.record,
        construction=Construction(epsilon if rule in ("least", "lemma") else None, min_length),
        scale_rule=rule,
        versions={"hypembed": __version__},
    )
    threshold = None if dropped.edge_count else middle_threshold(tree, chosen)
    return TreeEmbedding(tree, chosen, threshold, record)


def _scale_by_rule(tree: RootedTree, rule: str, epsilon: float) -> float:
    if rule == "margin":
        return margin_scale(tree)
    return lemma_scale(tree, epsilon) if rule == "lemma" else least_scale(tree, epsilon)


def _warn_of_changes(graph: Graph, dropped: Graph) -> None:
    if graph.strengths is not None:
        warn(
            "this graph's weights are strengths, so every edge was given length 1: "
            'read it with `weights="length"` to use them as lengths'
        )
    if count := dropped.edge_count:
        heads, tails, _ = dropped.edge_rows()
        named = ", ".join(
            f"{graph.names[head]!r} to {graph.names[tail]!r}"
            for head, tail in zip(heads[:_EDGES_NAMED], tails, strict=False)
        )
        if count > _EDGES_NAMED:
            named += ", ..."
        warn(
            "the graph is not a tree, so a spanning tree was embedded, and the scale's promise is "
            f"for that tree. Edges dropped: {count:,} ({named})"
        )


def lemma_scale(tree: RootedTree, epsilon: float) -> float:
    """The scale of Lemma 1 of Suzuki et al., after Sarkar, with the widest cones that it allows."""
    degree = int(tree.degrees.max())
    if degree <= 2:
        return _unit_radius_scale(tree)
    shortest = float(tree.lengths[tree.shortest_edge])
    return -2 * math.log(math.tan(math.pi / degree / 2)) * (1 + epsilon) / epsilon / shortest


def least_scale(tree: RootedTree, epsilon: float) -> float:
    """The smallest scale that is verified on all pairs, or on a large tree proved."""
    floor = _unit_radius_scale(tree)
    proven = proven_scale(tree, epsilon, floor)
    if proven == floor or len(tree.names) > MOST_NODES_VERIFIED:
        return proven
    graph = tree.graph()
    paths = csgraph.dijkstra(graph.adjacency(graph.lengths))

    def slack(scale: float, heads: Integers, tails: Integers, distances: Floats) -> Floats:
        wanted = paths[heads, tails] * (scale / (1 + epsilon))
        ratios: Floats = np.divide(distances, wanted, np.full_like(wanted, 2), where=wanted > 0)
        return ratios - 1

    return least_verified(tree, slack, proven, floor)


def _unit_radius_scale(tree: RootedTree) -> float:
    """A tree that passes at every scale, as a path does, has no least one: it gets radius 1."""
    return 1 / tree.height
