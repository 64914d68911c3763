import re
from dataclasses import fields

import pytest
import typer

from hypembed.cli import app
from hypembed.cli.compare import _flags_of
from hypembed.cli.help import HEADINGS
from hypembed.cli.options import Reading

COMMANDS = typer.main.get_command(app).commands


def headings(text):
    return re.findall(r"^(\w.*):$", text, re.MULTILINE)


def test_the_commands_are_grouped_with_compare_first(run):
    text = run("--help").out
    assert re.findall(r"^  ([a-z-]+)  ", text.partition("Other options")[0], re.M) == [*COMMANDS]
    assert text.partition("Answer a question:")[2].split()[0] == "compare"
    assert len(headings(text)) == len(set(headings(text))) > 3


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_each_flag_once_under_a_heading_in_plain_text(name, run):
    text = run(name, "--help").out
    assert not re.search("[\x1b│]", text)
    found = headings(text)
    assert found[:2] == ["Arguments", "Main options"]
    assert len(found) == len(set(found))

    options = [one for one in COMMANDS[name].params if one.param_type_name == "option"]
    rows = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.partition("Main options:")[2], re.M)
    assert rows == [*(one.opts[0] for one in options), "--help"]
    assert set(HEADINGS[name]["Main options"].split()) <= {one.name for one in options}
    others = {one.name for one in options if one.rich_help_panel == "Other options"}
    assert others <= {"seed", "threads", "device", "quiet"}


def test_the_next_command_repeats_a_switch_by_a_flag_that_exists():
    switches = {one.name: one for one in COMMANDS["predict"].params if one.secondary_opts}
    names = [field.name for field in fields(Reading) if field.name in switches]
    assert "labelled" in names
    for name in names:
        assert _flags_of(Reading(**{name: False})) == switches[name].secondary_opts
