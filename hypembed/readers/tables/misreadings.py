"""Signs that an edge list was read without error, but not as its author meant.

Each gives a warning that names the option to settle it, or a refusal if an edge could be lost.
"""

import re
import unicodedata
from collections.abc import Set

import numpy as np

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.tables.columns import Columns, holds_measurements
from hypembed.readers.tables.header import FirstRows, Opening, is_counting
from hypembed.readers.tables.numbers import is_number
from hypembed.readers.tables.text import Row, Table, line_error, shortened
from hypembed.readers.tables.titles import names_ends, plain_title
from hypembed.support.errors import InputError, warn

_ENDS_IN_A_NUMBER = re.compile(r"\S+ +[\d.]+")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060]")
_MOST_TYPOS = 3
# How the files of KONECT and SNAP open.
_SAYS_DIRECTED = re.compile(r"%\s*asym\b|# Directed graph\b")


def check_edge_list(
    table: Table,
    opening: Opening,
    sample: FirstRows,
    columns: Columns,
    edges: Edges,
    row_count: int,
    options: ReadOptions,
) -> None:
    name, titles, nodes = table.name, opening.titles, set(map(str, edges.names))
    _check_spelling(name, nodes)
    if titles is None and options.separator is None:
        _check_separator(sample, columns)
    if titles is None and options.columns is None:
        _check_untitled_columns(sample, columns, table.separator, options)
    for row in opening.skipped if titles is None or options.header is None else []:
        if _holds_count(row[1], row_count):
            _check_counted_triples(sample, columns, row[1], options)
        else:
            _check_title(name, row, titles, nodes)
    if options.header is None and titles is None:
        _check_first_edge(table, opening.rows[0], edges, row_count)
    elif options.header is None and titles is not None:
        _check_header(name, titles, [titles[columns.head], titles[columns.tail]], nodes)
    if options.directed is None and not options.closure and _says_directed(table, sample):
        warn(
            f"{name} says that it is directed, but an edge list is read as undirected: "
            "pass `directed=True`, or else `directed=False`"
        )


def _holds_count(fields: list[str], row_count: int) -> bool:
    return len(fields) <= 3 and all(map(str.isdecimal, fields)) and str(row_count) in fields


def _check_counted_triples(
    sample: FirstRows, columns: Columns, counts: list[str], options: ReadOptions
) -> None:
    """OpenKE writes the number of rows, and then a head, a tail and a relation in each."""
    guessed = options.weights is None and options.columns is None and len(counts) == 1
    if guessed and columns.weight == 2 and all(map(str.isdecimal, sample.names(2))):
        warn(
            f"{sample.name}: the third column was read as a weight, but below a count of the rows "
            'it often numbers a relation: pass `weights="ignore"` if it does, or else '
            '`weights="strength"`'
        )


def _check_title(name: str, row: Row, titles: list[str] | None, nodes: Set[str]) -> None:
    """A broken edge that was skipped as a title shows up by naming a node."""
    number, fields = row
    if titles is not None and names_ends(titles) and len(fields) != len(titles):
        return
    text = shortened(" ".join(fields))
    if len(fields) > 1 and not nodes.isdisjoint(fields[:2]):
        problem = f"{text} names a node but does not fit the table below"
        raise line_error(name, number, f"{problem}: mend it, or put '# ' before a title")
    # A node alone on its line is a root, and no edge is lost with it.
    words = [] if fields[0] in nodes else re.split(r"[\s,;|]+", fields[0])
    if len(fields) > 1 or not nodes.isdisjoint(words[:2]):
        warn(
            f"{name}, line {number}: {text} was skipped as a title: mend it if it is an edge, "
            "or else put '# ' before it"
        )


def _check_first_edge(table: Table, row: Row, edges: Edges, row_count: int) -> None:
    fields, sign = row[1], None
    if is_counting(fields) and table.separator == "," and row_count > 1:
        sign = "pandas writes such a header"
    elif _counts_the_rest(fields, edges, row_count):
        sign = "they could be the numbers of nodes and edges"
    elif _stands_apart(fields, edges):
        sign = "they occur nowhere else"
    if sign:
        warn(
            f"{table.name}, line {row[0]}: {shortened(str(edges.names[0]))} and "
            f"{shortened(fields[1])} were read as an edge, but {sign}: pass `header=True` to skip "
            "the line, or else `header=False`"
        )


def _counts_the_rest(fields: list[str], edges: Edges, row_count: int) -> bool:
    if row_count < 4 or not _holds_count(fields, row_count - 1):
        return False
    others = list(fields)
    others.remove(str(row_count - 1))
    nodes = len(np.union1d(np.asarray(edges.heads)[1:], np.asarray(edges.tails)[1:]))
    return any(nodes <= int(count[:18]) for count in others)


