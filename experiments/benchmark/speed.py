"""Positives a second on the nouns closure, and on a graph ten times its size."""

import statistics

import numpy as np
from common import engines, in_fresh_process, peak_megabytes, print_header, print_row
from peers import DIMENSION, NEGATIVES, time_gensim, time_geoopt

import hypembed as he

ROUNDS, THREAD_ROUNDS, EPOCHS = 3, 9, 10
BATCH_SIZES, BASELINE_SECONDS = (256, 1024, 4096), 4


def time_fit(path, epochs, copies=1, thinning=True, **options):
    """Positives a second from a random start, and the process's peak memory."""
    if not thinning:
        from hypembed.kernels import layout

        layout.FAINT_SLOPE = 0.0
    graph = side_by_side(he.read_graph(path, directed=True), copies)
    return positives_a_second(graph, epochs, **options), peak_megabytes()


def positives_a_second(graph, epochs, **options):
    fixed = {"negatives": NEGATIVES, "init": "random", "progress": False}
    settings = he.fit(graph, f"H{DIMENSION}", epochs=epochs, **fixed, **options).settings
    return settings["positives"] / settings["seconds"]


def side_by_side(graph, copies):
    if copies == 1:
        return graph
    names = (f"{name}/{copy}" for copy in range(copies) for name in graph.names)
    shifts = graph.node_count * np.arange(copies)[:, None]
    heads, tails = (graph.heads + shifts).ravel(), (graph.tails + shifts).ravel()
    return he.Graph.from_rows(names, heads, tails, directed=True)


def measure_round(path, threads, device):
    def ours(epochs, **options):
        return in_fresh_process(time_fit, path, epochs, **options)[0]

    rates = {
        "geoopt, the baseline": max(
            in_fresh_process(time_geoopt, path, threads, size, BASELINE_SECONDS)
            for size in BATCH_SIZES
        ),
        "compiled": ours(EPOCHS, threads=threads),
        "compiled, with no slope thinned": ours(EPOCHS, threads=threads, thinning=False),
        "torch on the CPU": ours(1, threads=threads, engine="torch"),
    }
    if device != "cpu":
        rates |= {f"{one['engine']} on {device}": ours(EPOCHS, **one) for one in engines(device)}
    return rates


def speed(options):
    """The trainers take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [measure_round(options.nouns, options.threads, options.device) for _ in range(ROUNDS)]
    rounds[-1]["gensim, 10 negatives"] = in_fresh_process(time_gensim, options.nouns)
    print_header("Speed", "trainer", "positives a second", "over the baseline", "range")
    for trainer in rounds[-1]:
        measured = [one for one in rounds if trainer in one]
        ratios = [one[trainer] / one["geoopt, the baseline"] for one in measured]
        print_row(
            trainer,
            f"{statistics.median(one[trainer] for one in measured):,.0f}",
            f"{statistics.median(ratios):.1f}",
            f"{min(ratios):.1f} to {max(ratios):.1f}",
        )
    gains = in_fresh_process(thread_gains, options.nouns, options.threads)
    print(
        f"\n{options.threads} threads over one: {statistics.median(gains):.2f} "
        f"({min(gains):.2f} to {max(gains):.2f})"
    )


def thread_gains(path, threads):
    """Ratios from runs in close succession, since a shared machine's speed drifts."""
    graph = he.read_graph(path, directed=True)
    return [
        positives_a_second(graph, EPOCHS, threads=threads)
        / positives_a_second(graph, EPOCHS, threads=1)
        for _ in range(THREAD_ROUNDS)
    ]


def scale(options):
    print_header("Scale", "engine", "copies of the graph", "peak MB", "nanoseconds a positive")
    for engine in engines(options.device):
        for copies in (1, 10):
            rate, megabytes = in_fresh_process(
                time_fit, options.nouns, 5, copies, threads=options.threads, **engine
            )
            print_row(engine["engine"], copies, f"{megabytes:,.0f}", f"{1e9 / rate:,.0f}")
