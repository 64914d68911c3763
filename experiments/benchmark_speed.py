"""Positives a second of the compiled engine beside a geoopt training loop, in one run.

    python experiments/wordnet_closure.py /usr/share/wordnet entity.n.01 nouns.tsv.gz
    python experiments/benchmark_speed.py nouns.tsv.gz

Both train H10 in float64 with the softmax loss and 50 negatives, from a random start. Each
measurement has a process of its own, and the trainers take turns, so that a slow spell of the
machine falls on both. The baseline is given the best of three batch sizes.
"""

import argparse
import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import hypembed as he

DIMENSION, NEGATIVES = 10, 50
BATCH_SIZES = (256, 1024, 4096)


def time_hypembed(path, threads, epochs):
    graph = he.read_graph(path, directed=True)
    options = {"negatives": NEGATIVES, "threads": threads, "epochs": epochs, "init": "random"}
    settings = he.fit(graph, f"H{DIMENSION}", **options, progress=False).settings
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return settings["positives"] / settings["seconds"], peak_megabytes


def time_geoopt(path, threads, batch_size, seconds):
    """Sparse look-up, unfiltered uniform negatives and `SparseRiemannianSGD`."""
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


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("graph", help="a directed edge list, such as WordNet's nouns closure")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=10, help="of hypembed, in each round")
    parser.add_argument("--seconds", type=float, default=6, help="of geoopt, for each batch size")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    ratios = []
    print("round  hypembed/s  peak MB  geoopt/s  batch  ratio")
    for number in range(1, options.rounds + 1):
        common = options.graph, options.threads
        ours, megabytes = in_fresh_process(time_hypembed, *common, options.epochs)
        baseline, batch_size = max(
            (in_fresh_process(time_geoopt, *common, size, options.seconds), size)
            for size in BATCH_SIZES
        )
        ratios.append(ours / baseline)
        print(
            f"{number:5} {ours:11,.0f} {megabytes:8,.0f} {baseline:9,.0f} "
            f"{batch_size:6} {ratios[-1]:6.1f}"
        )
    print(f"median ratio {statistics.median(ratios):.1f}")


if __name__ == "__main__":
    main()
