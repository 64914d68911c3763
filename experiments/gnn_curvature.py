"""Does curvature help a GNN?

Each graph goes through `compare` with its default entries, in which flat and hyperbolic networks
meet at 16 numbers a node. Classes train on 22.5% of the nodes and tune on 7.5%. Links train on 85%
of the edges and tune on 5%.

A graph is a name such as cora, or the stem of three files: STEM.edges.gz, STEM.features.npz and
STEM.labels.npy.
"""

import json
import time
from pathlib import Path

import harness
import numpy as np
import pandas as pd

import hypembed as he
from hypembed.report.figures import new_figure

HELD_OUT = {"classes": 0.7, "links": 0.1}
FAMILIES = ("mlp", "gcn")


def read(stem):
    if not Path(f"{stem}.edges.gz").exists():
        return he.read_graph(stem)
    return he.read_graph(
        f"{stem}.edges.gz", features=f"{stem}.features.npz", labels=f"{stem}.labels.npy"
    )


def measure(_, task):
    graph, protocol = read(task["source"]), task["protocol"]
    began = time.process_time()
    found = he.compare(
        graph,
        protocol=protocol,
        held_out=HELD_OUT[protocol],
        threads=1,
        progress=False,
        **task["effort"],
    )
    answers = ("winner", "graph_adds", "features_add", "curvature_adds", "verdict")
    row = {key: found[key] for key in answers} | {"cpu_seconds": time.process_time() - began}
    for family in FAMILIES:
        gain = found.gains[f"curvature in {family}"]
        least, most = gain.lead or (np.nan, np.nan)
        row |= {f"{family} lead": gain.score - gain.rival_score}
        row |= {f"{family} least": least, f"{family} most": most}
    return row | {"scores": found.to_pandas().to_json(orient="records")}


def scores_of(runs):
    """A row for each model and rule of each run."""
    return pd.DataFrame(
        {"graph": run.graph, "protocol": run.protocol, **row}
        for run in runs.itertuples()
        for row in json.loads(run.scores)
    )


def draw_figure(runs):
    figure = new_figure(7, 1.5 + 0.45 * len(runs))
    axes, places = figure.subplots(), np.arange(len(runs))
    for shift, family in zip((-0.12, 0.12), FAMILIES, strict=True):
        [dots] = axes.plot(runs[f"{family} lead"], places + shift, "o", label=family)
        ends = runs[f"{family} least"], runs[f"{family} most"]
        axes.hlines(places + shift, *ends, color=dots.get_color())
    axes.axvline(0, color="grey", linewidth=1)
    axes.set_yticks(places, runs.graph + ", " + runs.protocol)
    axes.set(
        xlabel="lead of hyperbolic over flat, in accuracy or MAP", ylim=(len(runs) - 0.5, -0.5)
    )
    axes.legend()
    return figure


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("graphs", nargs="*", default=["cora", "citeseer"])
    flags.add_argument("--protocols", nargs="+", choices=HELD_OUT, default=list(HELD_OUT))
    flags.add_argument("--seeds", type=int)
    flags.add_argument("--tuning-runs", type=int)
    flags.add_argument("--curves", type=int, default=0, help="seeds that draw learning curves")
    options = harness.parse(flags)
    effort = {"seeds": options.seeds, "tuning_runs": options.tuning_runs, "curves": options.curves}
    if options.quick:
        options.graphs = ["blocks:80,2"]
        effort |= {"seeds": 2, "tuning_runs": 0, "steps": 2, "epochs": 2}
    tasks = [
        {"source": source, "protocol": protocol, "effort": effort}
        for protocol in options.protocols
        for source in options.graphs
    ]
    runs = harness.run(options, measure, None, tasks, "graphs")
    runs.insert(0, "graph", [Path(source).name for source in runs.source])
    harness.write(options, "gnn-curvature-scores", scores_of(runs))
    runs = runs.drop(columns=["source", "effort", "scores"])
    harness.write(options, "gnn-curvature", runs, draw_figure(runs))


if __name__ == "__main__":
    main()
