"""What every reader returns, before the options that all of them share are applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from hypembed.support.names import Name


@dataclass(frozen=True)
class Edges:
    """Edges as positions in `names`, with their loops and repeats.

    Attributes:
        directed: What the source says. None if it does not, but each edge has a first end, so
            that it can be read either way.
        weights: What the `values` mean unless the caller says otherwise.
        choices: What the reader took, as fields of `ReadAs`.
        labels: A second name for each node, for people to read. They may repeat or be missing.
    """

    names: Sequence[Name]
    heads: ArrayLike
    tails: ArrayLike
    values: ArrayLike | None = None
    directed: bool | None = None
    weights: str = "strength"
    choices: Mapping[str, Any] = field(default_factory=dict)
    labels: Sequence[str | None] | None = None
