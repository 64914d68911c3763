"""Each geometry's gradient and exact step, in its chart and at unit scale.

The formulas see scalars only, and the kernel's loops over coordinates see no geometry. That works
because, in every space here,

- the gradient at x of a pair (x, y) is `own` x + `apart` (x - y), and
- a step from x along v ends at `keep` x + `along` v.

Tangent vectors are held in an orthonormal frame, so that their length is the plain one.
"""

import math

from hypembed.arrays import Array
from hypembed.spaces import Euclidean, Factor, InnerProduct, Lorentz, Sphere
from hypembed.training.compiled.compiling import inlined

EUCLIDEAN, INNER_PRODUCT, LORENTZ, SPHERE = range(4)
GEOMETRY_CODES: dict[type[Factor], int] = {
    Euclidean: EUCLIDEAN,
    InnerProduct: INNER_PRODUCT,
    Lorentz: LORENTZ,
    Sphere: SPHERE,
}

# Below this, sin and sinh of a distance are that distance, or it is an antipode with no gradient.
_LEAST_SINE = 1e-150
# Below this squared length, a series gives tanh to rounding at a fraction of the cost.
_SHORT_STEP = 1e-3


def norm_limit(factor: Factor) -> float:
    """What `step` and `settle` take for the factor's radius."""
    if isinstance(factor, Lorentz):
        return math.tanh(factor.unit_radius / 2)
    if isinstance(factor, Sphere) and factor.is_whole:
        return math.inf
    return factor.unit_radius


@inlined
def measure(
    geometry: int, contact: float, head_lead: float, tail_lead: float
) -> tuple[float, float, float, float]:
    """A pair's squared distance, then `own` and each end's `apart` for half of its gradient.

    `contact` is |x - y|², and a lead is a point's first chart coordinate. In an inner-product space
    `contact` is x·y, and the results are the dissimilarity and the whole of its gradient.
    """
    if geometry == LORENTZ:
        half_sinh_squared = contact * head_lead * tail_lead / 4
        half_sinh = math.sqrt(half_sinh_squared * (1 + half_sinh_squared))
        distance = _log1p(2 * (half_sinh_squared + half_sinh))
        ratio = distance / max(half_sinh, _LEAST_SINE)
        return distance**2, ratio * half_sinh_squared, ratio * tail_lead / 2, ratio * head_lead / 2
    if geometry == SPHERE:
        sine, cosine = math.sqrt(contact / 4), math.sqrt(max(1 - contact / 4, 0.0))
        distance = 2 * math.atan2(sine, cosine)
        ratio = distance / (sine * cosine) if sine * cosine > _LEAST_SINE else 0.0
        return distance**2, -ratio * sine**2, ratio / 2, ratio / 2
    if geometry == EUCLIDEAN:
        return contact, 0.0, 1.0, 1.0
    return -contact, -1.0, 1.0, 1.0


@inlined
def step(
    geometry: int, xx: float, xv: float, vv: float, longest: float, limit: float
) -> tuple[float, float, float]:
    """`keep`, `along` and the new |x|², for the step v cut to length `longest`.

    The arguments are the inner products of the point x and the step v. A point that would leave
    the radius is drawn back toward the origin; on a sphere, `settle` does that.
    """
    cut = 1.0 if vv <= longest**2 else longest / math.sqrt(vv)
    length_squared = cut**2 * vv
    keep, along = 1.0, cut
    if geometry == LORENTZ:
        # Möbius addition of u = tanh(|v|/2) v/|v|.
        to_ball = cut * _tanh_ratio(length_squared)
        uu = to_ball**2 * vv
        shrink = (1 - xx) / (1 + 2 * to_ball * xv + xx * uu)
        keep, along = 1 + shrink * uu, shrink * to_ball
    elif geometry == SPHERE:
        length = max(math.sqrt(length_squared), _LEAST_SINE)
        keep, along = math.cos(length), cut * math.sin(length) / length
    reached = keep**2 * xx + 2 * keep * along * xv + along**2 * vv
    if geometry == SPHERE:
        limit = 1.0
    elif reached <= limit**2:
        return keep, along, reached
    back = limit / math.sqrt(reached)
    return keep * back, along * back, limit**2


@inlined
def settle(geometry: int, point: Array, norm_squared: float, limit: float) -> None:
    """Finish a step on one factor's chart coordinates."""
    if geometry == LORENTZ:
        point[0] = 2 / (1 - norm_squared)
    elif geometry == SPHERE and limit < math.inf:
        _confine_to_cap(point, limit)


@inlined
def _confine_to_cap(point: Array, radius: float) -> None:
    sideways = 0.0
    for column in range(1, len(point)):
        sideways += point[column] ** 2
    if math.atan2(math.sqrt(sideways), point[0]) <= radius:
        return
    if sideways == 0:
        point[1] = sideways = 1.0
    point[0] = math.cos(radius)
    for column in range(1, len(point)):
        point[column] *= math.sin(radius) / math.sqrt(sideways)


@inlined
def _log1p(value: float) -> float:
    """The library's `log1p` is much slower than its `log`, and only small values need it."""
    return math.log(1 + value) if value > 0.5 else math.log1p(value)


@inlined
def _tanh_ratio(squared: float) -> float:
    """tanh(L/2)/L from L²."""
    if squared < _SHORT_STEP:
        return 1 / 2 - squared * (1 / 24 - squared * (1 / 240 - squared * (17 / 40320)))
    length = math.sqrt(squared)
    return math.tanh(length / 2) / length
