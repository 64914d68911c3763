"""Learners of the nodes' classes that need no network, and a head for models that have points.

Each reads only the classes that `data.graph.attributes` shows, and chooses its settings among them.
A class that none of those nodes has gets probability 0.
"""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.attributes import Features, dense
from hypembed.graphs.filters import (
    Sparse,
    apply_filter,
    normalized_adjacency,
    pagerank_coefficients,
    powers,
)
from hypembed.graphs.labels import UNLABELLED
from hypembed.models.classifier import Classifier
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.placement import Placement
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers, random_stream, spans
from hypembed.support.errors import InputError

_FOLDS = 4
_TELEPORTS = (0.05, 0.2, 0.6)
_HOPS = 20
# scikit-learn's C, for rows whose mean squared length is 1. The strongest penalty comes first.
_INVERSE_PENALTIES = (0.1, 0.4, 1.6, 6.4, 25.0, 100.0, 400.0, 1600.0)
_FEW_COLUMNS = 64
_CLOSE_VOTERS = 5
_SMOOTHED_COLUMNS = 256
_NEIGHBOUR_COUNTS = (1, 2, 4, 8, 16, 32, 64)
_SCORES_PER_BLOCK = 2**21

Guess: TypeAlias = Callable[[Integers, Integers], Iterable[Floats]]
"""Learns from some positions in `Shown.rows`, and gives each setting's probabilities at others."""


@dataclass(frozen=True, eq=False)
class Shown:
    """The nodes whose classes a learner may see, in a random order."""

    rows: Integers
    classes: Integers
    class_count: int
    seed: int

    @classmethod
    def of(cls, data: TrainingData) -> Self:
        attributes = data.graph.attributes
        if attributes.classes is None or (attributes.classes == UNLABELLED).all():
            raise InputError("no node has a class to learn from: give `labels`")
        generator = random_stream(data.seed, "classes")
        rows = generator.permutation(np.flatnonzero(attributes.classes != UNLABELLED))
        seed = int(generator.integers(2**31))
        return cls(rows, attributes.classes[rows], len(attributes.class_names), seed)

    @property
    def indicators(self) -> Floats:
        return np.array(self.classes[:, None] == np.arange(self.class_count), dtype=np.float64)

    @property
    def shares(self) -> Floats:
        shares: Floats = self.indicators.mean(axis=0)
        return shares

    def loss(self, probabilities: Floats) -> float:
        """Brier's score, which stays finite for a class that a fold never saw."""
        return float(np.square(probabilities - self.indicators).sum())

    def cross_validated(self, guess: Guess) -> tuple[int, float]:
        """The position of the best setting, and its loss. The search ends when the loss rises."""
        if len(self.rows) < _FOLDS:
            return 0, 0.0
        positions = np.arange(len(self.rows))
        folds = np.array_split(positions, _FOLDS)
        runs = (guess(np.setdiff1d(positions, fold), fold) for fold in folds)
        losses: list[float] = []
        for parts in zip(*runs, strict=True):
            losses.append(self.loss(np.concatenate(parts)))
            if losses[-1] > min(losses):
                break
        return int(np.argmin(losses)), min(losses)


class ClassLearner(Learner):
    """Makes a `Classifier`. `meaning` is what it does, as a clause that follows "which"."""

    meaning: ClassVar[str]

    @abstractmethod
    def probabilities(self, graph: Graph, shown: Shown) -> Floats:
        """A row for each node, and a column for each class."""

    def refusal(self, data: TrainingData) -> str | None:
        if data.goal != "classes" or data.graph.attributes.classes is None:
            return "it learns the nodes' classes, and nothing of links"
        if self.uses_features and data.graph.attributes.features is None:
            return "it needs the nodes' `features`"
        return None

    def learn(self, data: TrainingData) -> Classifier:
        graph = data.graph
        probabilities = self.probabilities(graph, Shown.of(data))
        return Classifier(graph.names, probabilities, graph.attributes.class_names)


class Majority(ClassLearner):
    label = "majority"
    title = "the commonest class"
    meaning = "gives every node the same class"
    uses_edges = False

    def probabilities(self, graph: Graph, shown: Shown) -> Floats:
        return np.tile(shown.shares, (graph.node_count, 1))


