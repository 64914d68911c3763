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
        "source,node1,node2\nBioGRID,10,11\nBioGRID,11,12\n",
        "start,end,source,target\n2020-01,2020-02,10,11\n2020-01,2020-03,11,12\n",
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
    ("text", "message", "remedy"),
    [
        ("10\tpp\t11\n11\tpp\t12\n", 'columns="1,3"', {"columns": "1,3"}),
        ("Source,Target,Type\n10,11,Directed\n11,12,Directed\n", "directed=True", {}),
        ("% asym unweighted\n10 11\n11 12\n", "directed=True", {}),
        ("# Directed graph: a.txt\n10 11\n11 12\n", "directed=True", {}),
    ],
)
def test_a_warning_names_the_option_that_settles_it(read, text, message, remedy):
    with pytest.warns(he.HypembedWarning, match=message):
        read(text)
    assert edges_of(read(text, directed=True, **remedy)) == PATH
