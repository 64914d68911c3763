"""However a graph is saved as an edge list, reading it gives that graph or says what is wrong."""

import csv
import gzip
import io
import warnings
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hypembed as he
from hypembed.readers.tables import blocks, text
from tests.helpers import AWKWARD_NAMES
from tests.readers.helpers import weights_of

PLAIN = st.sampled_from(["dog", "cat", "animal", "thing", "é", "007", "x_1", "b.n.01"])
TRICKY = ["0", "1", "2.5", "#tag", "%", "a,b", "a;b", "a|b", 'say "hi"', "a\tb", "end", "nan"]
ANY = PLAIN | st.sampled_from(AWKWARD_NAMES + TRICKY)
WEIGHTS = st.sampled_from([1, 2, 17, 0.5, 0.125, 1.25, 1250.5, 1e-7])
SEPARATORS = "\t;,| "  # in the order in which the reader prefers them
HEADERS = [("source", "target", "weight"), ("Child", "Parent", "Count"), ("FROM", "TO", "W")]


@dataclass
class Saved:
    content: bytes
    edges: list
    options: dict

    def expected(self):
        merged = Counter()
        for head, tail, weight in self.edges:
            merged[head, tail] += weight or 0
        return {ends: total or None for ends, total in merged.items() if ends[0] != ends[1]}


def line_of(fields, separator, quoting):
    line = io.StringIO()
    # Left bare, these would make the very bytes of another graph's file.
    rivals = SEPARATORS[: SEPARATORS.index(separator)]
    names = "".join(field for field in fields if field in TRICKY)
    unsafe = fields[0].startswith(("#", "%")) or any(rival in names for rival in rivals)
    quoting = csv.QUOTE_ALL if unsafe else quoting
    csv.writer(line, delimiter=separator, quoting=quoting, lineterminator="").writerow(fields)
    return line.getvalue()


@st.composite
def saved(draw, names, always_header=False, titled=True):
    weights = WEIGHTS if draw(st.booleans()) else st.none()
    edges = draw(st.lists(st.tuples(names, names, weights), min_size=1, max_size=12))
    separator, mark = draw(st.sampled_from(SEPARATORS)), draw(st.sampled_from(".,"))
    rows = [
        [head, tail, *([] if weight is None else [str(weight).replace(".", mark)])]
        for head, tail, weight in edges
    ]
    header = always_header or draw(st.booleans())
    if header:
        order = draw(st.permutations(range(len(rows[0]))))
        rows = [[row[at] for at in order] for row in [draw(st.sampled_from(HEADERS)), *rows]]
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    lines = [line_of(row, separator, quoting) for row in rows]
    for filler in draw(st.lists(st.sampled_from(["", " ", separator * 2, "# a, b; c", "% 1 2"]))):
        lines.insert(draw(st.integers(0, len(lines))), filler)
    if titled and draw(st.booleans()):
        lines.insert(0, draw(st.sampled_from(["Animals", "Links of my own graph"])))
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    whole = ending.join(lines) + draw(st.sampled_from(["", ending]))
    content = whole.encode(draw(st.sampled_from(["utf-8", "utf-8-sig"])))
    packed = gzip.compress(content, mtime=0) if draw(st.booleans()) else content
    return Saved(
        packed,
        edges,
        {"separator": separator, "header": header, "root_parent": "", "weights": "strength"},
    )


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """The graph or the refusal, and the warnings. Short blocks mix the two ways of splitting."""
    path = tmp_path_factory.mktemp("saved") / "edges"

    def read(content, **options):
        path.write_bytes(content)
        with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(record=True) as warned:
            patch.setattr(text, "_CHARACTERS_PER_BLOCK", 16)
            warnings.simplefilter("always")
            try:
                result = he.read_graph(path, directed=True, **options)
            except he.InputError as error:
                result = error
        assert isinstance(result, he.Graph) or str(path) in str(result)
        return result, warned

    return read


def assert_is(graph, file):
    assert weights_of(graph) == pytest.approx(file.expected())
    assert set(graph.names) == {name for edge in file.edges for name in edge[:2]}


@pytest.mark.slow
@settings(max_examples=200)
@given(file=saved(ANY))
def test_the_graph_is_right_or_the_reader_speaks_up(outcome, file):
    graph, warned = outcome(file.content)
    if isinstance(graph, he.Graph) and not warned:
        assert_is(graph, file)


@pytest.mark.slow
@settings(max_examples=60)
@given(file=saved(PLAIN, always_header=True))
def test_a_file_with_a_header_and_plain_names_needs_no_option(outcome, file):
    graph, warned = outcome(file.content)
    assert not warned
    assert_is(graph, file)


@pytest.mark.slow
@settings(max_examples=60)
@given(file=saved(ANY, titled=False))
def test_options_settle_every_doubt(outcome, file):
    assert_is(outcome(file.content, **file.options)[0], file)


@pytest.mark.slow
@settings(max_examples=200)
@given(content=st.text("ab01 \t,;|\"#%.-\n\r{}'(*[", max_size=40).map(str.encode) | st.binary())
def test_any_bytes_give_a_graph_or_a_refusal(outcome, content):
    graph, _ = outcome(content)
    assert isinstance(graph, he.InputError) or all(graph.names)


@given(
    batches=st.lists(st.lists(ANY | st.text("ab", max_size=20), min_size=1), min_size=1),
    collide=st.booleans(),
)
def test_names_are_numbered_by_first_mention_even_if_their_hashes_collide(batches, collide):
    numbering, expected = blocks.Numbering(), {}
    rows = [expected.setdefault(name, len(expected)) for names in batches for name in names]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_CELLS_PER_BATCH", 3)
        if collide:
            patch.setattr(blocks, "_MIXER", np.uint64(0))
        for names in batches:
            numbering.add(pa.array(names))
        names, found = numbering.coded()
    assert (names, found.tolist()) == (list(expected), rows)
