"""Telling whether held-out tuples repeat a model's training sample more than chance would."""

import numpy as np

from hypembed.support.arrays import Integers, random_stream

# Each of the two comparisons accuses an honest sample at most once in 2,000 times.
_DEALS = 1999
_MOST_REPEATS_DEALT = 5000
# Independent samples may share any short run of tuples by chance, but not one this long.
_LEAST_SUSPICIOUS_RUN = 30


def repeats_training(held_out: Integers, trained: Integers) -> bool:
    """Whether the two share too many whole tuples, or too many positive pairs.

    The order of the tuples, of a pair's ends and of a tuple's negatives plays no part.
    """
    samples = held_out, trained
    if _share_beyond_chance(*(_in_order(one[:, :1]) for one in samples)):
        return True
    if held_out.shape[1] != trained.shape[1]:
        return False
    return _share_beyond_chance(*map(_in_order, samples)) or _one_is_a_run(*samples)


def _in_order(tuples: Integers) -> Integers:
    """Each tuple as a row with a number for each pair: the positive, and the sorted negatives."""
    ends = np.sort(tuples, axis=2).astype(np.int64)
    pairs: Integers = ends[..., 0] << 32 | ends[..., 1]
    pairs[:, 1:].sort(axis=1)
    return pairs


def _share_beyond_chance(first: Integers, second: Integers) -> bool:
    """A permutation test, which needs no knowledge of the source.

    If both samples are independent draws from one source, every way of dealing their rows into
    two such heaps is as likely. So they should not share more rows than every random deal does.
    """
    rows = np.concatenate([first, second])
    _, kinds, totals = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    generator = random_stream(0, "overlap")
    repeated = generator.permutation(np.flatnonzero(totals > 1))[:_MOST_REPEATS_DEALT]
    in_first = np.bincount(kinds.ravel()[: len(first)], minlength=len(totals))[repeated]
    totals = totals[repeated]

    def shared(counts: Integers) -> int:
        return int(np.minimum(counts, totals - counts).sum())

    seen, deck = shared(in_first), np.append(totals, len(rows) - totals.sum())
    deals = (generator.multivariate_hypergeometric(deck, len(first)) for _ in range(_DEALS))
    return all(shared(deal[:-1]) < seen for deal in deals)


def _one_is_a_run(first: Integers, second: Integers) -> bool:
    """Where few tuples are possible, all are shared, and only their order betrays a copy."""
    short, long = sorted((one.astype(np.int32) for one in (first, second)), key=len)
    return len(short) >= _LEAST_SUSPICIOUS_RUN and short.tobytes() in long.tobytes()
