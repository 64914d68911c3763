"""The CUDA engine: the fused kernel, on one GPU. Importing this loads numba's CUDA target."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda

from hypembed.compiled.cuda.batch import empty_batch
from hypembed.compiled.cuda.kernels import move_batch, sum_batch
from hypembed.compiled.cuda.weighing import WARP
from hypembed.compiled.layout import Objective, pack, padded, unpack
from hypembed.models.record import Training
from hypembed.problem.problem import Problem
from hypembed.problem.samplers import Sample
from hypembed.support.arrays import Floats, State
from hypembed.support.errors import InputError
from hypembed.training.compiled_engine import stretch_objective, tuple_source, with_sample
from hypembed.training.engine import Outcome, Stretch

_MOVERS_A_BLOCK = 128


class CudaEngine:
    """Riemannian SGD. A batch makes one step, with the sum of its tuples' gradients."""

    def __init__(
        self, problem: Problem, chart: Floats, generator: np.random.Generator, training: Training
    ) -> None:
        self._problem, self._size = problem, training.batch_size
        self._gpu = _checked_gpu(training.device)
        self._seed, self._drawn = int(generator.integers(2**63)), 0
        self._pairs = 1 + problem.law.negatives
        self._sample: Sample | None = None
        rows = pack(problem.space, chart)
        batch = empty_batch(self._size, self._pairs, len(problem.space.factors), rows)
        with self._on_gpu():
            self._rows, self._batch = _uploaded(rows), _uploaded(batch)
            self._laws = self._source = _uploaded(tuple_source(problem))
        self._compile()

    def run(self, stretch: Stretch) -> Outcome:
        target = stretch_objective(self._problem, stretch)
        with self._on_gpu():
            if stretch.sample is not self._sample:
                self._sample = stretch.sample
                self._source = _uploaded(with_sample(self._laws, stretch))
            on_device, totals = _uploaded(target), self._batch.totals
            totals.copy_to_device(np.zeros(totals.shape))
            for done in range(0, stretch.tuples, self._size):
                self._step(on_device, min(self._size, stretch.tuples - done), float(stretch.rate))
            means = totals.copy_to_host().sum(axis=0) / stretch.tuples
        return Outcome(float(means[0]), means[1:] * target.factors["scale_squared"])

    def chart(self) -> Floats:
        chart: Floats = self._problem.space.confine(self.state()["chart"])
        return chart

    def state(self) -> State:
        with self._on_gpu():
            chart = unpack(self._problem.space, self._rows.copy_to_host())
        return {"chart": chart, "stream": np.array([self._seed, self._drawn], dtype=np.int64)}

    def restore(self, state: State) -> None:
        self._seed, self._drawn = state["stream"].tolist()
        with self._on_gpu():
            self._rows = _uploaded(pack(self._problem.space, state["chart"]))

    def _step(self, target: Objective, tuples: int, rate: float) -> None:
        """Queue one batch. Every argument is on the device already, so the host does not wait."""
        rows, batch = self._rows, self._batch
        sum_batch[tuples, min(padded(self._pairs), WARP)](
            rows, target, self._source, batch, self._seed, self._drawn, rate
        )
        blocks = -(-2 * tuples * self._pairs // _MOVERS_A_BLOCK)
        move_batch[blocks, _MOVERS_A_BLOCK](rows, target, batch, tuples, rate)
        self._drawn += tuples

    def _compile(self) -> None:
        """Take a step of no length now, so that compiling is not counted as training."""
        self.run(Stretch(1, 0.0, self._problem.space, Sample(np.zeros((1, self._pairs, 2), int))))

    @contextmanager
    def _on_gpu(self) -> Iterator[None]:
        with self._gpu, warnings.catch_warnings():
            # A small graph needs a small batch, and a stretch's last batch may be any size.
            warnings.filterwarnings("ignore", message=".*Grid size")
            yield


def _checked_gpu(name: str) -> Any:
    """A context in which the GPU called "cuda" or "cuda:N" is the current one."""
    if not cuda.is_available():
        raise InputError(
            "the cuda engine finds no GPU: install an NVIDIA driver, or use the compiled engine"
        )
    number, count = name.partition(":")[2] or "0", len(cuda.gpus)
    if not number.isdecimal() or int(number) >= count:
        choices = ", ".join(f"cuda:{one}" for one in range(count))
        raise InputError(f"unknown device {name!r}: choose from {choices}")
    return cuda.gpus[int(number)]


def _uploaded(value: Any) -> Any:
    """An array, or nested named tuples, with every NumPy array copied to the device."""
    if isinstance(value, np.ndarray):
        return cuda.to_device(np.require(value, requirements=["C", "W"]))
    return value._make(map(_uploaded, value)) if hasattr(value, "_make") else value
