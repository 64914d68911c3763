"""Reading an edge list."""

import math
import re
from array import array
from collections.abc import Iterable, Sequence
from itertools import chain

from hypembed.errors import InputError, check_choice
from hypembed.files import PathLike
from hypembed.graphs import doubts
from hypembed.graphs.graph import WEIGHT_MEANINGS, Graph
from hypembed.graphs.header import (
    Columns,
    chosen_columns,
    columns_by_position,
    columns_by_title,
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
    columns: str | Sequence[str | int] | None = None,
) -> Graph:
    """Read one edge a row. `read_graph` describes the options."""
    weighted = check_choice("weights", weights, WEIGHT_MEANINGS) != "ignore"
    chosen = columns.split(",") if isinstance(columns, str) else columns or []
    chosen = [str(column).strip() for column in chosen]
    if header is None and not all(map(str.isdecimal, chosen)):
        header = True
    rows = read_rows(path, separator)
    titles, opening = take_header(path, rows, header, weighted)
    if not opening:
        raise InputError(f"{path} holds no edge: each line needs two node names")
    if chosen:
        used = chosen_columns(path, chosen, titles, weighted)
    elif titles is None:
        used = columns_by_position(path, opening, weighted)
    else:
        used = columns_by_title(path, titles, opening, weighted)

    nodes, heads, tails, values = _collect(path, chain(opening, rows), used)
    ends = (tails, heads) if reverse else (heads, tails)
    graph = Graph.from_rows(nodes, *ends, values or None, directed=directed, weights=weights)

    doubts.doubt_names(path, nodes)
    if separator is None and titles is None:
        doubts.doubt_separator(path, opening, used)
    if header is None and titles is None:
        doubts.doubt_first_edge(path, opening[0][0], graph)
    elif header is None and titles is not None:
        doubts.doubt_header(path, titles, [titles[used.head], titles[used.tail]], nodes)
    if titles is not None and used.weight is not None and graph.strengths is not None:
        doubts.doubt_strength(path, titles[used.weight])
    return graph


def _collect(
    path: PathLike, rows: Iterable[Row], columns: Columns
) -> tuple[dict[str, int], "array[int]", "array[int]", "array[float]"]:
    """Each name's row, and the edges' heads, tails and weights."""
    nodes: dict[str, int] = {}
    heads, tails, values = array("i"), array("i"), array("d")
    needed = max(columns.head, columns.tail, columns.weight or 0) + 1
    most = columns.count or math.inf
    for number, fields in rows:
        if columns.is_hierarchy and _is_root(fields, columns):
            nodes.setdefault(fields[columns.head], len(nodes))
            continue
        if not needed <= len(fields) <= most:
            raise line_error(
                path,
                number,
                f"expected {max(columns.count or 0, needed)} fields but found {len(fields)}, "
                f"{fields[:6]}: mend the line, quote a name that holds the separator, pass "
                "--separator, or put '# ' before a comment",
            )
        head, tail = fields[columns.head], fields[columns.tail]
        if not head or not tail:
            raise line_error(path, number, "a node's name is empty: fill it in or drop the line")
        heads.append(nodes.setdefault(head, len(nodes)))
        tails.append(nodes.setdefault(tail, len(nodes)))
        if columns.weight is not None:
            values.append(_weight(path, number, fields[columns.weight], head, tail))
    return nodes, heads, tails, values


def _is_root(fields: list[str], columns: Columns) -> bool:
    """Whether a row has a name and an empty parent. A lone field with a space may lack a tab."""
    if len(fields) > columns.tail and fields[columns.tail]:
        return False
    has_name = len(fields) > columns.head and bool(fields[columns.head])
    return has_name and (len(fields) > 1 or " " not in fields[0])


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
        "mend it, or pass --weights ignore or --columns",
    )
