"""A graph's edges inside a saved model, which holds the nodes' names itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hypembed.graphs.graph import Graph
from hypembed.support.names import Names
from hypembed.support.options import without_none


def graph_contents(graph: Graph) -> tuple[dict[str, Any], dict[str, Any]]:
    """Fields for a header, and arrays."""
    heads, tails, weights = graph.edge_rows()
    time_unit = None if graph.times is None else graph.time_unit
    fields = {"directed": graph.directed, "weights": graph.weights, "time_unit": time_unit}
    edges = np.stack([heads, tails], axis=1)
    arrays = {"weights": weights, "times": graph.edge_times(), "edges": edges}
    return without_none(fields), without_none(arrays)


def graph_from(names: Names, fields: Mapping[str, Any], arrays: Mapping[str, Any]) -> Graph:
    """Undo `graph_contents`."""
    heads, tails = arrays["edges"].T
    return Graph.from_rows(
        names,
        heads,
        tails,
        arrays["weights"] if "weights" in fields else None,
        directed=bool(fields["directed"]),
        weights=fields.get("weights", "ignore"),
        times=arrays["times"] if "time_unit" in fields else None,
        time_unit=fields.get("time_unit", "number"),
    )
