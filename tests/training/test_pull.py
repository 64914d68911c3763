"""The pull towards the origin."""

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.support.errors import muted
from tests.helpers import ENGINES, SPACES, one_step, random_points


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("text", SPACES)
def test_the_positives_ends_move_their_share_of_the_way_to_the_origin(text, engine):
    """So far from its threshold the ramp is flat, which leaves the pull alone."""
    space, flat = he.Space(text), {"loss": "ramp", "threshold": 1e3}
    points = random_points(space, 4, spread=0.5)
    with muted():
        moved, _ = one_step(engine, space, points, [(0, 1), (2, 3)], 0.5, {"pull": 0.2}, **flat)
    expected = space.to_tangent(points) * np.array([0.9, 0.9, 1, 1])[:, None]
    np.testing.assert_allclose(space.to_tangent(moved), expected, atol=1e-10)


def test_a_pull_is_recorded_and_ties_a_checkpoint(tmp_path):
    options = {"epochs": 2, "checkpoint": tmp_path / "run.npz"}
    assert he.fit(nx.path_graph(9), "E2", pull=0.1, **options).settings["pull"] == 0.1
    with pytest.raises(he.InputError, match=r"pull 0\.1, not 0\.2"):
        he.fit(nx.path_graph(9), "E2", pull=0.2, **options)


@pytest.mark.parametrize("pull", [-0.1, 1, float("nan")])
def test_a_pull_is_a_share(pull):
    with pytest.raises(he.InputError, match="pull must be"):
        he.fit("karate", "E2", pull=pull)
