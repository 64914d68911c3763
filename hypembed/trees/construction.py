"""`embed_tree`: Sarkar's construction, from any connected graph."""

from typing import Literal, TypeAlias, get_args

from hypembed.graphs import Graph
from hypembed.models.record import Construction, Record
from hypembed.readers import GraphLike
from hypembed.support.errors import check_choice, check_positive, warn
from hypembed.support.machine import check_memory
from hypembed.support.names import Name
from hypembed.support.version import __version__
from hypembed.trees.embedding import TreeEmbedding, edges_outside
from hypembed.trees.inputs import checked_epsilon, checked_scale, graph_with_lengths
from hypembed.trees.margin import margin_scale, middle_threshold
from hypembed.trees.rooted import RootedTree
from hypembed.trees.scales import least_scale, lemma_scale
from hypembed.trees.spanning import spanning_tree

ScaleRule: TypeAlias = Literal["least", "lemma", "margin"]
SCALE_RULES = get_args(ScaleRule)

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
    epsilon = checked_epsilon(epsilon)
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
            "read it with weights='length' (--weights length) to use them as lengths"
        )
    if count := dropped.edge_count:
        heads, tails, _ = dropped.edge_rows()
        named = ", ".join(
            f"{graph.names[head]!r} to {graph.names[tail]!r}"
            for head, tail in zip(heads[:_EDGES_NAMED], tails, strict=False)
        )
        warn(
            "the graph is not a tree, so a spanning tree was embedded, and the scale's promise is "
            f"for that tree. Edges dropped: {count:,} ({named}{', ...' * (count > _EDGES_NAMED)})"
        )
