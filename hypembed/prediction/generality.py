"""Questions about a hierarchy that a model answers alone, with no graph."""

from dataclasses import dataclass

import numpy as np

from hypembed.models.placement import placement_of
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.support.names import Name
from hypembed.support.results import Result
from hypembed.trees.embedding import TreeEmbedding

_LANDMARKS = 256
# What an is-a score loses for each unit by which the parent is less general than the child.
_PENALTY = 10.0


@dataclass(frozen=True)
class IsA(Result):
    """How well a model bears out that `child` is a kind of `parent`.

    Attributes:
        score: Higher is likelier. `reverse_score` is that of the opposite claim.
        rank: The place of `parent` among all other nodes as an ancestor of `child`, from 1.
        more_general: The name of one of the two, or None if they are equally general.
    """

    child: Name
    parent: Name
    score: float
    reverse_score: float
    rank: int
    more_general: Name | None
    child_label: str | None
    parent_label: str | None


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


def is_a(model: Scorer, child: Name, parent: Name) -> IsA:
    """Score the claim that one term is a kind of another. Each is given by its name or its label.

    The score is minus the model's own for the pair, less a penalty if the parent is the less
    general, as in Nickel and Kiela's "Poincaré embeddings for learning hierarchical
    representations".
    """
    placement, names = placement_of(model), model.names
    low, high = ends = names.rows([child, parent])
    if low == high:
        raise InputError(f"{child!r} and {parent!r} are the same node: name two")
    general = generality(placement)
    scores = -placement.scores_from(ends) - _PENALTY * (general[ends, None] - general).clip(min=0)
    lead = general[high] - general[low]
    return IsA(
        names[low],
        names[high],
        score=float(scores[0, high]),
        reverse_score=float(scores[1, low]),
        rank=int(np.count_nonzero(np.delete(scores[0], low) >= scores[0, high])),
        more_general=names[high if lead > 0 else low] if lead else None,
        child_label=names.label(low),
        parent_label=names.label(high),
    )
