"""Risks as exact sums over pairs, which a known law and a separable loss make possible."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from hypembed.evaluation.blocks import map_blocks
from hypembed.models.provenance import aligned
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import Loss, SeparableLoss
from hypembed.problem.pairs import PairLaw
from hypembed.problem.problem import Task
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError

MOST_NODE_CLASSES = 50_000
# The exact risk visits every pair of nodes, which past this takes longer than the training.
MOST_NODES_FOR_EXACT_RISK = 10_000
_ENTRIES_PER_BLOCK = 2**20


def expected_risk(
    model: Scorer, problem: Task, *, threads: int | None = None, progress: bool | None = None
) -> float:
    """The model's mean loss over the problem's law, with no sampling error.

    Time is quadratic in the number of nodes, and memory linear.

    Args:
        model: Any model of the problem's graph. The problem's space plays no part.
        problem: The graph, the law and a separable loss: logistic, hinge or ramp.
        threads: By default, one for each core.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    loss, graph = check_separable(problem.loss), aligned(problem.graph, model)
    if graph.node_count != problem.graph.node_count:
        raise InputError("the model has nodes that the graph lacks: give the graph that it embeds")
    task = problem.changed(graph=graph)
    positive, negative = task.positive, task.negative

    def block_risk(block: Integers, scores: Floats) -> float:
        beyond = scores - loss.threshold
        pulled = np.vdot(_rows_of(positive, block), loss.term(beyond))
        pushed = np.vdot(_rows_of(negative, block), loss.term(-beyond))
        return float(pulled + problem.law.negatives * pushed)

    rows = np.arange(graph.node_count)
    return math.fsum(map_blocks(block_risk, model.seen_by(loss), rows, "risk", threads, progress))


def exact_or_sampled_risk(model: Scorer, task: Task, sample: Integers | None) -> float:
    """The mean loss on a sample of tuples, or without one the exact risk, on one thread."""
    if sample is None:
        return expected_risk(model, task, threads=1, progress=False)
    return total_loss(model, task.loss, sample) / len(sample)


def total_loss(model: Scorer, loss: Loss, sample: Integers) -> float:
    """The sum of the loss over tuples of shape (M, 1 + K, 2)."""
    count = -(-sample.size * model.width // (4 * _ENTRIES_PER_BLOCK))
    scorer, sums = model.seen_by(loss), []
    # Where pairs repeat, it is quicker to score each pair of nodes once.
    repeated = len(model) ** 2 <= min(sample.size // 2, 2 * _ENTRIES_PER_BLOCK)
    matrix = scorer.scores_from(np.arange(len(model))) if repeated else None
    for block in np.array_split(sample, min(count, len(sample))):
        heads, tails = block[..., 0], block[..., 1]
        values = scorer.scores(heads, tails) if matrix is None else matrix[heads, tails]
        sums.append(loss.value(values[:, 0], values[:, 1:]).sum())
    return math.fsum(sums)


def check_separable(loss: Loss) -> SeparableLoss:
    if not isinstance(loss, SeparableLoss):
        raise InputError(
            f"the risk of the {loss.name} loss is no sum over pairs, so it has no exact value: "
            "choose the logistic, hinge or ramp loss"
        )
    return loss


def has_bayes_risk(loss: Loss) -> bool:
    return isinstance(loss, SeparableLoss) and type(loss).least_cost is not None


def bayes_risk(problem: Task) -> float:
    """The least risk of any symmetric score, whether or not a space can realise it.

    With popularity on a directed graph, it is the least risk of any score at all.
    """
    least_cost = type(problem.loss).least_cost if isinstance(problem.loss, SeparableLoss) else None
    if least_cost is None:
        raise InputError(
            f"the Bayes risk of the {problem.loss.name} loss is not known: "
            "choose the logistic, hinge or ramp loss"
        )
    laws, negatives = (problem.positive, problem.negative), problem.law.negatives

    def cost(positive: Floats, negative: Floats) -> Floats:
        return least_cost(positive, negatives * negative)

    if not problem.symmetric:
        return sum_over_pairs(cost, laws, ordered=True)
    if not problem.positive.head_factors.any():
        # A pair that is never a positive costs nothing, so only the joined ones count.
        return float(cost(*_in_either_order(laws, *_joined_pairs(laws[0]))).sum())
    return sum_over_pairs(cost, laws)


def sum_over_pairs(
    function: Callable[..., Floats], laws: Sequence[PairLaw], *, ordered: bool = False
) -> float:
    """Sum a function of each law's probability of a pair, self pairs included.

    A pair's two orders count as one pair, unless `ordered`.

    Off the edges, that probability depends only on the classes of the two nodes. So time is
    linear in the edges and quadratic in the classes, of which there are about as many as degrees.
    """
    members, sizes = node_classes(laws)
    if len(members) > MOST_NODE_CLASSES:
        raise InputError(
            f"the law tells {len(members):,} kinds of node apart, and the limit for an exact sum "
            f"is {MOST_NODE_CLASSES:,}: use the noisy law, or ignore the weights"
        )

    def as_if_unjoined(first: Integers, second: Integers) -> Floats:
        if ordered:
            return function(*(law.off_edges(first, second) for law in laws))
        return function(
            *(law.off_edges(first, second) + law.off_edges(second, first) for law in laws)
        )

    parts = []
    for block in np.array_split(
        np.arange(len(members)), -(-(len(members) ** 2) // _ENTRIES_PER_BLOCK)
    ):
        partners = sizes - (block[:, None] == np.arange(len(members)))
        values = as_if_unjoined(members[block, None], members)
        parts.append(sizes[block] @ (partners * values).sum(axis=1) / (1 if ordered else 2))
    if ordered:
        joined = laws[0].graph.heads, laws[0].graph.tails
        chances = [law.probabilities(*joined) for law in laws]
    else:
        joined = _joined_pairs(laws[0])
        chances = _in_either_order(laws, *joined)
    parts.append(np.sum(function(*chances) - as_if_unjoined(*joined)))
    parts.append(sizes @ function(*(law.probabilities(members, members) for law in laws)))
    return math.fsum(parts)


def node_classes(laws: Sequence[PairLaw]) -> tuple[Integers, Integers]:
    """One node of each class that the laws' parts of rank one treat alike, and its size."""
    names = laws[0].graph.names
    labels = np.zeros(len(names), np.int64) if names.sides is None else names.sides.astype(np.int64)
    for column in (part for law in laws for part in (law.head_factors, law.tail_weights)):
        combined = labels * len(labels) + np.unique(column, return_inverse=True)[1]
        _, members, labels, sizes = np.unique(
            combined, return_index=True, return_inverse=True, return_counts=True
        )
    return members, sizes


def _joined_pairs(law: PairLaw) -> tuple[Integers, Integers]:
    return law.graph.undirected().edge_rows()[:2]


def _in_either_order(laws: Sequence[PairLaw], first: Integers, second: Integers) -> list[Floats]:
    return [law.probabilities(first, second) + law.probabilities(second, first) for law in laws]


def _rows_of(law: PairLaw, block: Integers) -> Floats:
    """The probability of every pair whose head is in `block`, a run of consecutive rows."""
    rows: Floats = law.off_edges(block[:, None], np.arange(law.graph.node_count))
    if law.filtered:
        edges = slice(law.graph.offsets[block[0]], law.graph.offsets[block[-1] + 1])
        rows[law.graph.heads[edges] - block[0], law.graph.tails[edges]] = law.on_edges[edges]
        rows[block - block[0], block] = 0.0
    return rows
