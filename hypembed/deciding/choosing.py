"""How many samples are enough, which level each space then reaches, and so which to use."""

from collections.abc import Sequence
from typing import Unpack

from hypembed.bounds import Enough, sample_complexity
from hypembed.bounds.setting import common_radius, make_setting
from hypembed.comparison.significance import is_ahead
from hypembed.deciding.levels import (
    caveats,
    front_runners,
    levels_in_words,
    measure_levels,
    why_tied,
)
from hypembed.deciding.results import Effort, Level, SpaceChoice
from hypembed.geometry import Space, SpaceLike
from hypembed.models.placement import Placement
from hypembed.problem.problem import ProblemOptions
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError
from hypembed.support.options import options_of, spelt_out
from hypembed.training.learner import EmbeddingLearner

# A lead in MAP below this is not worth a sentence.
_LEAST_MAP_LEAD = 0.01
NOTHING_PROVED = (
    "Proved: no size, since no count tells this graph's rarest edge from a non-edge at this noise."
)


class ChoosingOptions(ProblemOptions, Effort, total=False):
    pass


@spelt_out
def choose_space(
    graph: GraphLike,
    spaces: str | Sequence[SpaceLike],
    *,
    excess: float | None = None,
    delta: float = 0.05,
    witness: Placement | None = None,
    **options: Unpack[ChoosingOptions],
) -> SpaceChoice:
    """Prove how many samples are enough, train in each space, and say which to use.

    From the proved size on, the samples give the graph back. So the spaces differ only in the
    level that they reach on it, which is measured.

    Args:
        graph: Any graph.
        spaces: Two or more, such as "E5,H5,E4+pop". The options of `Problem` say the rest. Unless
            `radius` is given, all take the least of their own. The ramp is trained as the hinge.
        excess, delta, witness: As for `sample_complexity`.
        seeds: How many runs each space gets: 4.
        epochs: Of each run, as `fit` takes it.
        seed: Fixes every run.
        threads: How many runs go at once: by default one a core.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    graph, problem = as_graph(graph), options_of(ProblemOptions, options)
    if problem.get("samples") is not None:
        raise InputError("the number of samples is what is sought here: drop `samples`")
    named = [one.strip() for one in spaces.split(",")] if isinstance(spaces, str) else spaces
    if problem.get("radius") is None:
        problem["radius"] = common_radius(map(Space, named))
    learners = [EmbeddingLearner.of(one, problem["radius"]) for one in named]
    if len({one.label for one in learners}) < max(len(learners), 2):
        raise InputError("a choice takes two or more spaces, each named once, such as E5,H5")
    sizes = {
        one.label: sample_complexity(
            make_setting(graph, one.space, witness, problem), excess=excess, delta=delta
        )
        for one in learners
    }
    first = sizes[learners[0].label]
    levels = measure_levels(graph, learners, problem, delta, options_of(Effort, options))
    best, *tied = front_runners(levels)
    answer = (
        NOTHING_PROVED if first.proved is None else proved_in_words(first.proved),
        levels_in_words(levels, first.problem["loss"]),
        _advice(best, tied, levels) + _unequal_sizes(learners),
    )
    return SpaceChoice(
        answer,
        best.space,
        [one.space for one in tied],
        first.proved,
        {one.space: one for one in levels},
        sizes,
        tuple(caveats(levels)),
    )


def proved_in_words(proved: Enough) -> str:
    return f"Proved: {proved.guarantee[0].lower()}{proved.guarantee[1:]}"


def _advice(best: Level, tied: list[Level], levels: Sequence[Level]) -> str:
    if tied:
        names = " or ".join(map(_explained, (best, *tied)))
        advice = f"So use {names}: {why_tied([best, *tied])}."
    else:
        advice = (
            f"So use {_explained(best)}: it needs no more samples than the others, and its risk "
            "is the least, by more than the runs vary."
        )
    ranker = max(levels, key=lambda one: one.map)
    if ranker.map - best.map >= _LEAST_MAP_LEAD and is_ahead(ranker.maps, best.maps):
        return f"{advice} But to rank a node's neighbours, use {ranker.space}: its MAP is higher."
    return advice


def _explained(level: Level) -> str:
    """The papers know no popularity, so their readers are told what it is."""
    title = level.title.replace("with popularity", "with a learnt bias for each node's popularity")
    return f"{level.space} ({title})"


def _unequal_sizes(learners: Sequence[EmbeddingLearner]) -> str:
    if len({one.dimension for one in learners}) == 1:
        return ""
    sizes = ", ".join(f"{one.label} has {one.dimension:,}" for one in learners)
    return f" The spaces differ in their numbers a node, which favours the larger: {sizes}."
