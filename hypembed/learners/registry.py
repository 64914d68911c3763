"""The learners that `compare` knows. A new one needs a file of its own, and a line here."""

from hypembed.geometry import Radius, SpaceLike
from hypembed.learners.blend.learner import BlendLearner
from hypembed.learners.rules.counts import Counts
from hypembed.learners.rules.degree import Degree
from hypembed.learners.rules.detour import Detour
from hypembed.learners.rules.hops import Hops
from hypembed.learners.rules.neighbors import AdamicAdar, CommonNeighbors, ResourceAllocation
from hypembed.learners.rules.pagerank import PageRank
from hypembed.learners.rules.rule import Rule, RuleLearner
from hypembed.learners.rules.transitivity import Transitivity
from hypembed.learners.spanning_tree import SpanningTreeLearner
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.training.learner import EmbeddingLearner

RULES: list[type[Rule]] = [
    Degree,
    Transitivity,
    Counts,
    CommonNeighbors,
    AdamicAdar,
    ResourceAllocation,
    PageRank,
    Hops,
    Detour,
]
"""Every comparison scores each of these that suits its data. Of equals, the first is named."""

NAMED_LEARNERS: list[Learner] = [
    SpanningTreeLearner(),
    BlendLearner(),
]
"""`--spaces` takes their labels, beside the notation of spaces."""


def make_learner(
    given: SpaceLike, radius: Radius | None = None, rate: float | None = None
) -> Learner:
    """The learner with this label, or the one that embeds in this space."""
    for learner in NAMED_LEARNERS:
        if isinstance(given, str) and given.strip().lower() == learner.label:
            return learner
    return EmbeddingLearner.of(given, radius, rate)


def rules_for(data: TrainingData) -> list[RuleLearner]:
    return [RuleLearner(rule) for rule in RULES if rule.suits(data)]
