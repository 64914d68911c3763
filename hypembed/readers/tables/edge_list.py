"""Reading a text table that holds edges, paths, a matrix or features."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np

from hypembed.readers.base import Edges, Reading, ReadOptions
from hypembed.readers.source import decoded
from hypembed.readers.tables.cells import Cells, table_edges
from hypembed.readers.tables.columns import Columns, are_numbers, find_columns
from hypembed.readers.tables.features import feature_edges, read_feature_opening
from hypembed.readers.tables.grids import check_titles_are_no_data
from hypembed.readers.tables.header import FirstRows, HeaderRule, Opening, is_counting
from hypembed.readers.tables.hierarchies import STEP, has_levels, hierarchy_edges
from hypembed.readers.tables.matrices import has_zero_diagonal, is_matrix, matrix_edges, read_matrix
from hypembed.readers.tables.numbers import MISSING, is_number
from hypembed.readers.tables.text import Table, line_error, shortened
from hypembed.readers.tables.times import holds_dates, is_time_title
from hypembed.readers.tables.titles import is_common_title, names_ends, twin_ends
from hypembed.support.errors import InputError
from hypembed.support.names import name_in_cell

# networkx ends each line with a dictionary of the edge's attributes, and names nodes by tuples.
_ATTRIBUTES = re.compile(r"([ \t,;|])\{(?:'[^{\n]*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]*)")
_TUPLE = r'\([^()"\n]*\)'
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
_SAYS_DIRECTED = re.compile(r"%\s*asym\b|[#%]\s*directed( graph| network|$)", re.IGNORECASE)
_ENDS_IN_A_NUMBER = re.compile(r"\S+ +[\d.]+")


def read_edge_list(name: str, content: bytes, options: ReadOptions) -> Edges:
    table = _table(name, content, options)
    has_features = options.by_neighbors and not _is_matrix_of_nodes(table, options)
    opening, sample = (read_feature_opening if has_features else _read_opening)(table, options)
    choices = {
        **table.choices,
        "encoding": options.encoding or "utf-8",
        "header": opening.titles is not None,
        "title_lines": [number for number, _ in opening.skipped],
    }
    has_matrix = not has_features and is_matrix(sample, options)
    if (has_features or has_matrix) and options.header is None:
        check_titles_are_no_data(sample)
    if has_features:
        edges = feature_edges(sample, table.rows(opening.rows[0][0]), options)
    elif has_matrix:
        edges = matrix_edges(read_matrix(sample, table.rows(opening.rows[0][0])), options)
    else:
        edges = _listed_edges(table, opening, sample, options)
    return replace(edges, choices={**choices, **edges.choices})


def _table(name: str, content: bytes, options: ReadOptions) -> Table:
    encoding = options.encoding or "utf-8"
    last_line = content[-10_000:].decode("ascii", "ignore").replace("\0", "").rstrip()
    last_line = re.split("[\r\n]", last_line)[-1]
    has_tuples = re.match(rf"{_TUPLE}[ ,;]+{_TUPLE}", last_line)
    if has_tuples or _ATTRIBUTES.search(last_line):
        text = _with_plain_weights(decoded(name, content, encoding))
        text = re.sub(_TUPLE, r'"\g<0>"', text) if has_tuples else text
        content = text.encode(encoding)
    table = Table(name, content, options.separator, options.comments, encoding)
    # The spaces in `Home > Living room` separate nothing.
    has_paths = options.format == "paths" or any(STEP in line for line in table.first_lines)
    if has_paths and table.separator == " " and not (options.separator or options.columns):
        return Table(name, content, "tab", options.comments, encoding)
    return table


def _with_plain_weights(text: str) -> str:
    """Put each edge's weight, if any edge has one, in its dictionary's place."""
    weighted = "'weight': " in text

    def weight_of(attributes: re.Match[str]) -> str:
        weight = _WEIGHT_ATTRIBUTE.search(attributes[0])
        return attributes[1] + (weight[1] if weight else "1") if weighted else ""

    return _ATTRIBUTES.sub(weight_of, text)


def _read_opening(table: Table, options: ReadOptions) -> tuple[Opening, FirstRows]:
    by_title = not are_numbers(options.columns or [])
    header = True if options.header is None and by_title else options.header
    opening = HeaderRule(names_ends, name_columns=2).read(table, header)
    if not opening.rows:
        raise InputError(f"{table.name} holds no edge: each line needs two node names")
    (line, first), *below = opening.rows
    if header is None and opening.titles is None and below:
        titled = FirstRows(table.name, first, table.rows(below[0][0]))
        if _titles_matrix(first, titled) or _titles_edges(first, titled, options):
            return Opening(opening.skipped, first, below), titled
    return opening, FirstRows(table.name, opening.titles, table.rows(line))


def _is_matrix_of_nodes(table: Table, options: ReadOptions) -> bool:
    if options.format == "features" or options.columns or options.node_names:
        return False
    sample = _read_opening(table, options)[1]
    return options.format == "distances" or (
        is_matrix(sample, options) and has_zero_diagonal(sample)
    )


def _titles_matrix(titles: list[str], sample: FirstRows) -> bool:
    names_rows = len(sample.rows) > 2 and sample.cells(0) == titles[1:][: len(sample.rows)]
    if names_rows and not is_number(titles[0]):
        return True
    # pandas numbers a square matrix's columns, and may leave out its rows' numbers.
    if len(titles) > 3 and is_counting(titles):
        return len(sample.rows) == len(titles) or not sample.complete
    # Among a matrix's titles, a few may be numbers.
    mostly_words = len(titles) > 3 and 2 * sum(map(is_number, titles)) < len(titles)
    return mostly_words and has_zero_diagonal(sample)


def _titles_edges(titles: list[str], sample: FirstRows, options: ReadOptions) -> bool:
    """Whether words that do not recur are titles: one is a common title, or stands above dates."""
    if not _are_new_words(titles, sample.rows) or len(titles) < len(sample.rows[-1]):
        return False
    above_dates = any(
        holds_dates(sample, at) and not re.search(r"\d\d", title) for at, title in enumerate(titles)
    )
    is_named = options.time in titles or any(
        is_common_title(title) or is_time_title(title) for title in titles
    )
    return above_dates or is_named or has_levels(sample) or bool(titles[2:] and twin_ends(titles))


def _are_new_words(fields: list[str], below: list[list[str]]) -> bool:
    return not any(map(is_number, fields)) and set(fields).isdisjoint(chain.from_iterable(below))


def _listed_edges(table: Table, opening: Opening, sample: FirstRows, options: ReadOptions) -> Edges:
    # PyArrow is loaded only for a table that needs it.
    from hypembed.readers.tables.blocks import read_cells

    first_line, opener = opening.rows[0][0], table.line(1)
    if hierarchy := hierarchy_edges(sample, table.rows(first_line), options):
        return hierarchy
    konect = None if sample.titles else _KONECT.match(opener)
    if konect and not options.columns:
        time = options.time or ("4" if sample.width == 4 and not options.closure else None)
        options = replace(options, columns=["1", "2", "3"][: sample.width], time=time)
    if not sample.titles:
        _check_untitled(opening, sample, options)
    columns = find_columns(sample, options)
    most = None if options.columns else sample.width
    if sample.titles:
        # The last titles may be empty.
        header = table.line(first_line - 1)
        untitled = header.count(table.separator, len(header.rstrip(f"{table.separator} ")))
        most = sample.width + (0 if table.separator == " " else untitled)
    cells = read_cells(table, first_line, sample, columns, most)
    cells = _respelt(cells, sample, columns, table.separator)
    _check_skipped_rows(table.name, opening, cells, options)
    if options.header is None:
        _check_header(table, sample, columns, cells, options)
    if table.guesses_comments and (noted := [one for one in map(str, cells.names) if " # " in one]):
        problem = f"{shortened(noted[0])} could end in a comment, which needs a line of its own"
        raise sample.question(problem, Reading("it is a name", comments="none"))
    edges = table_edges(cells, sample, columns, options)
    if konect and konect[1] == "bip":
        return replace(edges, says_bipartite=True)
    return replace(edges, directed=True) if _SAYS_DIRECTED.match(opener) else edges


def _check_untitled(opening: Opening, sample: FirstRows, options: ReadOptions) -> None:
    """Ask about whatever speaks against the plain reading of a table that has no header."""
    (first, *below), asks = sample.rows, options.header is None and not options.columns
    if asks and below and len(first) > 2 and _are_new_words(first, below):
        raise sample.header_question("its words occur nowhere else")
    swallowing = [all(map(_ENDS_IN_A_NUMBER.fullmatch, sample.cells(at))) for at in (0, 1)]
    if sample.width == 2 and sum(swallowing) == 1 and not options.separator:
        raise sample.question(
            "cannot tell whether a space separates two fields",
            Reading("it does", separator="space"),
            *(
                Reading("it is a part of a name", separator=one)
                for one in ("tab", "comma", "semicolon")
            ),
        )
    # OpenKE writes the number of rows, and then a head, a tail and a relation in each.
    is_counted = any(len(fields) == 1 and fields[0].isdecimal() for _, fields in opening.skipped)
    if (
        is_counted
        and sample.width == 3
        and first[-1].isdecimal()
        and not (options.weights or options.columns)
    ):
        raise sample.question(
            "below a count of the rows, a third column may number relations",
            Reading("it does", weights="ignore"),
            Reading("it holds weights", weights="strength"),
        )


def _check_skipped_rows(name: str, opening: Opening, cells: Cells, options: ReadOptions) -> None:
    """A broken edge that was skipped as a title shows up by naming a node."""
    if opening.titles and (options.header or names_ends(opening.titles)):
        return
    for number, fields in opening.skipped:
        words = re.split(r"[\s,;|]+", " ".join(fields))
        counts_rows = all(map(str.isdecimal, words)) and str(len(cells.heads)) in words
        # A node alone on its line is a root, and no edge is lost with it.
        is_root = len(fields) == 1 and fields[0] in cells.names
        if not (
            counts_rows or is_root or {*fields, *words[:2]}.isdisjoint(set(cells.names) - {""})
        ):
            problem = f"{shortened(' '.join(fields))} names a node but does not fit the table below"
            raise line_error(name, number, f"{problem}: mend it, or put '# ' before a title")


def _check_header(
    table: Table, sample: FirstRows, columns: Columns, cells: Cells, options: ReadOptions
) -> None:
    """Ask if the first row could be the opposite of what it was taken for."""
    first, rows = sample.rows[0], len(cells.heads)
    if sample.titles:
        titles = [sample.title(columns.head), sample.title(columns.tail)]
        named = [title for title in titles if title in cells.names]
        # Either word alone may well be a node in a graph of words.
        allowed = titles == ["source", "target"]
        if len(named) > allowed and sample.titles[0]:
            raise sample.header_question(f"{named[0]!r} is also a node")
    elif is_counting(first) and table.separator == "," and rows > 1:
        raise sample.header_question("pandas writes such a header")
    elif (
        rows > 3
        and len(first) < 4
        and all(map(str.isdecimal, first))
        and first[-1] == str(rows - 1)
    ):
        if len(np.union1d(cells.heads[1:], cells.tails[1:])) <= int(first[0][:18]):
            raise sample.header_question("it could hold the numbers of nodes and edges")
    # Held-out links are few, so many of them touch no other.
    elif rows > 2 and not options.labelled and _stands_apart(first, cells):
        raise sample.header_question("its names occur nowhere else")


def _stands_apart(first: list[str], cells: Cells) -> bool:
    """Titles that were read as an edge show up as one of the few edges that touch no other."""
    heads, tails = cells.heads, cells.tails
    could_be_titles = is_counting(first) or not any(is_number(str(x)) for x in cells.names[:2])
    if not could_be_titles or tails[0] == 0 or min(heads[1:].min(), tails[1:].min()) < 2:
        return False
    degrees = sum(np.bincount(ends, minlength=len(cells.names)) for ends in (heads, tails))
    is_leaf = np.equal(degrees, 1)
    return bool(2 * np.count_nonzero(is_leaf[heads] & is_leaf[tails]) <= len(heads))


def _respelt(cells: Cells, sample: FirstRows, columns: Columns, separator: str) -> Cells:
    """Undo what pandas does to a column of ids that has a gap, and what `split` does to a .csv."""
    names = list(map(str, cells.names))
    ends = [set(sample.cells(column)) - MISSING for column in (columns.head, columns.tail)]
    floats = [all(re.fullmatch(r"-?\d+\.0", name) for name in end) for end in ends]
    if floats.count(True) == 1 and all(map(str.isdecimal, ends[floats.index(False)])):
        respelt = [name.removesuffix(".0") for name in names]
    elif separator == "," and (sample.titles or [])[:2] == ["source", "target"]:
        respelt = [name_in_cell(name) if name[:1] == "'" else name for name in names]
    else:
        return cells
    return cells if respelt == names else replace(cells, names=respelt).merged(respelt)
