"""Choosing a protocol, checking the data for it, and saying what it will do and why."""

from collections.abc import Mapping
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np

from hypembed.graphs import Graph, GraphLike
from hypembed.graphs.reading import read_alike
from hypembed.graphs.splits import NOTHING_TO_HOLD_OUT, shared_pairs
from hypembed.problem.losses import LOSSES, SeparableLoss
from hypembed.problem.problem import Problem
from hypembed.study.edge_trials import LinkTrial, ReconstructionTrial, link_counts
from hypembed.study.sample_trial import PAIRS_FOR_AN_ESTIMATE, SampleTrial, has_exact_risk
from hypembed.study.trial import Edges, Plan, Trial
from hypembed.support.errors import InputError, check_choice, check_fraction, warn
from hypembed.support.names import Names

TRIALS: dict[str, type[Trial]] = {
    "links": LinkTrial,
    "samples": SampleTrial,
    "reconstruction": ReconstructionTrial,
}

# With fewer test edges than this, one lucky edge moves MAP by more than 0.05.
_LEAST_TEST_EDGES = 20
# A fifth of `fit`'s, to be quick.
_NEGATIVES = 10
_TUPLES_AN_EDGE, _FALSE_POSITIVES = 20, 0.05


def gather_edges(graph: Graph, validation: GraphLike | None, test: GraphLike | None) -> Edges:
    """Put a split of the caller's own on one list of nodes, and refuse one that leaks."""
    if test is None:
        if validation is not None:
            raise InputError("validation edges need test edges beside them: give both")
        return Edges(graph=graph, validation=None, test=None)
    given = {"validation": validation, "test": test}
    parts = {"training": graph}
    parts |= {name: _held_out(one, graph, name) for name, one in given.items() if one is not None}
    known = {*graph.names, *map(str, graph.names)}
    new = {name: None for part in parts.values() for name in part.names if name not in known}
    if new:
        warn(
            f"{len(new):,} nodes, such as {next(iter(new))!r}, are in no training edge, so no "
            "space can predict their links"
        )
    names = Names.of([*graph.names, *new])
    parts = {name: part.on_nodes(names) for name, part in parts.items()}
    _check_apart(parts)
    return Edges(graph=parts["training"], validation=parts.get("validation"), test=parts["test"])


def _held_out(source: GraphLike, graph: Graph, name: str) -> Graph:
    links = read_alike(source, graph.record, links=True)
    if links.directed != graph.directed:
        raise InputError(f"only one of the training and {name} edges is directed: read both alike")
    if not links.edge_count:
        raise InputError(f"there is no {name} edge: give some")
    return links


def _check_apart(parts: dict[str, Graph]) -> None:
    for first, second in combinations(parts, 2):
        common, names = shared_pairs(parts[second], parts[first]), parts[first].names
        if len(common):
            head, tail = common[0]
            raise InputError(
                f"the {first} and {second} edges share {len(common):,} pairs, such as "
                f"{names[head]!r} and {names[tail]!r}: keep each pair, in both directions, in one"
            )


def choose_protocol(
    edges: Edges, asked: str | None, held_out: float, *, sampled: bool = False
) -> tuple[str, str]:
    """The protocol, and a clause that says why. `sampled` is whether a sample size was given."""
    protocol = None if asked is None else check_choice("protocol", asked, TRIALS)
    validation, test, enough = link_counts(edges["graph"], check_fraction("held_out", held_out))
    if edges["test"] is not None:
        if protocol not in (None, "links"):
            raise InputError(f"the {protocol} protocol has no test edges: drop them, or use links")
        if edges["validation"] is None and not test:
            raise InputError(
                "the training edges are a tree or a forest, with none to spare for tuning: give "
                "validation edges too"
            )
        return "links", "test edges were given"
    if protocol is None:
        if sampled:
            return "samples", "a number of samples was given"
        return _default_protocol(test, enough)
    if protocol == "links" and not validation:
        raise InputError(
            "only one edge can be held out without cutting the graph, and tuning needs another: "
            "compare with --protocol samples or --protocol reconstruction instead"
            if test
            else NOTHING_TO_HOLD_OUT
        )
    if protocol == "reconstruction" and np.count_nonzero(np.diff(edges["graph"].offsets)) < 2:
        raise InputError("all edges leave one node, so none is left to test on: try --reverse")
    return protocol, "it was asked for"


