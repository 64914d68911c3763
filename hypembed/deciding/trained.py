"""A contest that no floor decides: both sides are trained, and the graph's recovery sets M."""

from hypembed.bounds import Crossover, Enough, PlaneBias
from hypembed.bounds.calculator import context
from hypembed.bounds.headline import enough_samples
from hypembed.bounds.setting import Setting
from hypembed.deciding.choosing import NOTHING_PROVED, proved_in_words
from hypembed.deciding.levels import (
    caveats,
    front_runners,
    levels_in_words,
    measure_levels,
    why_tied,
)
from hypembed.deciding.results import Beaten, Contest, Effort, Level
from hypembed.geometry import Space
from hypembed.problem.problem import ProblemOptions
from hypembed.support.errors import InputError
from hypembed.support.wording import format_down, format_up
from hypembed.training.learner import EmbeddingLearner

# The relative bound is asked for no looser a factor than this.
_MOST_RISK_FACTOR = 2.0


def decide_by_training(proof: Crossover, setting: Setting, flat: Space, effort: Effort) -> Contest:
    """`setting` is the hyperbolic side's. The flat side gets its loss and law."""
    options = ProblemOptions(loss=setting.loss, law=setting.law)
    learners = [EmbeddingLearner.of(one) for one in (setting.space, flat)]
    if learners[0].label == learners[1].label:
        raise InputError(f"both sides are {flat}: give another `space`, or another `against`")
    graph = setting.require_witnesses().graph
    own, rival = levels = measure_levels(graph, learners, options, proof.delta, effort)
    best, *tied = front_runners(levels)
    wins = best is own and not tied
    factor = _risk_factor(own, rival) if wins else _MOST_RISK_FACTOR
    proved = enough_samples(setting, proof.delta, factor)
    parts = dict(vars(proof))
    beats: Beaten | None = None
    if not wins:
        outcome = _no_win(own, rival, [best, *tied])
    else:
        floor = _floor_above(own, proof.plane)
        beats = "the trained flat model" if floor is None else "every flat embedding"
        outcome = _win(own, rival, proved, floor)
        if proved is not None and proved.exact:
            reasons = {name: why for name, why in proof.reasons.items() if name != proved.theorem}
            sizes = proof.samples | {proved.theorem: proved.samples}
            parts |= {"best": proved.theorem, "samples": sizes, "reasons": reasons}
    answer = (
        outcome,
        NOTHING_PROVED if proved is None else proved_in_words(proved),
        levels_in_words(levels, "ramp"),
    )
    parts["problem"], parts["assumed"] = context(setting, "samples")
    parts |= {"guarantee": " ".join(answer), "remarks": tuple(caveats(levels))}
    return Contest(
        **parts,
        answer=answer,
        against=rival.space,
        winner=None if tied else best.space,
        beats=beats,
        proved=proved,
        measured_levels={one.space: one for one in levels},
    )


def _risk_factor(own: Level, rival: Level) -> float:
    """How many times its level the winner's risk may be, and still be below the rival's."""
    if rival.risk >= _MOST_RISK_FACTOR * own.risk:
        return _MOST_RISK_FACTOR
    return float(format_down(rival.risk / own.risk))


def _floor_above(own: Level, plane: PlaneBias | None) -> float | None:
    """The least risk of any flat embedding, if every run of the winner stayed below that."""
    if plane is None or not plane.excess or own.risk_bound >= plane.bayes_risk + plane.excess:
        return None
    return plane.bayes_risk + plane.excess


def _win(own: Level, rival: Level, proved: Enough | None, floor: float | None) -> str:
    beaten = f"the trained flat model in {rival.space}"
    scope = "A better flat embedding than training found is not ruled out."
    if floor is not None:
        beaten = f"every flat embedding in {rival.space}"
        scope = (
            f"No run's risk was above {format_up(own.risk_bound)}, and a floor proves that no "
            f"flat one is below {format_down(floor)}."
        )
    if proved is not None and proved.exact:
        return (
            f"From {format_up(proved.samples)} samples on, {own.space} beats {beaten}: the size "
            f"is proved, and the level of {own.space} is measured. {scope}"
        )
    if proved is not None and proved.risk_factor is not None:
        return (
            f"From {format_up(proved.samples)} samples on, {own.space} beats {beaten}, if it fits "
            f"the samples' counts as well as it fitted the true weights. {scope}"
        )
    return (
        f"With unlimited data, {own.space} beats {beaten}. No size is proved for that: "
        f"`measure_crossover` finds one. {scope}"
    )


def _no_win(own: Level, rival: Level, front: list[Level]) -> str:
    if len(front) > 1:
        return f"{own.space} and {rival.space} tie, so no crossover is found: {why_tied(front)}."
    return (
        f"Flat space wins, so no crossover is found: even with unlimited data, the trained flat "
        f"model in {rival.space} has less risk than the one in {own.space}."
    )
