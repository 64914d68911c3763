"""The protocol of Suzuki et al.: train on M noisy tuples, and score by the expected risk."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar, cast

import numpy as np
from scipy.optimize import isotonic_regression

from hypembed.bounds import bound, certify, sample_complexity
from hypembed.bounds.theorems.theorem import MINIMISER
from hypembed.comparison.findings import RISK, Certified
from hypembed.comparison.protocols.round import DELTA, Round
from hypembed.evaluation.risk import check_separable, exact_or_sampled_risk, total_loss
from hypembed.graphs import Graph
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import SeparableLoss
from hypembed.problem.objective import Objective
from hypembed.problem.problem import Problem, ProblemOptions, Task
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError

_TUPLES_PER_EDGE = 20
_FALSE_POSITIVES = 0.05
# The further tuples for tuning, and as many again for the certificate, as a share of M.
_FURTHER_SHARE = 0.25
# Where the exact sum would take too long, an estimate on this many fresh pairs replaces it.
_PAIRS_PER_ESTIMATE = 2_000_000
_PROVABLE_EXCESS = 0.1

Answer = TypeVar("Answer")
# The values that a level may take, as offsets from the loss's threshold.
_OFFSETS = np.linspace(-8, 8, 65)


class SampleRound(Round):
    """A seed fixes the sample, whatever the learner."""

    name = "samples"
    metric = RISK
    unit = "tuples"
    question = "whether links can be told from non-links after seeing noisy samples of both"

    @classmethod
    def options(cls, graph: Graph, given: ProblemOptions) -> ProblemOptions:
        """By default about one positive in twenty is a non-edge, on any graph."""
        edges = len(graph.tails)
        defaults = ProblemOptions(loss="ramp", samples=_TUPLES_PER_EDGE * max(edges, 1))
        if "power" not in given and given.get("law", "noisy") == "noisy":
            noise = _FALSE_POSITIVES * min(edges / max(graph.pair_count - edges, 1), 1)
            defaults |= ProblemOptions(law="noisy", noise=float(f"{noise:.2g}"))
        objective = Objective.of(defaults | given)
        if not isinstance(objective.loss, SeparableLoss):
            raise InputError(
                f"the samples protocol has no exact risk for the {objective.loss.name} loss: "
                "choose the logistic, hinge or ramp loss, or "
                '`protocol="links"` or `protocol="reconstruction"`'
            )
        settled = {"loss": objective.loss.name, "samples": objective.samples}
        return defaults | given | cast(ProblemOptions, settled)

    def data(self, share: float = 1.0) -> TrainingData:
        options = self.plan.options | ProblemOptions(samples=self.size(share))
        return TrainingData(self.graph, options, self.seed, self.plan.epochs, goal="samples")

    def all_data(self) -> TrainingData:
        return replace(super().all_data(), goal="links")

    def size(self, share: float) -> int:
        assert self._task.samples is not None
        return max(1, round(share * self._task.samples))

    @cached_property
    def _task(self) -> Task:
        return Task(self.graph, Objective.of(self.plan.options))

    def _task_of(self, model: Scorer) -> Task:
        """The default threshold depends on the score that the model was trained with."""
        own = model.record.objective
        if own is None or not isinstance(own.loss, SeparableLoss):
            return self._task
        options = self.plan.options | ProblemOptions(threshold=own.loss.threshold)
        return self._task.changed(objective=Objective.of(options))

    @cached_property
    def _validation(self) -> Integers:
        return self._task.draw(self.size(_FURTHER_SHARE), self.generator("validation"))

    @cached_property
    def _fresh(self) -> Integers:
        count = _PAIRS_PER_ESTIMATE // (1 + self._task.law.negatives)
        return self._task.draw(count, self.generator("test"))

    @property
    def _has_exact_risk(self) -> bool:
        """The exact sum visits every node's row of scores, as ranking visits every query's."""
        return self.graph.node_count <= self.plan.queries

    def prepared(self, learner: Learner, model: Scorer) -> Scorer:
        if learner.fits_loss:
            return model
        # Fitted to the tuples that it was built from, a rule would trust their counts too far.
        return Calibrated(model, self._validation, check_separable(self._task.loss))

    def validate(self, model: Scorer) -> float:
        total = total_loss(model, self._task_of(model).loss, self._validation)
        return -total / len(self._validation)

    def test(self, model: Scorer) -> dict[str, float]:
        sample = None if self._has_exact_risk else self._fresh
        return {"risk": exact_or_sampled_risk(model, self._task_of(model), sample)}

    def describe(self) -> str:
        task, pairs = self._task, _PAIRS_PER_ESTIMATE
        found = "exactly, over all pairs" if self._has_exact_risk else f"on {pairs:,} new pairs"
        return (
            f"Each model trains on {task.samples:,} samples, drawn with noise {task.law.noise:g}, "
            f"and is tuned on a quarter as many more. Its mean {task.loss.name} loss is then "
            f"computed {found}."
        )

    def certify(self, model: Scorer, share: float, candidates: int) -> Certified | None:
        if not np.isfinite(model.score_range).all():
            return None
        proof = certify(
            model,
            self._task_of(model),
            tuples=self.size(_FURTHER_SHARE),
            delta=DELTA,
            candidates=candidates,
            seed=self.seed,
            progress=False,
        )
        return Certified.of("risk", proof)

    def guarantee(self, label: str, certificate: Certified | None) -> str:
        if certificate is None:
            return f"There is no guarantee, since {label} states no range for its scores."
        return super().guarantee(label, certificate)

    def excess_bound(self, learner: Learner, share: float) -> tuple[float | None, bool]:
        if (found := self._proved(bound, learner, share)) is None:
            return None, False
        values = [
            (value, found.details[name].vacuous)
            for name, value in found.bounds.items()
            if value is not None and found.details[name].learner == MINIMISER
        ]
        return min(values, default=(None, False))

    def provable_size(self, learner: Learner) -> str | None:
        sizes = self._proved(partial(sample_complexity, excess=_PROVABLE_EXCESS), learner)
        return None if sizes is None or sizes.best is None else sizes.guarantee

    def _proved(
        self, theorem: Callable[..., Answer], learner: Learner, share: float = 1.0
    ) -> Answer | None:
        """What the calculator says of the learner's space, or None if it has none or refuses."""
        if learner.space is None:
            return None
        try:
            return theorem(
                Problem(self.graph, learner.space, **self.data(share).options), delta=DELTA
            )
        except InputError:
            return None

    def parts(self) -> dict[str, Graph | Integers]:
        training = self.data().sample
        assert training is not None
        return {"train": training, "validation": self._validation}


