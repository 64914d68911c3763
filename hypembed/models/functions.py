"""Users' own models as scorers: a function of pairs of rows, or a matrix."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.models.classifier import Classifier
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.support.names import Names

PairFunction: TypeAlias = Callable[[Integers, Integers], ArrayLike]
ScorerLike: TypeAlias = Scorer | PairFunction | NDArray[Any] | sparse.sparray | sparse.spmatrix
"""A model, a function of arrays of head rows and tail rows, or a square matrix.

The last two give a likelier link a higher value.
"""


class FunctionScorer(Scorer):
    """Scores a pair by minus the function's value."""

    def __init__(self, function: PairFunction, names: Names) -> None:
        self._function = function
        self.names = names

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        heads, tails = np.broadcast_arrays(heads, tails)
        if not heads.size:
            return np.empty(heads.shape)
        # The function gets copies, which it may change.
        values = _as_floats(self._function(heads.flatten(), tails.flatten())).ravel()
        if len(values) != heads.size:
            raise InputError(
                f"the model gave {len(values):,} values for {heads.size:,} pairs: it gets an "
                "array of head rows and one of tail rows, and must give a number for each pair"
            )
        return -values.reshape(heads.shape)


class MatrixScorer(Scorer):
    """Scores a pair by minus its entry in a dense or a sparse matrix."""

    def __init__(self, matrix: Any, names: Names) -> None:
        if tuple(matrix.shape) != (len(names), len(names)):
            raise InputError(
                f"a matrix of scores needs a row and a column for each of the {len(names):,} "
                f"nodes, and this one has the shape {tuple(matrix.shape)}"
            )
        if hasattr(matrix, "loc"):
            raise InputError(
                "a data frame's rows may be in another order than the nodes: put both axes in "
                "the order of the graph's names, and give its to_numpy()"
            )
        self.names = names
        self._matrix: Any = matrix.tocsr() if hasattr(matrix, "tocsr") else matrix

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        heads, tails = np.broadcast_arrays(heads, tails)
        return -_as_floats(self._matrix[heads.flatten(), tails.flatten()]).reshape(heads.shape)

    def scores_from(self, heads: Integers) -> Floats:
        return -_as_floats(self._matrix[heads])


def is_plain(model: object) -> bool:
    """Whether it is a function or a matrix, which knows nothing of the nodes' names."""
    if isinstance(model, Scorer | type):
        return False
    return callable(model) or hasattr(model, "shape")


def as_scorer(model: ScorerLike, names: Names) -> Scorer:
    """The model itself, or a function or a matrix over the rows of these names."""
    if isinstance(model, Scorer):
        return model
    if not is_plain(model):
        raise InputError(
            "expected a model, a function of head rows and tail rows, or a square matrix, not a "
            f"{type(model).__name__}: `load` reads a saved model"
        )
    return FunctionScorer(model, names) if callable(model) else MatrixScorer(model, names)


def as_classifier(matrix: Any, graph: Graph) -> Classifier:
    """A matrix with each node's probability of each of the graph's classes."""
    class_names = graph.attributes.class_names
    if tuple(getattr(matrix, "shape", ())) != (graph.node_count, len(class_names)):
        raise InputError(
            f"to tell classes, give a matrix of probabilities with a row for each of the "
            f"{graph.node_count:,} nodes and a column for each of the {len(class_names):,} classes"
        )
    chances = _as_floats(matrix)
    if chances.min() < 0 or not np.allclose(chances.sum(axis=1), 1, atol=1e-3):
        raise InputError("a node's probabilities must be at least 0 and sum to 1: take a softmax")
    return Classifier(graph.names, chances, class_names)


def _as_floats(values: Any) -> Floats:
    if hasattr(values, "toarray"):
        values = values.toarray()
    elif hasattr(values, "detach"):
        values = values.detach().cpu()
    try:
        floats = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the model's scores are not numbers ({error})") from None
    if not np.isfinite(floats).all():
        raise InputError("the model gave a score that is NaN or infinite: give finite numbers")
    return floats
