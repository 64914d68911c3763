"""The kernels' memory: a problem as plain numbers, and padded rows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hypembed.geometry import Factor, Space
from hypembed.kernels.codes import GEOMETRY_CODES, LOSS_CODES
from hypembed.kernels.lanes import CACHE_LINE
from hypembed.problem.losses import Loss
from hypembed.support.arrays import Array, Floats

VALUE, RATE = range(2)  # the rows of `pack_popularity`
FAINT_SLOPE = 0.03  # see `thinned`
# At high rates `thinned` gets a lower threshold, so that its steps stay this short.
_LONGEST_FAINT_STEP = 0.06
_FACTOR = np.dtype(
    [
        ("geometry", np.int64),
        ("start", np.int64),  # the first of its columns in a padded row
        ("stop", np.int64),  # the end of its columns; zeros follow, up to a whole cache line
        ("scale_squared", np.float64),
        ("longest_step", np.float64),
        ("limit", np.float64),  # the largest norm of its vector
        ("cap", np.float64),  # the radius on a part of a sphere, and otherwise 0
    ]
)
MOST_BLOCK = 64


class KernelObjective(NamedTuple):
    """A space and a loss, as the plain numbers that a kernel can take."""

    factors: Array
    loss: int
    parameter: float
    root: bool  # whether the loss takes the square root of what `measure` sums
    gradient_factor: float  # how many times the gradient of that sum is the one from `measure`
    faint: float  # see `thinned`
    fixed: int  # the number of leading rows that do not move
    popular_ends: int  # whose popularity a score takes: nobody's, the tail's, or both ends'
    popularity_limit: float
    pull: float  # towards the origin, on both ends of a positive, as a share of the rate
    block: int = 1  # the tuples in a block, up to `MOST_BLOCK`
    shares: bool = False  # whether they share a pool of negatives


def kernel_objective(
    space: Space,
    loss: Loss,
    rate: float,
    dtype: DTypeLike,
    *,
    directed: bool,
    exact: bool,
    fixed: int,
    pull: float = 0.0,
) -> KernelObjective:
    """`exact` asks for each tuple's own gradient, and not only for the right one on average."""
    return KernelObjective(
        factors=factor_records(space, dtype),
        loss=LOSS_CODES[type(loss)],
        parameter=getattr(loss, "threshold", getattr(loss, "margin", 1.0)),
        root=space.has_distance and not loss.squared,
        gradient_factor=2.0 if space.has_distance else 1.0,
        faint=0.0 if exact else faint_slope(rate),
        fixed=fixed,
        popular_ends=(1 if directed else 2) if space.has_popularity else 0,
        popularity_limit=space.popularity_limit or 0.0,
        pull=float(pull),
    )


def faint_slope(rate: float) -> float:
    return FAINT_SLOPE if rate * FAINT_SLOPE <= _LONGEST_FAINT_STEP else _LONGEST_FAINT_STEP / rate


def factor_records(space: Space, dtype: DTypeLike = np.float64) -> Array:
    records = [
        (
            GEOMETRY_CODES[type(factor)],
            packed.start,
            packed.stop,
            factor.scale**2,
            factor.unit_longest_step,
            factor.unit_norm_limit,
            factor.cap_angle,
        )
        for factor, _, packed in vector_columns(space, dtype)
    ]
    return np.array(records, dtype=_FACTOR)


def vector_columns(
    space: Space, dtype: DTypeLike = np.float64
) -> Iterator[tuple[Factor, slice, slice]]:
    """Each factor with its vector's columns, in the chart and in a padded row."""
    start = 0
    for factor, columns in space.columns():
        vector = slice(columns.start + factor.derived_columns, columns.stop)
        width = vector.stop - vector.start
        yield factor, vector, slice(start, start + width)
        start += padded(width, dtype)


def lines_of_factors(space: Space, dtype: DTypeLike) -> list[int]:
    """How many cache lines of a padded row each factor takes."""
    widths = (at.stop - at.start for _, at, _ in vector_columns(space))
    return [padded(width, dtype) // padded(1, dtype) for width in widths]


def padded(count: int, dtype: DTypeLike = np.float64) -> int:
    """A count of numbers, rounded up to whole cache lines."""
    lanes = CACHE_LINE // np.dtype(dtype).itemsize
    return -(-count // lanes) * lanes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """An array on cache lines of its own, so that neither lanes nor threads straddle one."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 2 * CACHE_LINE, dtype=np.uint8)
    skipped = -memory.ctypes.data % CACHE_LINE
    return memory[skipped : skipped + size].view(dtype).reshape(shape)


def pack(space: Space, chart: Floats, dtype: DTypeLike = np.float64) -> Array:
    """The chart's vectors as padded rows. Conformal factors are left out: the norm gives them."""
    columns = list(vector_columns(space, dtype))
    rows = aligned_zeros((len(chart), padded(columns[-1][2].stop, dtype)), dtype)
    for _, vector, packed in columns:
        rows[:, packed] = chart[:, vector]
    return rows


def pack_popularity(space: Space, chart: Floats, dtype: DTypeLike = np.float64) -> Array:
    """Two rows: each node's popularity, and room for its rate. Without any, they are empty."""
    values = chart[:, space.width :].ravel()
    return np.array([values, np.zeros_like(values)], dtype)


def unpack(space: Space, rows: Array, popularity: Array) -> Floats:
    """The exact inverse of packing. The space's `confine` completes the chart."""
    chart = np.zeros((len(rows), space.chart_width))
    if space.has_popularity:
        chart[:, space.width] = popularity[VALUE]
    for _, vector, packed in vector_columns(space, rows.dtype):
        chart[:, vector] = rows[:, packed]
    return chart
