"""What a call of `predict_links` asks, checked and put into rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy, says_hierarchy
from hypembed.graphs.splitters import EdgeSplitter, NewLeaves, RandomEdges, SecondParents
from hypembed.graphs.times import LatestEdges
from hypembed.models.data import Goal, TrainingData
from hypembed.models.embedding import Embedding
from hypembed.models.learner import Learner
from hypembed.models.provenance import has_other_edges
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, muted, warn
from hypembed.support.names import Name
from hypembed.training.learner import EmbeddingLearner

_LEAST_SECOND_PARENTS = 20


class Running(NamedTuple):
    """How to run whatever is trained or scored."""

    seed: int
    threads: int | None
    progress: bool | None


@dataclass(frozen=True)
class Question:
    """About one node, given pairs, or with neither the whole graph.

    Attributes:
        graph: On the nodes of the model, if one is given.
        pairs: As the user named them.
        pair_rows: Their rows, of shape (P, 2), with -1 for a name that the graph lacks.
        branch: A mask of the only nodes that may be listed.
        device: Where a network trains.
    """

    graph: Graph
    candidates: CandidateLinks
    top: int
    running: Running
    node: int | None = None
    pairs: list[tuple[Name, ...]] | None = None
    pair_rows: Integers | None = None
    branch: NDArray[np.bool_] | None = None
    device: str = "cpu"

    @property
    def is_of_whole_graph(self) -> bool:
        return self.node is None and self.pairs is None and self.branch is None

    def random_splitter(self) -> EdgeSplitter:
        """How to hide links like those that went missing at random."""
        edges = self.candidates.edges
        if not self.candidates.hierarchy:
            return RandomEdges()
        if np.count_nonzero(np.diff(edges.offsets) > 1) >= _LEAST_SECOND_PARENTS:
            return SecondParents()
        warn(
            f"fewer than {_LEAST_SECOND_PARENTS} nodes have a second parent, which is too few to "
            "show what a missing one looks like: expect little for a node that has a parent"
        )
        return RandomEdges()

    def data(self, known: CandidateLinks, splitter: EdgeSplitter) -> TrainingData:
        """What a learner gets if these edges are known. Of a hierarchy, that is the closure."""
        goal: Goal = "future" if isinstance(splitter, LatestEdges) else "links"
        data = TrainingData(known.known, goal=goal, splitter=splitter, **self.running._asdict())
        data = replace(data, device=self.device)
        return replace(data, goal="parents", direct=known.edges) if known.hierarchy else data

    def train(self, learner: Learner, splitter: EdgeSplitter) -> Scorer:
        """The model that answers the question."""
        data = self.data(self.candidates, splitter)
        if (refusal := learner.refusal(data)) is not None:
            raise InputError(f"{learner.label} cannot predict these links: {refusal}")
        return learner.train(replace(data, source=self.graph.record))

    def data_like(
        self, model: Scorer, known: CandidateLinks, splitter: EdgeSplitter
    ) -> TrainingData:
        """What the model's learner gets if only these edges are known."""
        data = self.data(known, model.splitter or splitter)
        # A model that holds a hierarchy always works from its closure.
        if not known.hierarchy or model.record.from_closure or model.candidates is not None:
            return data
        # Any other trained on the graph as it was given, which may have some implied edges.
        if self.graph.edge_count == self.candidates.edges.edge_count:
            return replace(data, graph=known.edges, goal="links", direct=None)
        return replace(data, goal="links", direct=None)

    def train_like(self, model: Scorer, known: CandidateLinks, splitter: EdgeSplitter) -> Scorer:
        """The same kind of model, from these edges only."""
        learner: Learner = model.learner
        if isinstance(learner, EmbeddingLearner) and isinstance(model, Embedding):
            # On fewer edges its defaults may be another loss, whose scores are in other units.
            learner = EmbeddingLearner.repeating(model) or learner
        # A warning about this thinner graph would read as one about the user's.
        with muted():
            return learner.train(self.data_like(model, known, splitter))


def candidates_of(graph: Graph, model: Scorer | None, hierarchy: bool | None) -> CandidateLinks:
    """The links that the graph may lack, as a network or as a hierarchy."""
    other_edges = model is not None and has_other_edges(model, graph)
    if model is not None and model.candidates is not None:
        if other_edges or hierarchy not in (None, model.candidates.hierarchy):
            raise InputError(
                "this model was made for another graph, or another `hierarchy`: give the same "
                "ones, or drop `model` to train a new one"
            )
        if model.splitter == NewLeaves():
            raise InputError(
                "this model learnt to find links of another kind, the parents of new terms: drop "
                "`model` to train one for this question"
            )
        hierarchy = model.candidates.hierarchy
    elif other_edges:
        raise InputError(
            "the model was trained on other edges than these, so neither its list nor any "
            "probabilities would be about this graph: check `directed`, `reverse` and `closure`, "
            "or drop `model` to train a new one"
        )
    if hierarchy is None:
        hierarchy = says_hierarchy(graph) or bool(model and model.record.from_closure)
    if not hierarchy:
        return CandidateLinks(graph)
    check_is_hierarchy(graph, "missing parents")
    return CandidateLinks(direct_edges(graph), hierarchy=True)


def check_is_hierarchy(graph: Graph, purpose: str) -> None:
    if is_hierarchy(graph):
        return
    start = f"this graph is no hierarchy, which {purpose} need:"
    if graph.bipartite:
        raise InputError(f"{start} it has two sides")
    if graph.directed:
        raise InputError(f"{start} it has a cycle, so mend that")
    raise InputError(f"{start} it is undirected, so read it with `directed=True`, child first")
