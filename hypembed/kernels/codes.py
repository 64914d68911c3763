"""The geometries and losses that the kernels know, by their codes. This does not load numba.

The tables hold exact classes. A kernel would ignore a subclass's own formula.
"""

from hypembed.geometry import Euclidean, Factor, InnerProduct, Lorentz, Space, Sphere
from hypembed.problem import losses

EUCLIDEAN, INNER_PRODUCT, LORENTZ, SPHERE = range(4)
SOFTMAX, MARGIN, LOGISTIC, HINGE, RAMP, DISTORTION = range(6)

GEOMETRY_CODES: dict[type[Factor], int] = {
    Euclidean: EUCLIDEAN,
    InnerProduct: INNER_PRODUCT,
    Lorentz: LORENTZ,
    Sphere: SPHERE,
}
LOSS_CODES: dict[type[losses.Loss], int] = {
    losses.Softmax: SOFTMAX,
    losses.MarginRanking: MARGIN,
    losses.Logistic: LOGISTIC,
    losses.Hinge: HINGE,
    losses.Ramp: RAMP,
    losses.PathDistortion: DISTORTION,
}


def knows_space(space: Space) -> bool:
    return all(type(factor) in GEOMETRY_CODES for factor in space.factors)


def knows_loss(loss: losses.Loss) -> bool:
    return type(loss) in LOSS_CODES
