"""Example 4 of Suzuki et al.: the excess ramp risk against M, in the plane and in H2.

    python experiments/tree_crossover.py --out results

Two more tables give the least M at which H2 beats the plane, as proved and as measured, and how
often the spanning-tree learner fails near its own.
"""

import warnings
from itertools import product
from typing import NamedTuple

import harness
import numpy as np
import pandas as pd
from learning import risk, train, training_loss

import hypembed as he
from hypembed.report.figures import new_figure

THRESHOLD, DELTA = 6.5, 0.05
# The hyperbolic ball just holds the spanning-tree learner's output. The plane gets room to spare.
RADII = {"E2": 25.0, "H2": 7.1}
TRAINED = {
    "E2": ("E2", ["random", "spectral"]),
    "H2 random": ("H2", ["random"]),
    "H2 spectral": ("H2", ["spectral"]),
}
TREE = "spanning tree"
LONGER = 10


class Size(NamedTuple):
    noises: tuple
    samples: tuple
    seeds: int
    epochs: int
    tree_shares: tuple  # of the M at which the spanning-tree learner is proved to win
    tree_seeds: int


FULL = Size(
    (1e-4, 1e-3, 1e-2),
    (100, 300, 1000, 3000, 10_000, 30_000, 200_000),
    5,
    1500,
    tuple(np.linspace(0.5, 1, 11)),
    200,
)
QUICK = Size((1e-4,), (100, 3000), 1, 30, (0.3, 1), 10)


def pose(graph, space, noise, samples):
    options = {"loss": "ramp", "threshold": THRESHOLD, "noise": noise, "samples": samples}
    return he.Problem(graph, space, radius=RADII[space], **options)


def tree_excess(problem, seed):
    with warnings.catch_warnings():
        # On a small sample the learner warns that it is guessing, which is what is measured.
        warnings.simplefilter("ignore", he.HypembedWarning)
        model = he.learn_tree(problem, seed=seed)
    return excess(model, problem)


def excess(model, problem):
    # The two sums round differently, so a perfect model would be off by 1e-17.
    return round(risk(model, problem) - he.bayes_risk(problem), 12) + 0.0


def measure(graph, task):
    space, starts = TRAINED.get(task["learner"], ("H2", None))
    problem = pose(graph, space, task["noise"], task["samples"])
    if task["learner"] == TREE:
        return {"excess": tree_excess(problem, task["seed"])}
    models = train(problem, starts, task["seed"], task["epochs"])
    chosen, witness = models[0], he.embed_tree(graph, scale=np.sqrt(THRESHOLD - 1))
    loss = training_loss(chosen, chosen.sample, problem)
    return {
        "excess": excess(chosen, problem),
        "hindsight": min(excess(model, problem) for model in models),
        "above_witness": loss - training_loss(witness, chosen.sample, problem),
        "gap": risk(chosen, problem) - loss,
    }


def count_misses(graph, task):
    """The share of samples on which the spanning-tree learner does not beat the plane's bias."""
    problem = pose(graph, "H2", task["noise"], task["samples"])
    bias = he.bounds.plane_bias(graph, noise=task["noise"]).excess
    return {
        "missed": np.mean([tree_excess(problem, seed) >= bias for seed in range(task["seeds"])])
    }


def learning_tasks(size):
    cells = list(product(size.noises, [*TRAINED, TREE], size.samples, [size.epochs]))
    # Whether more training would change the order.
    cells += product(size.noises[:1], TRAINED, size.samples[-2:-1], [LONGER * size.epochs])
    keys = "noise", "learner", "samples", "epochs"
    return [
        dict(zip(keys, cell, strict=True), seed=seed)
        for cell in cells
        for seed in range(size.seeds)
    ]


def tabulate(graph, runs):
    groups = runs.groupby(["noise", "learner", "samples", "epochs"], sort=False)
    table = groups.agg(
        excess=("excess", "mean"),
        least=("excess", "min"),
        most=("excess", "max"),
        hindsight=("hindsight", "mean"),
        above_witness=("above_witness", "mean"),
        most_gap=("gap", "max"),
    ).reset_index()
    bounds = []
    for row in table.itertuples():
        space = "E2" if row.learner == "E2" else "H2"
        answer = he.bound(pose(graph, space, row.noise, row.samples), delta=DELTA)
        gaps = [one.gap for one in answer.details.values() if one.gap is not None]
        bounds.append({"gap_bound": min(gaps)} | answer.bounds)
    return table.join(pd.DataFrame(bounds))


