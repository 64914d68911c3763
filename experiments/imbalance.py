"""The variance statistic nu and the generalization gap, from a regular graph to a star.

python experiments/imbalance.py --out results
"""

from itertools import product

import gaps
import harness
import networkx as nx

import hypembed as he
from hypembed.report.figures import new_figure

NODES = 128
LAWS, SPACES = ("noisy", "skipgram"), ("E2", "H2")
PROBLEM = {"radius": 4, "loss": "ramp", "threshold": 6.5}
SAMPLING = {"noise": 1e-4, "negatives": 1, "samples": 10_000}
# The hub's degrees, the seeds, and the effort of each run.
FULL = (2, 4, 8, 16, 32, 64, NODES - 1), 5, {"epochs": 1000, "passes": 40}
QUICK = (2, NODES - 1), 1, {"epochs": 10, "passes": 2}


def ring_with_hub(degree):
    """A ring, of which one node also has leaves. At the greatest degree the ring is one edge."""
    ring = 2 if degree == NODES - 1 else NODES + 2 - degree
    graph = nx.cycle_graph(ring)
    graph.add_edges_from((0, leaf) for leaf in range(ring, NODES))
    return graph


def measure(_, task):
    graph = ring_with_hub(task["degree"])
    problem = he.Problem(graph, task["space"], law=task["law"], **PROBLEM, **SAMPLING)
    nu = he.bounds.nu(problem)
    drawn = he.bounds.rademacher(problem, trials=2, seed=task["seed"], progress=False)
    return gaps.measure(problem, task["seed"], task["epochs"], task["passes"]) | {
        "nu_positive": nu.positive,
        "nu_negative": nu.negative,
        "rademacher": 2 * (drawn.positive.estimate + drawn.negative.estimate),
    }


def draw(table):
    figure = new_figure(9.4, 5.2)
    panels = figure.subplots(2, 3, sharex=True)
    for row, law in zip(panels, LAWS, strict=True):
        for axes, space, style in zip(row[1:], SPACES, ("-", ":"), strict=True):
            rows = table[(table.law == law) & (table.space == space)]
            row[0].loglog(rows.degree, rows.nu_positive, f"k{style}", label=f"positive, {space}")
            row[0].loglog(rows.degree, rows.nu_negative, f"C9{style}", label=f"negative, {space}")
            gaps.draw(axes, rows, "degree")
            axes.set(title=f"gap in {space}, {law} law", ylim=(1e-3, 1e5))
        row[0].set(title=f"nu, {law} law", ylim=(2e-3, 4))
    for axes in panels[1]:
        axes.set_xlabel("degree of the hub")
    lines = [line for axes in panels[0, :2] for line in axes.get_lines()]
    figure.legend(handles=lines, loc="outside right center", frameon=False)
    return figure


def main():
    options = harness.parse(harness.parser(__doc__))
    degrees, seeds, effort = QUICK if options.quick else FULL
    tasks = [
        {"law": law, "space": space, "degree": degree, "seed": seed} | effort
        for law, space, degree, seed in product(LAWS, SPACES, degrees, range(seeds))
    ]
    runs = harness.run(options, measure, None, tasks, "gaps")
    keys = ["law", "space", "degree"]
    statistics = runs.groupby(keys, sort=False)[["nu_positive", "nu_negative", "rademacher"]].mean()
    table = statistics.reset_index().merge(gaps.summary(runs, keys))
    harness.write(options, "imbalance", table, draw(table))


if __name__ == "__main__":
    main()
