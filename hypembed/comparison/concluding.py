"""From a finished contest to its `Comparison`."""

from functools import partial
from typing import Any

from hypembed.comparison import sentences
from hypembed.comparison.contest import Contest
from hypembed.comparison.entries import (
    Field,
    family,
)
from hypembed.comparison.findings import BaselineScores, Comparison, SpaceScores
from hypembed.comparison.forecast import forecast, forecast_in_words
from hypembed.comparison.gains import Entry, find_gains
from hypembed.comparison.hints import hints
from hypembed.comparison.jobs import first_model, refit
from hypembed.comparison.protocols.classes import ClassRound
from hypembed.comparison.protocols.round import Round
from hypembed.comparison.rows import baseline_rows, space_rows
from hypembed.comparison.verdict import Verdict, judge
from hypembed.graphs.statistics import graph_signs
from hypembed.learners.registry import rules_for
from hypembed.learners.rules.rule import RuleLearner
from hypembed.support.version import library_versions


def judged(
    first: Round, contest: Contest, tried: int
) -> tuple[list[SpaceScores], list[BaselineScores], Verdict]:
    results = space_rows(contest.learners, contest.outcomes, first.metric, tried)
    baselines = baseline_rows(rules_for(first.data()), contest.rule_scores, first.metric)
    return results, baselines, judge(contest.learners, results, baselines, first.metric, tried)


def concluded(
    first: Round, reason: str, field: Field, contest: Contest, settings: dict[str, Any]
) -> Comparison:
    metric, learners, outcomes = first.metric, contest.learners, contest.outcomes
    rules = rules_for(first.data())
    results, baselines, verdict = judged(first, contest, field.size)
    best = verdict.best
    best_learner = learners[results.index(best)]
    entries = list(map(Entry, [*learners, *rules], [*results, *baselines]))
    tested = {learner.label for learner in learners}
    untested = [learner for learner in field.learners if learner.label not in tested]
    found = find_gains(entries, first.guess, metric, best.dimension, untested)
    attribution = found.attributions.get(family(best_learner))
    gains, words = None, sentences.verdict_in_words(verdict, attribution, metric, first.repeat)
    has_features = first.graph.attributes.features is not None
    if isinstance(first, ClassRound) or (first.takes_features and has_features):
        gains, words = found, sentences.gains_in_words(found, verdict, metric, first.repeat)
    evidence = {} if gains is None else gains.by_name()
    models = {
        learner.label: first_model(first, learner, runs[0])
        for learner, runs in zip(learners, outcomes, strict=True)
    }
    strongest = rules[baselines.index(verdict.rule)]
    # A table of counts can win a test on samples, but is of no use beyond the pairs that it saw.
    is_table = isinstance(strongest, RuleLearner) and not strongest.rule.generalises
    rule_wins = verdict.outcome == "baseline" and not is_table
    winner = strongest if rule_wins else best_learner
    whole = first.edges.whole()
    curves = sum(len(run["curve"]) > 1 for run in outcomes[results.index(best)])
    doubled = forecast(best, metric, curves)
    needed = (
        sentences.data_needed(best, metric, first.unit, curves, first.repeat),
        first.curve_remark,
        None if doubled is None else forecast_in_words(doubled, best, metric, first.unit),
        first.provable_size(best_learner),
    )
    unseen = first.unseen_links()
    the_test = (
        f"The {first.name} test asks {first.question}.",
        reason,
        first.describe(),
        sentences.left_out(unseen),
        first.sampling_remark(),
    )
    return Comparison(
        verdict=words,
        outcome=verdict.outcome,
        cause=None if attribution is None else attribution.cause,
        graph_adds=evidence["graph"].answer if "graph" in evidence else None,
        features_add=evidence["features"].answer if "features" in evidence else None,
        curvature_adds=None if gains is None else gains.curvature_adds,
        gains=evidence,
        beats_guessing=None if gains is None else gains.beats_guessing,
        best=best.space,
        strongest_baseline=verdict.rule.baseline,
        tied=verdict.tied,
        above_baselines=verdict.above,
        protocol=first.name,
        reason=" ".join(filter(None, the_test)),
        cut_offs=first.cut_offs(),
        unseen_links=unseen,
        metric=metric.key,
        unit=first.unit,
        results=results,
        dropped=contest.dropped,
        baselines=baselines,
        data_needed=" ".join(filter(None, needed)),
        forecast=doubled,
        guarantee=first.guarantee(best.space, best.certificate),
        hints=hints(first, contest.entered, verdict, attribution),
        signs=graph_signs(whole, first.seed),
        settings=settings,
        versions=library_versions("numba"),
        graph=whole,
        models=models,
        winner=winner.label,
        _refit=partial(refit, first, winner, models[best.space], best.tuned),
    )
