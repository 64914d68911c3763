"""Inverting the relative entropy of two coins, as Chernoff's bound on a mean needs."""

import math

from hypembed.bounds.numerics import rounded_up


def kl_inverse(mean: float, budget: float) -> float:
    """The largest p with kl(mean || p) <= budget, rounded up."""
    low, high = mean, 1.0
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if _kl(mean, middle) <= budget else (low, middle)
    return min(rounded_up(high), 1.0)


def _kl(first: float, second: float) -> float:
    """kl(first || second), for `second` strictly between 0 and 1."""
    heads = first * math.log(first / second) if first > 0 else 0.0
    tails = (1 - first) * (math.log1p(-first) - math.log1p(-second)) if first < 1 else 0.0
    return heads + tails
