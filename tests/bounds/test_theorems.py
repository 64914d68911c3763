"""Each theorem's value, against the formula written out again in mpmath."""

import math
from dataclasses import dataclass

import mpmath as mp
import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom

from hypembed import Embedding, Problem, Space
from hypembed.bounds import bound, nu
from hypembed.bounds.numerics import kl_inverse
from hypembed.bounds.setting import make_setting
from hypembed.bounds.theorems.spanning_tree import SpanningTree
from hypembed.problem.losses import Loss
from tests.bounds.oracles import EXAMPLE, dense_laws, pooled

NODES, SAMPLES, LOG_ODDS = 34, 10**7, mp.log(20)


def karate(space, name, **options):
    return bound("karate", space, samples=SAMPLES, **options).details[name]


def pair_term(width, variance, norm, size=NODES):
    share = mp.log(size) / SAMPLES
    return NODES * width * (mp.sqrt(2 * variance * share) + norm * share / 3)


def assert_just_above(value, expected):
    assert expected <= value <= expected * (1 + 1e-7)


def least_over_meshes(formula):
    coarse = min(np.linspace(-25, 0, 101), key=lambda log: formula(mp.exp(log)))
    return formula(
        mp.exp(mp.findroot(lambda log: mp.diff(lambda x: formula(mp.exp(x)), log), coarse))
    )


def test_the_worked_example_at_a_hundred_million():
    result = bound("tree:5,3", "H2", noise=1e-4, samples=1e8, **EXAMPLE)
    assert result.bounds["bernstein"] == pytest.approx(15129.2, abs=0.05)
    assert result.bounds["covering"] == pytest.approx(0.02017, abs=5e-6)
    assert result.bounds["fast_rate"] == pytest.approx(0.000174, abs=5e-7)
    assert [name for name, one in result.details.items() if one.vacuous] == ["bernstein"]


@pytest.mark.parametrize(
    ("space", "radius", "width", "norm", "span"),
    [
        ("E3", 2, 4, 2, 16),
        ("E3@5", 2, 4, 2, 16),
        ("I3", 2, 4, 0.5, 8),
        ("H3", 2, 2 * mp.cosh(4), 0.5, 16),
        ("H3:-4", 2, 2 / 4 * mp.cosh(8), 0.5, 16),
        ("S3", 0.7, 2.8 / mp.sin(1.4), 0.5, 1.96),
        ("S3:0.25", 2, 4 * 4 / mp.sin(2), 0.5, 16),
    ],
)
def test_bernstein_in_each_geometry(space, radius, width, norm, span):
    options = {"radius": radius, "loss": "margin", "negatives": 3}
    variance, result = nu("karate", space, **options), karate(space, "bernstein", **options)
    pairs = 3 * sum(pair_term(width, one, norm) for one in (variance.positive, variance.negative))
    deviation = 3 * (1 + span) * mp.sqrt(2 * LOG_ODDS / SAMPLES)
    assert_just_above(result.excess, 2 * pairs + deviation)
    assert_just_above(result.gap, 2 * pairs + deviation / 2)


def test_bernstein_adds_over_a_product_with_each_factors_own_nu():
    parts = [
        karate(space, "bernstein", loss="hinge", radius=radius)
        for space, radius in (("E2", 3), ("H4", 1))
    ]
    whole = karate("E2xH4", "bernstein", loss="hinge", radius=(3, 1))
    assert whole.terms["complexity"] == pytest.approx(sum(one.terms["complexity"] for one in parts))


def test_bernstein_counts_an_inner_products_self_pairs():
    options = {"radius": 1, "loss": "ramp", "law": "skipgram"}
    expected = pair_term(1, nu("karate", "I2", **options).negative, 1, NODES + 1)
    assert karate("I2", "bernstein", **options).terms["rademacher_negative"] == pytest.approx(
        float(expected)
    )


