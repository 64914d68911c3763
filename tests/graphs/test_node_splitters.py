import subprocess
import sys

import numpy as np
import pytest

import hypembed as he


def test_random_nodes_divides_a_graph_s_nodes():
    known, hidden = he.RandomNodes(0.5).split(he.read_graph("karate"), np.random.default_rng(0))
    assert len(known) == 17
    assert sorted([*known, *hidden]) == list(range(34))


@pytest.mark.slow
def test_nodes_are_split_and_certified_without_torch():
    program = """
import sys
from hypembed.bounds.certificates.classes import certify_clusters
from hypembed.bounds.gnn.constants import architecture_constants
from hypembed.graphs.node_splitters import NodeSplit
from hypembed.readers.node_datasets import load_data

data = load_data("blocks:100,2")
certify_clusters(data, NodeSplit.draw(data.labels))
architecture_constants(data, "gcn", 1.0)
assert not {"torch", "hypembed.gnn"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
