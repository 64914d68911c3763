"""The bound from a checked sample, and the file that carries the sample."""

import csv
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import hypembed as he
from hypembed.bounds.certificates.checked import draw_rows, least_right
from hypembed.prediction.tables import Link, write_links


def test_the_bound_is_the_least_count_that_the_sample_does_not_rule_out():
    links, delta = 11, Fraction(1, 7) + Fraction(1, 1000)
    for checked in (1, 4, 10, 11):
        draws = np.array(list(combinations(range(links), checked)))
        found = [(draws < truth).sum(axis=1) for truth in range(links + 1)]
        bounds = [least_right(right, checked, links, float(delta)) for right in range(checked + 1)]
        for right, bound in enumerate(bounds):
            tails = [Fraction(int((counts >= right).sum()), len(draws)) for counts in found]
            assert bound == next(truth for truth, tail in enumerate(tails) if tail > delta)
        for truth, counts in enumerate(found):
            assert np.mean(np.array(bounds)[counts] > truth) <= delta


def test_it_holds_over_the_draws_where_a_bolder_one_fails():
    links, checked, truth = 200, 40, 120
    bounds = np.array([least_right(right, checked, links, 0.05) for right in range(checked + 1)])
    # The right links head the list, so a draw that favoured the top would fail.
    marks = (draw_rows(links, checked, seed)[:truth] for seed in range(1500))
    found = bounds[[sum(mark == "?" for mark, _ in rows) for rows in marks]]
    assert np.mean(found > truth) <= 0.05 < np.mean(1.1 * found > truth)


@pytest.fixture
def rows(tmp_path):
    """A list of 30 with its titles first. Ten are drawn, and all but one of those are right."""
    links = [Link(f"00{at}", "b", 1.0, None) for at in range(30)]
    write_links(links, tmp_path / "links.csv", check=10)
    table = list(csv.reader((tmp_path / "links.csv").read_text("utf-8-sig").splitlines()))
    assert table[0] == ["head", "tail", "score", "probability", "known", "check", "draw"]
    table[1:] = sorted(table[1:], key=lambda row: not row[5])
    for row, answer in zip(
        table[1:], ["No", "YES", "y", "TRUE", "1", "yes", "Yes", "Y", "true", "yes"], strict=False
    ):
        assert row[5] == "?"
        row[5] = answer
    return table


@pytest.fixture
def saved(tmp_path):
    def save(table, separator=","):
        (tmp_path / "back.csv").write_text("".join(separator.join(row) + "\r\n" for row in table))
        return tmp_path / "back.csv"

    return save


@pytest.mark.parametrize("separator", ",;\t")
def test_the_file_comes_back_from_a_spreadsheet(rows, saved, separator):
    rows[20][5] = "yes"
    table = [["My list"], [title.upper() for title in rows[0]], [""] * 7, *rows[:0:-1], []]
    result = he.certify_checked(saved(table, separator))
    assert (result.links, result.checked, result.right, result.ignored) == (30, 10, 9, 1)
    assert result.right_at_least == least_right(9, 10, 30, 0.05) > 9
    assert result.draw_verified
    assert not result.vacuous


def test_a_table_with_no_draw_says_what_it_assumes(rows, saved):
    result = he.certify_checked(saved([row[:6] for row in rows]))
    assert result.right_at_least == least_right(9, 10, 30, 0.05)
    assert not result.draw_verified
    assert "only if" in result.guarantee


def with_answer(rows, answer):
    return [rows[0], [*rows[1][:5], answer, rows[1][6]], *rows[2:]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: with_answer(rows, "?"), "line 2: drawn but not answered"),
        (lambda rows: with_answer(rows, ""), "line 2: drawn but not answered"),
        (lambda rows: with_answer(rows, "maybe"), "'maybe' is no answer"),
        (lambda rows: [rows[0], *rows[2:]], "29 of the list's 30"),
        (lambda rows: rows[:-1], "29 of the list's 30"),
        (lambda rows: [rows[0], rows[2], *rows[2:]], "lines 2, 3: a row is there twice"),
        (lambda rows: [*rows, ["x", "y"]], "line 32: this row was added"),
        (lambda rows: [*rows, [*rows[1][:6], "1 of 9 (2 drawn)"]], "several lists"),
        (lambda rows: [row[:5] for row in rows], "titled 'check'"),
        (lambda rows: rows[:1], "no answer"),
    ],
)
def test_what_would_void_the_bound_is_refused(rows, saved, change, message):
    with pytest.raises(he.InputError, match=message):
        he.certify_checked(saved(change(rows)))


def test_a_vacuous_bound_says_so(saved):
    result = he.certify_checked(saved([["link", "check"], ["a", "no"], ["b", ""]]))
    assert (result.right_at_least, result.vacuous) == (0, True)
    assert "too few" in result.guarantee


def test_no_more_rows_are_drawn_than_there_are(tmp_path):
    with pytest.raises(he.InputError, match="cannot be drawn"):
        write_links([Link("a", "b", 1.0, None)], tmp_path / "links.csv", check=2)


def test_the_command_needs_no_model(rows, saved, run):
    result = run("certify", "--checked", saved(rows), "--delta", 0.2, "--json").json
    assert result["right_at_least"] == least_right(9, 10, 30, 0.2)
    assert "does not go with --checked" in run("certify", "--checked", saved(rows), "--top", 3).err
    assert "give a saved model" in run("certify").err
