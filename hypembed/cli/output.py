"""Printing: results on standard output, everything else on standard error."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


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
