"""Whether one term is a kind of another: exactly from a hierarchy, or else by a threshold."""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import is_hierarchy
from hypembed.models.placement import Placement, placement_of
from hypembed.models.provenance import aligned, check_is_scorer
from hypembed.models.scorer import Scorer, blocks_of_pairs
from hypembed.prediction.generality import IsAScores, Threshold, fit_threshold
from hypembed.prediction.pairs import PairsLike, named_pairs
from hypembed.prediction.tables import write_rows
from hypembed.readers import GraphLike
from hypembed.readers.reading import read_graph
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike
from hypembed.support.names import Name
from hypembed.support.results import Result

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS_PER_BLOCK = 2**20
_TEXT_TITLES = ("child", "parent", "more_general", "child_label", "parent_label")


@dataclass(frozen=True)
class IsA(Result):
    """Whether `child` is a kind of `parent`. The numbers are None for a model with no points.

    Attributes:
        score: Higher is likelier. `reverse_score` is that of the opposite claim.
        rank: The place of `parent` among all other nodes as an ancestor of `child`, from 1.
        more_general: The name of one of the two, or None if neither is.
        answer: None for an unknown name, or where nothing tells which scores mean yes.
    """

    child: Name
    parent: Name
    score: float | None = None
    reverse_score: float | None = None
    rank: int | None = None
    more_general: Name | None = None
    child_label: str | None = None
    parent_label: str | None = None
    answer: bool | None = None


