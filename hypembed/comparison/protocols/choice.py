"""Choosing a protocol and its options."""

from numbers import Real
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from hypembed.comparison.protocols.classes import ClassRound
from hypembed.comparison.protocols.distortion import DistortionRound, is_table
from hypembed.comparison.protocols.future import FutureRound, possible_cut_offs, why_few_cut_offs
from hypembed.comparison.protocols.links import LinkRound, link_counts
from hypembed.comparison.protocols.parents import ParentRound
from hypembed.comparison.protocols.ranking import ReconstructionRound, check_has_non_link
from hypembed.comparison.protocols.round import GivenEdges, Round
from hypembed.comparison.protocols.samples import SampleRound
from hypembed.graphs import Graph
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.problem.objective import Objective
from hypembed.problem.problem import ProblemOptions, Task, speaks_of_links
from hypembed.support.errors import InputError, check_choice
from hypembed.support.options import without_none

ProtocolName: TypeAlias = Literal[
    "links", "classes", "future", "parents", "samples", "distortion", "reconstruction"
]
PROTOCOLS: dict[str, type[Round]] = {
    protocol.name: protocol
    for protocol in (
        LinkRound,
        ClassRound,
        FutureRound,
        ParentRound,
        SampleRound,
        DistortionRound,
        ReconstructionRound,
    )
}

# With fewer test edges than this, one lucky edge moves MAP by more than 0.05.
_LEAST_TEST_EDGES = 20
# Fewer could show no lead at all.
_LEAST_CUT_OFFS = 3
_OWN_SPLIT_CAVEAT = " It makes no use of the times, and tests the future only if your split does."


def choose_protocol(
    edges: GivenEdges,
    asked: str | None,
    share: float | None,
    splitter: EdgeSplitter | None,
    given: ProblemOptions,
) -> tuple[type[Round], str]:
    """The protocol, and what to say of why it was chosen and of any times that it ignores."""
    protocol = None if asked is None else PROTOCOLS[check_choice("protocol", asked, PROTOCOLS)]
    held_out = share or Round.default_held_out
    caveat = "" if edges.graph.times is None else _OWN_SPLIT_CAVEAT
    if splitter is not None:
        if edges.test is not None or protocol not in (None, LinkRound):
            raise InputError(
                "a splitter hides links, under the links protocol: drop `test` and `protocol`, or "
                "give a share as `held_out`"
            )
        check_has_non_link(edges.graph)
        return LinkRound, f"It hides the edges that your {type(splitter).__name__} chooses.{caveat}"
    if edges.test is not None:
        _check_own_split(edges, protocol or LinkRound, held_out)
        return LinkRound, f"It uses the test edges that you gave.{caveat}"
    reason = ""
    if protocol is None:
        protocol, reason = _default_protocol(edges.graph, held_out, given)
    protocol.check(edges.graph, share or protocol.default_held_out)
    if edges.graph.attributes.features is not None and not protocol.takes_features:
        reason = f"{reason} Its default models make no use of the features.".strip()
    if edges.graph.times is not None and protocol is not FutureRound:
        reason = f"{reason} {_times_ignored(edges.graph, held_out)}".strip()
    return protocol, reason


def _times_ignored(graph: Graph, held_out: float) -> str:
    ignored = "It ignores the edges' times, so it is not a test of the future"
    if (count := possible_cut_offs(graph, held_out, _LEAST_CUT_OFFS)) < _LEAST_CUT_OFFS:
        return f"{ignored}. That needs {_LEAST_CUT_OFFS} cut-offs, and {why_few_cut_offs(count)}."
    return f"{ignored}, as --protocol future is."


def _check_own_split(edges: GivenEdges, protocol: type[Round], held_out: float) -> None:
    if protocol is not LinkRound:
        raise InputError(f"the {protocol.name} protocol has no test edges: drop them, or use links")
    check_has_non_link(edges.whole())
    if edges.validation is None and not link_counts(edges.graph, held_out)[1]:
        raise InputError(
            "the training edges are a tree or a forest, with none to spare for tuning: give "
            "validation edges too"
        )


def _default_protocol(
    graph: Graph, held_out: float, given: ProblemOptions
) -> tuple[type[Round], str]:
    if given.get("samples") is not None:
        return SampleRound, "It was chosen because you gave a number of samples."
    if graph.attributes.classes is not None:
        return ClassRound, "It was chosen because the nodes have classes."
    if given.get("loss") == "distortion" and is_table(graph):
        return DistortionRound, "It was chosen because the graph is a table of distances."
    if graph.lengths is not None and not speaks_of_links(given):
        return DistortionRound, "It was chosen because the edges have lengths."
    if possible_cut_offs(graph, held_out, _LEAST_CUT_OFFS) == _LEAST_CUT_OFFS:
        return FutureRound, "It was chosen because the edges have times."
    validation, test, enough = link_counts(graph, held_out)
    if graph.attributes.features is not None and validation:
        return LinkRound, ""
    if not test:
        return SampleRound, "It was chosen because hiding any edge of a tree or a forest cuts it."
    if not enough:
        return SampleRound, (
            f"It was chosen because too few edges ({validation + test:,}) can be hidden without "
            "cutting the graph."
        )
    if test < _LEAST_TEST_EDGES:
        return SampleRound, (
            f"It was chosen because a test of hidden links would have too few of them ({test:,})."
        )
    return LinkRound, ""


def checked_options(graph: Graph, protocol: type[Round], given: ProblemOptions) -> ProblemOptions:
    """The options of `Problem` for every run, with the protocol's defaults, as plain values."""
    options: Any = without_none(given)
    if not isinstance(options.get("samples", 1), Real):
        raise InputError("a comparison draws each seed's sample itself: give a number of samples")
    for option in ("loss", "law"):
        if not isinstance(options.get(option, ""), str):
            raise InputError(f"a comparison takes a built-in {option}, by its name")
    options = protocol.options(graph, options)
    task = Task(graph, Objective.of(options))
    task.law.check(graph, sampled=task.samples is not None)
    task.check_trainable()
    plain = {key: np.asarray(value).item() for key, value in options.items()}
    return cast(ProblemOptions, plain)
