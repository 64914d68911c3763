"""`check`: whether a user's own learner, scorer, splitter, geometry or law keeps its promises."""

from dataclasses import replace

import cloudpickle
import numpy as np

from hypembed.geometry import Factor
from hypembed.graphs import Graph
from hypembed.graphs.splits import merged
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.problem.contract import check_law
from hypembed.problem.laws import Law
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError, muted

_MOST_ROWS = 64
# Scores in float32 differ by this much when they are summed in another order.
_TOLERANCE = 1e-4


def check(subject: LearnerLike | Scorer | EdgeSplitter | Law, graph: GraphLike = "karate") -> None:
    """Raise an `InputError` that names the first promise which the subject breaks.

    Args:
        subject: A `Learner`, a subclass of `Rule`, a `Scorer`, an `EdgeSplitter`, a `Factor` or a
            `Law`.
        graph: A small graph of the kind that a learner or a splitter is meant for.
    """
    if isinstance(subject, Factor):
        # This one loads torch.
        from hypembed.geometry.contract import check_factor

        check_factor(subject)
    elif isinstance(subject, Law):
        check_law(subject)
    elif isinstance(subject, Scorer):
        check_scorer(subject)
    elif isinstance(subject, EdgeSplitter):
        _check_splitter(subject, as_graph(graph))
    else:
        check_learner(make_learner(subject), TrainingData(as_graph(graph), epochs=2))


def check_learner(learner: Learner, data: TrainingData) -> None:
    refusal = learner.refusal(data)
    _require(refusal is None, f"{learner.label} refuses this graph ({refusal}): give another")
    try:
        sent = cloudpickle.loads(cloudpickle.dumps(learner))
    except Exception as error:
        raise InputError(
            f"{learner.label} cannot be sent to a worker ({error}): open files, connections and "
            "locks inside its training, not before"
        ) from error
    # Runs this short look like failures to the trainer.
    with muted():
        model = learner.train(data)
        again = sent.train(replace(data))
    check_scorer(model)
    rows = _some_rows(model)
    _require(
        _close(model.scores_from(rows), again.scores_from(rows)),
        f"{learner.label} gave other scores for the same data: seed all that it draws",
    )


def check_scorer(model: Scorer) -> None:
    rows = _some_rows(model)
    whole_rows = np.asarray(model.scores_from(rows))
    _require(
        whole_rows.shape == (len(rows), len(model)),
        "`scores_from` must give a row for each head and a column for each node",
    )
    _require(np.isfinite(whole_rows).all(), "a score is NaN or infinite")
    scores = whole_rows[:, rows]
    heads, tails = np.broadcast_arrays(rows[:, None], rows)
    _require(
        _close(model.scores(rows[:, None], rows), scores),
        "`scores` must broadcast heads against tails, and agree with `scores_from`",
    )
    _require(
        _close(model.scores(heads[-1, :2], tails[-1, :2]), scores[-1, :2]),
        "a pair's score must not depend on the other pairs that are scored with it",
    )
    least, most = model.score_range
    _require(least <= scores.min() <= scores.max() <= most, "a score is outside `score_range`")
    if model.symmetric:
        _require(_close(scores, scores.T), "it is declared `symmetric`, and is not")
    if model.metric:
        detours = (scores[:, :, None] + scores).min(axis=1)
        _require(
            scores.min() >= 0 and _close(np.minimum(scores, detours), scores),
            "it is declared a `metric`, and is negative or breaks the triangle inequality",
        )


def _check_splitter(splitter: EdgeSplitter, graph: Graph) -> None:
    _require(splitter.can_split(graph), "the splitter cannot split this graph: give another")
    kept, hidden = splitter.split(graph, np.random.default_rng(0))
    _require(kept.names == hidden.names == graph.names, "both parts must keep all of the nodes")
    _require(0 < hidden.edge_count < graph.edge_count, "it must hide some edges, but not all")
    _require(
        kept.edge_count + hidden.edge_count == graph.edge_count
        and (merged(kept, hidden).find_edges(graph.heads, graph.tails) >= 0).all(),
        "each edge must be in exactly one of the two parts",
    )
    again = splitter.split(graph, np.random.default_rng(0))[1]
    _require(again.fingerprint == hidden.fingerprint, "it must draw from the given generator only")


def _some_rows(model: Scorer) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(model))[:_MOST_ROWS]


def _close(first: np.ndarray, second: np.ndarray) -> bool:
    if np.shape(first) != np.shape(second):
        return False
    return np.allclose(first, second, rtol=_TOLERANCE, atol=_TOLERANCE * np.abs(second).mean())


def _require(holds: object, promise: str) -> None:
    if not holds:
        raise InputError(promise)
