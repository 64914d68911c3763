import errno
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.problem import paths
from hypembed.support.archives import read_archive
from hypembed.training import running
from hypembed.training.engines import compiled_engine
from hypembed.training.running import TrainingRun

KARATE = he.read_graph("karate")
SHORT = {"epochs": 4, "negatives": 5, "threads": 1}
EMBED = ["embed", "karate", "--space", "H2", "--epochs", "4", "--threads", "1", "--quiet"]


@pytest.fixture(autouse=True)
def in_a_folder_and_hearing_ctrl_c(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A shell starts a background job with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def signalled(stretch, *signals):
    """Send these signals, or Ctrl-C, in the middle of a stretch. Yields the stretches begun."""
    step, begun = TrainingRun.step, []

    def step_with_signals(run):
        begun.append(len(run.losses))
        if len(run.losses) == stretch:
            for number in signals or [signal.SIGINT]:
                signal.raise_signal(number)
        step(run)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrainingRun, "step", step_with_signals)
        yield begun


def interrupt(stretch, *arguments, function=None, **options):
    with signalled(stretch), pytest.raises(KeyboardInterrupt):
        (function or he.fit)(*arguments, checkpoint="c.npz", **options)


def stretches_saved():
    return len(read_archive("c.npz")[1]["losses"])


def assert_same(first, second):
    assert first.points.tobytes() == second.points.tobytes()
    assert np.array_equal(first.popularity, second.popularity)
    assert first.losses.tobytes() == second.losses.tobytes()
    assert first.space == second.space
    assert first.settings | {"seconds": 0} == second.settings | {"seconds": 0}


def assert_resumes_exactly(*arguments, function=None, **options):
    whole = (function or he.fit)(*arguments, **options)
    count = len(whole.losses)
    for stretch in (0, count // 2, count - 2):
        interrupt(stretch, *arguments, function=function, **options)
        assert stretches_saved() == stretch + 1
    with signalled(None) as begun:
        resumed = (function or he.fit)(*arguments, checkpoint="c.npz", **options)
    assert begun == [count - 1]
    assert_same(resumed, whole)
    return resumed


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"samples": 200, "law": "noisy"},
        {"learn_curvature": True},
        {"init": he.Space("H2xS2").from_tangent(np.sin(np.arange(136.0)).reshape(34, 4))},
        {"engine": "torch", "epochs": 1},
        {"optimizer": "adam", "learn_curvature": True, "epochs": 1},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.slow
def test_a_resumed_run_equals_an_unbroken_one(options):
    assert_resumes_exactly(KARATE, "H2xS2", **SHORT | options)


@pytest.mark.parametrize(
    "options", [{"held_out": 0.2}, {"optimizer": "adam", "epochs": 1}], ids=str
)
@pytest.mark.slow
def test_popularity_resumes_exactly(options):
    assert_resumes_exactly(KARATE, "E2+pop", **SHORT | {"epochs": 1} | options)
    assert read_archive("c.npz")[0]["version"] == 3


def test_rows_in_float32_resume_exactly(monkeypatch):
    monkeypatch.setattr(compiled_engine, "_BYTES_WORTH_HALVING", 0)
    points = assert_resumes_exactly(KARATE, "E12", **SHORT).points
    assert np.array_equal(points, points.astype(np.float32))


@pytest.mark.slow
def test_a_pool_of_paths_that_is_renewed_resumes_exactly(monkeypatch):
    monkeypatch.setattr(paths, "_LENGTHS_KEPT", 1)
    assert_resumes_exactly(KARATE, "H2", loss="distortion", **SHORT | {"epochs": 20})


@pytest.mark.slow
def test_early_stopping_resumes_exactly_before_and_after_its_cut():
    options = {"held_out": 0.2, "patience": 2, "learn_curvature": True, "epochs": 100}
    model = assert_resumes_exactly(KARATE, "H4", init="random", **SHORT | options)
    assert 0 < model.settings["best_epoch"] < model.settings["last_epoch"] < 100


@pytest.mark.slow
def test_an_extension_resumes_exactly():
    graph = nx.karate_club_graph()
    model = he.fit(graph, "H2", **SHORT)
    graph.add_edge(5, "new", weight=1)
    assert_resumes_exactly(model, graph, function=he.extend, **SHORT)


def test_a_run_keeps_its_schedule_on_other_threads(monkeypatch):
    monkeypatch.setattr(running, "_COORDINATES_PER_STRETCH", 300)
    interrupt(200, KARATE, "H2", **SHORT)
    model = he.fit(KARATE, "H2", checkpoint="c.npz", **SHORT | {"threads": 2})
    assert (len(model.losses), model.settings["positives"]) == (312, 624)
    assert len(he.fit(KARATE, "H2", **SHORT | {"threads": 2}).losses) < 312


