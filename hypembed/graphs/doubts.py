"""Signs that an edge list was read without error, but not as its author meant."""

import re
import unicodedata
from collections.abc import Container, Mapping

import numpy as np

from hypembed.graphs.columns import Columns, names_ends, plain_title
from hypembed.graphs.edges import Edges
from hypembed.graphs.header import Opening, is_counting
from hypembed.graphs.numbers import is_number
from hypembed.graphs.options import ReadOptions
from hypembed.graphs.text import Row, Table, line_error, shortened
from hypembed.support.errors import InputError, warn

_ENDS_IN_A_NUMBER = re.compile(r"\S+ +[\d.]+")


def doubt_edge_list(
    table: Table,
    opening: Opening,
    columns: Columns,
    nodes: Mapping[str, int],
    edges: Edges,
    options: ReadOptions,
) -> None:
    """Warn of a likely misreading, or refuse one that could have lost an edge."""
    name, titles = table.name, opening.titles
    _doubt_names(name, nodes)
    if titles is None and options.separator is None:
        _doubt_separator(name, opening.rows, columns)
    if titles is None and options.columns is None:
        _doubt_row_numbers(table, opening.rows)
    if titles is None or options.header is None:
        for row in opening.skipped:
            _doubt_title(name, row, titles, nodes)
    if options.header is None and titles is None:
        _doubt_first_edge(table, opening.rows[0], edges)
    elif options.header is None and titles is not None:
        _doubt_header(name, titles, [titles[columns.head], titles[columns.tail]], nodes)
    if titles is not None and columns.weight is not None:
        doubt_strength(name, titles[columns.weight], options)


def doubt_strength(name: str, title: str, options: ReadOptions) -> None:
    if options.weights is None and plain_title(title) in ("length", "distance"):
        warn(
            f"{name}: the column {title!r} was read as a strength, which draws its largest pairs "
            "closest: pass --weights length if it is a length"
        )


def _doubt_title(name: str, row: Row, titles: list[str] | None, nodes: Container[str]) -> None:
    """A broken edge that was skipped as a title shows up by naming a node."""
    number, fields = row
    if titles is not None and names_ends(titles) and len(fields) != len(titles):
        return
    text = shortened(" ".join(fields))
    if len(fields) > 1 and any(field in nodes for field in fields[:2]):
        problem = f"{text} names a node but does not fit the table below"
        raise line_error(name, number, f"{problem}: mend it, or put '# ' before a title")
    if len(fields) > 1 or any(word in nodes for word in re.split(r"[\s,;|]+", fields[0])[:2]):
        warn(
            f"{name}, line {number}: {text} was skipped as a title: mend it if it is an edge, "
            "or else put '# ' before it"
        )


def _doubt_first_edge(table: Table, row: Row, edges: Edges) -> None:
    """Titles that were read as an edge show up as one of the few edges that touch no other."""
    place, fields = f"{table.name}, line {row[0]}", row[1]
    heads, tails = np.asarray(edges.heads), np.asarray(edges.tails)
    if is_counting(fields) and table.separator == "," and len(heads) > 1:
        warn(
            f"{place}: {','.join(fields)} was read as an edge, but pandas writes such a header: "
            "pass --header if it is one, or else --no-header"
        )
        return
    if len(heads) < 3 or min(heads[1:].min(), tails[1:].min()) < 2 or tails[0] == 0:
        return
    degrees = np.bincount(heads, minlength=len(edges.names))
    degrees += np.bincount(tails, minlength=len(edges.names))
    alone = np.count_nonzero((degrees[heads] == 1) & (degrees[tails] == 1))
    could_be_titles = is_counting(fields) or not any(is_number(str(x)) for x in edges.names[:2])
    if alone == 1 or (could_be_titles and 2 * alone <= len(heads)):
        warn(
            f"{place}: {edges.names[0]!r} and {edges.names[1]!r} were read as an edge but occur "
            "nowhere else: pass --header if they are titles, or else --no-header"
        )


def _doubt_header(name: str, titles: list[str], ends: list[str], nodes: Container[str]) -> None:
    """An edge that was read as titles shows up by naming a node."""
    named = [title for title in ends if title in nodes]
    if not named or not titles[0]:
        return
    doubt = f"{name}: the row {titles[:6]} looks like a header, but {named[0]!r} is also a node"
    if not names_ends(titles) and not is_counting(titles):
        raise InputError(f"{doubt}: mend its weight if it is an edge, or else pass --header")
    warn(f"{doubt}: pass --no-header if it is an edge, or else --header")


def _doubt_separator(name: str, rows: list[Row], columns: Columns) -> None:
    """Where tabs and spaces are mixed, a name swallows the field beside it."""
    for column in (columns.head, columns.tail):
        names = [fields[column] for _, fields in rows if column < len(fields)]
        if names and all(map(_ENDS_IN_A_NUMBER.fullmatch, names)):
            warn(
                f"{name}: {shortened(names[0])} and the like were each read as one name: "
                "pass --separator space if they are two fields, or else name the separator"
            )
            return


def _doubt_row_numbers(table: Table, rows: list[Row]) -> None:
    """Without a header, a data frame's index and two columns of ids pass for weighted edges."""
    counted = all(
        len(fields) == 3 and fields[0] == str(place) and "".join(fields).isdecimal()
        for place, (_, fields) in enumerate(rows)
    )
    if counted and len(rows) > 2 and table.separator != " ":
        warn(
            f"{table.name}: the first column counts the rows, and was read as nodes: pass "
            "--columns 2,3 if it is an index, or else --columns 1,2,3"
        )


def _doubt_names(name: str, nodes: Mapping[str, int]) -> None:
    for node in nodes:
        # pandas writes 7 as 7.0 in a column with a gap, and macOS parts accents from their letters.
        is_float = node.endswith(".0") and node[:-2].isdecimal()
        twin = node[:-2] if is_float else unicodedata.normalize("NFC", node)
        if twin != node and twin in nodes:
            warn(f"{name}: {node!a} and {twin!a} are two nodes: spell ids alike if they are one")
            return
        if " # " in node:
            warn(
                f"{name}: {shortened(node)} was read as a name: put a comment on a line of its own"
            )
            return
