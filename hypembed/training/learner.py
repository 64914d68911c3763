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
from hypembed.models.record import Training
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import ForgottenLoss, Logistic, Softmax
from hypembed.problem.problem import Problem, ProblemOptions
from hypembed.support.errors import InputError
from hypembed.support.options import options_of, without_none
from hypembed.training.defaults import suited_options
from hypembed.training.jobs import Job, check_job, train
from hypembed.training.options import TrainingOptions, resolve_training
from hypembed.training.starts.choice import SharedStart

# One step of tuning multiplies a setting by this much.
_SCALE_STEP = 2.0
_RATE_STEP = 2.5
_RADIUS_STEP = 0.7
_MEMORY_STEP = 4.0
_PULL_STEP = 4.0
# The first step up from no pull, and the range beyond which a pull does nothing or undoes training.
_FIRST_PULL, _LEAST_PULL, _MOST_PULL = 0.02, 0.001, 0.5
# Tuning tries each of these in place of the other.
_OTHER_LOSS = {Softmax.name: Logistic.name, Logistic.name: Softmax.name}
# A memory is a share of the edges. Tuning takes one past the most for no fading, so that this is
# one step from the default: fading often gains nothing.
DEFAULT_MEMORY = 0.2
_LEAST_MEMORY, _MOST_MEMORY = 0.005, 0.5
# These are judged by the data or the very loss that the model was trained on.
_GOALS_OF_FITTING = ("reconstruction", "samples", "lengths")


@dataclass(frozen=True)
class EmbeddingLearner(Learner):
    """`fit` in one space. Tuning moves whatever the user left open.

    Attributes:
        target: The space, with the scales and the radii that tuning has chosen so far.
        written: Each factor as the user wrote it. A bare H2 leaves its curvature to tuning, and
            H2:-1 does not.
        default_radius: Whether the radii are the defaults, which follow the scales.
        rate, popularity_rate, pull: None takes the default.
        loss: The name of the loss to train on, unless the data name one.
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
    pull: float | None = None
    loss: str | None = None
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
            pull=options.pop("pull", training.pull),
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
        suited = self._suited(seen)
        chosen: Any = {**seen.options, **options_of(ProblemOptions, suited)}
        problem = self._problem(replace(seen, options=chosen))
        options: Any = {
            "epochs": data.epochs,
            "learn_curvature": data.goal == "lengths" and self._leaves_curvature_open,
            **self.training_options,
            "rate": self.rate,
            "popularity_rate": self.popularity_rate,
            "pull": self.pull,
            "threads": data.threads,
        }
        training = resolve_training(problem, options | options_of(TrainingOptions, suited))
        job = Job(problem, training, suited.get("init", self.init), data.seed)
        check_job(job)
        model = train(job, None, data.progress)
        if memory is not None:
            model.rerecord(replace(model.record, graph=data.graph.record, memory=memory))
        return model

    def _suited(self, data: TrainingData) -> dict[str, Any]:
        """What `fit` would choose. That aims at unseen links, and a repeated model chose before."""
        if self.problem_options is not None or data.goal in _GOALS_OF_FITTING:
            return {}
        own = {"loss": self.loss, "rate": self.rate, "pull": self.pull, "init": self.init}
        given = {**own, "epochs": data.epochs, **without_none(data.options)}
        return suited_options(data.graph, self.target, given | dict(self.training_options))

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
            if self.loss is not None and data.options.get("loss") is None:
                options: Any = {**data.options, "loss": self.loss}
                data = replace(data, options=options)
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
        if self.pull is None:
            knobs.append("pull")
        if self.popularity_rate is None and self.target.has_popularity:
            knobs.append("popularity_rate")
        if self.default_radius:
            knobs.append("radius")
        return knobs

    def alternatives(self, first: Scorer, data: TrainingData) -> list[Self]:
        other = _OTHER_LOSS.get(_loss_name(first))
        is_fixed = any(data.options.get(key) is not None for key in ("loss", "threshold"))
        if other is None or is_fixed or self.loss is not None or self.problem_options is not None:
            return []
        return [replace(self, loss=other)]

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
        pull = _moved_pull(_training(first).pull, steps.get("pull", 0))
        if pull is None:
            return None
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
        return replace(
            self, target=space, default_radius=default_radius, memory=memory, pull=pull, **rates
        )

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
        loss = _loss_name(model) if _loss_name(model) in _OTHER_LOSS else None
        pull = _training(model).pull
        return replace(
            self, target=space, memory=memory, init=start, loss=loss, pull=pull, **_rates(model)
        )

    @property
    def tuned(self) -> Tuned | None:
        if self.rate is None:
            return None
        factors = zip(self.written, self._scale_knobs, self.target.factors, strict=True)
        parts = [text if knob is None else f"{text}@{one.scale:.3g}" for text, knob, one in factors]
        notation = "x".join(parts) + popularity_suffix(self.target.popularity_limit)
        memory = None if self.memory == math.inf else self.memory
        return Tuned(
            notation,
            _radii(self.target),
            self.rate,
            self.popularity_rate,
            memory,
            loss=self.loss,
            pull=self.pull,
            init=self.init if isinstance(self.init, str) else None,
        )

    def with_tuned(self, tuned: Tuned) -> Self:
        texts = split_notation(tuned.space)[0] if any(self._scale_knobs) else self.written
        scales = [
            math.nan if knob is None else float(text.partition("@")[2])
            for text, knob in zip(texts, self._scale_knobs, strict=True)
        ]
        space = self._with_scales(scales)
        same_radius = _radii(space) == tuned.radius
        return replace(
            self,
            target=space if same_radius else Space(space, tuned.radius),
            default_radius=self.default_radius and same_radius,
            rate=tuned.rate,
            popularity_rate=tuned.popularity_rate,
            pull=tuned.pull,
            loss=tuned.loss,
            memory=tuned.memory or (None if self.memory is None else math.inf),
            init=tuned.init or self.init,
        )


def with_learner(model: Embedding) -> Embedding:
    """The model, which now remembers the learner that its record describes."""
    model.learner = EmbeddingLearner.repeating(model)
    return model


def _radii(space: Space) -> list[float]:
    return [factor.radius for factor in space.factors]


def _training(model: Scorer) -> Training:
    assert model.record.training is not None
    return model.record.training


def _loss_name(model: Scorer) -> str:
    assert model.record.objective is not None
    return model.record.objective.loss.name


def _rates(model: Scorer) -> dict[str, Any]:
    training = _training(model)
    return {"rate": training.rate, "popularity_rate": training.popularity_rate}


def _moved_pull(default: float, steps: float) -> float | None:
    """The pull that is so many steps from the default, or None if that is out of range."""
    if not steps:
        return default
    if not default and steps < 0:
        return None
    pull = _rounded((default or _FIRST_PULL / _PULL_STEP) * _PULL_STEP**steps)
    return pull if _LEAST_PULL <= pull <= _MOST_PULL else None


def _rounded(value: float) -> float:
    """To three digits, so that what is printed is what was run."""
    return float(f"{value:.3g}")
