"""The learner of a blend, which learns what missing links look like by hiding some from itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splits import split_sizes
from hypembed.graphs.splitters import EdgeSplitter, RandomEdges, SecondParents, SpareEdges
from hypembed.learners.blend.features import PairFeatures
from hypembed.learners.blend.model import Blend
from hypembed.learners.blend.network import Examples, examples_of, fit_network
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer
from hypembed.storage.saving import contents_of, model_from
from hypembed.support.progress import progress_bar
from hypembed.training.fitting import fit
from hypembed.training.schedule import default_epochs

_SPACE = "E32+pop"
# Longer training fits the known edges better, and the missing ones worse.
_POSITIVES, _EPOCH_LIMITS, _NEGATIVES = 400_000, (10, 100), 15
# Each round hides edges and trains an embedding. They end at the first of these three limits.
_MOST_ROUNDS, _LINKS_WANTED, _EDGES_IN_ALL_ROUNDS = 6, 4000, 1_000_000


class BlendLearner(Learner):
    """The blend in a comparison, where it hides edges as `links` or `parents` does."""

    label, title, dimension = "blend", "a blend of an embedding and the rules", 33

    def refusal(self, data: TrainingData) -> str | None:
        if data.sample is not None or data.goal not in ("links", "parents"):
            return "the blend predicts missing links: compare it under --protocol links or parents"
        return None

    def learn(self, data: TrainingData) -> Blend:
        if data.direct is None:
            gaps, spare = CandidateLinks(data.graph), split_sizes(data.graph, 0.5)[1]
            hiding: EdgeSplitter = SpareEdges()
        else:
            gaps, spare = (
                CandidateLinks(data.direct, hierarchy=True),
                np.diff(data.direct.offsets).max() - 1,
            )
            hiding = SecondParents()
        # A learning curve's thinnest graphs may be forests.
        return learn_blend(gaps, hiding if spare else RandomEdges(), data.seed, data.threads)

    def packed(self, model: Scorer) -> dict[str, Any]:
        assert isinstance(model, Blend)
        fields, arrays = contents_of(model)
        return {"fields": fields | {"settings": model.settings}, "arrays": arrays}

    def unpacked(self, packed: Mapping[str, Any], data: TrainingData) -> Scorer:
        return model_from(data.graph.names, packed["fields"], packed["arrays"])


def learn_blend(
    gaps: CandidateLinks,
    hiding: EdgeSplitter,
    seed: int,
    threads: int | None,
    progress: bool | None = False,
) -> Blend:
    """`hiding` must be the way in which the real links went missing."""
    generator = np.random.default_rng([seed, *b"blend"])
    most_rounds = min(_MOST_ROUNDS, -(-_EDGES_IN_ALL_ROUNDS // gaps.known.edge_count))
    rounds: list[Examples] = []
    with progress_bar("blend", most_rounds + 2, progress) as advance:
        evidence = _evidence(gaps, seed, threads)
        advance(1)
        while len(rounds) < most_rounds and sum(one.linked.sum() for one in rounds) < _LINKS_WANTED:
            kept, hidden = hiding.split(gaps.edges, generator)
            thinned = _evidence(replace(gaps, edges=kept), seed, threads, evidence.limits)
            rounds.append(examples_of(thinned, hidden, hiding.heads(kept), generator))
            advance(1)
        network = fit_network(Examples(*map(np.concatenate, zip(*rounds, strict=True))), generator)
        advance(most_rounds + 1 - len(rounds))
    trained = evidence.embedding.record
    record = Record(graph=trained.graph, seed=seed, versions=trained.versions)
    return Blend(evidence, network, hiding, record)


def _evidence(
    gaps: CandidateLinks, seed: int, threads: int | None, limits: Sequence[int] | None = None
) -> PairFeatures:
    embedding = fit(
        gaps.known,
        _SPACE,
        negatives=_NEGATIVES,
        epochs=default_epochs(gaps.known, _POSITIVES, _EPOCH_LIMITS),
        seed=seed,
        threads=threads,
        progress=False,
    )
    return PairFeatures(gaps, embedding, limits)
