"""Does `compare` find the geometry that a graph was drawn from, and none in a random graph?

Each graph has 400 nodes and a mean degree from 10 to 15. It joins the nearest pairs of points that
are spread evenly over a flat disc, the whole sphere or a hyperbolic disc of radius 8, or else it
is Erdős and Rényi's. Each goes through `compare --spaces E2,H2,S2` with its defaults.

Can it also tell curvature from popularity? Graphs from the hyperbolic disc, and from discs of
uneven size in the plane that are joined where they overlap, go through `--spaces H2,E2+pop`.
"""

import harness
import numpy as np

import hypembed as he
from hypembed.comparison.significance import is_ahead
from hypembed.report.figures import new_figure

GEOMETRIES, CONTROL = ["E2", "H2", "S2"], ["H2", "E2+pop"]
# Each kind of graph, with the right answer and the spaces that compete.
SOURCES = {
    "plane": ("E2", GEOMETRIES),
    "hyperbolic disc": ("H2", GEOMETRIES),
    "sphere": ("S2", GEOMETRIES),
    "Erdős–Rényi": ("none", GEOMETRIES),  # noqa: RUF001
    "hyperbolic disc again": ("H2", CONTROL),
    "uneven discs": ("E2+pop", CONTROL),
}
# The sizes of the uneven discs follow Pareto's law, which gives hubs like the hyperbolic disc's.
LEAST_DISC, DISC_TAIL = 0.03, 2.5
HYPERBOLIC_RADIUS = 8


def draw_points(space, count, generator):
    """Evenly by area, which grows as r², cosh r - 1 or 1 - cos r."""
    areas, angles = generator.random(count), generator.uniform(0, 2 * np.pi, count)
    radii = {
        "E": np.sqrt(areas),
        "H": np.arccosh(1 + areas * (np.cosh(HYPERBOLIC_RADIUS) - 1)),
        "S": np.arccos(1 - 2 * areas),
    }[space.factors[0].letter]
    return space.from_tangent(radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1))


def draw_graph(truth, count, generator):
    heads, tails = np.triu_indices(count, 1)
    if truth == "none":
        distances = generator.random(len(heads))
    else:
        space = he.Space(f"{truth.removesuffix('+pop')}@1")
        points = draw_points(space, count, generator)
        distances = space.distance(points[heads], points[tails])
    if truth.endswith("+pop"):
        sizes = LEAST_DISC * (1 + generator.pareto(DISC_TAIL, count))
        distances -= sizes[heads] + sizes[tails]
    joined = np.argsort(distances)[: round(generator.uniform(10, 15) * count / 2)]
    return he.Graph.from_rows(range(count), heads[joined], tails[joined])


def measure(_, task):
    truth, spaces = SOURCES[task["source"]]
    generator = np.random.default_rng([task["draw"], list(SOURCES).index(task["source"])])
    graph = draw_graph(truth, task["nodes"], generator)
    found = he.compare(graph, spaces, threads=1, progress=False, **task["effort"])
    best, degree = found.results[spaces.index(found.best)], found.baselines[0]
    # Rules that look at neighbours see the geometry too. Degree alone does not.
    answer = found.best if is_ahead(best.scores, degree.scores) else "none"
    return {
        "answer": answer,
        "right": answer == truth,
        "tied": " ".join(found.tied),
        **{row.space: row.score for row in found.results},
        "degree": degree.score,
        "best rule": max(row.score for row in found.baselines),
        "outcome": found.outcome,
        "gromov_mean": found.signs.gromov_mean,
    }


def draw_figure(runs):
    figure = new_figure(9, 5.4)
    for axes, (source, draws) in zip(
        figure.subplots(2, 3).flat, runs.groupby("source", sort=False), strict=True
    ):
        columns = [*SOURCES[source][1], "degree", "best rule"]
        ticks = [column.replace(" ", "\n") for column in columns]
        axes.plot(ticks, draws[columns].T, color="C0", alpha=0.45, marker="o", markersize=3)
        axes.set(title=f"{source}: {draws.right.sum()} of {len(draws)} right", ylim=(0, None))
        axes.title.set_fontsize("medium")
    figure.supylabel("MAP of held-out links", fontsize="medium")
    return figure


def main():
    options = harness.parse(harness.parser(__doc__))
    nodes, draws, effort = (100, 1, {"seeds": 3, "epochs": 10}) if options.quick else (400, 10, {})
    tasks = [
        {"source": source, "draw": draw, "nodes": nodes, "effort": effort}
        for draw in range(draws)
        for source in SOURCES
    ]
    runs = harness.run(options, measure, None, tasks, "graphs").drop(columns=["nodes", "effort"])
    harness.write(options, "true-geometry", runs, draw_figure(runs))


if __name__ == "__main__":
    main()
