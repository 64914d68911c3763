"""Checks that share no code with the construction: mpmath on exported text, and networkx."""

import itertools
import math

import mpmath
import networkx as nx
import numpy as np

import hypembed as he


def exported(embedding, folder):
    """Each name's coordinates, read from a .tsv at the precision that its digits imply."""
    he.export(embedding, folder / "tree.tsv")
    rows = [line.split("\t") for line in (folder / "tree.tsv").read_text("utf-8").splitlines()]
    context = mpmath.mp.clone()
    context.dps = len(rows[0][1]) + 10
    return {name: [context.mpf(text) for text in point] for name, *point in rows}


def distance(first, second):
    """By the plain Lorentz inner product, the formula that is hardest on precision."""
    excess = first[0] * second[0] - first[1] * second[1] - first[2] * second[2] - 1
    return float(2 * mpmath.asinh(mpmath.sqrt(mpmath.mpf(excess) / 2)))


def distance_matrix(points, names):
    matrix = np.zeros((len(names), len(names)))
    for (i, first), (j, second) in itertools.combinations(enumerate(names), 2):
        matrix[i, j] = matrix[j, i] = distance(points[str(first)], points[str(second)])
    return matrix


def all_pairs(embedding):
    return embedding.dissimilarities_from(np.arange(len(embedding)))


def worst_distortion(distances, graph):
    paths = nx.floyd_warshall_numpy(graph)
    ratios = distances[paths > 0] / paths[paths > 0]
    return ratios.max() / ratios.min()


def ranks_neighbors_first(distances, graph):
    """Whether MAP is 1."""
    joined = nx.to_numpy_array(graph, weight=None) > 0
    others = ~joined & ~np.eye(len(graph), dtype=bool)
    return all(
        distances.max(1, where=joined, initial=0) < distances.min(1, where=others, initial=math.inf)
    )


def meets_margin_on_all_pairs(embedding, graph, threshold):
    squares = all_pairs(embedding) ** 2
    joined = nx.to_numpy_array(graph, nodelist=embedding.names, weight=None) > 0
    others = ~joined & ~np.eye(len(graph), dtype=bool)
    return all(squares[joined] <= threshold - 1) and all(squares[others] >= threshold + 1)


def caterpillar(count, legs=1):
    spine = count // (1 + legs)
    graph = nx.path_graph(spine)
    graph.add_edges_from((leg % spine, leg) for leg in range(spine, count))
    return graph


def random_tree(count, seed, spread=0.0):
    """A tree with hubs and chains, whose lengths span `spread` decades."""
    generator, graph = np.random.default_rng(seed), nx.empty_graph(count)
    for node in range(1, count):
        parent = generator.choice([0, node - 1, generator.integers(node)], p=[0.1, 0.3, 0.6])
        graph.add_edge(int(parent), node, weight=10 ** -generator.uniform(0, spread))
    return graph
