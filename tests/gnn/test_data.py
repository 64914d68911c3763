import gzip
import math
import pickle
import sys
from urllib.error import URLError

import numpy as np
import pytest
import torch
from scipy import sparse, stats
from torch_geometric.data import Data, HeteroData
from torch_geometric.datasets import Planetoid
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_dense_adj, to_undirected

from hypembed import gnn
from hypembed.readers.node_pyg import _import_ogb_offline
from hypembed.support.errors import HypembedWarning, InputError


def offline(*_):
    raise URLError("no route to host")


@pytest.fixture
def no_downloads(monkeypatch):
    _import_ogb_offline()
    monkeypatch.setattr(Planetoid, "download", offline)
    monkeypatch.setattr("ogb.nodeproppred.PygNodePropPredDataset.download", offline)


def test_the_adjacency_is_pygs_however_the_edges_are_listed(pyg_data):
    pyg_data.edge_weight = torch.arange(1.0, 12)
    index, weights = to_undirected(pyg_data.edge_index, pyg_data.edge_weight)
    looped, normalized = gcn_norm(index, weights, num_nodes=12)
    expected = to_dense_adj(looped, edge_attr=normalized)[0]
    untidy = pyg_data.clone()
    untidy.edge_index = torch.cat([index, index, torch.tensor([[3], [3]])], dim=1)
    untidy.edge_weight = torch.cat([weights, weights, torch.tensor([5.0])])
    matrix = to_dense_adj(index, edge_attr=weights, max_num_nodes=12)[0]
    matrices = (Data(x=pyg_data.x, y=pyg_data.y, adj_t=m) for m in (matrix, matrix.to_sparse()))
    for data in (pyg_data, untidy, *matrices):
        np.testing.assert_allclose(gnn.load_data(data).adjacency.toarray(), expected, rtol=1e-6)


def test_features_are_scaled_only_on_request_and_stay_sparse(pyg_data):
    pyg_data.x[0] = 0
    assert np.array_equal(gnn.load_data(pyg_data).features, pyg_data.x)
    assert gnn.load_data(pyg_data, normalize="l2").feature_norms == pytest.approx([0] + [1] * 11)
    pyg_data.x = -3 * torch.eye(12)
    features = gnn.load_data(pyg_data, normalize="L1").features
    assert sparse.issparse(features)
    assert np.array_equal(features.toarray(), -np.eye(12))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": torch.arange(11)}, "12 rows but data.y has 11"),
        ({"num_nodes": 13}, "num_nodes is 13"),
        ({"y": torch.ones(12, 3)}, "one class per node"),
        ({"y": torch.linspace(0, 1, 12)}, "node 1 has 0.09"),
        ({"y": torch.tensor([-1, 1] * 6)}, "two classes or more"),
        ({"y": None}, "no node labels"),
        ({"x": None}, "no node features"),
        ({"x": torch.ones(12, 0)}, "a row per node"),
        ({"x": torch.ones(12, 2).index_fill(0, torch.tensor(7), math.nan)}, "row 7, hold NaN"),
        ({"x": torch.diag(torch.full((12,), math.inf)).to_sparse()}, "12 of the nodes"),
        ({"edge_index": torch.tensor([[0], [12]])}, "from 0 to 11"),
        ({"edge_index": torch.zeros(5, 2, dtype=torch.long)}, r"shape \(2, edges\)"),
        ({"edge_index": None}, "no edges"),
        ({"edge_index": None, "adj_t": torch.eye(5).to_sparse()}, r"adj_t has shape \(5, 5\)"),
        ({"edge_weight": -torch.ones(11)}, "0 or more"),
    ],
)
def test_bad_data_is_refused(pyg_data, changes, cause):
    with pytest.raises(InputError, match=cause):
        gnn.load_data(Data(**{**pyg_data.to_dict(), **changes}))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": torch.arange(12) % 3 + 1}, "implies 4 classes, but no node has class 0"),
        ({"weight": torch.ones(11)}, "data.weight is ignored"),
        ({"edge_attr": torch.ones(11, 1)}, "data.edge_attr is ignored"),
    ],
)
def test_data_that_is_probably_misread_is_reported(pyg_data, changes, cause):
    with pytest.warns(HypembedWarning, match=cause):
        gnn.load_data(Data(**{**pyg_data.to_dict(), **changes}))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (HeteroData(), "homogeneous"),
        ("corra", "unknown data set"),
        ("cora", "`root`"),
        ("blocks:many", "blocks:NODES,CLASSES"),
        ("blocks:999999999", "at most"),
    ],
)
def test_bad_sources_are_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        gnn.load_data(source)


