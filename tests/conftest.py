import gc
import json
import os
import shutil
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pytest
from hypothesis import settings
from rich.console import Console

from hypembed.cli import main
from hypembed.comparison import comparing
from hypembed.training import running

USUAL_EFFORT, USUAL_STRETCHES = comparing._QUICK, running._LEAST_STRETCHES

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_configure():
    """Imports make millions of objects that stay, so looking for garbage among them is wasted."""
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def run(capsys):
    """Run the command line in this process."""

    def invoke(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Outcome(ending.value.code, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright  # `make test-versions` runs without it.

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def terminal(monkeypatch):
    """Standard error counts as a terminal, and so gets progress bars."""
    monkeypatch.setattr("hypembed.support.progress.Console", partial(Console, force_terminal=True))


@pytest.fixture(scope="module")
def brief_blends():
    """The same blends with less training, since one at full size takes seconds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hypembed.learners.blend.learner._MOST_ROUNDS", 3)
        patch.setattr("hypembed.learners.blend.learner._EPOCH_LIMITS", (10, 10))
        patch.setattr("hypembed.learners.blend.network._MEMBERS", 1)
        patch.setattr("hypembed.learners.blend.network._STEPS", 300)
        patch.setattr("hypembed.learners.blend.network._DRAWN", 4000)
        yield


@pytest.fixture(scope="module")
def brief_runs():
    """Less tuning, one curve, no challengers, and fewer stretches, which cost a tiny run most.

    A worker process still takes the usual number of stretches, and so finds other points.
    """
    with pytest.MonkeyPatch.context() as patch:
        brief = replace(comparing._QUICK, runs=2, curves=1, larger=(), challengers=())
        patch.setattr(comparing, "_QUICK", brief)
        patch.setattr(running, "_LEAST_STRETCHES", 10)
        yield


@pytest.fixture
def full_runs(monkeypatch):
    """Undo `brief_runs`, for a test of the tuning or of the accuracy that it reaches."""
    monkeypatch.setattr(comparing, "_QUICK", USUAL_EFFORT)
    monkeypatch.setattr(running, "_LEAST_STRETCHES", USUAL_STRETCHES)


@pytest.fixture
def brief_fits(monkeypatch):
    """Ten epochs where none are asked for. The default is up to a thousand."""
    monkeypatch.setattr("hypembed.training.options.default_epochs", lambda *_: 10)


@pytest.fixture
def brief_measurements(monkeypatch):
    """A rougher search and a smaller test sample. What is confirmed holds all the same."""
    monkeypatch.setattr("hypembed.measuring.procedure._PILOT_RUNS", 2)
    monkeypatch.setattr("hypembed.measuring.procedure._BISECTIONS", 0)
    monkeypatch.setattr("hypembed.measuring.procedure._smaller_sizes", lambda *_: [(1, 8)])
    monkeypatch.setattr("hypembed.measuring.campaign._TEST_PAIRS", 0)