def test_a_finished_run_is_returned_without_training_again():
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(he.fit, KARATE, "H2", checkpoint="c.npz", **SHORT).result()
    with signalled(None) as begun:
        again = he.fit(KARATE, "H2", checkpoint="c.npz", **SHORT)
    assert not begun
    assert_same(again, first)
    assert again.settings["seconds"] == first.settings["seconds"] > 0


@pytest.mark.slow
def test_a_process_killed_in_mid_write_resumes_exactly(run):
    code = """if True:
        import os, signal, sys, numpy
        from hypembed.cli import main
        savez = numpy.savez
        def die_in_mid_write(file, **arrays):
            savez(file, **arrays)
            if len(arrays["losses"]) == 8:
                file.truncate(file.tell() // 2)
                os.kill(os.getpid(), signal.SIGKILL)
        numpy.savez = die_in_mid_write
        main(sys.argv[1:])
    """
    command = [*EMBED, "--checkpoint", "c.npz", "--out", "m.npz"]
    killed = subprocess.run(
        [sys.executable, "-c", code, *command, "--checkpoint-seconds", "0"], capture_output=True
    )
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert stretches_saved() == 7
    assert "found the checkpoint c.npz" in run(*command).err
    run(*EMBED, "--out", "whole.npz")
    assert_same(he.load("m.npz"), he.load("whole.npz"))


def test_a_request_to_end_reaches_its_handler_after_the_run_is_saved():
    seen = []
    before = signal.signal(signal.SIGTERM, lambda *_: seen.append(stretches_saved()))
    try:
        with signalled(30, signal.SIGTERM):
            model = he.fit(KARATE, "H2", checkpoint="c.npz", **SHORT)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert (seen, len(model.losses)) == ([31], 100)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_does_not_wait():
    with signalled(30, signal.SIGINT, signal.SIGINT), pytest.raises(KeyboardInterrupt):
        he.fit(KARATE, "H2", checkpoint="c.npz", **SHORT)
    assert stretches_saved() == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--checkpoint", "c.npz"], "run the same command again to resume from c.npz"),
        ([], "nothing saved: --checkpoint FILE"),
    ],
)
def test_ctrl_c_says_how_to_resume(run, flags, message):
    with signalled(30):
        status, out, err = run(*EMBED, *flags, "--out", "m.npz")
    assert (status, out, Path("m.npz").exists()) == (130, "", False)
    assert message in err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"graph": "lesmis"}, r"made with another graph \(.*\)\. Repeat"),
        ({"space": "H3"}, "made with space H2, not H3\\."),
        ({"radius": 5}, r"radius \[20.0\], not \[5.0\]"),
        ({"epochs": 5, "seed": 1}, "epochs 4, not 5; seed 0, not 1"),
        ({"rate": 0.01}, "rate 0.4, not 0.01"),
        ({"loss": "hinge"}, "loss softmax, not hinge"),
        ({"negatives": 6}, "negatives 5, not 6"),
        ({"init": "random"}, "init auto, not random"),
        ({"engine": "torch"}, "engine compiled, not torch"),
        ({"learn_curvature": True}, "learn_curvature False, not True"),
        ({"samples": 50}, "samples None, not 50"),
        ({"held_out": 0.1}, "no validation set"),
    ],
)
def test_another_run_is_refused_by_name_and_the_file_is_kept(change, message):
    interrupt(0, KARATE, "H2", **SHORT)
    before = Path("c.npz").read_bytes()
    with pytest.raises(he.InputError, match=message):
        he.fit(**{"graph": KARATE, "space": "H2", "checkpoint": "c.npz"} | SHORT | change)
    assert Path("c.npz").read_bytes() == before


@pytest.mark.parametrize(
    ("option", "first", "second", "message"),
    [
        ("samples", [[(0, 1), (0, 9)]], [[(0, 2), (0, 9)]], "another sample"),
        ("init", np.eye(34, 2), 2 * np.eye(34, 2), "another start"),
        ("validation", nx.Graph([(0, 9)]), nx.Graph([(0, 14)]), "another validation set"),
    ],
)
def test_other_data_of_the_same_size_is_refused(option, first, second, message):
    interrupt(0, KARATE, "E2", epochs=1, **{option: first})
    with pytest.raises(he.InputError, match=f"made with {message}\\."):
        he.fit(KARATE, "E2", epochs=1, checkpoint="c.npz", **{option: second})


