"""Several architectures over several seeds: what is measured, and what is guaranteed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from hypembed.bounds.certificates.classes import (
    ErrorCertificate,
    certify_clusters,
    certify_holdout,
    certify_transfer,
)
from hypembed.bounds.gnn.architecture import Architecture
from hypembed.bounds.gnn.constants import Constants, why_no_constants
from hypembed.gnn.bounds import SPLIT_NOT_UNIFORM, GapBound, GapBounds, gap_bounds, model_constants
from hypembed.gnn.optimizers import SGD, Adam
from hypembed.gnn.own_modules import ModelLike, known_architecture, model_name, resolved
from hypembed.gnn.training import History, Run, train
from hypembed.graphs.node_splitters import NodeSplit, RandomNodes, as_split
from hypembed.readers.node_datasets import DataLike, load_data
from hypembed.support.devices import torch_threads
from hypembed.support.errors import InputError, check_count, check_fraction
from hypembed.support.machine import check_threads
from hypembed.support.progress import progress_bar
from hypembed.support.results import NOT_PRINTED, Result

DEFAULT_MODELS = ("gcn", "gcnii", "sgc", "appnp", "gprgnn")
_MOST_SEEDS = 10_000
_MEASURED = ("loss_gap", "accuracy_gap", "gradient_gap", "test_loss", "test_accuracy")


@dataclass(frozen=True, eq=False)
class SeedResult(Result):
    """One architecture on one seed. `constants` are at the trained weights."""

    seed: int
    split: NodeSplit = field(metadata=NOT_PRINTED)
    history: History
    constants: Constants | None
    bounds: GapBounds
    certificate: ErrorCertificate | None

    def figures(self) -> dict[str, float | None]:
        """The figures after the last step, with None for any that does not apply."""
        constants, certificate = self.constants, self.certificate
        return {
            **{name: float(getattr(self.history, name)[-1]) for name in _MEASURED},
            "lipschitz": constants.lipschitz if constants else None,
            "published_lipschitz": constants.published_lipschitz if constants else None,
            "smoothness": constants.smoothness if constants else None,
            **{name: bound.value for name, bound in _named_bounds(self.bounds).items()},
            "certified_error": certificate.error_bound if certificate else None,
            "majority_error": certificate.majority_error if certificate else None,
        }


@dataclass(frozen=True, eq=False)
class ModelResult(Result):
    """One model's trials, one per seed. `architecture` is None if it is not the paper's."""

    architecture: Architecture | None
    trials: tuple[SeedResult, ...]
    name: str

    def as_dict(self) -> dict[str, Any]:
        """The `summary`, which is what `gnn --json` prints for each model."""
        return self.summary()

    def summary(self) -> dict[str, Any]:
        """The means over the seeds, their standard deviations, and each seed's own figures.

        `vacuous` lists the guarantees that are so on any seed, and `reasons` explains those that
        are missing.
        """
        rows = [trial.figures() for trial in self.trials]
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        first = self.trials[0]
        reasons = {name: bound.reason for name, bound in _named_bounds(first.bounds).items()}
        reasons["certified_error"] = None if first.certificate else SPLIT_NOT_UNIFORM
        return {
            "model": self.name,
            **{name: _mean(column) for name, column in columns.items()},
            "certificate": first.certificate.kind if first.certificate else None,
            "vacuous": sorted({name for trial in self.trials for name in _vacuous(trial)}),
            "reasons": {name: reason for name, reason in reasons.items() if reason},
            "deviations": {name: _deviation(column) for name, column in columns.items()},
            "trials": [
                {"seed": trial.seed, **row} for trial, row in zip(self.trials, rows, strict=True)
            ],
        }


def compare(
    data: DataLike,
    models: Iterable[ModelLike] | Mapping[str, ModelLike] | ModelLike = DEFAULT_MODELS,
    *,
    seeds: int = 3,
    seed: int = 0,
    fraction: float | None = None,
    holdout: float | None = None,
    split: NodeSplit | RandomNodes | None = None,
    optimizer: Adam | SGD | None = None,
    delta: float = 0.05,
    record_every: int = 10,
    device: torch.device | str = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> list[ModelResult]:
    """Train, bound and certify each model on `seeds` seeds, counting up from `seed`.

    Each seed draws one split for all the models, by `RandomNodes(fraction, holdout)`, unless
    `split` is a splitter or a fixed split. A model is certified by the hold-out if there is one,
    and else by transfer from `certify_clusters`. Each guarantee has its own `delta`.

    A model is whatever `train` takes, and a mapping gives each a name. A module of your own starts
    from the same weights on every seed, so pass its class or a function to have fresh ones.
    `threads` limits torch and the linear algebra, which otherwise keep their own settings.
    """
    named = _named(models)
    seeds = check_count("seeds", seeds, most=_MOST_SEEDS)
    first = check_count("seed", seed, least=0)
    delta = check_fraction("delta", delta)
    given: dict[str, Any] = {"fraction": fraction, "holdout": holdout}
    shares = {name: share for name, share in given.items() if share is not None}
    if split is not None and shares:
        raise InputError("`fraction` and `holdout` size a drawn split: drop them, or drop `split`")
    splitter = RandomNodes(**shares) if split is None else split
    data = load_data(data)
    options: dict[str, Any] = {"record_every": record_every, "device": device, "progress": False}

    trials: list[list[SeedResult]] = [[] for _ in named]
    with _limited(threads), progress_bar("training", seeds * len(named), progress) as advance:
        for seed in range(first, first + seeds):
            nodes = as_split(splitter, data.labels, seed)
            by_transfer = nodes.uniform and not len(nodes.holdout)
            reference = certify_clusters(data, nodes, delta) if by_transfer else None
            for (name, model), own in zip(named, trials, strict=True):
                advance(0, f"{name}, seed {seed}")
                run = train(data, model, nodes, optimizer, seed=seed, **options)
                own.append(_trial(run, reference, delta))
                advance(1)
    return [
        ModelResult(known_architecture(model), tuple(own), name)
        for (name, model), own in zip(named, trials, strict=True)
    ]


@contextmanager
def _limited(threads: int | None) -> Iterator[None]:
    if threads is None:
        yield
        return
    count = check_threads(threads)
    with torch_threads(count), threadpool_limits(count):
        yield


def _named(models: Any) -> list[tuple[str, ModelLike]]:
    """Each model with its name. A mistake in any of them shows before the first is trained."""
    # A name and a `Sequential` are each one model, though they can be iterated.
    if isinstance(models, str) or callable(models) or not isinstance(models, Iterable):
        models = [models]
    listed = list(map(resolved, models.values() if isinstance(models, Mapping) else models))
    if not listed:
        raise InputError("name at least one model, such as gcn")
    usual = [model_name(model) for model in listed]
    names = map(str, models) if isinstance(models, Mapping) else usual
    return list(zip(names, listed, strict=True))


def _trial(run: Run, reference: ErrorCertificate | None, delta: float) -> SeedResult:
    certificate = None
    if reference is not None:
        certificate = certify_transfer(run.predictions, reference)
    elif run.split.uniform:
        certificate = certify_holdout(run.predictions, run.data.labels, run.split, delta)
    constants = None if why_no_constants(run.architecture) else model_constants(run.data, run.model)
    return SeedResult(
        run.seed, run.split, run.history, constants, gap_bounds(run, delta), certificate
    )


def _named_bounds(bounds: GapBounds) -> dict[str, GapBound]:
    return {
        "loss_gap_bound": bounds.loss_gap,
        "test_loss_bound": bounds.test_loss,
        "gradient_gap_bound": bounds.gradient_gap,
    }


def _vacuous(trial: SeedResult) -> list[str]:
    guarantees = {**_named_bounds(trial.bounds), "certified_error": trial.certificate}
    return [name for name, guarantee in guarantees.items() if guarantee and guarantee.vacuous]


def _mean(column: Sequence[float | None]) -> float | None:
    values = [value for value in column if value is not None]
    return sum(values) / len(values) if values else None


def _deviation(column: Sequence[float | None]) -> float | None:
    values = np.array(column, dtype=np.float64)
    if len(values) < 2 or not np.isfinite(values).all():
        return None
    # Scaled, since the square of a deep network's bound can overflow.
    scale = float(np.abs(values).max()) or 1.0
    return scale * float((values / scale).std(ddof=1))
