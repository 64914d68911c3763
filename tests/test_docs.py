"""The manual's examples run, the cheap ones print what is shown, and its links lead somewhere.

tools/examples.py says which blocks are run. `make check-outputs` checks every output at full size.
"""

import re
from dataclasses import replace

import pytest

from hypembed.comparison import comparing
from hypembed.sweeps import sweep
from tools.examples import BLOCK, PAGES, ROOT, check_page, examples, run_page
from tools.outputs import rewritten, shows

UNTRAINED = re.compile(
    r"(printf|gzip|hypembed (info|split|tree|bound|samples)) (?!.*--(measure|spaces|witness))"
)


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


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
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_the_examples_run(page):
    for example, output in run_page(page):
        # What trains prints other numbers here, where training is cut short.
        if example.shown and all(map(UNTRAINED.match, example.steps)):
            assert shows(example.shown, output), f"{example.steps} printed\n{output}"


PRINTED = "nodes  1,180\nMAP    0.912\nrank   2.50\nbest   H5\n"


@pytest.mark.parametrize(
    ("excerpt", "true"),
    [
        (PRINTED, True),
        ("MAP 0.915\nrank 2.51\n", True),
        ("nodes 1,180\n...\nbest H5\n", True),
        ("nodes 1,180\nbest H5\n", False),
        ("best H5\n...\nnodes 1,180\n", False),
        ("nodes 1,181\n", False),
        ("nodes 1\n", False),
        ("MAP 0.85\n", False),
        ("MAP -0.912\n", False),
        ("best E5\n", False),
        (PRINTED + "more\n", False),
    ],
)
def test_an_excerpt_may_differ_by_rounding_and_gaps_alone(excerpt, true):
    assert shows(excerpt, PRINTED) == true


def test_a_rewritten_excerpt_keeps_its_gaps():
    stale = "nodes  1,000\nMAP    0.5\n...\nbest   E5\n"
    assert rewritten(stale, PRINTED) == "nodes  1,180\nMAP    0.912\n...\nbest   H5\n"


def test_a_wrong_output_fails_until_it_is_rewritten(tmp_path):
    text = "```python\nprint(6 * 7)\n```\n\n```text\n{}\n```\n"
    text += "```sh\nhypembed info karate --json\n```\n```text\n{}\n```\n"
    page = tmp_path / "page.md"
    page.write_text(text.format(41, '  "nodes": 35,'))
    assert not check_page(page)
    check_page(page, rewrite=True)
    assert page.read_text() == text.format(42, '  "nodes": 34,')
    assert check_page(page)


def test_a_command_that_fails_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```sh\nhypembed info absent.tsv\n```\n")
    with pytest.raises(RuntimeError, match="exit status 1"):
        run_page(page)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted({*PAGES, *ROOT.glob("*.md")}), ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_pages_that_the_code_names_exist():
    folders = ("hypembed", "experiments", "tests", "tools")
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    named = {
        page
        for path in sources
        for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text(encoding="utf-8"))
    }
    assert "docs/architecture.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []
