"""What `predict_links` returns."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from hypembed.models.scorer import Scorer
from hypembed.prediction.tables import Link, link_table, write_links
from hypembed.support.files import PathLike
from hypembed.support.results import NOT_PRINTED, Result

if TYPE_CHECKING:
    import pandas as pd

CONFIDENCE = 0.95

Basis: TypeAlias = Literal["dates", "earlier", "stated"]


@dataclass(frozen=True)
class Check(Result):
    """What lists of `top` suggestions found, when `hidden` edges were kept from the model.

    Attributes:
        scope: "graph" for one list, or "node" for a list for each node.
        certified_recall: With 95% confidence, a link that went missing at random had at least this
            chance to be on those lists. None where the hidden ones were not drawn at random from
            all edges, or where the rehearsal speaks against the stated share of missing links.
            It takes the model's settings as given, so it is no proof for ones tuned on this graph.
        unseen_links: The hidden links to a node that had no other edge. No list can hold them.
        vacuous: Whether a list drawn blindly would reach the certified recall.
    """

    scope: str
    top: int
    hidden: int
    found: int
    recall: float
    certified_recall: float | None
    unseen_links: int
    vacuous: bool | None = None

    def __str__(self) -> str:
        each = " for each node" if self.scope == "node" else ""
        text = (
            f"In a rehearsal with {self.hidden:,} known links hidden, a list of {self.top:,}{each} "
            f"found {self.found:,} of them ({self.recall:.1%})."
        )
        if self.unseen_links:
            text += f" No list could hold the {self.unseen_links:,} to a node with no other edge."
        if self.certified_recall is None:
            return text
        least = math.floor(1000 * self.certified_recall) / 1000
        if not least:
            return f"{text} That is too few to certify anything."
        text = (
            f"{text} With {CONFIDENCE:.0%} confidence, a link that is really missing at random had "
            f"a chance of at least {least:.1%} to be on that list."
        )
        blind = " That says nothing, since a list drawn blindly would do as well."
        return text + blind if self.vacuous else text


@dataclass(frozen=True)
class Backtest(Result):
    """What a list for the whole graph would have found, had it been made at an earlier time.

    Attributes:
        cut_off: The last time that its model saw, or "the earlier release".
        arrived: The links that followed within the horizon, between nodes that the model had.
        unseen_links: The other links that followed, each to a new node. No list can hold them.
        found: How many of the list's `top` links arrived.
    """

    cut_off: str
    arrived: int
    unseen_links: int
    top: int
    found: int


@dataclass(frozen=True, eq=False)
class Prediction(Result):
    """Links, best first or in the order of the given pairs.

    Attributes:
        model: What gave the scores. `save` keeps it for later.
        hierarchy: Whether the graph was taken for one, so that the links are missing parents.
        basis: What the probabilities rest on: the graph's "dates", an "earlier" release, or a
            "stated" share of missing links. With None there are no probabilities.
        expected: The sum of the probabilities of the links that are not known.
        expected_range: An estimate of where the true number lies, nine times in ten.
        missing: The stated share of missing links.
        assumption: What makes the evidence apply to this list, in words.
        horizon: By when a link must arrive, in words.
        rough: Whether the probabilities rest on few links.
        check: What a rehearsal found, under a stated share.
        backtest: What earlier lists would have found, latest first.
        unknown_names: How many names among the given pairs the graph lacks.
        remarks: What else to know, in sentences.
    """

    links: list[Link]
    model: Scorer = field(repr=False, metadata=NOT_PRINTED)
    hierarchy: bool = False
    basis: Basis | None = None
    expected: float | None = None
    expected_range: tuple[float, float] | None = None
    missing: float | None = None
    assumption: str | None = None
    horizon: str | None = None
    rough: bool = False
    check: Check | None = None
    backtest: list[Backtest] = field(default_factory=list)
    unknown_names: int = 0
    remarks: list[str] = field(default_factory=list)

    def sentences(self) -> list[str]:
        """How far the links can be trusted, in words."""
        said = [] if self.expected is None else [self._expectation(self.expected)]
        if self.rough:
            said.append("The probabilities are rough, since they rest on few links.")
        if self.check is not None:
            said.append(str(self.check))
        if self.unknown_names:
            said.append(
                f"The graph lacks {self.unknown_names:,} of the names, so their pairs get no score."
            )
        return said + self.remarks

    def _expectation(self, expected: float) -> str:
        count = sum(link.probability is not None and not link.known for link in self.links)
        outcome = "be real" if self.horizon is None else f"arrive {self.horizon}"
        text = f"Expect about {expected:,.1f}"
        if self.expected_range is not None:
            text += " (likely {:,.0f} to {:,.0f})".format(*self.expected_range)
        return f"{text} of these {count:,} to {outcome}, assuming that {self.assumption}."

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each link."""
        import pandas as pd

        titles, rows = link_table(self.links)
        return pd.DataFrame(rows, columns=titles)

    def write(self, path: PathLike, *, check: int | None = None, seed: int = 0) -> None:
        """Write the links under a header: a .tsv for programs, or a .csv for spreadsheets.

        `check` marks that many rows, drawn at random, for you to answer: see `certify_checked`.
        """
        write_links(self.links, path, check, seed)
