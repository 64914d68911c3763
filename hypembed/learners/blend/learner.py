"""The learner of a blend, which learns what missing links look like by hiding some from itself."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splits import LEAST_ISOLATED_SHARE, on_linked_nodes
from hypembed.graphs.splitters import EdgeSplitter, RandomEdges
from hypembed.graphs.times import LatestEdges, cut_at
from hypembed.learners.blend.features import PairFeatures
from hypembed.learners.blend.model import Blend
from hypembed.learners.blend.network import Examples, examples_of, fit_network
from hypembed.learners.networks.features import FeatureMap
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.record import Record
from hypembed.problem.problem import Problem
from hypembed.support.arrays import random_stream
from hypembed.support.errors import InputError
from hypembed.support.progress import progress_bar
from hypembed.training.fitting import fit
from hypembed.training.schedule import default_epochs

_SPACE = "E32+pop"
_NEGATIVES = 15
_LEAST_EDGES = 5
# Longer training fits the known edges better, and the missing ones worse.
_POSITIVES = 400_000
_EPOCH_LIMITS = (10, 100)
# Each round hides edges and trains an embedding. They end at the first of these three limits.
_MOST_ROUNDS = 6
_LINKS_WANTED = 4000
_EDGES_IN_ALL_ROUNDS = 1_000_000
# In a dated graph each round goes further back, to a time that is less like the present.
_MOST_DATED_ROUNDS = 3
_MOST_BRIEF_ROUNDS = 2


@dataclass(frozen=True)
class BlendLearner(Learner):
    """It hides edges from itself with the data's splitter, and learns to find them.

    A `brief` one takes fewer rounds and one network, for a comparison that trains many.
    """

    brief: bool = False

    label = "blend"
    title = "a blend of an embedding and the rules"
    dimension = 33
    reads_labels = True
    makes_shortlists = True
    uses_features = True

    def refusal(self, data: TrainingData) -> str | None:
        if data.sample is not None or data.goal not in ("links", "future", "parents"):
            return 'the blend predicts missing links: compare it under `protocol="links"`'
        if data.candidates.edges.edge_count < _LEAST_EDGES:
            return f"it takes at least {_LEAST_EDGES} edges to hide some and learn from the rest"
        return None

    def learn(self, data: TrainingData) -> Blend:
        splitter = _usable_splitter(data)
        candidates = data.candidates
        if not isinstance(splitter, LatestEdges):
            # Edges that are hidden at random say nothing of what recency is worth.
            candidates = replace(candidates, edges=replace(candidates.edges, times=None))
        given = candidates.edges.attributes.features
        feature_map = None if given is None else FeatureMap.fitted(given)
        generator = random_stream(data.seed, "blend")
        affordable = math.ceil(_EDGES_IN_ALL_ROUNDS / candidates.known.edge_count)
        most_rounds = min(_MOST_BRIEF_ROUNDS if self.brief else _MOST_ROUNDS, affordable)
        if isinstance(splitter, LatestEdges):
            most_rounds = min(most_rounds, _MOST_DATED_ROUNDS)
        rounds: list[Examples] = []
        with progress_bar("blend", most_rounds + 2, data.progress) as advance:
            features = _features(candidates, data, feature_map)
            advance(1)
            for kept, hidden in islice(_splits(candidates.edges, splitter, generator), most_rounds):
                if hidden.edge_count:
                    fewer = replace(candidates, edges=kept)
                    thinned = _features(fewer, data, feature_map, features.limits)
                    rounds.append(examples_of(thinned, hidden, splitter.heads(kept), generator))
                    advance(1)
                if _link_count(rounds) >= _LINKS_WANTED:
                    break
            if not rounds:
                raise InputError(
                    "each edge that the blend hides cuts a node off, so it cannot learn what a "
                    'missing link looks like: try a rule, such as `model="degree"`'
                )
            examples = Examples(*map(np.concatenate, zip(*rounds, strict=True)))
            # A network would learn what was peculiar to the past. A linear fit carries on better.
            linear = isinstance(splitter, LatestEdges)
            network = fit_network(examples, generator, linear=linear, single=self.brief)
            advance(most_rounds + 1 - len(rounds))
        trained = features.embedding.record
        record = Record(graph=trained.graph, seed=data.seed, versions=trained.versions)
        return Blend(features, network, splitter, record)


def _usable_splitter(data: TrainingData) -> EdgeSplitter:
    """The data's own, unless it has nothing to hide, as in a forest or a very short history."""
    splitter, edges = data.splitter, data.candidates.edges
    if not splitter.can_split(edges):
        return RandomEdges()
    if isinstance(splitter, LatestEdges):
        later = on_linked_nodes(*cut_at(edges, splitter.cut_off(edges)))[1]
        return splitter if later.edge_count else RandomEdges()
    return splitter


def _splits(
    graph: Graph, splitter: EdgeSplitter, generator: np.random.Generator
) -> Iterator[Sequence[Graph]]:
    """The kept and the hidden edges of one round after another."""
    isolated = np.count_nonzero(graph.degrees == 0)
    while splitter.can_split(graph):
        kept, hidden = splitter.split(graph, generator)
        graph = splitter.next_round(graph, kept)
        # A file of edges lacks the nodes that lost all of theirs, and a past the nodes to come.
        # Only a graph that lists such nodes, as its features may, can gain by learning that they
        # have missing links.
        cut_off = np.count_nonzero(kept.degrees == 0) - isolated
        lists_them = graph is not kept and isolated >= LEAST_ISOLATED_SHARE * cut_off
        yield (kept, hidden) if lists_them else on_linked_nodes(kept, hidden)


def _link_count(rounds: list[Examples]) -> int:
    return sum(int(examples.linked.sum()) for examples in rounds)


def _features(
    candidates: CandidateLinks,
    data: TrainingData,
    feature_map: FeatureMap | None,
    limits: Sequence[int] | None = None,
) -> PairFeatures:
    # A whole problem is trained as it stands, whatever `fit` would choose for this graph.
    embedding = fit(
        Problem(candidates.known, _SPACE, loss="softmax", negatives=_NEGATIVES),
        pull=0.0,
        epochs=default_epochs(candidates.known, _POSITIVES, _EPOCH_LIMITS),
        seed=data.seed,
        threads=data.threads,
        progress=False,
    )
    return PairFeatures(candidates, embedding, limits, feature_map)
