"""What `predict_links` returns."""

import csv
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hypembed.models.scorer import Scorer
from hypembed.storage.exporting import format_of
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, replacing
from hypembed.support.names import Name, kept_as_text
from hypembed.support.results import NOT_PRINTED, Result

if TYPE_CHECKING:
    import pandas as pd

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Link(Result):
    """A pair of nodes. In a hierarchy, `tail` is suggested as a parent of `head`.

    Attributes:
        score: Higher is likelier. Only its order has a meaning.
        probability: That the link is real, or None for an embedding that was not rehearsed.
        known: Whether the graph has this link already, or implies it. Only given pairs can be.
    """

    head: Name
    tail: Name
    score: float
    probability: float | None
    known: bool = False
    head_label: str | None = None
    tail_label: str | None = None


@dataclass(frozen=True)
class Check(Result):
    """What lists of `top` suggestions found, when `hidden` edges were kept from the model.

    Attributes:
        scope: "graph" for one list, or "node" for a list for each node.
        certified_recall: With 95% confidence, the same lists hold at least this share of the
            links that are really missing, if those went missing at random. None where the hidden
            ones were not drawn at random from all edges, as a hierarchy's second parents are not.
    """

    scope: str
    top: int
    hidden: int
    found: int
    recall: float
    certified_recall: float | None

    def __str__(self) -> str:
        each = " for each node" if self.scope == "node" else ""
        text = (
            f"In a rehearsal with {self.hidden:,} known links hidden, a list of {self.top:,}{each} "
            f"found {self.found:,} of them ({self.recall:.1%})."
        )
        if self.certified_recall is None:
            return text
        if not (least := math.floor(1000 * self.certified_recall) / 1000):
            return f"{text} That is too few to certify any share of the missing links."
        return (
            f"{text} With {CONFIDENCE:.0%} confidence, it also held at least {least:.1%} of the "
            "links that are really missing."
        )


@dataclass(frozen=True, eq=False)
class Prediction(Result):
    """Links, best first or in the order of the given pairs.

    Attributes:
        expected: The sum of the probabilities of the links that are not known.
        assumption: What the probabilities and the certified recall rest on, in words.
        rough: Whether the graph is so small that the probabilities rest on few hidden edges.
        hierarchy: Whether the graph was taken for one, so that the links are missing parents.
        unknown_names: How many names among the given pairs the graph lacks.
        model: What gave the scores. `save` keeps it for later.
    """

    links: list[Link]
    expected: float | None
    missing: float
    assumption: str | None
    rough: bool
    check: Check | None
    hierarchy: bool
    unknown_names: int
    model: Scorer = field(repr=False, metadata=NOT_PRINTED)

    def sentences(self) -> list[str]:
        """How far the links can be trusted, in words."""
        said = []
        if self.expected is not None:
            count = sum(not link.known for link in self.links)
            said.append(
                f"Expect about {self.expected:,.1f} of these {count:,} to be real, assuming that "
                f"{self.assumption}."
            )
        if self.rough:
            said.append("The probabilities are rough, since few edges of this graph can be hidden.")
        if self.check is not None:
            said.append(str(self.check))
        if self.unknown_names:
            said.append(
                f"Names that the graph lacks, each taken as a node with no edge: "
                f"{self.unknown_names:,}."
            )
        return said

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each link."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=self._titles())

    def write(self, path: PathLike) -> None:
        """Write the links under a header: a .tsv for programs, or a .csv for spreadsheets."""
        for_spreadsheet = check_table_path(path) == "csv"
        # Without a byte-order mark, Excel does not take a file for UTF-8.
        encoding = "utf-8-sig" if for_spreadsheet else "utf-8"
        with (
            replacing(path) as temporary,
            temporary.open("w", encoding=encoding, newline="") as file,
        ):
            writer = csv.writer(
                file, "excel" if for_spreadsheet else "excel-tab", lineterminator="\n"
            )
            writer.writerow(titles := self._titles())
            for row in self._rows():
                cells = zip(titles, row, strict=True)
                writer.writerow([_guarded(*cell) for cell in cells] if for_spreadsheet else row)

    def _titles(self) -> list[str]:
        labelled = any(link.head_label or link.tail_label for link in self.links)
        labels = ["head_label", "tail_label"] if labelled else []
        return ["head", "tail", "score", "probability", "known", *labels]

    def _rows(self) -> list[list[Any]]:
        titles = self._titles()
        return [[getattr(link, title) for title in titles] for link in self.links]


def check_table_path(path: PathLike) -> str:
    """The format that the suffix names."""
    if (format := format_of(path, None, ("tsv", "csv"))) is None:
        raise InputError(f"cannot tell a format from {path}: end it in .tsv or .csv")
    return format


def _guarded(title: str, value: object) -> object:
    is_text = title.startswith(("head", "tail")) and value is not None
    return kept_as_text(str(value)) if is_text else value
