"""Figures for people to read, rounded to the safe side."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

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
