"""From a reader's edges to a graph: direction, reversal, weights and closure."""

from dataclasses import replace

import numpy as np

from hypembed.graphs.closure import closure_rows
from hypembed.graphs.graph import Graph, check_across
from hypembed.graphs.options import ReadAs, ReadOptions
from hypembed.readers.edges import Edges
from hypembed.readers.sides import with_sides
from hypembed.support.errors import InputError, warn

_ALWAYS_APPLY = {"directed", "weights", "reverse", "closure", "format"}
_ALWAYS_APPLY |= {"bipartite", "drop_zero_weights"}


def build_graph(edges: Edges, options: ReadOptions) -> Graph:
    """The graph, which says how it was read."""
    edges = with_sides(edges, options)
    if options.drop_zero_weights and edges.values is not None:
        edges = _without_zero_weights(edges)
    if options.reverse:
        edges = replace(edges, heads=edges.tails, tails=edges.heads)
    if not options.weighted:
        edges = replace(edges, values=None)
    graph = _closure(edges, options) if options.closure else _as_given(edges, options)
    read_as = ReadAs(
        directed=graph.directed,
        weights=graph.weights or "ignore",
        reverse=bool(options.reverse),
        closure=bool(options.closure),
        bipartite=edges.sides is not None,
        drop_zero_weights=bool(options.drop_zero_weights),
        given=options.given(),
        **edges.choices,
    )
    for option in sorted(read_as.given.keys() - edges.choices.keys() - _ALWAYS_APPLY):
        warn(
            f"--{option.replace('_', '-')} was ignored: a {read_as.format} graph has no use for it"
        )
    names = graph.names.labelled(edges.labels).sided(edges.sides)
    if edges.sides is not None:
        check_across(names, graph.heads, graph.tails)
    return replace(graph, names=names, read_as=read_as)


def _without_zero_weights(edges: Edges) -> Edges:
    """An empty weight counts as 0. The nodes stay."""
    try:
        values = np.asarray(edges.values, dtype=np.float64)
    except (TypeError, ValueError):
        return edges  # `Graph.from_rows` names the weight that is no number.
    kept = (values != 0) & ~np.isnan(values)
    heads, tails = np.asarray(edges.heads)[kept], np.asarray(edges.tails)[kept]
    return replace(edges, heads=heads, tails=tails, values=values[kept])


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
    )
    return replace(graph, directed=True) if both_ways else graph


def _closure(edges: Edges, options: ReadOptions) -> Graph:
    if edges.directed is False:
        raise InputError(
            "this graph is undirected, so it has no ancestors to close over: drop --closure, "
            "or give edges that run from child to parent"
        )
    if edges.values is not None and np.size(edges.values):
        warn("a closure has no weights, so these were dropped: pass --weights ignore to say so")
    direct = Graph.from_rows(edges.names, edges.heads, edges.tails, directed=True)
    directed = options.directed is not False
    closed = Graph.from_rows(direct.names, *closure_rows(direct), directed=directed)
    return replace(closed, loops_dropped=direct.loops_dropped, repeats_merged=direct.repeats_merged)
