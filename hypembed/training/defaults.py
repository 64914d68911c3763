"""How `fit` chooses what the user left open. experiments/defaults.py measures these rules.

`Problem` has general defaults, which serve any loss, law and space, and which the bounds assume.
Where the space and the graph call for something better, these rules say so, as options of `fit`.
"""

from collections.abc import Mapping
from typing import Any

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.graphs.statistics import assortativity
from hypembed.kernels.codes import knows_space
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
# From here on, there is room to keep every two overlapping groups apart.
_DIMENSION_FOR_GROUPS = 32
_LEAST_ASSORTATIVITY = 0.15
# A graph with fewer edges for each node is nearly a tree, and has hardly a link to predict.
_LEAST_EDGES_PER_NODE = 1.1
_NEGATIVES = 10
_POSITIVES, _EPOCH_LIMITS = 500_000, (20, 100)
# By the factor's letter and the loss. A softmax always gains by spreading further, so it needs a
# pull, and most in I, where its slope grows with the vectors. The logistic loss is soon content.
_STEPS: dict[tuple[str, str], dict[str, float]] = {
    ("E", Softmax.name): {"rate": 0.5, "pull": 0.01},
    ("I", Softmax.name): {"rate": 0.1, "pull": 0.1},
    ("I", Logistic.name): {"rate": 0.15, "pull": 0.005},
}
# Squared distances add up over many coordinates, and popularity brings the links back in reach.
_WIDE_THRESHOLD = 16.0


def suited_options(graph: Graph, space: Space, options: Mapping[str, Any]) -> dict[str, Any]:
    """Options of `fit` that suit this graph and space, for those that `options` leaves open."""
    given = stated(options)
    if not (_is_wide_and_flat(space) and _is_usual_problem(given) and _is_network(graph)):
        return {}
    loss = _name(given["loss"]) if "loss" in given else _loss(graph, space)
    if loss not in (Softmax.name, Logistic.name):
        return {}
    suited: dict[str, Any] = {
        "loss": loss,
        "negatives": _NEGATIVES,
        "epochs": default_epochs(graph, _POSITIVES, _EPOCH_LIMITS),
    }
    if space.dimension >= _ROOMY_DIMENSION:
        suited["init"] = "random"
    if loss == Logistic.name and space.has_distance and _can_hold_groups(space):
        suited["threshold"] = _WIDE_THRESHOLD
    if _name(given.get("optimizer", "sgd")) == "sgd":
        suited |= _STEPS.get((space.factors[0].letter, loss), {})
    return {option: value for option, value in suited.items() if option not in given}


def stated(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not left open, by None or by the start "auto"."""
    given = without_none(options)
    init = given.get("init")
    if _name(init.name if isinstance(init, SharedStart) else init) == "auto":
        del given["init"]
    return given


def _loss(graph: Graph, space: Space) -> str:
    """The logistic loss for a network of groups, such as co-authors, and otherwise the softmax.

    A missing link then lies within a group, so it pays to draw each one tightly. Groups show in
    links between nodes of like degree: see Newman and Park, "Why Social Networks Are Different
    from Other Types of Networks".
    """
    has_groups = _can_hold_groups(space) and assortativity(graph) >= _LEAST_ASSORTATIVITY
    return Logistic.name if has_groups else Softmax.name


def _can_hold_groups(space: Space) -> bool:
    """A distance alone cannot put one node in many groups. Its length or its popularity can."""
    has_sizes = space.has_popularity or not space.has_distance
    reaches_threshold = space.factors[0].radius ** 2 >= _WIDE_THRESHOLD
    return has_sizes and reaches_threshold and space.dimension >= _DIMENSION_FOR_GROUPS


def _is_wide_and_flat(space: Space) -> bool:
    is_flat = knows_space(space) and [one.letter for one in space.factors] in (["E"], ["I"])
    return is_flat and space.dimension >= _LEAST_DIMENSION


def _is_usual_problem(given: Mapping[str, Any]) -> bool:
    """A fixed sample, another law or another score is asked for to study that very problem."""
    is_uniform = _name(given.get("law", "uniform")) == "uniform"
    return is_uniform and not given.keys() & {"samples", "noise", "power", "squared"}


def _is_network(graph: Graph) -> bool:
    has_cycles = graph.edge_count > _LEAST_EDGES_PER_NODE * graph.node_count
    return has_cycles and not is_distance_table(graph) and not is_closure(graph)


def _name(option: object) -> str | None:
    return option.lower() if isinstance(option, str) else None
