import networkx as nx
import numpy as np
import pytest

import hypembed as he
from tests.helpers import random_points, two_components


def walked(model, graph):
    """The success and the stretch, by following each message."""
    stretches, sent = [], 0
    for target, fewest in nx.all_pairs_shortest_path_length(graph):
        scores = model.scores_from(np.array([target]))[0]
        for source in set(fewest) - {target}:
            path, sent = [source], sent + 1
            while path[-1] != target and len(set(path)) == len(path):
                onward = sorted(graph[path[-1]])
                path.append(target if target in onward else min(onward, key=scores.__getitem__))
            if path[-1] == target:
                stretches.append((len(path) - 1) / fewest[source])
    return len(stretches) / sent, np.mean(stretches), sent


def scattered(graph, text):
    space, count = he.Space(text), len(graph)
    popularity = np.linspace(-1, 1, count) if space.has_popularity else None
    return he.Embedding(range(count), random_points(space, count), space, popularity=popularity)


@pytest.mark.parametrize("space", ["H2", "E1+pop", "I3"])
@pytest.mark.parametrize("graph", [nx.gnm_random_graph(40, 70, seed=0), two_components()])
def test_routing_agrees_with_following_each_message(graph, space):
    model = scattered(graph, space)
    found = he.greedy_routing(model, graph)
    assert (found.success, found.stretch, found.pairs) == pytest.approx(walked(model, graph))
    assert found.success_error == 0


def test_collapsed_points_route_by_the_earliest_neighbour():
    graph = nx.cycle_graph(12)
    model = he.Embedding(range(12), np.zeros((12, 2)), "E2")
    assert he.greedy_routing(model, graph).success == pytest.approx(walked(model, graph)[0])


def test_a_true_map_delivers_everything_whatever_the_directions():
    line = he.Embedding(range(70), np.arange(70.0)[:, None], "E1")
    tree = he.embed_tree("tree:2,4", 0.1)
    for model, graph in [(line, nx.path_graph(70, nx.DiGraph)), (tree, "tree:2,4")]:
        found = he.greedy_routing(model, graph)
        assert (found.success, found.stretch) == (1, 1)


def test_the_error_of_sampled_targets_is_their_spread():
    graph = he.read_graph(nx.gnm_random_graph(60, 150, seed=0))
    model = scattered(graph.names, "E2")
    runs = [he.greedy_routing(model, graph, targets=10, seed=seed, threads=1) for seed in range(60)]
    spread = np.std([run.success for run in runs])
    assert np.mean([run.success_error for run in runs]) == pytest.approx(spread, rel=0.3)


def test_evaluate_routes_on_request(run, tmp_path):
    model, path = scattered(range(34), "H2"), tmp_path / "model.npz"
    he.save(model, path)
    facts = run("evaluate", path, "karate", "--routing", "--json").json
    assert facts["routing_success"] == he.greedy_routing(model, "karate").success
    assert "drop --train" in run("evaluate", path, "karate", "--routing", "--train", "karate").err
    with pytest.raises(he.InputError, match="no route"):
        he.greedy_routing(model, nx.empty_graph(34))
