"""Saving and loading models. docs/notes/file-formats.md describes the format."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np

from hypembed.geometry import Factor, Space
from hypembed.geometry.notation import GEOMETRIES
from hypembed.learners.blend.archive import blend_contents, restored_blend
from hypembed.learners.blend.model import Blend
from hypembed.learners.networks.model import NetworkEmbedding
from hypembed.learners.rules.rule import Rule
from hypembed.learners.terms.model import Placer
from hypembed.models.classifier import Classifier
from hypembed.models.embedding import Embedding
from hypembed.models.placement import placement_of
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer
from hypembed.storage.networks import network_contents, restored_network
from hypembed.storage.placers import placer_arrays, restored_placer
from hypembed.storage.rules import RULE_KEYS, restored_rule, rule_contents
from hypembed.support.archives import DAMAGE, read_archive, write_archive
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, check_writable
from hypembed.support.names import Name, Names
from hypembed.training.learner import with_learner
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.rooted import RootedTree

Model: TypeAlias = Embedding | TreeEmbedding
SavedModel: TypeAlias = Model | Blend | Placer | Rule | Classifier

_TREE_ARRAYS = ("parents", "lengths", "slots")


def check_model_path(path: PathLike) -> None:
    """Refuse a path that a model cannot or should not go to, before any work is spent on it."""
    check_writable(path)
    if Path(path).suffix.lower() in (".tsv", ".csv"):
        raise InputError(f"this saves a model, not a table: name an .npz, and export it to {path}")


def check_is_model(function: str, model: object) -> None:
    """Refuse what has no points of its own."""
    if isinstance(model, Embedding | TreeEmbedding):
        return
    if isinstance(model, Blend):
        raise InputError(f"a blend has no points of its own: give {function} its `embedding`")
    if isinstance(model, Scorer):
        raise InputError(f"{function} needs points, and this model only scores pairs")
    raise InputError(f"{function} takes a model and then a path, not a {type(model).__name__}")


def save(model: Scorer, path: PathLike) -> None:
    """Write a model to exactly `path`, as a NumPy archive that is either whole or absent.

    A file holds no code, so a scorer or a geometry of your own is refused.
    """
    fields, arrays = contents_of(model)
    check_model_path(path)
    if model.names.sides is not None:
        fields["sides"] = model.names.sides.astype(int).tolist()
    if model.names.labels:
        fields["labels"] = model.names.labels
    if model.names.synonyms:
        fields["synonyms"] = model.names.synonyms
    fields["names"] = list(map(_checked_name, model.names))
    write_archive(path, fields, arrays, by_blocks=arrays.keys() & {"points"})


def load(path: PathLike) -> SavedModel:
    """Read a model that `save` wrote. Nothing in the file is ever executed.

    The points of a large model stay in the file, and are read and checked when they are needed.
    """
    try:
        return _model(*read_archive(path))
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot load {path} ({error.strerror}): check the path") from None
    except DAMAGE:
        raise InputError(
            f"{path} is not a whole hypembed model: name a file that a command or `save` wrote. "
            "`import` reads exported vectors"
        ) from None


def load_placement(path: PathLike) -> Model:
    """`load`, for work that needs points. Of a blend, that is its embedding."""
    return cast(Model, placement_of(load(path)))


def can_save(model: Scorer) -> bool:
    try:
        contents_of(model)
    except InputError:
        return False
    return True


def contents_of(model: Scorer) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header's fields and the arrays: all of a model but its names."""
    fields: dict[str, Any]
    if not isinstance(model, Scorer):
        raise InputError(f"save takes a model and then a path, not a {type(model).__name__}")
    # A subclass may score in its own way, and would come back as its parent.
    if type(model) is Embedding:
        fields, arrays = _embedding_contents(model)
    elif type(model) is TreeEmbedding:
        fields = {"kind": "tree", "scale": model.scale, "threshold": model.threshold}
        arrays = {name: getattr(model.tree, name) for name in _TREE_ARRAYS}
    elif type(model) is Blend:
        fields, points = _embedding_contents(model.embedding)
        own, arrays = blend_contents(model)
        fields |= {"kind": "blend", "blend": own}
        arrays = points | arrays
    elif type(model) is Classifier:
        fields, arrays = {"kind": "classifier"}, {}
    elif type(model) is NetworkEmbedding:
        fields, points = _embedding_contents(model)
        own, arrays = network_contents(model, _checked_name)
        fields |= {"kind": "network", "network": own}
        arrays = points | arrays
    elif type(model) is Placer:
        fields, arrays = {"kind": "placer"}, placer_arrays(model)
    elif isinstance(model, Rule) and type(model) in RULE_KEYS:
        own, arrays = rule_contents(model)
        fields = {"kind": "rule", "rule": own}
    else:
        raise InputError(
            "a file holds no code, so it cannot hold a model of your own: keep the code that "
            "trains it, and save its results"
        )
    if model.class_probabilities is not None:
        fields["class_names"] = list(map(_checked_name, model.class_names))
        arrays = {"class_probabilities": model.class_probabilities} | arrays
    return fields | {"settings": model.settings}, arrays


