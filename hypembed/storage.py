"""Saving and loading models. docs/files.md describes the format."""

import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from hypembed.embedding import Embedding
from hypembed.errors import InputError
from hypembed.files import PathLike, replacing
from hypembed.names import Name
from hypembed.spaces import Factor, Space
from hypembed.spaces.notation import GEOMETRIES

FORMAT_VERSION = 1
_DAMAGE = (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


def save(embedding: Embedding, path: PathLike) -> None:
    """Write a model to exactly `path`, as a NumPy archive that is either whole or absent."""
    arrays: dict[str, Any] = {"points": embedding.points, "losses": embedding.losses}
    if embedding.sample is not None:
        arrays["sample"] = embedding.sample
    header = {
        "format": "hypembed",
        "version": FORMAT_VERSION,
        "kind": "points",
        "space": [_factor_record(factor) for factor in embedding.space.factors],
        "settings": embedding.settings,
        "names": [_checked_name(name) for name in embedding.names],
    }
    try:
        text = json.dumps(header, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot save the settings ({error}): keep them to plain JSON") from None
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)


def load(path: PathLike) -> Embedding:
    """Read a model that `save` wrote. Nothing in the file is ever executed."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            return _read(archive)
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot load {path} ({error.strerror}): check the path") from None
    except _DAMAGE:
        raise InputError(
            f"{path} is not a whole hypembed model: name a file that `embed` or `save` wrote"
        ) from None


def _read(archive: Mapping[str, Any]) -> Embedding:
    header = json.loads(archive["header"].tobytes())
    if header["format"] != "hypembed":
        raise ValueError
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"its format version is {header['version']}, and this hypembed reads up to "
            f"{FORMAT_VERSION}: upgrade hypembed"
        )
    factors = [GEOMETRIES[record.pop("geometry")](**record) for record in header["space"]]
    return Embedding(
        map(_restored_name, header["names"]),
        archive["points"],
        Space(factors),
        header["settings"],
        losses=archive["losses"],
        sample=archive.get("sample"),
    )


def _factor_record(factor: Factor) -> dict[str, Any]:
    return {"geometry": factor.letter, **asdict(factor)}


def _checked_name(name: Name) -> Name:
    if isinstance(name, tuple):
        return tuple(map(_checked_name, name))
    if isinstance(name, np.generic):
        return _checked_name(name.item())
    if isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name)):
        return name
    raise InputError(
        f"cannot save the node name {name!r}: rename the nodes to text, numbers or tuples of them"
    )


def _restored_name(name: Any) -> Name:
    """JSON turns a tuple into a list, and a list cannot be a name."""
    return tuple(map(_restored_name, name)) if isinstance(name, list) else name
