"""The formats of graph files: which one a file has, and the reader of each."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from hypembed.graphs.edge_list import read_edge_list
from hypembed.graphs.edges import Edges
from hypembed.graphs.formats.matrix_market import read_matrix_market
from hypembed.graphs.formats.networks import read_gml, read_graphml, read_node_link
from hypembed.graphs.formats.obo import read_obo
from hypembed.graphs.formats.pajek import read_pajek
from hypembed.graphs.formats.phylogenies import read_newick, read_nexus
from hypembed.graphs.options import ReadOptions
from hypembed.graphs.source import read_text, source_name
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike

_CHARACTERS_INSPECTED = 4_000


@dataclass(frozen=True)
class _Format:
    """A reader, the suffixes that no edge list bears, and patterns for a text's start and end."""

    read: Callable[[str, str, ReadOptions], Edges]
    suffixes: tuple[str, ...] = ()
    start: str = "(?!)"
    end: str = ""

    def fits(self, text: str) -> bool:
        start, end = text[:_CHARACTERS_INSPECTED].lstrip(), text[-_CHARACTERS_INSPECTED:].rstrip()
        return bool(re.match(self.start, start, re.IGNORECASE) and re.search(self.end, end))


FORMATS = {
    "edge-list": _Format(read_edge_list),
    "matrix-market": _Format(read_matrix_market, (), r"%%?MatrixMarket\b"),
    "gml": _Format(read_gml, (".gml",), r"(?:(?:#|Creator\b|Version\b).*\n\s*+)*+graph\s*\[\s"),
    "graphml": _Format(read_graphml, (".graphml",), r"<\?xml\b|<graphml\b"),
    "pajek": _Format(read_pajek, (".paj",), r"(?:%.*\n\s*+)*+\*(?:network|vertices)\s"),
    "node-link": _Format(read_node_link, (".json",), r'(?:\[\s*)?\{\s*"[^"]*"\s*:'),
    "newick": _Format(
        read_newick, (".nwk", ".newick"), r"(?:\[[^]]*\]\s*)*+\((?![^,]*;)", r"\)[^()\n]*;\Z"
    ),
    "nexus": _Format(read_nexus, (".nex", ".nexus"), r"#NEXUS\b"),
    "obo": _Format(read_obo, (".obo",), r"format-version:|\[Term\]\s*\n"),
}


def read_file(path: PathLike, options: ReadOptions) -> tuple[str, Edges]:
    """The file's format and its edges."""
    encoding = options.encoding or "utf-8"
    text = read_text(path, encoding)
    kind = options.format or _find_format(path, text)
    edges = FORMATS[kind].read(source_name(path), text, options)
    return kind, replace(edges, choices={"encoding": encoding, **edges.choices})


def _find_format(path: PathLike, text: str) -> str:
    """The content wins over the suffix, which people give loosely."""
    if re.match(r"\s*(<\?xml[^>]*>\s*)?<gexf\b", text):
        raise InputError(f"{source_name(path)} is GEXF, which is not read: export it as GraphML")
    plain = re.sub(r"\.(gz|bz2|xz|zip)$", "", Path(path).name.lower())
    fitting = [kind for kind, known in FORMATS.items() if known.fits(text)]
    fitting += [kind for kind, known in FORMATS.items() if plain.endswith(known.suffixes)]
    return fitting[0] if fitting else "edge-list"
