"""Blocks of tuples that share their negatives: their law, and the step that they make."""

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.kernels import layout
from hypembed.kernels.blocks import LONG_ROW
from hypembed.problem.tables import Sample
from hypembed.support.names import Names
from hypembed.training.engines import compiled_engine
from hypembed.training.engines.block_size import BlockSize, block_size
from hypembed.training.engines.engine import Stretch
from tests.helpers import SPACES, fit_of_counts, make_engine, random_points
from tests.kernels.drawing import draw_blocks

pytestmark = pytest.mark.slow

TWO_SIDES = Names.of(range(7)).sided([0, 0, 1, 0, 1, 1, 0])
GRAPHS = {
    "hub": he.Graph.from_rows(range(7), [0, 0, 0, 0, 1, 2], [1, 2, 3, 4, 2, 3]),
    "directed": he.Graph.from_rows(range(5), [0, 0, 0, 1, 2], [1, 2, 3, 0, 3], directed=True),
    "bipartite": he.Graph.from_rows(TWO_SIDES, [0, 0, 0, 1, 3], [2, 4, 5, 2, 5]),
}


def independent_tuples(problem, count=20_000, **options):
    """One tuple at random from each block, since those of one block depend on each other."""
    drawn, _ = draw_blocks(problem, count, 11, **options)
    return drawn[np.arange(count), np.random.default_rng(0).integers(11, size=count)]


def fit_of_negatives(problem, tuples):
    """The p-value of the joint law of a head and its two negative tails."""
    rows = np.arange(problem.graph.node_count)
    pairs = problem.negative.probabilities(rows[:, None], rows)
    given_head = pairs / np.maximum(pairs.sum(axis=1, keepdims=True), 1e-300)
    stated = pairs[:, :, None] * given_head[:, None, :]
    counts = np.zeros(stated.shape)
    np.add.at(counts, (tuples[:, 1, 0], tuples[:, 1, 1], tuples[:, 2, 1]), 1)
    return fit_of_counts(counts, stated)


@pytest.mark.parametrize("law", ["uniform", "degree", "skipgram"])
@pytest.mark.parametrize("name", GRAPHS)
def test_a_tuple_that_shares_has_exactly_its_law(name, law):
    problem = he.Problem(GRAPHS[name], "E2", law=law, negatives=2)
    assert fit_of_negatives(problem, independent_tuples(problem)) > 1e-4


@pytest.mark.parametrize("name", GRAPHS)
def test_masking_the_tails_that_a_head_may_not_take_fails_that_test(name):
    problem = he.Problem(GRAPHS[name], "E2", negatives=2)
    tuples = independent_tuples(problem, replaces=False)
    assert fit_of_negatives(problem, tuples[(tuples >= 0).all(axis=(1, 2))]) < 1e-9


def test_short_and_long_rows_of_neighbors_are_passed_alike():
    generator, degrees = np.random.default_rng(0), [5, 2 * LONG_ROW, 2 * LONG_ROW + 9]
    tails = [3 + generator.choice(57, degree, replace=False) for degree in degrees]
    heads = np.repeat(range(3), degrees)
    graph = he.Graph.from_rows(range(60), heads, np.concatenate(tails), directed=True)
    problem, counts, rows = he.Problem(graph, "E2", negatives=2), np.zeros((60, 60)), np.arange(60)
    np.add.at(counts, tuple(independent_tuples(problem)[:, 2].T), 1)
    assert fit_of_counts(counts, problem.negative.probabilities(rows[:, None], rows)) > 1e-4


def test_a_block_shares_nearly_all_of_its_negatives():
    drawn, _ = draw_blocks(he.Problem(nx.path_graph(500), "E2", negatives=20), 1, 32)
    assert 20 <= len(np.unique(drawn[0, :, 1:, 1])) < 40


@pytest.mark.parametrize("text", [*SPACES, "H11xE9+pop", "I40+pop"])
@pytest.mark.parametrize("name", ["hub", "directed"])
def test_a_block_makes_the_step_of_a_batch_of_its_tuples(monkeypatch, name, text):
    """The torch engine is handed the tuples that the kernel draws."""
    monkeypatch.setattr(layout, "FAINT_SLOPE", 0.0)
    monkeypatch.setattr(compiled_engine, "block_size", lambda *_: BlockSize(7, shares=True))
    problem = he.Problem(GRAPHS[name], text, negatives=6)
    space, nodes = problem.space, problem.graph.node_count
    rates = np.full(nodes, 0.02) if space.has_popularity else None
    compiled, other = (
        make_engine(engine, problem, random_points(space, nodes, 0.3), pull=0.1, **options)
        for engine, options in (("compiled", {}), ("torch", {"batch_size": 7}))
    )
    start = compiled.state() | {"streams": np.zeros(1, np.uint64)}
    if space.has_popularity:
        start["chart"][:, -1] = np.linspace(-1, 1, nodes)
    compiled.restore(start)
    other.restore(other.state() | {"chart": space.confine(start["chart"])})
    monkeypatch.setattr(other, "_uniform", lambda shape: other._chart.new_tensor(range(7)) / 6.99)
    stretch = Stretch(7, 0.05, space, popularity_rates=rates)
    sample = Sample(draw_blocks(problem, 1, 7)[0][0])
    expected = other.run(stretch._replace(sample=sample))
    assert compiled.run(stretch).loss == pytest.approx(expected.loss, rel=1e-12)
    np.testing.assert_allclose(compiled.chart(), other.chart(), rtol=1e-10, atol=1e-12)


def test_a_block_follows_the_graph_and_the_rate_and_a_fixed_sample_shares_nothing():
    def size(nodes, rate, sample=None):
        problem = he.Problem(nx.path_graph(nodes), "E2", negatives=50)
        return block_size(problem, Stretch(1, rate, problem.space, sample))

    assert size(7, 0.1).tuples == 1 < size(100, 0.1).tuples < size(5000, 0.1).tuples
    assert size(5000, 4).tuples < size(5000, 0.1).tuples
    assert size(5000, 0.1).shares
    assert not size(5000, 100).shares
    assert not size(5000, 0.1, Sample(np.zeros((1, 51, 2), int))).shares
