"""From the cells of a table's rows to edges: roots, relations and missing weights."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.readers.base import Edges, ReadOptions, check_relations
from hypembed.readers.tables.columns import Columns, warn_if_lengths
from hypembed.readers.tables.header import NO_PARENT, FirstRows
from hypembed.readers.tables.link_labels import is_label_title, read_labels
from hypembed.readers.tables.text import shortened, warn_if_total
from hypembed.readers.tables.times import read_times
from hypembed.readers.tables.titles import NODE_TITLES, is_parent_title, names_ends, plain_title
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, warn
from hypembed.support.names import Name


@dataclass(frozen=True)
class Cells:
    """The used cells of every row. Text is held as positions in a list, where "" is an empty cell.

    Attributes:
        weights: NaN where a cell is empty.
        place: What a message calls the row at a position.
        hint: What else to tell the user about an empty name.
        times: Numbers, text or dates, as the source has them.
    """

    names: Sequence[Name]
    heads: Integers
    tails: Integers
    weights: Floats | None
    relations: tuple[Sequence[str], Integers] | None
    place: Callable[[int], str]
    hint: str = ""
    times: NDArray[Any] | None = None
    labels: tuple[Sequence[str], Integers] | None = None


def table_edges(cells: Cells, sample: FirstRows, columns: Columns, options: ReadOptions) -> Edges:
    """A row with an empty end names a root, and gives no edge."""
    is_empty = _stands_for_no_node(cells, sample.name, columns, options)
    wanted = _has_wanted_relation(cells, sample.name, options.relations)
    is_edge = ~(is_empty[cells.heads] | is_empty[cells.tails])
    if not is_edge.any():
        raise InputError(
            f"{sample.name} holds no edge, as no row has a parent or a second name. The first rows "
            f"are {sample.shown}: check `separator` and `columns`{cells.hint}"
        )
    if not is_edge.all():
        _check_roots(cells, is_empty, is_edge, columns)
    if not is_edge[-1]:
        warn_if_total(sample.name, str(cells.names[cells.heads[-1]]))
    is_edge &= wanted
    labels = _labels(cells, sample, columns, options)
    is_link = is_edge if labels is None else is_edge & labels
    if columns.weight is not None:
        # A root may be its own parent at length 0, and loops are dropped.
        own_parent = (cells.heads == cells.tails) & columns.is_parent_list
        untitled = columns.time is None and not sample.title(columns.weight)
        as_time = f"`time={columns.weight + 1}` if that column holds times, " if untitled else ""
        _check_weights(cells, is_link & ~own_parent, options, as_time)
        warn_if_lengths(sample.name, sample.title(columns.weight), options)

    is_node = np.zeros(len(cells.names), dtype=bool)
    is_node[cells.heads[wanted]] = is_node[cells.tails[wanted]] = True
    is_node &= ~is_empty
    rows = np.cumsum(is_node, dtype=np.int32) - 1
    called = [sample.called(column) for column in columns.used]
    edges = Edges(
        [name for name, kept in zip(cells.names, is_node.tolist(), strict=True) if kept],
        rows[cells.heads[is_edge]],
        rows[cells.tails[is_edge]],
        None if cells.weights is None else cells.weights[is_edge],
        side_names=None if any(map(str.isdecimal, called[:2])) else (called[0], called[1]),
        choices={
            "columns": called,
            "relations": options.relations,
            "root_parent": options.root_parent,
            "time": None if columns.time is None else sample.called(columns.time),
        },
        is_link=None if labels is None else labels[is_edge],
    )
    if cells.times is not None and columns.time is not None:
        dated, times = np.flatnonzero(is_link), np.zeros(len(is_link))
        title = sample.title(columns.time)
        times[dated], unit = read_times(
            cells.times[dated], title, lambda at: cells.place(dated[at])
        )
        edges = replace(edges, times=times[is_edge], time_unit=unit)
    if options.root_parent is None:
        _warn_of_placeholder(edges, sample, columns)
    if options.bipartite is None and options.sides is None and not columns.is_parent_list:
        _warn_of_shared_ids(sample, columns)
    return edges


def _labels(
    cells: Cells, sample: FirstRows, columns: Columns, options: ReadOptions
) -> NDArray[np.bool_] | None:
    if cells.labels is None or columns.label is None:
        return None
    title = sample.title(columns.label)
    is_link = read_labels(*cells.labels, title, cells.place)
    if is_link is not None and not (options.labelled and is_label_title(title)):
        warn(
            f"{sample.name}: column {sample.called(columns.label)} was read as labels, so "
            f"{np.count_nonzero(~is_link):,} rows are no links: pass `labelled=False` if every row "
            "is a link"
        )
    return is_link


def _rows_named(names: Sequence[Name], words: Container[str]) -> list[int]:
    return [row for row, name in enumerate(names) if str(name) in words]


def _stands_for_no_node(
    cells: Cells, name: str, columns: Columns, options: ReadOptions
) -> NDArray[np.bool_]:
    """An empty cell does, and so does a word such as NULL if it is the one parent with no row."""
    is_empty, has_row = np.zeros((2, len(cells.names)), dtype=bool)
    is_empty[_rows_named(cells.names, {"", options.root_parent or ""})] = True
    if columns.is_parent_list and options.root_parent is None:
        has_row[cells.heads] = True
        rowless = np.flatnonzero(~has_row & ~is_empty)
        if len(rowless) == 1 and (word := str(cells.names[rowless[0]])) in NO_PARENT:
            is_empty[rowless] = True
            warn(f"{name}: {word!r} was taken to mean no parent: {_root_remedy(word)}")
    return is_empty


def _root_remedy(word: str) -> str:
    return f"pass `root_parent={word!r}` if it stands for no parent, or else `root_parent=''`"


def _has_wanted_relation(cells: Cells, name: str, wanted: list[str] | None) -> NDArray[np.bool_]:
    if cells.relations is None or wanted is None:
        return np.ones(len(cells.heads), dtype=bool)
    present, relations = cells.relations
    check_relations(name, wanted, present)
    return np.isin(relations, _rows_named(present, wanted))


def _check_roots(
    cells: Cells, is_empty: NDArray[np.bool_], is_edge: NDArray[np.bool_], columns: Columns
) -> None:
    """Outside a parent list, an empty cell is a gap unless its row names a root of the edges."""
    is_head, is_tail = np.zeros((2, len(cells.names)), dtype=bool)
    is_head[cells.heads[is_edge]] = is_tail[cells.tails[is_edge]] = True
    roots = (is_tail & ~is_head) | (columns.is_parent_list & ~is_empty)
    fits = is_edge | roots[cells.heads] | (is_head & ~is_tail)[cells.tails]
    if not fits.all():
        raise InputError(
            f"{cells.place(int(fits.argmin()))}: a node's name is empty, and the other is no root: "
            f"fill it in or drop the row{cells.hint}"
        )


def _check_weights(
    cells: Cells, is_edge: NDArray[np.bool_], options: ReadOptions, as_time: str
) -> None:
    weights = np.asarray(cells.weights)
    absent = np.isnan(weights) | (weights == 0)
    fits = np.where(absent, bool(options.drop_zero_weights), (weights > 0) & (weights < np.inf))
    if (wrong := ~fits & is_edge).any():
        row = int(wrong.argmax())
        head, tail = (shortened(str(cells.names[end[row]])) for end in (cells.heads, cells.tails))
        edge = f"of the edge from {head} to {tail}"
        problem = f"the weight '{weights[row]:g}' {edge} must be finite and above 0"
        if np.isnan(weights[row]):
            problem = f"the weight {edge} is empty"
        remedy = "`drop_zero_weights=True` if such rows are no edges, or " if absent[row] else ""
        remedy = as_time + remedy if weights[row] == 0 else remedy
        raise InputError(
            f'{cells.place(row)}: {problem}: pass {remedy}`weights="ignore"` if every row is an '
            "edge and the weights do not matter"
        )


def _warn_of_placeholder(edges: Edges, sample: FirstRows, columns: Columns) -> None:
    """A parent of 0 may be a root that has no row of its own, or may stand for no parent."""
    head, tail = sample.title(columns.head), sample.title(columns.tail)
    titled = is_parent_title(tail) or plain_title(head) in NODE_TITLES
    if not titled and not sample.share_names(columns.head, columns.tail):
        return
    for row in _rows_named(edges.names, NO_PARENT | {"0"} if titled else NO_PARENT):
        if row not in np.asarray(edges.heads):
            word = str(edges.names[row])
            sign = f"{word!r} is only ever a parent, and was read as a node"
            warn(f"{sample.name}: {sign}: {_root_remedy(word)}")


def _warn_of_shared_ids(sample: FirstRows, columns: Columns) -> None:
    """Users and items are often both numbered from 1."""
    titles = [sample.title(columns.head), sample.title(columns.tail)]
    head, tail = map(plain_title, titles)
    heads, tails = sample.names(columns.head), sample.names(columns.tail)
    alike = min(len(head), len(tail)) < 3 or head[:2] == tail[:2] or head[-4:] == tail[-4:]
    if alike or names_ends(titles) or not heads & tails:
        return
    if all(map(str.isdecimal, heads | tails)):
        warn(
            f"{sample.name}: the columns {titles[0]!r} and {titles[1]!r} share ids, such as "
            f"{min(heads & tails)}, and each was read as one node: pass `bipartite=True` if they "
            "number different things, or else `bipartite=False`"
        )
