"""The compiled engine: the CPU's kernel, on threads."""

from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from numpy.typing import DTypeLike

from hypembed.kernels.kernel import Workspace, train, workspace
from hypembed.kernels.layout import (
    RATE,
    KernelObjective,
    faint_slope,
    kernel_objective,
    lines_of_factors,
    pack,
    pack_popularity,
    unpack,
)
from hypembed.kernels.sampling import Pools, Source
from hypembed.models.points import confine_in_place, float32_suffices, point_type
from hypembed.models.record import Training
from hypembed.problem.laws import UniformLaw
from hypembed.problem.pairs import PairLaw
from hypembed.problem.problem import Problem
from hypembed.problem.tables import Sample, pair_table
from hypembed.support.arrays import Points, State, row_spans
from hypembed.training.engines.block_size import block_size
from hypembed.training.engines.engine import Outcome, Stretch

_SHARES_PER_THREAD = 16
# Handing out a share takes about as long as a few hundred pairs.
_LEAST_PAIRS_PER_SHARE = 20_000
# Rows that fit in the caches gain nothing from being smaller.
_BYTES_WORTH_HALVING = 2**22


class CompiledEngine:
    """Riemannian SGD on the CPU, a block of tuples a step."""

    def __init__(
        self, problem: Problem, chart: Points, generator: np.random.Generator, training: Training
    ) -> None:
        self._problem, self._source = problem, tuple_source(problem)
        self._rows = pack(problem.space, chart, _storage_type(problem))
        self._popularity = pack_popularity(problem.space, chart, self._rows.dtype)
        shape = problem.law.negatives, len(problem.space.factors), self._rows
        self._objectives = StretchObjectives(problem, training, self._rows.dtype)
        seeds = generator.integers(2**63, size=training.threads).tolist()
        self._workspaces = [workspace(seed, *shape) for seed in seeds]
        # A stretch may last only milliseconds, which is too short to start threads for each.
        self._pool = ThreadPoolExecutor(max(training.threads - 1, 1))
        # Compile now, or load the cache, so that it is not counted as training.
        self.run(Stretch(0, 0.0, problem.space))

    def run(self, stretch: Stretch) -> Outcome:
        threads, source = len(self._workspaces), with_sample(self._source, stretch)
        objective = self._objectives.of(stretch)
        if stretch.popularity_rates is not None:
            self._popularity[RATE] = stretch.popularity_rates

        # Each thread takes the next share when it is free, so that a slow core holds up no other.
        worthwhile = stretch.tuples * (1 + self._problem.law.negatives) // _LEAST_PAIRS_PER_SHARE
        each = min(max(worthwhile // threads, 1), _SHARES_PER_THREAD)
        count = 1 if threads == 1 else threads * each
        shares = iter([(stretch.tuples + share) // count for share in range(count)])

        def train_shares(work: Workspace) -> float:
            work.pairs.scale_slopes[:] = 0
            nodes, rate = (self._rows, self._popularity), float(stretch.rate)
            return sum(train(*nodes, objective, source, work, share, rate) for share in shares)

        others = [self._pool.submit(train_shares, work) for work in self._workspaces[1:]]
        try:
            loss = train_shares(self._workspaces[0])
        finally:
            wait(others)
        loss += sum(other.result() for other in others)
        tuples = max(stretch.tuples, 1)
        slopes = np.sum([work.pairs.scale_slopes for work in self._workspaces], axis=(0, 2))
        return Outcome(loss / tuples, slopes * objective.factors["scale_squared"] / tuples)

    def chart(self) -> Points:
        return confine_in_place(self._problem.space, self.state()["chart"])

    def state(self) -> State:
        streams = np.concatenate([work.draws.state for work in self._workspaces])
        space, nodes = self._problem.space, len(self._rows)
        chart = np.empty((nodes, space.chart_width), point_type(space, nodes))
        for span in row_spans(chart):
            chart[span] = unpack(space, self._rows[span], self._popularity[:, span])
        return {"chart": chart, "streams": streams}

    def restore(self, state: State) -> None:
        for span in row_spans(self._rows):
            self._rows[span] = pack(self._problem.space, state["chart"][span], self._rows.dtype)
        self._popularity[:] = pack_popularity(self._problem.space, state["chart"])
        # Threads that the saved run did not have keep their own seeds.
        for work, stream in zip(self._workspaces, state["streams"], strict=False):
            work.draws.state[0] = stream

    def close(self) -> None:
        self._pool.shutdown()
        del self._rows, self._source


class StretchObjectives:
    """Gives each stretch its objective. Most stretches differ from the last only in their rate."""

    def __init__(self, problem: Problem, training: Training, dtype: DTypeLike = np.float64) -> None:
        self._problem, self._pull, self._dtype = problem, training.pull, dtype
        self._built_for: tuple[object, ...] = ()

    def of(self, stretch: Stretch) -> KernelObjective:
        # A sample that was drawn from the laws takes the same shortcuts as fresh draws from them.
        exact = stretch.sample is not None and not self._problem.draws_from_laws
        if (wanted := (stretch.space, exact, stretch.fixed)) != self._built_for:
            self._built_for = wanted
            self._objective = kernel_objective(
                stretch.space,
                self._problem.loss,
                stretch.rate,
                self._dtype,
                directed=self._problem.directed,
                exact=exact,
                fixed=stretch.fixed,
                pull=self._pull,
            )
        faint, block = (
            0.0 if exact else faint_slope(stretch.rate),
            block_size(self._problem, stretch),
        )
        return self._objective._replace(faint=faint, block=block.tuples, shares=block.shares)


def tuple_source(problem: Problem) -> Source:
    """The problem's laws, with no sample."""
    # A problem that does not draw from them may have no negative law. Tables that go unread
    # then stand in, which keeps the kernel to one signature.
    if problem.draws_from_laws:
        law, (positive, negative) = problem.negative, problem.tables
    else:
        law = UniformLaw(1).positive(problem.graph)
        positive = negative = pair_table(law)
    empty = np.zeros((0, 0, 2), np.int32), np.zeros((0, 0))
    return Source(positive, negative, problem.law.keeps_head, _pools(law), *empty)


def _pools(law: PairLaw) -> Pools:
    graph, sides, weights = law.graph, law.graph.names.sides, law.tail_weights
    by_side = [weights] if sides is None else [weights * (sides != side) for side in range(2)]
    return Pools(
        ends=np.cumsum(by_side, axis=1, dtype=np.int64),
        even=sides is None and bool(np.all(weights == 1)),
        sides=np.array([] if sides is None else sides, np.uint8),
        filtered=law.filtered,
        offsets=np.array(graph.offsets, np.int64),
    )


def with_sample(source: Source, stretch: Stretch) -> Source:
    if not isinstance(stretch.sample, Sample):
        return source
    pairs, multipliers = stretch.sample
    return source._replace(
        sample=np.ascontiguousarray(pairs, dtype=np.int32),
        multipliers=source.multipliers if multipliers is None else multipliers,
    )


def _storage_type(problem: Problem) -> type[np.floating]:
    """float32 where it saves traffic to memory and the radius allows. Losses stay in float64."""
    space = problem.space
    if point_type(space, problem.graph.node_count) is np.float32:
        return np.float32
    large = 8 * problem.graph.node_count * space.width > _BYTES_WORTH_HALVING
    shorter = lines_of_factors(space, np.float32) != lines_of_factors(space, np.float64)
    return np.float32 if float32_suffices(space) and large and shorter else np.float64