def _default_protocol(test: int, enough: bool) -> tuple[str, str]:
    if not test:
        return "samples", "each held-out edge would cut the graph, which is a tree or a forest"
    if test < _LEAST_TEST_EDGES:
        return "samples", f"too few edges ({test:,}) can be held out for a test"
    if not enough:
        return "samples", f"the share asked for cannot be held out, but only {test:,} test edges"
    return "links", "enough edges can be held out"


def problem_options(graph: Graph, protocol: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `Problem` for every run, checked and with the protocol's defaults."""
    options = {key: value for key, value in given.items() if value is not None}
    if not isinstance(options.get("samples", 1), Real):
        raise InputError("a comparison draws each seed's sample itself: give a number of samples")
    if not isinstance(options.get("loss", ""), str):
        raise InputError("a comparison takes a built-in loss, by its name")
    loss = LOSSES[check_choice("loss", options.get("loss", "ramp"), LOSSES)]
    if protocol == "samples" and not issubclass(loss, SeparableLoss):
        raise InputError(
            f"the samples protocol has no exact risk for the {options['loss']} loss: choose the "
            "logistic, hinge or ramp loss, or --protocol links or reconstruction"
        )
    defaults = _sample_defaults(graph, options) if protocol == "samples" else {}
    options = (defaults or {"negatives": _NEGATIVES}) | options
    problem = Problem(graph, "E1", **options)
    problem.check_trainable()
    if protocol == "samples":
        options |= {"loss": problem.loss.name, "samples": problem.samples}
    return {key: np.asarray(value).item() for key, value in options.items()}


def _sample_defaults(graph: Graph, options: Mapping[str, Any]) -> dict[str, Any]:
    """A noise level at which about one positive in twenty is a non-edge, on any graph."""
    edges = len(graph.tails)
    defaults: dict[str, Any] = {"loss": "ramp", "samples": _TUPLES_AN_EDGE * max(edges, 1)}
    if "power" not in options and options.get("law", "noisy") == "noisy":
        non_edges = graph.node_count * (graph.node_count - 1) - edges
        noise = _FALSE_POSITIVES * min(edges / max(non_edges, 1), 1)
        defaults |= {"law": "noisy", "noise": float(f"{noise:.2g}")}
    return defaults


def describe_trial(trial: Trial) -> str:
    """What each seed trains on, tunes on and is scored by."""
    samples = trial.plan.options.get("samples")
    drawn = "" if samples is None else f"{samples:,.0f} tuples from "
    if isinstance(trial, LinkTrial):
        return (
            f"Each seed trains on {drawn}{trial.training.edge_count:,} edges, tunes on "
            f"{trial.validation.edge_count:,} and is scored by the MAP of "
            f"{trial.testing.edge_count:,} more."
        )
    if isinstance(trial, ReconstructionTrial):
        return (
            f"Each seed trains on {drawn}every edge, tunes on those of a fifth of the nodes and is "
            "scored by the MAP of the others'."
        )
    return _describe_samples(trial.graph, trial.plan)


def _describe_samples(graph: Graph, plan: Plan) -> str:
    options, exact = plan.options, has_exact_risk(graph, plan.queries)
    risk = f"expected {options['loss']} loss"
    return (
        f"Each seed trains on {options['samples']:,} tuples with noise {options.get('noise', 0):g}"
        ", tunes on a quarter as many more and is scored by its "
        + (f"exact {risk}." if exact else f"{risk}, estimated on {PAIRS_FOR_AN_ESTIMATE:,} pairs.")
    )
