"""The training options, checked and with their defaults filled in."""

import math
from dataclasses import dataclass
from typing import Any, TypedDict

from hypembed.errors import InputError, check_choice, check_count, check_positive
from hypembed.graphs import Graph
from hypembed.losses import LOSSES, PathDistortion, Softmax
from hypembed.machine import check_threads
from hypembed.problem import Problem
from hypembed.spaces import Euclidean, Sphere

ENGINES = ("compiled", "torch", "cuda")
OPTIMIZER_NAMES = ("sgd", "adam")

_LEAST_DEFAULT_EPOCHS, _MOST_DEFAULT_EPOCHS = 50, 1000
_DEFAULT_POSITIVES = 2_000_000
# Threads that share fewer nodes than this each spend their time on each other's cache lines.
_NODES_A_THREAD = 2000


class TrainingOptions(TypedDict, total=False):
    """The options that `fit` documents. None takes the default."""

    epochs: int | None
    rate: float | None
    threads: int | None
    engine: str | None
    device: str | None
    optimizer: str | None
    batch_size: int | None
    learn_curvature: bool | None


@dataclass(frozen=True)
class Training:
    epochs: int
    rate: float
    threads: int
    engine: str
    device: str
    optimizer: str
    batch_size: int
    learn_curvature: bool


def resolve_training(problem: Problem, options: TrainingOptions) -> Training:
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    optimizer = check_choice("optimizer", given.get("optimizer", "sgd"), OPTIMIZER_NAMES)
    engine, device = _engine_and_device(problem, given, optimizer)
    batch_size = given.get("batch_size", 1 if engine == "compiled" else _batch_size(problem))
    return Training(
        epochs=check_count("epochs", given.get("epochs", default_epochs(problem.graph)), 0, 10**9),
        rate=check_positive("rate", given.get("rate", _rate(problem, optimizer))),
        threads=check_threads(given.get("threads", _threads(problem))),
        engine=engine,
        device=device,
        optimizer=optimizer,
        batch_size=check_count("the batch size", batch_size, most=2**24),
        learn_curvature=bool(given.get("learn_curvature")),
    )


def _engine_and_device(problem: Problem, given: dict[str, Any], optimizer: str) -> tuple[str, str]:
    """The CUDA kernel runs only when it is named, since it has not been measured on a card."""
    named = check_choice("engine", given["engine"], ENGINES) if "engine" in given else None
    fused = named == "cuda"
    home = "cuda" if fused else "cpu"
    device = str(given.get("device", home)).lower()
    torch_only = {
        f"the device {device}": (device.partition(":")[0] if fused else device) != home,
        f"the {optimizer} optimizer": optimizer != "sgd",
        "a loss of your own": type(problem.loss) not in LOSSES.values(),
        "a batch size": not fused and given.get("batch_size", 1) != 1,
    }
    needs = [feature for feature, used in torch_only.items() if used]
    engine = named or ("torch" if needs else "compiled")
    if engine != "torch" and needs:
        raise InputError(f"the {engine} engine cannot use {needs[0]}: choose the torch engine")
    return engine, device


def default_epochs(graph: Graph, positives: int = _DEFAULT_POSITIVES) -> int:
    """Enough epochs for about so many positives: small graphs can afford many more."""
    epochs = math.ceil(positives / max(len(graph.tails), 1))
    return min(max(epochs, _LEAST_DEFAULT_EPOCHS), _MOST_DEFAULT_EPOCHS)


def _rate(problem: Problem, optimizer: str) -> float:
    """Rates that did well across trees, closures, networks and geometric graphs."""
    if optimizer == "adam":
        return 0.2
    space, loss = problem.space, problem.loss
    if isinstance(loss, PathDistortion):
        return 0.3
    # A squared distance's gradient grows with the distance; a softmax's slopes sum to at most 2.
    squared = loss.squared and space.has_distance
    if not isinstance(loss, Softmax):
        return 0.05 if squared else 0.1
    if squared:
        return 0.15
    # Without negative curvature, points have much further to go.
    return 1.0 if all(isinstance(factor, Euclidean | Sphere) for factor in space.factors) else 0.4


def _threads(problem: Problem) -> int:
    return max(1, min(check_threads(None), problem.graph.node_count // _NODES_A_THREAD))


def _batch_size(problem: Problem) -> int:
    """Few enough tuples that most nodes are in at most one positive pair of a batch."""
    return min(max(problem.graph.node_count // 8, 16), 16_384)
