"""Signs that an edge list was read without error, but not as its author meant."""

import re
from collections.abc import Container, Mapping

from hypembed.errors import InputError, warn
from hypembed.files import PathLike
from hypembed.graphs.graph import Graph
from hypembed.graphs.header import Columns, named_ends, plain_title
from hypembed.graphs.text import Row

_ENDS_IN_A_NUMBER = re.compile(r"\S+ +[\d.]+")


def doubt_first_edge(path: PathLike, number: int, graph: Graph) -> None:
    """Titles that were read as an edge show up as the only edge that touches no other."""
    alone = (graph.degrees[graph.heads] == 1) & (graph.degrees[graph.tails] == 1)
    ends = {*graph.heads[alone][:3].tolist(), *graph.tails[alone][:3].tolist()}
    if ends == {0, 1} and graph.edge_count > 2:
        warn(
            f"{path}, line {number}: {graph.names[0]!r} and {graph.names[1]!r} were read as an "
            "edge but occur nowhere else: pass --header if they are titles, or else --no-header"
        )


def doubt_header(path: PathLike, titles: list[str], ends: list[str], nodes: Container[str]) -> None:
    """An edge that was read as titles shows up by naming a node."""
    named = [title for title in ends if title in nodes]
    if not named:
        return
    doubt = f"{path}: the row {titles[:6]} looks like a header, but {named[0]!r} is also a node"
    if named_ends(titles) is None:
        raise InputError(f"{doubt}: mend its weight if it is an edge, or else pass --header")
    warn(f"{doubt}: pass --no-header if it is an edge, or else --header")


def doubt_separator(path: PathLike, opening: list[Row], columns: Columns) -> None:
    """Where tabs and spaces are mixed, a name swallows the field beside it."""
    for column in (columns.head, columns.tail):
        names = [fields[column] for _, fields in opening if column < len(fields)]
        if names and all(map(_ENDS_IN_A_NUMBER.fullmatch, names)):
            warn(
                f"{path}: {names[0]!r} and the like were each read as one name: "
                "pass --separator space if they are two fields, or else name the separator"
            )
            return


def doubt_names(path: PathLike, nodes: Mapping[str, int]) -> None:
    for name in nodes:
        if name.endswith(".0") and name[:-2].isdecimal() and name[:-2] in nodes:
            warn(
                f"{path}: {name!r} and {name[:-2]!r} are two nodes: spell ids alike if they are one"
            )
            return
        if " # " in name:
            warn(f"{path}: {name!r} was read as a name: put a comment on a line of its own")
            return


def doubt_strength(path: PathLike, title: str) -> None:
    if plain_title(title) in ("length", "distance"):
        warn(
            f"{path}: the column {title!r} was read as a strength, which draws its largest pairs "
            "closest: pass --weights length if it is a length"
        )
