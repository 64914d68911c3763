"""Example 4 of Suzuki et al.: the excess ramp risk against M, in the plane and in H2.

    python experiments/tree_crossover.py --out results

Further tables give the least M at which H2 beats the plane, as proved and as measured; how often
the spanning-tree learner fails near its own; and the least excess found with the law in hand.
"""

import warnings
from functools import partial
from itertools import product
from typing import NamedTuple

import harness
import node_search
import numpy as np
import pandas as pd
from crossover_figure import draw
from learning import risk, train, training_loss

import hypembed as he

THRESHOLD, DELTA = 6.5, 0.05
# The hyperbolic ball just holds the true tree as `learn_tree` draws it. The plane has more room.
RADII = {"E2": 25.0, "H2": 7.1}
STARTS = ("random", "spectral", "tree")
TRAINED = {"E2": ("E2", STARTS), "H2 random start": ("H2", ["random"]), "H2": ("H2", STARTS)}
TREE = "spanning tree"
LEARNERS = (*TRAINED, TREE)


class Size(NamedTuple):
    noises: tuple
    samples: tuple
    seeds: int
    epochs: int
    more_epochs: int  # at one M, to see whether more training would change the order
    passes: int
    tree_shares: tuple  # of the M at which the spanning-tree learner is proved to win
    tree_seeds: int


FULL = Size(
    noises=(1e-4, 1e-3, 1e-2),
    samples=(100, 300, 1000, 3000, 10_000, 30_000, 200_000),
    seeds=5,
    epochs=1000,
    more_epochs=10_000,
    passes=100,
    tree_shares=(0.5, 0.6, 0.7, 0.8, 0.9, 1),
    tree_seeds=200,
)
QUICK = Size((1e-4,), (100, 3000), 1, 20, 100, 2, (0.3, 1), 10)


def make_setting(graph, space, noise, samples=None):
    options = {"loss": "ramp", "threshold": THRESHOLD, "noise": noise, "samples": samples}
    return he.Problem(graph, space, radius=RADII[space], **options)


def excess(model, problem):
    # The two sums round differently, so a perfect model would be off by 1e-17.
    return round(risk(model, problem) - he.bayes_risk(problem), 12) + 0.0


def tree_excess(problem, seed=0):
    with warnings.catch_warnings():
        # On a small sample the learner warns that it is guessing, which is what is measured.
        warnings.simplefilter("ignore", he.HypembedWarning)
        return excess(he.learn_tree(problem, seed=seed), problem)


def measure(graph, task):
    """One learner on the sample that the seed fixes, which is the same for all learners."""
    space, starts = TRAINED.get(task["learner"], ("H2", None))
    problem = make_setting(graph, space, task["noise"], task["samples"])
    sample = he.fit(problem, init="random", epochs=0, seed=task["seed"]).sample
    if task["learner"] == TREE:
        # A built-in tree's nodes are named by their rows.
        return {"excess": tree_excess(make_setting(graph, space, task["noise"], sample.tolist()))}
    models = train(problem, starts, task["seed"], task["epochs"])
    witness = he.embed_tree(graph, scale=np.sqrt(THRESHOLD - 1)).to_embedding()
    loss, bounds = training_loss(models[0], sample, problem), he.bound(problem, delta=DELTA)
    return {
        "excess": excess(models[0], problem),
        "hindsight": min(excess(model, problem) for model in models),
        "above_witness": loss - training_loss(witness, sample, problem),
        "gap": risk(models[0], problem) - loss,
        "gap_bound": min(one.gap for one in bounds.details.values() if one.gap is not None),
    }


def search_with_law(graph, task):
    """The excess of an embedding fitted to the law itself: the space's true bias is no more."""
    problem = make_setting(graph, task["space"], task["noise"])
    clean = he.Problem(graph, problem.space, loss="hinge", threshold=THRESHOLD, law="noisy")
    start = he.fit(clean, init="tree", epochs=task["epochs"], seed=task["seed"], progress=False)
    weights = -node_search.probabilities(problem)
    found = node_search.maximise(weights, start, problem, task["passes"], task["seed"])
    return {"excess": excess(found, problem)}


