"""Figures rounded to the safe side, and the sentences that say what a result guarantees."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from hypembed.bounds.theorem import MINIMISER, Bound

_DIGITS = 4
_MOST_SPELT_OUT = 10**12


def upper(value: float) -> str:
    """A figure that is no less than `value`."""
    if isinstance(value, int) and value < _MOST_SPELT_OUT:
        return f"{value:,}"
    return _figure(value, ROUND_CEILING)


def lower(value: float) -> str:
    """A figure that is no more than `value`."""
    return _figure(value, ROUND_FLOOR)


def _figure(value: float, rounding: str) -> str:
    # The shortest decimal that reads back as the float, so that 0.1 is not raised to 0.1001.
    return f"{float(Context(_DIGITS, rounding).create_decimal(str(value))):.{_DIGITS}g}"


def promise(bound: Bound, samples: int, delta: float) -> str:
    """What the bound guarantees, and for which learner."""
    if bound.excess:
        outcome = f"has a risk at most {upper(bound.excess)} above {bound.reference}"
    else:
        outcome = f"reaches {bound.reference}"
    caveat = " Gradient descent need not find one." if bound.learner == MINIMISER else ""
    return (
        f"Except with probability {delta:g} over {upper(samples)} independent tuples, "
        f"{bound.learner} {outcome}.{caveat}"
    )
