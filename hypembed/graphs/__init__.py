"""Graphs as arrays, with their hierarchies, statistics, splitters and candidate links."""

from hypembed.graphs.graph import Graph

__all__ = ["Graph"]
