"""The protocol of Suzuki et al.: train on M noisy tuples, and score by the expected risk."""

import csv
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hypembed.bounds import bound, certify
from hypembed.bounds.theorem import MINIMISER
from hypembed.evaluation.risk import check_separable, expected_risk, total_loss
from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding, Placement
from hypembed.problem.problem import Problem
from hypembed.study.baselines import Calibrated, make_baselines
from hypembed.study.findings import Certified
from hypembed.study.trial import DELTA, Trial
from hypembed.support.arrays import Integers
from hypembed.support.files import replacing
from hypembed.training.fitting import fit

# The further tuples for tuning, and as many again for the certificate, as a share of M.
_FURTHER_SHARE = 0.25
_LEAST_COUNT_SHARE = 0.25
# Where the exact sum would take too long, so many fresh pairs stand in for it.
PAIRS_FOR_AN_ESTIMATE = 2_000_000


def has_exact_risk(graph: Graph, queries: int) -> bool:
    """The exact sum visits every node's row of distances, as ranking visits every query's."""
    return graph.node_count <= queries


class SampleTrial(Trial):
    """A seed fixes the sample that `fit` draws, whatever the space."""

    metric, unit = "risk", "tuples"

    def scoring(self, space: Space, share: float = 1.0, **changes: Any) -> Problem:
        """The problem with the loss that it is scored by."""
        changes["samples"] = self.size(share)
        return Problem(self.graph, space, **self.plan.options | changes)

    def problem(self, space: Space, share: float) -> Problem:
        # The ramp has no slope away from its threshold.
        loss = self.plan.options["loss"]
        return self.scoring(space, share, loss="hinge" if loss == "ramp" else loss)

    def size(self, share: float) -> int:
        return max(1, round(share * self.plan.options["samples"]))

    @cached_property
    def _plain(self) -> Problem:
        """The laws and the loss, for what has no space of its own."""
        return self.scoring(Space("E1"))

    @cached_property
    def _sample(self) -> Integers:
        untrained = fit(self._plain, init="random", epochs=0, seed=self.seed, progress=False)
        assert untrained.sample is not None
        return untrained.sample

    @cached_property
    def _validation(self) -> Integers:
        return self._plain.draw(self.size(_FURTHER_SHARE), self.generator("validation"))

    @cached_property
    def _fresh(self) -> Integers:
        count = PAIRS_FOR_AN_ESTIMATE // (1 + self._plain.law.negatives)
        return self._plain.draw(count, self.generator("test"))

    def validate(self, model: Embedding) -> float:
        return -total_loss(model, self.scoring(model.space).loss, self._validation)

    def test(self, model: Placement) -> dict[str, float]:
        problem = self.scoring(model.space) if isinstance(model, Embedding) else self._plain
        if has_exact_risk(self.graph, self.plan.queries):
            return {"risk": expected_risk(model, problem, threads=1, progress=False)}
        return {"risk": total_loss(model, problem.loss, self._fresh) / len(self._fresh)}

    def baselines(self) -> dict[str, Placement]:
        pairs, pair_of_tuple, counts = np.unique(
            self._sample[:, 0], axis=0, return_inverse=True, return_counts=True
        )
        # Noise adds pairs that are seldom drawn twice, and chains through them would lead anywhere.
        heads, tails = pairs[counts >= _LEAST_COUNT_SHARE * np.median(counts[pair_of_tuple])].T
        seen = Graph.from_rows(self.graph.names, heads, tails, directed=self.graph.directed)
        loss = check_separable(self._plain.loss)
        # Fitted to the tuples that it was built from, a baseline would trust their degrees too far.
        return {
            name: Calibrated(rule, seen, self._validation, loss)
            for name, rule in make_baselines(seen, self.generator("ties")).items()
        }

    def certify(self, model: Embedding, share: float, candidates: int) -> Certified | None:
        proof = certify(
            model,
            self.scoring(model.space),
            tuples=self.size(_FURTHER_SHARE),
            delta=DELTA,
            candidates=candidates,
            seed=self.seed,
            progress=False,
        )
        return Certified.of("risk", proof)

    def excess_bound(self, space: Space, share: float) -> tuple[float | None, bool]:
        found = bound(self.scoring(space, share), delta=DELTA)
        values = [
            (value, found.details[name].vacuous)
            for name, value in found.bounds.items()
            if value is not None and found.details[name].learner == MINIMISER
        ]
        return min(values, default=(None, False))

    def write(self, folder: Path) -> None:
        names = list(map(str, self.graph.names))
        for name, sample in (("train", self._sample), ("validation", self._validation)):
            with (
                replacing(folder / f"{name}.tsv") as temporary,
                temporary.open("w", encoding="utf-8", newline="") as file,
            ):
                writer = csv.writer(file, "excel-tab", quoting=csv.QUOTE_ALL, lineterminator="\n")
                writer.writerows([names[row] for row in pairs.flat] for pairs in sample)
