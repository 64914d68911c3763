"""`classify`: choose a model, fix it, and only then read the hold-out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from hypembed.classification.choosing import candidates, choose, fitted, showing
from hypembed.classification.guarantees import HELD_OUT_SHARE, HoldOut
from hypembed.classification.randomness import FALSE_ALARMS, doubts
from hypembed.classification.results import Classification, ClassifiedNode
from hypembed.graphs.labels import UNLABELLED
from hypembed.learners.registry import LearnerLike
from hypembed.models.data import TrainingData
from hypembed.models.scorer import Scorer
from hypembed.readers import GraphLike, as_graph, with_attributes
from hypembed.readers.node_values import NodeValues
from hypembed.support.arrays import Integers, random_stream
from hypembed.support.errors import InputError, check_fraction
from hypembed.support.machine import check_threads


def classify(
    graph: GraphLike,
    labels: NodeValues = None,
    features: NodeValues = None,
    *,
    model: LearnerLike | None = None,
    coverage: float | None = None,
    error: float | None = None,
    delta: float = 0.05,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Classification:
    """Give each unlabelled node a class, and certify how many of those are wrong.

    The guarantees need the labelled nodes to be a uniformly random sample of all nodes. Where the
    data show that they are not, the classes come with none. Do not pick among several runs by their
    certificates: that spends the hold-out.

    Args:
        labels, features: As `read_graph` takes them. By default they are the graph's own.
        model: A learner or its name. By default a few are tried on validation labels.
        coverage: Give each node a set of classes, so that this share of the sets hold the true one.
        error: Mark some nodes as sure, so that at most this share of them are wrong.
        delta: The chance that a guarantee fails, for each of them alone.
    """
    for name, share in {"coverage": coverage, "error": error}.items():
        if share is not None:
            check_fraction(f"`{name}`", share)
    delta = check_fraction("`delta`", delta)
    threads = check_threads(threads)
    graph = with_attributes(as_graph(graph), features=features, labels=labels)
    classes = _checked_classes(graph.attributes.classes)
    labelled = random_stream(seed, "hold-out").permutation(np.flatnonzero(classes != UNLABELLED))
    unlabelled = np.flatnonzero(classes == UNLABELLED)
    held_out, training = np.split(labelled, [int(HELD_OUT_SHARE * len(labelled))])

    everything = TrainingData(graph, seed=seed, threads=threads, goal="classes")
    data = showing(everything, training)
    with threadpool_limits(threads):
        choice = choose(candidates(model, data), data, progress)
        trained, probabilities = fitted(choice.learner, data)
        if found := doubts(graph, probabilities.max(axis=1), held_out, seed):
            # With nothing to certify, the hold-out is better spent on training.
            held_out, training = labelled[:0], labelled
            trained, _ = fitted(choice.learner, showing(everything, labelled))
    result = Classification(
        _nodes(trained, unlabelled),
        trained,
        choice.learner.label,
        choice.accuracies,
        {
            "trained": len(training),
            "validation": choice.validation_count,
            "held_out": len(held_out),
        },
        delta,
        found,
    )
    if found:
        return result

    columns = {name: column for column, name in enumerate(trained.class_names)}
    known = np.array([columns.get(name, UNLABELLED) for name in graph.attributes.class_names])
    shares = np.bincount(classes[labelled]) / len(labelled)
    # The tests only withhold guarantees. At this level, `delta` holds among passing runs too.
    level = delta * (1 - FALSE_ALARMS)
    evidence = HoldOut(probabilities, held_out, known[classes[held_out]], unlabelled, shares, level)
    return _certified(result, evidence, coverage, error, seed)


def _checked_classes(classes: Integers | None) -> Integers:
    if classes is None or (classes == UNLABELLED).all():
        raise InputError("no node has a class to learn from: give `labels`")
    if (classes != UNLABELLED).all():
        raise InputError(
            "every node has a class already: leave those to be classified out of `labels`, or "
            "use compare to see how well models do"
        )
    if np.ptp(classes[classes != UNLABELLED]) == 0:
        raise InputError("all the labelled nodes have one class: give `labels` of at least two")
    return classes


def _certified(
    result: Classification,
    evidence: HoldOut,
    coverage: float | None,
    error: float | None,
    seed: int,
) -> Classification:
    sets = None if coverage is None else evidence.sets(coverage)
    sure, marks = None, None
    if error is not None:
        sure, rows = evidence.sure(error, seed)
        marks = np.isin(evidence.unlabelled, rows).tolist()
    threshold = None if sets is None else sets.threshold
    return replace(
        result,
        nodes=_nodes(result.model, evidence.unlabelled, threshold, marks),
        certified_error=evidence.error_bound(),
        held_out_error=float(evidence.wrong.mean()) if len(evidence.rows) else None,
        majority_error=evidence.majority_error,
        labels_needed=evidence.labels_needed(evidence.majority_error, evidence.delta),
        sets=sets,
        sure=sure,
    )


def _nodes(
    model: Scorer,
    rows: Integers,
    threshold: float | None = None,
    marks: Sequence[bool] | None = None,
) -> list[ClassifiedNode]:
    probabilities = np.asarray(model.class_probabilities, dtype=np.float64)
    nodes = []
    for position, row in enumerate(rows):
        chances = probabilities[row]
        order = np.argsort(-chances, kind="stable")
        members = None
        if threshold is not None:
            members = [model.class_names[one] for one in order[chances[order] >= threshold]]
        best, sure = model.class_names[order[0]], None if marks is None else marks[position]
        nodes.append(ClassifiedNode(model.names[row], best, float(chances.max()), members, sure))
    return nodes
