"""Signs that an edge list follows another program's convention, which reading it did not."""

import re
from collections.abc import Mapping

import numpy as np

from hypembed.graphs.columns import Columns, plain_title
from hypembed.graphs.edges import Edges
from hypembed.graphs.header import Opening
from hypembed.graphs.numbers import is_number
from hypembed.graphs.options import ReadOptions
from hypembed.graphs.text import Table
from hypembed.support.errors import InputError, warn

# How the files of KONECT and SNAP open.
_SAYS_BIPARTITE = re.compile(r"%\s*bip\b")
_SAYS_DIRECTED = re.compile(r"%\s*asym\b|# Directed graph\b")
_MISSING_VALUES = ("NA", "NULL", "null", "None", "nan", "NaN", "\\N", "#N/A")


def doubt_conventions(
    table: Table,
    opening: Opening,
    columns: Columns,
    nodes: Mapping[str, int],
    edges: Edges,
    options: ReadOptions,
) -> None:
    first_line = table.line(1)
    if _SAYS_BIPARTITE.match(first_line) and np.isin(edges.heads, edges.tails).any():
        raise InputError(
            f"{table.name} says that it is bipartite, so one id may be a different node in each "
            "column: give one column's ids a prefix, or remove the first line if they are the same"
        )
    undecided = options.directed is None and not options.closure
    if undecided and (_SAYS_DIRECTED.match(first_line) or _is_typed_as_directed(opening)):
        warn(
            f"{table.name} says that it is directed, but an edge list is read as undirected: "
            "pass --directed, or else --undirected"
        )
    if opening.titles is None and options.columns is None and _could_be_triples(opening):
        warn(
            f"{table.name}: the second column was read as nodes, but may hold relations: pass "
            "--columns 1,3 if it does, or else --columns 1,2,3"
        )
    if columns.is_hierarchy:
        _doubt_missing_parents(table.name, nodes, edges)


def _is_typed_as_directed(opening: Opening) -> bool:
    """Gephi gives each edge's direction in a column titled Type."""
    titles = [plain_title(title) for title in opening.titles or []]
    if "type" not in titles:
        return False
    return all(
        "".join(fields[titles.index("type") :][:1]).lower() == "directed"
        for _, fields in opening.rows
    )


def _could_be_triples(opening: Opening) -> bool:
    """A word between two ids, as in Cytoscape's SIF, passes for an edge with a weight."""
    return all(
        len(fields) == 3 and (fields[0] + fields[2]).isdecimal() and not is_number(fields[1])
        for _, fields in opening.rows
    )


def _doubt_missing_parents(name: str, nodes: Mapping[str, int], edges: Edges) -> None:
    for word in _MISSING_VALUES:
        if word in nodes and nodes[word] not in np.asarray(edges.heads):
            warn(
                f"{name}: {word!r} is only ever a parent, and was read as a node: if it stands "
                "for no parent, leave those fields empty"
            )
