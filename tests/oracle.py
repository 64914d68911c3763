"""Textbook geometry in 80-digit arithmetic, sharing no formula with the package."""

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 80


def lift(factor, point):
    """The float64 point on the unit model, exactly: rounding off the surface is undone."""
    x = np.array([mp.mpf(value) for value in point])
    if factor.letter == "H":
        x = x / factor.scale
        x[0] = mp.sqrt(1 + x[1:] @ x[1:])
    return x / mp.sqrt(x @ x) if factor.letter == "S" else x


def unit_distance(factor, x, y):
    if factor.letter == "H":
        return mp.acosh(max(x[0] * y[0] - x[1:] @ y[1:], 1))
    if factor.letter == "S":
        return mp.acos(min(max(x @ y, -1), 1))
    return mp.sqrt((x - y) @ (x - y))


def distances(space, first, second):
    """Each factor's distance between two points."""
    return [
        factor.scale * unit_distance(factor, lift(factor, first[at]), lift(factor, second[at]))
        for factor, at in space.columns()
    ]


def dissimilarity(space, first, second):
    if not space.has_distance:
        (factor,) = space.factors
        return -(factor.scale**2) * (lift(factor, first) @ lift(factor, second))
    return mp.norm(distances(space, first, second))


def partials(space, first, second):
    """The derivatives of the dissimilarity in the coordinates of `first`."""
    exact, step = np.array([mp.mpf(value) for value in first]), mp.mpf(10) ** -25
    return np.array(
        [
            dissimilarity(space, exact + step * axis, second)
            - dissimilarity(space, exact - step * axis, second)
            for axis in np.eye(len(first), dtype=int)
        ]
    ) / (2 * step)


def riemannian_norm(space, point, covector):
    """The length of the gradient that has these partial derivatives."""
    total = 0
    for factor, at in space.columns():
        g = np.array([mp.mpf(value) for value in covector[at]])
        if factor.letter == "H":
            total += g[1:] @ g[1:] + (g[1:] @ lift(factor, point[at])[1:]) ** 2
        else:
            total += g @ g / factor.scale**2
    return mp.sqrt(total)


def descend(space, first, second, length):
    """Where `first` ends after a gradient step of `length` on its dissimilarity to `second`."""
    if not space.has_distance:
        return first + length * second
    share = length / dissimilarity(space, first, second)
    parts = []
    for factor, at in space.columns():
        x, y = lift(factor, first[at]), lift(factor, second[at])
        d = unit_distance(factor, x, y)
        sine = {"H": mp.sinh, "S": mp.sin, "E": mp.mpf}[factor.letter]
        end = (sine((1 - share) * d) * x + sine(share * d) * y) / sine(d) if d > 1e-30 else x
        parts.append(end * factor.scale if factor.letter == "H" else end)
    return np.concatenate(parts)
