"""A fixed sample that the user supplies, by node names."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from hypembed.readers.tables.text import read_table
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike
from hypembed.support.names import Name, Names

SuppliedSample: TypeAlias = PathLike | Iterable[Iterable[Iterable[Name]]]
"""Tuples of pairs of names, the positive pair first, or a file with one tuple's names a row."""


def sample_rows(sample: SuppliedSample, names: Names) -> Integers:
    """The sample as node rows, of shape (M, 1 + K, 2)."""
    tuples: list[list[list[int]]] = []
    for place, pairs in _labelled(sample):
        try:
            tuples.append(_tuple_rows(pairs, names, len(tuples[0]) if tuples else None))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    if not tuples:
        raise InputError("the sample holds no tuple: give at least one, or a number to draw")
    return np.array(tuples, dtype=np.int32)


def _labelled(sample: SuppliedSample) -> Iterator[tuple[str, Iterable[Iterable[Name]]]]:
    if isinstance(sample, str | os.PathLike):
        for number, fields in read_table(sample).rows():
            pairs = [fields[at : at + 2] for at in range(0, len(fields), 2)]
            yield f"{sample}, line {number}", pairs
    else:
        for number, given in enumerate(sample, start=1):
            yield f"tuple {number} of the sample", given


def _tuple_rows(pairs: Iterable[Iterable[Name]], names: Names, size: int | None) -> list[list[int]]:
    shape = "a tuple is a positive pair of names, then one or more negative pairs"
    try:
        listed = [() if isinstance(pair, str) else tuple(pair) for pair in pairs]
    except TypeError:
        raise InputError(shape) from None
    if len(listed) < 2 or any(len(pair) != 2 for pair in listed):
        raise InputError(shape)
    if size not in (None, len(listed)):
        raise InputError(f"it has {len(listed)} pairs and the first has {size}: make them alike")
    return [[names.row(name) for name in pair] for pair in listed]
