"""What a model's settings say of how it was trained."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding, Placement
from hypembed.problem.losses import LOSSES, SeparableLoss
from hypembed.support.errors import check_choice


def recorded_options(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The `Problem` options of a model's loss and law, with `changes` and what they leave valid."""
    given = {key: value for key, value in changes.items() if value is not None}
    loss = given.get("loss", settings.get("loss"))
    kept = ["loss", "negatives", "squared"]
    if given.get("law") in (None, settings.get("law")):
        kept += ["law", "noise", "power"]
    if loss == settings.get("loss"):
        kept += ["margin", "threshold"]
    elif isinstance(loss, str) and issubclass(
        LOSSES[check_choice("loss", loss, LOSSES)], SeparableLoss
    ):
        kept += ["threshold"]
    return {key: settings.get(key) for key in kept} | given


def has_other_edges(model: Placement, graph: Graph) -> bool | None:
    """Whether the model was trained on other edges, weights aside. None if it does not say."""
    recorded: str | None = model.settings.get("graph_fingerprint")
    if recorded is None:
        return None
    return recorded.partition(":")[0] != graph.fingerprint.partition(":")[0]


def nodes_of_other_graph(model: Placement, graph: Graph) -> int:
    """How many of the model's first nodes may owe their points to edges that the graph lacks."""
    if has_other_edges(model, graph) is False:
        return int(model.settings.get("nodes_of_other_graph", 0))
    return len(model)


def other_exposure(model: Placement, links: Graph) -> str | None:
    """How the model may have seen some of these links, though its training graph lacks them.

    `links` is on the model's nodes, in the model's order.
    """
    if isinstance(model, Embedding) and model.validation is not None:
        heads, tails = model.validation.T
        if max(links.find_edges(heads, tails).max(), links.find_edges(tails, heads).max()) >= 0:
            return "some held-out links are the ones that early stopping chose this model by"
    if (np.maximum(links.heads, links.tails) < model.settings.get("nodes_of_other_graph", 0)).any():
        return (
            "this model extends or starts from one that is not known to have trained on this "
            "graph, and that one may have seen the held-out links between its own nodes"
        )
    return None
