"""CPU seconds and peak memory that reading an edge list or a taxonomy dump takes.

    python experiments/benchmark_reading.py 1e6 1e7 --taxonomy 2.5e6

An edge list has so many uniformly random edges among a tenth as many nodes. The taxonomy is a
random tree in NCBI's nodes.dmp, with all 13 columns, beside a names.dmp with 1.5 names a taxon.
Each is read by a process of its own. The seconds leave out the imports; the memory includes them.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from hypembed import read_graph

LINES = {"numbers, tabs": "{}\t{}\n", "text and weights, commas": "node_{},node_{},{:.4f}\n"}


def write_taxonomy(folder, taxa):
    generator = np.random.default_rng(0)
    ids = 1 + np.sort(generator.choice(3 * taxa // 2, taxa, replace=False))
    parents = ids[(generator.random(taxa) * np.arange(taxa)).astype(int)]
    with (folder / "nodes.dmp").open("w") as nodes, (folder / "names.dmp").open("w") as names:
        for taxon, parent in zip(ids, parents, strict=True):
            nodes.write(dump_row(taxon, parent, "species", "AB", 0, 1, 11, 1, 0, 1, 1, 0, "known"))
            names.write(dump_row(taxon, f"Genus species strain {taxon}", "", "scientific name"))
            if taxon % 2:
                names.write(dump_row(taxon, f"Genus species Author, {taxon}", "", "authority"))
    return folder / "nodes.dmp"


def dump_row(*fields):
    return "\t|\t".join(map(str, fields)) + "\t|\n"


def write_edges(folder, edges, line):
    path = folder / "edges"
    generator = np.random.default_rng(0)
    with path.open("w") as file:
        for start in range(0, edges, 100_000):
            count = min(100_000, edges - start)
            ends = generator.integers(edges // 10, size=(2, count)).tolist()
            file.writelines(map(line.format, *ends, generator.uniform(1, 9, count).tolist()))
    return path


def measure(path):
    start = time.process_time()
    read_graph(path)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def report(edges, kind, write):
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as pool:
        seconds, peak = pool.submit(measure, write(Path(folder), edges)).result()
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
    print(f"| {edges:,} | {kind} | {size / 1e6:.0f} | {seconds:.1f} | {peak / 1e6:,.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("edges", type=float, nargs="*")
    parser.add_argument("--taxonomy", type=float, metavar="TAXA")
    arguments = parser.parse_args()
    print("| edges | lines | file, MB | CPU seconds | peak memory, MB |\n|---|---|---|---|---|")
    for edges in map(int, arguments.edges):
        for kind, line in LINES.items():
            report(edges, kind, partial(write_edges, line=line))
    if arguments.taxonomy:
        report(int(arguments.taxonomy), "a taxonomy dump with its names", write_taxonomy)


if __name__ == "__main__":
    main()
