"""The learner of a placer, which hides terms from itself and learns to put them back."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy
from hypembed.learners.terms.evidence import SHORTLIST, Evidence
from hypembed.learners.terms.model import Placer
from hypembed.learners.terms.network import fit_network
from hypembed.learners.terms.wording import Wording, title_of
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.record import Record
from hypembed.support.arrays import Array, Integers, random_stream, spans
from hypembed.support.errors import InputError
from hypembed.support.machine import map_on_threads
from hypembed.support.progress import progress_bar

_MOST_ROUNDS = 12
_TERMS_WANTED = 6000
_TERMS_PER_ROUND = 1500
# The shares of the small terms that a round hides alone, and of those whose children it hides.
_ALONE = 0.07
_FAMILIES = 0.07
_MOST_BELOW_A_SMALL_TERM = 12


class PlacerLearner(Learner):
    label = "placer"
    title = "a placer of new terms"
    reads_labels = True

    def refusal(self, data: TrainingData) -> str | None:
        if data.direct is None and not is_hierarchy(data.graph):
            return "it suggests parents, so it needs a hierarchy, read with `directed=True`"
        return None

    def learn(self, data: TrainingData) -> Placer:
        hierarchy = direct_edges(data.graph) if data.direct is None else data.direct
        generator = random_stream(data.seed, "placer")
        examples: list[tuple[Array, ...]] = []
        with progress_bar("placer", _TERMS_WANTED, data.progress) as advance:
            wording, seen = Wording(hierarchy.names), 0
            for _ in range(_MOST_ROUNDS):
                present = ~hidden_terms(hierarchy, generator)
                terms = generator.permutation(placeable(hierarchy, present))
                terms = terms[: min(_TERMS_PER_ROUND, _TERMS_WANTED - seen)]
                evidence = Evidence(wording, hierarchy, present)
                blocks = (terms[span] for span in spans(len(terms), evidence.labels_per_block))
                job = partial(_examples, evidence, hierarchy, present)
                examples.extend(map_on_threads(job, blocks, data.threads))
                advance(len(terms))
                if (seen := seen + len(terms)) == _TERMS_WANTED:
                    break
            if not any(len(features) for features, *_ in examples):
                raise InputError(
                    "the terms' labels say nothing of their parents, so there is nothing to learn "
                    "from: give a larger hierarchy, whose terms are named or labelled in words"
                )
            features, usable, true = map(np.concatenate, zip(*examples, strict=True))
            network = fit_network(features, usable, true, int(generator.integers(2**31)))
            advance(_TERMS_WANTED - seen)
        return Placer(hierarchy, network, Record(seed=data.seed), wording)


def hidden_terms(hierarchy: Graph, generator: np.random.Generator) -> NDArray[np.bool_]:
    """A mask of terms like those that a release adds: leaves, small branches and whole families.

    Hiding leaves alone would teach that a new term has old siblings, and many have none.
    """
    up, count = hierarchy.adjacency(), hierarchy.node_count
    below: Array = np.zeros(count)
    for _ in range(_MOST_BELOW_A_SMALL_TERM + 1):
        below = (below + 1) @ up
    small = below <= _MOST_BELOW_A_SMALL_TERM
    hidden: NDArray[np.bool_] = small & (generator.random(count) < _ALONE)
    hidden |= up @ (small & (generator.random(count) < _FAMILIES)) > 0
    for _ in range(_MOST_BELOW_A_SMALL_TERM):
        hidden |= up @ hidden > 0
    return hidden


def placeable(hierarchy: Graph, present: NDArray[np.bool_]) -> Integers:
    """The absent terms that have a present parent."""
    return np.unique(hierarchy.heads[~present[hierarchy.heads] & present[hierarchy.tails]])


def _examples(
    evidence: Evidence, hierarchy: Graph, present: NDArray[np.bool_], terms: Integers
) -> tuple[Array, ...]:
    """The features, the usable places and the true ones, of the shortlists that hold a true one."""
    labels = [title_of(hierarchy.names, term) for term in terms.tolist()]
    lists = evidence.shortlists(labels, SHORTLIST, present)
    true = lists.usable & (hierarchy.find_edges(terms[:, None], lists.parents) >= 0)
    return tuple(part[true.any(axis=1)] for part in (lists.features, lists.usable, true))