@pytest.mark.parametrize("count", [1, 50])
def test_softmax_takes_the_better_contraction(count):
    options = {"radius": 1, "squared": True, "negatives": count}
    variance, result = nu("karate", "E2", **options), karate("E2", "bernstein", **options)
    apart = count * pair_term(1, variance.negative, 2)
    together = mp.sqrt(2) * pair_term(1, count * variance.negative, 2 * count)
    assert (apart < together) == (count == 1)
    pairs = pair_term(1, variance.positive, 2) + min(apart, together)
    loss_range = mp.log(1 + count * mp.exp(4)) - mp.log(1 + count * mp.exp(-4))
    assert_just_above(result.excess, 2 * pairs + loss_range * mp.sqrt(2 * LOG_ODDS / SAMPLES))


@dataclass(frozen=True, kw_only=True)
class Hardest(Loss):
    name = "hardest"

    def value(self, positive, negatives):
        return 3 * positive - negatives.min(axis=-1)

    def lipschitz(self, negatives):
        return 3.0, 1.0


def test_any_other_lipschitz_loss_takes_the_vector_contraction():
    options = {"radius": 1, "loss": Hardest(), "negatives": 2}
    variance = nu("karate", "E2", **options)
    slopes = np.array([3, 1, 1])
    variances = np.array([variance.positive, variance.negative, variance.negative])
    weights = np.sqrt(slopes / np.sqrt(variances))
    expected = math.sqrt(2 * np.sum((slopes / weights) ** 2))
    expected *= pair_term(1, weights**2 @ variances, 2 * weights.sum())
    assert karate("E2", "bernstein", **options).terms["complexity"] == pytest.approx(
        float(2 * expected)
    )


def flat_net(dimension, radius):
    return lambda mesh: dimension * mp.log(1 + 2 * radius / mesh)


def curved_net(dimension, radius):
    return lambda mesh: dimension * mp.log(mp.sinh(radius + mesh / 2) / mp.sinh(mesh / 2))


@pytest.mark.parametrize(
    ("space", "options", "log_size", "slope", "loss_range"),
    [
        ("E3", {"loss": "margin", "squared": False}, flat_net(3, 2), 1, 5),
        ("I3", {"loss": "margin"}, flat_net(3, 2), 2, 9),
        ("S3:0.25", {"loss": "margin"}, flat_net(3, 2), 8, 17),
        ("H3", {"loss": "ramp", "threshold": 3}, curved_net(3, 2), 4, 2),
        ("H3:-4", {"loss": "margin"}, lambda mesh: curved_net(3, 4)(2 * mesh), 8, 17),
        ("H2", {"loss": "margin"}, lambda mesh: curved_net(2, 1)(mesh / 2), 8, 17),
        (
            "H3xE1",
            {"loss": "margin"},
            lambda mesh: curved_net(3, 2)(mesh * mp.sqrt(0.75)) + flat_net(1, 2)(mesh / 2),
            4 * mp.sqrt(8),
            33,
        ),
    ],
)
def test_covering_in_each_geometry(space, options, log_size, slope, loss_range):
    result = karate(space, "covering", radius=2, negatives=1, **options)
    for value, factor in ((result.excess, 2), (result.gap, 0.5)):

        def formula(mesh, factor=factor):
            count = NODES * log_size(mesh) + LOG_ODDS
            return 2 * (2 * mesh * 2 * slope) + loss_range * mp.sqrt(factor * count / SAMPLES)

        assert_just_above(value, least_over_meshes(formula))


@pytest.mark.parametrize("notation", ["E2", "H2", "H3", "H2:-4", "S2:1"])
def test_no_packing_is_larger_than_the_net_size(notation):
    """Points more than a mesh apart, added until none fits, are a net."""
    space, generator = Space(notation, 1.5), np.random.default_rng(0)
    points = space.from_tangent(generator.normal(size=(4000, space.geometry.dimension)))
    size = 0
    while len(points):
        points, size = points[space.distance(points[0], points) > 0.4], size + 1
    allowed = math.exp(space.factors[0].log_net_size(np.array(0.4)))
    assert allowed / 20 < size <= allowed


