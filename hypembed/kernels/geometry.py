"""Each geometry's distance, gradient and exact step, at unit scale, for the CPU and CUDA alike.

A point is a vector x: in the Poincaré ball, on the unit sphere, or flat. The formulas see only
numbers, one or lanes of them, and the kernels' loops over coordinates see no geometry. That works
because, in every space here,

- the gradient at x of a pair (x, y) is `own` x + `apart` (x - y), and
- a step from x along v ends at `keep` x + `along` v.

Tangent vectors are held in an orthonormal frame, so that their length is the plain one.
"""

import math

from hypembed.geometry.popularity import LONGEST_STEP
from hypembed.kernels.codes import EUCLIDEAN, LORENTZ, SPHERE
from hypembed.kernels.compiling import inlined
from hypembed.kernels.lanes import Numbers, polynomial
from hypembed.kernels.layout import RATE, VALUE
from hypembed.support.arrays import Array

# Guards a division by zero where the dividend is zero too, and changes no other result.
TINY = 1e-150
# cosh L and sinh L / L in powers of L², which are exact to rounding for a step of length 1.
_COSH = tuple(1 / math.factorial(2 * power) for power in range(10))
_SINH_RATIO = tuple(1 / math.factorial(2 * power + 1) for power in range(10))


@inlined
def extent(geometry: int, xx: Numbers, limit: float) -> Numbers:
    """What `measure` needs of one point: its conformal factor in the ball, and elsewhere |x|²."""
    if geometry == LORENTZ:
        # A row that two threads have written at once can lie a little past the limit.
        return 2 / (1 - min(xx, limit * limit))
    return xx


@inlined
def measure(
    geometry: int, gap: Numbers, head: Numbers, tail: Numbers
) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """A pair's squared distance, then `own` and each end's `apart` for half of its gradient.

    `gap` is |x - y|², and `head` and `tail` are the extents. In an inner-product space the results
    are the dissimilarity and the whole of its gradient.
    """
    if geometry == LORENTZ:
        sinh_squared = 0.25 * gap * head * tail  # of half the distance
        half_sinh = math.sqrt(sinh_squared * (1 + sinh_squared))
        distance = math.log1p(2 * (sinh_squared + half_sinh))
        ratio = distance / max(half_sinh, TINY)
        return distance * distance, ratio * sinh_squared, 0.5 * ratio * tail, 0.5 * ratio * head
    if geometry == SPHERE:
        sine, cosine = math.sqrt(0.25 * gap), math.sqrt(max(1 - 0.25 * gap, 0.0))
        distance = 2 * math.atan2(sine, cosine)
        # Between antipodes every direction is as short, so there is no gradient.
        ratio = (cosine > 0.0) * distance / max(sine * cosine, TINY)
        return distance * distance, -0.25 * ratio * gap, 0.5 * ratio, 0.5 * ratio
    zero = 0.0 * gap
    if geometry == EUCLIDEAN:
        return gap, zero, zero + 1, zero + 1
    return 0.5 * (gap - head - tail), zero - 1, zero + 1, zero + 1


@inlined
def from_origin(geometry: int, xx: float, first: float, limit: float) -> tuple[float, float]:
    """Half the gradient of the squared distance from the origin, as `radial` x - `polar` e.

    e is the first axis, where a sphere has its origin, and `first` is the point's coordinate on it.
    """
    if geometry == LORENTZ:
        norm = min(math.sqrt(xx), limit)
        return math.log1p(2 * norm / (1 - norm)) / max(norm, TINY), 0.0
    if geometry == SPHERE:
        sine = math.sqrt(max(xx - first * first, 0.0))
        ratio = math.atan2(sine, first) / sine if sine > 0 else 0.0
        return ratio * first, ratio
    return 1.0, 0.0


@inlined
def step(
    geometry: int, xx: Numbers, xv: Numbers, vv: Numbers, longest: float, limit: float
) -> tuple[Numbers, Numbers]:
    """`keep` and `along` for the step v, cut to length `longest`: at most 1 in a curved space.

    The arguments are the inner products of the point x and the step v. The end is drawn back to
    the norm `limit` if it lies beyond, and on a sphere always.
    """
    along = longest / math.sqrt(max(vv, longest * longest))
    keep, length_squared = 0.0 * along + 1, along * along * vv
    if geometry == LORENTZ:
        # Möbius addition of u = tanh(L/2) v/|v|.
        along *= polynomial(_SINH_RATIO, length_squared) / (1 + polynomial(_COSH, length_squared))
        uu = along * along * vv
        shrink = (1 - xx) / (1 + 2 * along * xv + xx * uu)
        keep, along = 1 + shrink * uu, shrink * along
    elif geometry == SPHERE:
        keep = polynomial(_COSH, -length_squared)
        along *= polynomial(_SINH_RATIO, -length_squared)
    reached = keep * keep * xx + 2 * keep * along * xv + along * along * vv
    back = limit / math.sqrt(max(reached, TINY if geometry == SPHERE else limit * limit))
    return keep * back, along * back


@inlined
def step_popularity(popularity: Array, node: int, slope: float, limit: float) -> None:
    """`slope` is the loss's in the scores that this node's popularity lowers."""
    change = min(max(popularity[RATE, node] * slope, -LONGEST_STEP), LONGEST_STEP)
    popularity[VALUE, node] = min(max(popularity[VALUE, node] + change, -limit), limit)


@inlined
def cut_square(vv: float, longest: float) -> float:
    """The inner product of the step v with the step that is taken, which is cut to `longest`."""
    return vv if vv <= longest * longest else longest * math.sqrt(vv)


@inlined
def confine_to_cap(point: Array, start: int, stop: int, angle: float) -> None:
    """Draw a point of the sphere, in these columns, back to within `angle` of the first axis."""
    sideways = 0.0
    for column in range(start + 1, stop):
        sideways += point[column] * point[column]
    if math.atan2(math.sqrt(sideways), float(point[start])) <= angle:
        return
    if sideways == 0:
        point[start + 1] = sideways = 1.0
    point[start] = math.cos(angle)
    for column in range(start + 1, stop):
        point[column] *= math.sin(angle) / math.sqrt(sideways)
