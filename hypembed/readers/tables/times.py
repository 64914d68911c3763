"""The column that says when each edge appeared: which one it is, and its times as numbers."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs.graph import TimeUnit
from hypembed.graphs.record import IfPresent
from hypembed.readers.base import Question, Reading, ReadOptions
from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.numbers import MISSING
from hypembed.readers.tables.text import shortened
from hypembed.readers.tables.titles import END_TITLES, WEIGHT_TITLES, has_word, plain_title
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, warn

_WORDS = {"time", "timestamp", "date", "datetime", "year", "created", "ts"}
_TITLES = _WORDS | {"createdat", "unixtime", "timestep", "when"}
# These titles also say the unit. The files that `split` writes rely on it.
_UNITS: dict[str, TimeUnit] = {"year": "year", "unixtime": "unix", "timestep": "number"}
_ISO_DATE = re.compile(r"\d{4}-[01]\d-[0-3]\d([T ]\d\d:.*)?")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2})(?![\d.])|\d{4}-\d\d$|\d{8}T\d"
    r"|([a-z]+,? )?(?P<day>\d\d?\w*\.?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"[a-z]*\W+(?(day)\d\d|(\d.*)?\d{4})",
    re.IGNORECASE,
)
_DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.]"
# A year, a date with no dashes, or the seconds or a finer unit from 1970 to between 1989 and 2033.
_NUMERIC_TIME = re.compile(r"(19|20)\d\d([01]\d[0-3]\d)?|([6-9]|1\d)\d{8}((\d{3}){1,3}|\.\d+)?")
_YEARS = (1800, 2100)
_UNIX_SECONDS = (3e8, 4e9)
_WITHOUT = 'pass `time="none"` to go without times'


def holds_dates(sample: FirstRows, column: int) -> bool:
    return _all_match(_DATE.match, sample, column)


def is_time_title(title: str) -> bool:
    return plain_title(title) in _TITLES


def wants_no_times(options: ReadOptions) -> bool:
    return (options.time or "").lower() == "none"


def only_time(name: str, found: Sequence[str]) -> None:
    if len(found) > 1:
        raise Question(
            f"{name}: {found[0]!r} and {found[1]!r} could both say when an edge appeared",
            *(Reading(time=title) for title in found[:3]),
            Reading("none of them does", time="none"),
        )


def find_time(sample: FirstRows, free: list[int], options: ReadOptions) -> int | None:
    """The times' column, among the `free` ones, by its name, its title or its ISO dates."""
    if wants_no_times(options):
        return None
    # Without `columns`, two of the free columns are the ends.
    if len(free) < (1 if options.columns else 3):
        free = []
    asked = (options.time or "").lower()
    named = [at for at in free if asked and asked == sample.title(at).lower()]
    numbered = [at for at in free if asked == str(at + 1)]
    if asked and not isinstance(options.time, IfPresent) and not named + numbered:
        raise InputError(
            f"{sample.name} has no column {options.time!r} beside the ends and the weight. The "
            f"first rows are {sample.shown}: give `time` a title, or a number from 1"
        )
    if named or (numbered and not isinstance(options.time, IfPresent)):
        return (named or numbered)[0]
    free = [at for at in free if plain_title(sample.title(at)) not in END_TITLES]
    # A model's own number says less than a title does: this file may have another layout.
    found = (
        [at for at in free if _is_titled(sample, at)]
        or [at for at in numbered if sample.is_numeric(at) or holds_dates(sample, at)]
        or [at for at in _apart(sample, free) if _all_match(_ISO_DATE.fullmatch, sample, at)]
    )
    only_time(sample.name, list(map(sample.called, found)))
    if not found:
        _ask_about_times(sample, _apart(sample, free), options)
    return found[0] if found else None


def _all_match(matches: Callable[[str], object], sample: FirstRows, column: int) -> bool:
    return bool(sample.names(column)) and all(map(matches, sample.names(column)))


def looks_like_times(sample: FirstRows, column: int) -> bool:
    return holds_dates(sample, column) or _all_match(_NUMERIC_TIME.fullmatch, sample, column)


def _is_titled(sample: FirstRows, column: int) -> bool:
    """A title that only holds a word of time, as `travel_time` does, needs the content too."""
    title = sample.title(column)
    if is_time_title(title):
        return bool(sample.names(column))
    return has_word(title, _WORDS) and looks_like_times(sample, column)


def _apart(sample: FirstRows, free: list[int]) -> list[int]:
    """Where both of the first columns look like times, they are the ends' ids."""
    first_two = sample.first, sample.first + 1
    are_ids = all(looks_like_times(sample, at) for at in first_two)
    if are_ids or sample.share_names(*first_two):
        return [at for at in free if at not in first_two]
    return free


