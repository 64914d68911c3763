"""What `classify` returns, in values and in words."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from hypembed.models.scorer import Scorer
from hypembed.prediction.tables import write_rows
from hypembed.support.files import PathLike
from hypembed.support.names import Name
from hypembed.support.results import NOT_PRINTED, Result
from hypembed.support.wording import confidence, format_up, percent_without


@dataclass(frozen=True)
class ClassifiedNode(Result):
    """A node that had no label. `as_dict` gives `class_name` as "class".

    Attributes:
        probability: The model's own figure for that class, which nothing guarantees.
        set: Its classes, likeliest first, or None unless a coverage was asked for and certified.
        sure: None unless an error was asked for and the labelled nodes may be a random sample.
    """

    name: Name
    class_name: Name
    probability: float
    set: list[Name] | None = None
    sure: bool | None = None

    def as_dict(self) -> dict[str, Any]:
        values = super().as_dict()
        return {"class" if key == "class_name" else key: value for key, value in values.items()}


@dataclass(frozen=True)
class ClassSets(Result):
    """Each set holds the classes whose probability is at least `threshold`.

    If there are no sets, `certified_coverage` is None, and `labels_needed` is given if too few
    labels are the cause. Sets are `vacuous` if as many of the commonest classes reach `coverage`.
    """

    coverage: float
    certified_coverage: float | None = None
    threshold: float | None = None
    mean_size: float | None = None
    vacuous: bool | None = None
    labels_needed: int | None = None

    def __str__(self) -> str:
        if self.certified_coverage is None:
            cause = _too_few(self.labels_needed) or "too many nodes have classes unseen in training"
            return f"No sets can be certified to cover {100 * self.coverage:g}%: {cause}."
        # Rounding the certified figure down could take it below the one that was asked for.
        return (
            f"The sets hold the true class for at least {100 * self.coverage:g}% of the unlabelled "
            f"nodes, with {self.mean_size:.2f} classes on average."
            + " That is vacuous: the commonest classes would do as well."
            * bool(self.vacuous)
        )


@dataclass(frozen=True)
class SureNodes(Result):
    """`count` nodes are sure, and at most the share `certified_error` of them are wrong.

    If none is, `labels_needed` is given if too few labels are the cause.
    """

    error: float
    certified_error: float | None = None
    count: int = 0
    vacuous: bool | None = None
    labels_needed: int | None = None

    def __str__(self) -> str:
        if self.certified_error is None:
            cause = _too_few(self.labels_needed) or (
                "even the most confident of the held-out nodes are too few, or too often wrong"
            )
            return f"No node is sure enough for an error of {100 * self.error:g}%: {cause}."
        return (
            f"{self.count:,} nodes are marked sure, and at most "
            f"{_percent_up(self.certified_error)} of those are wrong."
            + " That is vacuous: the commonest class does as well."
            * bool(self.vacuous)
        )


@dataclass(frozen=True, eq=False)
class Classification(Result):
    """Classes for the unlabelled nodes. Each guarantee alone fails with probability `delta`.

    Attributes:
        learner: The label of the learner that made `model`, which gave the classes.
        validation_accuracy: That of each learner that was tried, if there were several.
        label_counts: How many labels `model` was "trained" on, how many of those were the
            "validation", and how many were "held_out".
        doubts: How the labelled nodes differ from a random sample. If there is any, nothing is
            guaranteed, and the fields that follow are None.
        certified_error: The most that the share of wrong classes in `nodes` can be.
        majority_error: The share of the labelled nodes that are not in their commonest class.
        labels_needed: If there are too few for any error below that to be certified, how many.
    """

    nodes: list[ClassifiedNode] = field(repr=False)
    model: Scorer = field(repr=False, metadata=NOT_PRINTED)
    learner: str
    validation_accuracy: dict[str, float]
    label_counts: dict[str, int]
    delta: float
    doubts: list[str]
    certified_error: float | None = None
    held_out_error: float | None = None
    majority_error: float | None = None
    labels_needed: int | None = None
    sets: ClassSets | None = None
    sure: SureNodes | None = None

    _derived = ("vacuous", "summary")

    @property
    def vacuous(self) -> bool | None:
        """Whether `certified_error` is no better than always guessing the commonest class."""
        if self.certified_error is None or self.majority_error is None:
            return None
        return self.certified_error >= self.majority_error

    @property
    def summary(self) -> str:
        return " ".join(self.sentences())

    def __str__(self) -> str:
        return self.summary

    def sentences(self) -> list[str]:
        """What was done, and what is guaranteed, in words."""
        labelled = f"{self.learner} gave a class to {len(self.nodes):,} unlabelled nodes."
        if self.validation_accuracy:
            scores = (f"{name} {share:.1%}" for name, share in self.validation_accuracy.items())
            count = self.label_counts["validation"]
            labelled += f" It won on the validation labels, {count:,} in all: {', '.join(scores)}."
        if self.certified_error is None:
            return [
                labelled,
                "Nothing is guaranteed, because the labelled nodes do not look like a random "
                f"sample: {'; '.join(self.doubts)}.",
                "For a guarantee, draw nodes at random, label them, and give those labels alone.",
            ]
        return [labelled, *self._guarantees(self.certified_error)]

    def _guarantees(self, bound: float) -> Iterator[str]:
        seen = ""
        if self.held_out_error is not None:
            count = self.label_counts["held_out"]
            seen = f" Of {count:,} held-out labels, it missed {self.held_out_error:.1%}."
        yield f"{confidence(self.delta)}, at most {_percent_up(bound)} of them are wrong.{seen}"
        if self.vacuous:
            yield (
                f"That is vacuous: always guessing the commonest class misses "
                f"{self.majority_error:.1%} of the labels."
                + (f" To do better, {_too_few(self.labels_needed)}." if self.labels_needed else "")
            )
        further = [one for one in (self.sets, self.sure) if one is not None]
        yield from map(str, further)
        if (count := 1 + sum(one.vacuous is not None for one in further)) > 1:
            # In floats, three times 0.05 is above 0.15, and would cost a whole percent.
            together = percent_without(min(round(count * self.delta, 15), 1))
            yield (
                f"Each of these {count} guarantees has {percent_without(self.delta)} confidence "
                f"alone, and they hold together with {together}."
            )
        yield (
            "All this needs the labelled nodes to be a random sample of the nodes. The data show "
            "no sign against that, but cannot prove it."
        )

    def write(self, path: PathLike) -> None:
        """Write `nodes` to a .csv for spreadsheets or a .tsv for programs. A set is a JSON list."""
        rows = [
            [node.name, node.class_name, node.probability, _as_cell(node.set), node.sure]
            for node in self.nodes
        ]
        write_rows(path, ["name", "class", "probability", "set", "sure"], rows, ("name", "class"))


def _as_cell(classes: list[Name] | None) -> str | None:
    return None if classes is None else json.dumps(classes, ensure_ascii=False, default=str)


def _too_few(labels_needed: int | None) -> str | None:
    if labels_needed is None:
        return None
    return f"it takes about {labels_needed:,} labels, and more if the model makes mistakes"


def _percent_up(share: float) -> str:
    return f"{100 * float(format_up(share, 3)):.3g}%"
