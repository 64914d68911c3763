"""A quick check that a geometry keeps the promises of `Factor`. Importing this loads torch."""

import numpy as np
import torch

from hypembed.geometry.factor import Factor
from hypembed.geometry.space import Space
from hypembed.support.arrays import Floats, dot, norm
from hypembed.support.errors import InputError

_POINTS = 24
_SMALL_STEP = 1e-6


def check_factor(factor: Factor) -> None:
    """Raise an `InputError` that names the first broken promise, on points near the origin."""
    factor = factor.with_radius(min(factor.radius, factor.scale))
    space, generator = Space(factor), np.random.default_rng(0)
    vectors = generator.normal(size=(_POINTS, factor.dimension))
    vectors *= 0.9 * factor.radius / norm(vectors).max()
    points = space.from_tangent(vectors)
    chart = space.to_chart(points)
    scores = space.measure(chart[:, None], chart)

    def require(holds: object, promise: str) -> None:
        if not holds:
            raise InputError(f"{factor} breaks a promise: {promise}")

    def equal(first: Floats, second: Floats) -> bool:
        return np.allclose(first, second, rtol=1e-5, atol=1e-7 * np.abs(second).max())

    require(equal(space.to_tangent(points), vectors), "`to_tangent` must undo `from_tangent`")
    require(equal(space.from_chart(chart), points), "`from_chart` must undo `to_chart`")
    require(np.isfinite(scores).all(), "`measure` must be finite")
    require(equal(space.measure_every_pair(chart, chart), scores), "`measure` must broadcast")
    if factor.symmetric or factor.metric:
        require(equal(scores, scores.T), "it is declared symmetric or a metric, but order matters")
    if factor.metric:
        detours = (scores[:, :, None] + scores).min(axis=1)
        require(equal(scores + scores.diagonal(), scores), "a metric is 0 from a point to itself")
        require(equal(detours, scores), "a metric must obey the triangle inequality")

    first, second = torch.tensor(chart, requires_grad=True), torch.tensor(np.roll(chart, 1, axis=0))
    try:
        values = space.measure(first, second)
        (partials,) = torch.autograd.grad(values.sum(), first)
    except (AttributeError, RuntimeError, TypeError) as error:
        raise InputError(f"`measure` of {factor} must also take torch tensors: {error}") from error
    expected = space.measure(chart, second.numpy())
    require(equal(values.detach().numpy(), expected), "NumPy and torch must give the same scores")

    start = first.detach()
    direction = factor.gradient(start, torch.tensor(generator.normal(size=chart.shape)))

    def moved(length: float) -> Floats:
        ends: Floats = factor.confine(factor.move(start, length * direction)).numpy()
        return ends

    step = _SMALL_STEP * factor.unit_radius
    ahead, behind = (space.measure(moved(length), second.numpy()) for length in (step, -step))
    slopes = dot(factor.gradient(start, partials), direction)[:, 0].numpy()
    require(equal(slopes, (ahead - behind) / (2 * step)), "gradients must match finite differences")
    ends = space.from_chart(moved(3.0))
    inside = factor.holds(ends).all() and space.radii(ends).max() <= factor.radius * (1 + 1e-6)
    require(inside, "`confine` must bring a step back into the space, within its radius")
