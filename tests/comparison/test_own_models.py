"""Users' own learners, geometries and splitters in a comparison."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.graphs.splitters import EdgeSplitter, RandomEdges
from tests.geometry.test_own_geometry import CHAIN, Downhill

pytestmark = pytest.mark.usefixtures("brief_runs")

BRIEF = {"epochs": 2, "seeds": 2, "threads": 1}


def paths(label, length):
    def train(graph):
        return np.linalg.matrix_power(graph.adjacency().toarray().astype(float), length)

    return he.Learner.from_function(label, train)


@pytest.fixture(params=["here", "in a worker"])
def where(request, tmp_path):
    if request.param == "here":
        yield {"threads": 1, "store": None}
        return
    # One worker serves all the sweeps, since each new one would import torch.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield {"executor": pool, "store": tmp_path}


@pytest.mark.slow
def test_a_geometry_keeps_its_class_through_compare_and_measuring(where, brief_measurements):
    # No distance can tell the chain's links from their opposites, so the scores show the class too.
    options = {"protocol": "reconstruction", "epochs": 10, "seeds": 1, "rate": 0.3, "radius": 50}
    found = he.compare(CHAIN, [Downhill(2), he.Euclidean(2)], **options, **where)
    own, flat = found.results
    assert own.auc > flat.auc + 0.2
    alone = he.compare(CHAIN, Downhill(2), **options, threads=1)
    for model in (found.models[own.space], alone.refit()):
        assert type(model.space.factors[0]) is Downhill
    if where["store"]:
        again = he.compare(CHAIN, [Downhill(2), he.Euclidean(2)], **options, **where)
        assert again == found
        assert np.array_equal(again.models[own.space].points, found.models[own.space].points)
    levels = [
        he.measure_samples(
            CHAIN, space, loss="logistic", excess=10, delta=0.9, epochs=6, rate=0.3, **where
        ).level
        for space in (Downhill(2), he.Euclidean(2))
    ]
    assert levels[0] < 0.8 * levels[1]


@pytest.mark.slow
def test_a_users_geometry_is_not_taken_for_flat_space(tmp_path):
    found = he.compare("lesmis", [Downhill(2), "H2"], rate=0.3, radius=5, **BRIEF)
    assert found.cause is None
    assert "flat" not in found.results[0].title + found.verdict
    he.write_report(found, tmp_path / "report.html")


@pytest.mark.slow
def test_a_store_tells_two_functions_of_one_label_apart(tmp_path):
    first, other, again = (
        he.compare("lesmis", paths("mine", length), store=tmp_path, **BRIEF) for length in (2, 3, 2)
    )
    assert first == again
    assert first.results[0].scores != other.results[0].scores
    # Each seed has a run for each function, and one for the rules. One draws each curve.
    assert len(os.listdir(tmp_path)) == 8
    assert "embedding" not in first.verdict
    assert "numbers a node" not in first.verdict
    he.write_report(first, tmp_path / "report.html")


class FirstNodes(EdgeSplitter):
    def split(self, graph, generator):
        hidden = graph.heads + graph.tails < 40
        return graph.with_edges(~hidden), graph.with_edges(hidden)


class Leaky(EdgeSplitter):
    def split(self, graph, generator):
        return graph, FirstNodes().split(graph, generator)[1]


@pytest.mark.slow
def test_a_splitter_chooses_the_hidden_links_and_only_a_uniform_one_is_certified(tmp_path):
    graph = nx.gnm_random_graph(60, 400, seed=0)
    found = he.compare(graph, paths("mine", 2), held_out=FirstNodes(), splits=tmp_path, **BRIEF)
    for name, is_hidden in (("train", False), ("validation", True), ("test", True)):
        rows = np.loadtxt(tmp_path / "links-0" / f"{name}.tsv", skiprows=1, quotechar='"')
        assert set(rows.sum(axis=1) < 40) == {is_hidden}
    assert found.results[0].certificate is None
    assert "does not say that it hides edges uniformly" in found.guarantee
    assert (
        he.compare(graph, paths("mine", 2), held_out=RandomEdges(), **BRIEF).results[0].certificate
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"held_out": Leaky()}, "keeps some of the edges that it hides"),
        ({"held_out": FirstNodes(), "protocol": "samples"}, "under the links protocol"),
    ],
)
def test_a_splitter_that_makes_no_fair_test_is_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.compare("lesmis", "E2", **options)


@pytest.mark.slow
def test_tables_hold_the_scores_and_keep_a_label_as_text(tmp_path):
    found = he.compare("lesmis", paths("=a_b|c&", 2), **BRIEF)
    frame = found.to_pandas().set_index("model")
    assert frame.loc["=a_b|c&", "map"] == found.results[0].score
    assert list(frame.kind) == ["model"] + ["rule"] * len(found.baselines)
    score = found.results[0].score
    expected = {
        "csv": f"'=a_b|c&,model,,{score},",
        "md": rf"| =a\_b\|c\& | model |  | {score:.3f} |",
        "tex": rf"=a\_b\textbar{{}}c\& & model &  & {score:.3f} &",
    }
    for suffix, row in expected.items():
        found.write_table(tmp_path / f"scores.{suffix}")
        assert f"\n{row}" in (tmp_path / f"scores.{suffix}").read_text()


@pytest.mark.slow
def test_a_users_geometry_gets_no_bound_on_its_risk():
    found = he.compare("tree:2,2", Downhill(2), rate=0.3, radius=5, **BRIEF)
    point = found.results[0].curve[-1]
    assert (found.protocol, point.certificate, point.excess_bound) == ("samples", None, None)
    assert "states no range for its scores" in found.guarantee
