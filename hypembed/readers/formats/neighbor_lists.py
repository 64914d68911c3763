"""Files whose row is a node and any number of its neighbours: adjacency lists, and SIF."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain, count

from hypembed.readers.base import Edges, ReadOptions, check_relations
from hypembed.readers.tables.text import Table, line_error, shortened
from hypembed.readers.tables.titles import RELATION_TITLES, plain_title
from hypembed.support.errors import InputError


def read_adjacency_list(name: str, text: str, options: ReadOptions) -> Edges:
    """As networkx's `write_adjlist` writes one. Its first line is `#` and the program's path."""
    table = _table(name, text, options, options.comments or "#")
    rows = [fields for _, fields in table.rows()]
    return _edges(table, rows[bool(options.header) :], options.header)


def read_sif(name: str, text: str, options: ReadOptions) -> Edges:
    """Cytoscape's rows: a node alone, or a node, a relation and one or more other nodes."""
    table = _table(name, text, options, options.comments)
    rows = list(table.rows())
    titled = bool(rows) and plain_title("".join(rows[0][1][1:2])) in RELATION_TITLES
    titled = titled and all(fields[1:2] != rows[0][1][1:2] for _, fields in rows[1:])
    header = titled if options.header is None else options.header
    rows, wanted = rows[header:], options.relations
    for number, fields in rows:
        if len(fields) == 2:
            problem = f"{shortened(' '.join(fields))} lacks a relation or a second node"
            remedy = 'write a node, a relation and a node, or pass `format="edge-list"`'
            raise line_error(name, number, f"{problem}: {remedy}")
    if wanted:
        check_relations(name, wanted, {fields[1] for _, fields in rows if fields[1:]})
        rows = [row for row in rows if not set(wanted).isdisjoint(row[1][1:2])]
    settled = header if header or wanted else options.header
    edges = _edges(table, [[fields[0], *fields[2:]] for _, fields in rows], settled)
    return replace(edges, choices={**edges.choices, "relations": wanted})


def _table(name: str, text: str, options: ReadOptions, comments: str | None) -> Table:
    # Most rows may be lone nodes, which do not show the separator.
    return Table(name, text, options.separator or ("\t" if "\t" in text else None), comments)


def _edges(table: Table, rows: list[list[str]], header: bool | None) -> Edges:
    positions: dict[str, int] = defaultdict(count().__next__)
    heads, tails = [], []
    for fields in rows:
        head, *neighbors = (positions[field] for field in fields if field)
        heads += [head] * len(neighbors)
        tails += neighbors
    if not heads:
        raise InputError(f"{table.name} holds no edge: check `separator` and `format`")
    # Any line of words is a valid row, so a title shows only by standing apart.
    if header is None and len(rows) > 2 and set(rows[0]).isdisjoint(chain.from_iterable(rows[1:])):
        raise InputError(
            f"{table.name}: the first row, {shortened(' '.join(rows[0]))}, names nodes that no "
            "other row does: pass `header=True` if it is a title, or else `header=False`"
        )
    return Edges(list(positions), heads, tails, choices={**table.choices, "header": bool(header)})
