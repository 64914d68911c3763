"""The formats of graph files: which one a file has, and the reader of each."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hypembed.readers.advice import with_advice
from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.formats.arrays import (
    read_array,
    read_matrix_market,
    read_parquet,
    read_sparse_archive,
)
from hypembed.readers.formats.neighbor_lists import read_adjacency_list, read_sif
from hypembed.readers.formats.networks import (
    read_gexf,
    read_gml,
    read_graphml,
    read_node_link,
    xml_start,
)
from hypembed.readers.formats.ontologies import read_obo, read_taxonomy
from hypembed.readers.formats.pajek import read_pajek
from hypembed.readers.formats.phylip import PHYLIP_START, read_phylip
from hypembed.readers.formats.phylogenies import read_newick, read_nexus
from hypembed.readers.formats.rdf import RDF_START, read_rdf
from hypembed.readers.source import archive_members, decoded, read_bytes, source_name
from hypembed.readers.tables.edge_list import read_edge_list
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike

_BYTES_INSPECTED = 2**14
_BYTES_TRIED = 5_000_000
# These formats say what a table holds, and leave it open whether it is stored as text.
_CONTENTS_OF_TABLES = ("edge-list", "matrix", "distances", "features", "paths", "levels")
_TABLE_STORES = ("npy", "npz", "parquet", "phylip")
_AS_EDGES = "save its edges as CSV, with the titles source,target"
_AS_SPARSE = "load its adjacency matrix with {}, and save that with scipy.sparse.save_npz"
_AS_TURTLE = "save it as RDF/XML or Turtle, as Protégé and ROBOT can"

# Formats that are not read: how the content opens, what it is, and the remedy.
_BINARY = (
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _AS_SPARSE.format("scipy.io.loadmat")),
    (rb"\x89HDF", "an HDF5 file", _AS_EDGES),
    (rb"\x80[\x02-\x05]", "a Python pickle, which could run code", _AS_EDGES),
    (rb"\xd0\xcf\x11\xe0", "a spreadsheet", "save its sheet as CSV"),
    (rb"SQLite format 3", "an SQLite database", _AS_EDGES),
    (rb"ARROW1\0", "an Arrow or Feather file", "save it as Parquet"),
    (rb"(RD[XA]\d\n)?X\n\0", "an R data file", _AS_EDGES),
    (rb"\xe2\x9b\xbe gt", "a graph-tool file", "save it as GraphML"),
    (rb"%PDF-|\x89PNG|\xff\xd8\xff", "a picture or a document", "name the graph's own file"),
)
_TEXT = (
    (
        r"(?:(?://|#).*\n|/\*(?s:.*?)\*/|\s)*+(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{(?!['}])",
        "a Graphviz DOT file",
        "convert it to GML with Graphviz's gv2gml",
    ),
    (xml_start("Ontology"), "OWL/XML", _AS_TURTLE),
    (r"(?:Prefix|Ontology)[(:] ?\S*[:<]", "OWL in functional or Manchester syntax", _AS_TURTLE),
    (xml_start("(?:phyloxml|nexml)"), "phyloXML or NeXML", "save the tree as Newick"),
    (
        r"<!DOCTYPE html|<html(?:\s+\w+=|>\s*<head>\s*<)",
        "a web page",
        "download the raw file, and not its page",
    ),
    (r"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with git lfs pull"),
    (r"<\?xml\b", "XML, but not GraphML, GEXF or RDF", "export it as GraphML"),
    (r"nodedef>", "a GDF file", "export it as GEXF or GraphML"),
    (r"dl\s+n[rc]?\s*=", "a UCINET DL file", "export it as Pajek"),
    (r"(?:c\b.*\n\s*+)*+p (?:edge|col|sp|max) +\d+ +\d", "a DIMACS file", _AS_EDGES),
    (r"LEDA\.GRAPH", "a LEDA file", _AS_EDGES),
)
_ARCHIVES = (
    ("workbook.xml", "a spreadsheet", "save its sheet as CSV"),
    ("mimetype", "a spreadsheet", "save its sheet as CSV"),
    ("header.npy", "a saved model", "name the graph that it was trained on"),
    ("data.pkl", "a PyTorch pickle, which could run code", _AS_EDGES),
)


@dataclass(frozen=True)
class _Format:
    """A reader, and how its files are known.

    Attributes:
        suffixes: Those that no edge list bears.
        start, end: Patterns for the two ends of the content.
        member: The name of a file in an archive of this format.
        takes_bytes: Whether the reader decodes the content itself. The others take text.
    """

    read: Callable[[str, Any, ReadOptions], Edges]
    suffixes: tuple[str, ...] = ()
    start: str = "(?!)"
    end: str = ""
    member: str | None = None
    takes_bytes: bool = False

    def fits(self, start: str, end: str, members: set[str]) -> bool:
        matches = re.match(self.start, start, re.IGNORECASE) and re.search(self.end, end)
        return bool(matches) or self.member in members


FORMATS = {
    **dict.fromkeys(_CONTENTS_OF_TABLES, _Format(read_edge_list, takes_bytes=True)),
    "adjacency-list": _Format(read_adjacency_list, (".adjlist",)),
    "sif": _Format(read_sif, (".sif",)),
    "parquet": _Format(read_parquet, (), r"PAR1\x15", takes_bytes=True),
    "npy": _Format(read_array, (), r"NUMPY[\x01-\x03]", takes_bytes=True),
    "npz": _Format(read_sparse_archive, member="format.npy", takes_bytes=True),
    "matrix-market": _Format(read_matrix_market, (), r"%%?MatrixMarket\b"),
    "gml": _Format(read_gml, (".gml",), r"(?:(?:#|Creator\b|Version\b).*\n\s*+)*+graph\s*\[\s"),
    "graphml": _Format(read_graphml, (".graphml",), xml_start("graphml"), takes_bytes=True),
    "gexf": _Format(read_gexf, (".gexf",), xml_start("gexf"), takes_bytes=True),
    "pajek": _Format(read_pajek, (".paj",), r"(?:%.*\n\s*+)*+\*(?:network|vertices)\s"),
    "rdf": _Format(read_rdf, (".owl", ".rdf", ".ttl", ".nt", ".nq"), RDF_START, takes_bytes=True),
    "node-link": _Format(read_node_link, (".json",), r'(?:\[\s*)?\{\s*"[^"]*"\s*:'),
    "newick": _Format(
        read_newick, (".nwk", ".newick"), r"(?:\[[^]]*\]\s*)*+\((?![^,]*;)", r"\)[^()\n]*;\Z"
    ),
    "phylip": _Format(read_phylip, start=PHYLIP_START),
    "nexus": _Format(read_nexus, (".nex", ".nexus"), r"#NEXUS\b"),
    "obo": _Format(read_obo, (".obo",), r"format-version:|\[Term\]\s*\n"),
    "taxonomy": _Format(
        read_taxonomy, (".dmp",), r"\d+\t\|\t.*\t\|", member="nodes.dmp", takes_bytes=True
    ),
}


def read_file(path: PathLike, options: ReadOptions) -> tuple[str, Edges]:
    """The file's format and its edges."""
    name, content = source_name(path), read_bytes(path)
    kind = options.format or find_format(name, content)
    if kind == "edge-list":
        # This format is also the way past a wrong guess at a text format.
        is_binary = content.startswith((b"\x93NUMPY", b"PAR1\x15"))
        kind = find_format(name, content) if is_binary else kind
    elif kind in _CONTENTS_OF_TABLES and (stored := find_format(name, content)) in _TABLE_STORES:
        kind = stored
    read_start = None
    if kind == "edge-list" and (end := content.find(b"\n", _BYTES_TRIED)) > 0:
        read_start = partial(_read_content, name, content[:end], kind)
    return kind, with_advice(partial(_read_content, name, content, kind), options, read_start)


