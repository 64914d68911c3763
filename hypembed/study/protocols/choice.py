"""Choosing a protocol and its options."""

from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from hypembed.graphs import Graph
from hypembed.problem.objective import Objective
from hypembed.problem.problem import ProblemOptions, Task
from hypembed.study.protocols.links import LinkRound, link_counts
from hypembed.study.protocols.reconstruction import ReconstructionRound
from hypembed.study.protocols.round import Edges, Round
from hypembed.study.protocols.samples import SampleRound
from hypembed.support.errors import InputError, check_choice
from hypembed.support.options import without_none

ProtocolName: TypeAlias = Literal["links", "samples", "reconstruction"]
PROTOCOLS: dict[str, type[Round]] = {
    protocol.name: protocol for protocol in (LinkRound, SampleRound, ReconstructionRound)
}

# With fewer test edges than this, one lucky edge moves MAP by more than 0.05.
_LEAST_TEST_EDGES = 20


def choose_protocol(
    edges: Edges, asked: str | None, held_out: float, given: ProblemOptions
) -> tuple[type[Round], str]:
    """The protocol, and a clause that says why."""
    protocol = None if asked is None else PROTOCOLS[check_choice("protocol", asked, PROTOCOLS)]
    if edges["test"] is not None:
        _check_own_split(edges, protocol or LinkRound, held_out)
        return LinkRound, "test edges were given"
    if protocol is not None:
        protocol.check(edges["graph"], held_out)
        return protocol, "it was asked for"
    if given.get("samples") is not None:
        return SampleRound, "a number of samples was given"
    return _default_protocol(edges["graph"], held_out)


def _check_own_split(edges: Edges, protocol: type[Round], held_out: float) -> None:
    if protocol is not LinkRound:
        raise InputError(f"the {protocol.name} protocol has no test edges: drop them, or use links")
    if edges["validation"] is None and not link_counts(edges["graph"], held_out)[1]:
        raise InputError(
            "the training edges are a tree or a forest, with none to spare for tuning: give "
            "validation edges too"
        )


def _default_protocol(graph: Graph, held_out: float) -> tuple[type[Round], str]:
    _, test, enough = link_counts(graph, held_out)
    if not test:
        return SampleRound, "each held-out edge would cut the graph, which is a tree or a forest"
    if test < _LEAST_TEST_EDGES:
        return SampleRound, f"too few edges ({test:,}) can be held out for a test"
    if not enough:
        return SampleRound, f"the share asked for cannot be held out, but only {test:,} test edges"
    return LinkRound, "enough edges can be held out"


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
    plain: Any = {key: np.asarray(value).item() for key, value in options.items()}
    return ProblemOptions(**plain)
