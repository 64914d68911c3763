"""Pictures and pages of models that the package did not make, or that have no points."""

import base64
import re

import pytest

import hypembed as he

pytestmark = pytest.mark.usefixtures("brief_runs")


class Stretched(he.Euclidean):
    pass


def two_hops(graph):
    adjacency = graph.adjacency().toarray()
    return adjacency @ adjacency


def page_of(spaces, folder):
    comparison = he.compare(
        "karate", spaces, protocol="links", seeds=1, epochs=2, curves=1, threads=1
    )
    he.write_report(comparison, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("others", [[], ["H2", "H3"]])
def test_a_learner_with_no_points_is_in_the_table_and_charts_as_text(others, tmp_path):
    label = r"_<b>$\nope$"
    page = page_of([he.Learner.from_function(label, two_hops), *others], tmp_path)
    assert r"_&lt;b&gt;$\nope$" in page
    assert ('id="embeddings"' in page) == bool(others)
    quality, learning = re.findall(r"svg\+xml;base64,([^\"]+)", page)[:2]
    for chart in (quality, learning):
        assert r"_&lt;b&gt;$\nope$" in base64.b64decode(chart).decode()


@pytest.mark.slow
@pytest.mark.parametrize("others", [[], ["H2"]])
def test_a_geometry_of_one_s_own_is_named_and_not_drawn(others, tmp_path):
    page = page_of([he.Space(Stretched(2)), *others], tmp_path)
    assert "There is no way to draw the geometry of Stretched" in page
    assert ('id="embeddings"' in page) == bool(others)


@pytest.mark.parametrize(
    "words", [("plot", "--out", "a.png"), ("export", "a.csv"), ("neighbors", "0")]
)
def test_a_saved_rule_is_refused_where_points_are_needed(run, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    he.save(he.predict_links("karate", model="adamic_adar").model, "rule.npz")
    status, _, error = run(words[0], "rule.npz", *words[1:])
    assert status == 1
    assert "needs points" in error
    assert [path.name for path in tmp_path.iterdir()] == ["rule.npz"]
