"""Trees in the hyperbolic plane, by Sarkar's construction. Nothing here loads torch or numba."""

from hypembed.trees.construction import embed_tree
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.learner import learn_tree
from hypembed.trees.margin import least_non_edge_distance, meets_margin
from hypembed.trees.scores import TreeScores, score_tree

__all__ = [
    "TreeEmbedding",
    "TreeScores",
    "embed_tree",
    "learn_tree",
    "least_non_edge_distance",
    "meets_margin",
    "score_tree",
]
