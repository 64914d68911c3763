"""Guarantees on the risk of one trained embedding, from its loss on independent tuples."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hypembed.bounds.numerics import kl_inverse, rounded_up
from hypembed.bounds.refusals import check_has_labels
from hypembed.evaluation.risk import exact_or_sampled_risk, total_loss
from hypembed.models.embedding import Embedding
from hypembed.models.provenance import check_is_scorer, task_of
from hypembed.models.scorer import Scorer
from hypembed.problem.laws import Law
from hypembed.problem.losses import Loss
from hypembed.problem.problem import Task
from hypembed.readers import GraphLike
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, check_choice, check_count, check_fraction
from hypembed.support.progress import progress_bar
from hypembed.support.results import NOT_PRINTED, Result
from hypembed.support.wording import confidence, format_up

KINDS = ("holdout", "training")
MOST_TUPLES = 1_000_000_000

_DEFAULT_TUPLES = 100_000
_BITS_TRIED = (4, 6, 8, 10, 12, 16, 20, 24)
_COORDINATES_PER_BLOCK = 2_000_000
_STEPS_FROM_THRESHOLD = np.linspace(-8, 8, 161)
# `fit` draws from a seed's first few children, and `Problem.draw` from the seed itself.
_HOLDOUT_STREAM = (0x686F6C64, 0x6F7574)
# For each kind: whose loss is bounded, and what the bound rests on.
_WORDS = {
    "holdout": ("this model's expected {} loss", "fresh samples"),
    "training": ("the rounded model's expected {} loss", "training samples"),
    "sample": (
        "this model's expected {} loss on new data from the same source",
        "held-out samples, which you declared independent",
    ),
}


@dataclass(frozen=True, eq=False)
class RiskCertificate(Result):
    """Except with probability `delta`, the risk of `model` is at most `risk_bound`.

    Attributes:
        kind: "holdout", "training", "sample" or "hypergeometric".
        measured: The mean loss on the `count` tuples or links that the bound rests on.
        vacuous: Whether the bound is no better than that of a model which scores all pairs alike.
        guarantee: What is guaranteed, in words.
        terms: The other quantities that the bound is made of.
        model: The embedding that is certified. For the training kind, it is the rounded one.
        unseen_links: How many of the test links touch a node that the model lacks.
    """

    risk_bound: float
    kind: str
    delta: float
    measured: float
    count: int
    vacuous: bool
    guarantee: str
    terms: dict[str, Any]
    model: Scorer = field(repr=False, metadata=NOT_PRINTED)
    unseen_links: int = 0


def certify(
    model: Scorer,
    graph: GraphLike | Task,
    *,
    kind: str = "holdout",
    delta: float = 0.05,
    candidates: int = 1,
    tuples: int | None = None,
    bits: int | None = None,
    seed: int = 0,
    progress: bool | None = None,
) -> RiskCertificate:
    """Bound a trained model's expected loss under its sampling law, however it was trained.

    Args:
        model: The embedding.
        graph: The graph that it was trained on, the rest of the problem being the model's own.
            Or a whole `Problem`, to score by another loss, such as the ramp after the hinge.
        kind: "holdout" draws fresh tuples. "training" uses only the fixed sample that the model
            was trained on, and certifies the model with its coordinates rounded.
        delta: The chance, over those tuples, that the bound may fail.
        candidates: How many models or losses were compared on them, if this is the best.
        tuples: How many to draw for a hold-out: 100,000.
        bits: For each rounded coordinate. By default the best of eight choices, at a cost in δ.
        seed: Fixes the hold-out, which shares no draws with training under any seed.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    kind, delta = check_choice("kind", kind, KINDS), check_fraction("delta", delta)
    log_odds = math.log(check_count("candidates", candidates)) - math.log(delta)
    if (tuples if kind == "training" else bits) is not None:
        raise InputError(
            "tuples belong to the holdout kind and bits to the training kind: drop one"
        )
    check_is_scorer(model)
    problem = graph if isinstance(graph, Task) else task_of(model, graph)
    check_has_labels(problem.law)
    if problem.graph.names != model.names:
        raise InputError("the problem's nodes differ from the model's: give the graph it embeds")
    if kind == "training":
        return _from_training(model, problem, bits, delta, log_odds)
    count = check_count("tuples", _DEFAULT_TUPLES if tuples is None else tuples, most=MOST_TUPLES)
    stream = np.random.SeedSequence(check_count("seed", seed, least=0), spawn_key=_HOLDOUT_STREAM)
    generator = np.random.default_rng(stream)
    step = max(1, _COORDINATES_PER_BLOCK // ((1 + problem.law.negatives) * model.width))
    total = 0.0
    # The model is fixed before these draws, so its own reach may set the loss's range.
    scores = model.seen_by(problem.loss).score_range
    extremes = loss_extremes(scores, problem.loss, problem.law.negatives)
    with progress_bar("hold-out", count, progress) as advance:
        for start in range(0, count, step):
            sample = problem.draw(min(step, count - start), generator)
            total += total_loss(model, problem.loss, sample)
            advance(len(sample))
    return certificate_from(
        model,
        problem.loss,
        problem.law.negatives,
        kind="holdout",
        mean=total / count,
        count=count,
        extremes=extremes,
        delta=delta,
        cost=log_odds,
        law_in_words=_in_words(problem.law),
    )


def _from_training(
    model: Scorer, problem: Task, bits: int | None, delta: float, log_odds: float
) -> RiskCertificate:
    """A union bound over every embedding whose tangent coordinates lie on a grid."""
    if not isinstance(model, Embedding) or model.sample is None:
        raise InputError(
            "the model was not trained on a fixed sample: train with samples=M, or use a hold-out"
        )
    _check_fixed_in_advance(model, problem)
    sample = model.sample
    directed = model.popular is not None and model.popular.directed
    scores = model.space.score_range(squared=problem.loss.squared, directed=directed)
    extremes = loss_extremes(scores, problem.loss, problem.law.negatives)
    choices = _BITS_TRIED if bits is None else (check_count("bits", bits, most=48),)

    def certify_at(depth: int) -> RiskCertificate:
        rounded = quantised(model, depth)
        log_count = len(model) * model.space.dimension * depth * math.log(2)
        result = certificate_from(
            rounded,
            problem.loss,
            problem.law.negatives,
            kind="training",
            mean=exact_or_sampled_risk(rounded, problem, sample),
            count=len(sample),
            extremes=extremes,
            delta=delta,
            cost=log_odds + log_count + math.log(len(choices)),
            law_in_words=_in_words(problem.law),
        )
        return replace(result, terms=result.terms | {"bits": depth})

    return min(map(certify_at, choices), key=lambda certificate: certificate.risk_bound)


def _check_fixed_in_advance(model: Embedding, problem: Task) -> None:
    record, own = model.record, model.record.objective
    if own is None or own.samples_supplied:
        raise InputError(
            "the model's sample was supplied, so it is not known to be independent draws from the "
            "law: use a hold-out"
        )
    if record.training and record.training.learn_curvature:
        raise InputError(
            "the model's curvature was learnt from the sample, so its grid was not fixed in "
            "advance: use a hold-out"
        )
    if record.radius_widened:
        raise InputError(
            "recentring widened the model's radius to fit its points, so its grid was not fixed in "
            "advance: certify the model as it was trained, or use a hold-out"
        )
    if record.early_stop and record.early_stop.held_out:
        raise InputError(
            "edges were held out for early stopping, so the model's sample did not come from this "
            "graph's law: use a hold-out"
        )
    trained_on = record.graph and record.graph.graph_fingerprint
    if (own.law, trained_on) != (problem.law, problem.graph.fingerprint):
        raise InputError("the training sample came from another law: keep the model's own")


def quantised(model: Embedding, bits: int) -> Embedding:
    """The model with each tangent coordinate at the middle of one of 2^bits cells of [-R, R].

    Popularity is rounded likewise, within its limit.
    """

    def rounded(values: Floats, reach: Floats | float) -> Floats:
        places = np.floor((values / reach + 1) * cells / 2).clip(0, cells - 1)
        middles: Floats = reach * ((2 * places + 1) / cells - 1)
        return middles

    space, popularity = model.space, model.popularity
    cells = 2**bits
    radii = np.concatenate([np.full(factor.dimension, factor.radius) for factor in space.factors])
    if popularity is not None and space.popularity_limit is not None:
        popularity = rounded(popularity, space.popularity_limit)
    return model.moved(
        space.from_tangent(rounded(space.to_tangent(model.to_numpy()), radii)), popularity
    )


def loss_extremes(scores: tuple[float, float], loss: Loss, negatives: int) -> tuple[float, float]:
    """The least and the greatest loss of a tuple whose scores lie in this range."""
    if not math.isfinite(scores[1] - scores[0]):
        raise InputError("the model states no range for its scores, and this certificate needs one")
    lowest, highest = loss.extremes(*scores, negatives)
    if not math.isfinite(highest - lowest):
        raise InputError("the loss states no range: subclass `Loss`, or certify by a built-in one")
    return lowest, highest


def _in_words(law: Law) -> str:
    power = "" if law.power is None else f", power {law.power:g}"
    return f"{law.name} law{power}, noise {law.noise:g}, negatives {law.negatives}"


def _trivial_risk(loss: Loss, negatives: int) -> tuple[float, str]:
    """The least risk of a model that has learnt nothing, and how it is reached.

    With several negatives to each positive, calling no pair a link beats calling every pair one.
    """
    collapsed = loss.at_one_point(negatives)
    if (threshold := vars(loss).get("threshold")) is not None:
        scores = threshold + _STEPS_FROM_THRESHOLD * vars(loss).get("margin", 1.0)
        alike = float(loss.value(scores, np.repeat(scores[:, None], negatives, axis=1)).min())
        if alike < collapsed and not math.isclose(alike, collapsed):
            return alike, "giving every pair the same score"
    return collapsed, "putting every node at one point"


def certificate_from(
    model: Scorer,
    loss: Loss,
    negatives: int,
    *,
    kind: str,
    mean: float,
    count: int,
    extremes: tuple[float, float],
    delta: float,
    cost: float,
    law_in_words: str,
) -> RiskCertificate:
    """Invert Chernoff's bound for the loss scaled to [0, 1], at ln(1/chance) = `cost`."""
    lowest, highest = extremes
    share = min(max((mean - lowest) / (highest - lowest), 0.0), 1.0) if highest > lowest else 0.0
    risk = rounded_up(lowest + (highest - lowest) * kl_inverse(share, cost / count))
    trivial, trivially = _trivial_risk(loss, negatives)
    # A risk depends on these options, and many of them come unseen from the model.
    options = [law_in_words]
    options += [
        f"{key} {vars(loss)[key]:g}" for key in ("threshold", "margin") if key in vars(loss)
    ]
    if model.has_distance:
        options.append("squared distance" if loss.squared else "plain distance")
    subject, source = _WORDS[kind]
    scale = "That says nothing, since" if risk >= trivial else "For scale,"
    guarantee = (
        f"{confidence(delta)}, {subject.format(loss.name)} is at most {format_up(risk)}. "
        f"{scale} {trivially} gives {trivial:.4g}. "
        f"The bound rests on {count:,} {source} ({', '.join(options)})."
    )
    terms = {"least_loss": lowest, "greatest_loss": highest, "kl_budget": cost / count}
    return RiskCertificate(risk, kind, delta, mean, count, risk >= trivial, guarantee, terms, model)
