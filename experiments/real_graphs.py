"""Which model suits real graphs, with few numbers a node and many? Does any beat a simple rule?

Each graph goes through `compare`, over flat and hyperbolic space, each with popularity and without,
and the inner product.
"""

from pathlib import Path

import harness
import pandas as pd

import hypembed as he
from hypembed.cli.output import say
from hypembed.comparison.entries import equal_spaces, growing_spaces
from hypembed.report.charts import draw_quality
from hypembed.report.figures import new_figure

SIZES = (2, 5, 10, 32)
PANELS_ACROSS = 3


def spaces_of(size):
    """With two numbers, H1+pop is E1+pop again, and an inner product has no room."""
    return dict.fromkeys([*equal_spaces(size), *(growing_spaces(size) if size > 2 else ())])


def measure(graph, options):
    sizes, effort = options.sizes, {"seeds": options.seeds}
    if options.quick:
        sizes, effort = SIZES[:2], {"seeds": 2, "epochs": 3, "tuning_runs": 2}
    spaces = [space for size in sizes for space in spaces_of(size)]
    place = {"threads": options.threads, "cluster": options.cluster, "store": options.store}
    return he.compare(graph, spaces, protocol=options.protocol, curves=0, **place, **effort)


def rows(name, found):
    scored = {row.space: row for row in found.results}
    for label, row in (scored | {row.baseline: row for row in found.baselines}).items():
        yield {
            "graph": name,
            "protocol": found.protocol,
            "outcome": found.outcome,
            "cause": found.cause,
            "space": label,
            "score": row.score,
            "deviation": row.deviation,
            "tied": label in found.tied,
            "best": label == found.best,
            "above_baselines": label in found.above_baselines,
        }


def draw_figure(findings):
    across = min(len(findings), PANELS_ACROSS)
    down = -(-len(findings) // across)
    figure, legend = new_figure(3.3 * max(across, 2), 2.7 * down + 0.4), {}
    for place, (name, found) in enumerate(findings.items(), 1):
        axes = figure.add_subplot(down, across, place)
        draw_quality(axes, found)
        axes.set_title(f"{Path(name).stem} ({found.protocol})", fontsize="medium", parse_math=False)
        legend |= dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=6, frameon=False)
    return figure


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("graphs", nargs="*", default=["mammals"], help="paths or built-in names")
    flags.add_argument("--directed", action="store_const", const=True, help="read them so")
    flags.add_argument("--protocol", help="by default links, or samples where links cannot be")
    flags.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="the numbers a node")
    flags.add_argument("--seeds", type=int, help="by default as many as compare takes")
    options = harness.parse(flags)
    try:
        graphs = {name: he.read_graph(name, directed=options.directed) for name in options.graphs}
        findings = {name: measure(graph, options) for name, graph in graphs.items()}
    except he.InputError as error:
        flags.error(str(error))
    table = pd.DataFrame([row for name, found in findings.items() for row in rows(name, found)])
    harness.write(options, "real-graphs", table, draw_figure(findings))
    for name, found in findings.items():
        say("")
        say(f"{name}: {found.verdict} {found.signs}")


if __name__ == "__main__":
    main()
