"""`predict_links`: the likeliest missing links of a graph."""

from dataclasses import replace
from typing import cast

import numpy as np

from hypembed.graphs.splitters import EdgeSplitter, NewLeaves
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.models.data import TrainingData
from hypembed.models.functions import ScorerLike, as_scorer, is_plain
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.prediction.calibration import Calibration
from hypembed.prediction.listing import Scored, best_links, best_links_of
from hypembed.prediction.pairs import PairsLike
from hypembed.prediction.question import Question
from hypembed.prediction.rehearsal import Rehearsal
from hypembed.prediction.results import Link, Prediction
from hypembed.readers import GraphLike, as_graph
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count, check_fraction, warn
from hypembed.support.names import Name

_MOST_LINKS = 1_000_000
# Without a shortlist, a list for the whole graph takes a score for every pair.
_MOST_NODES_FOR_EVERY_PAIR = 300_000
_PAIRS_PER_MEDIAN = 1001


def predict_links(
    graph: GraphLike,
    model: ScorerLike | LearnerLike | None = None,
    *,
    node: Name | None = None,
    new: bool = False,
    pairs: PairsLike | None = None,
    top: int = 10,
    missing: float = 0.1,
    hierarchy: bool | None = None,
    rehearse: bool = True,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Prediction:
    """List the likeliest missing links of a graph or of one node, or score given pairs.

    Args:
        graph: The known edges. A source that is not yet a `Graph` is read as the model's was.
        model: A trained model, or a learner to train: a space, a name such as "adamic_adar", or
            your own. The default is "blend".
        node: List this node's links only, by its name or label. In a hierarchy, its parents.
        new: `node` is the label of a term that the hierarchy does not have yet.
        pairs: Score these, in order: a file, a data frame, or pairs of names. A name that the
            graph lacks is a node with no edges.
        top: How many links to list.
        missing: The share of the true edges that is assumed to be missing, at random.
        hierarchy: Whether edges run from child to ancestor, so that implied links and descendants
            are left out. By default they do if the graph is directed and has no cycle.
        rehearse: Train the model again with some edges hidden, to see what such a list finds.
            Without that, only a blend gives probabilities.
        seed: Fixes the hidden edges and the training. On one thread a run repeats exactly.
        threads: By default, one for each core.
        progress: Whether to show bars. By default, only a terminal gets them.
    """
    top, missing = check_count("top", top, most=_MOST_LINKS), check_fraction("missing", missing)
    running = check_count("seed", seed, least=0), threads, progress
    if is_plain(model):
        graph = as_graph(graph)
        model = as_scorer(cast(ScorerLike, model), graph.names)
    if isinstance(model, Scorer):
        trained, learner = model, model.learner
    else:
        trained, learner = None, make_learner(cast(LearnerLike, model or "blend"))
    question = Question.of(graph, trained, node, new, pairs, top, hierarchy)
    # A table of counts, for one, can be trained again only on a sample.
    if (
        trained is not None
        and learner is not None
        and learner.refusal(TrainingData(question.graph))
    ):
        learner = None
    _check_answerable(question, learner)
    calibration, assumption, check, rough = None, None, None, False
    if learner is None:
        assert trained is not None
        warn(
            "there are no probabilities, as this model does not say how to train it again with "
            "edges hidden: for those, give a learner as `model`, or a model that one trained"
        )
    elif trained is None or rehearse or trained.splitter is not None:
        splitter = question.splitter(learner)
        trained = _train(question, learner, splitter, *running) if trained is None else trained
        _check_same_kind(trained, splitter)
        if rehearse or trained.splitter == splitter:
            rehearsal = Rehearsal(question, splitter, trained, missing, *running)
            calibration, assumption = rehearsal.calibration(), splitter.assumption(missing)
            check = rehearsal.check() if rehearse and pairs is None else None
            rough = rehearsal.is_rough
    links = _links(question, _answer(question, trained, *running), calibration)
    expected = sum(link.probability or 0.0 for link in links if not link.known)
    return Prediction(
        links,
        None if calibration is None else expected,
        missing,
        assumption,
        rough,
        check,
        question.candidates.hierarchy,
        question.unknown_names,
        trained,
    )


def _train(
    question: Question,
    learner: Learner,
    splitter: EdgeSplitter,
    seed: int,
    threads: int | None,
    progress: bool | None,
) -> Scorer:
    data = question.training_data(question.candidates, splitter, closure=True)
    if (refusal := learner.refusal(data)) is not None:
        raise InputError(f"{learner.label} cannot predict these links: {refusal}")
    source = question.graph.record
    return learner.train(
        replace(data, source=source, seed=seed, threads=threads, progress=progress)
    )


def _check_same_kind(model: Scorer, splitter: EdgeSplitter) -> None:
    if model.splitter is not None and (model.splitter == NewLeaves()) != (splitter == NewLeaves()):
        raise InputError(
            "this model learnt to find links of another kind, such as the parents of new terms: "
            "drop `model` to train one for this question"
        )


def _check_answerable(question: Question, learner: Learner | None) -> None:
    graph = question.graph
    scores_every_pair = learner is None or not learner.makes_shortlists
    if len(question.candidates.settled.tails) == graph.pair_count:
        raise InputError("every pair of nodes is linked already, so no link can be missing")
    too_many = graph.node_count > _MOST_NODES_FOR_EVERY_PAIR
    if scores_every_pair and question.is_of_whole_graph and too_many:
        raise InputError(
            f"this model would score every pair of {graph.node_count:,} nodes, and the limit "
            f"is {_MOST_NODES_FOR_EVERY_PAIR:,}: ask about `node` or `pairs`, or drop `model`"
        )
    if unplaced := len(question.names) - graph.node_count:
        warn(
            f"the model lacks {unplaced:,} of the names, such as {question.names[-1]!r}, so their "
            "pairs get a typical pair's score: drop `model` to score them as nodes with no edge"
        )


def _answer(
    question: Question,
    model: Scorer,
    seed: int,
    threads: int | None,
    progress: bool | None,
) -> Scored:
    if question.node is not None:
        return best_links_of(model, question.candidates, question.node, question.top)
    if question.pairs is None:
        return best_links(
            model, question.candidates, np.arange(len(model)), question.top, threads, progress
        )
    return _scored_pairs(model, question.pairs, np.random.default_rng(seed))


def _scored_pairs(model: Scorer, pairs: Integers, generator: np.random.Generator) -> Scored:
    placed, scores = pairs.max(axis=1) < len(model), np.empty(len(pairs))
    scores[placed] = model.scores(*pairs[placed].T)
    if not placed.all():
        drawn = generator.integers(len(model), size=(2, _PAIRS_PER_MEDIAN))
        scores[~placed] = np.median(model.scores(*drawn))
    return Scored(pairs[:, 0], pairs[:, 1], scores)


def _links(question: Question, scored: Scored, calibration: Calibration | None) -> list[Link]:
    (heads, tails, scores), candidates, names = scored, question.candidates, question.names
    placed = np.maximum(heads, tails) < question.graph.node_count
    known, possible = np.zeros(len(heads), dtype=bool), heads != tails
    known[placed] = candidates.known.find_edges(heads[placed], tails[placed]) >= 0
    possible[placed] = candidates.contains(heads[placed], tails[placed])
    chances = [None] * len(heads)
    if calibration is not None:
        chances = np.where(possible, calibration(scores), known).tolist()
    columns = heads.tolist(), tails.tolist(), scores.tolist(), chances, known.tolist()
    return [
        Link(names[head], names[tail], -score, chance, sure, names.label(head), names.label(tail))
        for head, tail, score, chance, sure in zip(*columns, strict=True)
    ]
