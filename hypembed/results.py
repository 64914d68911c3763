"""What every result object shares."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    def as_dict(self) -> dict[str, Any]:
        """The fields as plain values, under the names that `--json` prints."""
        return asdict(self)

    def __getitem__(self, key: str) -> Any:
        return self.as_dict()[key]
