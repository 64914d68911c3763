"""Running the kernel on threads."""

import numpy as np

from hypembed.arrays import Floats, Integers
from hypembed.machine import map_on_threads
from hypembed.problem import Problem
from hypembed.sampling.tables import pair_table
from hypembed.spaces import Lorentz, Space
from hypembed.training.compiled.drawing import Source
from hypembed.training.compiled.geometry import GEOMETRY_CODES, norm_limit
from hypembed.training.compiled.kernel import FACTOR, Objective, Workspace, train, workspace
from hypembed.training.compiled.slopes import LOSS_CODES, loss_parameter


class CompiledEngine:
    """Riemannian SGD on the CPU, one tuple a step."""

    def __init__(
        self,
        problem: Problem,
        chart: Floats,
        sample: Integers | None,
        generator: np.random.Generator,
        threads: int,
    ) -> None:
        loss, factors = problem.loss, _factor_records(problem.space)
        self._chart = np.array(chart, order="C")
        self._objective = Objective(
            factors, LOSS_CODES[type(loss)], loss_parameter(loss), bool(loss.squared)
        )
        self._source = tuple_source(problem, sample)
        self._workspaces = [
            workspace(seed, 1 + problem.law.negatives, len(factors), chart)
            for seed in generator.integers(2**63, size=threads).tolist()
        ]
        # Compile now, or load the cache, so that it is not counted as training.
        self._train(self._workspaces[0], 0, 0.0)

    def run(self, count: int, rate: float) -> float:
        threads = len(self._workspaces)

        def train_share(thread: int) -> float:
            return self._train(self._workspaces[thread], (count + thread) // threads, rate)

        return sum(map_on_threads(train_share, range(threads), threads)) / count

    def chart(self) -> Floats:
        return self._chart

    def _train(self, work: Workspace, count: int, rate: float) -> float:
        return train(self._chart, self._objective, self._source, work, count, rate)


def tuple_source(problem: Problem, sample: Integers | None) -> Source:
    if sample is None:
        return Source(*problem.tables, problem.law.keeps_head, np.zeros((0, 0, 2), np.int32))
    # The tables go unread, but having them keeps the kernel to one signature.
    unread = pair_table(problem.positive)
    return Source(unread, unread, False, np.ascontiguousarray(sample, dtype=np.int32))


def _factor_records(space: Space) -> np.ndarray:
    records = [
        (
            GEOMETRY_CODES[type(factor)],
            columns.start,
            columns.start + isinstance(factor, Lorentz),
            columns.stop,
            factor.scale**2,
            factor.unit_longest_step,
            norm_limit(factor),
        )
        for factor, columns in space.columns()
    ]
    return np.array(records, dtype=FACTOR)
