"""What the graph, the features and curvature each add, in a comparison with features or classes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hypembed.comparison.entries import built_in_space, family
from hypembed.comparison.findings import Answer, Gain, Metric, Scores
from hypembed.comparison.significance import lead_of_best
from hypembed.models.learner import FunctionLearner, Learner


class Entry(NamedTuple):
    """A model or a rule, with its scores."""

    learner: Learner
    row: Scores


class Gains(NamedTuple):
    """A gain is None, or missing from `curvature`, if one of its sides had no entry.

    Attributes:
        curvature: For each family of models.
        guess: The rule that stands for guessing.
        beats_guessing: Whether any model or rule is shown to beat it. None with one seed.
    """

    graph: Gain | None
    features: Gain | None
    curvature: dict[str, Gain]
    guess: Entry
    beats_guessing: bool | None

    @property
    def curvature_adds(self) -> Answer | None:
        """Whether it adds to any family. It adds nothing only if that is shown of each."""
        answers = {gain.answer for gain in self.curvature.values()}
        order: tuple[Answer, ...] = ("yes", "unclear", "no")
        return next((answer for answer in order if answer in answers), None)

    def by_name(self) -> dict[str, Gain]:
        sources = {"graph": self.graph, "features": self.features}
        found = {name: gain for name, gain in sources.items() if gain is not None}
        return found | {f"curvature in {name}": gain for name, gain in self.curvature.items()}


def find_gains(entries: Sequence[Entry], guess: str, metric: Metric) -> Gains:
    """`guess` is the label of the rule that stands for guessing."""
    floor = next(entry for entry in entries if entry.learner.label == guess)
    others = [entry for entry in entries if entry is not floor]
    beats_guessing = lead_of_best(_merits(others, metric), _merits([floor], metric))[0] > 0
    # A function is handed both the edges and the features, and does not say which it reads.
    known = [entry for entry in entries if not isinstance(entry.learner, FunctionLearner)]
    with_edges = [entry for entry in known if entry.learner.uses_edges]
    with_features = [entry for entry in known if entry.learner.uses_features]

    def gain(having: list[Entry]) -> Gain | None:
        lacking = [entry for entry in known if not any(entry is one for one in having)]
        return _gain(having, lacking, metric) if with_edges and with_features else None

    curvature = _curvature(known, floor, metric)
    if not beats_guessing:
        # Among models that may all be guessing, a lead names no geometry.
        curvature = {
            name: replace(one, answer="unclear") if one.answer == "yes" else one
            for name, one in curvature.items()
        }
    return Gains(
        gain(with_edges),
        gain(with_features),
        curvature,
        floor,
        beats_guessing if len(floor.row.scores) > 1 else None,
    )


def _curvature(entries: Sequence[Entry], floor: Entry, metric: Metric) -> dict[str, Gain]:
    """Like meets like, and a curved model counts only if a flat one has as many numbers a node."""
    flat: dict[str, list[Entry]] = {}
    curved: dict[str, list[Entry]] = {}
    for entry in entries:
        if (space := built_in_space(entry.learner)) is not None:
            (curved if space.is_curved else flat).setdefault(family(entry.learner), []).append(
                entry
            )
    sides = {}
    for name, rivals in flat.items():
        size = max(entry.learner.dimension for entry in rivals)
        if own := [entry for entry in curved.get(name, []) if entry.learner.dimension <= size]:
            # To lead flat space is no gain if guessing does as well.
            sides[name] = own, [*rivals, floor]
    tried = sum(len(own) for own, _ in sides.values())
    gains = {name: _gain(own, rivals, metric, tried) for name, (own, rivals) in sides.items()}
    return {name: gain for name, gain in gains.items() if gain is not None}


def _gain(
    having: Sequence[Entry], lacking: Sequence[Entry], metric: Metric, tried: int | None = None
) -> Gain | None:
    if not having or not lacking:
        return None
    best, rival = (
        max(side, key=lambda entry: metric.merit(entry.row.score)) for side in (having, lacking)
    )
    answer: Answer = "unclear"
    lead = None
    if len(best.row.scores) > 1:
        lead = lead_of_best(_merits(having, metric), _merits(lacking, metric), tried)
        if lead[0] > 0:
            answer = "yes"
        elif lead[1] <= metric.closeness(rival.row.score):
            answer = "no"
    return Gain(
        answer, best.learner.label, best.row.score, rival.learner.label, rival.row.score, lead
    )


def _merits(entries: Sequence[Entry], metric: Metric) -> list[list[float]]:
    return [metric.merits(entry.row.scores) for entry in entries]
