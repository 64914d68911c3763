import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy import stats

from hypembed import gnn
from hypembed.bounds.certificates import classes as certificates
from hypembed.bounds.certificates import hypergeometric
from hypembed.bounds.certificates.classes import certify_clusterings
from hypembed.support.errors import InputError

DELTA = 0.1
DRAWS = 300

holdout_bound = cache(hypergeometric.holdout_bound)


@pytest.fixture(autouse=True)
def remembered_bounds(monkeypatch):
    """Hundreds of splits give only a few different counts of errors."""
    monkeypatch.setattr(certificates, "holdout_bound", holdout_bound)


def true_error(certificate, labels):
    test = certificate.split.test
    return np.mean(certificate.predictions[test] != labels[test])


def holds(certify, labels, **options):
    """Whether a binomial test finds the failures over many splits compatible with DELTA."""
    splits = (gnn.NodeSplit.draw(labels, seed=seed, **options) for seed in range(DRAWS))
    failures = sum(true_error(each, labels) > each.error_bound for each in map(certify, splits))
    return stats.binomtest(int(failures), DRAWS, DELTA, alternative="greater").pvalue > 1e-3


def shrunk(certificate, factor):
    return replace(certificate, error_bound=factor * certificate.error_bound)


def with_errors(labels, share, seed):
    return np.where(np.random.default_rng(seed).random(len(labels)) < share, labels + 1, labels) % 3


def test_holdout_holds_and_a_shrunk_one_fails(blocks):
    labels, predictions = blocks.labels, with_errors(blocks.labels, 0.3, seed=0)

    def certify(split):
        return gnn.certify_holdout(predictions, labels, split, DELTA)

    assert holds(certify, labels, holdout=0.8)
    assert not holds(lambda split: shrunk(certify(split), 0.85), labels, holdout=0.8)


def test_the_best_of_many_holds_only_if_they_are_counted(blocks):
    labels = blocks.labels
    models = np.array([with_errors(labels, 0.4, seed) for seed in range(30)])

    def certify(split, candidates):
        best = (models == labels)[:, split.holdout].sum(axis=1).argmax()
        return gnn.certify_holdout(models[best], labels, split, DELTA, candidates=candidates)

    assert holds(lambda split: certify(split, 30), labels)
    assert not holds(lambda split: certify(split, 1), labels)


def test_clusters_hold_and_fail_without_their_prior(blocks):
    # Clusters that ignore the classes, so that the vote fits nothing but the split's noise.
    clustering = np.random.default_rng(0).integers(12, size=blocks.node_count)

    def certify(split):
        return certify_clusterings(blocks, [clustering], split, DELTA)

    def without_prior(split):
        certificate = certify(split)
        wrong = certificate.predictions[split.train] != blocks.labels[split.train]
        bound = holdout_bound(int(wrong.sum()), len(wrong), len(split.test), DELTA)
        return replace(certificate, error_bound=bound)

    assert holds(certify, blocks.labels, holdout=0)
    assert not holds(without_prior, blocks.labels, holdout=0)


def test_transfer_holds_for_a_memoriser_and_a_shrunk_one_fails(blocks):
    labels, good = blocks.labels, with_errors(blocks.labels, 0.2, seed=0)
    worse = np.where(good == labels, with_errors(labels, 0.3, seed=1), good)

    def certify(split):
        memorised = labels.copy()
        memorised[split.test] = worse[split.test]
        return gnn.certify_transfer(memorised, gnn.certify_holdout(good, labels, split, DELTA))

    assert holds(certify, labels, holdout=0.8)
    assert not holds(lambda split: shrunk(certify(split), 0.85), labels, holdout=0.8)


def test_the_cluster_certificate_is_informative_and_pays_for_each_clustering(blocks, split):
    certificate = gnn.certify_clusters(blocks, split, clusters=[3, 30])
    known = np.concatenate([split.train, split.holdout])
    errors = int(np.sum(certificate.predictions[known] != blocks.labels[known]))
    assert certificate.error_bound == holdout_bound(errors, 90, 210, 0.05 / (2 * 3**3))
    assert true_error(certificate, blocks.labels) <= certificate.error_bound < 0.5
    assert not certificate.vacuous


def test_no_certificate_reads_a_test_label(blocks, split, smooth_run):
    hidden = blocks.labels.copy()
    hidden[split.test] = -1

    def bounds(labels):
        clusters = gnn.certify_clusters(replace(blocks, labels=labels), split)
        holdout = gnn.certify_holdout(smooth_run.predictions, labels, split)
        transfer = gnn.certify_transfer(smooth_run.predictions, clusters)
        return [certificate.error_bound for certificate in (clusters, holdout, transfer)]

    assert bounds(hidden) == bounds(blocks.labels)


def test_any_models_scores_can_be_certified(blocks, split):
    scores = torch.eye(3, requires_grad=True)[blocks.labels]
    perfect = gnn.certify_holdout(scores, torch.as_tensor(blocks.labels)[:, None], split)
    assert perfect.error_bound == holdout_bound(0, 22, 210, 0.05)
    useless = gnn.certify_transfer((blocks.labels + 1) % 3, perfect)
    assert (useless.error_bound, useless.vacuous) == (1, True)


def test_a_split_of_ones_own_must_be_declared_uniform(blocks, split):
    sets = {"train": split.train, "holdout": split.holdout, "test": split.test}
    own = gnn.NodeSplit.of(300, **sets)
    with pytest.raises(InputError, match="uniformly random"):
        gnn.certify_holdout(blocks.labels, blocks.labels, own)
    with pytest.raises(InputError, match="uniformly random"):
        gnn.certify_clusters(blocks, own)
    declared = gnn.NodeSplit.of(300, **sets, uniform=True)
    assert gnn.certify_holdout(blocks.labels, blocks.labels, declared).error_bound < 0.15


@pytest.mark.parametrize(
    ("predictions", "labels", "cause"),
    [
        (np.zeros(299), np.zeros(300), "do not fit 300 nodes"),
        (np.zeros(299), np.zeros(299), "split is of 300 nodes"),
        (np.full((300, 3), math.nan), np.zeros(300), "NaN"),
        (np.full(300, 0.7), np.zeros(300), "class numbers"),
        (["cat"] * 300, np.zeros(300), "must be numbers"),
        (np.zeros(300), np.full(300, -1), "hold-out nodes have no label"),
    ],
)
def test_bad_predictions_and_labels_are_refused(split, predictions, labels, cause):
    with pytest.raises(InputError, match=cause):
        gnn.certify_holdout(predictions, labels, split)


def test_an_empty_holdout_is_refused(blocks):
    split = gnn.NodeSplit.draw(blocks.labels, holdout=0)
    with pytest.raises(InputError, match="holds no node out"):
        gnn.certify_holdout(blocks.labels, blocks.labels, split)


def test_class_numbers_that_no_node_has_do_not_hide_a_vacuous_bound(blocks, split):
    labels = 100 * blocks.labels
    predictions = labels.copy()
    predictions[split.holdout[:13]] = 999
    certificate = gnn.certify_holdout(predictions, labels, split)
    assert 2 / 3 < certificate.error_bound < 0.9
    assert certificate.vacuous
    spread = replace(blocks, labels=labels, class_names=range(201))
    assert gnn.certify_clusters(spread, split, clusters=[1]).vacuous
