"""What the engines reach, and in what time."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import product

import numpy as np
from common import engines, in_fresh_process, print_header, print_row
from peers import GENSIM_NEGATIVES, gensim_on_mammals

import hypembed as he
from hypembed.report.figures import new_figure, save_figure

STARTS = ("auto", "random")
MAMMALS_TARGET = 0.927
MAMMALS_EPOCHS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)
# Curvatures sharpen more readily than they relax, so they start on the flat side.
PRODUCTS = {"phds": ("x".join(["H2@4"] * 5), 0.0357), "grid": ("H5@4xS5", 0.0323)}


def timed(function, *arguments, **options):
    began = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - began


def warm_up(engine):
    """Import and compile, which are measured apart."""
    he.fit("karate", "H2", epochs=1, progress=False, **engine)


def check(options):
    """Each other engine against the compiled one, on one given tuple and on a whole run."""
    print_header("Agreement", "engine", "largest difference after a step", "MAP", "compiled MAP")
    pairs = [("a", "b"), ("a", "c"), ("a", "c"), ("c", "b")]
    edge = he.Graph.from_rows("abc", [0], [1], directed=True)
    start = he.Space("H2xS2").from_tangent(np.random.default_rng(0).normal(size=(3, 4)))

    def measure(**engine):
        step = he.fit(edge, "H2xS2", samples=[pairs], init=start, epochs=1, **engine)
        return step.points, he.evaluate(he.fit("mammals", "H5", **engine), "mammals").map

    expected_points, expected_map = measure()
    for engine in engines(options.device) if options.device != "cpu" else [{"engine": "torch"}]:
        points, score = measure(**engine)
        difference = np.abs(points - expected_points).max()
        print_row(engine["engine"], f"{difference:.0e}", f"{score:.3f}", f"{expected_map:.3f}")
        if difference > 1e-9 or abs(score - expected_map) > 0.02:
            sys.exit(f"the {engine['engine']} engine disagrees with the compiled one")


def nouns(options):
    """Each point of the curve is a whole run, since the rate's schedule depends on its length."""
    graph, curves = he.read_graph(options.nouns, directed=True), {}
    columns = "engine", "start", "epochs", "seconds", "mean rank", "MAP", "seconds to score"
    print_header("Nouns in H10", *columns)
    for engine, init, epochs in product(engines(options.device), STARTS, options.epochs):
        warm_up(engine)
        shared = {"threads": options.threads, "progress": False}
        model, seconds = timed(he.fit, graph, "H10", init=init, epochs=epochs, **shared, **engine)
        scores, scoring = timed(he.evaluate, model, graph, **shared)
        labels = engine["engine"], model.settings["init"]
        figures = f"{seconds:.1f}", f"{scores.mean_rank:,.1f}", f"{scores.map:.3f}"
        print_row(*labels, epochs, *figures, f"{scoring:.0f}")
        if epochs:
            curves.setdefault(labels, []).append((seconds, scores.map))
    if options.figure:
        draw_curves(curves, options.figure)


def draw_curves(curves, path):
    figure = new_figure(6.4, 3.6)
    axes = figure.subplots()
    for (engine, start), points in curves.items():
        axes.semilogx(*zip(*points, strict=True), marker="o", label=f"{engine}, {start} start")
    for year, published, style in ((2017, 0.851, ":"), (2018, 0.928, "--")):
        axes.axhline(published, color="grey", linestyle=style, label=f"Nickel and Kiela {year}")
    axes.set(xlabel="seconds, with the start", ylabel="MAP", title="WordNet's nouns in H10")
    axes.legend(loc="lower right")
    save_figure(figure, path)


def mammals(options):
    graph = he.read_graph("mammals")
    baseline, score = in_fresh_process(gensim_on_mammals, 5, 50)
    print_header(
        "Mammals in H5", "trainer", "start", "epochs", "seconds", "MAP", "gensim's time over this"
    )
    print_row("gensim", "random", 50, f"{baseline:.1f}", f"{score:.3f}", 1)
    for engine, init in product(engines(options.device), STARTS):
        warm_up(engine)
        fixed = {"init": init, "negatives": GENSIM_NEGATIVES, "threads": 1, "progress": False}
        for epochs in (0, *MAMMALS_EPOCHS):
            model, seconds = timed(he.fit, graph, "H5", epochs=epochs, **fixed, **engine)
            score = he.evaluate(model, graph).map
            is_last = score >= MAMMALS_TARGET or epochs == MAMMALS_EPOCHS[-1]
            if is_last or not epochs:
                figures = (
                    f"{seconds:.3f}",
                    f"{score:.3f}",
                    f"{baseline / seconds:,.0f}" if epochs else "-",
                )
                print_row(engine["engine"], model.settings["init"], epochs, *figures)
            if is_last:
                break
    first, later = start_up_seconds()
    print(f"\nImport and compilation: {first:.1f} s the first time, and {later:.1f} s after that.")


def start_up_seconds():
    command = [sys.executable, "-c", "import hypembed; hypembed.fit('karate', 'H5', epochs=1)"]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        return [timed(subprocess.run, command, env=environment, check=True)[1] for _ in range(2)]


def distortion(options):
    columns = "graph", "engine", "start", "seconds", "distortion", "published", "MAP", "scales"
    print_header("Distortion", *columns)
    for (name, (space, published)), engine in product(PRODUCTS.items(), engines(options.device)):
        graph = he.read_graph(getattr(options, name))
        fixed = {"loss": "distortion", "learn_curvature": True, "threads": 1, "progress": False}
        for init in STARTS:
            model, seconds = timed(he.fit, graph, space, init=init, **fixed, **engine)
            print_row(
                name,
                engine["engine"],
                model.settings["init"],
                f"{seconds:.0f}",
                f"{he.distortion(model, graph, scale=1).mean:.4f}",
                published,
                f"{he.evaluate(model, graph).map:.3f}",
                ", ".join(f"{factor.scale:.2g}" for factor in model.space.factors),
            )
