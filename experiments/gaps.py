"""The gap, risk minus training loss: a trained model's, the widest in the ball, and its bounds.

Each problem here has the ramp or the hinge of squared distance, one negative and two dimensions.
"""

import math
import sys

import cloudpickle
import numpy as np
from learning import risk, train, training_loss

import hypembed as he

# A cluster's workers have hypembed, but not this folder.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

PROPOSALS = 24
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
    } | {name: details[name].gap for name in BOUNDS}


def summary(runs, keys):
    """The means over seeds, the gaps' standard deviations, and the runs that pass a bound."""
    breach = runs[list(MEASURED)].max(axis=1) > runs[list(BOUNDS)].min(axis=1)
    groups = runs.assign(breach=breach).groupby(keys, sort=False)
    columns = {name: (name, "mean") for name in ("risk", "reach")}
    for name in MEASURED:
        columns |= {name: (name, "mean"), f"{name}_deviation": (name, "std")}
    columns |= {name: (name, "first") for name in BOUNDS}
    return groups.agg(**columns, breaches=("breach", "sum")).reset_index()


def draw(axes, table, against):
    """The bounds, and each measured gap with one standard deviation, on logarithmic axes."""
    places = table[against]
    for name, colour in zip(BOUNDS, ("C4", "C5", "C6"), strict=True):
        axes.loglog(
            places, table[name], "--", color=colour, label=f"{name} bound".replace("_", " ")
        )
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
    """An embedding in the problem's two-dimensional ball with as wide a gap as a search finds.

    A gap bound holds for every embedding, so this is what to hold it against. The search knows the
    law, and moves one node at a time to the best of a few places: near its own, or near another's.
    """
    space, loss, generator = problem.space, problem.loss, np.random.default_rng(seed)
    # No move changes the loss of a node's pair with itself.
    pull, push = _shortfalls(sample, problem) * (1 - np.eye(len(start)))
    places = space.to_tangent(start.points).copy()
    chart = space.to_chart(start.points).copy()
    for node in np.tile(np.arange(len(places)), passes):
        proposed = _proposals(places, node, space.factors[0].radius, generator)
        charted = space.to_chart(space.from_tangent(proposed))
        beyond = space.measure_every_pair(charted, chart) ** 2 - loss.threshold
        best = np.argmax(loss.term(beyond) @ pull[node] + loss.term(-beyond) @ push[node])
        places[node], chart[node] = proposed[best], charted[best]
    return he.Embedding(start.names, space.from_tangent(places), space)


def ceiling(sample, problem):
    """The widest gap if each pair could take any distance in the ball, whatever the others take.

    No geometry allows more. The ramp and the hinge are linear between the squares that are tried.
    """
    loss, longest = problem.loss, 2 * problem.space.factors[0].radius
    squares = np.array([0, *(loss.threshold + np.arange(-1, 2)), longest**2]).clip(0, longest**2)
    beyond = squares[:, None, None] - loss.threshold
    pull, push = _shortfalls(sample, problem)
    return float((pull * loss.term(beyond) + push * loss.term(-beyond)).max(axis=0).sum())


def _shortfalls(sample, problem):
    """Each pair's probability less its frequency, as a positive and as a negative.

    A pair's two orders have one distance, so they share their total.
    """
    rows = np.arange(problem.graph.node_count)
    laws = problem.positive, problem.negative
    ordered = np.array([law.probabilities(rows[:, None], rows) for law in laws])
    np.subtract.at(ordered, ([0, 1], sample[..., 0], sample[..., 1]), 1 / len(sample))
    return (ordered + ordered.mT) / 2


def _proposals(places, node, radius, generator):
    """Tangent vectors, of which the first is the node's own, so that the gap never narrows."""
    anchors = generator.integers(len(places), size=PROPOSALS)
    anchors[: PROPOSALS // 2] = node
    across, up = places[anchors].T
    # At the rim of a hyperbolic ball, a turn of exp(-radius) is already a step of about one unit.
    sizes = np.exp(
        generator.uniform([[-3], [-3 - radius]], [[math.log(radius)], [1]], (2, PROPOSALS))
    )
    outward, turn = sizes * generator.normal(size=sizes.shape)
    lengths = (np.hypot(across, up) + outward).clip(-radius, radius)
    angles = np.arctan2(up, across) + turn
    proposed = np.column_stack([lengths * np.cos(angles), lengths * np.sin(angles)])
    proposed[0] = places[node]
    return proposed
