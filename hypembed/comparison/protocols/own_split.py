"""A split that the user brings."""

from collections.abc import Iterable
from itertools import combinations

from hypembed.comparison.protocols.round import GivenEdges
from hypembed.graphs import Graph
from hypembed.graphs.splits import shared_pairs
from hypembed.readers import GraphLike
from hypembed.readers.reading import read_alike
from hypembed.support.errors import InputError, warn
from hypembed.support.names import Name, Names


def gather_edges(graph: Graph, validation: GraphLike | None, test: GraphLike | None) -> GivenEdges:
    """Put a split of the caller's own on one list of nodes, and refuse one that leaks."""
    if test is None:
        if validation is not None:
            raise InputError("validation edges need test edges beside them: give both")
        return GivenEdges(graph=graph, validation=None, test=None)
    given = {"validation": validation, "test": test}
    parts = {"training": graph}
    parts |= {name: _held_out(one, graph, name) for name, one in given.items() if one is not None}
    known = {*graph.names, *map(str, graph.names)}
    new = {name: None for part in parts.values() for name in part.names if name not in known}
    if new:
        warn(
            f"{len(new):,} nodes, such as {next(iter(new))!r}, are in no training edge, so no "
            "space can predict their links"
        )
    names = Names.of([*graph.names, *new])
    if graph.names.labels:
        names = names.labelled([*graph.names.labels, *new.values()])
    if graph.names.sides is not None:
        names = names.sided([*graph.names.sides, *_sides_of(new, parts.values())])
    parts = {name: part.on_nodes(names) for name, part in parts.items()}
    _check_apart(parts)
    return GivenEdges(
        graph=parts["training"], validation=parts.get("validation"), test=parts["test"]
    )


def _sides_of(new: Iterable[Name], parts: Iterable[Graph]) -> list[bool]:
    sides: dict[Name, bool] = {}
    for part in parts:
        if part.names.sides is not None:
            sides.update(zip(part.names, part.names.sides.tolist(), strict=True))
    return [sides.get(name, True) for name in new]


def _held_out(source: GraphLike, graph: Graph, name: str) -> Graph:
    links = read_alike(source, graph.record, links=True)
    if links.directed != graph.directed:
        raise InputError(f"only one of the training and {name} edges is directed: read both alike")
    if not links.edge_count:
        raise InputError(f"there is no {name} edge: give some")
    return links


def _check_apart(parts: dict[str, Graph]) -> None:
    for first, second in combinations(parts, 2):
        common, names = shared_pairs(parts[second], parts[first]), parts[first].names
        if len(common):
            head, tail = common[0]
            raise InputError(
                f"the {first} and {second} edges share {len(common):,} pairs, such as "
                f"{names[head]!r} and {names[tail]!r}: keep each pair, in both directions, in one"
            )
