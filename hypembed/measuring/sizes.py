"""How many samples a learner really needs: to reach a target, or to beat another learner."""

import math
from typing import Unpack

from hypembed.bounds.calculator import DEFAULT_EXCESS
from hypembed.bounds.crossing import hyperbolic_rival, warn_of_unequal_sizes
from hypembed.bounds.floors import flat_floor
from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.statistics import quick_bayes_risk
from hypembed.geometry import Euclidean, Space
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.measuring.campaign import Recipe, RunOptions, run_campaign
from hypembed.measuring.results import MeasuredCrossover, MeasuredSize, in_words, shared_fields
from hypembed.problem.problem import ProblemOptions, Task
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError, check_finite, check_positive
from hypembed.support.options import options_of, spelt_out, without_none
from hypembed.support.wording import format_down, format_up


class MeasuringOptions(ProblemOptions, RunOptions, total=False):
    epochs: int | None
    rate: float | None
    recover: bool | None


@spelt_out
def measure_samples(
    graph: GraphLike,
    space: LearnerLike,
    *,
    excess: float | None = None,
    map: float | None = None,
    delta: float = 0.05,
    seed: int = 0,
    **options: Unpack[MeasuringOptions],
) -> MeasuredSize:
    """Find, by training again and again, a sample size at which `fit` reaches a target.

    It takes about 120 runs, each as long as one `fit`, and says how long that is before it goes on.

    Args:
        graph: The graph whose pairs are drawn.
        space: A space such as "H5", or any learner. It and the options of `Problem` describe the
            problem. The ramp loss is trained as the hinge. A learner that only ranks needs `map`.
            The defaults are `Problem`'s, also in wide flat space, where `fit` has others.
        excess: The target is a risk this far above the learner's own on unlimited data: 0.1.
        map: In place of `excess`, the target is this MAP on the graph's own edges.
        delta: The share of runs that may miss the target.
        seed: Fixes every run.
        recover: By default a run keeps the sample's frequent pairs, and trains on that graph, as
            the proved size assumes. With false it trains on the fixed tuples.
        epochs: Of each run, as `fit` takes it. So is `rate`.
        threads: How many runs go at once. With `executor`, `cluster` and `store`, as for `Sweep`.
    """
    goal = _checked_goal(excess, map)
    graph = as_graph(graph)
    recipe = recipe_of([space], options, by_map=map is not None)
    (learner,) = recipe.learners
    sign = -1.0 if recipe.by_map else 1.0
    outcome = run_campaign(
        graph,
        recipe,
        lambda scores: sign * scores[0],
        lambda level: -goal if recipe.by_map else level + goal,
        delta,
        seed,
        options_of(RunOptions, options),
    )
    task = recipe.task(graph, learner)
    score = recipe.score_name(graph)
    fields = shared_fields(outcome, task, delta, sign)
    aim = f"reach a MAP of {format_down(goal)}"
    remedy = "Lower the target, or try another space."
    if not recipe.by_map:
        risk = "risk" if score == "risk" else "loss on a fixed test sample"
        aim = f"bring its {risk} down to {format_up(outcome.target)}"
        remedy = "Raise the excess, or the epochs."
    words = in_words(outcome, delta, learner.label, aim, remedy)
    return MeasuredSize(
        space=learner.label,
        score=score,
        target=sign * outcome.target,
        bayes_risk=None if recipe.by_map else quick_bayes_risk(task),
        recovered=recipe.recovers,
        guarantee=f"{words} With unlimited data it reaches {fields['level']:.4g} on average."
        + _what_was_trained_on(recipe),
        **fields,
    )


def recipe_of(
    spaces: list[LearnerLike], options: MeasuringOptions, *, by_map: bool = False
) -> Recipe:
    given = without_none(options)
    radius, rate = given.pop("radius", None), given.get("rate")
    learners = tuple(make_learner(one, radius, rate) for one in spaces)
    problem, recover = options_of(ProblemOptions, given), given.get("recover", True)
    return Recipe(learners, problem, given.get("epochs"), by_map, recover)


def _what_was_trained_on(recipe: Recipe) -> str:
    return " Each run recovers the graph from its sample, then trains." if recipe.recovers else ""


