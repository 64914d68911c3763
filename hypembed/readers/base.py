"""What every reader takes, the options, and what it returns, the edges."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from hypembed.graphs.attributes import Attributes
from hypembed.graphs.graph import TimeUnit
from hypembed.support.errors import InputError
from hypembed.support.names import Name


class ReadKeywords(TypedDict, total=False):
    """The options as a caller may write them. `read_graph` documents each."""

    directed: bool | None
    weights: str | None
    reverse: bool | None
    closure: bool | None
    format: str | None
    encoding: str | None
    separator: str | None
    comments: str | None
    header: bool | None
    columns: str | Sequence[str | int] | None
    node_names: str | None
    relations: str | Sequence[str] | None
    bipartite: bool | None
    sides: str | Sequence[str] | None
    root_parent: str | int | None
    drop_zero_weights: bool | None
    neighbors: int | None
    metric: str | None
    time: str | int | None
    labelled: bool | None


@dataclass(frozen=True)
class ReadOptions:
    """The same options, checked and in one form. None leaves the choice to the reader."""

    directed: bool | None = None
    weights: str | None = None
    reverse: bool | None = None
    closure: bool | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    comments: str | None = None
    header: bool | None = None
    columns: list[str] | None = None
    node_names: str | None = None
    relations: list[str] | None = None
    bipartite: bool | None = None
    sides: list[str] | None = None
    root_parent: str | None = None
    drop_zero_weights: bool | None = None
    neighbors: int | None = None
    metric: str | None = None
    time: str | None = None
    labelled: bool | None = None

    @property
    def by_neighbors(self) -> bool:
        """Whether each row of a table is to be joined to its nearest ones."""
        return self.neighbors is not None or self.metric is not None or self.format == "features"

    @property
    def two_sided(self) -> bool:
        """Whether the caller asks for a bipartite graph. Naming the sides does."""
        return bool(self.bipartite or self.sides)

    @property
    def weighted(self) -> bool:
        return self.weights != "ignore"

    def given(self) -> dict[str, Any]:
        return {option: value for option, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Edges:
    """Edges as positions in `names`, with their loops and repeats.

    Attributes:
        directed: What the source says. None if it does not, but each edge has a first end, so
            that it can be read either way.
        weights: What the `values` mean unless the caller says otherwise.
        choices: What the reader took, as fields of `ReadAs`.
        labels: A second name for each node, for people to read. They may repeat or be missing.
        synonyms: For each node, the other texts that it goes by.
        sides: Whether each node is on the second side, if the source lists two sides. A name may
            then occur on both.
        says_bipartite: Whether the source says that its heads and its tails are the two sides.
        side_names: What the source calls the heads' side and the tails'.
        is_link: False for each pair that the source labels as no edge.
        attributes: The nodes' features and classes, if the source holds them.
    """

    names: Sequence[Name]
    heads: ArrayLike
    tails: ArrayLike
    values: ArrayLike | None = None
    directed: bool | None = None
    weights: str = "strength"
    choices: Mapping[str, Any] = field(default_factory=dict)
    labels: Sequence[str | None] | None = None
    sides: ArrayLike | None = None
    says_bipartite: bool = False
    side_names: tuple[str, str] | None = None
    times: ArrayLike | None = None
    time_unit: TimeUnit = "number"
    is_link: ArrayLike | None = None
    synonyms: Sequence[Sequence[str]] | None = None
    attributes: Attributes = field(default_factory=Attributes)


class Reading:
    """One way to read a source: the options, and what they take it to mean."""

    def __init__(self, meaning: str = "", **options: Any) -> None:
        self.meaning, self.options = meaning, options


class Question(InputError):
    """The source can be read in several ways. `with_advice` lists those that work."""

    def __init__(self, problem: str, *readings: Reading) -> None:
        super().__init__(problem)
        self.readings = list(readings)


def check_relations(name: str, wanted: Iterable[str], present: Collection[str]) -> None:
    """Refuse a relation that the source lacks, which is most likely misspelt."""
    if missing := set(wanted).difference(present):
        raise InputError(
            f"{name} has no relation {min(missing)!r}: "
            f"give `relations` some of {sorted(present)[:12]}"
        )
