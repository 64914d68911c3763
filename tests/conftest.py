import gc
import json
from typing import NamedTuple
from unittest.mock import Mock

import pytest
from hypothesis import settings

from hypembed.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    """Spare each full garbage collection the millions of objects that the imports made."""
    gc.freeze()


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
def brief_blends():
    """The same blends with less training, since one at full size takes seconds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hypembed.learners.blend.learner._MOST_ROUNDS", 3)
        patch.setattr("hypembed.learners.blend.learner._EPOCH_LIMITS", (10, 10))
        patch.setattr("hypembed.learners.blend.network._MEMBERS", 1)
        patch.setattr("hypembed.learners.blend.network._STEPS", 300)
        patch.setattr("hypembed.learners.blend.network._DRAWN", 4000)
        yield


@pytest.fixture
def brief_measurements(monkeypatch):
    """A rougher search and a smaller test sample. What is confirmed holds all the same."""
    monkeypatch.setattr("hypembed.measuring.procedure._PILOT_RUNS", 2)
    monkeypatch.setattr("hypembed.measuring.procedure._BISECTIONS", 0)
    monkeypatch.setattr("hypembed.measuring.procedure._smaller_sizes", lambda *_: [(1, 8)])
    monkeypatch.setattr("hypembed.measuring.campaign._TEST_PAIRS", 0)
    # Each call looks through every loaded library, which takes longer than these runs do.
    monkeypatch.setattr("hypembed.sweeps.runs.threadpool_limits", Mock())
