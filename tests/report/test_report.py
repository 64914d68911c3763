from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

import hypembed as he
from hypembed.report import charts
from hypembed.report.page import make_gallery
from tests.helpers import AWKWARD_NAMES, random_points

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("brief_runs")]

MARKUP = ["</script>", '<img src="x" onerror="window.ran = 1">', "$x$", "<!--", "&amp;", "{{ 7 }}"]
NAMES = [*MARKUP, *AWKWARD_NAMES]
TITLE = f"</title><b>{''.join(MARKUP)}"
COMMAND = f"hypembed compare '</pre>{TITLE}'"
QUICK = {"epochs": 20, "threads": 1}


@pytest.fixture(scope="module")
def marked_up():
    graph = nx.relabel_nodes(nx.balanced_tree(2, 3), dict(enumerate(NAMES)))
    return he.compare(graph, "E2,H2,S2xE1", protocol="samples", seeds=2, curves=1, **QUICK)


@pytest.fixture(scope="module")
def links():
    return he.compare("lesmis", "I2,H2", protocol="links", seeds=2, curves=1, **QUICK)


@pytest.fixture
def visit(chromium):
    """Open a report, which must then log nothing and ask for nothing."""
    pages, events = [], []

    def open_page(path, **options):
        page = chromium.new_page(offline=True, **options)
        for kind in ("console", "pageerror"):
            page.on(kind, events.append)
        page.on("request", lambda asked: asked.url == path.as_uri() or events.append(asked))
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not events


