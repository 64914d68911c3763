"""What the formats share: calling another library's parser, and giving nodes distinct names."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from hypembed.graphs.graph import check_size
from hypembed.support.errors import InputError, warn

_CHARACTERS_QUOTED = 200
_NODES_AT_ANY_SIZE = 1_000_000
_NODES_PER_BYTE = 10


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
            f"cannot read {name} as {title} ({cause}): mend it, or name its format with `format`"
        ) from None


def check_claimed_nodes(name: str, nodes: int, file_size: int) -> None:
    """A few bytes can claim any number of nodes, and each would take memory for its name."""
    check_size(nodes, 0)
    if nodes > max(_NODES_AT_ANY_SIZE, _NODES_PER_BYTE * file_size):
        raise InputError(
            f"{name} claims {nodes:,} nodes in only {file_size:,} bytes, so nearly all have "
            "no edge: mend its count of nodes, or list the edges alone"
        )


def distinct_names(name: str, labels: Sequence[str | None], fallbacks: Sequence[str]) -> list[str]:
    """The first node with a label keeps it, and later ones get `~2`, `~3` and so on after it.

    A node with no label gets its fallback, numbered likewise if a label is spelt so.
    """
    names = list(labels)
    first = {label: row for row, label in reversed(list(enumerate(labels))) if label}
    taken, copies = set(first), Counter[str]()
    renamed = []
    for row, label in enumerate(labels):
        if label and first[label] == row:
            continue
        stem = chosen = label or fallbacks[row]
        while chosen in taken:
            copies[stem] += 1
            chosen = f"{stem}~{copies[stem] + 1}"
        taken.add(chosen)
        names[row] = chosen
        if label:
            renamed.append(chosen)
    if renamed:
        warn(
            f"{name}: labels repeat, so {len(renamed):,} of the nodes got a number, as in "
            f"{renamed[0]!r}: give each its own label to choose their names"
        )
    return [str(chosen) for chosen in names]


def names_from(name: str, nodes: Mapping[Any, Mapping[str, Any]], attribute: str) -> list[str]:
    """The nodes' names as text, from one of their attributes or from their ids."""
    ids = [str(node) for node in nodes]
    if attribute == "id":
        return distinct_names(name, ids, ids)
    labels = [data.get(attribute) for data in nodes.values()]
    if all(label is None for label in labels):
        known = ["id", *sorted({key for data in nodes.values() for key in data} - {"id"})]
        raise InputError(
            f"no node of {name} has the attribute {attribute!r}: "
            f"give `node_names` one of {known[:9]}"
        )
    return distinct_names(name, [None if label is None else str(label) for label in labels], ids)
