import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.graphs.splitters import EdgeSplitter, RandomEdges, SpareEdges
from hypembed.training.schedule import Schedule
from tests.helpers import edges_of

LESMIS = he.read_graph("lesmis", weights="ignore")
SPLIT = he.split_edges(LESMIS, 0.15)
OPTIONS = {"epochs": 100, "negatives": 10, "threads": 1}


@pytest.fixture(scope="module")
def stopped():
    return he.fit(SPLIT.train, "H5", validation=SPLIT.test, **OPTIONS)


def links_of(model):
    return {frozenset(model.names[row] for row in pair) for pair in model.validation}


@pytest.mark.parametrize("learn_curvature", [False, True])
@pytest.mark.slow
def test_the_best_points_are_returned_and_the_run_ends_early(learn_curvature):
    model = he.fit(
        SPLIT.train, "H5", validation=SPLIT.test, learn_curvature=learn_curvature, **OPTIONS
    )
    settings = model.settings
    epochs, maps = np.array(settings["validation_curve"]).T
    scored = he.evaluate(model, SPLIT.test, train=SPLIT.train, allow_seen=True)
    assert scored.map == maps.max() > maps[-1]
    assert (settings["best_epoch"], settings["validation_map"]) == (
        epochs[maps.argmax()],
        maps.max(),
    )
    assert 0 < settings["best_epoch"] < settings["last_epoch"] == epochs[-1] < settings["epochs"]
    assert settings["positives"] == round(epochs[-1] * len(SPLIT.train.tails))
    assert (model.space != he.Space("H5")) == learn_curvature


@pytest.mark.slow
def test_checks_do_not_change_the_course_of_a_run():
    watched = he.fit(SPLIT.train, "H5", validation=SPLIT.test, patience=51, **OPTIONS)
    assert np.array_equal(watched.losses, he.fit(SPLIT.train, "H5", **OPTIONS).losses)
    assert len(watched.settings["validation_curve"]) == 51


def test_a_cut_run_cools_down_for_half_its_length():
    whole, cut = Schedule(1000, 100), Schedule(1000, 100, cut=30)
    paces = [cut.stretch(number)[1] for number in range(cut.end)]
    assert paces[:30] == [whole.stretch(number)[1] for number in range(30)]
    assert paces[30:] == pytest.approx(np.linspace(29 / 30, 1 / 30, 15))
    assert Schedule(1000, 100, cut=90).end == 100


def test_a_held_out_share_is_the_split_of_that_seed(stopped):
    model = he.fit(he.Problem(LESMIS, "H5", negatives=10), held_out=0.15, epochs=100, threads=1)
    assert np.array_equal(model.points, stopped.points)
    assert links_of(model) == set(map(frozenset, edges_of(SPLIT.test)))
    assert model.settings["graph_fingerprint"] == LESMIS.fingerprint


def test_a_start_that_is_never_beaten_is_returned_with_a_warning():
    start = he.fit(LESMIS, "E5", **OPTIONS)
    with pytest.warns(he.HypembedWarning, match="no check beat the start"):
        model = he.fit(SPLIT.train, "E5", validation=SPLIT.test, init=start, **OPTIONS)
    np.testing.assert_allclose(model.points, start.points, rtol=1e-8)


def test_links_that_chose_a_model_cannot_certify_it(stopped, tmp_path):
    he.save(stopped, tmp_path / "m.npz")
    model = he.load(tmp_path / "m.npz")
    assert (links_of(model), model.settings) == (links_of(stopped), stopped.settings)
    some = nx.Graph(sorted(edges_of(SPLIT.test))[:6])
    with pytest.raises(he.InputError, match="early stopping chose"):
        he.certify_links(model, SPLIT.train, some)
    with pytest.raises(he.InputError, match=r"early stopping chose.*flatter"):
        he.evaluate(model, some, train=SPLIT.train)


def test_other_links_still_certify_it():
    inner = he.split_edges(SPLIT.train)
    given = he.fit(inner.train, "H5", validation=inner.test, **OPTIONS)
    drawn = he.fit(SPLIT.train, "H5", held_out=0.1, **OPTIONS)
    for model, train in ((given, inner.train), (drawn, SPLIT.train)):
        assert he.certify_links(model, train, SPLIT.test).count == SPLIT.taken // 2
    with pytest.raises(he.InputError, match="were trained on"):
        he.certify_links(drawn, SPLIT.train, inner.test)


