"""Printing: results on standard output, everything else on standard error.

Neither stream can end a command before its files are written.
"""

import io
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hypembed.support.errors import write_error


def printable(value: object) -> str:
    """The text of `value`, with any character that could steer a terminal spelt out."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in str(value)
    )


def say(sentence: str) -> None:
    print(printable(sentence))


def note(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)


def print_json(result: Mapping[str, Any]) -> None:
    """Print one JSON object, with null for any number that JSON cannot hold."""
    print(json.dumps(_finite(result), indent=2, allow_nan=False, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """Print a table whose first columns are labels and whose others are figures."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for position, title in enumerate(header):
        table.add_column(
            Text(title), justify="left" if position < labels else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    # A pipe has no width of its own, and a folded cell would break what reads it.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def print_facts(facts: Mapping[str, Any], as_json: bool) -> None:
    """Print named values as JSON, or one a line."""
    if as_json:
        print_json(facts)
    else:
        shown = [(key.replace("_", " "), value) for key, value in facts.items()]
        print_table(("", ""), [row for row in shown if row[1] is not None])


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) else printable(value)


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class _Stream(io.TextIOBase):
    """Stands in for a standard stream, which may be missing, broken or short of characters."""

    def __init__(self, target: TextIO | None) -> None:
        self._target = target
        self.failure: OSError | None = None

    @property
    def _open_target(self) -> TextIO | None:
        """A log handler may keep this stand-in, and write to it after its stream was closed."""
        return None if getattr(self._target, "closed", False) else self._target

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return getattr(self._target, "encoding", None) or "utf-8"

    def isatty(self) -> bool:
        return (target := self._open_target) is not None and target.isatty()

    def write(self, text: str) -> int:
        spelt = str.encode(text, self.encoding, "backslashreplace").decode(self.encoding)
        if (target := self._open_target) is not None:
            try:
                target.write(spelt)
                target.flush()
            except OSError as error:
                # Python would try the unwritten text again at exit, and report that too.
                with suppress(OSError):
                    target.close()
                self._target, self.failure = None, error
        return len(text)


class _HeldStream(_Stream):
    def __init__(self, target: TextIO | None) -> None:
        super().__init__(target)
        self._held = io.StringIO()

    def write(self, text: str) -> int:
        return self._held.write(text)

    def release(self) -> None:
        super().write(self._held.getvalue())


@contextmanager
def forgiving_stderr() -> Iterator[None]:
    """Drop the notes and progress bars that standard error no longer takes."""
    with redirect_stderr(cast(TextIO, _Stream(sys.stderr))):
        yield


@contextmanager
def held_stdout() -> Iterator[None]:
    """Print the block's results when it ends, even if it then failed to write a file.

    A reader that has left, as `head` does, wanted no more, so that is no error.
    """
    stream = _HeldStream(sys.stdout)
    try:
        with redirect_stdout(cast(TextIO, stream)):
            yield
    finally:
        stream.release()
    if stream.failure is not None and not isinstance(stream.failure, BrokenPipeError):
        raise write_error("to standard output", stream.failure)
