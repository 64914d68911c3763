"""From a reader's edges to a graph: sides, direction, reversal, weights and closure."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs.closure import closure_of
from hypembed.graphs.graph import Graph, check_across
from hypembed.graphs.record import IfPresent, ReadAs
from hypembed.readers.base import Edges, ReadOptions
from hypembed.support.errors import InputError, warn
from hypembed.support.names import Name

_ALWAYS_APPLY = {"directed", "weights", "reverse", "closure", "format"}
_ALWAYS_APPLY |= {"bipartite", "drop_zero_weights", "labelled"}


def build_graph(edges: Edges, options: ReadOptions) -> Graph:
    """The graph, which says how it was read."""
    edges = with_sides(edges, options)
    if options.reverse:
        edges = replace(edges, heads=edges.tails, tails=edges.heads)
    non_links = None
    if edges.is_link is not None:
        is_link = np.asarray(edges.is_link, dtype=bool)
        non_links = _as_given(_only(replace(edges, values=None, times=None), ~is_link), options)
        edges = _only(edges, is_link)
    if options.drop_zero_weights and edges.values is not None:
        edges = _without_zero_weights(edges)
    if not options.weighted:
        edges = replace(edges, values=None)
    graph = _closure(edges, options) if options.closure else _as_given(edges, options)
    choices = {**edges.choices, "time": None} if options.closure else edges.choices
    read_as = ReadAs(
        directed=graph.directed,
        weights=graph.weights or "ignore",
        reverse=bool(options.reverse),
        closure=bool(options.closure),
        bipartite=edges.sides is not None,
        drop_zero_weights=bool(options.drop_zero_weights),
        labelled=non_links is not None,
        given=options.given(),
        **choices,
    )
    for option in sorted(read_as.given.keys() - edges.choices.keys() - _ALWAYS_APPLY):
        if not isinstance(read_as.given[option], IfPresent):
            warn(f"`{option}` was ignored: a {read_as.format} graph has no use for it")
    names = graph.names.labelled(edges.labels).with_synonyms(edges.synonyms).sided(edges.sides)
    if edges.sides is not None:
        check_across(names, graph.heads, graph.tails)
    if non_links is not None:
        non_links = replace(non_links, names=names)
    return replace(
        graph, names=names, read_as=read_as, non_links=non_links, attributes=edges.attributes
    )


def _only(edges: Edges, kept: NDArray[np.bool_]) -> Edges:
    """The rows where the mask is true. The nodes stay."""
    heads, tails = np.asarray(edges.heads)[kept], np.asarray(edges.tails)[kept]
    values = None if edges.values is None else np.asarray(edges.values)[kept]
    times = None if edges.times is None else np.asarray(edges.times)[kept]
    return replace(edges, heads=heads, tails=tails, values=values, times=times, is_link=None)


def _without_zero_weights(edges: Edges) -> Edges:
    """An empty weight counts as 0. The nodes stay."""
    try:
        values = np.asarray(edges.values, dtype=np.float64)
    except (TypeError, ValueError):
        return edges  # `Graph.from_rows` names the weight that is no number.
    return _only(replace(edges, values=values), (values != 0) & ~np.isnan(values))


def _as_given(edges: Edges, options: ReadOptions) -> Graph:
    # Giving directions to undirected edges takes each in both, which is how they are held.
    both_ways = bool(options.directed) and edges.directed is False
    directed = edges.directed if options.directed is None else options.directed
    graph = Graph.from_rows(
        edges.names,
        edges.heads,
        edges.tails,
        edges.values,
        directed=bool(directed) and not both_ways,
        weights=options.weights or edges.weights,
        times=edges.times,
        time_unit=edges.time_unit,
    )
    return replace(graph, directed=True) if both_ways else graph


def _closure(edges: Edges, options: ReadOptions) -> Graph:
    if edges.directed is False:
        raise InputError(
            "this graph is undirected, so it has no ancestors to close over: drop `closure`, "
            "or give edges that run from child to parent"
        )
    if edges.values is not None and np.size(edges.values):
        raise InputError('a closure has no weights: pass `weights="ignore"` to drop these')
    if edges.times is not None:
        raise InputError('a closure has no times: pass `time="none"` to drop these')
    direct = Graph.from_rows(edges.names, edges.heads, edges.tails, directed=True)
    closed = closure_of(direct).undirected() if options.directed is False else closure_of(direct)
    return replace(closed, loops_dropped=direct.loops_dropped, repeats_merged=direct.repeats_merged)


def with_sides(edges: Edges, options: ReadOptions) -> Edges:
    """The edges with the first side's nodes listed first, if the graph is bipartite.

    If the sides share an id, every name gets its side's name before it, as in `user:7`.
    """
    said = edges.says_bipartite and options.bipartite is None
    if edges.sides is None and not options.two_sided and not said:
        return edges
    if options.closure:
        raise InputError("a bipartite graph is no hierarchy: drop `closure`")
    edges = _sides_of_the_ends(edges) if edges.sides is None else edges
    sides = np.asarray(edges.sides, dtype=bool)
    order = np.argsort(sides, kind="stable")
    first, second = (list(compress(edges.names, on)) for on in (~sides, sides))
    prefixes = options.sides
    if prefixes is None and not set(map(str, first)).isdisjoint(map(str, second)):
        prefixes = list(edges.side_names or ("left", "right"))
    if prefixes is not None:
        if len(set(prefixes)) != 2 or len(prefixes) != 2 or not all(prefixes):
            raise InputError('the sides need two different names, as in `sides="user,item"`')
        first, second = _prefixed(first, prefixes[0]), _prefixed(second, prefixes[1])
    rows = np.argsort(order)
    return replace(
        edges,
        names=[*first, *second],
        heads=rows[np.asarray(edges.heads, dtype=np.int64)],
        tails=rows[np.asarray(edges.tails, dtype=np.int64)],
        labels=edges.labels and [edges.labels[row] for row in order],
        synonyms=edges.synonyms and [edges.synonyms[row] for row in order],
        attributes=edges.attributes.at(order),
        sides=None if options.bipartite is False else sides[order],
        choices={**edges.choices, "sides": prefixes},
    )


def _sides_of_the_ends(edges: Edges) -> Edges:
    """Heads make the first side, and tails and nodes with no edge the second."""
    if edges.directed is False:
        raise InputError(
            "this graph's edges have no first end, so they do not tell its sides: give each node "
            "the attribute 'bipartite', 0 or 1, or list the edges with a column for each side"
        )
    heads, tails = (np.asarray(ends, dtype=np.int64) for ends in (edges.heads, edges.tails))
    in_first, in_second = np.zeros((2, len(edges.names)), dtype=bool)
    in_first[heads] = in_second[tails] = True
    in_second |= ~in_first
    nodes = np.concatenate([np.flatnonzero(in_first), np.flatnonzero(in_second)]).tolist()
    return replace(
        edges,
        names=[edges.names[row] for row in nodes],
        heads=np.cumsum(in_first)[heads] - 1,
        tails=np.cumsum(in_second)[tails] - 1 + in_first.sum(),
        labels=edges.labels and [edges.labels[row] for row in nodes],
        synonyms=edges.synonyms and [edges.synonyms[row] for row in nodes],
        attributes=edges.attributes.at(np.array(nodes)),
        sides=np.arange(len(nodes)) >= in_first.sum(),
    )


def _prefixed(names: Sequence[Name], side: str) -> list[Name]:
    """The files that `split` writes hold the whole names already."""
    done = all(str(name).startswith(f"{side}:") for name in names)
    return list(names) if done else [f"{side}:{name}" for name in names]
