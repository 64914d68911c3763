"""The stages of `card.py`. Each is given torch's device, which is the CPU in a rehearsal."""

import sys
import time
import traceback
import warnings
from importlib.metadata import version

import numpy as np
from common import print_header, print_row

import hypembed as he
from hypembed.training.options import resolve_training
from hypembed.training.resources import needed_device_bytes

NOUNS, SECONDS_PER_TIMING = 82_115, 2.0
LIBRARIES = "torch", "numpy", "numba", "numba-cuda", "cuda-core", "cuda-bindings", "cuda-toolkit"
NETWORKS = ("mlp/I16", "gcn/E15+pop", "hgcn/H16", "hgcn/H8xS8")
MODELS = "gcn", "gcnii", "sgc", "appnp", "gprgnn", "gat"


def versions(device):
    import torch
    from numba import cuda

    from hypembed.training.gpu.device import free_bytes

    print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
    if not cuda.is_available():
        sys.exit("numba finds no GPU: install an NVIDIA driver, or add --rehearse")
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no GPU: install a CUDA build of it")
    card, free = cuda.gpus[0], free_bytes("cuda")
    capability = ".".join(map(str, card.compute_capability))
    print(f"{card.name}, compute capability {capability}, {free / 1e9:.0f} GB free")
    return True


def agreement(device):
    """Whole runs, whose scores must be near the compiled engine's."""
    print_header("Agreement", "run", "engine", "score", "on the compiled engine", "agrees")
    mammals, tree = he.read_graph("mammals"), he.read_graph("tree:3,4")

    def mean_precision(engine):
        model = he.fit(mammals, "H5", negatives=10, epochs=100, **engine)
        return he.evaluate(model, mammals).map

    def distortion(engine):
        model = he.fit(tree, "H3", loss="distortion", epochs=100, **engine)
        return he.distortion(model, tree).mean

    def compare(name, score, engine, expected):
        found = score(engine)
        agrees = abs(found - expected) < 0.02
        # The stand-in driver runs no kernel, so a rehearsal shows that this check can fail.
        must_agree = device != "cpu" or engine["engine"] == "torch"
        verdict = "yes" if agrees else "NO" if must_agree else "no, since no kernel ran"
        print_row(name, engine["engine"], f"{found:.3f}", f"{expected:.3f}", verdict)
        return agrees == must_agree

    results = []
    for name, score in {
        "MAP on mammals": mean_precision,
        "a tree's distortion": distortion,
    }.items():
        expected = score({"engine": "compiled"})
        results += [attempt(compare, name, score, one, expected) for one in gpu_engines(device)]
    return all(results)


def speed(device):
    """On a hierarchy of the size of WordNet's nouns, and on a tree whose paths are all kept."""
    large = hierarchy(3000 if device == "cpu" else NOUNS)
    small = "tree:3,5" if device == "cpu" else "tree:3,7"
    problems = {
        "H10, 50 negatives": he.Problem(large, "H10"),
        "E128, 3 negatives": he.Problem(large, "E128", negatives=3),
        "H10, distortion loss": he.Problem(small, "H10", loss="distortion"),
    }
    columns = "nodes", "engine", "positives a second", "over one core", "MB estimated", "MB taken"
    print_header("Speed", "problem", *columns)

    def measure(name, problem, engine, one_core):
        import torch

        # The fused engine's memory is not torch's. Tests hold its estimate to the driver's count.
        counted = engine == {"engine": "torch", "device": "cuda"}
        if counted:
            torch.cuda.reset_peak_memory_stats()
        rate = positives_a_second(problem, engine, device)
        estimate = needed_device_bytes(problem, resolve_training(problem, engine))
        taken = f"{torch.cuda.max_memory_allocated() / 1e6:,.0f}" if counted else ""
        cells = f"{rate:,.0f}", f"{rate / one_core:.2f}", f"{estimate / 1e6:,.0f}", taken
        stood_in = device == "cpu" and engine["engine"] == "cuda"
        label = "cuda, with no kernel run" if stood_in else engine["engine"]
        print_row(name, problem.graph.node_count, label, *cells)
        return True

    results = []
    for name, problem in problems.items():
        one_core = positives_a_second(problem, {"engine": "compiled", "threads": 1}, device)
        print_row(name, problem.graph.node_count, "compiled", f"{one_core:,.0f}", 1, "", "")
        results += [attempt(measure, name, problem, one, one_core) for one in gpu_engines(device)]
    return all(results)


