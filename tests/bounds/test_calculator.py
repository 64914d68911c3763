import math

import networkx as nx
import numpy as np
import pytest

from hypembed import Embedding, Graph, HypembedWarning, InputError, Problem, Space, read_graph
from hypembed.bounds import GraphCounts, bound, crossover, largest_radius, sample_complexity
from hypembed.bounds.calculator import NAMES, applicable
from hypembed.bounds.crossing import crossover_setting, find_crossover
from hypembed.bounds.setting import make_setting
from hypembed.bounds.theorems.spanning_tree import SpanningTree
from hypembed.problem.laws import NoisyLaw
from hypembed.problem.losses import Ramp, SeparableLoss
from hypembed.support.wording import confidence, format_down, format_up
from hypembed.trees import embed_tree
from tests.bounds.oracles import EXAMPLE

TREE = read_graph("tree:5,3")
NOISY = EXAMPLE | {"noise": 1e-4}
WITNESSED = ("fast_rate", "exact_recovery", "spanning_tree")
IN_BALL = ("bernstein", "covering", "finite_domain", *WITNESSED)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("excess", "delta"), [(0.5, 0.05), (0.002, 1e-6)])
def test_the_least_sample_size_and_larger_ones_suffice_and_one_less_does_not(name, excess, delta):
    problem = Problem(TREE, "H2", **NOISY | ({"noise": 0} if name == "relative" else {}))
    least = sample_complexity(problem, excess=excess, delta=delta).samples[name]
    at_least, below = (
        bound(problem, samples=size, delta=delta).bounds[name] for size in (least, least - 1)
    )
    assert at_least <= excess < below
    theorem = applicable(make_setting(problem, None, None, {}))[0][name]
    assert all(theorem.at(size, delta).excess <= excess for size in sizes_from(least))


