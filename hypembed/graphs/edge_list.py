"""Reading an edge list."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain

from hypembed.errors import InputError, check_choice
from hypembed.files import PathLike
from hypembed.graphs.graph import WEIGHT_MEANINGS, Graph
from hypembed.graphs.header import (
    Columns,
    columns_by_position,
    columns_by_title,
    doubt_first_edge,
    doubt_header,
    is_number,
    take_header,
)
from hypembed.graphs.text import Row, line_error, read_rows

_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_edge_list(
    path: PathLike,
    *,
    directed: bool,
    weights: str,
    header: bool | None,
    separator: str | None,
    reverse: bool,
) -> Graph:
    """Read one edge a row. `read_graph` describes the options."""
    weighted = check_choice("weights", weights, WEIGHT_MEANINGS) != "ignore"
    rows = read_rows(path, separator)
    titles, opening = take_header(path, rows, header, weighted)
    if not opening:
        raise InputError(f"{path} holds no edge: each line needs two node names")
    if titles is None:
        columns = columns_by_position(path, opening, weighted)
    else:
        columns = columns_by_title(path, titles, opening, weighted)

    positions: dict[str, int] = {}
    heads, tails, values = array("i"), array("i"), array("d")
    for head, tail, weight in _edges(path, chain(opening, rows), columns):
        heads.append(positions.setdefault(head, len(positions)))
        tails.append(positions.setdefault(tail, len(positions)))
        if weight is not None:
            values.append(weight)
    if reverse:
        heads, tails = tails, heads
    graph = Graph.from_rows(
        positions, heads, tails, values or None, directed=directed, weights=weights
    )
    if header is None and titles is None:
        doubt_first_edge(path, opening[0][0], graph)
    elif header is None and titles is not None:
        doubt_header(path, titles, [titles[columns.head], titles[columns.tail]], positions)
    return graph


def _edges(
    path: PathLike, rows: Iterable[Row], columns: Columns
) -> Iterator[tuple[str, str, float | None]]:
    needed = max(columns.head, columns.tail, columns.weight or 0) + 1
    for number, fields in rows:
        if not needed <= len(fields) <= columns.count:
            raise line_error(
                path,
                number,
                f"expected {columns.count} fields but found {len(fields)}, {fields[:6]}: mend the "
                "line, quote a name that holds the separator, or put '# ' before a comment",
            )
        head, tail = fields[columns.head], fields[columns.tail]
        if not head or not tail:
            raise line_error(path, number, "a node's name is empty: fill it in or drop the line")
        if columns.weight is None:
            yield head, tail, None
        else:
            yield head, tail, _weight(path, number, fields[columns.weight], head, tail)


def _weight(path: PathLike, number: int, field: str, head: str, tail: str) -> float:
    if not is_number(field):
        problem = "is not a number (if names hold spaces, separate the columns by tabs)"
    elif _THOUSANDS.fullmatch(field):
        problem = "could have a decimal comma or a thousands mark"
    elif 0 < (weight := float(field.replace(",", "."))) < math.inf:
        return weight
    else:
        problem = "must be finite and above 0"
    raise line_error(
        path,
        number,
        f"the weight {field!r} of the edge from {head!r} to {tail!r} {problem}: "
        "mend it, or pass --weights ignore",
    )
