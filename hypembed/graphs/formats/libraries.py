"""Calling another library's parser, and reporting its faults as ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from hypembed.support.errors import InputError

_CHARACTERS_QUOTED = 200


@contextmanager
def parsing(name: str, title: str) -> Iterator[None]:
    """Turn whatever a parser raises on a broken file, which is of no one type, into our error."""
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f'reading {title} needs {error.name}: run pip install ".[formats]" in the checkout'
        ) from None
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = " ".join(cause[:_CHARACTERS_QUOTED].split()) or type(error).__name__
        raise InputError(
            f"cannot read {name} as {title} ({cause}): mend it, or name its format with --format"
        ) from None
