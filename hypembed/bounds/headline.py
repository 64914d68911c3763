"""Which claim an answer leads with, and the sample size that is enough in every space."""

from collections.abc import Mapping
from dataclasses import dataclass

from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.graph_recovery import OWN_LEVEL, RECOVER_THEN_FIT, GraphRecovery
from hypembed.bounds.theorems.relative import COUNTED_MINIMISER, Relative
from hypembed.bounds.theorems.spanning_tree import SpanningTree
from hypembed.bounds.theorems.theorem import BAYES_RISK, BEST_IN_BALL, MINIMISER, Theorem
from hypembed.support.results import Result
from hypembed.support.wording import confidence, format_up

# The learners that run come first, since nobody can be sure of finding a minimiser.
_LEARNERS = (SpanningTree.learner, RECOVER_THEN_FIT, COUNTED_MINIMISER, MINIMISER)
_BRIEFLY = {
    SpanningTree.learner: "learn_tree",
    RECOVER_THEN_FIT: "recover_graph, then fit",
    COUNTED_MINIMISER: "exact minimiser on the counts",
    MINIMISER: "exact minimiser",
    BAYES_RISK: "Bayes risk",
    BEST_IN_BALL: "best in the ball",
    OWN_LEVEL: "own level on unlimited data",
}


def briefly(part: str) -> str:
    """A bound's learner or reference in a few words, for a table or a legend."""
    return _BRIEFLY.get(part, part)


def leading(
    theorems: Mapping[str, Theorem], figures: Mapping[str, float], *, one_outcome: bool = False
) -> str | None:
    """The name of the bound that leads an answer, of those that have a figure.

    Bounds for different learners, or above different references, make different claims, and
    their figures cannot be ranked. So the claim is chosen first, and then its least figure. With
    `one_outcome`, all the figures are for the same outcome, and the references play no part.
    """

    def place(name: str) -> tuple[int, bool, float]:
        learner, reference = theorems[name].learner, theorems[name].reference
        rank = _LEARNERS.index(learner) if learner in _LEARNERS else len(_LEARNERS)
        return rank, not one_outcome and reference != BAYES_RISK, figures[name]

    return min(figures, key=place, default=None)


@dataclass(frozen=True)
class Enough(Result):
    """A proved sample size that no space or radius enters. It holds for all larger ones too.

    Attributes:
        theorem: "graph_recovery" or "relative".
        min_count: The cut t. At this size, the learner keeps the pairs that are the positive of
            at least so many samples.
        exact: Whether the learner then has the whole graph, as it has if there are no weights.
        risk_factor: Under "relative", no model's risk is above this times its loss on the counts.
        guarantee: What is proved, in words.
    """

    theorem: str
    samples: int
    min_count: int
    exact: bool
    risk_factor: float | None
    delta: float
    guarantee: str


def enough_samples(setting: Setting, delta: float, risk_factor: float = 2.0) -> Enough | None:
    """By graph recovery, or for a weighted graph by the relative bound where that applies."""
    try:
        recovery = GraphRecovery(setting)
    except NotApplicableError:
        return None
    if recovery.weighted and (relative := _enough_for_weights(setting, delta, risk_factor)):
        return relative
    if (samples := recovery.samples_for_edges(delta)) is None:
        return None
    cut = recovery.separation.cut(samples)
    outcome = "so training on them is as good as training on unlimited data"
    if recovery.weighted:
        outcome = "though nothing is proved of their weights"
    # Under noise a non-edge too is drawn again and again, if the sample is large enough.
    rising = " (t grows with the sample)" if setting.law.noise else ""
    guarantee = (
        f"{_opening(samples, delta)} the pairs seen as a positive at least t = {cut:,} "
        f"{'time' if cut == 1 else 'times'}{rising} are exactly the graph's edges, {outcome}."
    )
    return Enough(recovery.name, samples, cut, not recovery.weighted, None, delta, guarantee)


def _enough_for_weights(setting: Setting, delta: float, risk_factor: float) -> Enough | None:
    try:
        samples = Relative(setting).samples_for_every_model(1 - 1 / risk_factor, delta)
    except NotApplicableError:
        return None
    if samples is None:
        return None
    guarantee = (
        f"{_opening(samples, delta)} every edge is then seen as a positive (t = 1), and no model's "
        f"risk is above {format_up(risk_factor)} times its loss on the edges weighted by their "
        "counts."
    )
    return Enough(Relative.name, samples, 1, False, risk_factor, delta, guarantee)


def _opening(samples: int, delta: float) -> str:
    return f"{confidence(delta)}, {format_up(samples)} samples or more are enough, in any space:"
