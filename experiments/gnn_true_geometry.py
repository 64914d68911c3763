"""Does `compare` with features name the geometry that a graph came from, and none for noise?

Each graph has 300 nodes, spread evenly over a flat disc or a hyperbolic disc of radius 8. The
nearest pairs are joined, for a mean degree of 10. A node's features are its distances to 16 further
points, standardised, with noise of standard deviation 0.05. For noise, features and distances are
drawn independently of each other.

Each goes through `compare --spaces mlp/E2,mlp/H2` with five seeds, 150 steps and no tuning. The
verdict names hyperbolic space if that model is its best and curvature is shown to add, and flat
space if that model is its best and curvature is not.
"""

import harness
import numpy as np
from true_geometry import draw_points

import hypembed as he
from hypembed.readers import with_attributes
from hypembed.report.figures import new_figure

TRUTHS = ("E2", "H2", "none")
SPACES = ["mlp/E2", "mlp/H2"]
MEAN_DEGREE = 10
LANDMARKS = 16
NOISE = 0.05


def draw_graph(truth, count, generator):
    heads, tails = np.triu_indices(count, 1)
    if truth == "none":
        distances, features = generator.random(len(heads)), generator.random((count, LANDMARKS))
    else:
        space = he.Space(f"{truth}@1")
        points, landmarks = (draw_points(space, size, generator) for size in (count, LANDMARKS))
        distances = space.distance(points[heads], points[tails])
        features = np.asarray(space.distance(points[:, None], landmarks[None]))
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    features += NOISE * generator.standard_normal(features.shape)
    joined = np.argsort(distances)[: MEAN_DEGREE * count // 2]
    graph = he.Graph.from_rows(range(count), heads[joined], tails[joined])
    return with_attributes(graph, features)


def named(found):
    if not found.beats_guessing:
        return "none"
    answers = {("mlp/E2", False): "E2", ("mlp/H2", True): "H2"}
    return answers.get((found.best, found.curvature_adds == "yes"), "unclear")


def measure(_, task):
    generator = np.random.default_rng([task["draw"], TRUTHS.index(task["truth"])])
    graph = draw_graph(task["truth"], task["nodes"], generator)
    found = he.compare(
        graph, SPACES, tuning_runs=0, curves=0, threads=1, progress=False, **task["effort"]
    )
    return {
        "answer": named(found),
        "right": named(found) == task["truth"],
        "best": found.best,
        "curvature_adds": found.curvature_adds,
        **{row.space: row.score for row in found.results},
        "degree": found.baselines[0].score,
        "best rule": max(row.score for row in found.baselines),
    }


def draw_figure(runs):
    figure, columns = new_figure(9, 3), [*SPACES, "degree", "best rule"]
    for axes, (truth, draws) in zip(figure.subplots(1, 3), runs.groupby("truth"), strict=True):
        axes.plot(columns, draws[columns].T, color="C0", alpha=0.45, marker="o", markersize=3)
        axes.set(title=f"{truth}: {draws.right.sum()} of {len(draws)} right", ylim=(0, None))
    figure.supylabel("MAP of held-out links", fontsize="medium")
    return figure


def main():
    options = harness.parse(harness.parser(__doc__))
    nodes, draws, effort = (300, 10, {"steps": 150})
    if options.quick:
        nodes, draws, effort = 60, 1, {"seeds": 2, "steps": 2}
    tasks = [
        {"truth": truth, "draw": draw, "nodes": nodes, "effort": effort}
        for draw in range(draws)
        for truth in TRUTHS
    ]
    runs = harness.run(options, measure, None, tasks, "graphs").drop(columns=["nodes", "effort"])
    harness.write(options, "gnn-true-geometry", runs, draw_figure(runs))


if __name__ == "__main__":
    main()
