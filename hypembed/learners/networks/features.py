"""How features become a network's inputs, in one way for every space."""

from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hypembed.graphs.attributes import Features, dense
from hypembed.support.errors import InputError

Floats32: TypeAlias = NDArray[np.float32]

MOST_INPUTS = 128
_POWER_ITERATIONS = 4
_MOST_SIZE_RATIO = 5.0
# As long as a few standardised columns. Longer inputs are learnt by heart.
_REDUCED_LENGTH = 2.0
# A column that varies by less than this share of its size varies by rounding alone.
_LEAST_SPREAD = 1e-6


class FeatureMap(NamedTuple):
    """An affine map, so that new nodes' features get the same treatment as the old ones'.

    Up to `MOST_INPUTS` columns are each standardised. More are reduced to that many leading
    singular vectors, without ever making a sparse matrix dense.
    """

    projection: Floats32
    centre: Floats32

    @classmethod
    def fitted(cls, features: Features) -> Self:
        is_narrow = features.shape[1] <= MOST_INPUTS
        projection = _standardising(features) if is_narrow else _reducing(features)
        projection = projection.astype(np.float32)
        centre = np.mean(features @ projection, axis=0, dtype=np.float64)
        return cls(projection, np.asarray(centre, dtype=np.float32))

    def __call__(self, features: Features) -> Floats32:
        if features.shape[1] != len(self.projection):
            raise InputError(
                f"the network learnt from {len(self.projection):,} features a node, and these "
                f"nodes have {features.shape[1]:,}: give the same columns, in the same order"
            )
        return np.asarray(features @ self.projection - self.centre, dtype=np.float32)


def _standardising(features: Features) -> Floats32:
    columns = dense(features)
    spread = columns.std(axis=0, dtype=np.float64)
    varies = spread > _LEAST_SPREAD * np.abs(columns).max(axis=0)
    return np.diag(_reciprocal(spread * varies))


def _reducing(features: Features) -> Floats32:
    from sklearn.utils.extmath import randomized_svd

    # Standardising would blow up rare words, so only a column that would drown the rest shrinks.
    sizes = dense(abs(features).max(axis=0)).ravel()
    usual = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
    weights = _reciprocal(np.maximum(sizes, _MOST_SIZE_RATIO * usual))
    scaled = features @ sparse.diags_array(weights)
    vectors = randomized_svd(scaled, MOST_INPUTS, n_iter=_POWER_ITERATIONS, random_state=0)[2]
    projection: Floats32 = weights[:, None] * vectors.T
    # One factor for all keeps the leading directions the largest.
    spread = np.sqrt(np.var(features @ projection, axis=0).sum())
    return _REDUCED_LENGTH * projection * _reciprocal(np.array(spread))


def _reciprocal(values: Floats32) -> Floats32:
    """Zero stays zero, so that a constant column is ignored."""
    return (1 / np.where(values > 0, values, np.inf)).astype(np.float32)
