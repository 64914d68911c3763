"""Formats that graphs come in, but that are not read. The refusal names them."""

import re

from hypembed.readers.formats.xml_graphs import xml_start
from hypembed.support.errors import InputError

_AS_EDGES = "save its edges as CSV, with the titles source,target"
_AS_SPARSE = "load its adjacency matrix with {}, and save that with scipy.sparse.save_npz"
_AS_TURTLE = "save it as RDF/XML or Turtle, as Protégé and ROBOT can"

# How the content opens, what it is, and the remedy.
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


def check_is_not_unread(name: str, content: bytes, start: str, members: set[str]) -> None:
    found = [known for mark, *known in _BINARY if re.match(mark, content)]
    found += [known for mark, *known in _TEXT if re.match(mark, start, re.IGNORECASE)]
    found += [known for member, *known in _ARCHIVES if member in members]
    for title, remedy in found[:1]:
        raise InputError(f"{name} is {title}, and is not read as a graph: {remedy}")
