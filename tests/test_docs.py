"""The manual's examples run, its links lead somewhere, and its reference is whole.

A page's examples run in order in one empty folder: its Python blocks in one namespace, and those
lines of its shell blocks that start with one of `PROGRAMS`. A block that follows
`<!-- not run: REASON -->` is left out.
"""

import inspect
import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import hypembed as he
from hypembed.cli import app
from hypembed.comparison import comparing
from hypembed.sweeps import sweep

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = ("hypembed ", "printf ", "gzip ")
BLOCK = re.compile(r"(<!-- not run: .+? -->\n)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


def examples(page):
    for excuse, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not excuse:
            yield language, text
        elif language == "sh" and not excuse:
            lines = text.replace("\\\n", "").splitlines()
            yield from ((language, line) for line in lines if line.startswith(PROGRAMS))


@pytest.fixture
def brief_comparisons(monkeypatch):
    """The same calls with less training, since a comparison at full size takes a minute."""
    for name in ("_QUICK", "_THOROUGH"):
        brief = replace(
            getattr(comparing, name), seeds=2, runs=2, curves=1, epochs=(2, 2), queries=50
        )
        monkeypatch.setattr(comparing, name, brief)
    # Runs this short are over before a worker process has started.
    monkeypatch.setattr(sweep, "check_threads", lambda threads: threads or 1)


@pytest.mark.slow
@pytest.mark.usefixtures("brief_blends", "brief_runs", "brief_fits", "brief_comparisons")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {"__name__": "__main__"}
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif text.startswith("hypembed ") and not re.search("[|<>]", text):
            outcome = run(*shlex.split(text, comments=True)[1:])
            assert outcome.status == 0, f"{text}\n{outcome.err}"
        else:
            subprocess.run(["bash", "-o", "pipefail", "-c", text], check=True)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_lists_every_public_name_and_command():
    listed = set(re.findall(r"`(?:hypembed )?([\w.-]+)", (ROOT / "docs/api.md").read_text("utf-8")))
    public = {*he.__all__, *(command.name for command in app.registered_commands)}
    for module in (he.bounds, he.gnn, he.nn, he.trees):
        public.update(module.__all__)
    assert public - listed == set()


def documented_calls():
    """Each call that a row of the reference shows: those of its name, and a class's methods."""
    text = (ROOT / "docs/api.md").read_text("utf-8")
    homes = {name: one for one in (he.gnn, he.trees, he.nn, he.bounds, he) for name in one.__all__}
    for names, rest in re.findall(r"^\| (`.*?) \|(.*)", text, re.MULTILINE):
        for name, arguments in re.findall(r"`(\w+)\((.*?)\)`", names):
            yield getattr(homes[name], name), arguments
        first = re.match(r"`(\w*)", names)[1]
        owner = getattr(homes.get(first), first, None)
        for name, arguments in re.findall(r"`(?:\w+\.)?(\w+)\((.*?)\)`", rest):
            if inspect.isclass(owner) and hasattr(owner, name):
                yield getattr(owner, name), arguments


def untrue_arguments(function, arguments):
    """Those that cannot be passed as shown. A bare `**options` vouches for no name."""
    positional, _, keywords = (re.findall(r"\w+", part) for part in arguments.partition("*"))
    parameters = inspect.signature(function).parameters.values()
    by_place = [one.name for one in parameters if one.kind < one.VAR_POSITIONAL]
    by_place = [name for name in by_place if name != "self"]
    by_name = [one.name for one in parameters if one.kind != one.VAR_KEYWORD]
    misplaced = [name for at, name in enumerate(positional) if by_place[at : at + 1] != [name]]
    return misplaced + [name for name in keywords if name not in by_name]


def test_the_reference_gives_true_arguments():
    calls = list(documented_calls())
    assert len(calls) > 45
    assert [(call, untrue) for call in calls if (untrue := untrue_arguments(*call))] == []


def test_an_untrue_argument_would_be_found():
    def function(graph, space, *, seed, **options):
        pass

    assert untrue_arguments(function, "graph, space, *, seed") == []
    assert untrue_arguments(function, "graph, space, seed") == ["seed"]
    assert untrue_arguments(function, "space, graph") == ["space", "graph"]
    assert untrue_arguments(function, "graph, *, epochs, options") == ["epochs", "options"]
    assert untrue_arguments(he.fit, "graph, space, *, epochs, epoch") == ["epoch"]
