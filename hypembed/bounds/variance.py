"""The variance statistic nu = ||Σ Pᵢⱼ Eᵢⱼ²|| of a law P on pairs.

Eᵢⱼ reads a pair's entry off the Gram matrix. It is (eᵢ - eⱼ)(eᵢ - eⱼ)ᵀ in Euclidean space, where
the sum is twice the Laplacian of P + Pᵀ. Elsewhere it is (eᵢeⱼᵀ + eⱼeᵢᵀ) / 2, and the sum is
diagonal. A self pair counts only for an inner product: its distance is 0 in any embedding.
"""

from dataclasses import dataclass

import numpy as np

from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.spectra import bound_top, estimate_top
from hypembed.geometry.factor import Gram
from hypembed.problem.pairs import PairLaw
from hypembed.support.arrays import Floats
from hypembed.support.results import Result

MOST_DENSE_NODES = 1_500


@dataclass(frozen=True)
class Nu(Result):
    """The variance statistic of the positive pair's law, and of a negative pair's.

    `positive` and `negative` are proved upper values, and are what the bounds use. If `exact`,
    they are the true ones. Otherwise the estimates, where there are any, come from below.
    """

    positive: float
    negative: float
    positive_estimate: float | None
    negative_estimate: float | None
    exact: bool


def nu_of_laws(positive: PairLaw, negative: PairLaw, gram: Gram) -> Nu:
    laws = positive, negative
    if gram.of_differences and positive.graph.node_count > MOST_DENSE_NODES:
        first, second = map(_euclidean_bracket, laws)
        return Nu(rounded_up(first[1]), rounded_up(second[1]), first[0], second[0], exact=False)
    values = [_euclidean(law) if gram.of_differences else _diagonal(law, gram) for law in laws]
    return Nu(rounded_up(values[0]), rounded_up(values[1]), values[0], values[1], exact=True)


def _diagonal(law: PairLaw, gram: Gram) -> float:
    own = _self_pairs(law) if gram.self_pairs else 0.0
    return float((_degrees(law) / 4 + own).max())


def _euclidean(law: PairLaw) -> float:
    rows = np.arange(law.graph.node_count)
    probabilities = law.probabilities(rows[:, None], rows)
    weights = probabilities + probabilities.T
    return 2 * float(np.linalg.eigvalsh(np.diag(weights.sum(axis=1)) - weights)[-1])


def _euclidean_bracket(law: PairLaw) -> tuple[float, float]:
    """An estimate from below and a proved upper value, in time and memory linear in the edges.

    The Laplacian is D - C - (fwᵀ + wfᵀ), with D diagonal and C on the edges. The last part adds at
    most |f||w| - f·w to the top eigenvalue, and that of D - C is at most that of D + |C|.
    """
    graph, factors, weights = law.graph, law.head_factors, law.tail_weights.astype(float)
    degrees = _degrees(law)
    diagonal = degrees + 2 * factors * weights
    replaced = factors[graph.heads] * weights[graph.tails] if law.filtered else 0.0
    on_edges = graph.adjacency(law.on_edges - replaced)
    on_edges = on_edges + on_edges.T

    def laplacian(vector: Floats) -> Floats:
        low_rank = factors * (weights @ vector) + weights * (factors @ vector)
        image: Floats = diagonal * vector - on_edges @ vector - low_rank
        return image

    estimate = estimate_top(laplacian, graph.node_count)
    lift = rounded_up(float(np.linalg.norm(factors) * np.linalg.norm(weights))) - factors @ weights
    signless = abs(on_edges)
    upper = lift + bound_top(
        lambda vector: diagonal * vector + signless @ vector, graph.node_count, estimate - lift
    )
    return 2 * estimate, 2 * float(min(upper, 2 * degrees.max()))


def _degrees(law: PairLaw) -> Floats:
    """Each node's chance of being in the pair, together with another node."""
    degrees: Floats = law.head_marginal + law.tail_marginal - 2 * _self_pairs(law)
    return degrees


def _self_pairs(law: PairLaw) -> Floats:
    rows = np.arange(law.graph.node_count)
    return law.probabilities(rows, rows)
