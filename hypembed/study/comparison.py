"""Training several spaces on one graph, over several seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Unpack

import numpy as np

from hypembed.errors import InputError, check_count
from hypembed.evaluation.ranking import Ranking
from hypembed.graphs import GraphLike, as_graph
from hypembed.machine import map_on_threads
from hypembed.problem import ProblemOptions
from hypembed.progress import progress_bar
from hypembed.results import Result
from hypembed.spaces import Factor, Radius, Space, SpaceLike
from hypembed.study.protocols import choose_protocol, make_trial
from hypembed.study.verdict import complexity, tied_with_top
from hypembed.training.defaults import default_epochs

DEFAULT_SPACES = ("E2", "H2", "E5", "H5")

_POSITIVES_A_RUN = 1_000_000
_NEGATIVES = 10
_MOST_SEEDS = 1000


@dataclass(frozen=True)
class SpaceScores(Result):
    """One space's means over the seeds, with the MAP of each seed and their standard deviation."""

    space: str
    map: float
    map_deviation: float | None
    mean_rank: float
    hits_at_10: float
    auc: float
    seconds: float
    maps: list[float]


@dataclass(frozen=True)
class Comparison(Result):
    """The scores of each space under `protocol`, which was chosen for `reason`.

    `tied` holds the top scorer by MAP and every space that is not shown to be worse. `best` is the
    simplest of those.
    """

    protocol: str
    reason: str
    seeds: list[int]
    epochs: int
    results: list[SpaceScores]
    tied: list[str]
    best: str


def compare(
    graph: GraphLike,
    spaces: str | Sequence[SpaceLike] = DEFAULT_SPACES,
    *,
    protocol: str | None = None,
    held_out: float = 0.1,
    seeds: int = 5,
    seed: int = 0,
    epochs: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Unpack[ProblemOptions],
) -> Comparison:
    """Train each space with each seed, and score all under one protocol.

    For a given seed, every space gets the same split, the same tuples and the same queries.

    Args:
        graph: The graph.
        spaces: The spaces, in a sequence or joined by commas.
        protocol: "links" scores held-out edges, and "reconstruction" the training edges. The
            default is "links" if enough edges can be held out.
        held_out: The share of the edges that "links" holds out.
        seeds: How many seeds to run.
        seed: The first of them.
        epochs: Of each run. The default gives about a million positives.
        threads: How many runs go at once. Each has one thread, so results do not depend on this.
        progress: Whether to show a bar. By default, only a terminal gets one.
        options: Those of `Problem`. To be quick, the default here is 10 negatives.
    """
    graph, named = as_graph(graph), _named_spaces(spaces, options.pop("radius", None))
    if not isinstance(options.get("samples"), Real | None):
        raise InputError("a comparison draws each seed's sample itself: give a number of samples")
    if options.get("negatives") is None:
        options["negatives"] = _NEGATIVES
    first = check_count("seed", seed, least=0)
    seed_list = list(range(first, first + check_count("seeds", seeds, most=_MOST_SEEDS)))
    protocol, reason = choose_protocol(graph, protocol, held_out)
    epochs = default_epochs(graph, _POSITIVES_A_RUN) if epochs is None else epochs
    trials = [make_trial(graph, protocol, held_out, seed) for seed in seed_list]

    runs: dict[str, list[tuple[Ranking, float]]] = {label: [] for label in named}
    tasks = [(label, trial) for label in named for trial in trials]
    outcomes = map_on_threads(
        lambda task: task[1].run(named[task[0]], epochs, options), tasks, threads
    )
    with progress_bar("comparing", len(tasks), progress) as advance:
        for (label, _), outcome in zip(tasks, outcomes, strict=True):
            runs[label].append(outcome)
            advance(1)

    results = [_averaged(label, runs[label]) for label in named]
    tied = tied_with_top({result.space: result.maps for result in results})
    best = min(tied, key=lambda label: complexity(named[label]))
    return Comparison(protocol, reason, seed_list, int(epochs), results, tied, best)


def _named_spaces(spaces: str | Sequence[SpaceLike], radius: Radius | None) -> dict[str, Space]:
    """Each space under the name that the caller gave it, checked before anything is trained."""
    named = {}
    listed = spaces.split(",") if isinstance(spaces, str) else spaces
    for given in [listed] if isinstance(listed, Space | Factor) else listed:
        space = Space(given, radius)
        space.check_accurate()
        label = given.strip().upper().replace("X", "x") if isinstance(given, str) else str(space)
        if label in named:
            raise InputError(
                f"the space {label} is listed twice: list each once, and compare radii in two calls"
            )
        named[label] = space
    if not named:
        raise InputError("there is no space to compare: list some, such as E2,H2")
    return named


def _averaged(label: str, runs: list[tuple[Ranking, float]]) -> SpaceScores:
    maps = [ranking.map for ranking, _ in runs]
    means = {
        key: float(np.mean([ranking[key] for ranking, _ in runs]))
        for key in ("map", "mean_rank", "hits_at_10", "auc")
    }
    return SpaceScores(
        space=label,
        map_deviation=float(np.std(maps, ddof=1)) if len(maps) > 1 else None,
        seconds=float(np.mean([seconds for _, seconds in runs])),
        maps=maps,
        **means,
    )
