"""Splits that go in and out: the user's own edges or splitter, and the files of drawn splits."""

import csv
import os
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np

from hypembed.comparison.protocols.round import GivenEdges, Round
from hypembed.evaluation.held_out import leaked_pairs, without_unseen_links
from hypembed.graphs import Graph
from hypembed.graphs.splits import joined_pairs
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.readers import GraphLike
from hypembed.readers.reading import read_alike
from hypembed.readers.writing import write_edge_list
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError
from hypembed.support.files import replacing, writable_folder
from hypembed.support.names import Names
from hypembed.support.transactions import written_together


def gather_edges(graph: Graph, validation: GraphLike | None, test: GraphLike | None) -> GivenEdges:
    """Put a split of the caller's own on the training graph's nodes, and refuse one that leaks."""
    if test is None:
        if validation is not None:
            raise InputError("validation edges need test edges beside them: give both")
        return GivenEdges(graph)
    parts = {"training": graph}
    if validation is not None:
        links = _held_out(validation, graph, "validation")
        parts["validation"] = without_unseen_links(links, graph.names, "validation")[0]
    links = _held_out(test, graph, "test")
    parts["test"], unseen = without_unseen_links(links, graph.names, "test", quiet=True)
    _check_apart(parts)
    return GivenEdges(graph, parts.get("validation"), parts["test"], unseen)


def _held_out(source: GraphLike, graph: Graph, name: str) -> Graph:
    links = read_alike(source, graph.record, links=True)
    if links.directed != graph.directed:
        raise InputError(f"only one of the training and {name} edges is directed: read both alike")
    if not links.edge_count:
        raise InputError(f"there is no {name} edge: give some")
    return links


def _check_apart(parts: dict[str, Graph]) -> None:
    for first, second in combinations(parts, 2):
        common, names = leaked_pairs(parts[second], parts[first]), parts[first].names
        if len(common):
            head, tail = common[0]
            raise InputError(
                f"the {first} and {second} edges share {len(common):,} pairs, such as "
                f"{names[head]!r} and {names[tail]!r}: keep each pair, in both directions, in one"
            )


def checked_split(
    splitter: EdgeSplitter, graph: Graph, generator: np.random.Generator
) -> tuple[Graph, Graph]:
    """What a user's splitter keeps and hides, unless a test on that would mean nothing."""
    kept, hidden = splitter.split(graph, generator)
    name = type(splitter).__name__
    for part in (kept, hidden):
        if not isinstance(part, Graph) or (part.names, part.directed) != (
            graph.names,
            graph.directed,
        ):
            raise InputError(f"{name} must return two graphs on the same nodes: use `with_edges`")
    if (kept.find_edges(hidden.heads, hidden.tails) >= 0).any():
        raise InputError(f"{name} keeps some of the edges that it hides: put each edge in one part")
    if not kept.edge_count or len(joined_pairs(hidden)[0]) < 2:
        raise InputError(
            f"{name} keeps {kept.edge_count:,} edges and hides {hidden.edge_count:,}: keep some to "
            "train on, and hide at least two pairs, to tune on and to test on"
        )
    return kept, hidden


def write_splits(rounds: Iterable[Round], folder: Path, inputs: Iterable[object]) -> None:
    """Write each round's data to a folder of its own, and never over one of the `inputs`."""
    with written_together() as transaction:
        for source in inputs:
            if isinstance(source, str | os.PathLike):
                transaction.add_input(source)
        for round_ in rounds:
            own = writable_folder(folder / f"{round_.name}-{round_.seed}")
            for name, part in round_.parts().items():
                if isinstance(part, Graph):
                    write_edge_list(part, own / f"{name}.tsv")
                else:
                    _write_tuples(part, round_.graph.names, own / f"{name}.tsv")


def _write_tuples(tuples: Integers, names: Names, path: Path) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, "excel-tab", quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows([str(names[row]) for row in pairs.flat] for pairs in tuples)