def _checked_goal(excess: float | None, least_map: float | None) -> float:
    if least_map is None:
        return check_positive("the target excess", DEFAULT_EXCESS if excess is None else excess)
    if excess is not None:
        raise InputError("`excess` and `map` are two kinds of target: give only one")
    if not 0 < check_finite("the target MAP", least_map) <= 1:
        raise InputError(f"the target MAP must be above 0 and at most 1, not {least_map:g}")
    return float(least_map)


@spelt_out
def measure_crossover(
    graph: GraphLike,
    space: LearnerLike | None = None,
    *,
    against: LearnerLike | None = None,
    delta: float = 0.05,
    seed: int = 0,
    **options: Unpack[MeasuringOptions],
) -> MeasuredCrossover:
    """Find, by training both, a sample size at which `space` has less risk than `against`.

    Each run trains both on one sample. Unless a loss is given, they are trained on the hinge and
    scored by the ramp, under the noisy law, as in `crossover`. For the rest, see
    `measure_samples`.

    Args:
        graph: Any graph.
        space: By default H2, or the hyperbolic space of the flat one's dimension.
        against: By default, the Euclidean space of the same dimension, with popularity if `space`
            has it.
    """
    graph = as_graph(graph)
    sides = both_sides(space, against)
    own_space, other_space = (make_learner(side).space for side in sides)
    if own_space is not None and other_space is not None:
        warn_of_unequal_sizes(own_space, other_space)
    if options.get("loss") is None:
        options["loss"] = "ramp"
        if options.get("law") is None and options.get("power") is None:
            options["law"] = "noisy"
    recipe = recipe_of([*sides], options)
    outcome = run_campaign(
        graph,
        recipe,
        lambda scores: scores[0] - scores[1],
        lambda _: math.nextafter(0, -1),  # A tie is a miss.
        delta,
        seed,
        options_of(RunOptions, options),
    )
    first, second = (one.label for one in recipe.learners)
    score = recipe.score_name(graph)
    task = recipe.task(graph, recipe.learners[0])
    levels = outcome.by_learner[None].mean(axis=0).tolist()
    bayes = quick_bayes_risk(task)
    floor = None if other_space is None else _floor(task, other_space)
    remedy = f"It may never beat {second} on this graph."
    risk = "risks" if score == "risk" else "losses on a fixed test sample"
    sentences = [
        in_words(outcome, delta, first, f"beat {second}", remedy),
        f"With unlimited data their mean {risk} are {levels[0]:.4g} and {levels[1]:.4g}.",
    ]
    least_risk = min(rows[:, 0].min() for rows in outcome.by_learner.values())
    best = rounded_up(least_risk) - (bayes or 0.0)
    below_floor = score == "risk" and floor is not None and best < floor
    if below_floor:
        sentences.append(
            f"The best {first} model of these runs is {format_up(best)} above the Bayes risk. No "
            f"embedding in {second} gets below {format_down(floor or 0)}, so it beats them all."
        )
    return MeasuredCrossover(
        space=first,
        score=score,
        target=0.0,
        bayes_risk=bayes,
        recovered=recipe.recovers,
        guarantee=" ".join(sentences) + _what_was_trained_on(recipe),
        against=second,
        levels=(levels[0], levels[1]),
        floor=floor,
        below_floor=below_floor,
        **shared_fields(outcome, task, delta),
    )


def both_sides(
    space: LearnerLike | None, against: LearnerLike | None
) -> tuple[LearnerLike, LearnerLike]:
    """The two sides, with one that is not given made as large as the other."""
    if space is None:
        space = hyperbolic_rival(None if against is None else _space_of(against))
    if against is None:
        given = _space_of(space)
        against = given.with_factors([Euclidean(given.geometry.dimension)])
    return space, against


def _space_of(given: LearnerLike) -> Space:
    learner = make_learner(given)
    if learner.space is None:
        raise InputError(f"{learner.label} has no space to match: give both `space` and `against`")
    return learner.space


def _floor(task: Task, flat: Space) -> float | None:
    try:
        return flat_floor(task.graph, task.loss, task.law, flat).excess or None
    except NotApplicableError:
        return None
