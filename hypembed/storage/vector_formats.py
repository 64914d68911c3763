"""What writing and reading files of vectors agree on."""

from collections.abc import Collection
from pathlib import Path

from hypembed.support.errors import check_choice
from hypembed.support.files import PathLike

POPULARITY_TITLE = "popularity"


def format_of(path: PathLike, format: str | None, choices: Collection[str]) -> str | None:
    """The format that was asked for, or else the one that the suffix names, if any."""
    if format is not None:
        return check_choice("format", format, choices)
    suffix = Path(path).suffix.lower().removeprefix(".")
    return suffix if suffix in choices else None
