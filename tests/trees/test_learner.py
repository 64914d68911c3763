import networkx as nx
import pytest

import hypembed as he
from hypembed.trees import learn_tree
from tests.trees.oracles import meets_margin_on_all_pairs

TREE = nx.balanced_tree(5, 3)


def problem(space="H2", **options):
    defaults = {"loss": "ramp", "threshold": 6.5, "noise": 1e-4, "samples": 1657}
    return he.Problem(TREE, space, **defaults | options)


def failures(posed, seeds):
    models = (learn_tree(posed, seed=seed) for seed in range(seeds))
    return sum(not meets_margin_on_all_pairs(model, TREE, 6.5) for model in models)


@pytest.mark.filterwarnings("ignore::hypembed.support.errors.HypembedWarning")
@pytest.mark.slow
def test_1657_samples_nearly_always_leave_no_excess_risk():
    assert failures(problem(), 400) <= 35
    assert failures(problem(samples=400), 10) == 10


@pytest.mark.parametrize("space", ["H5", "E1xH2"])
def test_the_learner_runs_wherever_its_bound_is_given(space):
    posed = problem(space, samples=3000)
    assert he.bound(posed).best == "spanning_tree"
    assert meets_margin_on_all_pairs(learn_tree(posed), TREE, 6.5)


def test_counts_pool_both_orders_and_outvote_noise():
    pairs = ["ab", "ba", "bc", "cb", "cd", "cd", "ad", "ac", "aa", "aa", "aa"]
    model = learn_tree(map(tuple, pairs), threshold=5)
    assert (model.scale, model.threshold) == (pytest.approx(2), 5)
    assert meets_margin_on_all_pairs(model, nx.path_graph("abcd"), 5)


def test_without_a_threshold_the_least_that_works_is_found():
    model = learn_tree(TREE.edges)
    assert model.radius < 6.9
    assert meets_margin_on_all_pairs(model, TREE, model.threshold)


def test_only_the_sample_is_read():
    star = [[(0, leaf), (1, 2)] for leaf in (1, 2, 3)]
    model = learn_tree(he.Problem(nx.path_graph(4), "H2", loss="ramp", samples=star))
    assert meets_margin_on_all_pairs(model, nx.star_graph(3), 4)


def test_guesses_and_shortfalls_are_announced():
    with pytest.warns(he.HypembedWarning, match="2 groups, which were joined by guess"):
        assert len(learn_tree([("a", "b"), ("c", "d")])) == 4
    with pytest.warns(he.HypembedWarning, match="not shown to meet the margin"):
        assert learn_tree(TREE.edges, threshold=3).threshold is None
    with pytest.warns(he.HypembedWarning, match="outside the problem's 5"):
        learn_tree(problem(radius=5, samples=10_000))


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (problem(samples=None), {}, "needs a fixed sample"),
        (problem("E2"), {}, "built in H2"),
        (problem("H2:-4"), {}, "built in H2"),
        (problem(loss="softmax", threshold=None), {}, "needs a threshold"),
        (problem(), {"threshold": 7}, "holds its own threshold"),
        (TREE.edges, {"threshold": 1}, "above 1"),
        ([], {}, "no pair joins"),
        (["ab"], {}, "pairs of node names"),
        ([(1, 2, 3)], {}, "pairs of node names"),
    ],
)
def test_bad_input_is_named(pairs, options, message):
    with pytest.raises(he.InputError, match=message):
        learn_tree(pairs, **options)
