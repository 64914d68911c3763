"""Choosing the evidence that a prediction rests on, and training the model to suit it."""

from dataclasses import dataclass, replace

from hypembed.graphs import Graph
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.graphs.times import LatestEdges
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.prediction import backtests
from hypembed.prediction.evidence import Evidence, no_evidence
from hypembed.prediction.features import with_features_of
from hypembed.prediction.question import Question
from hypembed.prediction.rehearsal import Rehearsal
from hypembed.support.errors import InputError

# Without a shortlist, a list for the whole graph takes a score for every pair.
_MOST_NODES_FOR_EVERY_PAIR = 300_000
# One cut-off would say nothing of how much the count varies.
_LEAST_CUT_OFFS = 2
# Models are compared on lists of at least this length, since a short one is mostly luck.
_LEAST_LIST = 100
_HOW_TO_GET_PROBABILITIES = (
    "This is a ranking. For probabilities, give the links' dates (--time), an older release "
    "(--earlier) or the share of links that is missing at random (--missing); or check a sample "
    "of the list yourself (--out FILE --check N)."
)


@dataclass(frozen=True)
class Grounds:
    """What the user gave or stated, beside any times in the graph."""

    horizon: str | float | None
    earlier: Graph | None
    missing: float | None
    rehearse: bool

    def __post_init__(self) -> None:
        if sum(one is not None for one in (self.horizon, self.earlier, self.missing)) > 1:
            raise InputError(
                "`horizon`, `earlier` and `missing` are different kinds of evidence: give only one"
            )


def model_and_evidence(
    question: Question, given: Scorer | LearnerLike | None, grounds: Grounds
) -> tuple[Scorer, Evidence]:
    """The given model or a newly trained one, and what its probabilities rest on."""
    model = given if isinstance(given, Scorer) else None
    learner = given.learner if isinstance(given, Scorer) else make_learner(given or "blend")
    _check_answerable(question, learner)
    if model is not None and not model.generalises:
        raise InputError(
            "this model only looks up the pairs that it saw, so it suggests no new link: name "
            "another `model`, or drop it"
        )
    edges = question.candidates.edges
    if grounds.horizon is not None or (
        edges.times is not None and grounds.earlier is None and grounds.missing is None
    ):
        latest = backtests.horizon_splitter(edges, grounds.horizon)
        return _from_dates(question, model, learner, latest, grounds, choose=given is None)
    if model is not None and grounds.earlier is None and grounds.missing is None:
        return model, Evidence(remarks=[_HOW_TO_GET_PROBABILITIES])
    past = None
    if grounds.earlier is not None:
        earlier = with_features_of(question.graph, grounds.earlier)
        past = backtests.earlier_past(question.candidates, earlier)
    splitter = question.random_splitter()
    if model is None:
        model = question.train(learner, splitter)
    if past is None and grounds.missing is None:
        return model, Evidence(remarks=[_HOW_TO_GET_PROBABILITIES])
    needs_rehearsal = grounds.missing is None
    if (reason := _obstacle(question, model, splitter, grounds, needs_rehearsal)) is not None:
        return model, no_evidence(reason)
    if grounds.missing is not None:
        rehearsal = Rehearsal(question, splitter, model, grounds.missing)
        return model, rehearsal.evidence(train=grounds.rehearse)
    assert past is not None
    outcomes = backtests.run_backtests(question, model, splitter, [past])
    return model, replace(
        backtests.evidence_from(question, model, outcomes),
        basis="earlier",
        horizon="in as long again as has passed since the earlier release",
        assumption="links keep being added as they were then",
        remarks=["The range allows for chance only: one release cannot show how releases differ."],
    )


def _from_dates(
    question: Question,
    model: Scorer | None,
    learner: Learner,
    latest: LatestEdges,
    grounds: Grounds,
    *,
    choose: bool,
) -> tuple[Scorer, Evidence]:
    """If it may `choose`, the rule of recent activity answers where its backtests were better."""
    if model is None:
        model = question.train(learner, latest)
    pasts = list(backtests.dated_pasts(question.candidates, latest))
    reason = _obstacle(question, model, latest, grounds, needs_rehearsal=True)
    if reason is None and len(pasts) < _LEAST_CUT_OFFS:
        reason = "the history is too short to try the model at two earlier cut-offs"
    if reason is not None:
        return model, no_evidence(reason)
    outcomes = backtests.run_backtests(question, model, latest, pasts)
    remarks = []
    recent = make_learner("recent")
    if choose and not question.candidates.hierarchy and _can_list(question, recent):
        rule = question.train(recent, latest)
        by_rule = backtests.run_backtests(question, rule, latest, pasts)
        length = max(question.top, _LEAST_LIST)
        own, rules = (backtests.merit(one, length) for one in (outcomes, by_rule))
        if rules >= own:
            model, outcomes = rule, by_rule
        remarks.append(
            f"The list is from {model.learner.title}. In backtests of the top {length:,}, the "
            f"blend found {own:.1f} links by a weighted mean, and the rule of recent activity "
            f"{rules:.1f}."
        )
    return model, replace(
        backtests.evidence_from(question, model, outcomes),
        basis="dates",
        horizon=backtests.horizon_in_words(question.candidates.edges, latest),
        assumption=f"they keep coming as they did after the last {len(pasts)} cut-offs",
        remarks=remarks,
    )


def _obstacle(
    question: Question,
    model: Scorer,
    splitter: EdgeSplitter,
    grounds: Grounds,
    needs_rehearsal: bool,
) -> str | None:
    """Why the model cannot be tried on less data, if it cannot."""
    if needs_rehearsal and not grounds.rehearse:
        return "they come from the rehearsal, which was skipped"
    if model.learner is None:
        return "this model does not say how to train it again: name a model to train instead"
    refusal = model.learner.refusal(question.data_like(model, question.candidates, splitter))
    return refusal and f"this model cannot be trained again here ({refusal})"


def _can_list(question: Question, learner: Learner | None) -> bool:
    if not question.is_of_whole_graph or (learner is not None and learner.makes_shortlists):
        return True
    return question.graph.node_count <= _MOST_NODES_FOR_EVERY_PAIR


def _check_answerable(question: Question, learner: Learner | None) -> None:
    graph = question.graph
    if len(question.candidates.settled.tails) == graph.pair_count:
        raise InputError("every pair of nodes is linked already, so no link can be missing")
    if not _can_list(question, learner):
        raise InputError(
            f"this model would score every pair of {graph.node_count:,} nodes, and the limit "
            f"is {_MOST_NODES_FOR_EVERY_PAIR:,}: ask about `node` or `pairs`, or drop `model`"
        )