@dataclass(frozen=True, eq=False)
class IsAAnswers(Result):
    """An `IsA` for each pair, in order.

    Attributes:
        basis: The model's own "hierarchy", a "threshold" on the score, or None for no answers.
        accuracy: The share of trial pairs that `threshold` got right, half of them being true.
        unknown_names: How many names among the pairs the model lacks.
    """

    pairs: list[IsA]
    basis: Literal["hierarchy", "threshold"] | None
    threshold: float | None
    accuracy: float | None
    unknown_names: int

    def sentences(self) -> list[str]:
        """How far the answers can be trusted, in words."""
        if self.basis == "hierarchy":
            said = "Answers are exact for the hierarchy that the model holds."
        elif self.basis == "threshold":
            said = (
                f"Yes means a score above {self.threshold:.3g}. That was right for "
                f"{self.accuracy:.1%} of trial pairs from the hierarchy, half of them true and the "
                "rest siblings, reversed or random."
            )
        else:
            said = (
                "There is no yes or no, since nothing tells which of this model's scores mean yes: "
                "give its hierarchy with --graph."
            )
        lack = f"The model lacks {self.unknown_names:,} of the names, so their pairs get no answer."
        return [said, lack] if self.unknown_names else [said]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each pair."""
        import pandas as pd

        return pd.DataFrame([pair.as_dict() for pair in self.pairs], columns=_titles())

    def write(self, path: PathLike) -> None:
        """Write the pairs under a header: a .tsv for programs, or a .csv for spreadsheets."""
        titles, words = _titles(), {True: "yes", False: "no", None: None}
        worded = (vars(pair) | {"answer": words[pair.answer]} for pair in self.pairs)
        write_rows(path, titles, [[row[title] for title in titles] for row in worded], _TEXT_TITLES)


def _titles() -> list[str]:
    return list(dict.fromkeys(["child", "parent", "answer", *(one.name for one in fields(IsA))]))


def is_a(model: Scorer, child: Name, parent: Name, *, graph: GraphLike | None = None) -> IsA:
    """Say whether one term is a kind of another. Each is given by its name, label or synonym."""
    return one_pair(model, child, parent, graph).pairs[0]


def one_pair(model: Scorer, child: Name, parent: Name, graph: GraphLike | None) -> IsAAnswers:
    """Among many pairs an unknown name is counted, but here it is an error with a hint."""
    check_is_scorer(model)
    if model.names.row(child) == model.names.row(parent):
        raise InputError(f"{child!r} and {parent!r} are the same node: name two")
    return is_a_pairs(model, [(child, parent)], graph=graph)


def is_a_pairs(model: Scorer, pairs: PairsLike, *, graph: GraphLike | None = None) -> IsAAnswers:
    """Say for each pair of a child and a parent whether the first is a kind of the second.

    A model that holds a hierarchy answers from that. One with only points needs a threshold for
    its scores, which the `embed` command records, or which is fitted on the hierarchy `graph`.
    """
    check_is_scorer(model)
    names, named = model.names, named_pairs(pairs, model.record.graph)
    known = [place for place, pair in enumerate(named) if None not in map(names.find, pair)]
    ends = names.rows(name for place in known for name in named[place]).reshape(-1, 2)
    children, parents = ends.T
    found = [
        IsA(names[low], names[high], child_label=names.label(low), parent_label=names.label(high))
        for low, high in ends.tolist()
    ]
    exact = model.candidates is not None and model.candidates.hierarchy
    if exact and graph is not None:
        raise InputError("this model answers from the hierarchy that it holds: drop `graph`")
    threshold = None
    if not exact or isinstance(getattr(model, "embedding", model), Placement):
        scores = IsAScores(placement_of(model))
        threshold = None if exact else _threshold(model, scores, graph)
        found = _scored(found, children, parents, scores, threshold)
    if exact:
        found = _looked_up(found, children, parents, model)
    answers = dict(zip(known, found, strict=True))
    return IsAAnswers(
        [answers.get(place) or IsA(pair[0], pair[1]) for place, pair in enumerate(named)],
        basis="hierarchy" if exact else None if threshold is None else "threshold",
        threshold=None if threshold is None else threshold.score,
        accuracy=None if threshold is None else threshold.accuracy,
        unknown_names=len({name for pair in named for name in pair if names.find(name) is None}),
    )


def _threshold(model: Scorer, scores: IsAScores, graph: GraphLike | None) -> Threshold | None:
    if graph is None:
        score, accuracy = model.record.is_a_threshold, model.record.is_a_accuracy
        return None if score is None or accuracy is None else Threshold(score, accuracy)
    if not isinstance(graph, Graph):
        # The model may have been trained without directions, but the edges must have them here.
        options = {} if model.record.graph is None else model.record.graph.read_options()
        options.update(directed=True, closure=False)
        graph = read_graph(graph, **options)
    hierarchy = aligned(graph, model)
    if not is_hierarchy(hierarchy):
        raise InputError("`graph` is no hierarchy: give edges from child to parent, with no cycle")
    if (threshold := fit_threshold(scores, hierarchy)) is None:
        raise InputError("this hierarchy is too small or too deep to fit a threshold: drop `graph`")
    return threshold


def _scored(
    found: list[IsA],
    children: Integers,
    parents: Integers,
    scores: IsAScores,
    threshold: Threshold | None,
) -> list[IsA]:
    forward, backward = scores.of_pairs(children, parents), scores.of_pairs(parents, children)
    leads = scores.generality[parents] - scores.generality[children]
    ranks = np.zeros(len(found), dtype=np.int64)
    size = max(1, _NUMBERS_PER_BLOCK // len(scores.generality))
    for rows, places, lines in blocks_of_pairs(children, size):
        table = scores.of_rows(rows)
        table[np.arange(len(rows)), rows] = -np.inf
        for place, line in zip(places, lines, strict=True):
            ranks[place] = np.count_nonzero(table[line] >= table[line, parents[place]])
    return [
        # No term is a kind of itself, however near it lies.
        replace(pair, answer=None if threshold is None else False)
        if pair.child == pair.parent
        else replace(
            pair,
            score=float(score),
            reverse_score=float(reverse),
            rank=int(rank),
            more_general=(pair.parent if lead > 0 else pair.child) if lead else None,
            answer=None if threshold is None else bool(score > threshold.score),
        )
        for pair, score, reverse, rank, lead in zip(
            found, forward, backward, ranks, leads, strict=True
        )
    ]


def _looked_up(found: list[IsA], children: Integers, parents: Integers, model: Scorer) -> list[IsA]:
    """Where one term lies above the other, the hierarchy also says which is more general."""
    assert model.candidates is not None
    closure = model.candidates.known
    upward, downward = (
        (closure.find_edges(*ends) >= 0).tolist()
        for ends in ((children, parents), (parents, children))
    )
    return [
        replace(
            pair,
            answer=up,
            more_general=pair.parent if up else pair.child if down else pair.more_general,
        )
        for pair, up, down in zip(found, upward, downward, strict=True)
    ]
