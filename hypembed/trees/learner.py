"""The spanning-tree learner: from noisy positive pairs to an embedding."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hypembed.geometry import Lorentz, Space
from hypembed.graphs import Graph
from hypembed.models.record import Record
from hypembed.problem.losses import SeparableLoss
from hypembed.problem.problem import Problem
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count, check_finite, warn
from hypembed.support.names import Name, Names
from hypembed.support.version import __version__
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.margin import (
    greatest_threshold,
    margin_scale,
    middle_threshold,
    scale_for_threshold,
)
from hypembed.trees.rooted import RootedTree
from hypembed.trees.spanning import component_labels, spanning_tree, strongest_forest


def learn_tree(
    pairs: Problem | Iterable[tuple[Name, Name]], threshold: float | None = None, *, seed: int = 0
) -> TreeEmbedding:
    """Count the positive pairs, and embed a maximum spanning tree of the counts.

    Edges get length 1 and the scale is sqrt(θ - 1). If the data come from a tree that meets the
    margin so, and each of its edges is counted more often than any other pair, there is no
    excess risk.

    Args:
        pairs: Observed pairs of names, in either order and with their repeats. Or a `Problem`
            with `samples` and a threshold, in a space that contains H2. Of its graph, only the
            node names are used.
        threshold: θ, for pairs. By default the scale is the least that meets the margin.
        seed: Fixes the sample of a `Problem` that does not bring its own.
    """
    record, largest_radius = Record(), math.inf
    if isinstance(pairs, Problem):
        largest_radius = _largest_radius(pairs.space)
        threshold = _problem_threshold(pairs, threshold)
        seed = check_count("seed", seed, least=0)
        record = Record(pairs.objective.without_code(), pairs.graph.record, seed=seed)
        names, rows = pairs.graph.names, _positives(pairs, seed)
    else:
        names, rows = named_rows(pairs)
    if threshold is not None and check_finite("threshold", threshold) <= 1:
        raise InputError(
            f"edges lie at squared distance θ - 1: raise θ above 1, from {threshold:g}"
        )
    tree = _most_counted_tree(Graph.from_rows(names, rows[:, 0], rows[:, 1], np.ones(len(rows))))
    rule = "margin" if threshold is None else "threshold"
    record = replace(record, scale_rule=rule, versions={"hypembed": __version__})
    embedding = TreeEmbedding(tree, *_scale_and_threshold(tree, threshold), record)
    if embedding.radius > largest_radius:
        warn(
            f"the learned tree reaches radius {embedding.radius:g}, outside the problem's "
            f"{largest_radius:g}: raise the radius, or give more samples"
        )
    return embedding


def learn_from_counts(graph: Graph) -> TreeEmbedding:
    """`learn_tree` for pairs that are counted already, as strengths. Short edges count more."""
    nearness = np.ones(len(graph.tails)) if graph.lengths is None else 1 / graph.lengths
    counts = nearness if graph.strengths is None else graph.strengths
    tree = _most_counted_tree(Graph.from_rows(graph.names, graph.heads, graph.tails, counts))
    record = Record(scale_rule="margin", versions={"hypembed": __version__})
    return TreeEmbedding(tree, *_scale_and_threshold(tree, None), record)


def _largest_radius(space: Space) -> float:
    """The greatest radius of a plane of curvature -1 in the space."""
    # A subclass may measure distances in another way, which the construction would ignore.
    planes = [factor for factor in space.factors if type(factor) is Lorentz and factor.holds_trees]
    radii = [factor.radius for factor in planes if factor.scale == 1]
    if not radii:
        raise InputError(
            f"trees are built in H2, which {space} does not contain: use a space that does"
        )
    return max(radii)


def _problem_threshold(problem: Problem, threshold: float | None) -> float:
    if threshold is not None:
        raise InputError("a Problem holds its own threshold: set it there, not in learn_tree")
    if not (isinstance(problem.loss, SeparableLoss) and problem.loss.squared):
        raise InputError(
            "the learner needs a threshold on squared distance: choose the ramp, hinge or "
            "logistic loss"
        )
    return problem.loss.threshold


def _positives(problem: Problem, seed: int) -> Integers:
    if problem.samples is None:
        raise InputError("the learner needs a fixed sample: give the problem a number of samples")
    sample = problem.draw(problem.samples, seed) if problem.supplied is None else problem.supplied
    return sample[:, 0]


def named_rows(pairs: Iterable[tuple[Name, Name]]) -> tuple[Names, Integers]:
    """The names in order of appearance, and the pairs as rows."""
    rows: dict[Name, int] = {}
    try:
        ends = [
            [rows.setdefault(name, len(rows)) for name in (head, tail)]
            for head, tail in (() if isinstance(pair, str) else pair for pair in pairs)
        ]
    except (TypeError, ValueError):
        raise InputError("cannot read the pairs: give pairs of node names") from None
    return Names.of(rows), np.array(ends, dtype=np.int64).reshape(-1, 2)


def _most_counted_tree(counted: Graph) -> RootedTree:
    names = counted.names
    if not counted.edge_count:
        raise InputError("no pair joins two distinct nodes: give some that do")
    heads, tails, _ = strongest_forest(counted).edge_rows()
    firsts = np.unique(component_labels(counted), return_index=True)[1]
    if len(firsts) > 1:
        warn(
            f"the pairs leave the nodes in {len(firsts):,} groups, which were joined by guess, "
            f"such as {names[firsts[0]]!r} to {names[firsts[1]]!r}: give more samples"
        )
    # No pair between two groups was seen, so any will do. A chain keeps the degrees low.
    ends = np.append(heads, firsts[:-1]), np.append(tails, firsts[1:])
    return spanning_tree(Graph.from_rows(names, *ends))


def _scale_and_threshold(tree: RootedTree, threshold: float | None) -> tuple[float, float | None]:
    if threshold is None:
        scale = margin_scale(tree)
        return scale, middle_threshold(tree, scale)
    scale = scale_for_threshold(threshold)
    if threshold <= greatest_threshold(tree, scale):
        return scale, threshold
    warn(
        f"the learned tree is not shown to meet the margin at threshold {threshold:g}: "
        "raise the threshold, or give more samples"
    )
    return scale, None
