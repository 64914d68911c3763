"""Reading a column of weights, whose decimal mark is a point or a comma."""

import re
from collections.abc import Sequence

import numpy as np

from hypembed.graphs.numbers import NumberReader, is_number
from hypembed.graphs.text import line_error, shortened
from hypembed.support.arrays import Floats

_REMEDY = "mend it, or pass --weights ignore or --columns"


class WeightColumn:
    """Collects weights a block at a time. What `1,234` means, only the whole column can show."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._blocks: list[Floats] = []
        self._numbers = NumberReader(name)

    def extend(
        self, numbers: Sequence[int], heads: list[str], tails: list[str], fields: list[str]
    ) -> None:
        """Add the weights `fields` of the edges on the lines `numbers`."""
        values = self._numbers.read(fields, numbers)
        for at in np.flatnonzero(~((values > 0) & (values < np.inf)))[:1]:
            edge = f"the edge from {shortened(heads[at])} to {shortened(tails[at])}"
            weight = f"the weight {shortened(fields[at])} of {edge}"
            raise line_error(self._name, numbers[at], f"{weight} {_fault(fields[at])}: {_REMEDY}")
        self._blocks.append(values)

    def values(self) -> Floats:
        self._numbers.check_marks()
        return np.concatenate(self._blocks)


def _fault(field: str) -> str:
    if is_number(field):
        return "must be finite and above 0"
    if re.fullmatch(r"\d{1,3}([\s.,']\d{3})+([.,]\d*)?", field):
        return "has a thousands mark"
    return "is not a number (if names hold spaces, separate the columns by tabs)"
