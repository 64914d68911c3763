import pytest
import torch
from torch_geometric.data import Data

from hypembed import gnn


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """The tensors are tiny, and threads that wait on a busy machine cost more than they save."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def small_graph():
    """Make the data of a two-class graph with one equal feature on every node."""

    def make(edges, feature=1.0):
        index = torch.tensor(edges).T
        nodes = int(index.max()) + 1
        features, labels = torch.full((nodes, 1), feature), torch.arange(nodes) % 2
        return gnn.load_data(Data(x=features, y=labels, edge_index=index))

    return make


@pytest.fixture
def pyg_data():
    """Twelve nodes in three classes. Node 0 is a hub, and node 11 has no edge."""
    edges = [(0, node) for node in range(1, 7)] + [(node, node + 1) for node in range(5, 10)]
    features = torch.randn(12, 5, generator=torch.Generator().manual_seed(0))
    return Data(x=features, y=torch.arange(12) % 3, edge_index=torch.tensor(edges).T)


@pytest.fixture(scope="session")
def blocks():
    return gnn.load_data("blocks:300,3")


@pytest.fixture(scope="session")
def split(blocks):
    return gnn.NodeSplit.draw(blocks.labels, seed=0)


@pytest.fixture(scope="session")
def smooth_run(blocks, split):
    model = gnn.Architecture("gcn", 2, hidden=8, power=1.5)
    return gnn.train(blocks, model, split, gnn.Adam(steps=45, rate=0.05))