def sizes_from(least):
    """The next few sizes, those up to three times as large, and far larger ones."""
    near = [least + least * step // 10 for step in range(21)]
    return [*range(least, least + 5), *near, *(least * 10**power for power in (1, 3, 9, 30))]


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_crossover_holds_for_all_larger_samples(noise):
    setting = crossover_setting("tree:6,1", None, None, noise, None, None, None)
    result, theorems = find_crossover(setting, None, 0.05), applicable(setting)[0]
    crossings = {name: size for name, size in result.samples.items() if size}
    assert len(crossings) == (6 if noise else 7)
    for name, least in crossings.items():
        for size in sizes_from(least):
            assert theorems[name].at(size, 0.05).excess < result.plane.excess
    # This chance of failure falls in a sawtooth, so every size is tried.
    least = crossings["spanning_tree"]
    assert max(map(theorems["spanning_tree"].failure, range(least, 3 * least))) <= 0.05


@pytest.mark.parametrize("noise", [0, 0.01, 0.05, 0.2, 0.4, 0.5])
def test_the_learners_least_sample_size_is_past_the_last_tooth_of_the_saw(noise):
    theorem = SpanningTree(make_setting("tree:2,2", "H2", None, EXAMPLE | {"noise": noise}))
    failures = np.array([theorem.failure(samples) for samples in range(1, 2000)])
    for delta in np.geomspace(0.005, 0.9, 12):
        assert theorem.least_samples(0, delta) == 2 + np.flatnonzero(failures > delta)[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("space", "options", "names"),
    [
        ("H2", {"loss": "ramp", "threshold": 6.5, "noise": 1e-4}, ["covering", "fast_rate"]),
        ("H2xE3", {"loss": "hinge", "negatives": 1}, ["bernstein", "covering", "finite_domain"]),
        ("S2:1", {"loss": "margin", "negatives": 1}, ["bernstein"]),
    ],
)
def test_the_largest_radius_meets_the_target_and_a_larger_one_does_not(space, options, names):
    excess = 0.02 if options["loss"] == "ramp" else 0.5
    radii = largest_radius(TREE, space, excess=excess, samples=1e8, **options).radius
    for name in names:
        inside, outside = (
            bound(TREE, space, radius=radii[name] * factor, samples=1e8, **options).bounds[name]
            for factor in (1, 1 + 1e-5)
        )
        assert inside <= excess < outside


def test_a_radius_may_have_no_limit_or_no_value():
    few = largest_radius(TREE, "H2", excess=0.01, samples=1e4, **NOISY)
    assert (few.best, few.radius["spanning_tree"], few.radius["fast_rate"]) == (
        "spanning_tree",
        1e50,
        None,
    )
    assert "add samples" in few.reasons["fast_rate"]
    assert "needs H2" in largest_radius(TREE, "E2", **NOISY).reasons["fast_rate"]
    assert "squared distance" in largest_radius(TREE, "E2").reasons["bernstein"]


@pytest.mark.slow
@pytest.mark.parametrize("radius", [1000, 1e50])
@pytest.mark.parametrize("loss", ["ramp", "softmax", "logistic"])
def test_a_huge_radius_does_not_overflow(radius, loss):
    options = {"radius": radius, "loss": loss, "squared": True}
    result = bound(TREE, "H2", **options)
    assert result.bounds["bernstein"] is None
    assert "vacuous" in result.reasons["bernstein"]
    assert result.details["bernstein"].log10 == pytest.approx(2 * radius / math.log(10), rel=0.01)
    assert math.isfinite(result.bounds["covering"])
    assert "1e300" in sample_complexity(TREE, "H2", **options).reasons["bernstein"]


@pytest.mark.parametrize(
    ("graph", "space", "changes", "names", "reason"),
    [
        (TREE, "E2", {}, WITNESSED, "needs H2"),
        (TREE, "H1", {}, WITNESSED, "needs H2"),
        (TREE, "H2", {"radius": 6.8}, WITNESSED, "raise the radius"),
        (TREE, "H2", {"threshold": 6.2}, WITNESSED, "take 6.261 or more"),
        (TREE, "H2", {"threshold": -3}, WITNESSED, "misses the margin"),
        (TREE, "H2", {"loss": "hinge"}, WITNESSED, "the ramp loss"),
        (TREE, "H2", {"law": "uniform", "negatives": 1}, WITNESSED, "the noisy law"),
        (TREE, "H2", {"negatives": 2}, WITNESSED, "one negative"),
        (TREE, "H2:-4", {}, ["spanning_tree"], "curvature -1"),
        ("karate", "H2", {}, WITNESSED, "tree"),
        ("lesmis", "H2", {}, WITNESSED, "equal weights"),
        ("mammals", "H2", {}, WITNESSED, "undirected"),
        (GraphCounts(156, 155, 6), "H2", {}, WITNESSED, "give the graph"),
        (
            TREE,
            "H2",
            {"squared": False, "radius": 20},
            ["bernstein", "spanning_tree"],
            "squared distance",
        ),
        (TREE, "H2xS2", {}, ["bernstein"], "antipodes"),
        (
            TREE,
            "H2",
            {"loss": lambda positive, _: positive, "threshold": None},
            IN_BALL,
            "Lipschitz",
        ),
    ],
)
def test_a_bound_that_does_not_apply_says_why(graph, space, changes, names, reason):
    result = bound(graph, space, **NOISY | changes)
    assert {name for name in IN_BALL if result.bounds[name] is None} == set(names)
    assert result.reasons.keys() & IN_BALL == set(names)
    assert all(reason in result.reasons[name] for name in names)
    assert not any("--" in text for text in result.reasons.values())


@pytest.mark.parametrize("weights", ["strength", "length"])
def test_equal_strengths_and_any_lengths_count_as_unweighted(weights):
    values = np.full(155, 3.0) if weights == "strength" else np.arange(1.0, 156)
    graph = Graph.from_rows(TREE.names, *TREE.edge_rows()[:2], values, weights=weights)
    assert bound(graph, "H2", **NOISY).bounds == pytest.approx(bound(TREE, "H2", **NOISY).bounds)


@pytest.mark.parametrize("tree", ["tree:2,4", "tree:4,3", "tree:1,9"])
def test_the_constructions_own_radius_and_threshold_are_accepted(tree):
    built = embed_tree(tree, scale="margin")
    options = {"radius": built.radius, "threshold": built.threshold, "loss": "ramp", "noise": 0}
    assert not bound(tree, "H2", **options).reasons


@pytest.mark.parametrize(
    ("space", "changes", "reason"),
    [
        ("E2", {}, None),
        ("H2xE3", {}, None),
        ("E2", {"threshold": 5}, None),
        ("E2", {"threshold": 4.99}, "misses the margin"),
        ("E2", {"threshold": 7.01}, "misses the margin"),
        ("E2", {"radius": 1.41}, "radius of 1.415"),
        ("E1", {}, "does not contain"),
        ("H2", {}, "does not contain"),
    ],
)
def test_a_supplied_witness_is_checked(space, changes, reason):
    square = Embedding([2, 0, 1, 3], [[-1, -1], [1, 1], [1, -1], [-1, 1]], "E2")
    options = {"loss": "ramp", "noise": 0.1, "threshold": 6, "radius": 2} | changes
    result = bound(nx.cycle_graph(4), space, witness=square, **options)
    assert (result.bounds["exact_recovery"] == 0) == (reason is None)
    assert (reason or "") in result.reasons.get("exact_recovery", "")
    assert ("fast_rate" in result.reasons) == (reason not in (None, "misses the margin"))
    assert result.bounds["spanning_tree"] is None


def test_the_answer_names_its_learner_and_its_assumptions():
    plain = bound(TREE, "H5")
    assert (plain.best, plain.assumed["noise"], plain.assumed["samples"]) == (
        "graph_recovery",
        0,
        10**6,
    )
    assert "recovers the graph" in plain.guarantee
    sharp = bound(TREE, "H2", samples=2000, **NOISY)
    assert (sharp.best, "noise" in sharp.assumed) == ("spanning_tree", False)
    assert "spanning-tree learner" in sharp.guarantee
    assert sharp.details["exact_recovery"].vacuous
    empty = bound(TREE, "H2", samples=10, **NOISY)
    assert (empty.best, "vacuous" in empty.guarantee) == (None, True)


def test_a_target_that_anything_meets_is_pointed_out():
    with pytest.warns(HypembedWarning, match="any embedding"):
        sample_complexity(TREE, "H2", excess=2, **NOISY)


@pytest.mark.parametrize("function", [bound, sample_complexity, largest_radius, crossover])
@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (TREE, {"noise": 1}, "noise must be at least 0 and below 1"),
        (TREE, {"noise": -0.1}, "noise must be at least 0 and below 1"),
        ("karate", {"delta": 0}, "delta must be above 0 and below 1"),
        (TREE, {"delta": 1}, "delta must be above 0 and below 1"),
        (TREE, {"delta": math.nan}, "delta must be a finite number"),
        (TREE, {"radius": 1e60}, "radius from 1e-50 to 1e50"),
        (TREE, {"witness": Embedding([0], [[0, 0]], "E2")}, "other nodes"),
        (nx.empty_graph(4), {}, "no edge"),
        (nx.complete_graph(4), {}, "no non-edge"),
    ],
)
def test_bad_input_is_refused(function, graph, options, message):
    with pytest.raises(InputError, match=message):
        function(graph, "H2", **options)


