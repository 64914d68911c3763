"""The learner of a blend, which learns what missing links look like by hiding some from itself."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splitters import RandomEdges
from hypembed.learners.blend.features import PairFeatures
from hypembed.learners.blend.model import Blend
from hypembed.learners.blend.network import Examples, examples_of, fit_network
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.record import Record
from hypembed.support.arrays import random_stream
from hypembed.support.progress import progress_bar
from hypembed.training.fitting import fit
from hypembed.training.schedule import default_epochs

_SPACE = "E32+pop"
_NEGATIVES = 15
# Longer training fits the known edges better, and the missing ones worse.
_POSITIVES = 400_000
_EPOCH_LIMITS = (10, 100)
# Each round hides edges and trains an embedding. They end at the first of these three limits.
_MOST_ROUNDS = 6
_LINKS_WANTED = 4000
_EDGES_IN_ALL_ROUNDS = 1_000_000


class BlendLearner(Learner):
    """It hides edges from itself with the data's splitter, and learns to find them."""

    label = "blend"
    title = "a blend of an embedding and the rules"
    dimension = 33
    reads_labels = True
    makes_shortlists = True

    def refusal(self, data: TrainingData) -> str | None:
        if data.sample is not None or data.goal not in ("links", "future", "parents"):
            return 'the blend predicts missing links: compare it under `protocol="links"`'
        return None

    def learn(self, data: TrainingData) -> Blend:
        candidates = data.candidates
        # A learning curve's thinnest graphs may be forests.
        splitter = data.splitter if data.splitter.can_split(candidates.edges) else RandomEdges()
        generator = random_stream(data.seed, "blend")
        affordable = math.ceil(_EDGES_IN_ALL_ROUNDS / candidates.known.edge_count)
        most_rounds = min(_MOST_ROUNDS, affordable)
        rounds: list[Examples] = []
        with progress_bar("blend", most_rounds + 2, data.progress) as advance:
            features = _features(candidates, data)
            advance(1)
            while len(rounds) < most_rounds and _link_count(rounds) < _LINKS_WANTED:
                kept, hidden = splitter.split(candidates.edges, generator)
                thinned = _features(replace(candidates, edges=kept), data, features.limits)
                rounds.append(examples_of(thinned, hidden, splitter.heads(kept), generator))
                advance(1)
            examples = Examples(*map(np.concatenate, zip(*rounds, strict=True)))
            network = fit_network(examples, generator)
            advance(most_rounds + 1 - len(rounds))
        trained = features.embedding.record
        record = Record(graph=trained.graph, seed=data.seed, versions=trained.versions)
        return Blend(features, network, splitter, record)


def _link_count(rounds: list[Examples]) -> int:
    return sum(int(examples.linked.sum()) for examples in rounds)


def _features(
    candidates: CandidateLinks, data: TrainingData, limits: Sequence[int] | None = None
) -> PairFeatures:
    embedding = fit(
        candidates.known,
        _SPACE,
        negatives=_NEGATIVES,
        epochs=default_epochs(candidates.known, _POSITIVES, _EPOCH_LIMITS),
        seed=data.seed,
        threads=data.threads,
        progress=False,
    )
    return PairFeatures(candidates, embedding, limits)