def positives_a_second(problem, engine, device):
    """From a run of about `SECONDS_PER_TIMING`. Shorter ones warm up, and find its length."""
    epochs, wanted = 1, SECONDS_PER_TIMING / (10 if device == "cpu" else 1)
    for _ in range(3):
        settings = he.fit(problem, init="random", epochs=epochs, **engine).settings
        if settings["seconds"] > wanted / 2 and (epochs > 1 or engine["engine"] == "compiled"):
            break
        epochs = max(2, round(epochs * min(wanted / settings["seconds"], 100)))
    return settings["positives"] / settings["seconds"]


def hierarchy(nodes):
    """A random tree, with an edge from each node to each of its ancestors."""
    parents = (np.random.default_rng(0).random(nodes) * np.arange(nodes)).astype(int)
    heads, tails = [np.arange(1, nodes)], [parents[1:]]
    while (below_root := tails[-1] > 0).any():
        heads.append(heads[-1][below_root])
        tails.append(parents[tails[-1][below_root]])
    edges = np.concatenate(heads), np.concatenate(tails)
    return he.Graph.from_rows(range(nodes), *edges, directed=True)


def gnn(device):
    return compare_networks("GNNs", MODELS, device)


def networks(device):
    return compare_networks("Networks in a space", NETWORKS, device)


def compare_networks(title, models, device):
    """Each network, from the same weights and on the same batches, on the CPU and the device."""
    from hypembed import gnn

    data, steps = gnn.load_data(f"blocks:{500 if device == 'cpu' else 10_000},4"), 10
    split = gnn.NodeSplit.draw(data.labels)
    columns = "ms a step", "on the CPU", "test loss", "on the CPU", "agrees"
    print_header(f"{title} on {data.node_count:,} nodes", "model", *columns)

    def train(model, where, steps):
        began = time.perf_counter()
        # It ends by copying its predictions to the host, so the card's work is timed too.
        run = gnn.train(data, model, split, gnn.Adam(steps=steps), device=where, progress=False)
        return 1e3 * (time.perf_counter() - began) / steps, run.history.test_loss

    def compare(model):
        train(model, device, 1)
        (ours, losses), (theirs, expected) = (train(model, one, steps) for one in (device, "cpu"))
        # Ten steps change the loss little, so it is the change that must agree.
        agrees = abs(losses[-1] - expected[-1]) < 1e-5 + 0.05 * abs(expected[-1] - expected[0])
        cells = f"{ours:.1f}", f"{theirs:.1f}", f"{losses[-1]:.5f}", f"{expected[-1]:.5f}"
        print_row(model, *cells, "yes" if agrees else "NO")
        return agrees

    results = [attempt(compare, model) for model in models]
    return all(results)


def gpu_engines(device):
    return {"engine": "cuda", "device": "cuda"}, {"engine": "torch", "device": device}


def attempt(check, *arguments):
    """Whether a check passes. An error in one leaves the others to run."""
    try:
        return check(*arguments)
    except Exception:
        traceback.print_exc()
        return False


if __name__ == "__main__":
    warnings.simplefilter("ignore", he.HypembedWarning)  # most runs are too small for a GPU
    stages = {stage.__name__: stage for stage in (versions, agreement, speed, gnn, networks)}
    sys.exit(not stages[sys.argv[1]](sys.argv[2]))
