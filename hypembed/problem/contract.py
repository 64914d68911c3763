"""A quick check that a sampling law keeps the promises of `Law`."""

import numpy as np

from hypembed.graphs import Graph
from hypembed.problem.laws import Law
from hypembed.problem.objective import Objective
from hypembed.problem.problem import Task
from hypembed.support.errors import InputError


def check_law(law: Law) -> None:
    """Raise an `InputError` that names the first broken promise, on two small graphs."""

    def require(holds: object, promise: str) -> None:
        if not holds:
            raise InputError(f"the {law.name} law breaks a promise: {promise}")

    # Every node has a non-neighbour, so no negative needs to borrow a head.
    rows, heads, tails = np.arange(7), [0, 0, 0, 1, 2, 3, 5], [1, 2, 3, 2, 4, 5, 6]
    for graph in (
        Graph.from_rows(range(7), heads, tails),
        Graph.from_rows(range(7), heads, tails, 1.0 + rows, directed=True),
    ):
        # A task checks that each of its two laws is a probability distribution.
        task = Task(graph, Objective.of({"law": law}))
        positive, negative = task.positive, task.negative
        chances = negative.probabilities(rows[:, None], rows)
        again = law.negative(graph).probabilities(rows[:, None], rows)
        require(np.array_equal(chances, again), "one graph must always give the same probabilities")
        if law.keeps_head:
            same_heads = np.allclose(negative.head_marginal, positive.head_marginal)
            require(same_heads, "with `keeps_head`, heads must be as likely as in positives")
            require(not negative.on_edges.any(), "with `keeps_head`, `on_edges` must be zero")
        if law.avoids_edges and not law.noise:
            avoided = not (chances[graph.heads, graph.tails].any() or chances.diagonal().any())
            require(avoided, "with `avoids_edges`, no negative may be an edge or a self pair")
