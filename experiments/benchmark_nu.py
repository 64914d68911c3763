"""Seconds and memory that nu takes, and how far its proved value lies above the estimate.

    python experiments/wordnet_closure.py /usr/share/wordnet entity.n.01 nouns.tsv.gz
    python experiments/benchmark_nu.py nouns.tsv.gz

After the directed graph that is named come two random ones of a million nodes and ten million
edges: one with even degrees, and one with hubs and weights. Each law has a process of its own.
The seconds leave out making the graph, and the peak memory includes it.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import hypembed as he
from hypembed.bounds import nu
from hypembed.problem.laws import LAWS

NOISE = 1e-6


def random_graph(kind, nodes, edges):
    generator = np.random.default_rng(0)
    # Cubing gives node i a degree in proportion to i^(-2/3).
    ends = (nodes * generator.random((2, edges)) ** (3 if kind == "hubs" else 1)).astype(np.int64)
    weights = generator.lognormal(size=edges) if kind == "hubs" else None
    return he.Graph.from_rows(range(nodes), *generator.permutation(nodes)[ends], weights)


def measure(source, law, nodes, edges):
    if source in ("even", "hubs"):
        graph = random_graph(source, nodes, edges)
    else:
        graph = he.read_graph(source, directed=True)
    seconds = []
    for space in ("H2", "E2"):
        began = time.perf_counter()
        result = nu(graph, space, law=law, noise=NOISE)
        seconds.append(time.perf_counter() - began)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return (
        f"{graph.node_count:9,} {graph.edge_count:10,} {law:8} {seconds[0]:6.1f} {seconds[1]:6.1f} "
        f"{gigabytes:7.2f} {result.positive / result.positive_estimate:9.3f} "
        f"{result.negative / result.negative_estimate:9.3f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("graph", nargs="?", help="a directed edge list, such as WordNet's nouns")
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--laws", nargs="+", default=LAWS, choices=LAWS)
    options = parser.parse_args()

    print("graph     nodes      edges law      H, s   E, s   peak GB  E: proved over estimated")
    sources = ({"named": options.graph} if options.graph else {}) | {"even": "even", "hubs": "hubs"}
    for label, source in sources.items():
        for law in options.laws:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                row = pool.submit(measure, source, law, options.nodes, options.edges).result()
            print(f"{label:5} {row}", flush=True)


if __name__ == "__main__":
    main()
