"""How `fit` chooses what the user left open. experiments/defaults.py measures these rules.

`Problem` has general defaults, which serve any loss, law and space, and which the bounds assume.
Where the space and the graph call for something better, these rules say so, as options of `fit`.
"""

from collections.abc import Mapping
from typing import Any

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.problem.losses import Logistic, Softmax
from hypembed.support.options import without_none
from hypembed.training.schedule import default_epochs
from hypembed.training.starts.choice import SharedStart
from hypembed.training.starts.spectral import is_distance_table
from hypembed.training.starts.tree import is_closure

# With fewer numbers a node, a model has little room to learn the known links by heart.
_LEAST_DIMENSION = 8
# From here on, points have room to pass each other, and a random start untangles by itself.
_ROOMY_DIMENSION = 16
# A graph with fewer edges for each node is nearly a tree, and has hardly a link to predict.
_LEAST_EDGES_PER_NODE = 1.1
_NEGATIVES = 10
_POSITIVES, _EPOCH_LIMITS = 500_000, (20, 100)
_PULL = 0.005
_INNER_PRODUCT_RATE = 0.15


def suited_options(graph: Graph, space: Space, options: Mapping[str, Any]) -> dict[str, Any]:
    """Options of `fit` that suit this graph and space, for those that `options` leaves open."""
    given = stated(options)
    if not _is_wide_and_flat(space) or not _draws_as_usual(given) or not _is_network(graph):
        return {}
    # A softmax in I can always gain by longer vectors. The logistic loss is soon content.
    loss = _name(given.get("loss", Softmax.name if space.has_distance else Logistic.name))
    if loss not in (Softmax.name, Logistic.name):
        return {}
    suited: dict[str, Any] = {
        "loss": loss,
        "negatives": _NEGATIVES,
        "epochs": default_epochs(graph, _POSITIVES, _EPOCH_LIMITS),
        "pull": _PULL,
    }
    if space.dimension >= _ROOMY_DIMENSION:
        suited["init"] = "random"
    if loss == Logistic.name and not space.has_distance and given.get("optimizer", "sgd") == "sgd":
        suited["rate"] = _INNER_PRODUCT_RATE
    return {option: value for option, value in suited.items() if option not in given}


def stated(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not left open, by None or by the start "auto"."""
    given = without_none(options)
    init = given.get("init")
    if _name(init.name if isinstance(init, SharedStart) else init) == "auto":
        del given["init"]
    return given


def _is_wide_and_flat(space: Space) -> bool:
    is_flat = len(space.factors) == 1 and space.factors[0].letter in ("E", "I")
    return is_flat and space.dimension >= _LEAST_DIMENSION


def _draws_as_usual(given: Mapping[str, Any]) -> bool:
    """A fixed sample or another law is asked for to study that very problem."""
    is_uniform = _name(given.get("law", "uniform")) == "uniform"
    return is_uniform and not given.keys() & {"samples", "noise", "power"}


def _is_network(graph: Graph) -> bool:
    has_cycles = graph.edge_count > _LEAST_EDGES_PER_NODE * graph.node_count
    return has_cycles and not is_distance_table(graph) and not is_closure(graph)


def _name(option: object) -> str | None:
    return option.lower() if isinstance(option, str) else None