def count_misses(graph, task):
    """The share of samples on which the spanning-tree learner falls short of the Bayes risk."""
    problem = make_setting(graph, "H2", task["noise"], task["samples"])
    return {"missed": np.mean([tree_excess(problem, seed) > 0 for seed in range(task["seeds"])])}


def grid(**axes):
    return [dict(zip(axes, cell, strict=True)) for cell in product(*axes.values())]


def tabulate(runs):
    groups = runs.groupby(["noise", "learner", "samples", "epochs"], sort=False)
    means = {name: (name, "mean") for name in ("excess", "hindsight", "above_witness")}
    extremes = {"least": ("excess", "min"), "most": ("excess", "max"), "most_gap": ("gap", "max")}
    return groups.agg(**means, **extremes, gap_bound=("gap_bound", "first")).reset_index()


def holds_from(wins):
    """The least M of a series of verdicts from which all are true, or NaN."""
    lasting = wins.sort_index(ascending=False).cummin()
    return lasting[lasting].index.min()


def crossovers(noise, proved, runs, searched, misses):
    """Each M from which H2 beats the plane's best trained model, its best found, or its bias."""
    by_learner = runs[runs.noise == noise].pivot(index=["samples", "seed"], columns="learner")
    rivals = {
        "trained": by_learner.hindsight.E2,
        "searched": searched[noise, "E2"],
        "bias": proved.plane.excess,
    }
    rows = [
        ("proved", name, "bias", samples) for name, samples in proved.samples.items() if samples
    ]
    for learner, rival in product(LEARNERS[1:], rivals):
        wins = (by_learner.excess[learner] < rivals[rival]).groupby("samples").all()
        if (learner, rival) == (TREE, "bias"):
            wins = misses[misses.noise == noise].set_index("samples").missed <= DELTA
        rows.append(("measured", learner, rival, holds_from(wins)))
    table = pd.DataFrame(rows, columns=["kind", "by", "beats", "samples"])
    return table.astype({"samples": float}).assign(noise=noise, bias=proved.plane.excess)


def bounds_in_h2(graph, noise, samples):
    return he.bound(make_setting(graph, "H2", noise, samples), delta=DELTA)


def main():
    options = harness.parse(harness.parser(__doc__))
    size, graph = QUICK if options.quick else FULL, he.read_graph("tree:5,3")
    ball = {"radius": RADII["H2"], "threshold": THRESHOLD, "delta": DELTA}
    proved = {noise: he.crossover(graph, noise=noise, **ball) for noise in size.noises}

    usual = {"noise": size.noises, "epochs": [size.epochs], "seed": range(size.seeds)}
    longer = usual | {"noise": size.noises[:1], "epochs": [size.more_epochs]}
    curves = grid(learner=LEARNERS, samples=size.samples, **usual)
    curves += grid(learner=TRAINED, samples=size.samples[-1:], **longer)
    searches = grid(space=RADII, passes=[size.passes], **usual)
    recoveries = [
        {"noise": noise, "samples": round(share * one.samples["spanning_tree"])}
        | {"seeds": size.tree_seeds}
        for (noise, one), share in product(proved.items(), size.tree_shares)
    ]
    runs = harness.run(options, measure, graph, curves, "learning curves")
    found = harness.run(options, search_with_law, graph, searches, "searches")
    misses = harness.run(options, count_misses, graph, recoveries, "spanning trees")

    searched = found.groupby(["noise", "space"]).excess.min()
    usual_runs = runs[runs.epochs == size.epochs]
    sizes = [crossovers(noise, one, usual_runs, searched, misses) for noise, one in proved.items()]
    figure = draw(tabulate(usual_runs), searched, proved, partial(bounds_in_h2, graph))
    harness.write(options, "tree-crossover", tabulate(runs), figure)
    harness.write(options, "tree-crossover-sizes", pd.concat(sizes))
    harness.write(options, "tree-crossover-misses", misses)
    harness.write(options, "tree-crossover-searched", searched.reset_index())


if __name__ == "__main__":
    main()
