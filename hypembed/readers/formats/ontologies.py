"""OBO ontologies, through obonet, and NCBI's taxonomy dump, through pandas."""

import csv
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hypembed.readers.base import Edges, ReadOptions, check_relations
from hypembed.readers.formats.parsing import distinct_names, names_from, parsing
from hypembed.readers.source import archive_members, decoded, read_bytes, read_member
from hypembed.support.errors import InputError, check_choice

# A tag whose value is ids, which end where a comment or a list of qualifiers begins.
_ID_TAG = re.compile(r"(id|is_a|is_obsolete|relationship)\s*:((?:\\.|[^!{])*).*")
_QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"')
# OBO 1.0 has a tag for each scope.
_SYNONYM_TAGS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_NODE = re.compile(r"\s*\d+\s*\|\s*\d+\s*\|[ \t]*[^|\s]")
_SCIENTIFIC_NAME = re.compile(r"^(\d+)\t\|\t([^\t\n]*)\t\|\t[^\t\n]*\t\|\tscientific name", re.M)


def read_obo(name: str, text: str, options: ReadOptions) -> Edges:
    """Edges run from a term to its parents. Obsolete terms are left out."""
    with parsing(name, "OBO"):
        import obonet

        graph = obonet.read_obo(io.StringIO(_regular(text)), ignore_obsolete=False)
    # obonet would bring an obsolete term back where another names it as a parent.
    obsolete = graph.nodes(data="is_obsolete")
    graph.remove_nodes_from([term for term, mark in obsolete if mark == "true"])
    if not graph:
        raise InputError(f"{name} holds no [Term]: mend it, or name its format with `format`")
    relations, present = options.relations or ["is_a"], {key for *_, key in graph.edges}
    check_relations(name, relations, present)
    rows = {term: row for row, term in enumerate(graph)}
    edges = [(rows[head], rows[tail]) for head, tail, key in graph.edges if key in relations]
    attribute = options.node_names or "id"
    # Whichever of the id and the title does not name a term is its label.
    titles = [term.get("name") for term in graph.nodes.values()]
    return Edges(
        names_from(name, graph.nodes, attribute),
        [head for head, _ in edges],
        [tail for _, tail in edges],
        directed=True,
        choices={"node_names": attribute, "relations": relations},
        labels=titles if attribute == "id" else list(graph),
        synonyms=[_synonyms(term) for term in graph.nodes.values()],
    )


def _synonyms(term: Mapping[str, Any]) -> list[str]:
    quoted = (_QUOTED.match(value) for tag in _SYNONYM_TAGS for value in _values(term, tag))
    return [re.sub(r"\\(.)", r"\1", found[1]) for found in quoted if found]


def _values(term: Mapping[str, Any], tag: str) -> list[str]:
    values = term.get(tag, [])
    return [values] if isinstance(values, str) else list(values)


def _regular(text: str) -> str:
    """obonet needs a blank line before each stanza, and complains if the header has no name."""
    lines = filter(None, (_plain_ids(line.strip()) for line in text.split("\n")))
    return "\n".join(["ontology: unnamed", *lines]).replace("\n[", "\n\n[")


def _plain_ids(line: str) -> str:
    """obonet takes stray spaces and comments for part of an id, and an empty value for a term."""
    if (tagged := _ID_TAG.fullmatch(line)) is None:
        return line
    ids = tagged[2].split()
    return f"{tagged[1]}: {' '.join(ids)}" if ids else ""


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
    attribute = check_choice("`node_names`", options.node_names or "id", ("id", "name"))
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
