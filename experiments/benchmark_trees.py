"""Seconds and peak memory of `embed_tree`, as trees grow to a million nodes.

    python experiments/benchmark_trees.py [GRAPH ...]

Each tree is built in a process of its own. The time is that of `embed_tree` at ε = 0.1, from a
`Graph`. The memory is the whole process's, the graph's own included. Any GRAPH that is named, such
as WordNet's nouns, is built first.
"""

import argparse
import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import hypembed as he
from hypembed.trees import embed_tree

SHAPES = ("random", "weighted", "binary", "caterpillar", "star")


def make_tree(shape, count):
    """Each node but the first hangs from an earlier one."""
    generator, below = np.random.default_rng(0), np.arange(1, count)
    if shape in ("random", "weighted"):
        above = generator.integers(below)
    elif shape == "binary":
        above = (below - 1) // 2
    elif shape == "caterpillar":
        above = (below - 1) // 2 * 2
    else:
        above = np.zeros_like(below)
    lengths = generator.uniform(0.5, 2, count - 1) if shape == "weighted" else None
    return he.Graph.from_rows(range(count), below, above, lengths, weights="length")


def measure(source, count):
    warnings.simplefilter("ignore", he.HypembedWarning)
    graph = he.read_graph(source, weights="length") if count is None else make_tree(source, count)
    embed_tree("tree:3,3")  # Pays for the imports.
    began = time.perf_counter()
    model = embed_tree(graph)
    seconds = time.perf_counter() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return len(model), seconds, megabytes, model.scale, model.bits


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("graphs", nargs="*", help="connected edge lists")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    options = parser.parse_args()

    tasks = [(path, None) for path in options.graphs]
    tasks += [(shape, count) for shape in SHAPES for count in options.sizes]
    print("    nodes  seconds  µs/node  peak MB   scale       bits  tree")
    for source, count in tasks:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            nodes, seconds, megabytes, scale, bits = pool.submit(measure, source, count).result()
        print(
            f"{nodes:9,} {seconds:8.2f} {1e6 * seconds / nodes:8.1f} {megabytes:8,.0f} "
            f"{scale:7.2f} {bits:10,}  {source}",
            flush=True,
        )


if __name__ == "__main__":
    main()
