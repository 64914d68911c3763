"""Vectors for an ordinary inner-product index, and the exact order of what it finds.

Each factor has a gap that grows with its distance d, is about d² for near points, and is an inner
product of a query's vector and an item's, up to a constant of the query. A score is a function of
the gaps and of the item's popularity. If it is not linear, each query is one of its tangent planes.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypembed.geometry import Euclidean, Factor, InnerProduct, Lorentz, Space, Sphere
from hypembed.geometry.centres import mean_point
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding
from hypembed.models.placement import placement_of
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers, dot, join, norm, random_stream
from hypembed.support.errors import InputError, check_choice, check_count, warn
from hypembed.support.names import Name, Names
from hypembed.trees.embedding import TreeEmbedding

Target: TypeAlias = Literal["neighbors", "links"]

_NODES_SAMPLED = 200
_BEST_SAMPLED = 30
_NODES_FOR_THE_CENTRE = 2000
# At distance 0 a tangent plane is vertical.
_LEAST_SHARE_OF_MEAN_DISTANCE = 0.02
_TRIAL_COUNT, _TRIAL_FETCHED, _LEAST_TRIAL_RECALL = 10, 20, 0.95


@dataclass(frozen=True, eq=False)
class IndexVectors:
    """What to put in a maximum-inner-product index, and what to ask it.

    Attributes:
        names: The nodes, in row order, with their `labels`.
        items: A float32 row for each node, to put in the index.
        queries: A float32 array of shape (nodes, queries for each node, width).
        exact: Whether one inner product orders the scores, but for rounding. If not, search with
            each of a node's queries, and `rerank` all that they find.
    """

    names: Names
    items: NDArray[np.float32] = field(repr=False)
    queries: NDArray[np.float32] = field(repr=False)
    exact: bool
    _scorer: Scorer = field(repr=False)
    _sides: NDArray[np.bool_] | None = field(repr=False)

    def rerank(
        self, name: Name, found: ArrayLike, count: int = 10, *, known: Graph | None = None
    ) -> list[tuple[Name, float]]:
        """The best `count` of the rows that an index found for a node, each with its exact score.

        A lower score is better. The node itself is left out, as are repeats and the -1 with which
        an index pads its results.

        Args:
            known: A graph whose edges from this node are left out too.
        """
        head, count = self.names.row(name), check_count("count", count)
        rows = np.unique(np.asarray(found))
        if rows.size and (rows.dtype.kind not in "iu" or rows[-1] >= len(self.names)):
            raise InputError(
                f"`found` must hold rows of `items`, from 0 to {len(self.names) - 1:,}: pass the "
                "ids that the index gave, and not its scores"
            )
        rows = rows[(rows >= 0) & (rows != head)].astype(np.int64)
        if self._sides is not None:
            rows = rows[self._sides[rows] != self._sides[head]]
        if known is not None:
            rows = rows[~self._are_edges(known, head, rows)]
        scores = self._scorer.scores(np.full(len(rows), head), rows)
        best = np.argsort(scores, kind="stable")[:count]
        return [(self.names[rows[at]], float(scores[at])) for at in best]

    def _are_edges(self, graph: Graph, head: int, tails: Integers) -> NDArray[np.bool_]:
        """The graph may number its nodes differently, or lack some."""
        own = graph.names.row(self.names[head])
        nodes = Names(self.names[tail] for tail in tails).labelled(map(self.names.label, tails))
        found = graph.names.find_nodes(nodes)
        rows = np.where(found < 0, own, found)
        return np.asarray(graph.find_edges(np.full(len(rows), own), rows) >= 0)


def index_vectors(model: Scorer, target: Target, *, queries: int = 6) -> IndexVectors:
    """Item and query vectors for a maximum-inner-product index, such as faiss's `IndexFlatIP`.

    They are tried on a sample of nodes, and get a warning if they miss many of the best.

    Args:
        target: "neighbors" orders nodes by distance. "links" orders them by the model's score,
            with any popularity, and in a bipartite graph keeps to the other side.
        queries: The most query vectors for a node, where one inner product is not exact.
    """
    for_links = check_choice("the index's target", target, ("neighbors", "links")) == "links"
    queries = check_count("`queries`", queries)
    embedding = _embedding_of(model, for_links)
    sides = embedding.names.sides if for_links else None
    generator = random_stream(0, "index vectors")
    sample = generator.permutation(len(embedding))
    blocks = [
        _gap_vectors(factor, embedding.points[:, at].astype(float), sample[:_NODES_FOR_THE_CENTRE])
        for factor, at in embedding.space.columns()
    ]
    if (popularity := embedding.popularity) is not None:
        blocks.append((np.ones((len(embedding), 1)), popularity[:, None] - popularity.mean()))
    best = {head: _best_rows(embedding, head, sides) for head in sample[:_NODES_SAMPLED].tolist()}
    exact = _is_linear(embedding)
    weights = np.ones((1, len(blocks))) if exact else _planes(embedding, best, queries, generator)
    items = join([item for _, item in blocks])
    asked = join([weights[:, at, None] * query[:, None] for at, (query, _) in enumerate(blocks)])
    if sides is not None:
        items, asked = _kept_across(items, asked, sides)
    single = items.astype(np.float32), asked.astype(np.float32)
    vectors = IndexVectors(embedding.names, *single, exact, embedding, sides)
    _warn_if_poor(vectors, embedding, best)
    return vectors


def _embedding_of(model: Scorer, for_links: bool) -> Embedding:
    placement = placement_of(model)
    if for_links and placement is not model:
        raise InputError(
            "no inner product gives a blend's scores: index an embedding, such as one in E9+pop"
        )
    if isinstance(placement, TreeEmbedding):
        placement = placement.to_embedding()
    built_in = (Euclidean, InnerProduct, Lorentz, Sphere)
    if not isinstance(placement, Embedding) or any(
        type(factor) not in built_in for factor in placement.space.factors
    ):
        raise InputError(f"no inner product is known for {placement.space}: embed in E, H, S or I")
    return placement if for_links else placement.without_popularity()


def _gap_vectors(factor: Factor, points: Floats, sample: Integers) -> tuple[Floats, Floats]:
    """Queries and items whose inner product is minus the gap, plus a constant of the query.

    Points are centred first, since float32 rounds in proportion to their lengths.
    """
    if isinstance(factor, Lorentz):
        centre = factor.to_chart(mean_point(Space(factor), points[sample]))
        centred = factor.from_chart(factor.recentred(factor.to_chart(points), centre))
        return centred, 2 * join([-centred[:, :1], centred[:, 1:]])
    centred = factor.scale * (points - points.mean(axis=0))
    if isinstance(factor, InnerProduct):
        return factor.scale * points, centred
    # On a sphere, the gap is the squared chord.
    return join([centred, np.ones((len(points), 1))]), join([2 * centred, -dot(centred, centred)])


def _is_linear(model: Embedding) -> bool:
    """Whether the scores from a node are ordered as a sum of the gaps and the popularity is."""
    factors = model.space.factors
    is_flat = not model.space.is_curved
    if model.popular is None:
        return is_flat or len(factors) == 1
    return not model.space.has_distance or (is_flat and model.popular.squared)


def _best_rows(model: Embedding, head: int, sides: NDArray[np.bool_] | None) -> Integers:
    scores = model.scores_from(np.array([head]))[0]
    rows = np.flatnonzero(np.arange(len(model)) != head if sides is None else sides != sides[head])
    return rows[_least(scores[rows], _BEST_SAMPLED)]


def _least(values: NDArray[Any], count: int) -> Integers:
    """The positions of the least values, in order."""
    some = np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
    return some[np.argsort(values[some])]


def _planes(
    model: Embedding, best: dict[int, Integers], count: int, generator: np.random.Generator
) -> Floats:
    """Each query's weights for the gaps and the popularity: the score's slopes at typical links."""
    from scipy.cluster.vq import kmeans

    heads = np.repeat(list(best), [len(rows) for rows in best.values()])
    tails = np.concatenate(list(best.values()))
    if not len(tails):
        return np.ones((1, len(model.space.factors) + model.space.has_popularity))
    slopes = []
    for factor, at in model.space.columns():
        distances = Space(factor).distance(
            *(model.points[rows, at].astype(float) for rows in (heads, tails))
        )
        slopes.append(_slope(factor, distances / factor.scale))
    if model.popular is not None:
        # A distance d changes by 1/2d of what its square does.
        distances = model.dissimilarities(heads, tails)
        least = _LEAST_SHARE_OF_MEAN_DISTANCE * distances.mean() or 1.0
        slopes.append(np.ones(len(heads)) if model.popular.squared else 2 * distances.clip(least))
    # Only the ratios of a query's weights matter.
    logs = np.log(np.column_stack(slopes))
    logs -= logs.mean(axis=1, keepdims=True)
    return np.exp(kmeans(logs, min(count, len(logs)), iter=3, rng=generator)[0])


def _slope(factor: Factor, unit_distances: Floats) -> Floats:
    """How fast the squared distance grows with the gap."""
    if not factor.curvature_sign:
        return np.ones_like(unit_distances)
    if factor.curvature_sign < 0:
        lengths = unit_distances.clip(min=1e-9)
        return np.asarray(lengths / np.sinh(lengths))
    # The slope has no limit at the antipode.
    return np.asarray(1 / np.sinc(unit_distances.clip(max=3) / np.pi))


def _kept_across(items: Floats, queries: Floats, sides: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Two more columns, which put a query's own side last and add exactly 0 for the other."""
    marks = np.column_stack([~sides, sides])
    penalties = 1 + 3 * norm(queries)[..., None] * norm(items).max()
    return join([items, marks.astype(float)]), join([queries, -penalties * marks[:, None]])


def _warn_if_poor(vectors: IndexVectors, model: Embedding, best: dict[int, Integers]) -> None:
    hits = []
    for head, rows in best.items():
        if len(wanted := rows[:_TRIAL_COUNT]):
            found = [
                _least(-row, _TRIAL_FETCHED) for row in vectors.queries[head] @ vectors.items.T
            ]
            # Of equally good nodes, any will do.
            worst = model.scores(np.full(len(wanted), head), wanted).max()
            ranked = vectors.rerank(model.names[head], found, len(wanted))
            hits.append(sum(score <= worst for _, score in ranked) / len(wanted))
    if hits and (recall := np.mean(hits)) < _LEAST_TRIAL_RECALL:
        more = "" if vectors.exact else ", or raise `queries`"
        warn(
            f"for {len(hits)} sampled nodes, the first {_TRIAL_FETCHED} results of each query held "
            f"only {recall:.0%} of the best {_TRIAL_COUNT}: fetch more and rerank them{more}. Far "
            "out in hyperbolic space, float32 cannot tell near points apart: a smaller radius helps"
        )
