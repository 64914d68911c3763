"""The arguments that the library's messages name become flags that can be typed."""

import pytest

from hypembed.cli import app
from hypembed.cli.flags import flags_of, with_flags

FLAGS = flags_of(app)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("`closure`", "--closure"),
        ("`drop_zero_weights=True`", "--drop-zero-weights"),
        ("`header=False`", "--no-header"),
        ("`directed=False`", "--undirected"),
        ("`squared=False`", "--plain"),
        ('`weights="length"`', "--weights length"),
        ('`columns=["Gene A", 2]`', "--columns 'Gene A,2'"),
        ("`comments='#'` or `root_parent=''`", "--comments '#' or --root-parent ''"),
        ("`root_parent='-1'`", "--root-parent=-1"),
        ("`held_out=0.2`", "--held-out 0.2"),
        ("`neighbors=K`", "--neighbors K"),
        ("`measure_samples`", "--measure"),
        ("a node's `sides`, or the rows' `columns`", "a node's --sides, or the rows' --columns"),
    ],
)
def test_an_argument_becomes_its_flag(written, printed):
    assert with_flags(f"pass {written}.", FLAGS) == f"pass {printed}."


@pytest.mark.parametrize("written", ["`read_graph`", "`drop_zero_weights=False`", "`seed=None`"])
def test_what_no_flag_can_say_stays(written):
    assert with_flags(written, FLAGS) == written


@pytest.mark.parametrize("name", ["`closure`", "it's `closure`", "'\"`closure`\\"])
def test_the_users_own_text_stays(name):
    assert with_flags(f"{name!r}: drop `closure`", FLAGS) == f"{name!r}: drop --closure"
