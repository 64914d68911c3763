"""The stages of a comparison: tune and drop losers, score every seed, and draw the curves."""

from collections.abc import Sequence
from typing import Any

from hypembed.comparison.entries import Field
from hypembed.comparison.findings import Dropped
from hypembed.comparison.forecast import CURVE_SHARES
from hypembed.comparison.jobs import Job, RuleScores, SeedRun, run_job
from hypembed.comparison.protocols.round import Plan
from hypembed.comparison.screening import larger_models, losers
from hypembed.models.learner import Learner
from hypembed.sweeps.sweep import Sweep


class Contest:
    """Runs a field of models on every seed.

    Attributes:
        entered: All the learners that were tuned.
        learners: Those of them that were not dropped.
        outcomes: For each of those, its run for each seed.
        rule_scores: For each seed, the scores of the rules.
    """

    def __init__(self, sweep: Sweep, plan: Plan, field: Field, *, retunes: bool) -> None:
        """With `retunes`, no seed takes over the settings that another tuned."""
        self._sweep, self._plan, self._field = sweep, plan, field
        self._shares_tuning = plan.protocol.shares_tuning and not retunes
        self._pilot_seed = plan.seeds[plan.protocol.pilot]
        self._pilots: dict[str, SeedRun] = {}
        self.entered: list[Learner] = []
        self.rule_scores: list[RuleScores] = self._tune_all()
        self.dropped = self._losers()
        out = {one.space for one in self.dropped}
        self.learners = [learner for learner in self.entered if learner.label not in out]
        self.outcomes = self._score_all()

    def draw_curves(self, learners: Sequence[Learner], seed_count: int) -> None:
        """Add these learners' scores on parts of the data to their first seeds' outcomes."""
        wanted = [
            (run, self._job(learner, seed, tuned=run["tuned"], curve=True))
            for learner, runs in zip(self.learners, self.outcomes, strict=True)
            if any(learner is one for one in learners)
            for seed, run in zip(self._plan.seeds[:seed_count], runs, strict=False)
        ]
        parts = self._sweep.map(run_job, [job for _, job in wanted], title="learning curves")
        for (run, _), points in zip(wanted, parts, strict=True):
            run["curve"][:0] = points

    def _tune_all(self) -> list[RuleScores]:
        """Tune each model on one seed, and larger ones while they gain. The rules fill the gaps."""
        rules = [Job(self._plan, seed) for seed in self._plan.seeds]
        rule_scores = self._enter([*self._field.kept, *self._field.challengers], rules)
        for size in self._field.larger:
            metric = self._plan.protocol.metric
            self._enter(larger_models(size, self.entered, self._validation(), metric))
        return rule_scores

    def _enter(self, learners: Sequence[Learner], others: Sequence[Job] = ()) -> list[Any]:
        """Run these learners on the pilot seed. Returns the outcomes of the other jobs."""
        screens = self._field.size > len(self._field.kept)
        jobs = [self._job(learner, self._pilot_seed, screens=screens) for learner in learners]
        done = self._sweep.map(run_job, [*jobs, *others], title="tuning")
        self.entered += learners
        self._pilots |= {learner.label: run for learner, run in zip(learners, done, strict=False)}
        return done[len(jobs) :]

    def _validation(self) -> dict[str, float]:
        """All that growing and dropping may look at."""
        scores = {label: run["validation"] for label, run in self._pilots.items()}
        return {label: score for label, score in scores.items() if score is not None}

    def _losers(self) -> list[Dropped]:
        optional = self.entered[len(self._field.kept) :]
        return losers(optional, self.entered, self._validation(), self._plan.protocol.metric)

    def _score_all(self) -> list[list[SeedRun]]:
        def settings(learner: Learner) -> dict[str, Any] | None:
            return self._pilots[learner.label]["tuned"] if self._shares_tuning else None

        seeds, pilot = self._plan.seeds, self._pilot_seed
        jobs = [
            self._job(learner, seed, tuned=settings(learner))
            for learner in self.learners
            for seed in seeds
            if seed != pilot
        ]
        done = iter(self._sweep.map(run_job, jobs, title="comparing"))
        return [
            [self._pilots[learner.label] if seed == pilot else next(done) for seed in seeds]
            for learner in self.learners
        ]

    def _job(self, learner: Learner, seed: int, **work: Any) -> Job:
        # Any model's curve may be the one that is drawn, so δ is split over all their points.
        count = self._field.size * len(CURVE_SHARES) if seed == self._plan.seeds[0] else 0
        return Job(self._plan, seed, learner, certificate_count=count, **work)
