"""Fitting a blend's network with scikit-learn, to hidden links and to pairs that are no links."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from hypembed.graphs import Graph
from hypembed.learners.blend.features import PairFeatures
from hypembed.learners.blend.model import BlendNetwork
from hypembed.support.arrays import Array, Floats, Integers
from hypembed.support.errors import InputError

_MOST_LINKS = 5000
_MOST_HEADS = 5000
_SHORTLISTED_PER_HEAD = 10
_DRAWN = 40_000
_FALSE_PER_LINK = 20
_MEMBERS = 3
_UNITS = 16
_STEPS = 2000
_BATCH = 512
_DECAY = 0.2


class Examples(NamedTuple):
    """A row of features for each pair, whether it is a link, and how many pairs it stands for."""

    table: Array
    linked: Array
    weights: Floats


def examples_of(
    features: PairFeatures, hidden: Graph, heads: Integers, generator: np.random.Generator
) -> Examples:
    """Hidden links, and false pairs from these heads, in the proportions that they have."""
    links = generator.permutation(np.stack(hidden.edge_rows()[:2], axis=1))[:_MOST_LINKS].T
    rows = np.sort(generator.permutation(heads)[:_MOST_HEADS])
    pairs, weights = _candidates_from(features, rows, generator)
    weights *= len(heads) / len(rows) * links.shape[1] / hidden.edge_count
    false = hidden.find_edges(*pairs) < 0
    table = features.of_pairs(*np.hstack([links, pairs[:, false]])).T
    linked = np.arange(len(table)) < links.shape[1]
    return Examples(table, linked, np.append(np.ones(links.shape[1]), weights[false]))


def _candidates_from(
    features: PairFeatures, heads: Integers, generator: np.random.Generator
) -> tuple[Integers, Floats]:
    """Each head's shortlist and a draw of its other candidates, with how many each stands for."""
    count = len(features.embedding)
    blocks = np.array_split(heads, math.ceil(len(heads) / features.heads_per_block))
    near = np.hstack([features.shortlist(block, _SHORTLISTED_PER_HEAD) for block in blocks])
    each = _DRAWN // len(heads)
    drawn = np.stack([np.repeat(heads, each), generator.integers(count, size=each * len(heads))])
    keys, copies = np.unique([count, 1] @ drawn, return_counts=True)
    drawn = np.stack(np.divmod(keys, count))
    far = features.candidates.contains_unordered(*drawn) & ~np.isin(keys, [count, 1] @ near)
    weights = np.append(np.ones(near.shape[1]), copies[far] * count / each)
    return np.hstack([near, drawn[:, far]]), weights


def fit_network(
    examples: Examples, generator: np.random.Generator, *, linear: bool, single: bool = False
) -> BlendNetwork:
    """Nearly all false pairs are plainly false, and would teach a network nothing.

    So a logistic regression, the pilot, picks false pairs in proportion to their odds of being
    links, and its log-odds are added back afterwards. This is after Fithian and Hastie's "Local
    case-control sampling". If the blend is to be `linear`, the pilot is all of it. With `single`,
    one network stands in for the mean of a few.
    """
    from sklearn.exceptions import ConvergenceWarning

    if examples.linked.all():
        raise InputError("nearly every pair of nodes is linked, so there is nothing to learn from")
    mean, spread = examples.table.mean(axis=0), examples.table.std(axis=0)
    spread[spread < 1e-3] = np.inf
    scaled = examples._replace(table=(examples.table - mean) / spread)
    with warnings.catch_warnings():
        # Both models get a fixed number of steps.
        warnings.simplefilter("ignore", ConvergenceWarning)
        pilot, shown = _pilot(scaled, generator)
        if linear:
            # This one unit gives back what the network's min(0, pilot) cuts off.
            inner, outer = pilot[None], np.array([1.0, 0.0])
        else:
            count = 1 if single else _MEMBERS
            inner, outer = _members(scaled.table[shown], scaled.linked[shown], count, generator)

    def unscaled(rows: Array) -> Array:
        slopes = rows[..., :-1] / spread
        return np.concatenate([slopes, rows[..., -1:] - slopes @ mean[:, None]], axis=-1)

    return BlendNetwork(
        *(part.astype(np.float32) for part in (unscaled(pilot), unscaled(inner), outer))
    )


def _pilot(examples: Examples, generator: np.random.Generator) -> tuple[Floats, Array]:
    """The slopes and bias of the log of a false pair's chance to be shown, and the rows shown."""
    from scipy.optimize import brentq
    from sklearn.linear_model import LogisticRegression

    table, linked, weights = examples
    # Against all false pairs, the odds of a link would be too small for the solver's tolerance.
    balanced = np.where(linked, 1, weights * 100 * linked.sum() / weights[~linked].sum())
    # Smaller weights are a larger penalty, whose argument scikit-learn has renamed.
    slopes = LogisticRegression(max_iter=50).fit(table, linked, balanced / 10).coef_[0]
    log_odds = table[~linked] @ slopes.astype(np.float64)

    def expected(bias: float) -> Floats:
        copies: Floats = weights[~linked] * np.exp(np.minimum(log_odds + bias, 0))
        return copies

    wanted = min(_FALSE_PER_LINK * linked.sum(), 0.9 * weights[~linked].sum())
    ends = -log_odds.max() - 50, -log_odds.min()
    bias = brentq(lambda bias: expected(bias).sum() - wanted, *ends)
    # Rounding the running total keeps the number shown at what was expected.
    totals = np.floor(np.cumsum(expected(bias)) + generator.random())
    false = np.repeat(np.flatnonzero(~linked), np.diff(totals, prepend=0).astype(np.int64))
    return np.append(slopes, bias), np.append(np.flatnonzero(linked), false)


def _members(
    table: Array, linked: Array, count: int, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    """The mean of a few networks, which varies less than one, as one wider network."""
    from sklearn.neural_network import MLPClassifier

    batch = min(_BATCH, len(table))
    epochs = min(max(5, _STEPS * batch // len(table)), 60)
    inner, outer, bias = [], [], 0.0
    for seed in generator.integers(2**31, size=count).tolist():
        member = MLPClassifier(
            (_UNITS,),
            alpha=_DECAY,
            batch_size=batch,
            learning_rate_init=0.005,
            max_iter=epochs,
            random_state=seed,
        ).fit(table, linked)
        inner.append(np.vstack([member.coefs_[0], member.intercepts_[0]]).T)
        outer.append(member.coefs_[1][:, 0])
        bias += member.intercepts_[1][0]
    return np.vstack(inner), np.append(np.concatenate(outer), bias) / count
