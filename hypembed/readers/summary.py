"""What can be said about a graph before embedding it."""

from dataclasses import dataclass

import numpy as np

from hypembed.graphs.hierarchy import is_acyclic
from hypembed.graphs.labels import UNLABELLED
from hypembed.graphs.record import ReadAs
from hypembed.graphs.statistics import component_count, cycle_count
from hypembed.graphs.times import format_time
from hypembed.readers.reading import GraphLike, as_graph
from hypembed.support.results import Result


@dataclass(frozen=True)
class GraphSummary(Result):
    """Counts that describe a graph.

    Attributes:
        cycles: How many joined pairs lie outside a spanning forest. Directions play no part, so a
            term's second parent counts. `info` prints this as "edges beyond a tree".
        acyclic: Whether no path of a directed graph leads back to its start. None if undirected.
        first_time, last_time: When the earliest and the latest edge of a dated graph appeared.
        features, classes, labelled_nodes: How many there are, if the nodes have any.
    """

    nodes: int
    edges: int
    directed: bool
    weights: str | None
    components: int
    cycles: int
    isolated_nodes: int
    mean_degree: float
    max_degree: int
    loops_dropped: int
    repeats_merged: int
    read_as: ReadAs | None = None
    acyclic: bool | None = None
    first_time: str | None = None
    last_time: str | None = None
    features: int | None = None
    classes: int | None = None
    labelled_nodes: int | None = None


def describe(graph: GraphLike) -> GraphSummary:
    """Count a graph's nodes, edges, components and degrees. Components ignore direction."""
    graph = as_graph(graph)
    first_time = last_time = None
    if graph.times is not None and graph.edge_count:
        first_time = format_time(graph.times.min(), graph.time_unit)
        last_time = format_time(graph.times.max(), graph.time_unit)
    features, classes = graph.attributes.features, graph.attributes.classes
    return GraphSummary(
        nodes=graph.node_count,
        edges=graph.edge_count,
        directed=graph.directed,
        weights=graph.weights,
        components=component_count(graph),
        cycles=cycle_count(graph),
        isolated_nodes=int(np.count_nonzero(graph.degrees == 0)),
        mean_degree=2 * graph.edge_count / max(graph.node_count, 1),
        max_degree=int(graph.degrees.max(initial=0)),
        loops_dropped=graph.loops_dropped,
        repeats_merged=graph.repeats_merged,
        read_as=graph.read_as,
        acyclic=is_acyclic(graph) if graph.directed else None,
        first_time=first_time,
        last_time=last_time,
        features=None if features is None else features.shape[1],
        classes=None if classes is None else len(graph.attributes.class_names),
        labelled_nodes=None if classes is None else int(np.count_nonzero(classes != UNLABELLED)),
    )
