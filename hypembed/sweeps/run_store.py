"""A folder of finished runs, each named by a digest of all that it was computed from."""

import copyreg
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from pickle import PicklingError
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from hypembed.graphs.graph import Graph
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, digest_of, replacing, writable_folder
from hypembed.support.transactions import written_at_once
from hypembed.sweeps.run_format import FinishedRun, decode_run

_INSTALLED = sysconfig.get_path("purelib")
_STANDARD_MODULES = sys.stdlib_module_names - {"__main__"}
# These cannot be pickled. Each holds its function in this attribute.
_WRAPPERS = {
    property: "fget",
    cached_property: "func",
    staticmethod: "__func__",
    classmethod: "__func__",
}


class RunStore:
    """The stored runs on one `shared`. Any number of sweeps may use one folder, even at once."""

    def __init__(self, folder: PathLike, shared: Any) -> None:
        self._shared = digest(shared)
        # The key covers the source code, since two commits may have one version number.
        self._code = digest_of(Path(__file__).parents[1].rglob("*.py"))
        self.folder = writable_folder(folder)

    def path(self, function: Callable[..., Any], task: Any) -> Path:
        key = digest([self._code, _name(function), self._shared, task])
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


def digest(value: Any) -> str:
    """A digest of any value's content, which is the same in every process.

    Types and order count: 1 is not 1.0, nor True. A pickle's bytes would not do, since they hold
    only the name of a module's function, and vary with which objects happen to be shared.
    """
    hashed = hashlib.sha256()
    # The values that are being read, each with its depth, so that a cycle ends.
    depths: dict[int, int] = {}

    def add(item: Any) -> None:
        if item is None or type(item) in (bool, int, float, complex, str):
            hashed.update(f"{item!a},".encode())
        elif type(item) is bytes:
            hashed.update(b"bytes %d:" % len(item) + item)
        elif id(item) in depths:
            hashed.update(b"cycle %d," % depths[id(item)])
        else:
            depths[id(item)] = len(depths)
            hashed.update(f"{type(item).__name__}(".encode())
            for part in _parts(item):
                add(part)
            hashed.update(b")")
            del depths[id(item)]

    add(value)
    return hashed.hexdigest()


def _parts(value: Any) -> Iterable[Any]:
    """The simpler values that together identify this one."""
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (dict, MappingProxyType):
        return list(value.items())
    if type(value) in (set, frozenset):
        return sorted(map(digest, value))
    if type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
        return value.dtype.descr, value.shape, value.tobytes()
    if isinstance(value, Graph):
        # The fingerprint covers only the names' text, the edges and the weights.
        names = list(value.names), value.names.labels, value.names.synonyms
        dropped = int(value.loops_dropped), int(value.repeats_merged)
        others = value.directed, value.times, value.time_unit, value.attributes
        return *names, value.fingerprint, *others, *dropped
    if isinstance(value, type | FunctionType | ModuleType | CodeType):
        return _parts_of_code(value)
    if type(value) in _WRAPPERS:
        return [getattr(value, _WRAPPERS[type(value)])]
    try:
        reduced = copyreg.dispatch_table.get(type(value), methodcaller("__reduce_ex__", 4))(value)
    except (PicklingError, TypeError):
        raise InputError(
            f"a stored run is known by all that it depends on, and a {type(value).__name__} has no "
            "content to know it by: keep open files, locks and the like out, or drop `store`"
        ) from None
    # A name alone stands for a global, such as a built-in function or one behind a cache.
    if isinstance(reduced, str):
        return getattr(value, "__module__", None), reduced, getattr(value, "__wrapped__", None)
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _parts_of_code(value: type | FunctionType | ModuleType | CodeType) -> list[Any]:
    """A library's code is known by its name and version, and the user's by what it holds."""
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    package = module.partition(".")[0]
    version = getattr(sys.modules.get(package), "__version__", None)
    parts: list[Any] = [module, getattr(value, "__qualname__", None), str(version)]
    if isinstance(value, FunctionType):
        parts += [value.__code__, value.__defaults__, value.__kwdefaults__]
        parts.append([cell.cell_contents for cell in value.__closure__ or ()])
    file = getattr(sys.modules.get(module), "__file__", None)
    is_installed = file is not None and Path(file).is_relative_to(_INSTALLED)
    if is_installed or package == "hypembed" or package in _STANDARD_MODULES:
        return parts
    if isinstance(value, ModuleType):
        return [*parts, file and digest_of([Path(file)])]
    if isinstance(value, FunctionType):
        used = sorted(_names_in(value.__code__) & value.__globals__.keys())
        return [*parts, {name: value.__globals__[name] for name in used}]
    # Python's own entries in a class, but for methods, vary from one process to the next.
    members = {
        name: member
        for name, member in sorted(vars(value).items())
        if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
    }
    return [*parts, value.__bases__, members]


def _names_in(code: CodeType) -> set[str]:
    """The names that a function looks up, in its nested functions too."""
    nested = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)
