"""Labels and predictions as arrays of class numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.support.arrays import Array, Integers, namespace
from hypembed.support.errors import InputError

UNLABELLED = -1
MOST_CLASSES = 10_000


def as_numbers(what: str, values: Array) -> NDArray[Any]:
    """A tensor on any device, an array or a list, as a NumPy array of numbers."""
    if (torch := namespace(values)) is not np:
        values = values.detach().cpu()
        values = values.float() if values.dtype == torch.bfloat16 else values
    try:
        numbers = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers ({error})") from None
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"{what} must be numbers, not {numbers.dtype.name} values")
    return numbers


def as_labels(values: Array, what: str = "labels") -> Integers:
    """One class number per node. NaN and negative numbers become `UNLABELLED`."""
    numbers = as_numbers(what, values).astype(np.float64)
    if numbers.ndim == 2 and numbers.shape[1] == 1:
        numbers = numbers[:, 0]
    if numbers.ndim != 1:
        raise InputError(f"{what} must hold one class per node, but their shape is {numbers.shape}")
    numbers[~(numbers >= 0)] = UNLABELLED
    wrong = np.flatnonzero((numbers != np.floor(numbers)) | (numbers >= MOST_CLASSES))
    if len(wrong):
        raise InputError(
            f"{what} must be class numbers from 0 to {MOST_CLASSES - 1:,}, "
            f"but node {wrong[0]} has {numbers[wrong[0]]:g}"
        )
    return numbers.astype(np.int64)


def as_predictions(values: Array, node_count: int) -> Integers:
    """One class per node, from class numbers or from rows of scores."""
    numbers = as_numbers("predictions", values)
    if numbers.shape[:1] != (node_count,):
        raise InputError(
            f"predictions of shape {numbers.shape} do not fit {node_count:,} nodes: "
            "give a class, or a row of scores, for every node of the graph"
        )
    if np.isnan(numbers).any():
        raise InputError("the predictions hold NaN: the model has probably diverged")
    if numbers.ndim == 2 and numbers.shape[1] > 1:
        numbers = numbers.argmax(axis=1)
    if (numbers < 0).any():
        raise InputError("predictions must be class numbers from 0, or a row of scores per node")
    return as_labels(numbers, "predictions")


def labels_at(labels: Integers, nodes: Integers, role: str) -> Integers:
    """The labels of `nodes`, all of which must have one."""
    missing = nodes[labels[nodes] == UNLABELLED]
    if len(missing):
        raise InputError(
            f"{len(missing):,} of the {role} nodes have no label, first node {missing[0]}: "
            "label them, or draw the split from the labelled nodes"
        )
    return labels[nodes]
