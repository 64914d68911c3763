"""The independent runs of a comparison, as a worker makes them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NotRequired, TypeAlias, TypedDict

from threadpoolctl import threadpool_limits

from hypembed.comparison.entries import built_in_space
from hypembed.comparison.forecast import CURVE_SHARES
from hypembed.comparison.protocols.round import GivenEdges, Plan, Round
from hypembed.learners.registry import rules_for
from hypembed.learners.tuning import tune
from hypembed.models.learner import Learner, Tuned
from hypembed.models.scorer import Scorer
from hypembed.storage.saving import can_save, contents_of, model_from
from hypembed.support.errors import muted
from hypembed.training.fitting import fit
from hypembed.training.learner import EmbeddingLearner


class CurveRun(TypedDict):
    """One point of a learning curve. Only the first seed's have a certificate and a bound."""

    size: int
    scores: dict[str, float]
    certificate: NotRequired[dict[str, Any] | None]
    excess: NotRequired[tuple[float | None, bool]]


class SeedRun(TypedDict):
    """What one learner did with one seed, in plain values that a store can keep.

    Only the first seed's has the model, and only if a file can hold that. `validation` is the
    score on the validation data, where higher is better, if the run took one.
    """

    tuned: dict[str, Any] | None
    validation: float | None
    curve: list[CurveRun]
    seconds: float
    model: NotRequired[tuple[dict[str, Any], dict[str, Any]]]


RuleScores: TypeAlias = dict[str, dict[str, float]]


class Trained(NamedTuple):
    """A tuned learner, its model of a round's whole training data, and the time that one took."""

    learner: Learner
    model: Scorer
    seconds: float
    validation: float | None = None


@dataclass(frozen=True)
class Job:
    """One learner's work for one seed or, with no learner, that of all the rules.

    Attributes:
        tuned: Settings that an earlier run chose, for a learner that can take them over.
        screens: Whether its score on the validation data is wanted, even with nothing to tune.
        curve: Whether to train on the parts of the data, in place of all of it.
        certificate_count: If above 0, each model is certified at δ / count.
    """

    plan: Plan
    seed: int
    learner: Learner | None = None
    tuned: dict[str, Any] | None = None
    screens: bool = False
    curve: bool = False
    certificate_count: int = 0


def compile_kernels(learners: Sequence[Learner]) -> None:
    """Fill the cache of compiled code, or on a first run every worker would compile its own."""
    embeddings = [learner for learner in learners if isinstance(learner, EmbeddingLearner)]
    spaces = sorted(filter(None, map(built_in_space, embeddings)), key=lambda one: one.dimension)
    # The narrowest space may search for its start, and the widest may have a kernel of its own.
    with muted():
        for space in spaces[:1] + spaces[1:][-1:]:
            fit("karate", space, epochs=10, threads=1, progress=False)


def run_job(edges: GivenEdges, job: Job) -> SeedRun | list[CurveRun] | RuleScores:
    round_ = job.plan.draw(edges, job.seed)
    if job.learner is None:
        data = round_.data()
        return {
            rule.label: round_.test(round_.prepared(rule, rule.train(data)))
            for rule in rules_for(data)
        }
    # Tuning tries settings that fail, and a thin share of the data may too. The scores show it.
    with muted():
        return (_run_curve if job.curve else _run_learner)(round_, job.learner, job)


def _run_learner(round_: Round, learner: Learner, job: Job) -> SeedRun:
    if (carried := _carried(learner, job.tuned)) is not None:
        best = _train(round_, carried)
    else:
        best = _tune(round_, learner, screens=job.screens)
    tuned = best.learner.tuned
    outcome = SeedRun(
        tuned=None if tuned is None else tuned.as_dict(),
        validation=best.validation,
        curve=[_score(round_, learner, best.model, 1.0, job.certificate_count)],
        seconds=best.seconds,
    )
    if job.certificate_count and can_save(best.model):
        outcome["model"] = contents_of(best.model)
    return outcome


def _run_curve(round_: Round, learner: Learner, job: Job) -> list[CurveRun]:
    tuned = _settled(round_, learner, job.tuned)
    return [
        _score(round_, learner, tuned.train(round_.data(share)), share, job.certificate_count)
        for share in CURVE_SHARES[:-1]
    ]


def _score(
    round_: Round, learner: Learner, trained: Scorer, share: float, certificate_count: int
) -> CurveRun:
    model = round_.prepared(learner, round_.completed(trained, round_.data(share)))
    point = CurveRun(size=round_.size(share), scores=round_.test(model))
    if certificate_count:
        certified = round_.certify(model, share, certificate_count)
        point["certificate"] = None if certified is None else certified.as_dict()
        point["excess"] = round_.excess_bound(learner, share)
    return point


def _carried(learner: Learner, tuned: dict[str, Any] | None) -> Learner | None:
    return None if tuned is None else learner.with_tuned(Tuned(**tuned))


def _settled(round_: Round, learner: Learner, tuned: dict[str, Any] | None) -> Learner:
    """The learner as this round's tuning left it. If `tuned` cannot say, that is run again."""
    if (carried := _carried(learner, tuned)) is not None:
        return carried
    return _tune(round_, learner).learner if learner.knobs else learner


def _train(round_: Round, learner: Learner) -> Trained:
    began = time.perf_counter()
    model = learner.train(round_.data())
    return Trained(learner.settled(model), model, time.perf_counter() - began)


def _tune(round_: Round, learner: Learner, *, screens: bool = False) -> Trained:
    data = round_.data()

    def validate(model: Scorer) -> float:
        return round_.validate(round_.prepared(learner, round_.completed(model, data)))

    if (earlier := round_.tuning_data()) is None:
        best = tune(learner, data, validate, round_.plan.runs)
        return Trained(best.learner, best.model, best.seconds, best.score)
    if not learner.knobs and not screens:
        return _train(round_, learner)
    best = tune(learner, earlier, validate, round_.plan.runs)
    return _train(round_, best.learner if learner.knobs else learner)._replace(
        validation=best.score
    )


def first_model(first: Round, learner: Learner, run: SeedRun) -> Scorer:
    """The first seed's model. If a store cannot keep it, it is trained again as a worker did."""
    data = first.data()
    if "model" in run:
        return first.completed(model_from(data.graph.names, *run["model"]), data)
    with muted(), threadpool_limits(1):
        carried = _carried(learner, run["tuned"])
        trained = _tune(first, learner) if carried is None else _train(first, carried)
    return first.completed(trained.model, data)


def refit(first: Round, learner: Learner, model: Scorer, tuned: Sequence[Tuned]) -> Scorer:
    """Train on all the data, with the settings that gave the first seed's `model`."""
    if learner.knobs:
        settled = learner.settled(model)
        # A model does not show every setting that tuning may have moved.
        if not tuned or settled.tuned != tuned[0]:
            with muted(), threadpool_limits(1):
                settled = _settled(first, learner, tuned[0].as_dict() if tuned else None)
        learner = settled
    data = first.all_data()
    # A learner of the user's own may take a sample only.
    data = first.data() if learner.refusal(data) else data
    return first.completed(learner.train(data), data)
