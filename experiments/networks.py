"""The link AUC of networks with their default settings, in flat and in hyperbolic space.

    python experiments/networks.py FOLDER disease airport cora-ml

FOLDER holds NAME.edges.gz and NAME.features.npz for each name. Each seed trains on 85% of the
edges, stops by 5%, and is tested on the other 10%, with one non-edge for each. Nothing is tuned.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import hypembed as he
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splits import divide

MODELS = "gcn/E16,gcn/H16,gcn/E15+pop,mlp/E16,mlp/H16"


def auc_on(
    links: he.Graph, whole: he.Graph, generator: np.random.Generator
) -> Callable[[he.Scorer], float]:
    """A model's AUC on these links against as many pairs that the whole graph does not join."""
    edges = np.stack(links.edge_rows()[:2])
    drawn = generator.integers(whole.node_count, size=(2, 2 * links.edge_count))
    non_edges = drawn[:, CandidateLinks(whole).contains(*drawn)][:, : links.edge_count]
    pairs = np.hstack([edges, non_edges])
    is_edge = np.arange(pairs.shape[1]) < links.edge_count
    return lambda model: float(roc_auc_score(is_edge, -model.scores(*pairs)))


def trial(graph: he.Graph, learner: he.Learner, seed: int) -> tuple[float, float]:
    """The test AUC in percent, and the CPU seconds of training."""
    generator = np.random.default_rng(seed)
    training, rest = divide(graph, 0.85, generator)
    stopping, testing = divide(rest, 1 / 3, generator)
    validate, test = (auc_on(part, graph, generator) for part in (stopping, testing))
    began = time.process_time()
    model = learner.train(he.TrainingData(training, seed=seed, validate=validate))
    return 100 * test(model), time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--models", default=MODELS)
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    for name in given.names:
        stem = given.folder / name
        graph = he.read_graph(f"{stem}.edges.gz", features=f"{stem}.features.npz")
        for model in given.models.split(","):
            learner = he.NetworkLearner.of(model)
            runs = np.array([trial(graph, learner, seed) for seed in range(1, given.seeds + 1)])
            (auc, seconds), deviation = runs.mean(axis=0), runs[:, 0].std()
            print(f"{name}\t{model}\t{auc:.2f} ± {deviation:.2f}\t{seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
