"""The training options, checked and with their defaults filled in."""

from typing import Any, Literal, TypeAlias, TypedDict, get_args

from hypembed.graphs.splitters import EdgeSplitter
from hypembed.kernels.codes import knows_loss, knows_space
from hypembed.models.record import Training
from hypembed.problem.problem import Problem
from hypembed.readers import GraphLike
from hypembed.support.errors import (
    InputError,
    check_choice,
    check_count,
    check_fraction,
    check_positive,
)
from hypembed.support.files import PathLike
from hypembed.support.machine import check_threads
from hypembed.support.options import without_none
from hypembed.training.schedule import default_epochs

EngineName: TypeAlias = Literal["compiled", "torch", "cuda"]
OptimizerName: TypeAlias = Literal["sgd", "adam"]
ENGINES, OPTIMIZER_NAMES = get_args(EngineName), get_args(OptimizerName)

# With fewer nodes for each, threads mostly wait for each other's cache lines.
_NODES_PER_THREAD = 2000
_MOST_RATE = 1e12


class TrainingOptions(TypedDict, total=False):
    """The options that `fit` documents. None takes the default."""

    epochs: int | None
    rate: float | None
    popularity_rate: float | None
    pull: float | None
    threads: int | None
    engine: EngineName | None
    device: str | None
    optimizer: OptimizerName | None
    batch_size: int | None
    learn_curvature: bool | None


class CheckpointOptions(TypedDict, total=False):
    checkpoint: PathLike | None
    checkpoint_seconds: float | None


class StoppingOptions(TypedDict, total=False):
    validation: GraphLike | None
    held_out: float | EdgeSplitter | None
    patience: int | None


def resolve_training(problem: Problem, options: TrainingOptions) -> Training:
    given = without_none(options)
    if "popularity_rate" in given and not problem.space.has_popularity:
        raise InputError(
            f"{problem.space} has no popularity: write {problem.space}+pop, or drop its rate"
        )
    optimizer = check_choice("optimizer", given.get("optimizer", "sgd"), OPTIMIZER_NAMES)
    engine, device = _engine_and_device(problem, given, optimizer)
    batch_size = given.get("batch_size", 1 if engine == "compiled" else _batch_size(problem))
    epochs = given.get("epochs", default_epochs(problem.graph, problem.law.default_positives))
    epochs = check_count("epochs", epochs, least=0, most=10**9)
    return Training(
        epochs=epochs,
        rate=_checked_rate(given, "rate"),
        threads=check_threads(given.get("threads", _threads(problem))),
        engine=engine,
        device=device,
        optimizer=optimizer,
        batch_size=check_count("the batch size", batch_size, most=2**24),
        learn_curvature=bool(given.get("learn_curvature")),
        popularity_rate=_checked_rate(given, "popularity_rate"),
        pull=check_fraction("pull", given.get("pull", 0.0), allow_zero=True),
    )


def _engine_and_device(problem: Problem, given: dict[str, Any], optimizer: str) -> tuple[str, str]:
    """The CUDA kernel runs only when it is named, since it has not been measured on a card."""
    named = check_choice("engine", given["engine"], ENGINES) if "engine" in given else None
    fused = named == "cuda"
    default_device = "cuda" if fused else "cpu"
    device = str(given.get("device", default_device)).lower()
    torch_only = {
        f"the device {device}": (device.partition(":")[0] if fused else device) != default_device,
        f"the {optimizer} optimizer": optimizer != "sgd",
        "a loss of your own": not knows_loss(problem.loss),
        "a geometry of your own": not knows_space(problem.space),
        "a batch size": not fused and given.get("batch_size", 1) != 1,
    }
    needs = [feature for feature, used in torch_only.items() if used]
    engine = named or ("torch" if needs else "compiled")
    if engine != "torch" and needs:
        raise InputError(f"the {engine} engine cannot use {needs[0]}: choose the torch engine")
    return engine, device


def _checked_rate(given: dict[str, Any], option: str) -> float | None:
    if (rate := given.get(option)) is None:
        return None
    if check_positive(option, rate) > _MOST_RATE:
        raise InputError(f"{option} must be at most {_MOST_RATE:g}, not {rate:g}")
    return float(rate)


def _threads(problem: Problem) -> int:
    return max(1, min(check_threads(None), problem.graph.node_count // _NODES_PER_THREAD))


def _batch_size(problem: Problem) -> int:
    """Few enough tuples that most nodes are in at most one positive pair of a batch."""
    return min(max(problem.graph.node_count // 8, 16), 16_384)