class LabelPropagation(ClassLearner):
    """Zhou et al., "Learning with Local and Global Consistency"."""

    label = "label_propagation"
    title = "label propagation"
    meaning = "spreads the known classes along the edges"

    def probabilities(self, graph: Graph, shown: Shown) -> Floats:
        adjacency, indicators = smoothing_matrix(graph), shown.indicators

        def spread(known: Integers, teleport: float) -> Floats:
            sources = np.zeros((graph.node_count, shown.class_count))
            sources[shown.rows[known]] = indicators[known]
            votes = apply_filter(adjacency, pagerank_coefficients(teleport, _HOPS), sources)
            # A node that no label reaches gets the commonest class.
            return _as_shares(votes + 1e-12 * indicators[known].mean(axis=0))

        best, _ = shown.cross_validated(
            lambda known, asked: (spread(known, one)[shown.rows[asked]] for one in _TELEPORTS)
        )
        return spread(np.arange(len(shown.rows)), _TELEPORTS[best])


class FeaturesAlone(ClassLearner):
    """Logistic regression or, on few columns, a forest or nearest neighbours if they do better."""

    label = "features"
    title = "a model of the features alone"
    meaning = "never looks at the edges"
    uses_edges = False
    uses_features = True

    def probabilities(self, graph: Graph, shown: Shown) -> Floats:
        features = scaled_features(graph.attributes.features)
        fits = [_regression(features, shown)]
        if features.shape[1] <= _FEW_COLUMNS and len(shown.rows) > _CLOSE_VOTERS:
            fits += [_forest(features, shown), _neighbours(features, shown)]
        return min(fits, key=lambda fit: fit[1])[0]


class Smoothed(ClassLearner):
    """Logistic regression on X, AX and A²X, as in Frasca et al., "SIGN"."""

    label = "smoothed"
    title = "logistic regression on smoothed features"
    meaning = "reads a node's features, and their averages one and two edges away"
    uses_features = True

    def probabilities(self, graph: Graph, shown: Shown) -> Floats:
        from sklearn.utils.extmath import randomized_svd

        features = scaled_features(graph.attributes.features)
        # Smoothing fills a sparse matrix in, so a wide one is first cut to its main directions.
        if features.shape[1] > _SMOOTHED_COLUMNS:
            left, sizes, _ = randomized_svd(features, _SMOOTHED_COLUMNS, n_iter=2, random_state=0)
            features = left * sizes
        features = dense(features)
        blocks = powers(smoothing_matrix(graph), features - features.mean(axis=0), 2)
        columns = np.hstack([_unit_rows(block) for block in blocks], dtype=np.float32)
        return _regression(columns / np.float32(np.sqrt(3)), shown)[0]


CLASS_BASELINES: list[ClassLearner] = [Majority(), LabelPropagation(), FeaturesAlone()]
"""Every comparison of classes scores each of these that does not refuse its data."""


def with_class_head(model: Scorer, data: TrainingData) -> Scorer:
    """The model with `class_probabilities`: itself if it has them, and otherwise a copy.

    A node's nearest shown nodes vote, with weights that fall with their rank. Only the order of
    the space's own distances counts, so no geometry or scale is favoured. A model with no points
    is read by its scores. The number of voters is chosen by leaving each shown node out.
    """
    if model.class_probabilities is not None:
        return model
    shown = Shown.of(data)
    plain = model.without_popularity() if isinstance(model, Placement) else model
    voters = shown.classes[_nearest_others(plain, shown.rows)]

    def vote(classes: Integers, count: int) -> Floats:
        # The classes' shares count as one more voter, so that no class in sight is ruled out.
        votes = np.tile(shown.shares / count, (len(classes), 1))
        for rank, column in enumerate(classes.T[:count]):
            votes[np.arange(len(classes)), column] += 1 - rank / count
        return _as_shares(votes)

    best = min(_NEIGHBOUR_COUNTS, key=lambda count: shown.loss(vote(voters[shown.rows], count)))
    headed = copy.copy(model)
    headed.class_probabilities = vote(voters, best)
    headed.class_names = data.graph.attributes.class_names
    return headed


def smoothing_matrix(graph: Graph) -> Sparse:
    """The normalised adjacency matrix, without directions, and with any strengths."""
    plain = graph.undirected()
    strengths = None if plain.strengths is None else plain.strengths / plain.strengths.mean()
    return normalized_adjacency(plain.adjacency(strengths))


