"""GraphML and GEXF, through networkx."""

import io
import re
from typing import Any
from xml.etree.ElementTree import Element, fromstring, tostring

from hypembed.graphs.options import ReadOptions
from hypembed.readers.edges import Edges
from hypembed.readers.formats.libraries import parsing
from hypembed.readers.formats.networks import first_attribute, named_edges
from hypembed.readers.source import decoded
from hypembed.support.errors import InputError, warn

_PROLOGUE = r"(?:<\?[^>]*>|<!--(?s:.*?)-->|<!DOCTYPE(?:[^[>]|\[[^]]*\])*+>|\s)*+"
_GRAPHML, _GEXF = "http://graphml.graphdrawing.org/xmlns", "http://www.gexf.net/1.2draft"


def xml_start(root: str) -> str:
    """The pattern for the start of a document with this root element."""
    return rf"{_PROLOGUE}<(?:\w+:)?{root}[\s>]"


def read_graphml(name: str, content: bytes, options: ReadOptions) -> Edges:
    import networkx

    with parsing(name, "GraphML"):
        root = _root(name, content, options, _GRAPHML)
        # A key that does not say what it is for is for everything, which networkx overlooks.
        for key in root.iterfind("{*}key"):
            if key.get("for", "all") == "all":
                key.set("for", "edge")
        labels = _flatten(name, root)
        graph: Any = networkx.parse_graphml(tostring(root, "unicode"), force_multigraph=True)
        networkx.set_node_attributes(graph, labels, "label")
        # igraph and yEd number the nodes n0, n1 and so on, and keep the names apart.
        numbered = all(re.fullmatch(r"n\d+(::n\d+)*", node) for node in graph)
        default = first_attribute(graph, "name", "label") if numbered else "id"
        return named_edges(name, graph, options, default)


def read_gexf(name: str, content: bytes, options: ReadOptions) -> Edges:
    import networkx

    with parsing(name, "GEXF"):
        root = _root(name, content, options, _GEXF)
        _direct_mixed_edges(root)
        graph = networkx.read_gexf(io.BytesIO(tostring(root)), version="1.2draft")
        return named_edges(name, graph, options, first_attribute(graph, "label"))


def _root(name: str, content: bytes, options: ReadOptions, namespace: str) -> Element:
    """The document in the one namespace that networkx expects, whatever its version is."""
    text = content if options.encoding is None else decoded(name, content, options.encoding)
    root = fromstring(text.lstrip())
    own = root.tag[: root.tag.find("}") + 1]
    for element in root.iter():
        if element.tag[: element.tag.find("}") + 1] == own:
            element.tag = f"{{{namespace}}}{element.tag.removeprefix(own)}"
    # Of two edges with one id, networkx would keep only the last.
    for edge in root.iterfind(".//{*}edge"):
        edge.attrib.pop("id", None)
    return root


def _flatten(name: str, root: Element) -> dict[str, str]:
    """Move nested nodes and edges to the top graph, and return the labels that yEd draws."""
    graphs = root.findall("{*}graph")
    if not graphs:
        raise InputError(f"{name} holds no <graph>: mend it, or name its format with --format")
    if len(graphs) > 1:
        warn(f"{name} holds several graphs, and the first was read: save another on its own")
    top = graphs[0]
    nodes, edges = top.findall(".//{*}node"), top.findall(".//{*}edge")
    labels = {}
    for node in nodes:
        node.attrib.pop("yfiles.foldertype", None)
        node[:] = node.findall("{*}data")
        if label := (node.findtext(".//{*}NodeLabel") or "").strip():
            labels[node.attrib["id"]] = label
    top[:] = [*top.findall("{*}hyperedge"), *nodes, *edges]
    return labels


def _direct_mixed_edges(root: Element) -> None:
    """Gephi may give each edge its own direction, and networkx takes only one for all."""
    for graph in root.iterfind("{*}graph"):
        edges, default = graph.findall("{*}edges/{*}edge"), graph.get("defaultedgetype")
        one_way = [edge.get("type", default) == "directed" for edge in edges]
        if edges:
            graph.set("defaultedgetype", "directed" if any(one_way) else "undirected")
        for edge, directed in zip(edges, one_way, strict=True):
            edge.set("type", "directed" if directed else "mutual" if any(one_way) else "undirected")
