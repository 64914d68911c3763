"""Each bound holds at its delta on a tiny problem, and a shrunk variant of it does not."""

import itertools

import networkx as nx
import numpy as np
import pytest

from hypembed import Embedding, Problem, Space, read_graph
from hypembed.bounds import bound, sample_complexity
from hypembed.evaluation.risk import bayes_risk, expected_risk
from hypembed.trees import learn_tree
from tests.bounds.oracles import dense_laws, fails_too_often

DELTA, RUNS = 0.1, 400
PATH = read_graph(nx.path_graph(3))
RAMP = {"loss": "ramp", "threshold": 2, "radius": 2}
PAIRS = tuple(np.triu_indices(3, 1))


def lattice(space):
    """The dissimilarities of every placement of three nodes at five points of a geodesic."""
    places = np.array(list(itertools.product(range(-2, 3), repeat=3)), dtype=float)
    vectors = np.zeros((len(places), 3, space.dimension))
    vectors[..., 0] = places
    points = space.from_tangent(vectors)
    return space.dissimilarity(points[:, :, None], points[:, None], squared=True).round(9)


def ramp_runs(problem):
    """For each run, the worst minimiser's excess risk, and the largest gap of any placement.

    The lattice has all eight ways to put three pairs clear of the threshold, so its minimisers
    are minimisers over the whole ball.
    """
    beyond = lattice(problem.space)[:, *PAIRS] - 2
    assert len(np.unique(beyond > 0, axis=0)) == 8
    pull, push = np.clip(beyond + 1, 0, 1), np.clip(1 - beyond, 0, 1)
    laws = [2 * law[PAIRS] for law in dense_laws(PATH, "noisy", problem.law.noise)]
    generator = np.random.default_rng(0)
    positives, negatives = (generator.multinomial(problem.samples, law, RUNS) for law in laws)
    risks, totals = pull @ laws[0] + push @ laws[1], positives @ pull.T + negatives @ push.T
    minimisers = totals == totals.min(axis=1, keepdims=True)
    excesses = np.where(minimisers, risks, 0).max(axis=1) - risks.min()
    return excesses, (risks - totals / problem.samples).max(axis=1)


def assert_holds_but_not_shrunk(observed, value, shrink):
    assert not fails_too_often(observed > value, DELTA)
    assert fails_too_often(observed > value / shrink, DELTA)


@pytest.mark.parametrize(
    ("space", "name", "shrink", "shrink_gap"),
    [
        ("E1", "bernstein", 200, 110),
        ("H2", "bernstein", 750, 420),
        ("E1", "covering", 35, 10),
        ("H2", "covering", 45, 14),
        ("E1", "finite_domain", 10, 4),
        ("H2", "fast_rate", 250, None),
    ],
)
def test_an_excess_bound_holds(space, name, shrink, shrink_gap):
    # Labels this noisy keep the minimiser in doubt at an M where no bound is vacuous.
    problem = Problem(PATH, space, noise=0.997, samples=10**6, **RAMP)
    result, (excesses, gaps) = bound(problem, delta=DELTA).details[name], ramp_runs(problem)
    assert not result.vacuous
    assert_holds_but_not_shrunk(excesses, result.excess, shrink)
    if shrink_gap:
        assert_holds_but_not_shrunk(gaps, result.gap, shrink_gap)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("law", "loss", "name", "shrink"),
    [
        ("uniform", "softmax", "bernstein", 60),
        ("degree", "margin", "covering", 30),
        ("skipgram", "logistic", "finite_domain", 10),
    ],
)
def test_a_gap_bound_holds_when_negatives_share_the_head(law, loss, name, shrink):
    options = {"law": law, "loss": loss, "squared": True, "negatives": 2, "noise": 0.3}
    problem = Problem(PATH, "E1", radius=2, samples=2000, **options)
    values = lattice(problem.space)
    tuples = problem.draw(400_000).reshape(-1, 6)
    codes, first, kinds = np.unique(
        tuples @ 3 ** np.arange(6), return_index=True, return_inverse=True
    )
    heads, tails = tuples[first, 0::2], tuples[first, 1::2]
    seen = values[:, heads, tails]
    losses = problem.loss.value(seen[..., 0], seen[..., 1:])
    shares = (
        np.array([np.bincount(run, minlength=len(codes)) for run in kinds.reshape(200, -1)]) / 2000
    )
    # The pooled runs give each tuple's chance to within a fourteenth of one run's error.
    gaps = ((shares.mean(axis=0) - shares) @ losses.T).max(axis=1)
    result = bound(problem, delta=DELTA).details[name]
    assert not result.vacuous
    assert_holds_but_not_shrunk(gaps, result.gap, shrink)


def test_the_fast_rate_holds_from_a_model_that_misses_the_margin():
    problem = Problem(PATH, "E1", noise=0.9, samples=200_000, **RAMP)
    witness = Embedding(range(3), [[-1], [0], [1.3]], "E1")
    left, right = np.meshgrid(*[np.linspace(-2, 2, 81)] * 2)
    beyond = np.stack([left, left - right, right], axis=-1).reshape(-1, 3) ** 2 - 2
    beyond = np.vstack([np.array([1, 2.3, 1.3]) ** 2 - 2, beyond])
    pull, push = np.clip(beyond + 1, 0, 1), np.clip(1 - beyond, 0, 1)
    laws = [2 * law[PAIRS] for law in dense_laws(PATH, "noisy", 0.9)]
    generator = np.random.default_rng(0)
    positives, negatives = (generator.multinomial(problem.samples, law, RUNS) for law in laws)
    excesses = pull @ laws[0] + push @ laws[1] - bayes_risk(problem)
    totals = positives @ pull.T + negatives @ push.T
    # The proof covers every embedding that does as well on the sample as the witness, in row 0.
    worst = np.where(totals <= totals[:, :1], excesses, 0).max(axis=1)
    result = bound(problem, delta=DELTA, witness=witness).details["fast_rate"]
    own = result.terms["witness_excess"]
    assert own == pytest.approx(excesses[0])
    assert_holds_but_not_shrunk(worst - own, result.excess - own, 100)
    perfect = Embedding(range(3), [[-1], [0], [1]], "E1")
    as_if_met = bound(problem, delta=DELTA, witness=perfect).bounds["fast_rate"]
    assert fails_too_often(worst > as_if_met, DELTA)


def test_exact_recovery_holds():
    witness = Embedding(range(3), [[-1], [0], [1]], Space("E1"))
    options = RAMP | {"noise": 0.5, "delta": DELTA, "witness": witness}
    least = sample_complexity(PATH, "E1", excess=0, **options).samples["exact_recovery"]
    for samples, too_few in ((least, False), (least // 5, True)):
        excesses, _ = ramp_runs(Problem(PATH, "E1", noise=0.5, samples=samples, **RAMP))
        assert fails_too_often(excesses > 1e-12, DELTA) == too_few


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hypembed.support.errors.HypembedWarning")
def test_the_spanning_tree_learner_meets_its_bound():
    options = {"loss": "ramp", "threshold": 6.5, "noise": 0.02}
    least = sample_complexity("tree:2,2", "H2", delta=DELTA, **options).samples["spanning_tree"]
    for samples, too_few in ((least, False), (least // 3, True)):
        problem = Problem("tree:2,2", "H2", samples=samples, **options)
        risks = [
            expected_risk(learn_tree(problem, seed=seed), problem, threads=1) for seed in range(80)
        ]
        assert fails_too_often(np.array(risks) > bayes_risk(problem) + 1e-9, DELTA) == too_few
