"""Newick and NEXUS trees, through DendroPy."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.formats.parsing import distinct_names, parsing
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, warn

_SUPPORT = re.compile(r"[\d./]+(e-\d+)?", re.IGNORECASE)
_MOST_UNCLOSED = 1_000


def read_newick(name: str, text: str, options: ReadOptions) -> Edges:
    # Taxa would have to differ even in letter case, and plain labels need not.
    return _edges(name, _first_tree(name, text, "Newick", suppress_leaf_node_taxa=True), options)


def read_nexus(name: str, text: str, options: ReadOptions) -> Edges:
    # DendroPy never returns from a file that is cut off within its list of taxa.
    closed = text + "]" * (text.count("[") - text.count("]")) + "\n; end;\n"
    return _edges(name, _first_tree(name, closed, "NEXUS"), options)


def _first_tree(name: str, text: str, schema: str, **settings: bool) -> Any:
    # DendroPy would take two kilobytes for each open bracket before it found the fault.
    if (unclosed := text.count("(") - text.count(")")) > _MOST_UNCLOSED:
        raise InputError(f"{name} leaves {unclosed:,} brackets open: name a file with a whole tree")
    with parsing(name, schema), _recursion_allowed(text.count("(")):
        import dendropy

        reader = dendropy.Tree.yield_from_files(
            [io.StringIO(text)], schema.lower(), preserve_underscores=True, **settings
        )
        trees = list(islice(reader, 2))
    if not trees or trees[0].seed_node.is_leaf():
        raise InputError(f"{name} holds no tree with a branch: name a whole file that has one")
    if len(trees) > 1:
        raise InputError(f"{name} holds several trees: save the one that you want on its own")
    return trees[0]


@contextmanager
def _recursion_allowed(depth: int) -> Iterator[None]:
    """DendroPy calls itself once a level. Calls within Python use no machine stack."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + depth)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _edges(name: str, tree: Any, options: ReadOptions) -> Edges:
    """Edges run from child to parent. Leaves come first, so that they keep their labels."""
    leaves = [node for node in tree.preorder_node_iter() if node.is_leaf()]
    inner = [node for node in tree.preorder_node_iter() if not node.is_leaf()]
    fallbacks = [f"leaf{place}" for place in range(1, len(leaves) + 1)]
    fallbacks += [f"inner{place}" for place in range(1, len(inner) + 1)]
    names = distinct_names(name, [*map(_label, leaves), *_inner_labels(inner, options)], fallbacks)

    rows = {node: row for row, node in enumerate(leaves + inner)}
    children = [node for node in rows if node.parent_node is not None]
    lengths = [node.edge.length for node in children] if options.weighted else []
    return Edges(
        names,
        [rows[node] for node in children],
        [rows[node.parent_node] for node in children],
        _branch_lengths(name, lengths, [names[rows[node]] for node in children]),
        weights="length",
        choices={"node_names": options.node_names},
    )


def _label(node: Any) -> str | None:
    label: str | None = node.label if node.taxon is None else node.taxon.label
    return label


def _inner_labels(inner: list[Any], options: ReadOptions) -> list[str | None]:
    """Numbers are support values, as is the custom, unless the caller takes labels for names."""
    labels = list(map(_label, inner))
    if options.node_names or not all(_SUPPORT.fullmatch(one) for one in labels[1:] if one):
        return labels
    return [None if _SUPPORT.fullmatch(label or "0") else label for label in labels]


def _branch_lengths(name: str, lengths: list[float | None], children: list[str]) -> Floats | None:
    if all(length is None for length in lengths):
        return None
    if None in lengths:
        raise InputError(
            f"{name}: the branch above {children[lengths.index(None)]!r} has no length, and others "
            'have: give it one, or pass `weights="ignore"`'
        )
    values = np.array(lengths, dtype=np.float64)
    if len(flat := np.flatnonzero(values <= 0)):
        # No embedding keeps two nodes apart at distance 0, and merging them would lose a name.
        least = min(values[values > 0], default=1.0)
        others = f" ({len(flat):,} branches have 0 or less)" if len(flat) > 1 else ""
        warn(
            f"{name}: the branch above {children[flat[0]]!r} has length {values[flat[0]]:g}{others}"
            f"; a length must be above 0, so the tree's shortest, {least:g}, was taken instead"
        )
        values[flat] = least
    return values