def rewrite(fields=None, **changes):
    header, arrays = read_archive("c.npz")
    text = json.dumps(header | (fields or {})).encode()
    np.savez("c.npz", header=np.frombuffer(text, np.uint8), **arrays | changes)


def flip_a_bit():
    data = bytearray(Path("c.npz").read_bytes())
    data[data.index(read_archive("c.npz")[1]["chart"].tobytes()) + 8] ^= 1
    Path("c.npz").write_bytes(data)


BROKEN = "not a whole hypembed checkpoint"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: Path("c.npz").write_bytes(Path("c.npz").read_bytes()[:-40]), BROKEN),
        (lambda: Path("c.npz").write_bytes(b""), BROKEN),
        (lambda: Path("c.npz").write_text("a b\n"), BROKEN),
        (lambda: np.savez("c.npz", chart=np.zeros(3)), BROKEN),
        (flip_a_bit, BROKEN),
        (lambda: rewrite(chart=np.zeros((33, 3))), BROKEN),
        (lambda: rewrite(chart=np.full((34, 3), np.nan)), BROKEN),
        (lambda: rewrite(losses=np.zeros(101)), BROKEN),
        (lambda: rewrite({"progress": {}}), BROKEN),
        (lambda: rewrite({"version": 4}), "version is 4.*upgrade hypembed"),
        (lambda: he.save(he.Embedding("a", [[0]], "E1"), "c.npz"), "a model, not a checkpoint"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_and_kept(damage, message):
    interrupt(0, KARATE, "H2", **SHORT)
    damage()
    before = Path("c.npz").read_bytes()
    with pytest.raises(he.InputError, match=message):
        he.fit(KARATE, "H2", checkpoint="c.npz", **SHORT)
    assert Path("c.npz").read_bytes() == before


def test_a_checkpoint_does_not_pass_for_a_model():
    interrupt(0, KARATE, "H2", **SHORT)
    with pytest.raises(he.InputError, match="a checkpoint, not a model"):
        he.load("c.npz")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "no/m.npz"], "the folder no does not exist"),
        (["--checkpoint", "no/c.npz"], "the folder no does not exist"),
        (["--checkpoint", "."], "it is a folder"),
        (["--checkpoint", "m.npz", "--out", "m.npz"], "named twice"),
        (["--checkpoint-seconds", "5"], "add --checkpoint"),
        (["--checkpoint", "c.npz", "--checkpoint-seconds", "-1"], "at least 0"),
    ],
)
def test_a_bad_path_is_found_before_training(run, flags, message):
    with signalled(None) as begun:
        status, _, err = run(*EMBED, *flags)
    assert (status, begun) == (1, [])
    assert message in err


def fill_the_disk(monkeypatch, is_full):
    savez = np.savez

    def fail_in_mid_write(file, **arrays):
        savez(file, **arrays)
        if is_full(Path(file.name), arrays):
            file.truncate(100)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", fail_in_mid_write)


def test_a_disk_with_no_room_is_found_before_training(monkeypatch):
    fill_the_disk(monkeypatch, lambda path, arrays: True)
    with signalled(None) as begun, pytest.raises(he.InputError, match="No space left"):
        he.fit(KARATE, "H2", checkpoint="c.npz", **SHORT)
    assert not begun


def test_a_disk_that_fills_up_costs_neither_the_run_nor_the_checkpoint(monkeypatch, tmp_path):
    fill_the_disk(monkeypatch, lambda path, arrays: len(arrays["losses"]) > 3)
    with pytest.warns(he.HypembedWarning, match="No space left.*stays as it was"):
        model = he.fit(KARATE, "H2", checkpoint="c.npz", checkpoint_seconds=0, **SHORT)
    assert_same(model, he.fit(KARATE, "H2", **SHORT))
    assert (stretches_saved(), [path.name for path in tmp_path.iterdir()]) == (3, ["c.npz"])


def test_a_model_that_cannot_be_written_is_rescued(run, monkeypatch, tmp_path):
    (tmp_path / "spare").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "spare"))
    fill_the_disk(monkeypatch, lambda path, arrays: path.parent == tmp_path.resolve())
    Path("m.npz").write_text("the old file")
    status, _, err = run(*EMBED, "--out", "m.npz")
    (rescued,) = tmp_path.glob("spare/*/m.npz")
    assert (status, Path("m.npz").read_text(), len(he.load(rescued))) == (1, "the old file", 34)
    assert f"make room, or write somewhere else. The model is in {rescued}" in err