def _stands_apart(fields: list[str], edges: Edges) -> bool:
    """Titles that were read as an edge show up as one of the few edges that touch no other."""
    heads, tails = np.asarray(edges.heads), np.asarray(edges.tails)
    if len(heads) < 3 or min(heads[1:].min(), tails[1:].min()) < 2 or tails[0] == 0:
        return False
    degrees = np.bincount(heads, minlength=len(edges.names))
    degrees += np.bincount(tails, minlength=len(edges.names))
    alone = np.count_nonzero((degrees[heads] == 1) & (degrees[tails] == 1))
    could_be_titles = is_counting(fields) or not any(is_number(str(x)) for x in edges.names[:2])
    return bool(alone == 1 or (could_be_titles and 2 * alone <= len(heads)))


def _check_header(name: str, titles: list[str], ends: list[str], nodes: Set[str]) -> None:
    """An edge that was read as titles shows up by naming a node."""
    named = [title for title in ends if title in nodes]
    if not named or not titles[0]:
        return
    sign = f"{name}: the row {titles[:6]} looks like a header, but {named[0]!r} is also a node"
    if not names_ends(titles) and not is_counting(titles):
        raise InputError(f"{sign}: mend its weight if it is an edge, or else pass `header=True`")
    warn(f"{sign}: pass `header=False` if it is an edge, or else `header=True`")


def _check_separator(sample: FirstRows, columns: Columns) -> None:
    """Where tabs and spaces are mixed, a name swallows the field beside it."""
    for names in map(sample.cells, (columns.head, columns.tail)):
        if all(map(_ENDS_IN_A_NUMBER.fullmatch, names)):
            warn(
                f"{sample.name}: {shortened(names[0])} and the like were each read as one name: "
                'pass `separator="space"` if they are two fields, or else name the separator'
            )
            return


def _check_untitled_columns(
    sample: FirstRows, columns: Columns, separator: str, options: ReadOptions
) -> None:
    """Without a header, an index or a column of measurements passes for nodes."""
    indexed = sample.width == 3 and separator != " " and len(sample.rows) > 2
    if (
        indexed
        and columns.head == 0
        and is_counting(sample.cells(0))
        and "".join(sample.rows[-1]).isdecimal()
    ):
        warn(
            f"{sample.name}: the first column counts the rows, and was read as nodes: pass "
            '`columns="2,3"` if it is an index, or else `columns="1,2,3"`'
        )
    elif columns.tail == 1 and (
        holds_measurements(sample, 0, 1)
        or (sample.width > 2 and sample.is_text(2) and not options.weighted and columns.time != 2)
    ):
        warn(
            f"{sample.name}: in rows such as {sample.shown}, the first two were read as nodes: "
            'to choose, pass `columns="HEAD,TAIL"`'
        )


def _says_directed(table: Table, sample: FirstRows) -> bool:
    # Gephi gives each edge's direction in a column titled Type.
    types = [at for at, title in enumerate(sample.titles or []) if plain_title(title) == "type"]
    typed = any({cell.lower() for cell in sample.names(at)} == {"directed"} for at in types)
    return typed or _SAYS_DIRECTED.match(table.line(1)) is not None


def _check_spelling(name: str, nodes: Set[str]) -> None:
    """A few names that differ from others only in case, spaces or the like are probably typos."""
    seen: dict[str, str] = {}
    twins = []
    for node in nodes:
        plain = _plain_name(node)
        if plain != node and (len(plain) > 1 or not _differ_in_case(node, plain)):
            twin = plain if plain in nodes else seen.setdefault(plain, node)
            if twin != node:
                twins.append(sorted([node, twin], reverse=True))
    typos = [pair for pair in twins if len(twins) <= _MOST_TYPOS or not _differ_in_case(*pair)]
    if typos:
        node, twin = min(typos)
        pair = f"{node[:60]!a} and {twin[:60]!a}"
        warn(f"{name}: {pair} are two nodes: spell them alike if they are one")
    if commented := min((node for node in nodes if " # " in node), default=None):
        warn(f"{name}: {shortened(commented)} was read as a name: put a comment on its own line")


def _plain_name(name: str) -> str:
    if not name.isascii():
        name = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name))
    # pandas writes 7 as 7.0 in a column that has a gap.
    whole = name.removesuffix(".0")
    return whole if whole.isdecimal() else " ".join(name.lower().split()).rstrip(".")


def _differ_in_case(first: str, second: str) -> bool:
    return first.lower().rstrip(".") == second.lower().rstrip(".")
