"""A reader's advice can be copied as it stands, into Python or a shell, and gives the graph."""

import ast
import re
import shlex
import warnings
from pathlib import Path

import pytest

import hypembed as he
from hypembed.cli import app
from hypembed.cli.flags import flags_of, with_flags
from tests.readers.helpers import read_saved

FLAGS = flags_of(app)
TREE = "2-1 3-1 4-2"
HALF = ",a,b,c\na,0,,\nb,1,0,\nc,2,1,0\n"


@pytest.mark.slow
@pytest.mark.filterwarnings("default::hypembed.HypembedWarning")
@pytest.mark.parametrize(
    ("text", "advice", "edges"),
    [
        ("2 7 1\n3 7 1\n4 8 2\n", 'columns="1,3"', TREE),
        ("2 7 1\n3 7 1\n4 8 2\n", 'columns="1,2,3"', "2-7 3-7 4-8"),
        ("0,2,1\n1,3,1\n2,4,2\n", 'columns="2,3"', TREE),
        ("3\n2 1 5\n3 1 6\n4 2 5\n", 'weights="ignore"', TREE),
        ("source,target,length\n2,1,1\n3,1,2\n4,2,1\n", 'weights="length"', TREE),
        ("4 3\n2 1\n3 1\n4 2\n", "header=True", TREE),
        ("4 3\n2 1\n3 1\n4 2\n", "header=False", f"4-3 {TREE}"),
        ("id,parent\n1,0\n2,1\n3,1\n4,2\n", "root_parent='0'", TREE),
        ("id,parent\n1,0\n2,1\n3,1\n4,2\n", "root_parent=''", f"1-0 {TREE}"),
        ("1 -1\n2 1\n3 1\n4 2\n", "root_parent='-1'", TREE),
        ("id,parent\n1,\\N\n2,1\n3,1\n4,2\n", r"root_parent='\\N'", TREE),
        ("2 1\n#3 4\n3 1\n4 2\n", "comments='#'", TREE),
        ("2 1\n#3 4\n3 1\n4 2\n", 'comments="none"', f"#3-4 {TREE}"),
        ("% asym\n2 1\n3 1\n4 2\n", "directed=True", TREE),
        ("% asym\n2 1\n3 1\n4 2\n", "directed=False", TREE),
        ("2 1 1\n3 1 2\n4 2 1\n4 3 0\n", "drop_zero_weights=True", TREE),
        ("user,item\n1,2\n2,3\n", "bipartite=True", "user:1-item:2 user:2-item:3"),
        ("user,item\n1,2\n2,3\n", "bipartite=False", "1-2 2-3"),
        ("a b c\nb d\nc\nd\n", 'format="adjacency-list"', "a-b a-c b-d"),
        ("2 1\t5\n3 1\t6\n4 2\t5\n", 'separator="space"', TREE),
        (HALF, 'format="distances"', "a-b a-c b-c"),
    ],
)
def test_advice_settles_the_question(run, tmp_path, text, advice, edges):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises((he.InputError, he.HypembedWarning), match=re.escape(f"`{advice}`")):
            read_saved(tmp_path, text)
        option, _, value = advice.partition("=")
        graph = read_saved(tmp_path, text, **{option: ast.literal_eval(value)})
    heads, tails, _ = graph.edge_rows()
    found = {frozenset(graph.names[row] for row in edge) for edge in zip(heads, tails, strict=True)}
    assert found == {frozenset(edge.split("-")) for edge in edges.split()}

    path, flags = tmp_path / "edges.txt", with_flags(f"`{advice}`", FLAGS)
    asked = run("info", path).err
    assert flags in asked
    assert "`" not in asked
    settled = run("info", path, *shlex.split(flags), "--json")
    assert settled.json == he.describe(graph).as_dict()
    assert "warning" not in settled.err


def test_every_argument_that_a_reader_names_is_a_flag():
    named = set()
    for path in (Path(he.__file__).parent / "readers").rglob("*.py"):
        named.update(re.findall(r"`[a-z_]+=[^`]+`", path.read_text(encoding="utf-8")))
    assert len(named) > 20
    assert [argument for argument in named if with_flags(argument, FLAGS) == argument] == []
