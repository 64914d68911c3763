"""The learner that trains an embedding in one space."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.geometry.notation import popularity_suffix, split_notation
from hypembed.graphs.times import faded
from hypembed.models.data import TrainingData
from hypembed.models.embedding import Embedding
from hypembed.models.learner import Learner, Tuned
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import ForgottenLoss
from hypembed.problem.problem import Problem
from hypembed.support.errors import InputError
from hypembed.training.jobs import Job, check_job, train
from hypembed.training.options import resolve_training
from hypembed.training.starts.choice import SharedStart

# One step of tuning multiplies a setting by this much.
_SCALE_STEP = 2.0
_RATE_STEP = 2.5
_RADIUS_STEP = 0.7
_MEMORY_STEP = 4.0
# A memory is a share of the edges. Tuning takes one past the most for no fading, so that this is
# one step from the default: fading often gains nothing.
DEFAULT_MEMORY = 0.2
_LEAST_MEMORY, _MOST_MEMORY = 0.005, 0.5


@dataclass(frozen=True)
class EmbeddingLearner(Learner):
    """`fit` in one space. Tuning moves whatever the user left open.

    Attributes:
        target: The space, with the scales and the radii that tuning has chosen so far.
        written: Each factor as the user wrote it. A bare H2 leaves its curvature to tuning, and
            H2:-1 does not.
        default_radius: Whether the radii are the defaults, which follow the scales.
        rate, popularity_rate: None takes the default.
        memory: How slowly a dated graph's edges fade, as `faded` takes it. With infinity they do
            not. None takes the default for the goal "future", and no fading for any other.
        problem_options: If it repeats a model, that model's loss and law, in place of the data's.
        training_options: If it repeats a model, that model's other options of `fit`.
    """

    target: Space
    written: tuple[str, ...]
    default_radius: bool = False
    rate: float | None = None
    popularity_rate: float | None = None
    memory: float | None = None
    init: Any = "auto"
    problem_options: Mapping[str, Any] | None = None
    training_options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: SpaceLike, radius: Radius | None = None, rate: float | None = None) -> Self:
        space = Space(given, radius)
        space.check_accurate()
        written = split_notation(given)[0] if isinstance(given, str) else map(str, space.factors)
        defaults = tuple(one.resized(scale=one.scale, radius=None) for one in space.factors)
        return cls(space, tuple(written), radius is None and space.factors == defaults, rate)

    @classmethod
    def repeating(cls, model: Embedding) -> Self | None:
        """The learner that trains as this model was trained, or None if its record cannot say."""
        record = model.record
        objective, training = record.objective, record.training
        if objective is None or training is None:
            return None
        if objective.samples_supplied or isinstance(objective.loss, ForgottenLoss):
            return None
        options: dict[str, Any] = {}
        # An extension's options are those of a short run among fixed points, and a GPU may be gone.
        if record.extension is None and training.device == "cpu":
            options = asdict(training)
        if record.early_stop is not None:
            options["epochs"] = math.ceil(record.early_stop.best_epoch)
        start = None if record.summary is None else record.summary.init
        return cls(
            model.space,
            tuple(map(str, model.space.factors)),
            rate=options.pop("rate", None),
            popularity_rate=options.pop("popularity_rate", None),
            memory=record.memory or math.inf,
            init=start if start in ("spectral", "tree", "random") else "auto",
            problem_options=objective.changed({"samples": objective.samples}),
            training_options=options,
        )

    @property
    def label(self) -> str:
        return "x".join(self.written) + popularity_suffix(self.target.popularity_limit)

    @property
    def title(self) -> str:
        return self.target.title

    @property
    def space(self) -> Space:
        return self.target

    def learn(self, data: TrainingData) -> Embedding:
        memory = self._memory_for(data)
        seen = data if memory is None else replace(data, graph=faded(data.graph, memory))
        problem = self._problem(seen)
        options: Any = {
            "epochs": data.epochs,
            "learn_curvature": data.goal == "lengths" and self._leaves_curvature_open,
            **self.training_options,
            "rate": self.rate,
            "popularity_rate": self.popularity_rate,
            "threads": data.threads,
        }
        job = Job(problem, resolve_training(problem, options), self.init, data.seed)
        check_job(job)
        model = train(job, None, data.progress)
        if memory is not None:
            model.rerecord(replace(model.record, graph=data.graph.record, memory=memory))
        return model

    def _memory_for(self, data: TrainingData) -> float | None:
        """The memory with which the data's edges fade, or None if they do not."""
        if data.graph.times is None or self.memory == math.inf:
            return None
        return DEFAULT_MEMORY if self.memory is None and data.goal == "future" else self.memory

    def with_tuned_memory(self) -> Self:
        """This learner with its memory among the knobs, for data whose goal is "future"."""
        return replace(self, memory=self.memory or DEFAULT_MEMORY)

    def _problem(self, data: TrainingData) -> Problem:
        if self.problem_options is None:
            return data.problem(self.target)
        if data.options.get("samples") is not None:
            raise InputError("it repeats a model's own loss and law: name its space instead")
        return Problem(data.graph, self.target, **self.problem_options)

    def refusal(self, data: TrainingData) -> str | None:
        try:
            self._problem(data)
        except InputError as error:
            return str(error)
        return None

    @property
    def _scale_knobs(self) -> list[str | None]:
        """For each curved factor that was written without a curvature or a scale, its letter."""
        return [
            factor.letter if factor.curvature_sign and not set(":@") & set(text) else None
            for text, factor in zip(self.written, self.target.factors, strict=True)
        ]

    @property
    def _leaves_curvature_open(self) -> bool:
        """Distances fix a curvature too sharply for tuning's steps, so there it is learnt."""
        curved = sum(bool(factor.curvature_sign) for factor in self.target.factors)
        return self.default_radius and 0 < curved == sum(map(bool, self._scale_knobs))

    @property
    def knobs(self) -> list[str]:
        if self.problem_options is not None:
            return []
        # The memory matters most, and tuning may run out before it reaches the last knobs.
        knobs = [] if self.memory is None else ["memory"]
        knobs += sorted(set(filter(None, self._scale_knobs)))
        if self.rate is None:
            knobs.append("rate")
        if self.popularity_rate is None and self.target.has_popularity:
            knobs.append("popularity_rate")
        if self.default_radius:
            knobs.append("radius")
        return knobs

    def with_shared_start(self) -> Self:
        return replace(self, init=SharedStart(self.init))

    def moved(self, steps: Mapping[str, float], first: Scorer) -> Self | None:
        assert isinstance(first, Embedding)
        memory = self.memory and _rounded(self.memory * _MEMORY_STEP ** steps.get("memory", 0))
        if steps.get("radius", 0) < 0 or (memory is not None and memory < _LEAST_MEMORY):
            return None
        if memory is not None and memory > _MOST_MEMORY:
            memory = math.inf
        rates: dict[str, Any] = {
            name: _rounded(rate * _RATE_STEP ** steps[name]) if steps.get(name) else rate
            for name, rate in _rates(first).items()
        }
        scales = [
            factor.scale * _SCALE_STEP ** steps.get(knob or "", 0)
            for knob, factor in zip(self._scale_knobs, self.target.factors, strict=True)
        ]
        try:
            space = self._with_scales(scales)
            if steps.get("radius"):
                # A default radius is too large to bind, so start from what the points took.
                reach = np.minimum(_radii(first.occupied), _radii(space))
                space = Space(space, list(map(_rounded, reach * _RADIUS_STEP ** steps["radius"])))
            space.check_accurate()
        except InputError:
            return None
        default_radius = self.default_radius and not steps.get("radius")
        return replace(self, target=space, default_radius=default_radius, memory=memory, **rates)

    def _with_scales(self, scales: list[float]) -> Space:
        """The space with these scales, in the factors whose scale is open."""
        factors = list(self.target.factors)
        for place, knob in enumerate(self._scale_knobs):
            if knob is not None:
                radius = None if self.default_radius else factors[place].radius
                scale = _rounded(scales[place])
                factors[place] = factors[place].resized(scale=scale, radius=radius)
        return self.target.with_factors(factors)

    def settled(self, model: Scorer) -> Self:
        assert isinstance(model, Embedding)
        assert model.record.summary is not None
        space = self._with_scales([factor.scale for factor in model.space.factors])
        memory = model.record.memory or (None if self.memory is None else math.inf)
        # The rate was tuned for this start, which a thinner graph might not get by default.
        start = model.record.summary.init
        return replace(self, target=space, memory=memory, init=start, **_rates(model))

    @property
    def tuned(self) -> Tuned | None:
        if self.rate is None:
            return None
        factors = zip(self.written, self._scale_knobs, self.target.factors, strict=True)
        parts = [text if knob is None else f"{text}@{one.scale:.3g}" for text, knob, one in factors]
        notation = "x".join(parts) + popularity_suffix(self.target.popularity_limit)
        memory = None if self.memory == math.inf else self.memory
        return Tuned(notation, _radii(self.target), self.rate, self.popularity_rate, memory)


def with_learner(model: Embedding) -> Embedding:
    """The model, which now remembers the learner that its record describes."""
    model.learner = EmbeddingLearner.repeating(model)
    return model


def _radii(space: Space) -> list[float]:
    return [factor.radius for factor in space.factors]


def _rates(model: Scorer) -> dict[str, Any]:
    training = model.record.training
    assert training is not None
    return {"rate": training.rate, "popularity_rate": training.popularity_rate}


def _rounded(value: float) -> float:
    """To three digits, so that what is printed is what was run."""
    return float(f"{value:.3g}")
