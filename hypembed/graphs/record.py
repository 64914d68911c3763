"""What a graph records of how it was read, and what a model keeps of that."""

from dataclasses import dataclass, field
from typing import Any

from hypembed.support.results import Result

# These decide which graph a source holds. The others only describe one file's layout.
_REMEMBERED: tuple[str, ...] = ("reverse", "closure", "columns", "node_names", "relations")
_REMEMBERED += ("bipartite", "sides", "root_parent", "drop_zero_weights", "time", "labelled")


class IfPresent(str):
    """A column that another file had. A file that lacks it is read without it."""

    __slots__ = ()


@dataclass(frozen=True)
class ReadAs(Result):
    """What a read took, under the names of `read_graph`'s options; None where one has no part.

    Attributes:
        title_lines: The numbers of the lines that were skipped as a title.
        given: The options that the caller gave. The reader chose the rest.
    """

    format: str
    directed: bool
    weights: str
    reverse: bool = False
    closure: bool = False
    encoding: str | None = None
    separator: str | None = None
    comments: str | None = None
    header: bool | None = None
    columns: list[str] | None = None
    node_names: str | None = None
    relations: list[str] | None = None
    bipartite: bool = False
    sides: list[str] | None = None
    root_parent: str | None = None
    drop_zero_weights: bool = False
    neighbors: int | None = None
    metric: str | None = None
    time: str | None = None
    labelled: bool = False
    title_lines: list[int] = field(default_factory=list)
    given: dict[str, Any] = field(default_factory=dict)

    def remembered(self) -> dict[str, Any]:
        """The options that a model keeps in its settings, as `read_with`."""
        if self.neighbors is not None:
            # The model's other graphs, such as held-out links, are edges and not features.
            return {}
        # Held-out links must get the same prefixes, even if their own sides share no id.
        taken = {**self.given, "sides": self.sides}
        kept = {option: taken[option] for option in _REMEMBERED if taken.get(option) is not None}
        if "time" in kept:
            kept["time"] = str(kept["time"])
        off_matters = ("bipartite", "labelled")
        return {key: one for key, one in kept.items() if one is not False or key in off_matters}

    def __str__(self) -> str:
        parts = [
            self.format,
            self.separator and f"separator {self.separator}",
            self.title_lines and f"title on line {', '.join(map(str, self.title_lines))}",
            self.header is not None and ("header" if self.header else "no header"),
            self.columns and f"columns {','.join(self.columns)}",
            self.time and f"times from column {self.time}",
            self.labelled and "rows labelled 0 are no links",
            self.node_names and f"names from {self.node_names}",
            self.relations and f"relations {','.join(self.relations[:8])}",
            self.neighbors and f"{self.neighbors} nearest by {self.metric} distance",
            self.bipartite and "bipartite",
            self.sides and f"names start with {self.sides[0]}: or {self.sides[1]}:",
            "directed" if self.directed else "undirected",
            self.reverse and "reversed",
            self.closure and "closure",
            self.drop_zero_weights and "zero weights dropped",
            "no weights" if self.weights == "ignore" else f"weights as {self.weights}s",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))


@dataclass(frozen=True)
class GraphRecord:
    """What a model records of its graph, to know it again and to read others like it."""

    weights: str | None
    directed: bool | None = None
    read_with: dict[str, Any] | None = None
    graph_fingerprint: str | None = None

    def read_options(self, *, links: bool = False) -> dict[str, Any]:
        """The options of `read_graph` that read another source in the same way.

        Held-out `links` are never closed: their own closure is not a part of the graph's. They
        may come with labelled non-links.
        """
        kept = self.read_with or {}
        return {
            "directed": self.directed,
            "weights": self.weights or "ignore",
            **({"labelled": True} if links else {}),
            **{option: kept[option] for option in _REMEMBERED if option in kept},
            **({"time": IfPresent(kept["time"])} if "time" in kept else {}),
            **({"closure": False} if links else {}),
        }
