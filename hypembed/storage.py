"""Saving and loading models. docs/models.md describes the format."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hypembed.archives import read_arrays
from hypembed.arrays import Integers
from hypembed.embedding import Embedding
from hypembed.errors import InputError
from hypembed.files import PathLike, check_outputs, replacing
from hypembed.names import Name, Names
from hypembed.spaces import Factor, Space
from hypembed.spaces.notation import GEOMETRIES
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.rooted import RootedTree

Model: TypeAlias = Embedding | TreeEmbedding

FORMAT_VERSION = 1
_TREE_ARRAYS = ("parents", "lengths", "slots")
_DAMAGE = (ValueError, KeyError, TypeError, OverflowError, RecursionError)


def check_model_path(path: PathLike | None, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a path that a model cannot or should not go to, before any work is spent on it."""
    if path is None:
        return
    check_outputs([path], inputs=inputs)
    if Path(path).suffix.lower() in (".tsv", ".csv"):
        raise InputError(f"this saves a model, not a table: name an .npz, and export it to {path}")


def check_is_model(function: str, embedding: object) -> None:
    if not isinstance(embedding, Embedding | TreeEmbedding):
        raise InputError(
            f"{function} takes a model and then a path, not a {type(embedding).__name__}"
        )


def save(embedding: Model, path: PathLike) -> None:
    """Write a model to exactly `path`, as a NumPy archive that is either whole or absent."""
    check_is_model("save", embedding)
    check_model_path(path)
    fields, arrays = _contents(embedding)
    header = {
        "format": "hypembed",
        "version": FORMAT_VERSION,
        **fields,
        "settings": embedding.settings,
        "names": [_checked_name(name) for name in embedding.names],
    }
    try:
        text = json.dumps(header, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot save the settings ({error}): keep them to plain JSON") from None
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)


def load(path: PathLike) -> Model:
    """Read a model that `save` wrote. Nothing in the file is ever executed."""
    try:
        with open(path, "rb") as file:
            return _read(read_arrays(file))
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot load {path} ({error.strerror}): check the path") from None
    except _DAMAGE:
        raise InputError(
            f"{path} is not a whole hypembed model: name a file that --out or `save` wrote. "
            "`import` reads exported vectors"
        ) from None


def _contents(embedding: Model) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header's fields and the arrays that depend on the kind of model."""
    if isinstance(embedding, TreeEmbedding):
        fields = {"kind": "tree", "scale": embedding.scale, "threshold": embedding.threshold}
        return fields, {name: getattr(embedding.tree, name) for name in _TREE_ARRAYS}
    # A zip's directory has no checksum, and damage to it can hide the last entries. So the one
    # entry that would not be missed does not come last.
    arrays: dict[str, Any] = {} if embedding.sample is None else {"sample": embedding.sample}
    arrays |= {"points": embedding.points, "losses": embedding.losses}
    space = [_factor_record(factor) for factor in embedding.space.factors]
    return {"kind": "points", "space": space}, arrays


def _read(archive: Mapping[str, Any]) -> Model:
    header = json.loads(archive["header"].tobytes())
    if header["format"] != "hypembed":
        raise ValueError
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"its format version is {header['version']}, and this hypembed reads up to "
            f"{FORMAT_VERSION}: upgrade hypembed"
        )
    if not (isinstance(header["names"], list) and isinstance(header["settings"], dict)):
        raise ValueError
    names = Names.of(map(_restored_name, header["names"]))
    if header["kind"] == "tree":
        tree = RootedTree.checked(names, *(archive[name] for name in _TREE_ARRAYS))
        return TreeEmbedding(tree, header["scale"], header["threshold"], header["settings"])
    if header["kind"] != "points":
        raise InputError(f"it holds an unknown kind of model, {header['kind']!r}: upgrade hypembed")
    points, losses, sample = archive["points"], archive["losses"], archive.get("sample")
    if points.dtype.kind != "f" or losses.dtype.kind != "f" or losses.ndim != 1:
        raise ValueError
    if sample is not None and not _is_sample(sample, len(names)):
        raise ValueError
    space = Space([_restored_factor(**record) for record in header["space"]])
    return Embedding(names, points, space, header["settings"], losses=losses, sample=sample)


def _is_sample(sample: Integers, nodes: int) -> bool:
    shaped = sample.dtype.kind in "iu" and sample.ndim == 3 and sample.shape[2] == 2
    return bool(shaped and sample.min() >= 0 and sample.max() < nodes)


def _factor_record(factor: Factor) -> dict[str, Any]:
    return {"geometry": factor.letter, **asdict(factor)}


def _restored_factor(geometry: str, dimension: int, scale: float, radius: float) -> Factor:
    if geometry not in GEOMETRIES:
        raise InputError(f"it holds an unknown geometry, {geometry!r}: upgrade hypembed")
    return GEOMETRIES[geometry](dimension, scale=scale, radius=radius)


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
