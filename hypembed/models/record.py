"""How a model was made, as typed objects, and as the flat settings of a saved file."""

from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields
from typing import Any, Self

from hypembed.graphs.record import GraphRecord
from hypembed.problem.objective import Objective
from hypembed.support.options import without_none


@dataclass(frozen=True)
class Training:
    """The training options, with their defaults filled in. The rates wait for the start."""

    epochs: int
    rate: float | None
    threads: int
    engine: str
    device: str
    optimizer: str
    batch_size: int
    learn_curvature: bool
    popularity_rate: float | None = None
    pull: float = 0.0


@dataclass(frozen=True)
class RunSummary:
    """How a run went: its start's name, the positives that it drew and the time that they took."""

    init: str
    positives: int
    seconds: float


@dataclass(frozen=True)
class EarlyStop:
    """`validation_curve` holds the epoch and the MAP of each check."""

    held_out: float | None
    patience: int
    best_epoch: float
    last_epoch: float
    validation_map: float
    validation_curve: list[list[float]]
    unseen_links: int = 0


@dataclass(frozen=True)
class Extension:
    """`extend` took `old_nodes` nodes from a model, and let them move if `free`."""

    old_nodes: int
    free: bool


@dataclass(frozen=True)
class Construction:
    """The options of `embed_tree`."""

    epsilon: float | None
    min_length: float | None


@dataclass(frozen=True)
class Record:
    """A part is None where it does not apply, or is not known.

    Attributes:
        scale_rule: How a constructed tree's scale was chosen.
        nodes_of_other_graph: How many of the first nodes may owe their points to other edges.
        radius_widened: Whether the radius was raised after training, to hold the points.
        from_closure: Whether it learnt from the closure of `graph`, which is a hierarchy.
        is_a_threshold: The is-a score above which a pair is taken for a term and its ancestor.
        is_a_accuracy: The share of trial pairs for which that was right.
        memory: If the edges of `graph` faded with age, the share of them over which one fell by e.
        network: If a network placed the nodes, its name and the settings of its training.
    """

    objective: Objective | None = None
    graph: GraphRecord | None = None
    training: Training | None = None
    summary: RunSummary | None = None
    early_stop: EarlyStop | None = None
    extension: Extension | None = None
    construction: Construction | None = None
    scale_rule: str | None = None
    seed: int | None = None
    nodes_of_other_graph: int | None = None
    versions: dict[str, str] | None = None
    radius_widened: bool | None = None
    from_closure: bool | None = None
    is_a_threshold: float | None = None
    is_a_accuracy: float | None = None
    memory: float | None = None
    network: dict[str, Any] | None = None

    def as_settings(self) -> dict[str, Any]:
        settings = {} if self.objective is None else self.objective.settings()
        for name in _PARTS:
            if (part := getattr(self, name)) is not None:
                settings |= asdict(part)
        if settings.get("popularity_rate", 0) is None:
            del settings["popularity_rate"]
        return settings | without_none({name: getattr(self, name) for name in _VALUES})

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Keys that belong to no part are passed over: users may keep their own notes there."""
        parts: dict[str, Any] = {name: _part(kind, settings) for name, kind in _PARTS.items()}
        parts |= {name: settings.get(name) for name in _VALUES}
        return cls(Objective.from_settings(settings) if "loss" in settings else None, **parts)


_PARTS = {
    "graph": GraphRecord,
    "training": Training,
    "summary": RunSummary,
    "early_stop": EarlyStop,
    "extension": Extension,
    "construction": Construction,
}
_VALUES = [one.name for one in fields(Record) if one.name not in ("objective", *_PARTS)]


def _part(kind: Any, settings: Mapping[str, Any]) -> Any:
    """A field that is added to a part needs a default, so that older files still give the part."""
    if any(one.name not in settings and one.default is MISSING for one in fields(kind)):
        return None
    return kind(**{one.name: settings[one.name] for one in fields(kind) if one.name in settings})