@pytest.fixture(scope="module")
def marked_up_report(marked_up, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    he.write_report(marked_up, path, title=TITLE, command=COMMAND)
    return path


def middles(page, drawing):
    """Where each node of a drawing is on the screen, in the order of the page's names."""
    return page.locator(f"#drawing-{drawing}").evaluate(
        """(drawing) => {
            drawing.ownerSVGElement.scrollIntoView({ block: "center" });
            const found = [];
            for (const dot of drawing.querySelectorAll("[data-node]")) {
                const { x, y, width, height } = dot.getBoundingClientRect();
                found[dot.dataset.node] = [x + width / 2, y + height / 2];
            }
            return new Promise((done) => requestAnimationFrame(() => done(found)));
        }"""
    )


def cells(page, table):
    return [row.split("\t") for row in page.locator(f"#{table} tr").all_inner_texts()]


def test_markup_stays_text(visit, marked_up, marked_up_report):
    page = visit(marked_up_report)
    assert page.title() == f"{TITLE} · hypembed"
    assert page.inner_text("h1") == TITLE
    assert page.inner_text("#command") == COMMAND
    assert page.text_content("#verdict") == marked_up.verdict
    labels = set(page.locator(".drawing text:not(.mark)").all_text_contents())
    assert labels >= {"</script>", "$x$"}
    assert page.evaluate("window.ran") is None


def test_pointing_at_a_node_shows_its_own_name_as_text(visit, marked_up, tmp_path):
    # On a line at these gaps, a node's place on the screen tells which it is.
    names, space = marked_up.graph.names, he.Space("E1", 100)
    line = he.Embedding(names, np.arange(float(len(names)))[:, None], space)
    best = replace(marked_up, models=marked_up.models | {marked_up.best: line})
    he.write_report(best, tmp_path / "line.html")
    page = visit(tmp_path / "line.html")
    tip, shown = page.locator("#tip"), []
    for place in sorted(middles(page, 1)):
        page.mouse.move(*place)
        shown.append(
            tip.evaluate("(tip) => !tip.hidden && !tip.children.length && tip.textContent")
        )
    assert shown == list(map(str, names))
    assert set(shown) >= set(NAMES)
    assert page.locator(".pointed[visibility=visible]").count() == page.locator(".drawing").count()
    assert page.evaluate("window.ran") is None
    page.mouse.move(0, 0)
    expect(tip).to_be_hidden()


def test_a_phone_needs_no_sideways_scrolling_and_a_tap_names_a_node(visit, marked_up_report):
    page = visit(marked_up_report, viewport={"width": 360, "height": 700}, has_touch=True)
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.touchscreen.tap(*middles(page, 1)[0])
    expect(page.locator("#tip")).to_be_visible()
    assert page.text_content("#tip") in [*NAMES, "14"]


def test_the_table_has_the_scores_and_the_call_repeats_them(visit, links, tmp_path):
    he.write_report(links, tmp_path / "links.html")
    page = visit(tmp_path / "links.html")
    titles, *rows = cells(page, "results")
    ranked = sorted(links.results, key=lambda row: -row.score)
    rules = sorted(links.baselines, key=lambda row: -row.score)
    for shown, row in zip(rows, ranked + rules, strict=True):
        assert shown[2] == f"{row.score:.3f} ± {row.deviation:.3f}"
    for shown, row in zip(rows, ranked, strict=False):
        mark = " best" if row.space == links.best else " tied" * (row.space in links.tied)
        assert shown[0].strip() == row.space + "†" * (row.space not in links.above_baselines) + mark
        bound = float(shown[titles.index("miss rate at most")].split()[-1])
        assert row.certificate.risk_bound <= bound <= 1.01 * row.certificate.risk_bound
    assert page.locator("#bounds img").count() == 2

    call = page.inner_text("#call").replace("graph,", "graph, threads=1,")
    exec(call, scope := {"graph": links.graph})
    assert [row.scores for row in scope["comparison"].results] == [
        row.scores for row in links.results
    ]


def test_the_command_reports_on_one_space_and_one_seed(visit, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = "compare karate --spaces S2 --protocol reconstruction --seeds 1 --epochs 5 --threads 1"
    outcome = run(*line.split(), "--report", "one.html")
    assert outcome.status == 0, outcome.err
    page = visit(tmp_path / "one.html")
    assert page.inner_text("h1") == "karate"
    assert page.inner_text("#command") == f"hypembed {line} --report one.html"
    assert page.locator("#bounds").count() == 0
    assert page.locator("#drawing-1 [data-node]").count() == 34
    assert "±" not in page.inner_text("#scores")


def test_popularity_is_not_shown_as_something_that_tuning_took_away(links):
    model = he.fit("lesmis", "E2+pop", epochs=1)
    gallery = make_gallery(replace(links, models={"E2+pop": model}), ["E2+pop"])
    assert gallery.pictures[0]["detail"] == ""


def test_a_large_graph_s_page_is_bounded_and_says_what_it_leaves_out(links, tmp_path):
    graph = he.read_graph("tree:5,5")
    space = he.Space("x".join(["H2"] * 20))
    model = he.Embedding(graph.names, random_points(space, graph.node_count), space)
    large = replace(links, graph=graph, models=dict.fromkeys(links.models, model))
    he.write_report(large, tmp_path / "large.html")
    text = (tmp_path / "large.html").read_text(encoding="utf-8")
    assert "Of 3,906 nodes, 2,000 are drawn" in text
    assert "Not drawn, for room" in text
    assert len(text) < 2_000_000


def test_quality_joins_each_geometry_s_best_at_each_dimension(links):
    scores = {"E2": 0.3, "E8": 0.5, "H2xE2": 0.6, "H2xS2": 0.7, "H4xS4": 0.4}
    spaces = {he.Space(text): score for text, score in scores.items()}
    rows = [
        replace(links.results[0], title=space.title, dimension=space.dimension, score=score)
        for space, score in spaces.items()
    ]
    for metric, at_four in (("map", 0.7), ("risk", 0.6)):
        axes = Figure().subplots()
        charts.draw_quality(axes, replace(links, results=rows, metric=metric))
        lines = {line.get_label(): line.get_xydata() for line in axes.get_lines()}
        np.testing.assert_allclose(lines["flat"], [[2, 0.3], [8, 0.5]], rtol=0.01)
        np.testing.assert_allclose(lines["other"], [[4, at_four], [8, 0.4]], rtol=0.01)
        assert lines["best rule"][0, 1] == max(row.score for row in links.baselines)


def test_vacuous_excess_bounds_are_crossed_out_and_equal_ones_share_a_line(marked_up):
    def with_bounds(row, bounds):
        points = zip(row.curve, bounds, strict=False)
        curve = [
            replace(at, excess_bound=one, excess_vacuous=(one or 0) >= 2) for at, one in points
        ]
        return replace(row, curve=curve)

    bounds = ([3.0, 2.0, 1.0], [1e300, None, 0.0], [3.0, 2.0, 1.0])
    rows = list(map(with_bounds, marked_up.results, bounds))
    axes = Figure().subplots()
    charts.draw_excess(axes, rows)
    lines = {line.get_label(): line.get_ydata() for line in axes.get_lines()}
    expected = {"E2, S2xE1": [3, 2, 1], "H2": [np.nan, np.nan, 0], "vacuous": [3, 2]}
    np.testing.assert_equal(lines, expected)


def test_a_wrong_path_is_refused_before_any_training(run, tmp_path, monkeypatch):
    monkeypatch.setattr("hypembed.comparison.comparing.compare", pytest.fail)
    for path, message in (("out.pdf", "end its name in .html"), ("absent/out.html", "absent")):
        outcome = run("compare", "karate", "--report", tmp_path / path)
        assert outcome.status == 1
        assert message in outcome.err
    with pytest.raises(he.InputError, match="what `compare` returns"):
        he.write_report({}, tmp_path / "out.html")
