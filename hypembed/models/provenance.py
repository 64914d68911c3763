"""What a model was trained on, and what it may have seen besides."""

from typing import Any

import numpy as np

from hypembed.graphs import Graph
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import LOSSES
from hypembed.problem.objective import Objective
from hypembed.problem.problem import Task
from hypembed.readers import GraphLike
from hypembed.readers.reading import read_alike
from hypembed.support.errors import InputError, warn
from hypembed.support.options import without_none


def check_is_scorer(model: object) -> None:
    if not isinstance(model, Scorer):
        raise InputError(
            f"expected a model, not a {type(model).__name__}: `load` reads a saved one"
        )


def read_like(model: Scorer, source: GraphLike, *, links: bool = False) -> Graph:
    """Read a graph, or held-out links, as the model's was read, if the model says how."""
    check_is_scorer(model)
    return read_alike(source, model.record.graph, links=links)


def covering(model: Scorer, graph: Graph, device: str = "cpu") -> Scorer:
    """The model, with the nodes that it lacks if it can place them by their features."""
    if not model.places_new_nodes or graph.attributes.features is None:
        return model
    new = sum(model.names.find_name(name) is None for name in graph.names)
    if not new:
        return model
    warn(f"the model places the nodes that it never saw without training ({new:,} in all)")
    return model.applied_to(graph, device=device)


def aligned(graph: Graph, model: Scorer) -> Graph:
    """The graph on the model's nodes, in the model's order."""
    if graph.names == model.names and (graph.bipartite or model.names.sides is None):
        return graph
    try:
        return graph.on_nodes(model.names)
    except InputError as error:
        raise InputError(f"the model does not cover the graph: {error}") from None


def training_graph(model: Scorer, source: GraphLike) -> Graph:
    """The graph in the model's order, checked to be the one that the model was trained on."""
    graph, known = aligned(read_like(model, source), model), model.record.graph
    if known is not None and known.graph_fingerprint not in (None, graph.fingerprint):
        raise InputError(
            "this is not the graph that the model was trained on: give that one, with the same "
            "direction and weights"
        )
    return graph


def task_of(model: Scorer, source: GraphLike, **changes: Any) -> Task:
    """The model's own graph, loss and law. `changes` are options of `Problem`."""
    objective = objective_of(model, **changes)
    return Task(training_graph(model, source), objective)


def objective_of(model: Scorer, **changes: Any) -> Objective:
    """The model's own loss and law, after `changes`."""
    check_is_scorer(model)
    own = model.own_objective
    if changes.get("loss") is None and (own is None or type(own.loss) not in LOSSES.values()):
        raise InputError("the model records no built-in loss: name the loss to certify it by")
    options = without_none(changes) if own is None else own.changed(changes)
    return Objective.of(options, has_distance=model.has_distance)


def has_other_edges(model: Scorer, graph: Graph) -> bool | None:
    """Whether the model was trained on other edges, weights aside. None if it does not say."""
    known = model.record.graph
    if known is None or known.graph_fingerprint is None:
        return None
    return known.graph_fingerprint.partition(":")[0] != graph.fingerprint.partition(":")[0]


def nodes_of_other_graph(model: Scorer, graph: Graph) -> int:
    """How many of the model's first nodes may owe their points to edges that the graph lacks."""
    if has_other_edges(model, graph) is False:
        return model.record.nodes_of_other_graph or 0
    return len(model)


def other_exposure(model: Scorer, links: Graph) -> str | None:
    """How the model may have seen some of these links, though its training graph lacks them.

    `links` is on the model's nodes, in the model's order.
    """
    if model.validation is not None:
        heads, tails = model.validation.T
        if max(links.find_edges(heads, tails).max(), links.find_edges(tails, heads).max()) >= 0:
            return "some held-out links are the ones that early stopping chose this model by"
    if (np.maximum(links.heads, links.tails) < (model.record.nodes_of_other_graph or 0)).any():
        return (
            "this model extends or starts from one that is not known to have trained on this "
            "graph, and that one may have seen the held-out links between its own nodes"
        )
    return None