def holds_from(wins):
    """The least M of a series of verdicts from which all are true, or None."""
    lasting = wins.sort_index(ascending=False).cummin()
    return int(lasting[lasting].index.min()) if lasting.any() else None


def crossovers(noise, proved, runs, misses):
    """Each M from which H2 beats the plane's chosen model, its best in hindsight, or its bias."""
    by_learner = runs.pivot(index=["samples", "seed"], columns="learner")
    excesses, hindsight = by_learner.excess, by_learner.hindsight.E2
    rivals = {"trained": excesses.E2, "hindsight": hindsight, "bias": proved.plane.excess}
    rows = [("proved", name, "bias", samples) for name, samples in proved.samples.items()]
    for learner in [*TRAINED, TREE][1:]:
        for rival, level in rivals.items():
            wins = (excesses[learner] < level).groupby("samples").all()
            if (learner, rival) == (TREE, "bias"):
                wins = misses.set_index("samples").missed <= DELTA
            rows.append(("measured", learner, rival, holds_from(wins)))
    table = pd.DataFrame(rows, columns=["kind", "by", "beats", "samples"]).astype(
        {"samples": float}
    )
    return table.assign(noise=noise, bias=proved.plane.excess)


def draw_measured(axes, table):
    for learner, colour in zip([*TRAINED, TREE], ("C0", "C3", "C1", "C2"), strict=True):
        rows = table[table.learner == learner]
        axes.plot(rows.samples, rows.excess, ".-", color=colour, label=learner)
        axes.fill_between(rows.samples, rows.least, rows.most, color=colour, alpha=0.2, linewidth=0)
    axes.set_yscale("symlog", linthresh=1e-3, linscale=0.4)
    axes.set(xscale="log", ylim=(-2e-4, 1.5))


def draw_bounds(axes, graph, noise, proved):
    sizes = np.logspace(2, 23, 22).tolist()
    sizes = sorted([*sizes, *(size + step for size in proved.values() for step in (-1, 0))])
    answers = [he.bound(pose(graph, "H2", noise, round(size)), delta=DELTA) for size in sizes]
    for colour, name in zip(("C4", "C5", "C6", "C8", "C9", "C2"), proved, strict=True):
        heights = [min(answer.bounds[name], 2) for answer in answers]
        axes.plot(
            np.array(sizes, float),
            heights,
            "--",
            color=colour,
            label=f"{name} bound".replace("_", " "),
        )
    axes.set_yscale("symlog", linthresh=1e-3, linscale=0.4)
    axes.set(xscale="log", ylim=(-2e-4, 1.5), xlabel="samples M")


def draw(graph, table, proved):
    figure = new_figure(2.4 + 2.3 * len(proved), 4.8)
    panels = figure.subplots(2, len(proved), sharey=True, squeeze=False)
    for (top, bottom), (noise, crossing) in zip(panels.T, proved.items(), strict=True):
        draw_measured(top, table[table.noise == noise])
        draw_bounds(bottom, graph, noise, crossing.samples)
        top.set_title(f"noise {noise:g}")
        for axes in (top, bottom):
            axes.axhline(crossing.plane.excess, color="0.3", linestyle=":", label="plane's bias")
    panels[0, 0].set_ylabel("measured excess risk")
    panels[1, 0].set_ylabel("bound on it, in H2")
    for axes in panels[:, -1]:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    return figure


def main():
    options = harness.parse(harness.parser(__doc__))
    size, graph = QUICK if options.quick else FULL, he.read_graph("tree:5,3")
    ball = {"radius": RADII["H2"], "threshold": THRESHOLD, "delta": DELTA}
    proved = {noise: he.crossover(graph, noise=noise, **ball) for noise in size.noises}
    recoveries = [
        {
            "noise": noise,
            "samples": round(share * one.samples["spanning_tree"]),
            "seeds": size.tree_seeds,
        }
        for (noise, one), share in product(proved.items(), size.tree_shares)
    ]
    runs = harness.run(options, measure, graph, learning_tasks(size), "learning curves")
    misses = harness.run(options, count_misses, graph, recoveries, "spanning trees")

    table, usual = tabulate(graph, runs), runs[runs.epochs == size.epochs]
    figure = draw(graph, table[table.epochs == size.epochs], proved)
    sizes = [
        crossovers(noise, one, usual[usual.noise == noise], misses[misses.noise == noise])
        for noise, one in proved.items()
    ]
    harness.write(options, "tree_crossover", table, figure)
    harness.write(options, "tree_crossover_sizes", pd.concat(sizes))
    harness.write(options, "tree_crossover_misses", misses)


if __name__ == "__main__":
    main()
