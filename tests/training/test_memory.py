import math

import numpy as np
import pytest

import hypembed as he
from hypembed.support import machine
from hypembed.training.options import resolve_training
from hypembed.training.resources import needed_bytes
from tests.helpers import traced_peak

NO_LIMIT = "9223372036854771712"


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "7000"}, 7000),
        ("0::/a/b", {"a/b/memory.max": "5000", "a/memory.max": "7000", "c/memory.max": "1"}, 5000),
        ("0::/", {"memory.max": "3000"}, 3000),
        ("0::/a", {"a/memory.max": "max"}, math.inf),
        (
            "5:cpu:/c\n4:memory:/a:b\n0::/",
            {
                "memory/a:b/memory.limit_in_bytes": "2000",
                "memory/c/memory.limit_in_bytes": "1",
                "memory/memory.limit_in_bytes": NO_LIMIT,
            },
            2000,
        ),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "4000"}, 4000),
        (None, {}, math.inf),
    ],
)
def test_the_least_limit_above_a_control_group_counts(tmp_path, membership, files, limit):
    for name, text in (files | ({"cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert machine.control_group_limit(tmp_path / "cgroup", tmp_path) == limit


def random_graph(nodes, edges):
    heads, tails = np.random.default_rng(0).integers(nodes, size=(2, edges))
    return he.Graph.from_rows(range(nodes), heads, tails)


@pytest.mark.parametrize(
    ("nodes", "edges", "space"),
    [(20_000, 20_000, "H2"), (1000, 60_000, "H2"), (2000, 2000, "H100")],
)
def test_the_estimate_is_near_the_peak_and_a_refusal_takes_next_to_nothing(
    nodes, edges, space, monkeypatch
):
    options = {"epochs": 1, "threads": 1}
    he.fit("karate", "H2", **options)
    problem, again = (he.Problem(random_graph(nodes, edges), space, negatives=2) for _ in range(2))
    estimate = needed_bytes(problem, resolve_training(problem, options), validated=False)
    peak = traced_peak(lambda: he.fit(problem, init="random", **options))
    assert 0.6 * estimate < peak < 1.2 * estimate

    def refuse():
        with pytest.raises(he.InputError, match="this container or job may use"):
            he.fit(again, **options)

    monkeypatch.setattr(machine, "_container_limit", lambda: peak // 2)
    assert traced_peak(refuse) < peak / 50


def test_an_extension_that_cannot_fit_is_refused(monkeypatch):
    model, graph = he.Embedding(range(3), np.eye(3, 10_000), "E10000"), random_graph(500, 2000)
    monkeypatch.setattr(machine, "_container_limit", lambda: 10**7)
    with pytest.raises(he.InputError, match=r"may use 0\.01 GB"):
        he.extend(model, graph)
