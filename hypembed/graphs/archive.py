"""A graph's edges and features inside a saved model, which holds the nodes' names itself."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hypembed.graphs.attributes import Attributes, Features
from hypembed.graphs.graph import Graph
from hypembed.support.names import Names
from hypembed.support.options import without_none

_SPARSE_FEATURES = ("feature_values", "feature_columns", "feature_offsets")


def graph_contents(
    graph: Graph, *, with_features: bool = False
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Fields for a header, and arrays. The nodes' classes are never among them."""
    heads, tails, weights = graph.edge_rows()
    time_unit = None if graph.times is None else graph.time_unit
    fields = {"directed": graph.directed, "weights": graph.weights, "time_unit": time_unit}
    edges = np.stack([heads, tails], axis=1)
    arrays = {"weights": weights, "times": graph.edge_times(), "edges": edges}
    if with_features and (features := graph.attributes.features) is not None:
        fields["feature_count"] = features.shape[1]
        if isinstance(features, np.ndarray):
            arrays["features"] = features
        else:
            parts = features.data, features.indices, features.indptr
            arrays |= dict(zip(_SPARSE_FEATURES, parts, strict=True))
    return without_none(fields), without_none(arrays)


def graph_from(names: Names, fields: Mapping[str, Any], arrays: Mapping[str, Any]) -> Graph:
    """Undo `graph_contents`."""
    heads, tails = arrays["edges"].T
    graph = Graph.from_rows(
        names,
        heads,
        tails,
        arrays["weights"] if "weights" in fields else None,
        directed=bool(fields["directed"]),
        weights=fields.get("weights", "ignore"),
        times=arrays["times"] if "time_unit" in fields else None,
        time_unit=fields.get("time_unit", "number"),
    )
    if "feature_count" not in fields:
        return graph
    features = _features(arrays, (len(names), int(fields["feature_count"])))
    return replace(graph, attributes=Attributes(features))


def _features(arrays: Mapping[str, Any], shape: tuple[int, int]) -> Features:
    """Damaged ones raise a `ValueError`."""
    if "features" in arrays:
        features = values = arrays["features"]
    else:
        values, columns, offsets = (arrays[name] for name in _SPARSE_FEATURES)
        features = sparse.csr_array((values, columns, offsets), shape=shape)
        features.check_format(full_check=True)
    if features.shape != shape or values.dtype.kind != "f" or not np.isfinite(values).all():
        raise ValueError
    return features
