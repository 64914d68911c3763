"""The one error and the one warning that hypembed raises, and the checks behind most of them."""

import errno
import inspect
import math
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real
from pathlib import Path
from typing import SupportsInt, TypeVar, cast

Choice = TypeVar("Choice", bound=str)

DISK_FULL = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)

_LONGEST_MESSAGE = 2000
_KEPT_AT_EACH_END = 300
_muted = ContextVar("muted", default=False)


class InputError(ValueError):
    """A mistake that the caller can mend. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return _shortened(super().__str__())


class HypembedWarning(UserWarning):
    """A result was produced, but is probably not the one that the caller wanted."""


def write_error(place: object, error: OSError) -> InputError:
    """What to raise in place of a failed write's own error."""
    remedy = "make room, or write" if error.errno in DISK_FULL else "write"
    return InputError(f"cannot write {place} ({error.strerror or error}): {remedy} somewhere else")


def warn(message: str) -> None:
    """Issue a `HypembedWarning` that points at the caller's code, not at ours."""
    if not _muted.get():
        warnings.warn(_shortened(message), HypembedWarning, stacklevel=_depth_in_package())


@contextmanager
def muted() -> Iterator[None]:
    """Silence `warn` in this thread alone, which a filter of the `warnings` module cannot do."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def _shortened(message: str) -> str:
    """A message may quote a name or a line of any length. Its cause and remedy are at its ends."""
    if len(message) <= _LONGEST_MESSAGE:
        return message
    left_out = len(message) - 2 * _KEPT_AT_EACH_END
    start, end = message[:_KEPT_AT_EACH_END], message[-_KEPT_AT_EACH_END:]
    return f"{start}[... {left_out:,} more characters ...]{end}"


def _depth_in_package() -> int:
    package = str(Path(__file__).parents[1])
    frame, depth = inspect.currentframe(), 0
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, depth = frame.f_back, depth + 1
    return depth


def check_choice(option: str, value: object, choices: Collection[Choice]) -> Choice:
    """Return `value` in lower case if it is one of `choices`."""
    if isinstance(value, str) and value.lower() in choices:
        return cast(Choice, value.lower())
    raise InputError(f"unknown {option} {value!r}: choose from {', '.join(choices)}")


def check_count(option: str, value: object, least: int = 1, most: int = 2**62) -> int:
    """Return `value` if it is a whole number from `least` to `most`. A float such as 1e6 counts."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or isinstance(value, bool):
        raise InputError(f"{option} must be a whole number, not {value!r}")
    count = int(cast(SupportsInt, value))
    if count < least:
        raise InputError(f"{option} must be at least {least:,}, not {count:,}")
    if count > most:
        limit = f"{most:,}" if most < 10**15 else f"{most:.2g}"
        raise InputError(f"{option} must be at most {limit}: give a smaller number")
    return count


def check_finite(option: str, value: object) -> float:
    """Return `value` as a float if it is a finite number."""
    try:
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    except OverflowError:
        raise InputError(f"{option} is too large for a float: give a smaller number") from None
    raise InputError(f"{option} must be a finite number, not {value!r}")


def check_moderate(option: str, value: object) -> float:
    """Return `value` as a float if training can square it and add it up without overflow."""
    number = check_finite(option, value)
    if abs(number) > 1e100:
        raise InputError(f"a {option} of {number:g} would overflow: give one of size below 1e100")
    return number


def check_positive(option: str, value: object) -> float:
    """Return `value` as a float if it is finite and above zero."""
    number = check_finite(option, value)
    if number <= 0:
        raise InputError(f"{option} must be above 0, not {number:g}")
    return number


def check_fraction(option: str, value: object, *, allow_zero: bool = False) -> float:
    """Return `value` as a float if it lies between 0 and 1. One is never allowed."""
    number = check_finite(option, value)
    if not 0 <= number < 1 or (number == 0 and not allow_zero):
        lower = "at least 0" if allow_zero else "above 0"
        raise InputError(f"{option} must be {lower} and below 1, not {number:g}")
    return number
