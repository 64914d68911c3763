"""The rules that put first the nodes whose features are alike."""

from abc import abstractmethod

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.attributes import Features, dense
from hypembed.graphs.filters import normalized_adjacency
from hypembed.learners.networks.features import FeatureMap
from hypembed.learners.rules.closeness import ClosenessRule
from hypembed.models.data import TrainingData
from hypembed.support.arrays import Array, Floats, Integers, spans

# Few columns are measurements, such as a place or an age, whose angle means little.
_MOST_COLUMNS_FOR_DISTANCE = 32
_PAIRS_PER_BLOCK = 2**12
_STEPS = 2


class Similarity:
    """How alike rows are, from 0 to 1: half of 1 plus their cosine, or else 1 / (1 + distance²)."""

    def __init__(self, vectors: Features, *, by_distance: bool) -> None:
        vectors = vectors.astype(np.float64)
        self.by_distance = by_distance
        self._squares = (vectors * vectors).sum(axis=1)
        if not by_distance:
            scales = 1 / np.sqrt(np.where(self._squares > 0, self._squares, 1))
            vectors = sparse.diags_array(scales, format="csr") @ vectors
        self._vectors = vectors
        self._columns = vectors.T if isinstance(vectors, np.ndarray) else vectors.T.tocsr()

    def of_pairs(self, heads: Integers, tails: Integers) -> Floats:
        products = np.empty(len(heads))
        for span in spans(len(heads), _PAIRS_PER_BLOCK):
            products[span] = (self._vectors[heads[span]] * self._vectors[tails[span]]).sum(axis=1)
        return self._from_products(products, heads, tails)

    def of_rows(self, heads: Integers) -> Floats:
        """A new matrix, from these rows to every row."""
        products = self._vectors[heads] @ self._columns
        products = dense(products)
        return self._from_products(products, heads[:, None], slice(None))

    def _from_products(self, products: Floats, heads: Integers, tails: Integers | slice) -> Floats:
        if not self.by_distance:
            return np.asarray((1 + products.clip(min=-1)) / 2)
        squares = self._squares[heads] + self._squares[tails] - 2 * products
        similarities: Floats = 1 / (1 + squares.clip(min=0))
        return similarities


def has_few_columns(features: Features) -> bool:
    return bool(features.shape[1] <= _MOST_COLUMNS_FOR_DISTANCE)


def averaged(graph: Graph, vectors: Array, steps: int, *, by_distance: bool) -> Array:
    """Each node's vector mixed with its neighbours', that many times. Directions play no part."""
    plain = graph.undirected()
    step = normalized_adjacency(plain.adjacency())
    if by_distance:
        # A distance needs a true mean, where a cosine ignores the scale.
        step = sparse.csr_array(sparse.diags_array(1 / step.sum(axis=1)) @ step)
    for _ in range(steps):
        vectors = step @ vectors
    return vectors


class SimilarityRule(ClosenessRule):
    """The closeness is a `Similarity`, which is quick to find for any one pair."""

    symmetric = True
    uses_features = True

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        self._similarity = self.similarity_of(graph.attributes.features)

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        return super().suits(data) and data.edges.attributes.features is not None

    @abstractmethod
    def similarity_of(self, features: Features) -> Similarity: ...

    def closeness_from(self, heads: Integers) -> Floats:
        return self._similarity.of_rows(heads)

    def closeness(self, heads: Integers, tails: Integers) -> Floats:
        heads, tails = np.broadcast_arrays(heads, tails)
        return self._similarity.of_pairs(heads.ravel(), tails.ravel()).reshape(heads.shape)


class Cosine(SimilarityRule):
    """The features' cosine. Of 32 columns or fewer, their distance once each is standardised."""

    name = "cosine"
    title = "similarity of the features"
    meaning = "puts first the nodes whose features are most alike"
    uses_edges = False

    def similarity_of(self, features: Features) -> Similarity:
        if has_few_columns(features):
            return Similarity(FeatureMap.fitted(features)(features), by_distance=True)
        return Similarity(features, by_distance=False)


class SmoothedCosine(SimilarityRule):
    """`Cosine`, after two steps of averaging over neighbours.

    It averages what a network takes as input, since sparse features themselves would fill in.
    """

    name = "smoothed_cosine"
    title = "similarity of the smoothed features"
    meaning = "puts first the nodes whose neighbourhoods have the most alike features"

    def similarity_of(self, features: Features) -> Similarity:
        by_distance = has_few_columns(features)
        vectors = FeatureMap.fitted(features)(features)
        smooth = averaged(self._plain, vectors, _STEPS, by_distance=by_distance)
        return Similarity(smooth, by_distance=by_distance)
