"""The Rademacher complexity of one pair's dissimilarity: its bound, and how loose that is."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
from scipy import sparse

from hypembed.bounds.numerics import estimate_top, from_log, rounded_up
from hypembed.bounds.refusals import NotApplicableError, gram_of
from hypembed.bounds.setting import Setting, Subject, make_setting
from hypembed.bounds.statistics import GraphStatistics
from hypembed.bounds.theorems.bernstein import Bernstein
from hypembed.geometry import SpaceLike
from hypembed.geometry.factor import Gram
from hypembed.problem.problem import ProblemOptions, Task
from hypembed.problem.tables import draw_tuples
from hypembed.support.arrays import Floats, random_stream
from hypembed.support.errors import InputError, check_count
from hypembed.support.options import spelt_out
from hypembed.support.progress import progress_bar
from hypembed.support.results import Result

MOST_DRAWS = 1_000_000_000
_DRAWS_PER_BLOCK = 1_000_000
_MOST_DENSE_NODES = 300


@dataclass(frozen=True)
class Complexity(Result):
    """The matrix Bernstein `bound`, and a Monte Carlo `estimate` of what it bounds.

    The estimate has the standard error `error`. It is a diagnostic, and no bound uses it.
    """

    bound: float
    estimate: float
    error: float


@dataclass(frozen=True)
class Rademacher(Result):
    """The complexity of the positive pair and of one negative pair, at M = `samples`."""

    positive: Complexity
    negative: Complexity
    samples: int
    trials: int


@spelt_out
def rademacher(
    graph: Subject,
    space: SpaceLike | None = None,
    *,
    trials: int = 20,
    seed: int = 0,
    progress: bool | None = None,
    **options: Unpack[ProblemOptions],
) -> Rademacher:
    """Compare the Bernstein bound's complexity terms with fresh draws of pairs and signs.

    Both take the supremum over all Gram matrices of the ball's trace. The bound then uses Tropp's
    inequality for a mean top eigenvalue, which each of the `trials` samples directly.
    """
    setting = make_setting(graph, space, None, options)
    trials = check_count("trials", trials, least=2, most=1_000_000)
    generator = random_stream(seed)
    problem = _drawable(setting, trials)
    try:
        logs = Bernstein(setting).log_pair_complexities(setting.samples)
    except NotApplicableError as error:
        raise InputError(f"this problem has no Rademacher terms: {error}") from None
    space, nodes = setting.space, problem.graph.node_count
    # The log size of each part of a score. They are taken against the largest, which may overflow.
    sizes = [factor.log_gram_width + math.log(nodes) for factor in space.factors]
    parts = [partial(_top, gram=gram_of(factor)) for factor in space.factors]
    if space.popularity_limit is not None:
        sizes.append(math.log(space.popularity_limit))
        parts.append(partial(_popularity_gain, directed=problem.graph.directed))
    shares, values = np.exp(np.array(sizes) - max(sizes)), np.empty((trials, 2))
    with progress_bar("Rademacher trials", trials, progress) as advance:
        for trial in values:
            for side, signs in enumerate(_signed_counts(problem, setting.samples, generator)):
                trial[side] = shares @ [part(signs) for part in parts]
            advance(1)
    unit = from_log(max(sizes) - math.log(setting.samples))
    means, errors = values.mean(axis=0), values.std(axis=0, ddof=1) / math.sqrt(trials)
    positive, negative = (
        Complexity(rounded_up(from_log(log)), unit * float(mean), unit * float(error))
        for log, mean, error in zip(logs, means, errors, strict=True)
    )
    return Rademacher(positive, negative, setting.samples, trials)


def _drawable(setting: Setting, trials: int) -> Task:
    if not isinstance(setting.statistics, GraphStatistics):
        raise InputError("an estimate draws pairs, which counts cannot give: give the graph")
    if setting.samples * trials > MOST_DRAWS:
        raise InputError(
            f"{trials:,} trials would draw over {MOST_DRAWS:,} tuples: lower the samples or trials"
        )
    return setting.statistics.problem


def _signed_counts(
    problem: Task, samples: int, generator: np.random.Generator
) -> "list[sparse.csr_array[np.float64]]":
    """For the positive and for one negative: each ordered pair's sum of random signs."""
    shape = (problem.graph.node_count,) * 2
    totals = [sparse.csr_array(shape, dtype=np.float64) for _ in range(2)]
    for start in range(0, samples, _DRAWS_PER_BLOCK):
        count = min(_DRAWS_PER_BLOCK, samples - start)
        drawn = draw_tuples(*problem.tables, problem.law.keeps_head, (count, 1), generator.random)
        for side, (heads, tails) in enumerate((drawn[:2], drawn[2:])):
            signs = generator.choice([-1.0, 1.0], count)
            added = sparse.csr_array((signs, (heads[:, 0], tails[:, 0])), shape=shape)
            totals[side] = totals[side] + added
    return totals


def _popularity_gain(signs: "sparse.csr_array[np.float64]", directed: bool) -> float:
    """The most that popularities from -1 to 1 can add to the signed sum of scores."""
    return float(np.abs((signs if directed else signs + signs.T).sum(axis=0)).sum())


def _top(signs: "sparse.csr_array[np.float64]", gram: Gram) -> float:
    """The top eigenvalue of the signed pair matrices' sum, or the zero Gram matrix's 0."""
    both = signs + signs.T
    diagonal: Floats
    if gram.of_differences:
        diagonal, both = both.sum(axis=1), -both
    else:
        both = 0.5 * both
        diagonal = np.zeros(both.shape[0]) if gram.self_pairs else -both.diagonal()
    matrix = both + sparse.diags_array(diagonal).tocsr()
    if matrix.shape[0] <= _MOST_DENSE_NODES:
        return max(float(np.linalg.eigvalsh(matrix.toarray())[-1]), 0.0)
    if not matrix.count_nonzero():
        return 0.0
    return max(estimate_top(lambda vector: diagonal * vector + both @ vector, matrix.shape[0]), 0.0)
