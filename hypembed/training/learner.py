"""The learner that trains an embedding in one space."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.geometry.notation import popularity_suffix, split_notation
from hypembed.models.data import TrainingData
from hypembed.models.embedding import Embedding
from hypembed.models.learner import Learner, Tuned
from hypembed.models.scorer import Scorer
from hypembed.support.errors import InputError
from hypembed.training.fitting import fit
from hypembed.training.starts.choice import SharedStart

# One step of tuning multiplies a setting by this much.
_SCALE_STEP, _RATE_STEP, _RADIUS_STEP = 2.0, 2.5, 0.7


@dataclass(frozen=True)
class EmbeddingLearner(Learner):
    """`fit` in one space. Tuning moves whatever the user left open.

    Attributes:
        notation: The space as the user wrote it.
        scales: For each factor, the scale that tuning chose, or None to keep it as written.
        radius, rate, popularity_rate: None takes the default.
    """

    notation: str
    radius: list[float] | None = None
    rate: float | None = None
    popularity_rate: float | None = None
    scales: tuple[float | None, ...] | None = None
    init: Any = "auto"

    @classmethod
    def of(cls, given: SpaceLike, radius: Radius | None = None, rate: float | None = None) -> Self:
        space = Space(given, radius)
        space.check_accurate()
        # As written, since a bare H2 leaves its curvature to tuning and H2:-1 does not.
        parts, popularity = split_notation(given if isinstance(given, str) else str(space))
        notation = "x".join(parts) + popularity_suffix(popularity)
        radii = _radii(space)
        by_default = radius is None and radii == _radii(Space(notation))
        return cls(notation, None if by_default else radii, rate)

    @property
    def label(self) -> str:
        return self.notation

    @property
    def title(self) -> str:
        return self.space.title

    @property
    def space(self) -> Space:
        return Space(self._scaled_notation, self.radius)

    @property
    def _scaled_notation(self) -> str:
        parts, popularity = split_notation(self.notation)
        scaled = (
            part if scale is None else f"{part}@{scale:.3g}"
            for part, scale in zip(parts, self.scales or [None] * len(parts), strict=True)
        )
        return "x".join(scaled) + popularity_suffix(popularity)

    def learn(self, data: TrainingData) -> Embedding:
        return fit(
            data.problem(self.space),
            init=self.init,
            seed=data.seed,
            epochs=data.epochs,
            rate=self.rate,
            popularity_rate=self.popularity_rate,
            learn_curvature=data.goal == "lengths" and self._leaves_curvature_open,
            threads=data.threads,
            progress=False,
        )

    def refusal(self, data: TrainingData) -> str | None:
        try:
            data.problem(self.space)
        except InputError as error:
            return str(error)
        return None

    @property
    def _scale_knobs(self) -> list[str | None]:
        """For each curved factor that was written without a curvature, its letter."""
        written = zip(split_notation(self.notation)[0], self.space.factors, strict=True)
        return [
            factor.letter if factor.curvature_sign and part[1:].isdecimal() else None
            for part, factor in written
        ]

    @property
    def _leaves_curvature_open(self) -> bool:
        """Distances fix a curvature too sharply for tuning's steps, so there it is learnt."""
        curved = sum(bool(factor.curvature_sign) for factor in self.space.factors)
        return self.radius is None and 0 < curved == sum(map(bool, self._scale_knobs))

    @property
    def knobs(self) -> list[str]:
        settings = ["rate", *["popularity_rate"] * self.space.has_popularity, "radius"]
        others = [name for name in settings if getattr(self, name) is None]
        return sorted(set(filter(None, self._scale_knobs))) + others

    def with_shared_start(self) -> Self:
        return replace(self, init=SharedStart(self.init))

    def moved(self, steps: Mapping[str, float], first: Scorer) -> Self | None:
        assert isinstance(first, Embedding)
        if steps.get("radius", 0) < 0:
            return None
        rates: dict[str, Any] = {
            name: _rounded(rate * _RATE_STEP ** steps[name]) if steps.get(name) else rate
            for name, rate in _rates(first).items()
        }
        moved = replace(self, scales=self._scales_after(steps), **rates)
        try:
            if steps.get("radius"):
                # A default radius is too large to bind, so start from what the points took.
                reach = np.minimum(_radii(first.occupied), _radii(moved.space))
                shrunk = reach * _RADIUS_STEP ** steps["radius"]
                moved = replace(moved, radius=list(map(_rounded, shrunk)))
            moved.space.check_accurate()
        except InputError:
            return None
        return moved

    def _scales_after(self, steps: Mapping[str, float]) -> tuple[float | None, ...]:
        return tuple(
            None if knob is None else factor.scale * _SCALE_STEP ** steps.get(knob, 0)
            for knob, factor in zip(self._scale_knobs, self.space.factors, strict=True)
        )

    def settled(self, model: Scorer) -> Self:
        assert isinstance(model, Embedding)
        assert model.record.summary is not None
        factors = zip(self._scale_knobs, model.space.factors, strict=True)
        scales = tuple(None if knob is None else factor.scale for knob, factor in factors)
        # The rate was tuned for this start, which a thinner graph might not get by default.
        init = model.record.summary.init
        return replace(self, scales=scales, init=init, **_rates(model))

    @property
    def tuned(self) -> Tuned | None:
        if self.rate is None:
            return None
        return Tuned(self._scaled_notation, _radii(self.space), self.rate, self.popularity_rate)

    @property
    def arguments(self) -> dict[str, Any]:
        return {"given": self.notation, "radius": self.radius, "rate": self.rate}

    def packed(self, model: Scorer) -> dict[str, Any]:
        assert isinstance(model, Embedding)
        parts = (f"{one.letter}{one.dimension}@{one.scale!r}" for one in model.space.factors)
        notation = "x".join(parts) + popularity_suffix(model.space.popularity_limit)
        space = {"space": notation, "radius": _radii(model.space)}
        numbers = {"points": model.points, "popularity": model.popularity}
        return {**space, **numbers, "settings": model.settings}

    def unpacked(self, packed: Mapping[str, Any], data: TrainingData) -> Embedding:
        space = Space(packed["space"], packed["radius"])
        points, popularity = packed["points"], packed["popularity"]
        return Embedding(data.graph.names, points, space, packed["settings"], popularity=popularity)


def _radii(space: Space) -> list[float]:
    return [factor.radius for factor in space.factors]


def _rates(model: Scorer) -> dict[str, Any]:
    training = model.record.training
    assert training is not None
    return {"rate": training.rate, "popularity_rate": training.popularity_rate}


def _rounded(value: float) -> float:
    """To three digits, so that what is printed is what was run."""
    return float(f"{value:.3g}")
