"""What every result object shares."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar, Final

import numpy as np

NOT_PRINTED: Final = {"printed": False}
"""The metadata of a field that holds a model or a graph, which `as_dict` leaves out."""


@dataclass(frozen=True, eq=False)
class Result:
    # The properties that `as_dict` gives beside the fields.
    _derived: ClassVar[tuple[str, ...]] = ()

    def as_dict(self) -> dict[str, Any]:
        """The fields as plain values, under the names that `--json` prints."""
        return _fields_of(self) | {name: _plain(getattr(self, name)) for name in self._derived}

    def __getitem__(self, key: str) -> Any:
        return self.as_dict()[key]


def _fields_of(record: Any) -> dict[str, Any]:
    printed = (one.name for one in fields(record) if one.metadata.get("printed", True))
    return {name: _plain(getattr(record, name)) for name in printed}


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return value.as_dict() if isinstance(value, Result) else _fields_of(value)
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return type(value)(map(_plain, value)) if type(value) in (list, tuple) else value
