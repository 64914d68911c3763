"""NCBI's taxonomy dump, through pandas."""

import csv
import io
import re
from pathlib import Path

import numpy as np

from hypembed.graphs.options import ReadOptions
from hypembed.readers.edges import Edges
from hypembed.readers.formats.libraries import parsing
from hypembed.readers.formats.naming import distinct_names
from hypembed.readers.source import archive_members, decoded, read_bytes, read_member
from hypembed.support.errors import InputError, check_choice

_NODE = re.compile(r"\s*\d+\s*\|\s*\d+\s*\|[ \t]*[^|\s]")
_SCIENTIFIC_NAME = re.compile(r"^(\d+)\t\|\t([^\t\n]*)\t\|\t[^\t\n]*\t\|\tscientific name", re.M)


def read_taxonomy(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Edges run from a taxon to its parent. The labels are the scientific names.

    The content is `nodes.dmp`, with `names.dmp` beside it or absent, or an archive of both.
    """
    members = {Path(member).name: member for member in archive_members(name, content)}
    nodes = read_member(name, content, members["nodes.dmp"]) if "nodes.dmp" in members else content
    ids, heads, tails = _parents(name, nodes, options)
    del nodes
    beside, labels = Path(name).with_name(Path(name).name.replace("nodes", "names")), None
    if "names.dmp" in members:
        labels = _labels(name, read_member(name, content, members["names.dmp"]), ids, options)
    elif not members and beside != Path(name) and beside.is_file():
        labels = _labels(str(beside), read_bytes(beside), ids, options)
    attribute = check_choice("--node-names", options.node_names or "id", ("id", "name"))
    if attribute == "name":
        if labels is None:
            raise InputError(f"{name} holds ids alone: put names.dmp beside it for the names")
        ids, labels = distinct_names(name, labels, ids), list(ids)
    return Edges(ids, heads, tails, directed=True, labels=labels, choices={"node_names": attribute})


def _parents(
    name: str, content: bytes, options: ReadOptions
) -> tuple[list[str], np.ndarray, np.ndarray]:
    import pandas as pd

    encoding = options.encoding or "utf-8"
    with parsing(name, "a taxonomy's nodes.dmp"):
        if not _NODE.match(content[:1000].decode(encoding, "ignore").lstrip("\ufeff")):
            raise InputError(
                f"{name} does not open with a taxon, its parent and its rank: of the files in a "
                "taxonomy dump, name nodes.dmp"
            )
        pairs = pd.read_csv(
            io.BytesIO(content),
            sep="|",
            header=None,
            usecols=[0, 1],
            dtype=np.int64,
            quoting=csv.QUOTE_NONE,
            encoding=encoding,
        ).to_numpy()
    rows, ids = pd.factorize(pairs.ravel("F"))
    heads, tails = rows.reshape(2, -1)
    # The root is given as its own parent.
    return list(map(str, ids.tolist())), heads[heads != tails], tails[heads != tails]


def _labels(name: str, content: bytes, ids: list[str], options: ReadOptions) -> list[str | None]:
    text = decoded(name, content, options.encoding or "utf-8")
    del content
    known = {int(found[1]): found[2] for found in _SCIENTIFIC_NAME.finditer(text)}
    return [known.get(int(taxon)) for taxon in ids]
