"""Edge lists as R, Gephi, Cytoscape, SNAP, KONECT and databases write them."""

from functools import partial

import pytest

import hypembed as he
from tests.helpers import edges_of
from tests.readers.helpers import read_saved

PATH = {("10", "11"), ("11", "12")}


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        '"V1" "V2"\n"1" 10 11\n"2" 11 12\n',
        '"from" "to"\n"3" 10 11\n"7" 11 12\n',
        '"from"\t"to"\t"weight"\n"3"\t10\t11\t0.5\n"7"\t11\t12\t2\n',
        "start,end\n10,11\n11,12\n",
        "name,parent\n12,\n10,11\n11,12\n",
        "Parent,Name\n11,10\n12,11\n",
    ],
)
def test_the_ends_are_found(read, text):
    assert edges_of(read(text, directed=True)) == PATH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,from,to\na,b,2001,2002\n", "`columns="),
        ('"from" "to"\n"10" "11" 5\n"11" "12" 7\n', "expected 2 fields"),
    ],
)
def test_what_is_ambiguous_is_refused(read, text, message):
    with pytest.raises(he.InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "Source,Target,Type\n10,11,Directed\n11,12,Directed\n",
        "% asym unweighted\n10 11\n11 12\n",
        "# Directed graph: a.txt\n10 11\n11 12\n",
    ],
)
def test_a_file_that_calls_itself_directed_is(read, text):
    assert edges_of(read(text)) == PATH
    assert not read(text, directed=False).directed
