"""`predict_links`: the likeliest missing links of a graph."""

from dataclasses import replace

import numpy as np

from hypembed.learners.blend.learner import learn_blend
from hypembed.learners.blend.model import Blend
from hypembed.models.scorer import Scorer
from hypembed.prediction.calibration import Calibration
from hypembed.prediction.listing import Scored, best_gaps, best_gaps_of
from hypembed.prediction.pairs import PairsLike
from hypembed.prediction.question import Question
from hypembed.prediction.rehearsal import Rehearsal, can_rehearse
from hypembed.prediction.results import Link, Prediction
from hypembed.readers import GraphLike
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count, check_fraction, warn
from hypembed.support.names import Name

_MOST_LINKS = 1_000_000
# Only a blend can list a whole graph's links without scoring every pair.
_MOST_NODES_FOR_EVERY_PAIR = 300_000
_PAIRS_PER_MEDIAN = 1001


def predict_links(
    graph: GraphLike,
    model: Scorer | None = None,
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
        model: Any trained model. By default a blend is trained.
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
    question = Question.of(graph, model, node, new, pairs, top, hierarchy)
    _check_answerable(question, model)
    if model is None:
        blend = learn_blend(question.gaps, question.hiding(model), *running)
        # It learnt from a hierarchy's closure, but is to be used with the graph as it was given.
        model = blend.recorded_as(replace(blend.record, graph=question.graph.record))
    calibration, assumption, check, rough = None, None, None, False
    if not can_rehearse(model):
        warn(
            "there are no probabilities, as this model does not say how to train it again with "
            "edges hidden: for those, drop --model or give a model from `embed`"
        )
    elif rehearse or isinstance(model, Blend):
        hiding = model.hiding if isinstance(model, Blend) else question.hiding(model)
        rehearsal = Rehearsal(question, hiding, model, missing, *running)
        calibration, assumption = rehearsal.calibration(), hiding.assumption(missing)
        check = rehearsal.check() if rehearse and pairs is None else None
        rough = rehearsal.is_rough
    links = _links(question, _answer(question, model, *running), calibration)
    expected = sum(link.probability or 0.0 for link in links if not link.known)
    return Prediction(
        links,
        None if calibration is None else expected,
        missing,
        assumption,
        rough,
        check,
        question.gaps.hierarchy,
        question.unknown_names,
        model,
    )


def _check_answerable(question: Question, model: Scorer | None) -> None:
    graph, scores_every_pair = question.graph, not (model is None or isinstance(model, Blend))
    if len(question.gaps.settled.tails) == graph.pair_count:
        raise InputError("every pair of nodes is linked already, so no link can be missing")
    too_many = graph.node_count > _MOST_NODES_FOR_EVERY_PAIR
    if scores_every_pair and question.is_of_whole_graph and too_many:
        raise InputError(
            f"this model would score every pair of {graph.node_count:,} nodes, and the limit "
            f"is {_MOST_NODES_FOR_EVERY_PAIR:,}: ask about --node or --pairs, or drop --model"
        )
    if isinstance(model, Blend) and type(model.hiding) is not type(question.hiding(model)):
        raise InputError(
            "this blend learnt to find links of another kind, such as the parents of new terms: "
            "drop --model to train one for this question"
        )
    if unplaced := len(question.names) - graph.node_count:
        warn(
            f"the model lacks {unplaced:,} of the names, such as {question.names[-1]!r}, so their "
            "pairs get a typical pair's score: drop --model to score them as nodes with no edge"
        )


def _answer(
    question: Question,
    model: Scorer,
    seed: int,
    threads: int | None,
    progress: bool | None,
) -> Scored:
    if question.node is not None:
        return best_gaps_of(model, question.gaps, question.node, question.top)
    if question.pairs is None:
        return best_gaps(
            model, question.gaps, np.arange(len(model)), question.top, threads, progress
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
    (heads, tails, scores), gaps, names = scored, question.gaps, question.names
    placed = np.maximum(heads, tails) < question.graph.node_count
    known, possible = np.zeros(len(heads), dtype=bool), heads != tails
    known[placed] = gaps.known.find_edges(heads[placed], tails[placed]) >= 0
    possible[placed] = gaps.holds(heads[placed], tails[placed])
    chances = [None] * len(heads)
    if calibration is not None:
        chances = np.where(possible, calibration(scores), known).tolist()
    columns = heads.tolist(), tails.tolist(), scores.tolist(), chances, known.tolist()
    return [
        Link(names[head], names[tail], -score, chance, sure, names.label(head), names.label(tail))
        for head, tail, score, chance, sure in zip(*columns, strict=True)
    ]
