"""The protocol that hides some nodes' classes, and counts how many a model gets right."""

import math
from dataclasses import replace

import numpy as np

from hypembed.bounds.certificates.classes import certify_holdout
from hypembed.comparison.findings import ACCURACY, Certified
from hypembed.comparison.protocols.round import DELTA, GivenEdges, Plan, Round
from hypembed.graphs import Graph
from hypembed.graphs.labels import UNLABELLED
from hypembed.graphs.node_splitters import NodeSplit, RandomNodes
from hypembed.learners.classes import with_class_head
from hypembed.models.data import TrainingData
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError

# Of the labelled nodes that are not tested.
_VALIDATION_SHARE = 0.25


class ClassRound(Round):
    """Every model sees all the edges and features, and the classes of the training nodes only."""

    name = "classes"
    question = "whether a node's hidden class can be told"
    metric = ACCURACY
    unit = "labels"
    holds_out = True
    default_held_out = 0.2
    takes_features = True
    guess = "majority"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        assert self.graph.attributes.classes is not None
        self._classes = self.graph.attributes.classes
        splitter = RandomNodes(1 - plan.held_out, _VALIDATION_SHARE)
        self.split = splitter.split_labelled(self._classes, self.generator("split"))

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        if (classes := graph.attributes.classes) is None:
            raise InputError("the classes protocol needs the nodes' classes: give `labels`")
        known = classes[classes != UNLABELLED]
        if len(np.unique(known)) < 2:
            raise InputError("`labels` must give at least two classes, or there is none to tell")
        if not 2 <= round((1 - held_out) * len(known)) < len(known):
            raise InputError(
                f"{len(known):,} labelled nodes are too few to train, tune and test on with "
                f"`held_out={held_out:g}`: label more, or change that share"
            )

    def _training_nodes(self, share: float) -> Integers:
        """A smaller share is part of a larger one."""
        return self.generator("curve").permutation(self.split.train)[: self.size(share)]

    def size(self, share: float) -> int:
        return math.ceil(share * len(self.split.train))

    def data(self, share: float = 1.0) -> TrainingData:
        attributes = self.graph.attributes
        shown = attributes.with_classes_of(self._training_nodes(share))
        graph = replace(self.graph, attributes=shown)
        return self.training_data(graph, self.plan.epochs, "classes")

    def completed(self, model: Scorer, data: TrainingData) -> Scorer:
        return with_class_head(model, data)

    def _predictions(self, model: Scorer) -> Integers:
        assert model.class_probabilities is not None
        positions = np.array(list(map(self.graph.attributes.class_names.index, model.class_names)))
        predictions: Integers = positions[model.class_probabilities.argmax(axis=1)]
        return predictions

    def _accuracy(self, model: Scorer, nodes: Integers) -> float:
        return float(np.mean(self._predictions(model)[nodes] == self._classes[nodes]))

    def validate(self, model: Scorer) -> float:
        return self._accuracy(model, self.split.holdout)

    def test(self, model: Scorer) -> dict[str, float]:
        return {"accuracy": self._accuracy(model, self.split.test)}

    def parts(self) -> dict[str, Graph | Integers]:
        split = self.split
        nodes = {"train": split.train, "validation": split.holdout, "test": split.test}
        return {name: rows[:, None] for name, rows in nodes.items()}

    def describe(self) -> str:
        sizes = self.split.sizes
        return (
            f"Each model trains on the classes of {sizes['train']:,} nodes, is tuned on "
            f"{sizes['holdout']:,} others, and is tested on {sizes['test']:,} hidden ones."
        )

    def certify(self, model: Scorer, share: float, candidates: int) -> Certified | None:
        """The validation nodes chose the model, so the bound rests on half of the test nodes."""
        if len(self.split.test) < 2:
            return None
        tried, others = np.array_split(self.generator("pool").permutation(self.split.test), 2)
        split = NodeSplit.of(
            self.graph.node_count, train=self.split.train, holdout=tried, test=others, uniform=True
        )
        predictions = self._predictions(model)
        proof = certify_holdout(predictions, self._classes, split, DELTA, candidates=candidates)
        guessing = 1 - np.bincount(self._classes[others]).max() / len(others)
        # The two shares have one denominator, so half a node absorbs their rounding.
        vacuous = bool(proof.error_bound > guessing - 0.5 / len(others))
        guarantee = (
            f"With {1 - DELTA:.0%} confidence, at most "
            f"{math.ceil(1000 * proof.error_bound) / 10:g}% of the hidden classes are told wrong. "
            f"It was tried on {len(tried):,} of them, drawn at random, and the claim is about the "
            f"other {len(others):,}."
        )
        if vacuous:
            guarantee += " That says nothing, since guessing the commonest class does as well."
        measured = 1 - self._accuracy(model, tried)
        return Certified("error", proof.error_bound, measured, DELTA, vacuous, guarantee)

    def guarantee(self, label: str, certificate: Certified | None) -> str:
        if certificate is None:
            return "There is no guarantee, since one needs at least two test nodes."
        return super().guarantee(label, certificate)
