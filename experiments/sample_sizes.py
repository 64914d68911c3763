"""How many samples does training need on real graphs, and how many can be proved to suffice?

Each graph and space goes through `measure_samples` and `sample_complexity`, with their defaults.
Both speak of the learner that recovers the graph and then trains on it. Weights are left out,
since that learner's guarantee does not cover them.
"""

import math
from pathlib import Path

import harness
import pandas as pd

import hypembed as he
from hypembed.report.figures import new_figure

SPACES = "H5,E5,E4+pop"
EXCESS = 0.05


def measure(graph, space, options):
    target, effort = {"excess": EXCESS}, {}
    if options.positives:
        effort["epochs"] = math.ceil(options.positives / len(graph.tails))
    if options.quick:
        target, effort = {"excess": 0.3, "delta": 0.5, "negatives": 5}, {"epochs": 20}
    place = {"threads": options.threads, "cluster": options.cluster, "store": options.store}
    found = he.measure_samples(graph, space, **target, **effort, **place)
    proved = he.sample_complexity(graph, space, **target)
    return {
        "space": space,
        "measured": found.samples,
        "too_few": found.too_few,
        "proved": proved.samples["graph_recovery"],
        "proved_for_minimiser": float(proved.samples["covering"]),
        "level": found.level,
        "confirming_runs": found.runs,
        "all_runs": found.total_runs,
        "seconds": found.seconds,
    }


def draw_figure(table):
    figure = new_figure(8, 1.2 + 0.28 * len(table))
    axes, rows = figure.subplots(), (table.graph + ", " + table.space).tolist()
    for column, marker in (("too_few", "x"), ("measured", "o"), ("proved", "s")):
        axes.plot(table[column], rows, marker, label=column.replace("_", " "))
    axes.set(xscale="log", xlabel=f"samples that bring the risk within {EXCESS} of its level")
    axes.set_xlim(right=2 * table.proved.max())
    axes.tick_params(which="minor", labelbottom=False)
    axes.invert_yaxis()
    figure.legend(loc="outside right center", frameon=False)
    return figure


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("graphs", nargs="*", default=["mammals"], help="files or built-in names")
    flags.add_argument("--spaces", default=SPACES, help="joined by commas")
    flags.add_argument("--positives", type=float, help="steps in a run: about 2e6 by default")
    options = harness.parse(flags)
    table = pd.DataFrame(
        {"graph": Path(source).stem}
        | measure(he.read_graph(source, weights="ignore"), space, options)
        for source in options.graphs
        for space in options.spaces.split(",")
    )
    harness.write(options, "sample-sizes", table, draw_figure(table))


if __name__ == "__main__":
    main()
