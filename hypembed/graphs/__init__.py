"""Graphs: the arrays, the readers, the built-in ones, splits and statistics."""

from hypembed.graphs.graph import Graph
from hypembed.graphs.reading import GraphLike, as_graph, read_graph

__all__ = ["Graph", "GraphLike", "as_graph", "read_graph"]
