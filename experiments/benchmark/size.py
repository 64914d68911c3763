"""The peak memory and the CPU time of `hypembed embed` on large graphs, from a file to a model.

    python experiments/benchmark/size.py FOLDER --crawl cnr-2000.npz --taxonomy ncbi.npz --edges 1e8

The crawl is a SciPy matrix, and the taxonomy has the arrays `child` and `parent`. Each is first
written to FOLDER as a text edge list, as is a generated graph with ten edges a node.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_fresh_process, print_header, print_row
from scipy import sparse

EDGES_PER_NODE, EDGES_PER_PIECE = 10, 2_000_000


def crawl(path):
    yield sparse.load_npz(path).nonzero()


def taxonomy(path):
    with np.load(path) as arrays:
        yield arrays["child"], arrays["parent"]


def generated(edges):
    """Nodes on a ring, with links of all lengths from 1 to the whole way round, in random order."""
    generator, nodes = np.random.default_rng(0), edges // EDGES_PER_NODE
    names = generator.permutation(nodes)
    for done in range(0, edges, EDGES_PER_PIECE):
        heads = generator.integers(nodes, size=min(EDGES_PER_PIECE, edges - done))
        hops = (nodes ** generator.uniform(0.3, 1, len(heads))).astype(int)
        yield names[heads], names[(heads + hops) % nodes]


def write_edges(path, pieces, source):
    partial = path.with_suffix(".partial")
    with partial.open("w") as file:
        for ends in pieces(source):
            pd.DataFrame(np.stack(ends, axis=1)).to_csv(file, sep=" ", header=False, index=False)
    partial.rename(path)


def embed(path, *flags):
    """The command's facts, and what the system counted for its process."""
    command = [sys.executable, "-m", "hypembed", "embed", path, *flags, "--quiet", "--json"]
    command += ["--out", path.with_suffix(".npz")]
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE)
    with process.stdout:
        output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"embed failed on {path}")
    return json.loads(output), usage


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="for the edge lists, which are kept, and models")
    parser.add_argument("--crawl", type=Path)
    parser.add_argument("--taxonomy", type=Path)
    parser.add_argument("--taxonomy-epochs", type=int, default=1)
    parser.add_argument("--edges", type=lambda text: int(float(text)), help="to generate")
    parser.add_argument("--space", default="E15+pop", help="for the generated graph")
    parser.add_argument("--negatives", type=int, default=5)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    cases = [
        ("crawl", crawl, options.crawl, "E127+pop", 1, []),
        ("taxonomy", taxonomy, options.taxonomy, "E9+pop", options.taxonomy_epochs, ["--closure"]),
        (f"generated-{options.edges}", generated, options.edges, options.space, 1, []),
    ]
    options.folder.mkdir(parents=True, exist_ok=True)
    columns = "space", "epochs", "peak GB", "CPU s", "s of training", "MAP"
    print_header("From a file to a model", "graph", *columns)
    for name, pieces, source, space, epochs, flags in cases:
        if source is None:
            continue
        path = options.folder / f"{name}.edges"
        if not path.exists():
            # A child's peak starts from its parent's, so this process must stay small.
            in_fresh_process(write_edges, path, pieces, source)
        flags += ["--space", space, "--epochs", epochs, "--negatives", options.negatives]
        facts, usage = embed(path, *flags, "--threads", options.threads)
        peak, seconds = usage.ru_maxrss * 1024 / 1e9, usage.ru_utime + usage.ru_stime
        score = f"{facts['map']:.3f} ± {facts['map_error']:.3f}"
        print_row(
            name, space, epochs, f"{peak:.2f}", f"{seconds:.0f}", f"{facts['seconds']:.0f}", score
        )


if __name__ == "__main__":
    main()
