"""The result of Sarkar's construction."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hypembed.geometry import Lorentz, Space
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding
from hypembed.models.placement import Placement
from hypembed.models.provenance import aligned
from hypembed.models.record import Record
from hypembed.problem.objective import Objective
from hypembed.readers import GraphLike, as_graph
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, check_finite
from hypembed.support.names import Name
from hypembed.trees.layout import Layout
from hypembed.trees.precise import BigPoint, bits_needed, check_size, precise_point, precise_points
from hypembed.trees.rooted import RootedTree, checked_scale

# Coordinates go to float64 only if that errs by at most this share of the shortest edge.
_FLOAT_ERROR = 1e-4


class TreeEmbedding(Placement):
    """A tree in the hyperbolic plane, held as a parent, a length and an angle for each node.

    Distances come from that relative form, at any radius. Coordinates are made on demand.
    Get one from `embed_tree`, `learn_tree` or `load`: the constructor and `tree` are internal.

    Attributes:
        names: The nodes, in row order.
        scale: τ. Each edge of the tree is exactly τ times its length.
        radius: The greatest distance from the root, which is the origin.
        threshold: A θ at which the graph is shown to meet the margin condition, or None.
        space: H2, with that radius.
        settings: How it was made.
    """

    def __init__(
        self,
        tree: RootedTree,
        scale: float,
        threshold: float | None = None,
        settings: Record | Mapping[str, Any] | None = None,
    ) -> None:
        self.tree, self.scale = tree, checked_scale(scale)
        self.threshold = None if threshold is None else check_finite("threshold", threshold)
        self._layout = Layout(tree, self.scale)
        farthest = float(self._layout.from_rows(np.array([tree.root])).max())
        # Rounded up, so that the ball does hold every node.
        self.radius = min(farthest * (1 + 1e-12), self.scale * tree.height)
        super().__init__(tree.names, Space("H2", self.radius), settings)

    @property
    def own_objective(self) -> Objective | None:
        if self.record.objective is None and self.threshold is not None:
            # It was trained on nothing, but meets the ramp's margin at its threshold.
            return Objective.of({"loss": "ramp", "threshold": self.threshold})
        return self.record.objective

    @property
    def root(self) -> Name:
        return self.names[self.tree.root]

    @property
    def bits(self) -> int:
        """The precision of `coordinates` and of an export."""
        return bits_needed(self.tree, self.scale)

    def dissimilarities_from(self, rows: Integers) -> Floats:
        return self._layout.from_rows(np.asarray(rows))

    def dissimilarities(self, heads: Integers, tails: Integers) -> Floats:
        return self._layout.between(heads, tails)

    def coordinates(self, name: Name) -> BigPoint:
        """A node's (t, x, y) on the hyperboloid, as `gmpy2.mpfr` of `bits` bits."""
        return precise_point(self.tree, self.scale, self.names.row(name))

    def check_exportable(self) -> None:
        """Refuse if all the coordinates would be too long to write. This makes none of them."""
        check_size(self.tree, self.scale, len(self))

    @property
    def points(self) -> Floats:
        """The coordinates in float64, a row a node. Refused if they would not hold the tree."""
        return self._points

    @cached_property
    def _points(self) -> Floats:
        self._check_fits_floats()
        points = np.empty((len(self), 3))
        for row, point in precise_points(self.tree, self.scale):
            points[row] = [float(value) for value in point]
        points.flags.writeable = False
        return points

    def __getitem__(self, name: Name) -> Floats:
        point: Floats = self.points[self.names.row(name)]
        return point

    def to_embedding(self) -> Embedding:
        """An ordinary embedding of `points`, which converts to NumPy, pandas, torch and geoopt."""
        return Embedding(self.names, self.points, self.space, self.settings)

    def dropped_edges(self, graph: GraphLike) -> list[tuple[Name, Name]]:
        """The edges of `graph` that are not in the tree, each pair of nodes once."""
        heads, tails, _ = edges_outside(self.tree, aligned(as_graph(graph), self)).edge_rows()
        pairs = zip(heads.tolist(), tails.tolist(), strict=True)
        return [(self.names[head], self.names[tail]) for head, tail in pairs]

    def _check_fits_floats(self) -> None:
        remedy = "use coordinates(name) or export a .tsv or .csv, which keep every digit"
        if self.radius > Lorentz.unit_accurate_radius:
            raise InputError(
                f"radius {self.radius:g} is past {Lorentz.unit_accurate_radius:g}, up to which H2 "
                f"is accurate in float64: {remedy}, or embed with a larger epsilon"
            )
        shortest = self.tree.shortest_edge
        rounding = math.ulp(1.0) * math.sinh(self.radius)
        if rounding > _FLOAT_ERROR * self.scale * self.tree.lengths[shortest]:
            raise InputError(
                f"{self.tree.describe_edge(shortest)} is too short for float64 at radius "
                f"{self.radius:g}: {remedy}, or embed with a minimum length"
            )


def edges_outside(tree: RootedTree, graph: Graph) -> Graph:
    """The undirected edges of a graph on the tree's rows that the tree does not have."""
    whole = graph.undirected()
    heads, tails = whole.heads, whole.tails
    return whole.with_edges((tree.parents[heads] != tails) & (tree.parents[tails] != heads))
