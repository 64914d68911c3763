"""Tables whose row is a path down a hierarchy: `A > B > C` in one cell, or a column a level.

A node is named by its whole path, since two branches may both have an `Accessories`. The last
part is its label.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hypembed.readers.base import Edges, Reading, ReadOptions
from hypembed.readers.tables import titles as known
from hypembed.readers.tables.columns import column_position
from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.numbers import MISSING
from hypembed.readers.tables.text import Row, line_error
from hypembed.readers.tables.times import holds_dates
from hypembed.support.errors import InputError

STEP = " > "
_STEPS = (STEP, ">", "::", "/", "\\", "|", ";", ".")
_LEVEL = re.compile(r"[a-z]*(level|lvl|tier|category)\d+|l\d|(sub)*category")
_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
# Google's and Facebook's product taxonomies put an id before each path.
_ID_BEFORE = re.compile(r"(\d+) - (.*)")


def hierarchy_edges(sample: FirstRows, rows: Iterator[Row], options: ReadOptions) -> Edges | None:
    """The edges from each node to its parent. None if the table is not in one of these forms."""
    titles = sample.titles or []
    chosen = [column_position(sample.name, one, titles) for one in options.columns or ()]
    columns = chosen or list(range(sample.first, sample.width))
    kind = options.format or (None if chosen else _said_by_table(sample, columns, options))
    if kind == "levels":
        levels = chosen or _titled_levels(sample, columns) or columns
        paths = ((_levels_in(sample, fields, levels, options), "") for _, fields in rows)
        edges = _edges(sample.name, paths, STEP, kind, options.columns)
        return replace(edges, choices={**edges.choices, "root_parent": options.root_parent})
    if kind != "paths":
        return None
    if (found := _path_column(sample, columns, _STEPS)) is None:
        raise InputError(f"{sample.name} has no one column of paths: write them as in A > B > C")
    return _edges(sample.name, _paths(sample, rows, *found), found[1], kind, options.columns)


def has_levels(sample: FirstRows) -> bool:
    return bool(_titled_levels(sample, list(range(sample.width))))


def _said_by_table(sample: FirstRows, columns: list[int], options: ReadOptions) -> str | None:
    if levels := _titled_levels(sample, columns):
        others = [at for at in columns if at not in levels and sample.is_text(at)]
        if others:
            raise sample.question(
                f"cannot tell whether {sample.called(others[0])!r} is a level of the hierarchy",
                Reading("it is not", format="levels"),
                Reading(
                    "it is the last",
                    format="levels",
                    columns=list(map(sample.called, [*levels, others[0]])),
                ),
            )
        return "levels"
    titles = sample.titles or []
    if known.names_ends(titles) or any(map(known.is_parent_title, titles)):
        return None
    titled = [at for at in columns if known.has_word(sample.title(at), known.PATH_TITLES)]
    found = _path_column(sample, titled, _STEPS[:-1])
    if found is None and len(columns) < 3:
        found = _path_column(sample, columns, [STEP])
    if found is None:
        return None
    paths = [cell.split(found[1]) for cell in sample.cells(found[0])]
    roots, below = {path[0] for path in paths}, {part for path in paths for part in path[1:]}
    as_paths = Reading("each row holds a path from a root", format="paths")
    if max(map(len, paths)) == 2 and roots & below:
        as_edges = Reading("each row is an edge", separator=found[1].strip()[0])
        raise sample.question("cannot tell whether the rows are paths or edges", as_paths, as_edges)
    if sample.names(1) and not (sample.is_unique(found[0]) and sample.is_unique(columns[0])):
        raise sample.question(
            "cannot tell whether the rows list a hierarchy, or link other things to it",
            as_paths,
            Reading("a whole line is a path", format="paths", separator="tab"),
            Reading("each row is an edge", format="edge-list"),
        )
    first = sample.rows[0]
    stands_alone = first == paths[0] and not any(path[0] == first[0] for path in paths[1:])
    if stands_alone and options.header is None and not titles and not _ID_BEFORE.match(first[0]):
        raise sample.header_question("no path starts with it")
    return "paths"


def _titled_levels(sample: FirstRows, columns: list[int]) -> list[int]:
    """The columns titled `level 1`, `level 2` and so on, or by three or more taxonomic ranks."""
    plain = {known.plain_title(sample.title(at)): at for at in columns}
    ranks = [plain[rank] for rank in _RANKS if rank in plain]
    titles = sorted(filter(_LEVEL.fullmatch, plain), key=lambda title: (len(title), title))
    # `category1,category2` could as well be an edge's ends.
    are_levels = len(titles) > 1 and not sample.share_names(plain[titles[0]], plain[titles[1]])
    if known.names_ends(sample.titles or []):
        return []
    return (
        [plain[title] for title in titles] if are_levels or titles[2:] else ranks * (len(ranks) > 2)
    )


def _path_column(
    sample: FirstRows, columns: list[int], steps: Iterable[str]
) -> tuple[int, str] | None:
    """The only column in which paths share their start, and the mark between their parts."""
    texts = [at for at in columns if not sample.is_numeric(at) and not holds_dates(sample, at)]
    for step in steps:
        found = [
            at
            for at in texts
            if 4 * sum(step in one for one in sample.names(at)) > len(sample.names(at))
        ]
        if len(found) == 1:
            return found[0], step
        if found:
            break
    return None


def _levels_in(
    sample: FirstRows, fields: list[str], columns: list[int], options: ReadOptions
) -> list[str]:
    """A row's filled levels. Without its first, the row would start a hierarchy of its own."""
    missing = MISSING if options.root_parent is None else {"", options.root_parent}
    cells = [fields[at] if at < len(fields) else "" for at in columns]
    parts = [cell for cell in cells if cell not in missing]
    if not parts or cells[0] not in missing or options.root_parent is not None:
        return parts
    if not cells[0]:
        raise sample.question(
            f"above {parts[0]!r} the first level is empty. Fill it in if it was lost, as merged "
            "cells are",
            Reading("such rows have roots of their own", root_parent=""),
        )
    raise sample.question(
        f"cannot tell whether {cells[0]!r} is a node",
        Reading("it stands for no node", root_parent=cells[0]),
        Reading("it is a name", root_parent=""),
    )


