"""What the tests of the graph readers share."""

import hypembed as he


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
