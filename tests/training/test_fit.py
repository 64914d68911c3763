import tracemalloc

import networkx as nx
import numpy as np
import pytest
import torch

import hypembed as he
from hypembed.support.machine import map_on_threads
from hypembed.training.schedule import Schedule
from tests.helpers import ENGINES, LAWS, LOSSES, random_points

KARATE = he.read_graph("karate")


@pytest.mark.parametrize(("space", "least"), [("H5", 0.96), ("E50", 0.85)])
@pytest.mark.slow
def test_default_settings_reconstruct_mammals(space, least):
    assert he.evaluate(he.fit("mammals", space), "mammals").map >= least


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("space", ["E4", "H4", "S4", "I4", "H2xE2"])
@pytest.mark.slow
def test_any_loss_goes_with_any_space_and_law(space, loss, law):
    for squared in (False, True):
        problem = he.Problem(KARATE, space, loss=loss, law=law, squared=squared, negatives=3)
        # Wide enough that some pairs are on the ramp's slope.
        start = random_points(problem.space, 34, spread=1.2)
        model, pairs = he.fit(problem, init=start, epochs=30), problem.draw(4000, seed=1)
        assert risk(problem, model.points, pairs) < risk(problem, start, pairs)


def risk(problem, points, pairs):
    ends = points[pairs[..., 0]], points[pairs[..., 1]]
    values = problem.space.dissimilarity(*ends, squared=problem.loss.squared)
    return problem.loss.value(values[:, 0], values[:, 1:]).mean()


@pytest.mark.parametrize("dimension", [1, 2, 3, 10, 768])
@pytest.mark.parametrize("letter", "EHSI")
@pytest.mark.parametrize("init", ["auto", "spectral"])
@pytest.mark.slow
def test_every_dimension_trains(letter, dimension, init):
    model = he.fit(KARATE, f"{letter}{dimension}", epochs=60, negatives=5, init=init)
    assert model.points.shape == (34, dimension + (letter in "HS"))
    assert model.losses[-20:].mean() < np.log(6) - 0.1


@pytest.mark.filterwarnings("ignore:the loss rose")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rate", [1, 100])
@pytest.mark.parametrize(
    ("space", "radius"), [("H2", None), ("H3", 25), ("H2", 3), ("E2", 2), ("S2", 1), ("I2", 2)]
)
@pytest.mark.slow
def test_wild_rates_leave_finite_points_inside_the_radius(space, radius, rate, threads):
    options = {"radius": radius, "rate": rate, "threads": threads, "negatives": 10}
    for engine, epochs in (("compiled", 100), ("torch", 2)):
        model = he.fit("tree:2,6", space, engine=engine, epochs=epochs, **options)
        assert model.space.radii(model.points).max() <= model.space.factors[0].radius * (1 + 1e-12)


@pytest.mark.slow
def test_two_threads_train_as_well_as_one():
    one, two = (he.fit("mammals", "H5", epochs=60, negatives=10, threads=count) for count in (1, 2))
    assert he.evaluate(two, "mammals").map == pytest.approx(
        he.evaluate(one, "mammals").map, abs=0.04
    )


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("samples", [None, 200])
def test_one_seed_on_one_thread_repeats_exactly(engine, samples):
    options = {"engine": engine, "samples": samples, "threads": 1, "epochs": 2}
    first, again, other = (he.fit(KARATE, "H2xS2", seed=seed, **options) for seed in (3, 3, 4))
    assert np.array_equal(first.points, again.points)
    assert not np.array_equal(first.points, other.points)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_fixed_sample_is_all_that_training_sees(engine):
    sample = [[(0, 1), (0, 2)], [(1, 3), (2, 3)]]
    on_path, on_star = (
        he.fit(graph, "H2", samples=sample, engine=engine, epochs=10)
        for graph in (nx.path_graph(8), nx.star_graph(7))
    )
    assert np.array_equal(on_path.points, on_star.points)
    assert on_path.sample.tolist() == [[list(pair) for pair in one] for one in sample]