def _read_content(name: str, content: bytes, kind: str, options: ReadOptions) -> Edges:
    # Advice on a text table may name another format.
    known = FORMATS[options.format or kind if kind == "edge-list" else kind]
    if known.takes_bytes:
        edges, encoding = known.read(name, content, options), options.encoding
    else:
        encoding = options.encoding or "utf-8"
        edges = known.read(name, decoded(name, content, encoding), options)
    return replace(edges, choices={"encoding": encoding, **edges.choices})


def find_format(name: str, content: bytes) -> str:
    """The content wins over the suffix, which people give loosely."""
    start = _as_ascii(content[:_BYTES_INSPECTED]).lstrip()
    end = _as_ascii(content[-_BYTES_INSPECTED:]).rstrip()
    members = {Path(member).name for member in archive_members(name, content)}
    for kind, known in FORMATS.items():
        if known.fits(start, end, members):
            return kind
    _refuse_other_formats(name, content[:_BYTES_INSPECTED], start, members)
    plain = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", name.lower())
    fitting = (kind for kind, known in FORMATS.items() if plain.endswith(known.suffixes))
    return next(fitting, "edge-list")


def _as_ascii(content: bytes) -> str:
    """Every format's marks are ASCII, so they show in this whatever the encoding is."""
    return content.decode("ascii", "ignore").replace("\0", "").replace("\r", "\n")


def _refuse_other_formats(name: str, content: bytes, start: str, members: set[str]) -> None:
    found = [known for mark, *known in _BINARY if re.match(mark, content)]
    found += [known for mark, *known in _TEXT if re.match(mark, start, re.IGNORECASE)]
    found += [known for member, *known in _ARCHIVES if member in members]
    if found:
        title, remedy = found[0]
        raise InputError(f"{name} is {title}, and is not read as a graph: {remedy}")
