"""Which graph neural network generalises, and a guarantee on its test error.

After Tang and Liu, "Towards Understanding Generalization of Graph Neural Networks" (ICML 2023).
"""

from importlib.util import find_spec

from hypembed.support.errors import InputError

if not find_spec("torch_geometric"):
    raise InputError(
        "graph neural networks need PyTorch Geometric: "
        'in the checkout of hypembed, run pip install ".[gnn]"'
    )

from hypembed.bounds.certificates.classes import (
    ErrorCertificate,
    certify_clusters,
    certify_holdout,
    certify_transfer,
)
from hypembed.bounds.gnn.architecture import Architecture
from hypembed.bounds.gnn.constants import (
    Constants,
    architecture_constants,
    filter_norms,
)
from hypembed.bounds.gnn.theorems import Rates, sgd_rates
from hypembed.gnn.bounds import GapBound, GapBounds, gap_bounds, model_constants
from hypembed.gnn.comparison import ModelResult, SeedResult, compare
from hypembed.gnn.models import Network, build_model
from hypembed.gnn.optimizers import SGD, Adam
from hypembed.gnn.training import History, Run, train
from hypembed.graphs.node_data import NodeData
from hypembed.graphs.node_splitters import NodeSplit, RandomNodes
from hypembed.readers.node_datasets import load_data
from hypembed.readers.node_files import read_data

__all__ = [
    "SGD",
    "Adam",
    "Architecture",
    "Constants",
    "ErrorCertificate",
    "GapBound",
    "GapBounds",
    "History",
    "ModelResult",
    "Network",
    "NodeData",
    "NodeSplit",
    "RandomNodes",
    "Rates",
    "Run",
    "SeedResult",
    "architecture_constants",
    "build_model",
    "certify_clusters",
    "certify_holdout",
    "certify_transfer",
    "compare",
    "filter_norms",
    "gap_bounds",
    "load_data",
    "model_constants",
    "read_data",
    "sgd_rates",
    "train",
]
