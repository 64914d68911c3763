"""GML, node-link JSON, GraphML and GEXF, through networkx."""

import io
import json
import re
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, fromstring, tostring

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.convert import from_networkx
from hypembed.readers.formats.parsing import names_from, parsing
from hypembed.readers.source import decoded
from hypembed.readers.tables.titles import WEIGHT_TITLES
from hypembed.support.errors import InputError

_GML_PITFALLS = re.compile(
    r'"[^"]*"|(?P<graph>\bgraph\s*\[)|\b(?P<key>label|name)\s+(?P<label>[+-]?[\d.][^\s\]]*)'
    r"|(?<=\s)(?P<digits>[+-]?\d+)(?=[eE][+-]?\d)"
)
_PROLOGUE = r"(?:<\?[^>]*>|<!--(?s:.*?)-->|<!DOCTYPE(?:[^[>]|\[[^]]*\])*+>|\s)*+"
_GRAPHML = "http://graphml.graphdrawing.org/xmlns"
_GEXF = "http://www.gexf.net/1.2draft"


def read_gml(name: str, text: str, options: ReadOptions) -> Edges:
    import networkx

    with parsing(name, "GML"):
        graph = networkx.parse_gml(_GML_PITFALLS.sub(_mended_gml, text), label="id")
        return named_edges(name, graph, options, first_attribute(graph, "label", "name"))


def _mended_gml(found: re.Match[str]) -> str:
    """networkx refuses a repeated edge or a label on two lines, and reads 007 as 7, 1e-5 as 1."""
    if found["graph"]:
        return f"{found[0]} multigraph 1 "
    if found["label"]:
        return f'{found["key"]} "{found["label"]}"'
    return f"{found[0]}.0" if found["digits"] else re.sub(r"\s*\n\s*", " ", found[0])


def read_node_link(name: str, text: str, options: ReadOptions) -> Edges:
    import networkx

    with parsing(name, "node-link JSON"):
        # Numbers stay as they are spelt, since any of them may be a name.
        data = json.loads(text, parse_int=str, parse_float=str)
        parts = data if isinstance(data, dict) else {}
        nodes, links = parts.get("nodes"), parts.get("edges", parts.get("links"))
        if not isinstance(nodes, list) or not isinstance(links, list):
            raise InputError(
                f'{name} is not node-link JSON: give it "nodes" and "edges" or "links"'
            )
        ids = [node.get("id", str(position)) for position, node in enumerate(nodes)]
        ends = _node_of_each_end(name, nodes, ids, links)
        is_directed = data.get("directed") not in (False, "0")
        graph: Any = networkx.MultiDiGraph() if is_directed else networkx.MultiGraph()
        graph.add_nodes_from(zip(map(str, ids), nodes, strict=True))
        for link in links:
            head, tail = ends[str(link.pop("source"))], ends[str(link.pop("target"))]
            graph.add_edges_from([(head, tail, link)])
        edges = named_edges(name, graph, options, first_attribute(graph, "id", "name", "label"))
    return edges if "directed" in data else replace(edges, directed=None)


def _node_of_each_end(name: str, nodes: list[Any], ids: list[Any], links: Any) -> dict[str, str]:
    """Links give their ends by id or else, in D3 and older networkx, by position or by name."""
    ends = {str(link[end]) for link in links for end in ("source", "target")}
    for keys in (ids, range(len(nodes)), [node.get("name") for node in nodes]):
        known = dict(zip(map(str, keys), map(str, ids), strict=True))
        if ends <= known.keys() and len(set(known.values())) == len(nodes):
            return known
        if "id" in nodes[0] and not ends.isdisjoint(map(str, ids)):
            break
    raise InputError(
        f"{name} lists {len(nodes):,} nodes, which its links do not match: list each node once, "
        "with the id that the links use"
    )


def first_attribute(graph: Any, *attributes: str) -> str:
    """The first of these that some node has, or else "id"."""
    present = {key for data in graph.nodes.values() for key in data}
    return next((attribute for attribute in attributes if attribute in present), "id")


def named_edges(name: str, graph: Any, options: ReadOptions, default: str) -> Edges:
    edges, attribute = from_networkx(graph, options, WEIGHT_TITLES), options.node_names or default
    return replace(
        edges,
        names=names_from(name, graph.nodes, attribute),
        choices={**edges.choices, "node_names": attribute},
    )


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
    if len(graphs) != 1:
        raise InputError(f"{name} holds {len(graphs)} graphs: save one <graph> on its own")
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
