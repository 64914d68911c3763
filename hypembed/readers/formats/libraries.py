"""Calling another library's parser, and reporting its faults as ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from hypembed.graphs.graph import check_size
from hypembed.support.errors import InputError

_CHARACTERS_QUOTED = 200
_NODES_AT_ANY_SIZE, _NODES_PER_BYTE = 1_000_000, 10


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


def check_claimed_nodes(name: str, nodes: int, file_size: int) -> None:
    """A few bytes can claim any number of nodes, and each would take memory for its name."""
    check_size(nodes, 0)
    if nodes > max(_NODES_AT_ANY_SIZE, _NODES_PER_BYTE * file_size):
        raise InputError(
            f"{name} claims {nodes:,} nodes in only {file_size:,} bytes, so nearly all have "
            "no edge: mend its count of nodes, or list the edges alone"
        )
