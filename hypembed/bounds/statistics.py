"""What the bounds read of a graph's two laws, each part computed once and only if it is needed."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.variance import Nu, nu_of_laws
from hypembed.evaluation.risk import bayes_risk, has_bayes_risk, node_classes, sum_over_pairs
from hypembed.geometry.factor import Gram
from hypembed.problem.pairs import PairLaw
from hypembed.problem.problem import Problem, Task
from hypembed.support.arrays import Floats

_MOST_CLASSES = 3_000


class GraphStatistics:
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
        rows = np.arange(self.nodes)
        return [
            law.head_marginal + law.tail_marginal + 2 * law.probabilities(rows, rows)
            for law in self._laws
        ]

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
    over_all_pairs = task.law.noise or not task.symmetric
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
