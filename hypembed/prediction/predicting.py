"""`predict_links`: the links that a graph is likeliest to lack, or to gain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import descendants_of, is_hierarchy
from hypembed.learners.registry import LearnerLike
from hypembed.models.functions import ScorerLike, as_scorer, is_plain
from hypembed.models.provenance import covering, read_like
from hypembed.models.scorer import Scorer
from hypembed.prediction.evidence import Evidence
from hypembed.prediction.features import as_model_knows, with_features
from hypembed.prediction.grounds import Grounds, model_and_evidence
from hypembed.prediction.listing import Scored, best_links, best_links_of
from hypembed.prediction.new_terms import place_terms
from hypembed.prediction.pairs import PairsLike, named_pairs, rows_of_pairs
from hypembed.prediction.question import Question, Running, candidates_of, check_is_hierarchy
from hypembed.prediction.reasons import reasons_for
from hypembed.prediction.results import Prediction
from hypembed.prediction.tables import Link
from hypembed.readers import GraphLike, as_graph
from hypembed.readers.node_values import NodeValues
from hypembed.readers.reading import read_alike
from hypembed.support.errors import InputError, check_count, check_fraction
from hypembed.support.files import PathLike
from hypembed.support.names import Name

_MOST_LINKS = 1_000_000


def predict_links(
    graph: GraphLike,
    model: ScorerLike | LearnerLike | None = None,
    *,
    features: NodeValues = None,
    labels: NodeValues = None,
    node: Name | None = None,
    new: bool = False,
    new_terms: PathLike | Sequence[str] | None = None,
    pairs: PairsLike | None = None,
    branch: Name | None = None,
    top: int = 10,
    horizon: str | float | None = None,
    earlier: GraphLike | None = None,
    missing: float | None = None,
    hierarchy: bool | None = None,
    rehearse: bool = True,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: bool | None = None,
) -> Prediction:
    """List the likeliest links of a graph or of one node, or score given pairs.

    Probabilities need evidence: times in the graph, an `earlier` release, or a stated `missing`.

    Args:
        graph: The known edges. A source that is not yet a `Graph` is read as the model's was.
        model: A trained model, or a learner to train: a space, a name such as "adamic_adar", or
            your own. The default is "blend", or on a dated graph "recent" if that did better.
        features: The nodes' features, as `read_graph` takes them. A blend or rule keeps its own.
        labels: The nodes' classes. They only tell which column of `features` to leave out.
        node: List this node's links only, by its name or label. In a hierarchy, its parents.
        new: `node` is the label of a term that the hierarchy does not have yet.
        new_terms: The labels of many such terms, or a file with one a line.
        pairs: Score these, in order: a file, a data frame, or pairs of names. A pair with a name
            that the graph lacks gets no score.
        branch: In a hierarchy, list only the terms under this one.
        top: How many links to list, or how many parents for each new term.
        horizon: In a dated graph, by when a link must arrive, such as "30 days". The default is
            until the new links are a tenth of all.
        earlier: An older release of the graph. What was added since then is the evidence.
        missing: State that this share of the true edges is missing, at random.
        hierarchy: Whether edges run from child to ancestor, so that implied links and descendants
            are left out. By default they do if the source says so, as an ontology does.
        rehearse: Train the model again on less data, to see what such a list finds. Without that,
            only a blend with a stated `missing` gives probabilities.
        seed: Fixes the hidden edges and the training. On one thread a run repeats exactly.
        threads: By default, one for each core.
        device: Where a network runs, such as "cuda".
        progress: Whether to show bars. By default, only a terminal gets them.
    """
    top = check_count("top", top, most=_MOST_LINKS)
    running = Running(check_count("seed", seed, least=0), threads, progress)
    _check_one_question(node, new, new_terms, pairs, branch)
    given = read_like(model, graph) if isinstance(model, Scorer) else as_graph(graph)
    given = as_graph(given, features, labels)
    given = with_features(given, given.attributes.features)
    if is_plain(model):
        model = as_scorer(cast(ScorerLike, model), given.names)
    grounds = Grounds(
        horizon,
        None if earlier is None else read_alike(earlier, given.record),
        None if missing is None else check_fraction("missing", missing),
        rehearse,
    )
    if new or new_terms is not None:
        terms = [str(node)] if new_terms is None else new_terms
        return _place(given, terms, model, top, branch, grounds, running)
    trained, edges = None, given
    if isinstance(model, Scorer):
        model = trained = covering(model, given, device)
        edges = as_model_knows(given, trained)
    candidates = candidates_of(edges, trained, True if branch is not None else hierarchy)
    question = Question(edges, candidates, top, running, device=device)
    if node is not None:
        question = replace(question, node=edges.names.row(node))
    if pairs is not None:
        named = named_pairs(pairs, given)
        question = replace(question, pairs=named, pair_rows=rows_of_pairs(named, edges.names))
    if branch is not None:
        question = replace(question, branch=descendants_of(edges, edges.names.row(branch)))
    trained, evidence = model_and_evidence(question, cast("Scorer | LearnerLike", model), grounds)
    if hierarchy is None and not candidates.hierarchy and is_hierarchy(edges):
        remark = "The graph has no cycle. If its edges run from child to parent, add --hierarchy."
        evidence = replace(evidence, remarks=[*evidence.remarks, remark])
    return _prediction(question, trained, evidence, grounds.missing)


def _check_one_question(
    node: object, new: bool, new_terms: object, pairs: object, branch: object
) -> None:
    if sum(asked is not None for asked in (node, new_terms, pairs)) > 1:
        raise InputError("`node`, `new_terms` and `pairs` are different questions: give only one")
    if new and (not isinstance(node, str) or not node.strip()):
        raise InputError("`new` needs the new term's label: give that as `node`")
    if branch is not None and pairs is not None:
        raise InputError("`branch` narrows a list, and `pairs` are all scored: drop one of them")


def _place(
    graph: Graph,
    labels: PathLike | Sequence[str],
    model: object,
    top: int,
    branch: Name | None,
    grounds: Grounds,
    running: Running,
) -> Prediction:
    check_is_hierarchy(graph, "new terms")
    if model is not None and not isinstance(model, Scorer):
        raise InputError("a new term is placed by its label, with a model of its own: drop `model`")
    if grounds.missing is not None or grounds.horizon is not None:
        raise InputError(
            "new terms get their probabilities from `earlier` alone: drop `missing` and `horizon`"
        )
    row = None if branch is None else graph.names.row(branch)
    return place_terms(
        graph, labels, model, top=top, branch=row, earlier=grounds.earlier, **running._asdict()
    )


def _prediction(
    question: Question, model: Scorer, evidence: Evidence, missing: float | None
) -> Prediction:
    scored = _answer(question, model)
    links = _links(question, scored, evidence)
    open_scores = scored.scores[question.candidates.contains(scored.heads, scored.tails)]
    expected = expected_range = None
    if evidence.probabilities is not None and evidence.count_range is not None:
        expected = float(evidence.probabilities(open_scores).sum())
        expected_range = evidence.count_range(open_scores)
    links, unknown_names = _with_unknown_pairs(question, links)
    return Prediction(
        links,
        model,
        hierarchy=question.candidates.hierarchy,
        basis=evidence.basis,
        expected=expected,
        expected_range=expected_range,
        missing=missing,
        assumption=evidence.assumption,
        horizon=evidence.horizon,
        rough=evidence.rough,
        check=evidence.check,
        backtest=evidence.backtest,
        unknown_names=unknown_names,
        remarks=evidence.remarks,
    )


def _answer(question: Question, model: Scorer) -> Scored:
    if question.pair_rows is not None:
        heads, tails = question.pair_rows[question.pair_rows.min(axis=1) >= 0].T
        return Scored.of(model, heads, tails)
    candidates, top, branch = question.candidates, question.top, question.branch
    if question.node is not None:
        return best_links_of(model, candidates, question.node, top, branch)
    heads = np.arange(len(model)) if branch is None else np.flatnonzero(branch)
    return best_links(model, candidates, heads, top, question.running, branch)


def _links(question: Question, scored: Scored, evidence: Evidence) -> list[Link]:
    candidates, names = question.candidates, question.graph.names
    known = scored.are_in(candidates.known)
    probabilities: Sequence[float | None] = [None] * len(known)
    if evidence.probabilities is not None:
        possible = candidates.contains(scored.heads, scored.tails)
        probabilities = np.where(possible, evidence.probabilities(scored.scores), known).tolist()
    reasons: Sequence[str | None] = [None] * len(known)
    if candidates.hierarchy and question.pairs is None:
        reasons = reasons_for(candidates.edges, scored.heads, scored.tails)
    return [
        Link(
            names[head],
            names[tail],
            score=-float(scored.scores[place]),
            probability=probabilities[place],
            known=bool(known[place]),
            head_label=names.label(head),
            tail_label=names.label(tail),
            reason=reasons[place],
        )
        for place, (head, tail) in enumerate(zip(scored.heads, scored.tails, strict=True))
    ]


def _with_unknown_pairs(question: Question, scored: list[Link]) -> tuple[list[Link], int]:
    """The links with the pairs that have no score in their places, and how many names are new."""
    if question.pairs is None or question.pair_rows is None:
        return scored, 0
    links = []
    unknown: set[Name] = set()
    remaining = iter(scored)
    for pair, rows in zip(question.pairs, question.pair_rows.tolist(), strict=True):
        unknown.update(name for name, row in zip(pair, rows, strict=True) if row < 0)
        links.append(next(remaining) if min(rows) >= 0 else Link(pair[0], pair[1], None, None))
    return links, len(unknown)
