"""A model of the nodes' classes that has no points."""

from collections.abc import Sequence

import numpy as np

from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers
from hypembed.support.names import Name, Names


class Classifier(Scorer):
    """Each node's probability of each class. A pair's score is minus its chance to share one."""

    symmetric = True
    class_probabilities: Floats

    def __init__(self, names: Names, probabilities: Floats, class_names: Sequence[Name]) -> None:
        self.names = names
        self.class_probabilities = probabilities
        self.class_names = tuple(class_names)
        self.width = len(class_names)

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        chances = self.class_probabilities
        scores: Floats = -np.sum(chances[heads] * chances[tails], axis=-1)
        return scores
