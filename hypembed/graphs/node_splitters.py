"""Which nodes train, which are held out for a certificate, and which test."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hypembed.graphs.graph import Graph
from hypembed.graphs.labels import UNLABELLED, as_labels, as_numbers
from hypembed.graphs.splitters import Splitter
from hypembed.support.arrays import Array, Integers, random_stream
from hypembed.support.errors import InputError, check_count, check_fraction

NOT_UNIFORM = "the split is not known to be uniformly random: draw one, or declare yours uniform"


@dataclass(frozen=True, eq=False, repr=False)
class NodeSplit:
    """Three disjoint sets of nodes, as row numbers. Build one with `draw` or `of`.

    `uniform` says that every way to deal these nodes into sets of these sizes was equally likely.
    Every guarantee rests on that, and no check of the split itself can establish it.
    """

    node_count: int
    train: Integers
    holdout: Integers
    test: Integers
    uniform: bool

    @classmethod
    def draw(
        cls, labels: Array, *, fraction: float = 0.3, holdout: float = 0.25, seed: int = 0
    ) -> "NodeSplit":
        """The split of the labelled nodes that `RandomNodes` draws with this seed."""
        return RandomNodes(fraction, holdout).split_labelled(labels, random_stream(seed))

    @classmethod
    def of(
        cls,
        node_count: int,
        *,
        train: Array,
        test: Array,
        holdout: Array = (),
        uniform: bool = False,
    ) -> Self:
        """Your own split, each set given as a boolean mask or as row numbers."""
        count = check_count("node_count", node_count)
        given = {"training": train, "hold-out": holdout, "test": test}
        sets = {role: _rows(role, nodes, count) for role, nodes in given.items()}
        for role in ("training", "test"):
            if not len(sets[role]):
                raise InputError(f"the {role} set is empty: give it at least one node")
        repeated = np.flatnonzero(np.bincount(np.concatenate(list(sets.values()))) > 1)
        if len(repeated):
            raise InputError(
                f"node {repeated[0]} is in the split twice: the sets must not overlap, "
                "and a mask must be boolean"
            )
        return cls(count, sets["training"], sets["hold-out"], sets["test"], uniform)

    @property
    def sizes(self) -> dict[str, int]:
        return {"train": len(self.train), "holdout": len(self.holdout), "test": len(self.test)}

    def __repr__(self) -> str:
        sizes = ", ".join(f"{size:,} {role}" for role, size in self.sizes.items())
        return f"<NodeSplit: {sizes}; {'uniform' if self.uniform else 'not declared uniform'}>"


@dataclass(frozen=True)
class RandomNodes(Splitter[Integers]):
    """Hides the classes of nodes that are drawn uniformly, as every certificate of them needs.

    Attributes:
        fraction: The share of the labelled nodes that the learner gets. The rest are the test.
        holdout: The share of the learner's nodes that is kept out of training, for a certificate.
    """

    name = "random_nodes"
    uniform = True

    fraction: float = 0.3
    holdout: float = 0.25

    def __post_init__(self) -> None:
        check_fraction("the training fraction", self.fraction)
        check_fraction("holdout", self.holdout, allow_zero=True)

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Integers, Integers]:
        """The rows of the learner's nodes, with the hold-out, and those of the test nodes."""
        parts = self.split_labelled(np.zeros(graph.node_count), generator)
        return np.union1d(parts.train, parts.holdout), parts.test

    def split_labelled(self, labels: Array, generator: np.random.Generator) -> NodeSplit:
        """Training, hold-out and test nodes. Unlabelled nodes join no set."""
        labels = as_labels(labels)
        labelled = np.flatnonzero(labels != UNLABELLED)
        known = round(self.fraction * len(labelled))
        held = max(1, round(self.holdout * known)) if self.holdout else 0
        if not held < known < len(labelled):
            raise InputError(
                f"a training fraction of {self.fraction:g} and a hold-out of {self.holdout:g} "
                f"leave no {'training' if known <= held else 'test'} node among "
                f"{len(labelled):,} labelled ones: change them, or label more nodes"
            )
        order = generator.permutation(labelled)
        held_out, train, test = map(np.sort, np.split(order, [held, known]))
        return NodeSplit(len(labels), train, held_out, test, uniform=True)


def as_split(split: NodeSplit | RandomNodes, labels: Integers, seed: int) -> NodeSplit:
    """A splitter's draw for this seed, or a given split once it is checked against the labels."""
    if isinstance(split, RandomNodes):
        split = split.split_labelled(labels, random_stream(seed))
    check_fits(split, len(labels))
    return split


def check_fits(split: NodeSplit, node_count: int) -> None:
    if not isinstance(split, NodeSplit):
        raise InputError(
            f"the split must be a NodeSplit, not a {type(split).__name__}: "
            "make one with NodeSplit.draw or NodeSplit.of"
        )
    if split.node_count != node_count:
        raise InputError(
            f"the split is of {split.node_count:,} nodes, but the data has {node_count:,}"
        )


def _rows(role: str, nodes: Array, count: int) -> Integers:
    numbers = as_numbers(f"the {role} nodes", nodes)
    if numbers.dtype == bool:
        if numbers.shape != (count,):
            raise InputError(
                f"the {role} mask has shape {numbers.shape}: it needs one entry "
                f"for each of the {count:,} nodes"
            )
        return np.flatnonzero(numbers)
    whole = numbers.dtype.kind in "iu" and ((numbers >= 0) & (numbers < count)).all()
    if numbers.ndim != 1 or (numbers.size and not whole):
        raise InputError(f"the {role} nodes must be a mask, or row numbers from 0 to {count - 1}")
    return np.sort(numbers).astype(np.int64)
