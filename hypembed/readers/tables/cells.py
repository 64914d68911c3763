"""From the cells of a table's rows to edges, whether they come from text or from a data frame."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hypembed.readers.base import Edges, Question, Reading, ReadOptions, check_relations
from hypembed.readers.tables import titles as known
from hypembed.readers.tables.columns import Columns, other_layouts
from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.link_labels import read_labels
from hypembed.readers.tables.numbers import MISSING, NULL
from hypembed.readers.tables.text import TOTAL, shortened
from hypembed.readers.tables.times import read_times
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.support.names import Name

Mask: TypeAlias = NDArray[np.bool_]
Coded: TypeAlias = tuple[list[str], Integers]
"""A column's distinct values, and each row's position among them."""

_MOST_SLIPS = 3
_NO_PARENT = {"-1", "-", "none"}
_MARKS = MISSING | _NO_PARENT | {"0"}
_WHOLE_NUMBER = re.compile(r"0|[1-9]\d*")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060]")


@dataclass(frozen=True)
class Cells:
    """The used cells of every row. The ends are positions in `names`, where "" is an empty cell.

    Attributes:
        place: What a message calls the row at a position.
        weights: NaN where a cell is empty.
        times: Numbers, text or dates, as the source has them.
    """

    names: Sequence[Name]
    heads: Integers
    tails: Integers
    place: Callable[[int], str]
    weights: Floats | None = None
    relations: Coded | None = None
    times: NDArray[Any] | None = None
    labels: Coded | None = None

    def merged(self, spellings: Sequence[str]) -> "Cells":
        """With one node, under its first name, for all those that have the same spelling."""
        places: dict[str, int] = {}
        rows = np.array([places.setdefault(one, len(places)) for one in spellings], np.int32)
        names = [self.names[first] for first in np.unique(rows, return_index=True)[1].tolist()]
        return replace(self, names=names, heads=rows[self.heads], tails=rows[self.tails])


def table_edges(cells: Cells, sample: FirstRows, columns: Columns, options: ReadOptions) -> Edges:
    """A row that lacks an end gives a node, such as a root, and no edge."""
    texts = list(map(str, cells.names))
    is_exact = options.node_names == "exact"
    if not is_exact and not options.labelled:
        _check_spelling(sample.name, texts)
    is_parent_list = known.is_parent_title(sample.title(columns.tail))
    is_empty, is_edge = _empty_names(cells, texts, sample, columns, options)
    if not is_edge.any():
        problem = "it holds no edge, as no row has a parent or a second name"
        raise sample.question(problem, *other_layouts(sample))
    if "" in texts and options.root_parent is None:
        _check_roots(cells, texts.index(""), is_edge, is_parent_list)
    is_node = ~is_empty
    if cells.relations is not None and options.relations:
        present, relations = cells.relations
        check_relations(sample.name, options.relations, present)
        wanted = np.array([one in options.relations for one in present])[relations]
        is_node &= _among(cells, cells.heads[wanted], cells.tails[wanted])
        is_edge &= wanted
    labels = None
    if cells.labels is not None and columns.label is not None:
        labels = read_labels(*cells.labels, sample.title(columns.label), cells.place)
    is_link = is_edge if labels is None else is_edge & labels
    if cells.weights is not None:
        # A root may be its own parent at length 0, and loops are dropped.
        weighed = is_link & (cells.heads != cells.tails) if is_parent_list else is_link
        _check_weights(cells, weighed, sample, columns, options)

    kept = slice(None) if is_edge.all() else is_edge
    heads, tails = cells.heads[kept], cells.tails[kept]
    if not is_node.all():
        rows = np.cumsum(is_node, dtype=np.int32) - 1
        heads, tails = rows[heads], rows[tails]
    called = list(map(sample.called, columns.used))
    edges = Edges(
        list(compress(cells.names, is_node.tolist())),
        heads,
        tails,
        None if cells.weights is None else cells.weights[kept],
        directed=_says_directed(sample, options),
        weights=known.weight_meaning("".join(called[2:])),
        choices={
            "columns": called,
            **({"node_names": "exact"} if is_exact else {}),
            "relations": options.relations,
            "root_parent": options.root_parent,
            "time": None if columns.time is None else sample.called(columns.time),
        },
        is_link=None if labels is None else labels[kept],
    )
    if cells.times is not None and columns.time is not None:
        dated, times = np.flatnonzero(is_link), np.zeros(len(is_link))
        title = sample.title(columns.time)
        times[dated], unit = read_times(
            cells.times[dated], title, lambda at: cells.place(dated[at])
        )
        edges = replace(edges, times=times[kept], time_unit=unit)
    return _with_kinds(edges, sample, columns, options)


def _among(cells: Cells, *ends: Integers) -> Mask:
    found = np.zeros(len(cells.names), dtype=bool)
    for end in ends:
        found[end] = True
    return found


def _check_spelling(name: str, texts: list[str]) -> None:
    """Names are read as written, so a slip in one would make a second node."""
    spellings = list(map(_plain, texts))
    if spellings == texts:
        return
    first = dict(zip(reversed(spellings), reversed(texts), strict=True))
    pairs = zip(map(first.__getitem__, spellings), texts, strict=True)
    twins = [(one, other) for one, other in pairs if one != other and len(one) + len(other) > 2]
    # Many names that differ only in case, as short codes do, are meant to.
    slips = (
        twins
        if len(twins) <= _MOST_SLIPS
        else [pair for pair in twins if len({one.lower().rstrip(".") for one in pair}) > 1]
    )
    if slips:
        raise Question(
            f"{name}: {slips[0][0][:60]!a} and {slips[0][1][:60]!a} look the same. Spell them "
            "alike if they are one node",
            Reading("they are two", node_names="exact"),
        )


def _plain(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return text.lower().rstrip(".")


def _empty_names(
    cells: Cells, texts: list[str], sample: FirstRows, columns: Columns, options: ReadOptions
) -> tuple[Mask, Mask]:
    """Which names stand for no node, and which rows have two other names."""
    empty = {"", NULL, options.root_parent}
    marks = {text: row for row, text in enumerate(texts) if text in _MARKS and text not in empty}
    if options.root_parent is None:
        # These are ordinary names, unless they are only ever a parent.
        is_listed = known.is_parent_title(sample.title(columns.tail))
        is_listed &= known.plain_title(sample.title(columns.head)) != "child"
        parents = _NO_PARENT | ({"0"} if is_listed else set())
        found = [
            mark
            for mark, row in marks.items()
            if mark in MISSING or (mark in parents and row not in cells.heads)
        ]
        # A table has one way to write no value, so several such words are names.
        if len(found) == 1:
            others = set(texts) - empty - set(found)
            if found != ["NULL"] and (
                found == ["0"] or not all(map(_WHOLE_NUMBER.fullmatch, others))
            ):
                raise sample.question(
                    f"cannot tell whether {found[0]!r} is a node",
                    Reading("it stands for no node", root_parent=found[0]),
                    Reading("it is a name", root_parent=""),
                )
            empty.add(found[0])
    is_empty = np.array([text in empty for text in texts])
    if not is_empty.any():
        return is_empty, np.ones(len(cells.heads), dtype=bool)
    return is_empty, ~(is_empty[cells.heads] | is_empty[cells.tails])


def _check_roots(cells: Cells, blank: int, is_edge: Mask, is_parent_list: bool) -> None:
    """Outside a parent list, an empty cell is a gap unless its row names a root of the edges."""
    is_head, is_tail = _among(cells, cells.heads[is_edge]), _among(cells, cells.tails[is_edge])
    last = cells.heads[-1]
    if TOTAL.fullmatch(str(cells.names[last])) and not (is_head | is_tail)[last]:
        place = cells.place(len(is_edge) - 1)
        raise InputError(f"{place}: this row holds totals, and no node: remove it")
    roots = (is_tail & ~is_head) | is_parent_list
    roots[blank] = False
    has_gap = (cells.heads == blank) | (cells.tails == blank)
    if (wrong := has_gap & ~roots[cells.heads] & ~(is_head & ~is_tail)[cells.tails]).any():
        raise Question(
            f"{cells.place(int(wrong.argmax()))}: a node's name is empty, and the other is no "
            "root. Fill it in if it was lost: pandas needs keep_default_na=False to keep NA",
            Reading("such rows give no edge", root_parent=""),
        )


def _check_weights(
    cells: Cells, weighed: Mask, sample: FirstRows, columns: Columns, options: ReadOptions
) -> None:
    weights, column = np.asarray(cells.weights), columns.used[2]
    absent = np.isnan(weights) | (weights == 0)
    fits = np.where(absent, bool(options.drop_zero_weights), (weights > 0) & (weights < np.inf))
    if not (wrong := ~fits & weighed).any():
        return
    row = int(wrong.argmax())
    head, tail = (shortened(str(cells.names[end[row]])) for end in (cells.heads, cells.tails))
    edge = f"of the edge from {head} to {tail}"
    problem = f"the weight '{weights[row]:g}' {edge} must be finite and above 0"
    if np.isnan(weights[row]):
        problem = f"the weight {edge} is empty"
    readings = [
        Reading("such rows are no edges", drop_zero_weights=True),
        Reading("every row is an edge", weights="ignore"),
    ]
    if weights[row] == 0 and columns.time is None and not (sample.is_titled or options.columns):
        readings.append(Reading("that column holds times", time=str(column + 1)))
    raise Question(f"{cells.place(row)}: {problem}", *readings)


def _says_directed(sample: FirstRows, options: ReadOptions) -> bool | None:
    """Gephi gives each edge's direction in a column titled Type."""
    types = [at for at, title in enumerate(sample.titles or []) if title.lower() == "type"]
    said = {cell.lower() for at in types for cell in sample.names(at)}
    if said == {"directed", "undirected"} and options.directed is None:
        raise sample.question(
            "some edges are directed and some are not",
            Reading("each is to run from its source to its target", directed=True),
            Reading("none is to have a direction", directed=False),
        )
    return said == {"directed"} or None


