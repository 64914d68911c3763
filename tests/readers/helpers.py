"""What the tests of the graph readers share."""

import ast
import re

import hypembed as he


def advice_in(refusal):
    """Each piece of advice in a message: its options, and its counts of nodes and edges."""
    advice = []
    for text, *counts in re.findall(
        r"(`.*?)\((\d+) nodes, (\d+) edges\)", str(refusal).rpartition(". Pass ")[2]
    ):
        options = {key: ast.literal_eval(one) for key, one in re.findall(r"`(\w+)=(.*?)`", text)}
        advice.append((options, tuple(map(int, counts))))
    return advice


def read_saved(folder, text, name="edges.txt", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return he.read_graph(folder / name, **options)


def weights_of(graph):
    """Each ordered edge by its names, with its weight or None."""
    values = graph.lengths if graph.strengths is None else graph.strengths
    return {
        (graph.names[head], graph.names[tail]): None if values is None else values[position]
        for position, (head, tail) in enumerate(zip(graph.heads, graph.tails, strict=True))
    }
