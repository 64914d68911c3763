"""The CUDA engine: the fused kernel, on one GPU. Importing this loads numba's CUDA target."""

import numba
import numpy as np

from hypembed.kernels.cuda import device_kernel
from hypembed.kernels.cuda.batch import empty_batch
from hypembed.kernels.cuda.gradients import WARP
from hypembed.kernels.cuda.kernel import train
from hypembed.kernels.layout import RATE, KernelObjective, pack, pack_popularity, padded, unpack
from hypembed.models.record import Training
from hypembed.problem.problem import Problem
from hypembed.problem.tables import PathPool, Sample
from hypembed.support.arrays import Floats, State
from hypembed.training.engines.compiled_engine import StretchObjectives, tuple_source, with_sample
from hypembed.training.engines.engine import Outcome, Stretch
from hypembed.training.gpu.device import Card

# It has the types of a real pool, which keeps the kernel to one signature.
_NO_PATHS = PathPool(
    sources=np.zeros(0, np.int64),
    lengths=np.zeros((0, 0), np.float32),
    members=np.zeros(0, np.int64),
    places=np.zeros((0, 3), np.int64),
    power=1,
)


class CudaEngine:
    """Riemannian SGD. A batch makes one step, and a stretch is one launch."""

    def __init__(
        self, problem: Problem, chart: Floats, generator: np.random.Generator, training: Training
    ) -> None:
        self._problem, self._card = problem, Card(training.device)
        self._seed, self._drawn = int(generator.integers(2**63)), 0
        self._sample: Sample | PathPool | None = None
        self._sources = _NO_PATHS.sources
        pairs, rows = 1 + problem.law.negatives, pack(problem.space, chart)
        self._threads = min(padded(pairs), WARP)
        popularity, factors = pack_popularity(problem.space, chart), len(problem.space.factors)
        batch = empty_batch(training.batch_size, pairs, factors, rows, popularity)
        self._objectives = StretchObjectives(problem, training)
        self._objective = self._objectives.of(Stretch(0, 0.0, problem.space))
        with self._card.current(), self._card.closed_on_error():
            self._card.upload(rows=rows, popularity=popularity)
            self._card.upload(batch=batch, factors=self._objective.factors)
            self._card.upload(laws=tuple_source(problem), paths=_NO_PATHS)
            self._card.held["source"] = self._card.held["laws"]
            self._load_kernel()  # now, so that compiling is not counted as training

    def run(self, stretch: Stretch) -> Outcome:
        with self._card.current():
            self._take_objective(self._objectives.of(stretch))
            self._take_sample(stretch)
            if stretch.popularity_rates is not None:
                self._card.held["popularity"][RATE].copy_to_device(stretch.popularity_rates)
            self._kernel[self._blocks, self._threads](
                *self._arguments(stretch.tuples, stretch.rate)
            )
            totals = self._card.held["batch"].totals.copy_to_host()  # waits for the kernel
        self._drawn += stretch.tuples
        means = totals[: self._blocks].sum(axis=0) / stretch.tuples
        return Outcome(float(means[0]), means[1:] * self._objective.factors["scale_squared"])

    def chart(self) -> Floats:
        chart: Floats = self._problem.space.confine(self.state()["chart"])
        return chart

    def state(self) -> State:
        with self._card.current():
            packed = [self._card.held[name].copy_to_host() for name in ("rows", "popularity")]
        chart = unpack(self._problem.space, *packed)
        return {"chart": chart, "stream": np.array([self._seed, self._drawn], dtype=np.int64)}

    def restore(self, state: State) -> None:
        self._seed, self._drawn = state["stream"].tolist()
        with self._card.current():
            for name, packing in (("rows", pack), ("popularity", pack_popularity)):
                self._card.held[name].copy_to_device(packing(self._problem.space, state["chart"]))

    def close(self) -> None:
        self._card.close()

    def _arguments(self, tuples: int, rate: float) -> tuple[object, ...]:
        held = self._card.held
        problem = self._objective._replace(factors=held["factors"]), held["source"], held["paths"]
        nodes = held["rows"], held["popularity"]
        return *nodes, *problem, held["batch"], self._seed, self._drawn, tuples, float(rate)

    def _load_kernel(self) -> None:
        """Get the kernel for the types of what the card holds now, and the size of its grid."""
        types = tuple(map(numba.typeof, self._arguments(0, 0.0)))
        self._kernel = device_kernel(train, types)
        # More blocks than the card holds at once could not all meet at a barrier.
        resident = self._kernel.overloads[types].max_cooperative_grid_blocks(self._threads)
        self._blocks = min(resident, len(self._card.held["batch"].totals))

    def _take_objective(self, objective: KernelObjective) -> None:
        if objective.factors.tobytes() != self._objective.factors.tobytes():
            self._card.held["factors"].copy_to_device(objective.factors)
        self._objective = objective

    def _take_sample(self, stretch: Stretch) -> None:
        """Upload what the stretch draws from, as far as the card does not have it already."""
        sample, held = stretch.sample, self._card.held
        if sample is not self._sample:
            self._sample = sample
            paths = sample if isinstance(sample, PathPool) else _NO_PATHS
            self._card.upload(source=with_sample(held["laws"], stretch), paths=paths)
            self._sources = paths.sources.copy()
            self._load_kernel()
        elif isinstance(sample, PathPool) and len(rows := sample.renewed_since(self._sources)):
            self._sources = sample.sources.copy()
            held["paths"].sources.copy_to_device(sample.sources)
            for row in rows.tolist():
                held["paths"].lengths[row].copy_to_device(sample.lengths[row])
