"""What the graph, the features, curvature and popularity each add, by one kind of test."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hypembed.comparison.entries import built_in_space, family
from hypembed.comparison.findings import Answer, Cause, Gain, Metric, Scores
from hypembed.comparison.significance import lead_of_best
from hypembed.geometry import Space
from hypembed.models.learner import FunctionLearner, Learner


class Entry(NamedTuple):
    """A model or a rule, with its scores."""

    learner: Learner
    row: Scores


class Attribution(NamedTuple):
    """What a gain over flat space is due to, in one family of models and at one `size`.

    Attributes:
        gain: Of curvature, over flat space with popularity and without.
        popularity_gains: Whether flat space is shown to do better with it, at an equal size.
        shown: The models whose scores tell the story.
    """

    cause: Cause
    gain: Gain
    popularity_gains: bool
    size: int
    shown: list[Entry]


class Gains(NamedTuple):
    """A gain is None, and a family has no attribution, if one of the sides had no entry.

    Attributes:
        attributions: For each family of models.
        guess: The rule that stands for guessing, if the protocol has one.
        beats_guessing: Whether any model or rule is shown to beat it. None with one seed.
    """

    graph: Gain | None
    features: Gain | None
    attributions: dict[str, Attribution]
    guess: Entry | None
    beats_guessing: bool | None

    @property
    def curvature(self) -> dict[str, Gain]:
        return {name: found.gain for name, found in self.attributions.items()}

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


def find_gains(
    entries: Sequence[Entry],
    guess: str,
    metric: Metric,
    size: int = 0,
    untested: Sequence[Learner] = (),
) -> Gains:
    """What each ingredient adds.

    Args:
        entries: The models and the rules.
        guess: The label of the rule that stands for guessing, which not every protocol has.
        metric: What their scores are.
        size: The numbers a node at which curvature is judged, if the models there allow it.
        untested: The models that could have been among the entries, and were dropped.
    """
    floor = [entry for entry in entries if entry.learner.label == guess]
    others = [entry for entry in entries if entry.learner.label != guess]
    beats_guessing = None
    if floor and len(floor[0].row.scores) > 1:
        tried = len(others) + len(untested)
        beats_guessing = lead_of_best(_merits(others, metric), _merits(floor, metric), tried)[0] > 0
    # A function is handed both the edges and the features, and does not say which it reads.
    known = [entry for entry in entries if not isinstance(entry.learner, FunctionLearner)]
    with_edges = [entry for entry in known if entry.learner.uses_edges]
    with_features = [entry for entry in known if entry.learner.uses_features]

    def gain(having: list[Entry]) -> Gain | None:
        lacking = [entry for entry in known if not any(entry is one for one in having)]
        tried = len(having) + len(untested)
        return _gain(having, lacking, metric, tried) if with_edges and with_features else None

    # Each of these models could have earned a cause its name, so they share one chance of error.
    spaces = filter(None, map(built_in_space, [*(entry.learner for entry in known), *untested]))
    claims = sum(space.is_curved or is_control(space) for space in spaces)
    attributions = {}
    for name in dict.fromkeys(family(entry.learner) for entry in known):
        alike = [entry for entry in known if family(entry.learner) == name]
        if (sides := _sides(alike, size, metric)) is not None:
            attributions[name] = _attribution(sides, floor, metric, claims, beats_guessing)
    guessing = floor[0] if floor else None
    return Gains(gain(with_edges), gain(with_features), attributions, guessing, beats_guessing)


def is_control(space: Space) -> bool:
    """Whether it is flat space with popularity."""
    return space.has_popularity and _is_flat(space.geometry)


def _is_flat(space: Space) -> bool:
    return space.has_distance and not space.has_popularity and not space.is_curved


class _Sides(NamedTuple):
    """The curved models of one size, and their flat rivals without popularity and with it."""

    curved: list[Entry]
    flat: list[Entry]
    popular: list[Entry]

    @property
    def size(self) -> int:
        return _largest(self.curved)

    @property
    def controls(self) -> int:
        """How many of the two kinds of rival have a model with as many numbers a node."""
        return sum(_largest(side) >= self.size for side in (self.flat, self.popular))


def _sides(alike: Sequence[Entry], size: int, metric: Metric) -> _Sides | None:
    """The size with the fullest controls, and of those the wanted one, or the best curved one's."""

    def of_kind(is_kind: Callable[[Space], bool]) -> list[Entry]:
        spaces = (built_in_space(entry.learner) for entry in alike)
        return [
            one
            for one, space in zip(alike, spaces, strict=True)
            if space is not None and is_kind(space)
        ]

    curved, flat, popular = map(of_kind, (lambda space: space.is_curved, _is_flat, is_control))
    choices = [
        _Sides(
            [entry for entry in curved if entry.learner.dimension == numbers],
            _rivals(flat, numbers),
            _rivals(popular, numbers),
        )
        for numbers in sorted({entry.learner.dimension for entry in curved})
    ]

    def preference(sides: _Sides) -> tuple[int, bool, float]:
        merit = metric.merit(_best(sides.curved, metric).row.score)
        return sides.controls, sides.size == size, merit

    return max((sides for sides in choices if sides.controls), key=preference, default=None)


def _rivals(entries: Sequence[Entry], size: int) -> list[Entry]:
    """Those up to the first that is as large, since a lead may be due to more numbers."""
    sizes = [entry.learner.dimension for entry in entries]
    limit = min((one for one in sizes if one >= size), default=size)
    return [entry for entry in entries if entry.learner.dimension <= limit]


def _attribution(
    sides: _Sides, floor: list[Entry], metric: Metric, claims: int, beats_guessing: bool | None
) -> Attribution:
    curved, flat, popular = sides
    # To lead flat space is no gain if guessing does as well.
    gain = _gain(curved, [*flat, *popular, *floor], metric, claims)
    assert gain is not None
    if gain.answer == "yes" and beats_guessing is False:
        # Among models that may all be guessing, a lead names no geometry.
        gain = replace(gain, answer="unclear")
    matched = [entry for entry in popular if entry.learner.dimension <= _largest(flat)]
    popularity = _gain(matched, [*flat, *floor], metric, claims)
    popularity_gains = popularity is not None and popularity.answer == "yes"
    cause: Cause = "unclear"
    if gain.answer == "yes" and _largest(popular) >= sides.size:
        cause = "curvature"
    elif gain.answer == "no":
        cause = "popularity" if popularity_gains else "none"
    bare = [entry for entry in curved if not _has_popularity(entry)]
    kinds = flat, bare, popular, list(filter(_has_popularity, curved))
    shown = [_best(_of_largest_size(kind), metric) for kind in kinds if kind]
    # A smaller rival may be the one that curvature does not beat.
    shown += [
        entry
        for entry in (*flat, *popular)
        if entry.learner.label == gain.rival and not any(entry is one for one in shown)
    ]
    return Attribution(cause, gain, popularity_gains, sides.size, shown)


def _has_popularity(entry: Entry) -> bool:
    return entry.learner.space is not None and entry.learner.space.has_popularity


def _largest(entries: Sequence[Entry]) -> int:
    return max((entry.learner.dimension for entry in entries), default=0)


def _of_largest_size(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.learner.dimension == _largest(entries)]


def _best(entries: Sequence[Entry], metric: Metric) -> Entry:
    return max(entries, key=lambda entry: metric.merit(entry.row.score))


def _gain(
    having: Sequence[Entry], lacking: Sequence[Entry], metric: Metric, tried: int
) -> Gain | None:
    if not having or not lacking:
        return None
    best, rival = _best(having, metric), _best(lacking, metric)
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
