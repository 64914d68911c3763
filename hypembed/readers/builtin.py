"""The graphs that can be named in place of a file."""

import re
from dataclasses import replace
from importlib import resources

import numpy as np

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.convert import from_networkx
from hypembed.readers.source import read_bytes
from hypembed.readers.tables.edge_list import read_edge_list
from hypembed.support.errors import InputError

BUILTIN_NAMES = "mammals, karate, lesmis or tree:CHILDREN,HEIGHT"
_MOST_TREE_NODES = 20_000_000


def is_builtin(name: str) -> bool:
    return name.lower() in ("mammals", "karate", "lesmis") or name.lower().startswith("tree:")


def builtin_edges(name: str) -> Edges:
    """The named graph's edges. Only `mammals` is directed."""
    name = name.lower()
    if name == "mammals":
        return _mammals()
    if name.startswith("tree:"):
        return _complete_tree(name)

    import networkx

    # The club is nearly always studied without the interaction counts that networkx adds.
    if name == "karate":
        edges = from_networkx(networkx.karate_club_graph(), ReadOptions(weights="ignore"))
    else:
        edges = from_networkx(networkx.les_miserables_graph(), ReadOptions())
    return replace(edges, choices={})


def _mammals() -> Edges:
    with resources.as_file(resources.files(__package__) / "data" / "mammals.tsv.gz") as path:
        edges = read_edge_list("mammals", read_bytes(path), ReadOptions())
    return replace(edges, directed=True, choices={})


def _complete_tree(name: str) -> Edges:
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
    return Edges(range(count), below, (below - 1) // children)
