"""The gap, risk minus training loss: a trained model's, the widest in the ball, and its bounds.

Each problem here has the ramp or the hinge of squared distance, one negative and two dimensions.
"""

import sys

import cloudpickle
import node_search
import numpy as np
from learning import risk, train, training_loss

import hypembed as he

# A cluster's workers have hypembed, but not this folder.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

MEASURED = {"trained": "trained model", "widest": "widest found", "ceiling": "ceiling"}
BOUNDS = ("bernstein", "covering", "finite_domain")


def measure(problem, seed, epochs, passes):
    """The three gaps on one sample, the bounds on them, and how the trained model does."""
    model = train(problem, ["spectral"], seed, epochs)[0]
    sample, details = model.sample, he.bound(problem).details
    widest = widen_gap(model, sample, problem, passes, seed)
    return {
        "risk": risk(model, problem),
        "reach": float(problem.space.radii(model.points).max()),
        "trained": gap(model, sample, problem),
        "widest": gap(widest, sample, problem),
        "ceiling": ceiling(sample, problem),
        "loss_range": np.ptp(problem.loss.extremes(0, _greatest_square(problem), 1)),
    } | {name: details[name].gap for name in BOUNDS}


def summary(runs, keys):
    """The means over seeds, the gaps' standard deviations, and the runs that pass a bound."""
    breach = runs.widest > runs[list(BOUNDS)].min(axis=1)
    groups = runs.assign(breach=breach).groupby(keys, sort=False)
    columns = {name: (name, "mean") for name in ("risk", "reach")}
    for name in MEASURED:
        columns |= {name: (name, "mean"), f"{name}_deviation": (name, "std")}
    columns |= {name: (name, "first") for name in (*BOUNDS, "loss_range")}
    return groups.agg(**columns, breaches=("breach", "sum")).reset_index()


def draw(axes, table, against):
    """The bounds, and each measured gap with one standard deviation, on logarithmic axes."""
    places = table[against]
    for name, colour in zip(BOUNDS, ("C4", "C5", "C6"), strict=True):
        axes.loglog(
            places, table[name], "--", color=colour, label=f"{name} bound".replace("_", " ")
        )
    axes.loglog(places, table.loss_range, ":", color="0.3", label="range of the loss")
    for name, colour in zip(reversed(MEASURED), ("C7", "C3", "C0"), strict=True):
        mean, spread = table[name], table[f"{name}_deviation"]
        axes.loglog(places, mean, ".-", color=colour, label=MEASURED[name])
        axes.fill_between(
            places, mean - spread, mean + spread, color=colour, alpha=0.2, linewidth=0
        )
    ticks = places.unique()
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.tick_params(which="minor", bottom=False, labelbottom=False)


def gap(model, sample, problem):
    return risk(model, problem) - training_loss(model, sample, problem)


def widen_gap(start, sample, problem, passes, seed):
    """A gap bound holds for every embedding, so the widest gap is what to hold it against."""
    return node_search.maximise(_shortfalls(sample, problem), start, problem, passes, seed)


def ceiling(sample, problem):
    """The widest gap if each pair could take any distance in the ball, whatever the others take.

    No geometry allows more. The ramp and the hinge are linear between the squares that are tried.
    """
    loss, most = problem.loss, _greatest_square(problem)
    squares = np.array([0, *(loss.threshold + np.arange(-1, 2)), most]).clip(0, most)
    apart = 1 - np.eye(problem.graph.node_count)
    beyond = squares[:, None, None] * apart - loss.threshold
    pull, push = _shortfalls(sample, problem)
    return float((pull * loss.term(beyond) + push * loss.term(-beyond)).max(axis=0).sum())


def _greatest_square(problem):
    return (2 * problem.space.factors[0].radius) ** 2


def _shortfalls(sample, problem):
    """Each pair's probability less its frequency, as a positive and as a negative.

    A pair's two orders have one distance, so they share their total.
    """
    ordered = node_search.probabilities(problem)
    np.subtract.at(ordered, ([0, 1], sample[..., 0], sample[..., 1]), 1 / len(sample))
    return (ordered + ordered.mT) / 2
