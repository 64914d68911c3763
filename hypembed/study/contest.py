"""The independent runs of a comparison. They take and return plain values, as a sweep needs."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from hypembed.geometry import Space
from hypembed.models.embedding import Embedding
from hypembed.study.entries import Entry
from hypembed.study.protocols import TRIALS
from hypembed.study.trial import Edges, Plan, Trial
from hypembed.study.tuning import Tuner
from hypembed.support.errors import muted

CURVE_SHARES = (0.125, 0.25, 0.5, 0.75, 1.0)


def make_task(plan: Plan, seed: int, entry: Entry | None, guarantees: int = 0) -> dict[str, Any]:
    """A run for one seed of one space or, with no entry, of the baselines.

    With a number of `guarantees` that are to hold at once, it returns its own, and its model.
    """
    fields = None if entry is None else asdict(entry)
    return {"plan": asdict(plan), "seed": seed, "entry": fields, "guarantees": guarantees}


def run_task(edges: Edges, task: dict[str, Any]) -> dict[str, Any]:
    plan = Plan(**task["plan"])
    trial = TRIALS[plan.protocol](edges, plan, task["seed"])
    if task["entry"] is None:
        return {name: trial.test(baseline) for name, baseline in trial.baselines().items()}
    # Tuning tries settings that fail, and a thin share of the data may too. The scores show it.
    with muted():
        return _run_space(trial, Entry(**task["entry"]), task["guarantees"])


def _run_space(trial: Trial, entry: Entry, guarantees: int) -> dict[str, Any]:
    tuner = Tuner(entry, trial.plan.rate, trial.train, trial.validate)
    tuner.tune(trial.plan.runs)
    model, curve = tuner.model, []
    # The rate was tuned for this start, which a thinner graph might not get by default.
    retrain = partial(trial.train, model.space, tuner.tuned.rate, init=model.settings["init"])
    for share in CURVE_SHARES:
        trained = model if share == 1 else retrain(share)
        point: dict[str, Any] = {"size": trial.size(share), "scores": trial.test(trained)}
        if guarantees:
            certified = trial.certify(trained, share, guarantees)
            point["certificate"] = certified and certified.as_dict()
            point["excess"] = trial.excess_bound(entry.space, share)
        curve.append(point)
    outcome = {"tuned": tuner.tuned.as_dict(), "curve": curve, "seconds": model.settings["seconds"]}
    if guarantees:
        outcome["model"] = {"points": model.points, "settings": model.settings}
    return outcome


def model_of(outcome: Mapping[str, Any], edges: Edges) -> Embedding:
    space, model = Space(outcome["tuned"]["space"], outcome["tuned"]["radius"]), outcome["model"]
    return Embedding(edges["graph"].names, model["points"], space, model["settings"])