def _embedding_contents(model: Embedding) -> tuple[dict[str, Any], dict[str, Any]]:
    # A zip's directory has no checksum, and damage to it can hide the last entries. So the
    # entries that would not be missed do not come last.
    optional = {"sample": model.sample, "validation": model.validation}
    arrays: dict[str, Any] = {name: rows for name, rows in optional.items() if rows is not None}
    arrays |= {"points": model.points, "losses": model.losses}
    space = [_factor_record(factor) for factor in model.space.factors]
    fields: dict[str, Any] = {"kind": "points", "space": space}
    if (popular := model.popular) is None:
        return fields, arrays
    rule = {"directed": popular.directed, "squared": popular.squared}
    fields["popularity"] = {"limit": model.space.popularity_limit, **rule}
    return fields, arrays | {"popularity": popular.values}


def _model(header: Mapping[str, Any], archive: Mapping[str, Any]) -> SavedModel:
    if header["kind"] == "checkpoint":
        raise InputError("it is a checkpoint, not a model: run the training again to finish it")
    if not (isinstance(header["names"], list) and isinstance(header["settings"], dict)):
        raise ValueError
    names = Names.of(map(_restored_name, header["names"]))
    names = names.sided(header.get("sides")).labelled(header.get("labels"))
    names = names.with_synonyms(header.get("synonyms"))
    return model_from(names, header, archive)


def model_from(names: Names, header: Mapping[str, Any], archive: Mapping[str, Any]) -> SavedModel:
    """Undo `contents_of`."""
    if "class_names" not in header:
        return _scorer_from(names, header, archive)
    classes = tuple(map(_restored_name, header["class_names"]))
    chances = archive["class_probabilities"]
    if chances.dtype.kind != "f" or chances.shape != (len(names), len(classes)):
        raise ValueError
    model: SavedModel
    if header["kind"] == "classifier":
        model = Classifier(names, chances, classes)
        model.rerecord(Record.from_settings(header["settings"]))
    else:
        model = _scorer_from(names, header, archive)
        model.class_probabilities, model.class_names = chances, classes
    return model


def _scorer_from(names: Names, header: Mapping[str, Any], archive: Mapping[str, Any]) -> SavedModel:
    if header["kind"] == "blend":
        embedding = _embedding(names, header, archive, header["blend"]["embedding_settings"])
        return restored_blend(embedding, header["blend"], archive, header["settings"])
    if header["kind"] == "network":
        points = _embedding(names, header, archive, header["settings"])
        return restored_network(points, header["network"], archive, _restored_name)
    if header["kind"] == "tree":
        tree = RootedTree.checked(names, *(archive[name] for name in _TREE_ARRAYS))
        return TreeEmbedding(tree, header["scale"], header["threshold"], header["settings"])
    if header["kind"] == "placer":
        return restored_placer(names, archive, header["settings"])
    if header["kind"] == "rule":
        return restored_rule(names, header["rule"], archive, header["settings"])
    if header["kind"] != "points":
        raise InputError(f"it holds an unknown kind of model, {header['kind']!r}: upgrade hypembed")
    return _embedding(names, header, archive, header["settings"])


def _embedding(
    names: Names, header: Mapping[str, Any], archive: Mapping[str, Any], settings: Mapping[str, Any]
) -> Embedding:
    points, losses = archive["points"], archive["losses"]
    if points.dtype.kind != "f" or losses.dtype.kind != "f" or losses.ndim != 1:
        raise ValueError
    sample = _checked_pairs(archive.get("sample"), 3, len(names))
    validation = _checked_pairs(archive.get("validation"), 2, len(names))
    limit, popular = _restored_popularity(header, archive)
    factors = [_restored_factor(**record) for record in header["space"]]
    model = Embedding(
        names,
        points,
        Space(factors, popularity_limit=limit),
        settings,
        losses=losses,
        sample=sample,
        validation=validation,
        **popular,
    )
    # Settings that a user has filled with notes may describe no learner.
    with suppress(*DAMAGE):
        with_learner(model)
    return model


def _restored_popularity(
    header: Mapping[str, Any], archive: Mapping[str, Any]
) -> tuple[float | None, dict[str, Any]]:
    """The limit of popularity, and the arguments that give an `Embedding` the rest."""
    if "popularity" not in header:
        return None, {}
    saved, values = header["popularity"], archive["popularity"]
    rule = {key: saved[key] for key in ("directed", "squared")}
    if values.dtype.kind != "f" or not all(isinstance(flag, bool) for flag in rule.values()):
        raise ValueError
    return float(saved["limit"]), {"popularity": values, **rule}


def _checked_pairs(pairs: Integers | None, axes: int, nodes: int) -> Integers | None:
    if pairs is not None:
        shaped = pairs.dtype.kind in "iu" and pairs.ndim == axes and pairs.shape[-1] == 2
        if not (shaped and pairs.min() >= 0 and pairs.max() < nodes):
            raise ValueError
    return pairs


def _factor_record(factor: Factor) -> dict[str, Any]:
    if GEOMETRIES.get(factor.letter) is not type(factor):
        raise InputError(
            f"a file holds no code, so it cannot hold your geometry {type(factor).__name__}: "
            "save the model's points with NumPy"
        )
    return {"geometry": factor.letter, **asdict(factor)}


def _restored_factor(geometry: str, dimension: int, scale: float, radius: float) -> Factor:
    if geometry not in GEOMETRIES:
        raise InputError(f"it holds an unknown geometry, {geometry!r}: upgrade hypembed")
    return GEOMETRIES[geometry](dimension, scale=scale, radius=radius)


def _checked_name(name: Name) -> Name:
    if type(name) is str:
        return name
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
