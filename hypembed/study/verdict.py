"""Which model to use."""

from hypembed.geometry.notation import GEOMETRIES
from hypembed.learners.learner import Learner


def complexity(learner: Learner) -> tuple[int, bool, int, list[int]]:
    """A sort key: the fewest numbers a node, then the fewest factors, then E, I, S, H."""
    factors = () if learner.space is None else learner.space.factors
    kinds = sorted(list(GEOMETRIES).index(factor.letter) for factor in factors)
    return learner.dimension, learner.space is None, len(factors), kinds
