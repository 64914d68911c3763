"""Figures for people to read, rounded to the safe side."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

_DIGITS = 4
_MOST_SPELT_OUT = 10**12


def format_up(value: float, digits: int = _DIGITS) -> str:
    """A figure that is no less than `value`."""
    if isinstance(value, int) and value < _MOST_SPELT_OUT:
        return f"{value:,}"
    # A count that was given as 1e25 is that float's integer, which is a little more.
    exact = float(value) if float(value) == value else value
    return _figure(exact, ROUND_CEILING, digits)


def format_down(value: float) -> str:
    """A figure that is no more than `value`."""
    return _figure(value, ROUND_FLOOR, _DIGITS)


def confidence(delta: float) -> str:
    """How a sentence opens that is true except with probability `delta`."""
    if delta < 1e-6:
        return f"Except with probability {format_up(delta)}"
    return f"With {percent_without(delta)} confidence"


def percent_without(share: float) -> str:
    """What is left of 100% without this share, rounded down."""
    return f"{(100 * (1 - Decimal(format_up(share, 2)))).normalize():f}%"


def _figure(value: float, rounding: str, digits: int) -> str:
    # The shortest decimal that reads back as the float, so that 0.1 is not raised to 0.1001.
    return f"{float(Context(digits, rounding).create_decimal(str(value))):.{digits}g}"
