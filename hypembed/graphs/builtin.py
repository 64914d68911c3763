"""The graphs that can be named in place of a file."""

import re
from importlib import resources

import numpy as np

from hypembed.errors import InputError
from hypembed.graphs.convert import from_networkx
from hypembed.graphs.edge_list import read_edge_list
from hypembed.graphs.graph import Graph

BUILTIN_NAMES = "mammals, karate, lesmis or tree:CHILDREN,HEIGHT"
_MOST_TREE_NODES = 20_000_000


def is_builtin(name: str) -> bool:
    return name.lower() in ("mammals", "karate", "lesmis") or name.lower().startswith("tree:")


def builtin_graph(name: str, directed: bool | None, weights: str, reverse: bool) -> Graph:
    """Build the named graph. Only `mammals` is directed unless `directed` says otherwise."""
    name = name.lower()
    if name == "mammals":
        return _mammals(directed is not False, reverse)
    if name.startswith("tree:"):
        return _complete_tree(name, bool(directed), reverse)

    import networkx

    if name == "karate":
        # The club is nearly always studied without the interaction counts that networkx adds.
        return from_networkx(networkx.karate_club_graph(), directed, "ignore", reverse)
    return from_networkx(networkx.les_miserables_graph(), directed, weights, reverse)


def _mammals(directed: bool, reverse: bool) -> Graph:
    with resources.as_file(resources.files(__package__) / "data" / "mammals.tsv.gz") as path:
        return read_edge_list(
            path, directed=directed, weights="ignore", header=True, separator="\t", reverse=reverse
        )


def _complete_tree(name: str, directed: bool, reverse: bool) -> Graph:
    """Nodes are numbered level by level from the root, 0. Edges run from child to parent."""
    shape = re.fullmatch(r"tree: *([1-9]\d{0,11}) *, *([1-9]\d{0,11}) *", name)
    if shape is None:
        raise InputError(f"cannot read {name!r}: write tree:CHILDREN,HEIGHT, such as tree:5,3")
    children, height = map(int, shape.groups())
    # Past 64 levels any branching tree is over the limit, and the power would be slow to take.
    levels = min(height, 64) + 1
    count = height + 1 if children == 1 else (children**levels - 1) // (children - 1)
    if count > _MOST_TREE_NODES:
        raise InputError(f"{name} has more than {_MOST_TREE_NODES:,} nodes: name a smaller tree")
    below = np.arange(1, count)
    above = (below - 1) // children
    ends = (above, below) if reverse else (below, above)
    return Graph.from_rows(range(count), *ends, directed=directed)
