"""Parents for terms that a hierarchy does not have yet, from their labels alone."""

import os
from collections.abc import Sequence
from dataclasses import replace

from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy
from hypembed.learners.terms.learner import PlacerLearner
from hypembed.learners.terms.model import Placer, Suggestion
from hypembed.models.data import TrainingData
from hypembed.models.scorer import Scorer
from hypembed.prediction.added_terms import LEAST_ADDED, AddedTerms, history_of
from hypembed.prediction.results import Prediction
from hypembed.prediction.tables import Link
from hypembed.readers.source import read_text
from hypembed.support.errors import InputError, check_count
from hypembed.support.files import PathLike
from hypembed.support.names import Names, folded

_MOST_EXAMPLES = 3


def place_terms(
    graph: Graph,
    labels: Sequence[str] | PathLike,
    model: Scorer | None = None,
    *,
    top: int = 10,
    branch: int | None = None,
    earlier: Graph | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Prediction:
    """Up to `top` parents for each label, in the labels' order.

    Args:
        labels: Texts, or the path of a file with one on each line.
        model: A placer is used as it is. For any other model, or None, one is trained.
        branch: The row of the term under which all suggestions must lie.
        earlier: An earlier release. The terms that were added since give the probabilities.
    """
    top, texts = check_count("top", top), _read_labels(labels)
    for what, release in (("this graph", graph), ("the `earlier` release", earlier)):
        if release is not None and not is_hierarchy(release):
            fault = "has a cycle or two sides" if release.directed else "is undirected"
            raise InputError(
                f"a new term needs a hierarchy, and {what} {fault}: read edges from child to "
                "parent with `directed=True`"
            )

    def train(release: Graph) -> Placer:
        data = TrainingData(release, seed=seed, threads=threads, progress=progress)
        placer = PlacerLearner().train(data)
        assert isinstance(placer, Placer)
        return placer

    added = None if earlier is None else AddedTerms.between(earlier, graph, branch)
    placer = _on_graph(model, graph) if isinstance(model, Placer) else train(graph)
    terms = {text: rows for text in texts if (rows := _terms_titled(text, graph.names))}
    new = [text for text in texts if text not in terms]
    lists = dict(zip(new, placer.suggest(new, top, branch, threads), strict=True))
    links = [
        link
        for text in texts
        for link in (
            _known_links(placer, text, terms[text])
            if text in terms
            else _suggested_links(placer, text, lists[text])
        )
    ]
    remarks = _remarks(graph.names, terms, lists)
    result = Prediction(links, placer, hierarchy=True, remarks=remarks)
    if added is None:
        advice = "These are ranked, with no probabilities: an earlier release would give some."
        return replace(result, remarks=[*remarks, advice])
    history = None
    if len(added.labels) >= LEAST_ADDED:
        history = history_of(added, train(added.earlier), top, threads)
    if history is None:
        lack = (
            f"There are no probabilities: the {len(added.labels):,} terms that were added since "
            "the earlier release give too little to go by."
        )
        return replace(result, remarks=[*remarks, lack])
    return history.applied_to(result)


def _read_labels(labels: Sequence[str] | PathLike) -> list[str]:
    """The labels without blank ones and repeats."""
    lines = read_text(labels).splitlines() if isinstance(labels, str | os.PathLike) else labels
    texts: dict[str, None] = {}
    for line in lines:
        if not isinstance(line, str):
            raise InputError(f"a new term's label must be text, not {line!r}")
        if text := line.lstrip("\ufeff").strip():
            texts[text] = None
    if not texts:
        raise InputError("there is no new term to place: give a label for each, one on a line")
    return list(texts)


def _on_graph(placer: Placer, graph: Graph) -> Placer:
    """The network weighs evidence of the same kind in any release, so it needs no retraining."""
    own, names = placer.names, graph.names
    known = placer.record.graph
    same_edges = known is not None and known.graph_fingerprint == graph.fingerprint
    if same_edges and (own, own.labels, own.synonyms) == (names, names.labels, names.synonyms):
        return placer
    moved = Placer(direct_edges(graph), placer.network, replace(placer.record, graph=graph.record))
    moved.learner = placer.learner
    return moved


def _terms_titled(text: str, names: Names) -> list[int]:
    """The terms that have this text as their name or label, and not just as a synonym."""
    return [
        row
        for row in names.matches(text)
        if folded(text) in (folded(str(names[row])), folded(names.label(row) or ""))
    ]


def _known_links(placer: Placer, text: str, rows: list[int]) -> list[Link]:
    names = placer.names
    return [
        Link(
            text,
            names[parent],
            score=None,
            probability=None,
            known=True,
            head_label=text,
            tail_label=names.label(parent),
            reason=f"already the term {names[row]}, which has this parent",
        )
        for row in rows
        for parent in placer.candidates.edges.tails_of(row).tolist()
    ]


def _suggested_links(placer: Placer, text: str, suggestions: list[Suggestion]) -> list[Link]:
    """A synonym is placed too, since curators often make a term of one."""
    names = placer.names
    owners = " and ".join(str(names[row]) for row in names.matches(text))
    note = f"already a synonym of {owners}; " if owners else ""
    return [
        Link(
            text,
            names[suggestion.parent],
            suggestion.score,
            probability=None,
            head_label=text,
            tail_label=names.label(suggestion.parent),
            reason=note + placer.reason(text, suggestion),
        )
        for suggestion in suggestions
    ]


def _remarks(
    names: Names, terms: dict[str, list[int]], lists: dict[str, list[Suggestion]]
) -> list[str]:
    synonyms = {text: rows for text in lists if (rows := names.matches(text))}
    kinds = {
        "Labels that are already terms, and so get no suggestion": [
            f'"{text}" is {names.shown(rows[0])}' for text, rows in terms.items()
        ],
        "Labels that are already synonyms, and may need no term of their own": [
            f'"{text}" of {names.shown(rows[0])}' for text, rows in synonyms.items()
        ],
        "Labels that are like no term, and so get no suggestion": [
            f'"{text}"' for text, suggestions in lists.items() if not suggestions
        ],
    }
    return [
        f"{kind}: {len(cases):,} ({'; '.join(cases[:_MOST_EXAMPLES])}"
        f"{'; and others' if len(cases) > _MOST_EXAMPLES else ''})."
        for kind, cases in kinds.items()
        if cases
    ]