def _with_kinds(edges: Edges, sample: FirstRows, columns: Columns, options: ReadOptions) -> Edges:
    """Users and items are often both numbered from 1, and must not be taken for each other."""
    titles = [sample.called(columns.head), sample.called(columns.tail)]
    groups = [group for _, group in known.neo4j_ends(titles)]
    if groups and all(groups) and groups[0] != groups[1]:
        return replace(edges, says_bipartite=True, side_names=(groups[0], groups[1]))
    if any(map(str.isdecimal, titles)):
        return edges
    if groups:
        # Nothing in such a file says whether the two ends are numbered apart, but a loop hints it.
        could_differ = not any(groups) and bool(np.equal(edges.heads, edges.tails).any())
    else:
        head, tail = map(known.plain_title, titles)
        alike = min(len(head), len(tail)) < 3 or head[:2] == tail[:2] or head[-4:] == tail[-4:]
        are_ends = known.names_ends(titles) or any(map(known.is_parent_title, titles))
        could_differ = not (alike or are_ends or "" in sample.cells(columns.tail))
    if could_differ and options.bipartite is None and not options.sides and not options.closure:
        shared = np.intersect1d(
            np.bincount(edges.heads).nonzero(), np.bincount(edges.tails).nonzero()
        )
        if len(shared) and all(str(name).isdecimal() for name in edges.names):
            raise sample.question(
                f"the columns {titles[0]!r} and {titles[1]!r} share ids, such as "
                f"{edges.names[shared[0]]}",
                Reading("they number different things", bipartite=True),
                Reading("they number the same nodes", bipartite=False),
            )
    return replace(edges, side_names=("start", "end") if groups else (titles[0], titles[1]))
