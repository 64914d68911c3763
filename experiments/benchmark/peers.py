"""What hypembed is set beside: other libraries, and a plain loop."""

import time

import numpy as np

import hypembed as he
from hypembed.kernels.layout import aligned_zeros
from hypembed.support.machine import map_on_threads

DIMENSION, NEGATIVES = 10, 50
# gensim's default. Its rejection sampling is far too slow with 50.
GENSIM_NEGATIVES = 10


def time_geoopt(path, threads, batch_size, seconds):
    """Positives a second, with sparse look-up, unfiltered negatives and `SparseRiemannianSGD`."""
    import geoopt
    import torch

    torch.set_num_threads(threads)
    torch.set_default_dtype(torch.float64)
    graph = he.read_graph(path, directed=True)
    heads, tails = torch.tensor(graph.heads).long(), torch.tensor(graph.tails).long()
    manifold = geoopt.Lorentz()
    start = manifold.projx(1e-3 * torch.randn(graph.node_count, DIMENSION + 1))
    weight = geoopt.ManifoldParameter(start, manifold=manifold)
    optimizer = geoopt.optim.SparseRiemannianSGD([weight], lr=0.3)
    labels = torch.zeros(batch_size, dtype=torch.long)

    def step():
        edges = torch.randint(len(heads), (batch_size, 1))
        negatives = torch.randint(graph.node_count, (batch_size, NEGATIVES))
        rows = torch.cat([heads[edges], tails[edges], negatives], dim=1)
        points = torch.nn.functional.embedding(rows, weight, sparse=True)
        distances = manifold.dist(points[:, :1], points[:, 1:])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(-distances, labels).backward()
        optimizer.step()

    for _ in range(5):
        step()
    began, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < seconds:
        step()
        steps += 1
    return steps * batch_size / elapsed


def _gensim_model(graph, dimension):
    from gensim.models.poincare import PoincareModel

    pairs = zip(graph.heads, graph.tails, strict=True)
    relations = [(graph.names[head], graph.names[tail]) for head, tail in pairs]
    return PoincareModel(relations, size=dimension, negative=GENSIM_NEGATIVES, burn_in=0, seed=0)


def time_gensim(path):
    """Positives a second over one epoch. gensim trains this model on one thread only."""
    graph = he.read_graph(path, directed=True)
    model, began = _gensim_model(graph, DIMENSION), time.perf_counter()
    model.train(epochs=1)
    return graph.edge_count / (time.perf_counter() - began)


def gensim_on_mammals(dimension, epochs):
    """The seconds that training takes, and its MAP."""
    graph = he.read_graph("mammals")
    model, began = _gensim_model(graph, dimension), time.perf_counter()
    model.train(epochs=epochs)
    seconds = time.perf_counter() - began
    ball = model.kv[list(graph.names)]
    squared = (ball**2).sum(axis=1, keepdims=True)
    points = np.hstack([1 + squared, 2 * ball]) / (1 - squared)
    return seconds, he.evaluate(he.Embedding(graph.names, points, f"H{dimension}"), graph).map


def node2vec(graph, dimension):
    """fastnode2vec's CPU time, and its vectors at unit length, so that products are cosines.

    It takes one plain walk from each node, with the node2vec paper's length and window.
    """
    from fastnode2vec import Graph, Node2Vec

    pairs = np.stack(graph.edge_rows()[:2], axis=1).tolist()
    walked = Graph(pairs, directed=False, weighted=False, verbose=False)
    walked.generate_random_walk(2, 1.0, 1.0, 0)  # Compiling is not counted.
    began = time.process_time()
    model = Node2Vec(walked, dim=dimension, walk_length=80, window=10, workers=1)
    model.train(epochs=1, verbose=False)
    seconds = time.process_time() - began
    vectors = np.zeros((graph.node_count, dimension))
    vectors[model.wv.index_to_key] = model.wv.get_normed_vectors()
    return seconds, vectors


def plain_loop(graph, dimension, negatives, threads, rate=0.05):
    """A function that trains as VERSE does on a number of positives, and gives the CPU time.

    The loop is float32 and lock-free, with the width compiled in. Each pair takes one inner
    product, and updates both of its rows. Negatives are not checked against the edges.
    The function keeps its last points as `rows`.
    """
    import numba

    heads, tails = graph.heads.astype(np.uint32), graph.tails.astype(np.uint32)
    start = np.random.default_rng(0).normal(scale=1e-3, size=(graph.node_count, dimension))

    @numba.njit(inline="always")
    def draw(state, count):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        return state, ((state >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)

    @numba.njit(nogil=True, fastmath=True, error_model="numpy", _nrt=False)
    def train(rows, heads, tails, state, count):
        for number in range(count):
            pace = np.float32(rate * (1 - number / count))
            state, edge = draw(state, len(heads))
            x, tail, label = rows[heads[edge]], np.uint64(tails[edge]), np.float32(1)
            for _ in range(1 + negatives):
                y, product = rows[tail], np.float32(0)
                for column in range(dimension):
                    product += x[column] * y[column]
                step = pace * (
                    label - np.float32(1) / (np.float32(1) + np.exp(np.float32(4) - product))
                )
                for column in range(dimension):
                    x[column], y[column] = (
                        x[column] + step * y[column],
                        y[column] + step * x[column],
                    )
                (state, tail), label = draw(state, len(rows)), np.float32(0)

    def run(positives):
        rows, share = aligned_zeros(start.shape, np.float32), positives // threads
        rows[:], run.rows = start, rows
        began = time.process_time()
        seeds = map(np.uint64, range(1, 1 + threads))
        list(
            map_on_threads(
                lambda seed: train(rows, heads, tails, seed, share), list(seeds), threads
            )
        )
        return time.process_time() - began

    run(threads)
    return run
