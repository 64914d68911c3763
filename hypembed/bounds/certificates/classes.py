"""Guarantees on the share of test nodes that a classifier gets wrong.

They need a uniformly random split. They read no test label, and do not need independent nodes.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.graphs.filters import apply_filter, pagerank_coefficients
from hypembed.graphs.labels import UNLABELLED, as_labels, as_predictions, labels_at
from hypembed.graphs.node_data import NodeData
from hypembed.graphs.node_splitters import NOT_UNIFORM, NodeSplit, check_fits
from hypembed.readers.node_datasets import DataLike, load_data
from hypembed.support.arrays import Array, Floats, Integers
from hypembed.support.errors import InputError, check_count, check_fraction
from hypembed.support.results import NOT_PRINTED, Result

_CLUSTERS_PER_CLASS = (1, 2, 4)
_COMPONENTS = 32
_SUBSPACE_ITERATIONS = 4
_SMOOTHING = pagerank_coefficients(teleport=0.1, hops=10)


@dataclass(frozen=True, eq=False)
class ErrorCertificate(Result):
    """With probability 1 - `delta` over the split, `predictions` err on at most the share
    `error_bound` of its test nodes. `kind` is "holdout", "clusters" or "transfer".

    `majority_error` is the share of the known labels that are not of the commonest class.
    """

    error_bound: float
    kind: str
    delta: float
    class_count: int
    majority_error: float
    predictions: Integers = field(repr=False, metadata=NOT_PRINTED)
    split: NodeSplit = field(repr=False, metadata=NOT_PRINTED)

    _derived = ("vacuous",)

    @property
    def vacuous(self) -> bool:
        """Whether the bound is no better than always guessing the commonest class."""
        return self.error_bound >= self.majority_error


def certify_holdout(
    predictions: Array, labels: Array, split: NodeSplit, delta: float = 0.05, *, candidates: int = 1
) -> ErrorCertificate:
    """Certify any model by its errors on `split.holdout`.

    Args:
        predictions: A class, or a row of scores, for every node. The hold-out's labels must have
            had no part in them: not in fitting, early stopping or tuning.
        labels: A class for every node; any outside the hold-out may be missing (-1 or NaN).
        candidates: How many models were compared on the hold-out, if this is the best of them.
    """
    labels = as_labels(labels)
    _check_split(split, len(labels))
    if not len(split.holdout):
        raise InputError("the split holds no node out: draw it with `holdout` above 0")
    predictions = as_predictions(predictions, len(labels))
    wrong = predictions[split.holdout] != labels_at(labels, split.holdout, "hold-out")
    log_prior = -math.log(check_count("candidates", candidates))
    bound = holdout_bound(int(wrong.sum()), len(wrong), len(split.test), delta, log_prior=log_prior)
    return ErrorCertificate(bound, "holdout", delta, *_class_balance(labels), predictions, split)


def certify_clusters(
    data: DataLike, split: NodeSplit, delta: float = 0.05, *, clusters: Sequence[int] | None = None
) -> ErrorCertificate:
    """Fit and certify a classifier with the training labels only, holding none out.

    It clusters the nodes without labels and gives each cluster its commonest known label. Such
    classifiers are few enough for one bound to cover them all. Any hold-out joins the training.

    Args:
        clusters: The numbers of clusters to try, chosen before any label is seen. By default
            they are 1, 2 and 4 times the number of classes.
    """
    data = load_data(data)
    _check_split(split, data.node_count)
    check_fraction("delta", delta)
    if clusters is None:
        clusters = [min(each * data.class_count, data.node_count) for each in _CLUSTERS_PER_CLASS]
    if not isinstance(clusters, Sequence) or not clusters:
        raise InputError("clusters must list the numbers of clusters to try, such as [10, 20]")
    counts = sorted({check_count("clusters", count, most=data.node_count) for count in clusters})
    return certify_clusterings(data, _cluster_nodes(data, counts), split, delta)


def certify_clusterings(
    data: NodeData, clusterings: Sequence[Integers], split: NodeSplit, delta: float
) -> ErrorCertificate:
    """The best certificate of a majority vote within one of these label-free clusterings."""
    known = np.concatenate([split.train, split.holdout])
    labels = labels_at(data.labels, known, "training")
    classes = data.class_count

    def certify(clustering: Integers) -> ErrorCertificate:
        votes = np.zeros((int(clustering.max()) + 1, classes), dtype=np.int64)
        np.add.at(votes, (clustering[known], labels), 1)
        errors = len(known) - int(votes.max(axis=1).sum())
        log_prior = -len(votes) * math.log(classes) - math.log(len(clusterings))
        bound = holdout_bound(errors, len(known), len(split.test), delta, log_prior=log_prior)
        predictions = votes.argmax(axis=1)[clustering]
        return ErrorCertificate(
            bound, "clusters", delta, *_class_balance(data.labels), predictions, split
        )

    return min(map(certify, clusterings), key=lambda certificate: certificate.error_bound)


def certify_transfer(predictions: Array, reference: ErrorCertificate) -> ErrorCertificate:
    """Certify any model, however it was fitted, by its distance from a certified one.

    It can err only where the reference errs or the two disagree. All the transfers from one
    reference hold together, so the best of them may be chosen freely.
    """
    if not isinstance(reference, ErrorCertificate):
        raise InputError("the reference must come from certify_clusters or certify_holdout")
    split = reference.split
    predictions = as_predictions(predictions, split.node_count)
    disagreements = np.count_nonzero(predictions[split.test] != reference.predictions[split.test])
    # Add counts and not shares, or rounding could put a tight bound just below the true error.
    errors = round(reference.error_bound * len(split.test)) + int(disagreements)
    bound = min(errors / len(split.test), 1.0)
    return replace(reference, error_bound=bound, kind="transfer", predictions=predictions)


def _class_balance(labels: Integers) -> tuple[int, float]:
    """How many classes occur, and the error of always guessing the commonest."""
    _, sizes = np.unique(labels[labels != UNLABELLED], return_counts=True)
    return max(len(sizes), 2), float((sizes.sum() - sizes.max()) / sizes.sum())


def _check_split(split: NodeSplit, node_count: int) -> None:
    check_fits(split, node_count)
    if not split.uniform:
        raise InputError(f"{NOT_UNIFORM} with `uniform=True`")


def _cluster_nodes(data: NodeData, counts: Sequence[int]) -> list[Integers]:
    """Each node's cluster, for each number of clusters. It reads no label, and takes no seed."""
    points = normalize(_principal_components(data))
    with warnings.catch_warnings():
        # Equal points can leave clusters empty, which only loosens a certificate.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return [KMeans(count, n_init=3, random_state=0).fit_predict(points) for count in counts]


def _principal_components(data: NodeData) -> Floats:
    """Those of the PageRank-smoothed features, which would be dense and so are never formed."""

    def project(directions: Floats) -> Floats:
        smoothed = apply_filter(data.adjacency, _SMOOTHING, data.features @ directions)
        centred: Floats = smoothed - smoothed.mean(axis=0)
        return centred

    shape = (data.feature_count, min(_COMPONENTS, data.feature_count))
    directions = np.random.default_rng(0).standard_normal(shape)
    for _ in range(_SUBSPACE_ITERATIONS):
        pulled_back = apply_filter(data.adjacency, _SMOOTHING, project(directions))
        directions = np.linalg.qr(data.features.T @ pulled_back).Q
    return project(directions)
