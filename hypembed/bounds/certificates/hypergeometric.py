"""The exact hold-out bound for a sample drawn without replacement."""

import math
from bisect import bisect_left

import numpy as np
from scipy.special import betaincinv, logsumexp

from hypembed.support.errors import InputError, check_count, check_finite, check_fraction

_MOST_HELD_OUT = 100_000_000
# Rounding must never reject a count of errors that exact arithmetic would keep.
_LOG_SLACK = 1e-6


def holdout_bound(
    errors: int, held_out: int, unseen: int, delta: float, *, log_prior: float = 0.0
) -> float:
    """Bound the share of errors among `unseen` items, given `errors` among `held_out` others.

    The bound holds with probability at least 1 - `delta` if the held-out items were drawn
    uniformly from all `held_out + unseen`, and which items are errors does not depend on that
    draw. The items need not be independent.

    To cover many predictors at once, give each a weight before the draw, the weights adding up
    to at most 1, and pass the logarithm of this one's as `log_prior`: -log(J) for the best of J.
    """
    held_out = check_count("the number of held-out items", held_out, most=_MOST_HELD_OUT)
    unseen = check_count("the number of unseen items", unseen)
    errors = check_count("the number of errors", errors, least=0, most=held_out)
    if check_finite("log_prior", log_prior) > 0:
        raise InputError(f"log_prior is a probability's logarithm, so at most 0, not {log_prior:g}")
    log_level = math.log(check_fraction("delta", delta)) + log_prior - _LOG_SLACK

    def is_rejected(unseen_errors: int) -> bool:
        return _log_cdf(errors, held_out, held_out + unseen, errors + unseen_errors) <= log_level

    # With no unseen error the tail is 1, so the search can start from one.
    return bisect_left(range(1, unseen + 1), True, key=is_rejected) / unseen


def least_share(found: int, drawn: int, delta: float) -> float:
    """Bound from below the share of a population that is marked, whatever its size.

    `found` of `drawn` uniformly drawn items were marked. This is Clopper and Pearson's bound. A
    draw without replacement has the thinner tail from two found items on, so it holds there too.
    """
    return float(betaincinv(found, drawn - found + 1, delta)) if found > 1 else 0.0


def _log_cdf(seen: int, draws: int, population: int, marked: int) -> float:
    """The log of the chance that at most `seen` of the draws are marked.

    The masses come from their ratios. Differences of log-gamma values, which SciPy takes, lose
    most of their digits once the population is the 1e12 pairs of a large graph.
    """
    least = max(0, draws - (population - marked))
    counts = np.arange(least, min(draws, marked), dtype=np.int64)
    rising = np.log(marked - counts) + np.log(draws - counts)
    falling = np.log(counts + 1) + np.log(population - marked - draws + counts + 1)
    log_masses = np.concatenate([[0.0], np.cumsum(rising - falling)])
    return float(logsumexp(log_masses[: seen - least + 1]) - logsumexp(log_masses))
