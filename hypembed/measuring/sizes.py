"""How many samples a learner really needs to reach a target."""

from typing import Unpack

from hypembed.bounds.calculator import DEFAULT_EXCESS
from hypembed.bounds.statistics import quick_bayes_risk
from hypembed.geometry import SpaceLike
from hypembed.learners.registry import make_learner
from hypembed.measuring.campaign import RunOptions, run_campaign
from hypembed.measuring.results import MeasuredSize, in_words, shared_fields
from hypembed.measuring.runs import Recipe
from hypembed.models.learner import Learner
from hypembed.problem.problem import ProblemOptions
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError, check_finite, check_positive
from hypembed.support.options import options_of, spelt_out, without_none
from hypembed.support.wording import format_down, format_up


class MeasuringOptions(ProblemOptions, RunOptions, total=False):
    epochs: int | None
    rate: float | None


@spelt_out
def measure_samples(
    graph: GraphLike,
    space: SpaceLike | Learner,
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
        space: The space, such as "H5". It and the options of `Problem` describe the problem. The
            ramp loss is trained as the hinge.
        excess: The target is a risk this far above the learner's own on unlimited data: 0.1.
        map: In place of `excess`, the target is this MAP on the graph's own edges.
        delta: The share of runs that may miss the target.
        seed: Fixes every run.
        epochs: Of each run, as `fit` takes it. So is `rate`.
        threads: How many runs go at once. With `executor`, `cluster` and `store`, as for `Sweep`.
    """
    goal = _checked_goal(excess, map)
    graph, recipe = as_graph(graph), recipe_of([space], options, by_map=map is not None)
    (learner,), sign = recipe.learners, -1.0 if recipe.by_map else 1.0
    outcome = run_campaign(
        graph,
        recipe,
        lambda scores: sign * scores[0],
        lambda level: -goal if recipe.by_map else level + goal,
        delta,
        seed,
        options_of(RunOptions, options),
    )
    task, score = recipe.task(graph, learner), recipe.score_name(graph)
    fields = shared_fields(outcome, task, delta, sign)
    aim, remedy = f"reach a MAP of {format_down(goal)}", "Lower the target, or try another space."
    if not recipe.by_map:
        risk = "risk" if score == "risk" else "loss on a fixed test sample"
        aim, remedy = (
            f"bring its {risk} down to {format_up(outcome.target)}",
            "Raise the excess, or the epochs.",
        )
    words = in_words(outcome, delta, learner.label, aim, remedy)
    return MeasuredSize(
        space=learner.label,
        score=score,
        target=sign * outcome.target,
        bayes_risk=None if recipe.by_map else quick_bayes_risk(task),
        guarantee=f"{words} With unlimited data it reaches {fields['level']:.4g} on average.",
        **fields,
    )


def recipe_of(
    spaces: list[SpaceLike | Learner], options: MeasuringOptions, *, by_map: bool = False
) -> Recipe:
    given = without_none(options)
    radius, rate = given.pop("radius", None), given.get("rate")
    learners = tuple(
        one if isinstance(one, Learner) else make_learner(one, radius, rate) for one in spaces
    )
    return Recipe(learners, options_of(ProblemOptions, given), given.get("epochs"), by_map)


def _checked_goal(excess: float | None, least_map: float | None) -> float:
    if least_map is None:
        return check_positive("the target excess", DEFAULT_EXCESS if excess is None else excess)
    if excess is not None:
        raise InputError("excess and map are two kinds of target: give only one")
    if not 0 < check_finite("the target MAP", least_map) <= 1:
        raise InputError(f"the target MAP must be above 0 and at most 1, not {least_map:g}")
    return float(least_map)