@pytest.mark.parametrize("graph", [nx.complete_graph(5), nx.path_graph(2)], ids=["K5", "an edge"])
def test_a_graph_with_no_negative_is_refused_by_name(graph):
    with pytest.raises(he.InputError, match="complete, with no non-edge"):
        he.fit(graph, "H2")
    assert he.fit(graph, "H2", law="skipgram", epochs=5).settings["positives"] > 0


def test_a_hub_joined_to_every_node_trains():
    star = nx.star_graph(20)
    assert he.evaluate(he.fit(star, "H2", epochs=200), star).map == 1


def test_one_directed_edge_needs_the_noisy_law():
    edge = nx.DiGraph([("a", "b")])
    with pytest.raises(he.InputError, match="use the noisy law"):
        he.fit(edge, "H2")


@pytest.mark.slow
def test_a_long_path_is_split_and_trained_in_linear_memory():
    nodes = 200_000
    he.fit(KARATE, "E2", epochs=1)
    tracemalloc.start()
    rows = np.arange(nodes - 1)
    path = he.Graph.from_rows(range(nodes), [*rows, 0], [*rows + 1, nodes - 1])
    with pytest.warns(he.HypembedWarning, match="only 1 of"):
        split = he.split_edges(path)
    model = he.fit(split.train, "E2", law="degree", negatives=2, epochs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(model) == nodes
    assert peak < 1500 * nodes


@pytest.mark.parametrize("engine", ENGINES)
def test_fit_warns_when_nothing_moves(engine):
    with pytest.warns(he.HypembedWarning, match="nothing moved.*hinge") as caught:
        he.fit(KARATE, "H2", loss="ramp", init="random", epochs=2, engine=engine)
    assert caught[0].filename == __file__


def test_a_loss_of_ones_own_runs_on_the_torch_engine():
    def softmax(positive, negatives):
        return torch.log1p(torch.exp(positive[:, None] - negatives).sum(dim=1))

    options = {"epochs": 3, "rate": 0.1, "negatives": 5}
    own = he.fit(KARATE, "H2", loss=softmax, **options)
    built_in = he.fit(KARATE, "H2", engine="torch", **options)
    assert own.settings["loss"] == "custom"
    np.testing.assert_allclose(own.points, built_in.points, atol=1e-6)


@pytest.mark.slow
def test_adam_trains():
    model = he.fit(KARATE, "H3xS2", optimizer="adam", epochs=30, negatives=10, init="random")
    assert he.evaluate(model, KARATE).map > 0.8


def test_training_goes_on_from_a_model_whatever_its_order():
    model = he.fit(KARATE, "H2", epochs=5)
    backwards = he.Embedding(model.names[::-1], model.points[::-1], model.space)
    np.testing.assert_allclose(he.fit(KARATE, "H2", init=backwards, epochs=0).points, model.points)


@pytest.mark.parametrize("text", ["E2", "S2"])
@pytest.mark.slow
def test_the_spectral_start_recovers_the_geometry_that_a_graph_came_from(text):
    space, generator = he.Space(text), np.random.default_rng(0)
    points = generator.normal(size=(300, 3)) if text == "S2" else generator.random((300, 2))
    points = space.confine(points)
    distances = space.distance(points[:, None], points)
    graph = nx.from_numpy_array((distances < np.quantile(distances, 0.045)).astype(int))
    scores = {
        init: he.evaluate(he.fit(graph, space, init=init, epochs=50, negatives=10), graph).map
        for init in ("random", "spectral", "auto")
    }
    assert min(scores["spectral"], scores["auto"]) > max(0.95, scores["random"] + 0.05)


@pytest.mark.parametrize("init", ["auto", "spectral"])
def test_starts_bear_components_and_isolated_nodes(init):
    graph = nx.disjoint_union_all([nx.cycle_graph(9), nx.complete_graph(4), nx.empty_graph(3)])
    points = he.fit(graph, "H2xS2xE2", init=init, epochs=0).points
    assert len(np.unique(points, axis=0)) == 16


def test_the_bar_shows_the_loss_on_standard_error(capsys):
    model = he.fit(KARATE, "H2", epochs=2, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert f"loss {model.losses[-1]:.4f}" in err


def test_the_schedule_spends_every_positive_and_rises_then_falls():
    schedule = Schedule.of(12_345, 50, 100)
    counts, rates = zip(*map(schedule.stretch, range(schedule.end)), strict=True)
    assert sum(counts) == 12_345
    assert max(rates) == rates[len(rates) // 3] == 1
    assert max(counts) == 50
    assert 0 < max(rates[0], rates[-1]) < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": -1}, "epochs must be at least 0"),
        ({"rate": 0}, "rate must be above 0"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"init": "warm"}, "unknown init 'warm'"),
        ({"init": np.zeros((3, 3))}, r"shape \(34, 3\)"),
        ({"init": np.zeros((34, 3))}, "does not lie on H2"),
        ({"engine": "jax"}, "unknown engine"),
        ({"engine": "compiled", "optimizer": "adam"}, "cannot use the adam optimizer"),
        ({"device": "toaster"}, "unknown device"),
        ({"samples": 1e15}, "GB of memory"),
        ({"loss": lambda positive, negatives: positive.mean()}, "one loss for each tuple"),
        ({"loss": lambda positive, negatives: positive.detach()}, "no gradient"),
        ({"loss": lambda positive, negatives: (-positive).sqrt()}, "loss became nan"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.fit(KARATE, "H2", **options)


def test_a_missing_gpu_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(he.InputError, match=r'no GPU.*`device="cpu"`'):
        he.fit(KARATE, "H2", device="cuda")


def test_a_misspelt_option_is_a_type_error():
    with pytest.raises(TypeError, match="negative'"):
        he.fit(KARATE, "H2", negative=5)


@pytest.mark.parametrize(
    ("space", "radius", "halved"), [("E64", None, True), ("H64", 9, True), ("H64", 11, False)]
)
@pytest.mark.slow
def test_a_large_table_is_held_in_float32_where_the_radius_allows(space, radius, halved):
    model = he.fit(
        "tree:100,2", space, radius=radius, epochs=8, negatives=10, init="random", rate=1
    )
    vectors = model.space.to_chart(model.points)[:, -64:]
    rounded = np.abs(vectors.astype(np.float32) / vectors - 1) < 1e-10
    assert (rounded.mean() > 0.9) == halved
    assert model.losses[-1] < 0.5 * model.losses[0]


@pytest.mark.parametrize("loss", ["softmax", "logistic", "hinge", "margin"])
@pytest.mark.parametrize("space", ["E2", "H2", "I2"])
@pytest.mark.slow
def test_default_rates_lower_the_loss_with_fifty_negatives(space, loss):
    losses = he.fit(KARATE, space, loss=loss, epochs=200).losses
    assert losses[-5:].mean() < losses[0]


def test_fit_warns_when_the_loss_rises_or_the_ramp_stalls():
    with pytest.warns(he.HypembedWarning, match="loss rose.*lower the rate"):
        he.fit(KARATE, "E2", loss="margin", rate=0.1, epochs=200)
    with pytest.warns(he.HypembedWarning, match="nothing moved.*hinge"):
        he.fit(KARATE, "H2", loss="ramp", epochs=200)


def test_a_large_batch_is_not_cut_short():
    assert len(he.fit(KARATE, "H2", batch_size=1040, epochs=20).losses) == 3


def test_a_run_on_another_thread_stops_once_its_result_is_unwanted():
    def task(epochs):
        return he.fit(KARATE, "E2", epochs=epochs)

    # The second run would take days, so this only ends if it is stopped.
    runs = map_on_threads(task, [1, 10**9], threads=2)
    assert next(runs).settings["epochs"] == 1
    runs.close()
