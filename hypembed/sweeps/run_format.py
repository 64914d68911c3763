"""A finished run as bytes: JSON and arrays, and no pickle.

A run travels from its worker in the bytes that a store keeps, so a computed outcome and a stored
one cannot differ. docs/notes/file-formats.md describes the format.
"""

import io
import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hypembed.support.archives import read_arrays
from hypembed.support.errors import InputError

FORMAT_VERSION = 1
_FORMAT = "hypembed run"


class FinishedRun(NamedTuple):
    """What a function returned, and the messages of the warnings that it raised."""

    outcome: Any
    warnings: list[str]


class DamagedRunError(Exception):
    """These bytes are not a whole run."""


def encode_run(run: FinishedRun) -> bytes:
    arrays: dict[str, Any] = {}
    header = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "outcome": _flattened(run.outcome, arrays),
        "warnings": run.warnings,
    }
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), dtype=np.uint8), **arrays)
    return file.getvalue()


def decode_run(content: bytes) -> FinishedRun:
    """Read what `encode_run` wrote. Nothing in it is ever executed."""
    try:
        arrays = read_arrays(io.BytesIO(content))
        return _read({name: array.copy("K") for name, array in arrays.items()})
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedRunError from error


def _read(archive: Mapping[str, Any]) -> FinishedRun:
    header = json.loads(archive["header"].tobytes())
    if header["format"] != _FORMAT:
        raise DamagedRunError
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"its format version is {header['version']}, and this hypembed reads up to "
            f"{FORMAT_VERSION}: upgrade hypembed, or name another store"
        )
    return FinishedRun(_restored(header["outcome"], archive), header["warnings"])


def _flattened(value: Any, arrays: dict[str, Any]) -> Any:
    """`value` as strict JSON, in which an object of one key stands for what JSON lacks."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in (list, tuple):
        items = [_flattened(item, arrays) for item in value]
        return items if kind is list else {"tuple": items}
    if isinstance(value, dict):
        return {"dict": [_flattened(list(pair), arrays) for pair in value.items()]}
    if (kind in (np.ndarray, np.memmap) or isinstance(value, np.generic)) and (
        not value.dtype.hasobject
    ):
        name = f"array{len(arrays)}"
        arrays[name] = np.asarray(value)
        return {"scalar" if isinstance(value, np.generic) else "array": name}
    found = "an array of objects" if kind is np.ndarray else f"a value of type {kind.__name__}"
    raise InputError(
        f"a run's outcome holds {found}: keep to dicts, lists, tuples, text, numbers, None and "
        "NumPy arrays"
    )


def _restored(flat: Any, arrays: Mapping[str, Any]) -> Any:
    match flat:
        case list():
            return [_restored(item, arrays) for item in flat]
        case {"tuple": items}:
            return tuple(_restored(items, arrays))
        case {"dict": pairs}:
            return dict(_restored(pairs, arrays))
        case {"float": text}:
            return float(text)
        case {"array": name}:
            return arrays[name]
        case {"scalar": name}:
            return arrays[name][()]
    return flat
