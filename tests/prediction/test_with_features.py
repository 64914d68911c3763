from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import hypembed as he
from hypembed.graphs import Graph
from hypembed.graphs.attributes import Attributes
from hypembed.graphs.splits import divide, on_linked_nodes
from hypembed.learners.registry import make_learner
from hypembed.models.data import TrainingData
from hypembed.readers import with_attributes
from hypembed.support.errors import HypembedWarning, InputError

# Each point is joined to its two nearest, and a fifth of those edges are missing.
POINTS = np.random.default_rng(0).random((200, 2))
NEAREST = cdist(POINTS, POINTS).argsort()[:, 1:3]
WHOLE = Graph.from_rows(range(200), np.repeat(np.arange(200), 2), NEAREST.ravel())
MISSING, KNOWN = divide(WHOLE, 0.2, np.random.default_rng(0))
EDGES_ALONE = on_linked_nodes(KNOWN)[0]


@pytest.fixture(scope="module")
def blend():
    return he.predict_links(EDGES_ALONE, features=POINTS, threads=1).model


@pytest.mark.slow
def test_the_blend_finds_more_with_features(blend):
    plain = he.predict_links(KNOWN, threads=1).model
    with_them, without = (he.evaluate(one, MISSING, train=KNOWN).map for one in (blend, plain))
    assert with_them > without + 0.1


def test_a_saved_blend_needs_no_features_again(blend, tmp_path):
    he.save(blend, tmp_path / "blend.npz")
    loaded, rows = he.load(tmp_path / "blend.npz"), np.arange(200)
    assert loaded.scores(rows[:5, None], rows) == pytest.approx(
        blend.scores_from(rows[:5]), abs=1e-3
    )
    alone = int(np.flatnonzero(KNOWN.degrees == 0)[0])
    links = he.predict_links(EDGES_ALONE, loaded, node=alone, top=3).links
    assert NEAREST[alone, 0] in [link.tail for link in links]
    assert he.predict_links(KNOWN, loaded, features=POINTS, node=alone, top=3).links == links
    with pytest.raises(InputError, match="made with other features"):
        he.predict_links(KNOWN, loaded, features=POINTS[::-1])


def test_the_shortlist_reaches_nodes_that_no_walk_does(blend):
    heads, tails = np.hstack([job() for job in blend.shortlist(np.arange(200), 5)])
    listed = Graph.from_rows(range(200), heads, tails)
    assert blend.candidates.contains_unordered(heads, tails).all()
    assert (listed.find_edges(MISSING.heads, MISSING.tails) >= 0).all()


def test_a_rehearsal_keeps_cut_off_nodes_only_if_the_features_list_such_nodes():
    def unseen(graph):
        return he.predict_links(graph, "cosine", missing=0.1).check.unseen_links

    listed = with_attributes(KNOWN, POINTS)
    assert unseen(listed) == 0
    assert unseen(on_linked_nodes(listed)[0]) > 0


def test_an_earlier_release_takes_the_features_of_the_graph():
    found = he.predict_links(WHOLE, "cosine", features=POINTS, earlier=EDGES_ALONE)
    assert found.basis == "earlier"


def test_no_model_of_links_is_shown_the_classes():
    def train(graph):
        seen.append(graph.attributes)
        return np.ones((200, 200))

    seen = []
    learner = he.Learner.from_function("mine", train)
    he.predict_links(KNOWN, learner, features=POINTS, labels=np.arange(200) % 2)
    assert seen[0].features.shape == (200, 2)
    assert seen[0].classes is None


def test_a_network_places_the_nodes_that_it_never_saw():
    graph = replace(KNOWN, attributes=Attributes(POINTS.astype(np.float32)))
    learner = make_learner("mlp/E2")
    network = learner.train(TrainingData(graph.subgraph(np.arange(200) < 190), steps=5))
    with pytest.warns(HypembedWarning, match=r"never saw without training \(10 in all"):
        assert len(he.predict_links(graph, network, node=195, top=3).links) == 3


def test_the_command_takes_a_networks_name_for_no_path(run):
    assert "give --features" in run("predict", "karate", "--model", "gcn/H2").err
