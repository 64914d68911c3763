"""CPU seconds and peak memory that reading an edge list takes.

    python experiments/benchmark_reading.py 1e6 1e7

Each file has so many uniformly random edges among a tenth as many nodes, and is read by a process
of its own. The seconds leave out the imports, and the peak memory includes them.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from hypembed import read_graph

LINES = {"numbers, tabs": "{}\t{}\n", "text and weights, commas": "node_{},node_{},{:.4f}\n"}


def write(path, line, edges):
    generator = np.random.default_rng(0)
    with path.open("w") as file:
        for start in range(0, edges, 100_000):
            count = min(100_000, edges - start)
            ends = generator.integers(edges // 10, size=(2, count)).tolist()
            file.writelines(map(line.format, *ends, generator.uniform(1, 9, count).tolist()))


def measure(path):
    start = time.process_time()
    read_graph(path)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("edges", type=float, nargs="+")
    print("| edges | lines | file, MB | CPU seconds | peak memory, MB |\n|---|---|---|---|---|")
    for edges in map(int, parser.parse_args().edges):
        for kind, line in LINES.items():
            context = multiprocessing.get_context("spawn")
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as pool:
                path = Path(folder) / "edges"
                write(path, line, edges)
                seconds, peak = pool.submit(measure, path).result()
                size = path.stat().st_size
            print(f"| {edges:,} | {kind} | {size / 1e6:.0f} | {seconds:.1f} | {peak / 1e6:,.0f} |")


if __name__ == "__main__":
    main()
