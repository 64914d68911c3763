"""A table of points: its precision, and the checks that it must pass."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from hypembed.geometry import Space
from hypembed.kernels.codes import knows_space
from hypembed.support.arrays import Points, Precision, map_rows, row_spans
from hypembed.support.errors import InputError
from hypembed.support.names import Names
from hypembed.support.stored_rows import StoredRows

_LARGE_FROM_NUMBERS = 2**23


def is_large_table(space: Space, nodes: int) -> bool:
    return nodes * space.width >= _LARGE_FROM_NUMBERS


def float32_suffices(space: Space) -> bool:
    """Whether float32 places every point of the chart well enough to train on."""
    return all(
        factor.unit_radius <= factor.unit_float32_radius and factor.scale <= 100
        for factor in space.factors
    )


def point_type(space: Space, nodes: int) -> Precision:
    """float32 for a large table in E or I. Curved coordinates must meet an equation in float64."""
    flat = len(space.factors) == 1 and knows_space(space) and not space.is_curved
    halved = flat and is_large_table(space, nodes) and float32_suffices(space)
    return np.float32 if halved else np.float64


def confine_in_place(space: Space, chart: Points) -> Points:
    return map_rows(space.confine, chart, out=chart)


def checked_points(points: ArrayLike, names: Names, space: Space) -> Points:
    """`points` as a read-only array, if they are a finite point of the space for each name.

    They are copied, unless they are large and nothing can change them.
    """
    array = np.asarray(points)
    dtype = point_type(space, len(names)) if array.dtype == np.float32 else np.float64
    kept = is_large_table(space, len(names)) and _is_frozen(array) and array.flags.aligned
    array = np.array(array, dtype, order="C", copy=None if kept else True)
    _check_shape(array.shape, names, space)
    for span in row_spans(array):
        _check_block(names, space, span, array[span])
    array.flags.writeable = False
    return array


def checked_when_read(points: StoredRows, names: Names, space: Space) -> Points | StoredRows:
    """`checked_points` for points that are still in their file."""
    if points.dtype not in (np.float64, point_type(space, len(names))):
        return checked_points(points.read(), names, space)
    _check_shape(points.shape, names, space)
    points.check = partial(_check_block, names, space)
    return points


def _is_frozen(array: object) -> bool:
    if isinstance(array, np.ndarray):
        return not array.flags.writeable and (array.base is None or _is_frozen(array.base))
    return isinstance(array, bytes)


def _check_shape(shape: tuple[int, ...], names: Names, space: Space) -> None:
    if shape != (len(names), space.width):
        raise InputError(
            f"{len(names):,} points in {space} need an array of shape "
            f"{(len(names), space.width)}, not {shape}"
        )


def _check_block(names: Names, space: Space, span: slice, block: Points) -> None:
    finite = np.isfinite(block).all(axis=1)
    if not finite.all():
        name = names[span.start + finite.argmin()]
        raise InputError(f"the point of {name!r} is NaN or infinite: give finite points")
    for factor, columns in space.columns():
        inside = factor.holds(block[:, columns])
        if not inside.all():
            name = names[span.start + inside.argmin()]
            raise InputError(
                f"the point of {name!r} does not lie on {factor}: give ambient coordinates, "
                "which are unit vectors for S, and for H the hyperboloid's with time first"
            )