def test_a_problem_brings_its_own_options_and_no_sample_of_unknown_origin():
    with pytest.raises(InputError, match="set them there"):
        bound(Problem(TREE, "H2"), radius=3)
    with pytest.raises(InputError, match="independent draws"):
        bound(Problem(TREE, "H2", samples=[[(0, 1), (0, 9)]]))
    with pytest.raises(InputError, match="at least 0"):
        sample_complexity(TREE, "H2", excess=-1)


def test_figures_are_rounded_to_the_safe_side():
    assert [format_up(one) for one in (0.12341, 0.1, 1657, 10**21 + 1)] == [
        "0.1235",
        "0.1",
        "1,657",
        "1.001e+21",
    ]
    assert [format_down(one) for one in (0.12349, 0.1)] == ["0.1234", "0.1"]


def test_a_confidence_is_never_rounded_up():
    assert [confidence(one) for one in (0.05, 0.5, 2**-10, 1e-30)] == [
        "With 95% confidence",
        "With 50% confidence",
        "With 99.902% confidence",
        "Except with probability 1e-30",
    ]


def test_a_default_radius_is_pointed_out_only_if_it_drives_the_figure():
    (remark,) = sample_complexity("karate", "E5").remarks
    halved = sample_complexity("karate", "E5", radius=5000)
    assert "default radius of 10,000" in remark
    assert format_up(halved.samples["covering"]) in remark
    assert not halved.remarks
    assert not sample_complexity("karate", "E5", loss="ramp").remarks
    assert "limit of 1,000 on popularity" in bound("karate", "H2+pop", radius=3).remarks[0]


