"""A process is really killed at each step of putting several files in place."""

import signal
import subprocess
import sys

import pytest

NAMES = ("train.tsv.gz", "test.tsv", "added.tsv")
WRITER = """
import itertools, os, signal, sys
from pathlib import Path
from hypembed.support.files import replacing
from hypembed.support.transactions import written_together

steps = itertools.count(1)

def fatal(function):
    def step(*arguments, **options):
        if next(steps) == int(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments, **options)
    return step

Path.replace, Path.unlink = fatal(Path.replace), fatal(Path.unlink)
with written_together():
    for name in sys.argv[2:]:
        with replacing(name) as temporary:
            temporary.write_text("new")
"""


def write(paths, killed_at):
    return subprocess.run(
        [sys.executable, "-c", WRITER, str(killed_at), *paths], check=False
    ).returncode


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="this system has no SIGKILL")
@pytest.mark.slow
@pytest.mark.parametrize("step", range(1, 8))
def test_a_kill_loses_no_older_file_and_leaves_no_mixed_set(tmp_path, step):
    paths = [tmp_path / name for name in NAMES]
    for path in paths[:2]:
        path.write_text(f"old {path.name}")
    assert write(paths, step) == -signal.SIGKILL
    ages = [path.read_text()[:3] for path in paths if path.exists()]
    assert len(set(ages)) <= 1
    if ages != ["new"] * 3:
        for path in paths[:2]:
            stem, suffixes = path.name.split(".", 1)
            (kept,) = (
                one for one in tmp_path.glob(f"{stem}*.{suffixes}") if one.read_text() != "new"
            )
            assert kept.read_text() == f"old {path.name}"


def test_a_finished_write_leaves_only_the_new_files_however_long_their_names(tmp_path):
    paths = [tmp_path / name for name in (*NAMES, "é" * 125 + ".tsv")]
    for path in paths:
        path.write_text("old")
    assert write(paths, killed_at=0) == 0
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "new")
