"""Choosing a learner on validation labels, and fitting it. Nothing here is given the hold-out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hypembed.graphs.attributes import Attributes
from hypembed.graphs.labels import UNLABELLED
from hypembed.learners.classes import with_class_head
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers, random_stream
from hypembed.support.errors import InputError
from hypembed.support.progress import progress_bar

# Of equally accurate learners the first wins, so the simple ones come first.
_WITH_FEATURES = ("smoothed", "label_propagation", "features", "majority", "gcn/E16", "gcn/H16")
_WITHOUT_FEATURES = ("label_propagation", "majority", "E16", "H16")
_VALIDATION_SHARE = 0.25


@dataclass(frozen=True)
class Choice:
    """The winner, and each learner's accuracy on the validation nodes, if there was a contest."""

    learner: Learner
    accuracies: dict[str, float]
    validation_count: int = 0


def showing(data: TrainingData, rows: Integers) -> TrainingData:
    """The data with the classes of these nodes alone.

    The list of classes is made anew from them. Its length and order would otherwise tell a learner
    something of the hidden labels.
    """
    old = data.graph.attributes
    assert old.classes is not None
    present = list(dict.fromkeys(old.classes[np.sort(rows)].tolist()))
    numbers = np.full(len(old.class_names), UNLABELLED)
    numbers[present] = np.arange(len(present))
    classes = np.full(len(old.classes), UNLABELLED)
    classes[rows] = numbers[old.classes[rows]]
    attributes = Attributes(old.features, classes, tuple(old.class_names[one] for one in present))
    return replace(data, graph=replace(data.graph, attributes=attributes))


def candidates(given: LearnerLike | None, data: TrainingData) -> list[Learner]:
    """The learner that was asked for, or else the usual ones that suit the data."""
    if given is None:
        usual = _WITHOUT_FEATURES if data.graph.attributes.features is None else _WITH_FEATURES
        return [one for one in map(make_learner, usual) if one.refusal(data) is None]
    learner = make_learner(given)
    if (refusal := learner.refusal(data)) is not None:
        raise InputError(f"{learner.label} cannot classify these nodes: {refusal}")
    return [learner]


def choose(learners: Sequence[Learner], data: TrainingData, progress: bool | None) -> Choice:
    """Train each on most of the classes that the data show, and judge it by the rest."""
    classes = data.graph.attributes.classes
    assert classes is not None
    rows = random_stream(data.seed, "choice").permutation(np.flatnonzero(classes != UNLABELLED))
    validation, training = np.split(rows, [int(_VALIDATION_SHARE * len(rows))])
    if len(learners) == 1 or not len(validation):
        return Choice(learners[0], {})
    attributes = data.graph.attributes.with_classes_of(training)
    fewer = replace(data, graph=replace(data.graph, attributes=attributes))
    accuracies = {}
    with progress_bar("choosing a model", len(learners), progress) as advance:
        for learner in learners:
            advance(0, learner.label)
            guesses = fitted(learner, fewer)[1].argmax(axis=1)
            accuracies[learner.label] = float(np.mean(guesses[validation] == classes[validation]))
            advance(1)
    return Choice(max(learners, key=lambda one: accuracies[one.label]), accuracies, len(validation))


def fitted(learner: Learner, data: TrainingData) -> tuple[Scorer, Floats]:
    """A model of the classes, and its probabilities."""
    model = with_class_head(learner.train(data), data)
    probabilities = np.asarray(model.class_probabilities, dtype=np.float64)
    names = data.graph.attributes.class_names
    if tuple(model.class_names) != names or probabilities.shape != (len(model), len(names)):
        raise InputError(f"{learner.label} must give a probability for each of the data's classes")
    if not (np.isfinite(probabilities) & (probabilities >= 0)).all():
        raise InputError(f"{learner.label} gave probabilities that are NaN, infinite or negative")
    return model, probabilities
