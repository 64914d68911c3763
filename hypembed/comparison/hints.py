"""What else a user might want to compare, given the graph and the verdict."""

from collections.abc import Sequence

import numpy as np

from hypembed.comparison.entries import PLAIN, built_in_space, equal_spaces, family
from hypembed.comparison.gains import Attribution, is_control
from hypembed.comparison.protocols.classes import ClassRound
from hypembed.comparison.protocols.future import FutureRound
from hypembed.comparison.protocols.links import LinkRound
from hypembed.comparison.protocols.parents import (
    LEAST_TERMS,
    ParentRound,
    terms_with_several_parents,
)
from hypembed.comparison.protocols.round import Round
from hypembed.comparison.verdict import Verdict
from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy
from hypembed.models.learner import Learner

# A parent list has few edges a node, and few of its two-step chains have an edge across.
_MOST_PARENTS = 3
_MOST_CLOSED_SHARE = 0.1
_CHAINS_SAMPLED = 10_000
# Past this size, more numbers a node seldom change which model is best.
_LARGE = 32


def hints(
    first: Round, learners: Sequence[Learner], verdict: Verdict, attribution: Attribution | None
) -> list[str]:
    """`learners` are all that were tuned, with any that were then dropped."""
    kind = next(family(learner) for learner in learners if learner.label == verdict.best.space)
    alike = [learner for learner in learners if family(learner) == kind]
    prefix = "" if kind == PLAIN else f"{kind}/"
    found = [_size(alike, verdict, prefix)]
    if not isinstance(first, ClassRound):
        found = [_control(alike, verdict, attribution, prefix), *found, _hierarchy(first)]
    return [hint for hint in found if hint is not None]


def _control(
    learners: Sequence[Learner], verdict: Verdict, attribution: Attribution | None, prefix: str
) -> str | None:
    size = verdict.top.dimension if attribution is None else attribution.size
    is_open = attribution is not None and attribution.cause == "unclear"
    spaces = filter(None, map(built_in_space, learners))
    controls = [space.dimension for space in spaces if is_control(space)]
    if size < 2 or (controls and (max(controls) >= size or not is_open)):
        return None
    return (
        f"Add {prefix}E{size - 1}+pop to the spaces: it is flat space with one number a node for "
        "popularity, and often gains what curvature seems to."
    )


def _size(learners: Sequence[Learner], verdict: Verdict, prefix: str) -> str | None:
    sizes = {learner.dimension for learner in learners if learner.space is not None}
    size = verdict.best.dimension
    if len(sizes) < 2 or size != max(sizes) or size >= _LARGE:
        return None
    larger = ",".join(prefix + space for space in equal_spaces(16 if size < 10 else _LARGE))
    return f"The largest size won, so a larger one may do better still: try --spaces {larger}."


def _hierarchy(first: Round) -> str | None:
    graph = first.graph
    if isinstance(first, ParentRound | FutureRound) or not is_hierarchy(graph):
        return None
    closed = _closed_share(graph, first.generator("chains"))
    if closed is None:
        return None
    if closed == 1 and isinstance(first, LinkRound):
        seen = "This graph is a closure, so the links that are left imply most of the hidden ones."
        direct = direct_edges(graph)
    elif closed <= _MOST_CLOSED_SHARE and len(graph.tails) <= _MOST_PARENTS * graph.node_count:
        seen = (
            "This graph looks like a list of parents. To link each term to all of its ancestors, "
            "read it with --closure."
        )
        direct = graph
    else:
        return None
    if terms_with_several_parents(direct) < LEAST_TERMS:
        return seen
    return f"{seen} --protocol {ParentRound.name} asks {ParentRound.question}."


def _closed_share(graph: Graph, generator: np.random.Generator) -> float | None:
    """The share of two-step chains whose ends are joined too, or None if there is no chain."""
    onward = np.diff(graph.offsets)
    firsts = np.flatnonzero(onward[graph.tails])
    if not len(firsts):
        return None
    firsts = generator.choice(firsts, _CHAINS_SAMPLED)
    middles = graph.tails[firsts]
    ends = graph.tails[graph.offsets[middles] + generator.integers(onward[middles])]
    return float(np.mean(graph.find_edges(graph.heads[firsts], ends) >= 0))
