import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch_geometric.data import Data

import hypembed as he
from hypembed import gnn
from hypembed.readers import as_graph, with_attributes
from hypembed.support.errors import HypembedWarning, InputError

# The nodes come in another order than their numbers, and node 3 has no edge.
PATH = nx.Graph([(2, 0), (0, 1)])
MATRIX = np.array([[1.0, 2], [3, 4], [5, 6], [7, 8]])
KINDS = ["cat", None, "dog", "cat"]


def by_node(graph):
    own = graph.attributes
    features = own.features.toarray() if sparse.issparse(own.features) else own.features
    classes = [own.class_names[at] if at >= 0 else None for at in own.classes]
    return dict(zip(graph.names, zip(features.tolist(), classes, strict=True), strict=True))


def edges_of(graph):
    return {
        frozenset(graph.names[row] for row in ends)
        for ends in zip(graph.heads, graph.tails, strict=True)
    }


TABLE = pd.DataFrame(MATRIX, columns=["age", "size"]).assign(label=KINDS)
WITH_IDS = TABLE[::-1].reset_index(names="sample_id")


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (MATRIX, KINDS),
        (sparse.coo_matrix(MATRIX), pd.Series(KINDS)[::-1]),
        (torch.tensor(MATRIX), {"0": "cat", "2": "dog", "3": "cat"}),
        (dict(reversed(list(enumerate(MATRIX)))), TABLE),
        (TABLE, TABLE),
        (WITH_IDS, WITH_IDS),
    ],
)
def test_each_form_gives_each_node_its_own_values(features, labels):
    graph = he.read_graph(PATH, features, labels)
    assert by_node(graph) == dict(enumerate(zip(MATRIX.tolist(), KINDS, strict=True)))
    assert edges_of(graph) == {frozenset([2, 0]), frozenset([0, 1])}


def test_classes_follow_their_nodes_when_features_come_later():
    labelled = he.read_graph(PATH, labels={0: 5, 1: float("nan"), 2: 10.0})
    assert labelled.attributes.features is None
    graph = with_attributes(labelled, MATRIX)
    assert [kind for _, kind in by_node(graph).values()] == [5, None, 10, None]


def test_a_labelled_node_with_no_edge_is_added_and_reported():
    with pytest.warns(HypembedWarning, match="'7' has a label and no edge"):
        assert 7 in he.read_graph(PATH, labels={0: "cat", 7: "dog"}).names


@pytest.mark.parametrize("matrix", [MATRIX[:2], sparse.csr_array(MATRIX[:2])])
def test_a_node_with_no_features_gets_zeros_or_is_dropped_on_request(matrix):
    with pytest.raises(InputError, match='missing_features="zeros"'):
        he.read_graph(PATH, matrix)
    labels = {0: "a", 1: "b", 2: "a"}
    assert by_node(he.read_graph(PATH, matrix, labels, missing_features="zeros"))[2] == (
        [0, 0],
        "a",
    )
    dropped = he.read_graph(PATH, matrix, labels, missing_features="drop")
    assert by_node(dropped) == {0: ([1, 2], "a"), 1: ([3, 4], "b")}
    assert edges_of(dropped) == {frozenset([0, 1])}


@pytest.mark.parametrize(
    ("source", "features", "labels", "cause"),
    [
        ("lesmis", np.ones((77, 2)), None, "Row i of a matrix is the node named i"),
        (PATH, TABLE.rename(columns={"label": "kind"}), None, "the feature 'kind' holds"),
        (PATH, MATRIX, {0: "a", 9: "b"}, "'9' has a label but no features"),
        (PATH, None, {"x": "a"}, "names no node of the graph"),
        (PATH, None, [0, 1], "named 0 to 1, but the graph has 3 nodes"),
    ],
)
def test_faults_are_named(source, features, labels, cause):
    with pytest.raises(InputError, match=cause):
        he.read_graph(source, features, labels)


def test_the_sides_of_a_bipartite_graph_follow_their_nodes():
    edges = pd.DataFrame({"source": ["u", "v"], "target": ["x", "x"]})
    features = {"x": [1], "lost": [2], "v": [3], "u": [4]}
    with pytest.warns(HypembedWarning, match="'lost' is left out"):
        graph = he.read_graph(edges, features, bipartite=True)
    assert (graph.names, graph.names.sides.tolist()) == (("x", "v", "u"), [True, False, False])
    assert graph.attributes.features.ravel().tolist() == [1, 3, 4]


def test_a_pyg_graph_is_undirected_if_it_lists_both_directions():
    index, weights = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), torch.tensor([2.0, 2, 3, 3])
    graph = as_graph(Data(x=torch.tensor(MATRIX), edge_index=index, edge_weight=weights))
    assert (graph.directed, graph.node_count, graph.edge_rows()[2].tolist()) == (False, 4, [2, 3])
    assert graph.attributes.features.tolist() == MATRIX.tolist()
    one_way = as_graph(Data(edge_index=index[:, :3]))
    assert one_way.directed
    assert not one_way.attributes


def test_one_of_several_given_splits_can_be_chosen():
    nodes = torch.arange(6)
    part = (nodes[:, None] + torch.arange(2)) % 3
    masks = {"train_mask": part == 0, "test_mask": part == 2}
    index = torch.stack([nodes, nodes.roll(1)])
    data = gnn.load_data(Data(x=torch.ones(6, 2), y=nodes % 2, edge_index=index, **masks))
    assert data.given_split(column=1).train.tolist() == [2, 5]
    with pytest.raises(InputError, match="the masks hold 2 splits"):
        data.given_split()


def test_a_file_wins_over_a_data_set_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert he.read_graph("blocks").attributes.class_names == (0, 1, 2, 3)
    (tmp_path / "blocks").write_text("a b\n")
    assert he.read_graph("blocks").names == ("a", "b")


def test_a_numeric_id_names_the_rows_of_a_feature_table(tmp_path):
    path = tmp_path / "samples.csv"
    path.write_text("sample_id,height,mass\n907,1,2\n12,1,3\n450,8,9\n")
    assert he.read_graph(path, neighbors=1).names == ("907", "12", "450")