@pytest.mark.slow
def test_a_sample_from_part_of_the_graph_certifies_nothing():
    options = OPTIONS | {"samples": 3000, "epochs": 20}
    with pytest.raises(he.InputError, match="did not come from this graph's law"):
        he.certify(he.fit(LESMIS, "H5", held_out=0.1, **options), LESMIS, kind="training")
    model = he.fit(SPLIT.train, "H5", validation=SPLIT.test, **options)
    rounded = he.certify(model, SPLIT.train, kind="training", bits=8).model
    assert links_of(rounded) == links_of(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patience": 3}, "needs links to stop by"),
        ({"held_out": 0.1, "patience": 0}, "patience must be at least 1"),
        ({"held_out": 1.5}, "below 1"),
        ({"held_out": 0}, "above 0"),
        ({"held_out": 0.1, "validation": nx.Graph([(0, 9)])}, "drop either"),
        ({"validation": 0.1}, "pass `held_out=0.1`"),
        ({"validation": nx.Graph([(1, 0)])}, "trained on too"),
        ({"validation": nx.Graph([(0, 9)]), "samples": [[(9, 0), (0, 14)]]}, "trained on too"),
        ({"validation": nx.Graph([(0, "x")])}, "every validation link touches a node"),
        ({"validation": he.Graph.from_rows([0], [], [])}, "has no link"),
        ({"held_out": 0.1, "samples": [[(0, 1), (0, 9)]]}, "sample of your own"),
        ({"held_out": 0.1, "graph": "tree:2,3"}, "is a tree"),
    ],
)
def test_impossible_stopping_is_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.fit(**{"graph": "karate", "space": "H2"} | options)


@pytest.mark.slow
def test_the_command_stops_by_a_file_or_by_a_share(run, tmp_path):
    train, links = tmp_path / "train.tsv", tmp_path / "links.tsv"
    run("split", "lesmis", train, links)
    for flags in (["--validation", links], ["--held-out", 0.1]):
        facts = run("embed", train, *flags, "--patience", 2, "--epochs", 60, "--json").json
        assert 0 < facts["best_epoch"] <= facts["last_epoch"] < facts["epochs"] == 60
        assert facts["validation_map"] > 0.4


def test_a_run_that_starts_from_a_model_inherits_what_that_has_seen(stopped):
    whole = he.fit(LESMIS, "H5", epochs=1)
    for start, message in ((whole, "starts from one"), (stopped, "early stopping chose")):
        model = he.fit(SPLIT.train, "H5", init=start, epochs=0)
        with pytest.raises(he.InputError, match=message):
            he.certify_links(model, SPLIT.train, SPLIT.test)
    honest = he.fit(SPLIT.train, "H5", init=he.fit(SPLIT.train, "H5", epochs=1), epochs=0)
    assert he.certify_links(honest, SPLIT.train, SPLIT.test).count == SPLIT.taken // 2


def test_a_training_edge_in_reverse_is_not_held_out():
    train, reverse = nx.path_graph(6, nx.DiGraph), nx.DiGraph([(2, 1)])
    with pytest.raises(he.InputError, match="one direction or the other"):
        he.fit(train, "E2", validation=reverse)
    with pytest.raises(he.InputError, match="1 held-out edges were trained on in the opposite"):
        he.evaluate(he.fit(train, "E2", epochs=0), reverse, train=train)


class Parts(EdgeSplitter):
    """Hides the edges of the last node, and then spoils the two parts as it is told."""

    def __init__(self, spoil=lambda rest, hidden: (rest, hidden)):
        self.spoil = spoil

    def split(self, graph, generator):
        hidden = np.maximum(graph.heads, graph.tails) == graph.node_count - 1
        return self.spoil(graph.with_edges(~hidden), graph.with_edges(hidden))


def test_a_splitter_draws_as_the_share_does(stopped):
    model = he.fit(LESMIS, "H5", held_out=SpareEdges(0.15), **OPTIONS)
    assert np.array_equal(model.points, stopped.points)


def test_a_splitter_of_ones_own_is_recorded_and_tied_to_its_checkpoint(tmp_path):
    options = OPTIONS | {"epochs": 10, "checkpoint": tmp_path / "c.npz"}
    he.save(he.fit(LESMIS, "H5", held_out=Parts(), **options), tmp_path / "m.npz")
    model, last = he.load(tmp_path / "m.npz"), LESMIS.names[-1]
    hidden = {frozenset(edge) for edge in edges_of(LESMIS) if last in edge}
    assert links_of(model) == hidden
    assert model.settings["held_out"] == len(hidden) / LESMIS.edge_count
    assert model.settings["graph_fingerprint"] == LESMIS.fingerprint
    assert np.array_equal(he.fit(LESMIS, "H5", held_out=Parts(), **options).points, model.points)
    with pytest.raises(he.InputError, match="another validation set"):
        he.fit(LESMIS, "H5", held_out=SpareEdges(count=len(hidden)), **options)


@pytest.mark.parametrize(
    ("graph", "splitter", "message"),
    [
        ("tree:2,3", SpareEdges(), "no edge that SpareEdges can hide"),
        (LESMIS, Parts(lambda rest, hidden: (LESMIS, hidden)), "each edge of the graph in one"),
        (LESMIS, Parts(lambda rest, hidden: (SPLIT.test, hidden)), "each edge of the graph in one"),
        (LESMIS, Parts(lambda rest, hidden: (rest, he.read_graph("karate"))), "the same nodes"),
        (nx.cycle_graph(20).to_directed(), RandomEdges(0.2), "keeps the opposite one"),
    ],
)
def test_a_split_that_would_leak_or_lose_edges_is_refused(graph, splitter, message):
    with pytest.raises(he.InputError, match=message):
        he.fit(graph, "H2", held_out=splitter)
