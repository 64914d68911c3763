"""What a call of `predict_links` asks, checked and put into rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy
from hypembed.graphs.splitters import EdgeSplitter, NewLeaves, RandomEdges, SecondParents
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.provenance import aligned, has_other_edges, read_like
from hypembed.models.scorer import Scorer
from hypembed.prediction.pairs import PairsLike, named_pairs, rows_of_pairs
from hypembed.readers import GraphLike
from hypembed.readers.reading import as_graph
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, warn
from hypembed.support.names import Name, Names

_LEAST_EDGES = 5
_LEAST_SECOND_PARENTS = 20


@dataclass(frozen=True)
class Question:
    """About one node, given pairs, or with neither the whole graph.

    Attributes:
        graph: On the nodes of the model, if one is given.
        names: The graph's, and after them any in the pairs that a given model lacks too.
        pairs: Rows among `names`, of shape (P, 2).
        unknown_names: How many names in the pairs the user's graph lacks.
    """

    graph: Graph
    candidates: CandidateLinks
    names: Names
    node: int | None
    pairs: Integers | None
    unknown_names: int
    top: int

    @classmethod
    def of(
        cls,
        source: GraphLike,
        model: Scorer | None,
        node: Name | None,
        new: bool,
        pairs: PairsLike | None,
        top: int,
        hierarchy: bool | None,
    ) -> Self:
        if node is not None and pairs is not None:
            raise InputError("`node` lists links and `pairs` scores them: give one or the other")
        if new and model is not None:
            raise InputError(
                "a trained model has no place for a new term: drop `model`, or give the term a "
                "parent in the graph and add it to the model with `extend`"
            )
        given = as_graph(source) if model is None else read_like(model, source)
        graph = _with_new_term(given, node) if new else given
        if model is not None:
            graph = aligned(graph, model)
        names, rows, unknown = graph.names, None, 0
        if pairs is not None:
            names, rows = rows_of_pairs(named_pairs(pairs, given), names)
            unknown = sum(given.names.find(names[row]) is None for row in np.unique(rows))
            if model is None and unknown:
                graph = graph.on_nodes(names)
        row = None if node is None else names.row(node)
        return cls(graph, _candidates(graph, model, hierarchy), names, row, rows, unknown, top)

    @property
    def is_of_whole_graph(self) -> bool:
        return self.node is None and self.pairs is None

    def splitter(self, learner: Learner) -> EdgeSplitter:
        """The way in which the links that are asked for are taken to have gone missing."""
        edges, node = self.candidates.edges, self.node
        if edges.edge_count < _LEAST_EDGES:
            raise InputError(
                f"it takes at least {_LEAST_EDGES} edges to hide some and learn from the rest, and "
                f"this graph has {edges.edge_count}: give a larger one"
            )
        if not self.candidates.hierarchy:
            return RandomEdges()
        # A term with no edge has only its label to go by.
        is_new = node is not None and not edges.degrees[node] and self.names.label(node)
        if is_new and learner.reads_labels:
            return NewLeaves()
        if np.count_nonzero(np.diff(edges.offsets) > 1) >= _LEAST_SECOND_PARENTS:
            return SecondParents()
        warn(
            f"fewer than {_LEAST_SECOND_PARENTS} nodes have a second parent, which is too few to "
            "show what a missing one looks like: expect little for a node that has a parent"
        )
        return RandomEdges()

    def training_data(
        self, candidates: CandidateLinks, splitter: EdgeSplitter, *, closure: bool
    ) -> TrainingData:
        """What a learner gets if only these edges are known: their closure, or a subgraph."""
        if closure and candidates.hierarchy:
            direct = candidates.edges
            return TrainingData(candidates.known, goal="parents", direct=direct, splitter=splitter)
        known = candidates.known.find_edges(self.graph.heads, self.graph.tails) >= 0
        return TrainingData(self.graph.with_edges(known), splitter=splitter)


def _candidates(graph: Graph, model: Scorer | None, hierarchy: bool | None) -> CandidateLinks:
    other_edges = model is not None and has_other_edges(model, graph)
    if model is not None and model.candidates is not None:
        if other_edges or hierarchy not in (None, model.candidates.hierarchy):
            raise InputError(
                "this model was made for another graph, or another `hierarchy`: give the same "
                "ones, or drop `model` to train a new one"
            )
        return model.candidates
    if other_edges:
        warn(
            "the model was trained on other edges than these, so the probabilities, which come "
            "from training on these, may not fit it: check `directed`, `reverse` and `closure`"
        )
    possible = is_hierarchy(graph)
    if hierarchy and not possible:
        raise InputError(f"{_why_no_hierarchy(graph)}, or drop `hierarchy`")
    if possible and hierarchy is not False:
        return CandidateLinks(direct_edges(graph), hierarchy=True)
    return CandidateLinks(graph)


def _with_new_term(graph: Graph, label: Name | None) -> Graph:
    """The graph and one more node, which has no edge."""
    names = graph.names
    if not isinstance(label, str) or not label.strip():
        raise InputError("`new` needs the new term's label: give that as `node`")
    if (row := names.find(label)) is not None:
        raise InputError(f"the graph has {names.shown(row)} already: drop `new`")
    if not is_hierarchy(graph):
        raise InputError(f"`new` suggests parents, but {_why_no_hierarchy(graph)}")
    # Once any node has a label, the blend reads the words of the names as well.
    labels = [*(names.labels or [""] * len(names)), label]
    return graph.on_nodes(Names.of([*names, label]).labelled(labels))


def _why_no_hierarchy(graph: Graph) -> str:
    fault = "has a cycle or two sides" if graph.directed else "is undirected"
    return (
        f"this graph {fault}, so it is no hierarchy: read edges from child to parent with "
        "`directed=True`"
    )