def _paths(
    sample: FirstRows, rows: Iterator[Row], column: int, step: str
) -> Iterator[tuple[list[str], str]]:
    """Each row's parts, and its id if it has one."""
    for number, fields in rows:
        if not column < len(fields) <= len(sample.titles or sample.rows[0]):
            problem = "expected one path: mend the line, or quote a path that holds the separator"
            raise line_error(sample.name, number, problem)
        key, path = fields[sample.first] if column > sample.first else "", fields[column]
        if found := _ID_BEFORE.fullmatch(path):
            key, path = found.groups()
        yield [part.strip() for part in path.split(step) if part.strip()], key


def _edges(
    name: str,
    paths: Iterable[tuple[list[str], str]],
    step: str,
    kind: str,
    columns: list[str] | None,
) -> Edges:
    rows: dict[str, int] = {}
    keys: dict[int, list[str]] = {}
    labels: list[str] = []
    heads, tails = [], []
    for parts, key in paths:
        parent = None
        for depth, part in enumerate(parts, 1):
            node = rows.setdefault(step.join(parts[:depth]), len(rows))
            if node == len(labels):
                labels.append(part)
                if parent is not None:
                    heads.append(node)
                    tails.append(parent)
            parent = node
        if key and parent is not None:
            keys.setdefault(parent, []).append(key)
    if not heads:
        raise InputError(f"{name} holds no edge, as no row has two levels: check `separator`")
    synonyms = [keys.get(row, []) for row in range(len(rows))] if keys else None
    choices = {"format": kind, "columns": columns}
    return Edges(
        list(rows), heads, tails, directed=True, labels=labels, synonyms=synonyms, choices=choices
    )
