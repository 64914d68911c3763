"""From how many samples training in one space really beats training in another."""

import math
from typing import Unpack

from hypembed.bounds.crossing import hyperbolic_rival, warn_of_unequal_sizes
from hypembed.bounds.floors import flat_floor
from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.statistics import quick_bayes_risk
from hypembed.geometry import Euclidean, Space, SpaceLike
from hypembed.measuring.campaign import RunOptions, run_campaign
from hypembed.measuring.results import MeasuredCrossover, in_words, shared_fields
from hypembed.measuring.sizes import MeasuringOptions, recipe_of
from hypembed.problem.problem import Task
from hypembed.readers import GraphLike, as_graph
from hypembed.support.options import options_of, spelt_out
from hypembed.support.wording import format_down, format_up


@spelt_out
def measure_crossover(
    graph: GraphLike,
    space: SpaceLike | None = None,
    *,
    against: SpaceLike | None = None,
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
    graph, sides = as_graph(graph), both_sides(space, against)
    warn_of_unequal_sizes(*map(Space, sides))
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
    (first, second), score = (one.label for one in recipe.learners), recipe.score_name(graph)
    task, levels = (
        recipe.task(graph, recipe.learners[0]),
        outcome.by_learner[None].mean(axis=0).tolist(),
    )
    bayes, floor = quick_bayes_risk(task), _floor(task, Space(sides[1]))
    remedy = f"It may never beat {second} on this graph."
    risk = "risks" if score == "risk" else "losses on a fixed test sample"
    sentences = [
        in_words(outcome, delta, first, f"beat {second}", remedy),
        f"With unlimited data their mean {risk} are {levels[0]:.4g} and {levels[1]:.4g}.",
    ]
    best = rounded_up(min(rows[:, 0].min() for rows in outcome.by_learner.values())) - (
        bayes or 0.0
    )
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
        guarantee=" ".join(sentences),
        against=second,
        levels=(levels[0], levels[1]),
        floor=floor,
        below_floor=below_floor,
        **shared_fields(outcome, task, delta),
    )


def both_sides(space: SpaceLike | None, against: SpaceLike | None) -> tuple[SpaceLike, SpaceLike]:
    """The two spaces, with one that is not given made as large as the other."""
    space = hyperbolic_rival(against) if space is None else space
    if against is None:
        given = Space(space)
        against = given.with_factors([Euclidean(given.geometry.dimension)])
    return space, against


def _floor(task: Task, flat: Space) -> float | None:
    try:
        return flat_floor(task.graph, task.loss, task.law, flat).excess or None
    except NotApplicableError:
        return None
