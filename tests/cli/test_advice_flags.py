"""Advice names only flags that the running command has, unless it names another command."""

import re

import pytest
import typer

from hypembed.cli import app

PARSERS = typer.main.get_command(app).commands


@pytest.mark.usefixtures("brief_blends")
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["predict", "--threads", 1], "cuts a node off"),
        (["predict", "--hierarchy"], "it is undirected"),
        (["split", "a.tsv", "b.tsv"], "a tree or a forest"),
        (["embed", "--held-out", 0.1], "a tree or a forest"),
        (["compare", "--protocol", "links"], "a tree or a forest"),
        (["compare", "--protocol", "parents", "--bipartite"], "this graph is bipartite"),
    ],
)
def test_the_advice_for_a_star_can_be_typed(run, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "star.tsv").write_text("".join(f"hub\tleaf{at}\n" for at in range(40)))
    message = run(words[0], "star.tsv", *words[1:]).err.splitlines()[-1]
    assert cause in message
    (command,) = re.findall(r"run `(\w+)`", message) or words[:1]
    flags = {flag for one in PARSERS[command].params for flag in one.opts + one.secondary_opts}
    assert {*re.findall(r"--[a-z-]+", message)} <= flags
