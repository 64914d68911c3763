"""Pajek networks.

networkx merges nodes of one label, takes edges that follow arcs for arcs, and misreads lists.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.formats.parsing import check_claimed_nodes, names_from, parsing
from hypembed.readers.tables.text import line_error, shortened
from hypembed.support.errors import InputError

_Line: TypeAlias = tuple[int, str]
_Link: TypeAlias = tuple[int, int, float]

_VERTEX = re.compile(r'(\d{1,18})(?:\s+(?:"([^"]*)"|([^\s"]\S*))(?:\s.*)?)?')
_ARC_SECTIONS = ("*arcs", "*arcslist", "*matrix")
_EDGE_SECTIONS = ("*edges", "*edgeslist")
_OTHER_SECTIONS = re.compile(r"\*(network|vertices|partition|vector|permutation|cluster|hierarchy)")


def read_pajek(name: str, text: str, options: ReadOptions) -> Edges:
    """A network with any arc is directed, and its edges then run both ways."""
    nodes: dict[int, dict[str, str]] = {}
    arcs: list[_Link] = []
    edges: list[_Link] = []
    first_side = 0
    with parsing(name, "Pajek"):
        for (number, heading), lines in _sections(name, text):
            kind = heading.split()[0].lower()
            if kind == "*vertices" and not nodes:
                count, *more = heading.split()[1:]
                check_claimed_nodes(name, int(count), len(text))
                nodes = _vertices(name, int(count), lines)
                first_side = int(more[0]) % int(count) if more and more[0].isdecimal() else 0
            elif kind in _ARC_SECTIONS + _EDGE_SECTIONS:
                # A two-mode matrix has the first side as rows, and the second as columns.
                offset = first_side if kind == "*matrix" and len(lines) == first_side else 0
                if kind == "*matrix" and not offset and len(lines) != len(nodes):
                    problem = f"this matrix has {len(lines)} rows: write {len(nodes)}"
                    raise line_error(name, number, problem)
                one_way = kind in _ARC_SECTIONS and not offset
                (arcs if one_way else edges).extend(_links(name, kind, lines, len(nodes), offset))
            elif kind == "*network" and nodes:
                raise line_error(name, number, "a second network starts here: keep one in the file")
            elif not _OTHER_SECTIONS.fullmatch(kind):
                problem = f"{shortened(heading)} opens no known section"
                raise line_error(name, number, f"{problem}: write *Edges or *Arcs")
    if arcs and options.directed is not False:
        edges += [(tail, head, weight) for head, tail, weight in edges if head != tail]
    links = arcs + edges
    two_sided = all((head > first_side) != (tail > first_side) for head, tail, _ in links)
    attribute = options.node_names or ("label" if any(nodes.values()) else "id")
    weights = [weight for _, _, weight in links]
    return Edges(
        names_from(name, nodes, attribute),
        [head - 1 for head, _, _ in links],
        [tail - 1 for _, tail, _ in links],
        # Pajek writes a 1 after every edge that has no weight.
        None if set(weights) <= {1} else weights,
        directed=bool(arcs),
        sides=[number > first_side for number in nodes] if first_side and two_sided else None,
        choices={"node_names": attribute},
    )


def _sections(name: str, text: str) -> list[tuple[_Line, list[_Line]]]:
    sections: list[tuple[_Line, list[_Line]]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line.startswith("*"):
            sections.append(((number, line), []))
        elif sections and line and not line.startswith("%"):
            sections[-1][1].append((number, line))
    if not any(heading.lower().startswith("*vertices") for (_, heading), _ in sections):
        raise InputError(f"{name} has no *Vertices line: add one, or name its format with `format`")
    return sections


def _vertices(name: str, count: int, lines: list[_Line]) -> dict[int, dict[str, str]]:
    nodes: dict[int, dict[str, str]] = {number: {} for number in range(1, count + 1)}
    for number, line in lines:
        vertex = _VERTEX.fullmatch(line)
        if vertex is None or int(vertex[1]) not in nodes:
            problem = f"{shortened(line)} is no vertex: write a number from 1 to {count}"
            raise line_error(name, number, f"{problem}, and then a label")
        if label := vertex[2] or vertex[3]:
            nodes[int(vertex[1])]["label"] = label
    return nodes


def _links(name: str, kind: str, lines: list[_Line], count: int, offset: int) -> Iterator[_Link]:
    for row, (number, line) in enumerate(lines, start=1):
        try:
            links = _on_line(kind, row, line.split(), count, offset)
        except ValueError:
            ends = f"ends from 1 to {count}, and a weight with a decimal point"
            remedy = f"{count - offset} numbers" if kind == "*matrix" else ends
            problem = f"{shortened(line)} does not fit: write {remedy}"
            raise line_error(name, number, problem) from None
        yield from links


def _on_line(kind: str, row: int, fields: list[str], count: int, offset: int) -> list[_Link]:
    if kind == "*matrix":
        cells = zip(range(1 + offset, count + 1), map(float, fields), strict=True)
        links = [(row, column, value) for column, value in cells if value]
    elif kind.endswith("list"):
        links = [(int(fields[0]), int(tail), 1.0) for tail in fields[1:]]
    else:
        # What follows the ends is a weight, or else the name of an attribute.
        head, tail, weight, *_ = [*fields, "1"]
        links = [(int(head), int(tail), 1.0 if weight.isalpha() else float(weight))]
    if not all(1 <= end <= count for link in links for end in link[:2]):
        raise ValueError
    return links
