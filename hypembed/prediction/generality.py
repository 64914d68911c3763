"""How general each term is, the is-a score that follows, and its threshold in a hierarchy."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import says_hierarchy
from hypembed.models.placement import Placement, placement_of
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers, random_stream
from hypembed.trees.embedding import TreeEmbedding

_LANDMARKS = 256
# What an is-a score loses for each unit by which the parent is less general than the child.
_PENALTY = 10.0
_CHILDREN_DRAWN = 2000
_LEAST_CHILDREN = 10
_MOST_LEVELS = 200
_SIBLING_DRAWS = 16


class Threshold(NamedTuple):
    """The is-a score above which the answer is yes, and the share of trial pairs it got right."""

    score: float
    accuracy: float


def generality(model: Scorer) -> Floats:
    """A number for each node, in the order of `model.names`. The more general term has the greater.

    It is the popularity if the model has one, and minus the distance from the root in a constructed
    tree. Otherwise it is minus the mean distance to other nodes, which in hyperbolic space falls
    towards the rim wherever the origin lies. Flat space without popularity shows it poorly.
    """
    placement = placement_of(model)
    if placement.popularity is not None:
        return placement.popularity.copy()
    if isinstance(placement, TreeEmbedding):
        landmarks = np.array([placement.tree.root])
    else:
        landmarks = np.random.default_rng(0).permutation(len(model))[:_LANDMARKS]
    total = np.zeros(len(model))
    for row in landmarks[:, None]:
        total -= placement.dissimilarities_from(row)[0]
    return total / len(landmarks)


class IsAScores:
    """Minus the model's score for a pair, less a penalty if the parent is the less general.

    This is after Nickel and Kiela's "Poincaré embeddings for learning hierarchical
    representations".
    """

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self.generality = generality(placement)

    def of_pairs(self, children: Integers, parents: Integers) -> Floats:
        lead = self.generality[children] - self.generality[parents]
        return _penalised(self._placement.scores(children, parents), lead)

    def of_rows(self, children: Integers) -> Floats:
        lead = self.generality[children, None] - self.generality
        return _penalised(self._placement.scores_from(children), lead)


def _penalised(scores: Floats, child_leads: Floats) -> Floats:
    penalties: Floats = _PENALTY * child_leads.clip(min=0)
    return -scores - penalties


def record_threshold(model: Placement, graph: Graph) -> None:
    """If the model's own graph is a hierarchy, keep its threshold for `is_a`."""
    if says_hierarchy(graph) and (found := fit_threshold(IsAScores(model), graph)) is not None:
        record = replace(model.record, is_a_threshold=found.score, is_a_accuracy=found.accuracy)
        model.rerecord(record)


def fit_threshold(scores: IsAScores, hierarchy: Graph) -> Threshold | None:
    """The best threshold for half of some trial pairs, and its accuracy on the other half.

    True and false pairs weigh the same. None if the hierarchy gives too few.
    """
    pairs = trial_pairs(hierarchy, random_stream(0, "is-a"))
    if pairs is None:
        return None
    true = scores.of_pairs(*pairs.pop("ancestors"))
    false = scores.of_pairs(*np.hstack(list(pairs.values())))
    values = np.unique(np.append(true[::2], false[::2]))
    if len(values) < 2 or not np.isfinite(values).all():
        return None
    cuts = (values[:-1] + values[1:]) / 2
    best = cuts[[_accuracies(cuts, true[::2], false[::2]).argmax()]]
    return Threshold(float(best[0]), float(_accuracies(best, true[1::2], false[1::2])[0]))


def _accuracies(cuts: Floats, true: Floats, false: Floats) -> Floats:
    missed, refused = (
        np.searchsorted(np.sort(scores), cuts, side="right") / len(scores)
        for scores in (true, false)
    )
    return (1 - missed + refused) / 2


def trial_pairs(hierarchy: Graph, generator: np.random.Generator) -> dict[str, Integers] | None:
    """Rows of shape (2, P): some terms with one of their "ancestors", and false pairs by kind.

    Those are the "reversed" pairs, and the same terms with "siblings" and with "random" others.
    """
    children = generator.permutation(np.unique(hierarchy.heads))[:_CHILDREN_DRAWN]
    above = _ancestors(hierarchy, children) if len(children) >= _LEAST_CHILDREN else None
    if above is None:
        return None
    ancestors = _drawn_from_rows(above, np.arange(len(children)), generator)
    pairs = {"ancestors": np.stack([children, ancestors])}
    pairs["reversed"] = pairs["ancestors"][::-1]
    others = {
        "siblings": _siblings(hierarchy, children, generator),
        "random": generator.integers(hierarchy.node_count, size=len(children)),
    }
    for kind, tails in others.items():
        is_above = np.ravel(sparse.csr_matrix(above)[np.arange(len(children)), tails])
        pairs[kind] = np.stack([children, tails])[:, (tails != children) & (is_above == 0)]
    return pairs


def _ancestors(hierarchy: Graph, rows: Integers) -> "sparse.csr_array[np.float64] | None":
    """The rows of the closure, without the rest of it. None if the hierarchy is too deep."""
    up = hierarchy.adjacency()
    reached = newest = up[rows]
    for _ in range(_MOST_LEVELS):
        further = (newest @ up).sign()
        newest = further - further.multiply(reached)
        if not newest.count_nonzero():
            return sparse.csr_array(reached)
        reached = reached + newest
    return None


def _siblings(hierarchy: Graph, children: Integers, generator: np.random.Generator) -> Integers:
    """Another child of each one's parent, or itself if none is found.

    The edges may be a closure. There a parent is the ancestor that has the most ancestors, and its
    children are the descendants that have the fewest.
    """
    up, counts = hierarchy.adjacency(), np.diff(hierarchy.offsets)
    parents = [max(hierarchy.tails_of(child), key=counts.__getitem__) for child in children]
    below = _drawn_from_rows(
        sparse.csr_array(up.T), np.tile(parents, (_SIBLING_DRAWS, 1)), generator
    )
    depths = np.where(below == children, np.inf, counts[below])
    siblings: Integers = below[depths.argmin(axis=0), np.arange(len(children))]
    return siblings


def _drawn_from_rows(
    matrix: "sparse.csr_array[np.float64]", rows: Integers, generator: np.random.Generator
) -> Integers:
    """The column of one entry in each of these rows."""
    columns: Integers = matrix.indices[
        generator.integers(matrix.indptr[rows], matrix.indptr[rows + 1])
    ]
    return columns