def test_a_number_that_says_nothing_never_leads():
    options = {"noise": 0.01, "law": "uniform"}
    result = bound("lesmis", "H5", **options)
    assert (result.details["covering"].weak, result.details["covering"].vacuous) == (True, False)
    assert (result.best, "come within" in result.guarantee) == (None, False)
    assert "come within" not in sample_complexity("lesmis", "H2", excess=5, **options).guarantee
    assert "come within 3 " in sample_complexity("lesmis", "H2", excess=3, **options).guarantee


def test_bounds_that_make_different_claims_are_not_ranked_by_their_figures():
    result = sample_complexity(TREE, "H2", excess=0.9, loss="ramp", noise=0.5)
    assert result.samples["finite_domain"] < result.samples["graph_recovery"]
    assert result.best == result.proved.theorem == "graph_recovery"
    assert result["claims"]["finite_domain"] != result["claims"]["graph_recovery"]


def test_the_proved_size_does_not_wait_for_nu(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("hypembed.bounds.statistics.nu_of_laws", None)
        result = sample_complexity("karate", "E5")
    assert result["nu"] == bound("karate", "E5")["nu"]


def test_a_weighted_graph_leads_with_the_relative_bound_unless_a_target_is_given():
    plain, aimed = (sample_complexity("lesmis", "H5", excess=one) for one in (None, 0.1))
    assert (plain.proved.theorem, plain.proved.exact) == ("relative", False)
    assert f"{plain.proved.samples:,} samples or more" in plain.guarantee
    assert f"{aimed.samples['relative']:,} samples" in aimed.guarantee


def test_the_fast_rate_cannot_pass_its_witness():
    line = Embedding(range(3), [[0], [1], [9]], "E1")
    result = sample_complexity(nx.path_graph(3), "E1", loss="ramp", noise=0, witness=line)
    assert "the witness's own excess of 0.5" in result.reasons["fast_rate"]


def test_a_round_sample_size_is_printed_as_it_was_given():
    assert "1e+25 samples" in bound(TREE, "H2", samples=1e25).guarantee


@pytest.mark.parametrize("parent", [SeparableLoss, Ramp])
def test_a_loss_of_ones_own_inherits_no_lipschitz_constant(parent):
    class Steep(parent):
        name = "steep"

        def term(self, excess):
            return (100 * excess).clip(min=0, max=1)

    class Stated(Steep):
        def lipschitz(self, negatives):
            return 100.0, 100.0

    result = bound(TREE, "H2", loss=Steep())
    assert result.bounds["covering"] is None
    assert "define `lipschitz`" in result.reasons["covering"]
    assert bound(TREE, "H2", loss=Stated()).bounds["covering"] is not None


def test_a_law_of_ones_own_gets_only_the_bounds_that_read_its_probabilities():
    class Swapped(NoisyLaw):
        def negative(self, graph):
            return self.positive(graph)

    result = bound(TREE, "H2", law=Swapped(1), **EXAMPLE)
    assert result.reasons.keys() == {*WITNESSED, "relative"}
    assert result.nu.negative == result.nu.positive
    with pytest.raises(InputError, match="too little about Swapped"):
        bound(GraphCounts(156, 155, 6), "H2", law=Swapped(1))


def test_a_witness_with_a_learnt_curvature_fits_its_printed_space():
    space = Space("H2:-0.1000000000004")
    witness = Embedding(
        range(3), space.from_tangent(np.array([[-1.5, 0], [0, 0], [1.5, 0]])), space
    )
    result = bound(nx.path_graph(3), str(space), loss="ramp", noise=0.1, witness=witness)
    assert result.bounds["exact_recovery"] == 0