class Calibrated(Scorer):
    """A scorer in a loss's own units, by the order-keeping map that fits a sample best.

    A node is at 0 from itself, as in a space with a distance, since some laws draw such pairs.
    """

    def __init__(self, rule: Scorer, sample: Integers, loss: SeparableLoss) -> None:
        self.names, self.symmetric, self._rule = rule.names, rule.symmetric, rule
        apart = sample[..., 0] != sample[..., 1]
        positive = np.broadcast_to(np.arange(sample.shape[1]) == 0, apart.shape)[apart]
        values, places = np.unique(rule.scores(*sample[apart].T), return_inverse=True)
        draws, pulled = np.bincount(places), np.bincount(places, positive)
        # Scores are pooled into levels until a higher level never has more of the positives.
        starts = isotonic_regression(pulled / draws, weights=draws, increasing=False).blocks[:-1]
        pulled, pushed = np.add.reduceat(pulled, starts), np.add.reduceat(draws - pulled, starts)
        costs = np.outer(pulled, loss.term(_OFFSETS)) + np.outer(pushed, loss.term(-_OFFSETS))
        self._cuts = (values[starts[1:] - 1] + values[starts[1:]]) / 2
        self._values: Floats = loss.threshold + _OFFSETS[costs.argmin(axis=1)]

    @property
    def score_range(self) -> tuple[float, float]:
        return float(self._values.min(initial=0)), float(self._values.max(initial=0))

    def scores_from(self, rows: Integers) -> Floats:
        values = self._calibrated(self._rule.scores_from(rows))
        values[np.arange(len(rows)), rows] = 0.0
        return values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        values = self._calibrated(self._rule.scores(heads, tails))
        return np.where(heads == tails, 0.0, values)

    def _calibrated(self, values: Floats) -> Floats:
        return self._values[np.searchsorted(self._cuts, values)]
