"""A node-classification problem from a user's own edge, feature and label files."""

from dataclasses import replace

from hypembed.graphs import Graph
from hypembed.graphs.node_data import NodeData
from hypembed.readers import GraphLike, read_graph, with_attributes
from hypembed.readers.node_values import NodeValues
from hypembed.support.errors import check_choice


def read_data(
    edges: GraphLike,
    features: NodeValues,
    labels: NodeValues,
    *,
    normalize: str = "none",
    weights: str = "strength",
    header: bool | None = None,
    encoding: str | None = None,
    missing_features: str | None = None,
) -> NodeData:
    """Read a graph with its features and labels, matching the nodes by name.

    Args:
        edges: An edge list, or any other graph that `read_graph` takes. Directions are dropped.
        features, labels, missing_features: As in `read_graph`.
        normalize: Scale each node's features to norm 1 in "l1" or "l2", or "none".
        weights: "strength" to weigh the adjacency by the edges' weights, or "ignore".
        header: Whether the edge list starts with column titles, as in `read_graph`.
        encoding: Of the text files, if it is not UTF-8. An edge list that needs another option of
            `read_graph` can be passed as the `Graph` that it gives.
    """
    weights = check_choice("weights", weights, ("strength", "ignore"))
    if not isinstance(edges, Graph):
        # Read as undirected, a file that lists both directions would have its weights doubled.
        edges = read_graph(edges, directed=True, weights=weights, header=header, encoding=encoding)
    graph = with_attributes(
        edges, features, labels, missing_features=missing_features, encoding=encoding
    )
    if weights == "ignore":
        graph = replace(graph, strengths=None)
    return NodeData.of(graph).normalized(normalize)