def test_the_finite_domain_bound_scales_with_each_terms_range():
    problem = Problem("lesmis", "E2", loss="hinge", radius=2, negatives=3, samples=SAMPLES)
    chances = [pooled(law) for law in dense_laws(problem.graph, "uniform", 0)]
    positive, negative = (np.sqrt(one * (1 - one)).sum() / 2 for one in chances)
    # On [0, 16] with threshold 4, a positive's hinge spans 13 and a negative's 5.
    expected = 13 * positive + 3 * 5 * negative + (13 + 3 * 5) * mp.sqrt(2 * LOG_ODDS)
    assert_just_above(bound(problem).bounds["finite_domain"], expected / mp.sqrt(SAMPLES))


@pytest.mark.parametrize("noise", [0, 1e-4, 0.3, 0.9])
def test_the_learners_failure_bound_is_the_least_over_all_cuts(noise):
    theorem = SpanningTree(make_setting("tree:2,2", "H2", None, EXAMPLE | {"noise": noise}))
    chance = 1 / (6 + 15 * noise)
    for samples in (1, 7, 60, 900, 20_000):
        cuts = np.arange(1, samples + 1)
        failures = 6 * binom.cdf(cuts - 1, samples, chance)
        failures += 15 * binom.sf(cuts - 1, samples, noise * chance)
        assert theorem.failure(samples) == pytest.approx(failures.min(), rel=1e-9, abs=1e-300)
    assert theorem.at(10**200, 1e-100).excess == 0


def test_the_fast_rate_from_a_model_spends_half_of_delta_on_it():
    line = Embedding(range(3), [[0], [1], [3.5]], "E1")
    options = {"loss": "ramp", "threshold": 3, "radius": 4, "noise": 0, "samples": SAMPLES}
    rarity = mp.log(40) / SAMPLES
    on_sample = 0.5 + mp.sqrt(2 * 0.5 * rarity) + rarity / 3

    def formula(mesh):
        snapping, share = 16 * mesh, 3 * flat_net(1, 4)(mesh) / SAMPLES + rarity
        return snapping + (mp.sqrt(share / 2) + mp.sqrt(5 * share / 6 + snapping + on_sample)) ** 2

    result = bound(nx.path_graph(3), "E1", witness=line, **options)
    assert_just_above(result.bounds["fast_rate"], least_over_meshes(formula))


def test_exact_recovery_sums_over_the_pairs():
    problem = Problem(nx.star_graph(3), "H2", noise=0.2, samples=900, **EXAMPLE)
    positive, negative = (pooled(law) for law in dense_laws(problem.graph, "noisy", 0.2))
    gaps = (np.sqrt(positive) - np.sqrt(negative))[positive > 0]
    terms = bound(problem).details["exact_recovery"].terms
    assert terms["failure_probability"] == pytest.approx(
        np.exp(-900 * gaps**2).sum(), rel=1e-7, abs=0
    )


@pytest.mark.parametrize(
    ("mean", "budget", "expected"),
    [
        (0.1, math.log(20) / 1000, 0.124808),
        (0, math.log(20) / 100, 0.029513),
        (0.05, (312 * 16 * math.log(2) + math.log(20)) / 1e5, 0.128348),
        (1, 0.1, 1),
        (0.5, 1e9, 1),
    ],
)
def test_the_kl_inverse(mean, budget, expected):
    assert kl_inverse(mean, budget) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("mean", [1e-12, 0.01, 0.5, 0.999])
@pytest.mark.parametrize("budget", [1e-12, 1e-9, 1e-3])
def test_the_kl_inverse_rounds_up(mean, budget):
    with mp.workdps(50):
        first, second = mp.mpf(mean), mp.mpf(kl_inverse(mean, budget))
        spent = first * mp.log(first / second) + (1 - first) * mp.log((1 - first) / (1 - second))
        assert budget <= spent <= 1.02 * budget
