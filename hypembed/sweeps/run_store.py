"""A folder of finished runs, each named by a digest of all that it was computed from."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hypembed.graphs.graph import Graph
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, digest_of, replacing, writable_folder
from hypembed.support.transactions import written_at_once
from hypembed.sweeps.run_format import FinishedRun, decode_run, digest


class RunStore:
    """The stored runs on one `shared`. Any number of sweeps may use one folder, even at once."""

    def __init__(self, folder: PathLike, shared: Any) -> None:
        self._shared = digest(_without_graphs(shared), "what the runs share, or a node's name,")
        # The key covers the source code, since two commits may have one version number.
        self._code = digest_of(Path(__file__).parents[1].rglob("*.py"))
        self.folder = writable_folder(folder)

    def path(self, function: Callable[..., Any], task_digest: str) -> Path:
        key = digest([self._code, _name(function), self._shared, task_digest], "a key")
        return self.folder / f"{key[:40]}.npz"

    @staticmethod
    def read(path: Path) -> FinishedRun | None:
        """The run at `path`, or None if there is none yet. May raise `DamagedRunError`."""
        try:
            return decode_run(path.read_bytes())
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(
                f"cannot read {path} ({error.strerror}): remove it, or name another store"
            ) from None
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from None

    def write(self, path: Path, content: bytes) -> None:
        with written_at_once(), replacing(path) as temporary:
            temporary.write_bytes(content)


def _name(function: Callable[..., Any]) -> str:
    # A lambda, closure, partial or method holds values that a key made of its name would miss.
    if not inspect.isfunction(function) or "<" in function.__qualname__:
        raise InputError(
            f"stored runs are known by their function's name, which does not identify {function!r}:"
            " define a function at the top of a module, and put its options in the tasks"
        )
    module = function.__module__
    if module == "__main__":
        module = Path(getattr(sys.modules[module], "__file__", module)).stem
    return f"{module}.{function.__qualname__}"


def _without_graphs(value: Any) -> Any:
    """`value`, with plain values in place of its graphs. Tags keep the two from looking alike."""
    if isinstance(value, Graph):
        # The fingerprint alone takes 7 and "7" for one name, and ignores labels and direction.
        names = list(value.names), value.names.labels
        dropped = value.loops_dropped, value.repeats_merged
        return ["graph", *names, value.directed, value.fingerprint, *map(int, dropped)]
    if isinstance(value, dict):
        return ["dict", *([key, _without_graphs(item)] for key, item in value.items())]
    if type(value) in (list, tuple):
        return [type(value).__name__, *map(_without_graphs, value)]
    return value