def _nearest_others(model: Scorer, rows: Integers) -> Integers:
    """For each node, the positions in `rows` of the nearest ones but itself, nearest first."""
    count = min(_NEIGHBOUR_COUNTS[-1], len(rows) - 1)
    nearest = np.empty((len(model), count), dtype=np.int64)
    for block in spans(len(model), _SCORES_PER_BLOCK // len(model)):
        heads = np.arange(block.start, block.stop)
        scores = np.where(heads[:, None] == rows, np.inf, model.scores_from(heads)[:, rows])
        close = np.argpartition(scores, count, axis=1)[:, :count]
        order = np.take_along_axis(scores, close, axis=1).argsort(axis=1)
        nearest[block] = np.take_along_axis(close, order, axis=1)
    return nearest


def scaled_features(features: Features) -> Features:
    """Rows of length about 1: standardised if few or mostly filled, and else kept sparse."""
    from sklearn.preprocessing import StandardScaler, normalize

    rows, columns = features.shape
    if columns <= _FEW_COLUMNS or 2 * (features != 0).sum() > rows * columns:
        return _unit_rows(StandardScaler().fit_transform(dense(features).astype(np.float64)))
    matrix = sparse.csr_array(features)
    # One column of large numbers must not drown the others.
    sizes = np.maximum(abs(matrix).max(axis=0).toarray().ravel(), 1)
    return normalize(matrix @ sparse.diags_array(1 / sizes))


def _unit_rows(matrix: Floats) -> Floats:
    """A multiple whose rows have a mean squared length of 1."""
    return matrix / (float(np.sqrt(np.square(matrix).sum(axis=1).mean())) or 1.0)


def _as_shares(votes: Floats) -> Floats:
    shares: Floats = votes / votes.sum(axis=1, keepdims=True)
    return shares


def _regression(features: Features, shown: Shown) -> tuple[Floats, float]:
    """Every node's probabilities, and the cross-validated loss."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    def path(known: Integers, asked: Features, settings: Iterable[float]) -> Iterator[Floats]:
        model = LogisticRegression(warm_start=True, max_iter=200)
        inputs, classes = features[shown.rows[known]], shown.classes[known]
        for setting in settings:
            probabilities = np.zeros((asked.shape[0], shown.class_count))
            if np.ptp(classes) == 0:
                probabilities[:, classes[0]] = 1
            else:
                # Weights stand in for the inverse penalty, whose argument scikit-learn has renamed.
                model.fit(inputs, classes, np.full(len(classes), setting))
                probabilities[:, model.classes_] = model.predict_proba(asked)
            yield _as_shares(probabilities)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        best, loss = shown.cross_validated(
            lambda known, asked: path(known, features[shown.rows[asked]], _INVERSE_PENALTIES)
        )
        return next(path(np.arange(len(shown.rows)), features, [_INVERSE_PENALTIES[best]])), loss


def _neighbours(features: Floats, shown: Shown) -> tuple[Floats, float]:
    """Every node's probabilities, and the loss with each shown node left out.

    Neighbours are sought in all columns or in a single one, which may be a code for the class.
    """
    from sklearn.neighbors import NearestNeighbors

    indicators = shown.indicators

    def vote(columns: slice, asked: Floats | None = None) -> Floats:
        index = NearestNeighbors(n_neighbors=_CLOSE_VOTERS).fit(features[shown.rows, columns])
        distances, voters = index.kneighbors(None if asked is None else asked[:, columns])
        return _as_shares((indicators[voters] / (distances[..., None] + 1e-9)).sum(axis=1))

    choices = [slice(None), *spans(features.shape[1], 1)]
    losses = [shown.loss(vote(columns)) for columns in choices]
    return vote(choices[np.argmin(losses)], features), min(losses)


def _forest(features: Floats, shown: Shown) -> tuple[Floats, float]:
    """Every node's probabilities, and the loss out of the bag."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(max_features=0.75, oob_score=True, random_state=shown.seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        forest.fit(features[shown.rows], shown.classes)
    probabilities = np.zeros((len(features), shown.class_count))
    probabilities[shown.rows[:, None], forest.classes_] = forest.oob_decision_function_
    loss = shown.loss(probabilities[shown.rows])
    probabilities[:, forest.classes_] = forest.predict_proba(features)
    return probabilities, loss