@pytest.mark.parametrize("name", ["Cora", "ogbn-arxiv"])
def test_a_failed_download_is_explained_each_time(no_downloads, tmp_path, capsys, name):
    for _ in range(2):
        with pytest.raises(InputError, match=f"could not download or read {name}.*no route"):
            gnn.load_data(name, root=tmp_path)
    assert not capsys.readouterr().out


def test_planetoid_is_read_from_its_folder(no_downloads, tmp_path):
    raw = tmp_path / "cora" / "raw"
    raw.mkdir(parents=True)
    words, classes = sparse.csr_matrix(np.tile([1.0, 3.0], (510, 1))), np.tile(np.eye(2), (255, 1))
    parts = {"x": words[:4], "allx": words[:506], "tx": words[506:], "graph": {0: [1], 1: [0]}}
    parts |= {"y": classes[:4], "ally": classes[:506], "ty": classes[506:]}
    for part, value in parts.items():
        (raw / f"ind.cora.{part}").write_bytes(pickle.dumps(value))
    (raw / "ind.cora.test.index").write_text("506\n507\n508\n509\n")

    data = gnn.load_data("CORA", root=tmp_path)
    assert data.features[0].tolist() == [0.25, 0.75]
    assert data.given_split().sizes == {"train": 4, "holdout": 500, "test": 4}
    assert not data.given_split().uniform


def test_an_ogb_set_is_read_quietly_from_its_folder_and_cache(no_downloads, tmp_path, monkeypatch):
    files = {
        "raw/edge": "0,1\n1,2\n",
        "raw/node-feat": "1,2\n3,4\n5,6\n7,8\n",
        "raw/node-label": "0\n1\n0\n1\n",
        "raw/node_year": "2001\n2002\n2003\n2004\n",
        "raw/num-node-list": "4\n",
        "raw/num-edge-list": "2\n",
        "split/time/train": "0\n1\n",
        "split/time/valid": "2\n",
        "split/time/test": "3\n",
    }
    for name, text in files.items():
        path = tmp_path / "ogbn_arxiv" / f"{name}.csv.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()))
    # With no file that names the release, OGB would offer to delete the folder.
    monkeypatch.setattr("builtins.input", pytest.fail)

    for _ in range(2):
        data = gnn.load_data("ogbn-arxiv", root=tmp_path)
        assert data.features[3].tolist() == [7, 8]
        assert data.labels.tolist() == [0, 1, 0, 1]
        assert data.adjacency[1, 0] == pytest.approx(1 / math.sqrt(6))
        assert data.given_split().test.tolist() == [3]
    assert sys.modules["ogb.version"].check_outdated is None


def test_the_block_model_links_nodes_of_one_class(blocks):
    heads, tails = sparse.triu(blocks.adjacency, k=1).nonzero()
    assert 0.7 < np.mean(blocks.labels[heads] == blocks.labels[tails]) < 0.85
    assert (blocks.adjacency != gnn.load_data("blocks:300,3").adjacency).nnz == 0


def test_a_drawn_split_is_uniform_over_the_labelled_nodes():
    labels = [0, 1, -1, 0, math.nan, 1]
    splits = [gnn.NodeSplit.draw(labels, fraction=0.5, seed=seed) for seed in range(600)]
    assert all(sorted([*s.train, *s.holdout, *s.test]) == [0, 1, 3, 5] for s in splits)
    counts = np.unique([(*s.train, *s.holdout) for s in splits], axis=0, return_counts=True)[1]
    assert len(counts) == 12
    assert stats.chisquare(counts).pvalue > 1e-3


@pytest.mark.parametrize(("fraction", "role"), [(0.01, "training"), (0.99, "test")])
def test_a_draw_that_leaves_a_set_empty_is_refused(fraction, role):
    with pytest.raises(InputError, match=f"leave no {role} node among 10"):
        gnn.NodeSplit.draw([0, 1] * 5, fraction=fraction)


@pytest.mark.parametrize(
    ("train", "test", "cause"),
    [
        (torch.zeros(4, dtype=torch.bool), [1], "training set is empty"),
        ([0], [], "test set is empty"),
        ([0, 1], [1, 2], "node 1 is in the split twice"),
        ([1, 1, 0, 0], [3], "must be boolean"),
        ([True, False], [3], "each of the 4 nodes"),
        ([0], [4], "from 0 to 3"),
    ],
)
def test_bad_splits_are_refused(train, test, cause):
    with pytest.raises(InputError, match=cause):
        gnn.NodeSplit.of(4, train=train, test=test)
