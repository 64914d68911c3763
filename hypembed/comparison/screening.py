"""Which default models grow, and which are dropped.

The scores here are on validation data, by label, and higher is better. No test score comes in.
"""

from collections.abc import Mapping, Sequence

from hypembed.comparison.findings import Dropped, Metric
from hypembed.models.learner import Learner

# One seed's validation score is rough, so a loser must be twice as far behind as a close model.
_MARGIN = 2


def larger_models(
    offered: Sequence[Learner],
    entered: Sequence[Learner],
    scores: Mapping[str, float],
    metric: Metric,
) -> list[Learner]:
    """Those of the next size whose kind gained clearly with its last step, if it took one."""

    def still_gains(learner: Learner) -> bool:
        steps = [scores[one.label] for one in _smaller_of_its_kind(learner, entered)]
        return len(steps) < 2 or steps[-1] - steps[-2] > metric.closeness(steps[-2])

    return list(filter(still_gains, offered))


def losers(
    optional: Sequence[Learner],
    entered: Sequence[Learner],
    scores: Mapping[str, float],
    metric: Metric,
) -> list[Dropped]:
    """The optional models that are far behind another, or no better than a smaller one alike.

    An embedding is held against embeddings only, since one may be needed even if the blend wins.
    """

    def score_of(learner: Learner) -> float:
        return scores[learner.label]

    found = []
    for learner in optional:
        peers = [one for one in entered if learner.space is None or one.space is not None]
        rival = max(peers, key=score_of)
        if score_of(rival) - score_of(learner) <= _MARGIN * metric.closeness(score_of(rival)):
            smaller = max(_smaller_of_its_kind(learner, entered), key=score_of, default=None)
            if smaller is None or score_of(smaller) < score_of(learner):
                continue
            rival = smaller
        own, other = (metric.merit(score_of(one)) for one in (learner, rival))
        found.append(Dropped(learner.label, learner.dimension, own, rival.label, other))
    return found


def _smaller_of_its_kind(learner: Learner, entered: Sequence[Learner]) -> list[Learner]:
    """From the smallest up."""
    alike = [one for one in entered if one.title == learner.title]
    smaller = [one for one in alike if one.dimension < learner.dimension]
    return sorted(smaller, key=lambda one: one.dimension)
