"""Recovering a model's problem from what the model records of it."""

from typing import Any

from hypembed.evaluation.blocks import aligned, read_like
from hypembed.graphs import Graph, GraphLike
from hypembed.models.embedding import Placement
from hypembed.models.record import recorded_options
from hypembed.problem.losses import LOSSES
from hypembed.problem.problem import Problem
from hypembed.support.errors import InputError
from hypembed.trees import TreeEmbedding


def problem_of(model: Placement, graph: GraphLike, **changes: Any) -> Problem:
    """The problem that the model was trained on. `changes` replace its loss, threshold or noise."""
    settings = model.settings
    if isinstance(model, TreeEmbedding) and model.threshold is not None:
        # A constructed tree was trained on nothing, but meets the ramp's margin at its threshold.
        settings = {"loss": "ramp", "threshold": model.threshold} | settings
    if changes.get("loss") is None and settings.get("loss") not in LOSSES:
        raise InputError("the model records no built-in loss: name the loss to certify it by")
    options = recorded_options(settings, changes)
    return Problem(training_graph(model, graph), model.space, **options)


def training_graph(model: Placement, source: GraphLike) -> Graph:
    """The graph in the model's order, checked to be the one that the model was trained on."""
    graph = aligned(read_like(model, source), model)
    if model.settings.get("graph_fingerprint") not in (None, graph.fingerprint):
        raise InputError(
            "this is not the graph that the model was trained on: give that one, with the same "
            "direction and weights"
        )
    return graph
