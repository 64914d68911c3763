"""What the bounds read of a graph's two laws, each part computed once and only if it is needed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hypembed.bounds.labels import Positives, has_unequal_strengths
from hypembed.bounds.numerics import bound_top, estimate_top, rounded_up
from hypembed.evaluation.risk import bayes_risk, has_bayes_risk, node_classes, sum_over_pairs
from hypembed.geometry.factor import Gram
from hypembed.problem.pairs import PairLaw
from hypembed.problem.problem import Problem, Task
from hypembed.support.arrays import Floats
from hypembed.support.results import Result

MOST_DENSE_NODES = 1_500
_MOST_CLASSES = 3_000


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
    """nu = ||Σ Pᵢⱼ Eᵢⱼ²|| for each law P, where Eᵢⱼ reads a pair's entry off the Gram matrix.

    In Euclidean space the sum is twice the Laplacian of P + Pᵀ, and elsewhere it is diagonal.
    A self pair counts only for an inner product: its distance is 0 in any embedding.
    """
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


class GraphStatistics:
    """The statistics of a graph's own laws. `CountedStatistics` bounds them from counts."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.nodes, self.edges = problem.graph.node_count, problem.graph.edge_count
        self.directed = problem.graph.directed
        self._laws = problem.positive, problem.negative
        self.has_self_pairs = [not law.filtered for law in self._laws]
        self._nu: dict[Gram, Nu] = {}

    def nu(self, gram: Gram) -> Nu:
        if gram not in self._nu:
            self._nu[gram] = nu_of_laws(*self._laws, gram)
        return self._nu[gram]

    @cached_property
    def positives(self) -> Positives:
        return Positives.of_law(self.problem.positive)

    @cached_property
    def weighted(self) -> bool:
        return has_unequal_strengths(self.problem.graph)

    @cached_property
    def has_full_head(self) -> bool:
        """Whether some edge's head has no tail that the law could draw as a negative."""
        return not self.problem.negative.open_weights[self.problem.graph.heads].all()

    def appearances(self, positive: float, negative: float) -> float:
        """Σ sqrt(E n²) over nodes, where n is how often the node's popularity enters a score.

        E n² is summed over the positive pair and a negative one, with these weights.
        """
        squares = positive * self._appearances[0] + negative * self._appearances[1]
        return rounded_up(np.sqrt(squares).sum())

    @cached_property
    def _appearances(self) -> list[Floats]:
        if self.directed:
            return [law.tail_marginal for law in self._laws]
        return [law.head_marginal + law.tail_marginal + 2 * _self_pairs(law) for law in self._laws]

    @cached_property
    def spreads(self) -> tuple[float, float]:
        """For each law, half the sum of sqrt(P (1 - P)), or a little more.

        The sum is over unordered pairs, unless a pair's two orders can be scored apart.
        """
        ordered = not self.problem.symmetric
        return _spread(self._laws[0], ordered), _spread(self._laws[1], ordered)

    @cached_property
    def bayes_risk(self) -> float | None:
        return quick_bayes_risk(self.problem)


def quick_bayes_risk(task: Task) -> float | None:
    """None for a loss that has none in closed form, or if the sum would be slow."""
    if not has_bayes_risk(task.loss):
        return None
    over_all_pairs = task.positive.head_factors.any() or not task.symmetric
    slow = over_all_pairs and len(node_classes([task.positive, task.negative])[0]) > _MOST_CLASSES
    return None if slow else bayes_risk(task)


def _spread(law: PairLaw, ordered: bool) -> float:
    def deviation(chances: Floats) -> Floats:
        # Cutting off at the peak makes this rise with the chance, so that chances can be raised.
        capped = np.minimum(chances, 0.5)
        deviations: Floats = np.sqrt(capped * (1 - capped))
        return deviations

    return rounded_up(sum_over_pairs(deviation, [_with_few_classes(law)], ordered=ordered) / 2)


def _with_few_classes(law: PairLaw) -> PairLaw:
    """The law, or one raised everywhere just enough that its nodes fall into few classes."""
    raised, step = law, 1e-3
    while len(node_classes([raised])[0]) > _MOST_CLASSES:
        weights = np.ceil(_raised(law.tail_weights.astype(float), step)).astype(np.int64)
        raised = replace(law, head_factors=_raised(law.head_factors, step), tail_weights=weights)
        step *= 2
    return raised


def _raised(values: Floats, step: float) -> Floats:
    """Each value rounded up to the largest one times a whole power of exp(-step). Zero stays."""
    top = values.max()
    depths = np.log(top / np.where(values > 0, values, top))
    return np.where(values > 0, top * np.exp(-step * np.floor(depths / step)), 0.0)
