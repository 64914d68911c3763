"""The learners that have a name. A new one needs a file of its own, and a line here."""

from typing import TypeAlias

from hypembed.geometry import Radius, SpaceLike
from hypembed.learners.blend.learner import BlendLearner
from hypembed.learners.classes import CLASS_BASELINES, ClassLearner, Smoothed
from hypembed.learners.networks.learner import NetworkLearner, names_network
from hypembed.learners.recovery import PREFIX, RecoveringLearner
from hypembed.learners.rules.closeness import (
    AdamicAdar,
    CommonNeighbors,
    Hops,
    PageRank,
    ResourceAllocation,
)
from hypembed.learners.rules.degree import Degree, Recent, Transitivity
from hypembed.learners.rules.lookup import Counts, Detour
from hypembed.learners.rules.rule import Rule, RuleLearner
from hypembed.learners.rules.similarity import Cosine, SmoothedCosine
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.support.errors import InputError
from hypembed.training.learner import EmbeddingLearner
from hypembed.trees.learner import learn_from_counts

LearnerLike: TypeAlias = SpaceLike | Learner | type[Rule]
"""A space, a name such as "blend" or "adamic_adar", a `Learner` or a subclass of `Rule`."""


class SpanningTreeLearner(Learner):
    """Keeps the spanning tree that was seen most often, and builds it in the hyperbolic plane."""

    label = "tree"
    title = "a spanning tree in the hyperbolic plane"
    dimension = 2

    def learn(self, data: TrainingData) -> Scorer:
        seen = data.task.observed(data.sample) if data.direct is None else data.direct
        return learn_from_counts(seen)


RULES: list[type[Rule]] = [
    Degree,
    Recent,
    Transitivity,
    Counts,
    CommonNeighbors,
    AdamicAdar,
    ResourceAllocation,
    PageRank,
    Hops,
    Detour,
    Cosine,
    SmoothedCosine,
]
"""Every comparison scores each of these that suits its data. Of equals, the first is named."""

NAMED_LEARNERS: list[Learner] = [
    SpanningTreeLearner(),
    BlendLearner(),
    Smoothed(),
    *map(RuleLearner, RULES),
    *CLASS_BASELINES,
]
"""Their labels go wherever a space's notation does."""


def make_learner(
    given: LearnerLike, radius: Radius | None = None, rate: float | None = None
) -> Learner:
    """The learner itself, the one with this name, or the one that embeds in this space."""
    if isinstance(given, Learner):
        return given
    if isinstance(given, type) and issubclass(given, Rule):
        return RuleLearner(given)
    _refuse_lookalikes(given)
    if isinstance(given, str) and given.strip().lower().startswith(PREFIX):
        return RecoveringLearner(make_learner(given.strip()[len(PREFIX) :], radius, rate))
    if names_network(given):
        return NetworkLearner.of(str(given), radius, rate=rate)
    if isinstance(given, str):
        name = given.strip().lower().replace("-", "_")
        for learner in NAMED_LEARNERS:
            if name == learner.label:
                return learner
        if not any(map(str.isdigit, name)):
            names = ", ".join(dict.fromkeys(learner.label for learner in NAMED_LEARNERS))
            raise InputError(
                f"unknown space {given!r}: write one such as E5, H5, H2xS3, E4+pop or gcn/H16, or "
                f"name a learner from {names}"
            )
    return EmbeddingLearner.of(given, radius, rate)


def _refuse_lookalikes(given: object) -> None:
    """Say what to give in place of something that is easily taken for a learner."""
    if isinstance(given, Scorer):
        raise InputError("a trained model may have seen the test links: give its `learner`")
    if isinstance(given, type):
        raise InputError(f"give an instance of {given.__name__}: only a Rule goes as its class")
    if hasattr(given, "shape"):
        raise InputError(
            "a matrix of scores may have seen the test links: give the function that makes it, "
            "as Learner.from_function(label, function)"
        )
    if callable(given):
        raise InputError("give a function of a graph as Learner.from_function(label, function)")


def rules_for(data: TrainingData) -> list[RuleLearner | ClassLearner]:
    """The baselines that suit the data."""
    if data.goal == "classes":
        return [baseline for baseline in CLASS_BASELINES if baseline.refusal(data) is None]
    return [RuleLearner(rule) for rule in RULES if rule.suits(data)]
