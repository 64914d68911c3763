"""The distortion and MAP of exported trees, recomputed with mpmath, and the learner's failures.

    python experiments/tree_checks.py [GRAPH ...]

Each tree is embedded at ε = 0.1 and exported. Every pair's distance is then taken from the text
alone, by the Lorentz inner product. The learner runs on tree:5,3, with 1,657 samples at noise 1e-4.
"""

import argparse
import itertools
import tempfile
import warnings
from pathlib import Path

import mpmath
import networkx as nx
import numpy as np
from scipy.sparse import csgraph

import hypembed as he
from hypembed.trees import embed_tree, learn_tree

SEEDS, THRESHOLD = 400, 6.5


def exported_distances(model):
    with tempfile.TemporaryDirectory() as folder:
        he.export(model, Path(folder, "tree.tsv"))
        rows = [line.split("\t") for line in Path(folder, "tree.tsv").read_text().splitlines()]
    distances = np.zeros((len(model), len(model)))
    with mpmath.workdps(len(rows[0][1])):
        points = {model.names.row(name): list(map(mpmath.mpf, point)) for name, *point in rows}
        for (i, (t, x, y)), (j, (u, v, w)) in itertools.combinations(points.items(), 2):
            excess = t * u - x * v - y * w - 1
            with mpmath.workdps(20):
                distances[i, j] = distances[j, i] = 2 * mpmath.asinh(mpmath.sqrt(excess / 2))
    return distances


def edges_and_non_edges(graph):
    edges = graph.adjacency().toarray() > 0
    return edges, ~edges & ~np.eye(len(edges), dtype=bool)


def check_tree(label, source):
    graph = he.read_graph(source, weights="length")
    model = embed_tree(graph)
    distances, paths = exported_distances(model), csgraph.dijkstra(graph.adjacency(graph.lengths))
    ratios = distances[paths > 0] / paths[paths > 0]
    precisions = []
    for row, edges, others in zip(distances, *edges_and_non_edges(graph), strict=True):
        found = np.arange(1, edges.sum() + 1)
        ahead = np.searchsorted(np.sort(row[others]), np.sort(row[edges]), side="right")
        precisions.append(np.mean(found / (found + ahead)))
    lemma = embed_tree(graph, scale="lemma").radius
    print(
        f"{len(model):5,} {ratios.max() / ratios.min():12.9f} {np.mean(precisions):6.3f} "
        f"{model.radius:7.1f} {lemma:9.1f} {model.bits:6,}  {label}",
        flush=True,
    )


def count_learner_failures():
    problem = he.Problem(
        "tree:5,3", "H2", loss="ramp", threshold=THRESHOLD, noise=1e-4, samples=1657
    )
    edges, others = edges_and_non_edges(problem.graph)
    warnings.simplefilter("ignore", he.HypembedWarning)
    failures = 0
    for seed in range(SEEDS):
        squares = learn_tree(problem, seed=seed).dissimilarities_from(np.arange(len(edges))) ** 2
        failures += squares[edges].max() > THRESHOLD - 1 or squares[others].min() < THRESHOLD + 1
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("graphs", nargs="*", help="further trees, as edge lists")
    caterpillar = nx.path_graph(150)
    caterpillar.add_edges_from((node, node + 150) for node in range(150))
    trees = {
        "star": nx.star_graph(20),
        "tree:5,3": "tree:5,3",
        "caterpillar": caterpillar,
        "path": nx.path_graph(2000),
    }
    trees |= {path: path for path in parser.parse_args().graphs}
    print("nodes   distortion    MAP  radius  by lemma   bits  tree")
    for label, source in trees.items():
        check_tree(label, source)
    print(f"the learner missed the margin for {count_learner_failures()} of {SEEDS} seeds")


if __name__ == "__main__":
    main()
