"""What the deciding calls return. It loads no trainer, since a proof alone may decide."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from hypembed.bounds import Crossover, Enough, SampleSizes
from hypembed.support.results import Result

Beaten: TypeAlias = Literal["every flat embedding", "the trained flat model"]


class Effort(TypedDict, total=False):
    """What every space gets alike. `choose_space` documents these."""

    seeds: int | None
    epochs: int | None
    seed: int
    threads: int | None
    progress: bool | None


@dataclass(frozen=True)
class Level(Result):
    """What training in one space reached on the whole graph. It is measured, and not proved.

    Attributes:
        risk, map: The means over the runs. The MAP is on the graph's own edges.
        risks, maps: Each run's own.
        risk_kind: "exact" for a sum over all pairs, or "holdout" for a mean over fresh tuples.
        risk_bound: No run's model has a greater risk. Those from a hold-out are certificates,
            which hold for all the runs of all the spaces at once, except with probability δ.
        at_rim: Whether some run put a node at the radius, so that more room might have helped.
    """

    space: str
    title: str
    risk: float
    map: float
    risks: list[float]
    maps: list[float]
    risk_kind: Literal["exact", "holdout"]
    risk_bound: float
    at_rim: bool


@dataclass(frozen=True)
class SpaceChoice(Result):
    """Which space to use. Printing it gives the three lines of `answer`.

    Attributes:
        answer: What is proved, what is measured, and what follows.
        choice: The space with the least mean risk.
        tied: The others that the runs cannot tell from it, or that are within 5% of it.
        proved: The size that is enough in every space, or None if there is none.
        measured_levels: What training reached in each space.
        spaces: Every bound's size in each space, all at one radius.
        remarks: What a reader should know before relying on it, a sentence each.
    """

    answer: tuple[str, str, str]
    choice: str
    tied: list[str]
    proved: Enough | None
    measured_levels: dict[str, Level]
    spaces: dict[str, SampleSizes]
    remarks: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(self.answer)


@dataclass(frozen=True, kw_only=True)
class Contest(Crossover):
    """A `Crossover` with a winner. Printing it gives the lines of `answer`.

    Attributes:
        answer: The outcome. Where both sides were trained, what is proved and measured follow.
        against: The flat space.
        winner: The space that wins, or None for a tie.
        beats: What the hyperbolic side is shown to beat, or None if it does not win.
        proved: The size from which either side has the graph, if they were trained.
        measured_levels: What training reached on each side. A proof by the floor needs none.
    """

    answer: tuple[str, ...]
    against: str
    winner: str | None
    beats: Beaten | None
    proved: Enough | None
    measured_levels: dict[str, Level]

    def __str__(self) -> str:
        return "\n".join(self.answer)