def _ask_about_times(sample: FirstRows, free: list[int], options: ReadOptions) -> None:
    """Numbers that look like times could be weights or ids, so the user has to say."""
    for column in free:
        title, is_early = sample.title(column), column < sample.first + 2
        says_otherwise = plain_title(title) in WEIGHT_TITLES or title.lower().endswith("id")
        if says_otherwise or (is_early and title.isalpha()):
            continue
        if len(sample.names(column)) < 2 or not looks_like_times(sample, column):
            continue
        sign, called = f"column {sample.called(column)} looks like times", sample.called(column)
        # Otherwise every pair of four untitled columns would be offered too.
        unweighted = {"weights": "ignore"} if column > 2 and not sample.is_titled else {}
        if not options.columns and (is_early or options.weights is None):
            raise sample.question(
                sign,
                Reading("it says when each edge appeared", time=called),
                Reading("it holds no times", time="none", **unweighted),
            )
        if options.columns or not options.weighted or sample.width > 3:
            remedy = f'pass `time={called!r}` to read them, or else `time="none"`'
            warn(f"{sample.name}: {sign}, and was left out: {remedy}")
        return


def read_times(
    cells: NDArray[Any], title: str, place: Callable[[int], str]
) -> tuple[Floats, TimeUnit]:
    """The times and their unit. `place` says what a message calls the row at a position."""
    # NumPy would turn its own dates into a count of days or the like.
    if cells.dtype.kind == "O" and not any(isinstance(cell, np.datetime64) for cell in cells):
        with suppress(TypeError, ValueError):
            cells = cells.astype(np.float64)
    if cells.dtype.kind not in "iuf":
        return _from_dates(cells, place), "unix"
    numbers = cells.astype(np.float64)
    if not (finite := np.isfinite(numbers)).all():
        raise InputError(
            f"{place(int(finite.argmin()))}: the time is missing, or is no number as the others "
            f"are: fill it in, drop the row, or {_WITHOUT}"
        )
    if not len(numbers):
        return numbers, "number"
    if unit := _UNITS.get(plain_title(title)):
        is_finer = unit == "unix" and numbers.min() > _UNIX_SECONDS[1]
        if not is_finer:
            return numbers, unit
    return _with_unit(numbers)


def _with_unit(numbers: Floats) -> tuple[Floats, TimeUnit]:
    least, most, whole = numbers.min(), numbers.max(), not (numbers % 1).any()
    if whole and _YEARS[0] <= least and most <= _YEARS[1]:
        return numbers, "year"
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_SECONDS[0] <= least / per_second and most / per_second <= _UNIX_SECONDS[1]:
            return numbers / per_second, "unix"
    for per_year, layout in ((1e4, "%Y%m%d"), (1e10, "%Y%m%d%H%M%S")):
        if whole and _YEARS[0] <= least / per_year and most / per_year <= _YEARS[1]:
            seconds = _seconds(numbers.astype(np.int64).astype(str), format=layout)
            if np.isfinite(seconds).all():
                return seconds, "unix"
    return numbers, "number"


def _seconds(dates: Any, **how: Any) -> Floats:
    """The seconds since 1970, or NaN. A time with no zone is taken as UTC."""
    import pandas as pd

    moments = pd.to_datetime(dates, utc=True, errors="coerce", **how)
    return np.array((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(seconds=1))


def _from_dates(cells: NDArray[Any], place: Callable[[int], str]) -> Floats:
    import pandas as pd

    rows, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = pd.Index([str(one) for one in distinct], dtype=object)

    def refusal(wrong: Any, problem: str) -> InputError:
        at = int(np.argmax(wrong))
        missing = texts[at] in MISSING | {"NaT", "<NA>"}
        problem = "is missing: fill it in" if missing else f"{shortened(texts[at])} {problem}"
        return InputError(f"{place(int((rows == at).argmax()))}: the time {problem}, or {_WITHOUT}")

    seconds = _seconds(texts, format="ISO8601")
    # pandas would also take "10:30" and "now", on today's date.
    is_date = np.array([_DATE.match(text) is not None for text in texts], dtype=bool)
    if (others := np.isnan(seconds) & is_date).any():
        first, second = texts.str.extract(_DAY_AND_MONTH).astype(float).to_numpy().T
        day_first, month_first = (first > 12).any(), (second > 12).any()
        either_way = (first <= 12) & (second <= 12) & (first != second)
        if day_first == month_first and either_way.any():
            problem = "could have its day or its month first: write the dates as in 2024-12-31"
            raise refusal(either_way, problem)
        seconds[others] = _seconds(texts[others], format="mixed", dayfirst=bool(day_first))
    if (wrong := np.isnan(seconds) | ~is_date).any():
        raise refusal(wrong, "is no date: write it as in 2024-12-31 or 2024-12-31T23:59+01:00")
    times: Floats = seconds[rows]
    return times
