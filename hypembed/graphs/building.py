"""From a reader's edges to a graph: direction, reversal, weights and closure."""

from dataclasses import replace

import numpy as np

from hypembed.graphs.closure import closure_rows
from hypembed.graphs.edges import Edges
from hypembed.graphs.graph import Graph
from hypembed.graphs.options import ReadAs, ReadOptions
from hypembed.support.errors import InputError, warn

_ALWAYS_APPLY = {"directed", "weights", "reverse", "closure", "format"}


def build_graph(edges: Edges, options: ReadOptions) -> Graph:
    """The graph, which says how it was read."""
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
        given=options.given(),
        **edges.choices,
    )
    for option in sorted(read_as.given.keys() - edges.choices.keys() - _ALWAYS_APPLY):
        warn(
            f"--{option.replace('_', '-')} was ignored: a {read_as.format} graph has no use for it"
        )
    return replace(graph, names=graph.names.labelled(edges.labels), read_as=read_as)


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
