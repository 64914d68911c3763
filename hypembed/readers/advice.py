"""Trying each way to read an unclear source, so that no advice is given that does not work."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias

from hypembed.readers.base import Edges, Question, Reading, ReadOptions
from hypembed.readers.building import build_graph
from hypembed.support.errors import InputError, muted

Reader: TypeAlias = Callable[[ReadOptions], Edges]

_MOST_SHOWN = 12


def with_advice(read: Reader, options: ReadOptions, read_start: Reader | None = None) -> Edges:
    """The edges, or a refusal that lists each of a `Question`'s readings that gives a graph.

    `read_start` reads only the start of a large source, and stands in for `read` in the trials.
    """
    try:
        return read(options)
    except Question as question:
        problem, readings = str(question), question.readings
    failures: list[str] = []
    with muted():
        trials = _trials(read_start or read, options, Reading(), readings, failures)
        advice = list(islice(trials, _MOST_SHOWN))
    if not advice:
        raise InputError(". ".join([problem, *failures[:1]]))
    counted = ". The counts are of the first rows" if read_start else ""
    raise InputError(f"{problem}. Pass {'; or '.join(advice)}{counted}")


def _trials(
    read: Reader, given: ReadOptions, so_far: Reading, readings: list[Reading], failures: list[str]
) -> Iterator[str]:
    """The advice for each reading that works. One that leads to a further question is completed."""
    for step in readings:
        if step.options.keys() <= so_far.options.keys():
            continue
        meaning = " and ".join(filter(None, [so_far.meaning, step.meaning]))
        reading = Reading(meaning, **so_far.options | step.options)
        options = replace(given, **reading.options)
        written = " ".join(f"`{key}={_literal(one)}`" for key, one in reading.options.items())
        try:
            graph = build_graph(replace(read(options), choices={"format": "edge-list"}), options)
        except Question as question:
            yield from _trials(read, given, reading, question.readings, failures)
        except InputError as error:
            # It is no news that a table is not in some other format.
            if step.options.keys().isdisjoint(["format", "neighbors"]):
                failures.append(f"With {written} it fails too: {error}")
        else:
            if not graph.edge_count:
                continue
            counts = f"{graph.node_count:,} nodes, {graph.edge_count:,} edges"
            yield f"{written}{meaning and f' if {meaning}'} ({counts})"


def _literal(value: Any) -> str:
    text = ",".join(value) if isinstance(value, list) else value
    return json.dumps(text, ensure_ascii=False) if isinstance(text, str) else str(text)
