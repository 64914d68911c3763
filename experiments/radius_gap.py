"""The generalization gap against the radius, in the plane and in H2, beside the bounds on it.

python experiments/radius_gap.py --out results
"""

from itertools import product

import gaps
import harness

import hypembed as he
from hypembed.report.figures import new_figure

SPACES, LOSSES = ("E2", "H2"), ("ramp", "hinge")
SAMPLING = {"threshold": 6.5, "noise": 1e-4, "samples": 10_000}
# The radii, the seeds, and the effort of each run.
FULL = (1.5, 2, 3, 4, 6, 10, 16, 24), 5, {"epochs": 1000, "passes": 40}
QUICK = (2, 16), 1, {"epochs": 10, "passes": 2}


def measure(graph, task):
    problem = he.Problem(graph, task["space"], radius=task["radius"], loss=task["loss"], **SAMPLING)
    return gaps.measure(problem, task["seed"], task["epochs"], task["passes"])


def draw(table):
    figure = new_figure(8, 5.2)
    panels = figure.subplots(2, 2, sharex=True, sharey="row")
    for axes, (loss, space) in zip(panels.flat, product(LOSSES, SPACES), strict=True):
        gaps.draw(axes, table[(table.loss == loss) & (table.space == space)], "radius")
        axes.set(title=f"{space}, {loss} loss", ylim=(3e-3, 1e5) if loss == "ramp" else (3e-2, 1e6))
        axes.set(xlabel="radius R", ylabel="risk minus training loss")
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def main():
    options = harness.parse(harness.parser(__doc__))
    radii, seeds, effort = QUICK if options.quick else FULL
    tasks = [
        {"loss": loss, "space": space, "radius": radius, "seed": seed} | effort
        for loss, space, radius, seed in product(LOSSES, SPACES, radii, range(seeds))
    ]
    runs = harness.run(options, measure, he.read_graph("tree:5,3"), tasks, "gaps")
    table = gaps.summary(runs, ["loss", "space", "radius"])
    harness.write(options, "radius-gap", table, draw(table))


if __name__ == "__main__":
    main()
