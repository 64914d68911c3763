import io
import json
import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import hypembed as he
from hypembed.sweeps import cluster, run_store, runs
from hypembed.sweeps.run_format import DamagedRunError, FinishedRun, decode_run, encode_run
from tests.sweeps import sweep_runs
from tests.sweeps.sweep_runs import (
    Tally,
    awkward,
    complain,
    counted,
    die,
    echo,
    embed,
    meet,
    wait_until,
)

FIXTURES = Path(__file__).parents[1] / "fixtures"
SEEDS = [{"seed": seed} for seed in range(6)]


def swept(shared, function, tasks, **options):
    with he.Sweep(shared, **(options or {"threads": 1})) as sweep:
        return sweep.map(function, tasks)


def stored(folder, shared, function, tasks):
    return swept(shared, function, tasks, threads=1, store=folder)


def folder_in(parent, name):
    (parent / name).mkdir()
    return str(parent / name)


def starts(folder):
    return {path.name: path.stat().st_size for path in Path(folder).iterdir()}


def triangle(names="abc", values=(1, 2, 3), tails=(1, 2, 0), **options):
    return he.Graph.from_rows(names, [0, 1, 2], tails, values, **options)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.fixture(scope="module")
def mammals():
    return he.read_graph("mammals")


@pytest.fixture(scope="module")
def points_of_one_process(mammals, tmp_path_factory):
    shared = {"graph": mammals, "marks": str(tmp_path_factory.mktemp("marks"))}
    points = swept(shared, embed, SEEDS)
    direct = he.fit(mammals, "H2", epochs=3, seed=4, threads=1).points
    np.testing.assert_allclose(points[4], direct, rtol=1e-6, atol=1e-9)
    return points


@pytest.fixture(scope="module")
def process_pool():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(scope="module")
def dask_cluster():
    distributed = pytest.importorskip("distributed")
    # Even with no dashboard there is an HTTP server, by default on every interface.
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": distributed.Scheduler, "options": {**private, "allowed_failures": 1}}
    worker = {"cls": distributed.Nanny, "options": {**private, "nthreads": 1}}
    # Dask's memory manager would free an idle worker's copy of the shared data, at any moment.
    keeping = {"distributed.scheduler.active-memory-manager.start": False}
    with (
        pytest.importorskip("dask").config.set(keeping),
        distributed.SpecCluster({0: worker, 1: worker}, scheduler) as local,
    ):
        yield local


@pytest.fixture(params=["processes", "executor", "cluster", "dask executor"])
def two_workers(request):
    if request.param == "processes":
        yield {"threads": 2}
    elif request.param == "executor":
        yield {"executor": request.getfixturevalue("process_pool")}
    elif request.param == "cluster":
        yield {"cluster": request.getfixturevalue("dask_cluster").scheduler_address}
    else:
        with request.getfixturevalue("dask_cluster").get_client() as client:
            yield {"executor": client.get_executor(pure=False)}


@pytest.mark.slow
def test_workers_get_shared_once_and_pass_on_outcomes_warnings_and_errors(two_workers, tmp_path):
    arrivals = tmp_path / "arrivals"
    with he.Sweep(Tally(arrivals), **two_workers) as sweep:
        pids = sweep.map(meet, [folder_in(tmp_path, "meeting")] * 8)
        assert sweep.map(echo, range(30)) == list(range(30))
        assert len(set(pids) - {os.getpid()}) == 2
        assert sorted(map(int, arrivals.read_text().split())) == sorted(set(pids))

        assert repr(sweep.map(awkward, [(1, [2]), 3])) == repr(
            [awkward(None, (1, [2])), awkward(None, 3)]
        )
        assert sweep.map(sweep_runs.most_threads, range(2)) == [1, 1]
        with pytest.warns(he.HypembedWarning) as caught:
            sweep.map(complain, range(6))
        assert len([each for each in caught if "say" in str(each.message)]) == 3
        with pytest.raises(he.InputError, match=r"^a run's outcome holds a value of type set"):
            sweep.map(sweep_runs.unsavable, ["set", "set"])


@pytest.mark.slow
@pytest.mark.parametrize("place", ["processes", "cluster"])
def test_a_killed_worker_costs_only_its_run(
    place, request, mammals, points_of_one_process, tmp_path
):
    options = {"threads": 2}
    if place == "cluster":
        options = {"cluster": request.getfixturevalue("dask_cluster").scheduler_address}
    tasks = [*SEEDS[:3], {"seed": 3, "deaths": 1}, *SEEDS[4:]]
    points = swept({"graph": mammals, "marks": str(tmp_path)}, embed, tasks, **options)
    np.testing.assert_array_equal(points, points_of_one_process)
    made = starts(tmp_path)
    assert made.pop("3") == 2
    # A Dask worker also takes along a result that the client has not fetched yet.
    assert place == "cluster" or set(made.values()) == {1}


@pytest.mark.slow
def test_runs_on_threads_give_the_same_points(mammals, points_of_one_process, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        points = swept({"graph": mammals, "marks": str(tmp_path)}, embed, SEEDS, executor=pool)
        assert pool.submit(abs, -1).result() == 1
    np.testing.assert_array_equal(points, points_of_one_process)


@pytest.mark.slow
def test_a_run_that_always_kills_its_process_is_named():
    with he.Sweep(None, threads=2) as sweep:
        with pytest.raises(he.InputError, match=r"3 workers in turn died .* task 'fatal'"):
            sweep.map(die, ["fine", "fatal"])
        assert sweep.map(echo, [1]) == [1]


@pytest.mark.slow
def test_a_cluster_gives_up_on_a_fatal_run_and_frees_the_sweep(dask_cluster):
    with pytest.raises(he.InputError, match=r"2 workers in turn died .* task 'fatal'"):
        swept(triangle(), die, ["fatal"], cluster=dask_cluster.scheduler_address)
    wait_until(lambda: not dask_cluster.scheduler.tasks)


@pytest.mark.slow
def test_a_broken_executor_is_reported():
    pool = ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn"))
    with pool, pytest.raises(he.InputError, match="the executor lost a worker"):
        swept(None, die, ["fatal"], executor=pool)


@pytest.mark.slow
def test_an_executors_workers_hold_one_sweep_at_a_time(process_pool):
    for shared in range(3):
        assert swept(shared, sweep_runs.held_data, range(4), executor=process_pool) == [1] * 4


class Remote(ThreadPoolExecutor):
    """Hides the sweep's file from a pool's workers, as if they were on other machines."""

    def __init__(self, pool):
        self.pool, self.sizes = pool, []

    def submit(self, function, call, sent):
        if getattr(sent, "path", None):
            Path(sent.path).write_bytes(pickle.dumps("another's file"))
        self.sizes.append(len(pickle.dumps((call, sent))))
        return self.pool.submit(function, call, sent)


@pytest.mark.slow
def test_workers_on_other_machines_are_sent_shared_when_they_ask(process_pool, tmp_path):
    remote, arrivals = Remote(process_pool), tmp_path / "arrivals"
    with he.Sweep((Tally(arrivals), np.zeros(10_000)), executor=remote) as sweep:
        pids = sweep.map(meet, [folder_in(tmp_path, "meeting")] * 40)
    assert sorted(map(int, arrivals.read_text().split())) == sorted(set(pids))
    # One worker may take the copy that the other asked for, which then asks again.
    assert sum(size > 80_000 for size in remote.sizes) in (2, 3)


def test_a_graph_travels_without_its_cached_tables():
    graph = triangle(directed=True)
    before = runs.pack(graph, "it")
    graph.find_edges(graph.heads, graph.tails), graph.names.row("a")
    assert runs.pack(graph, "it") == before
    copy = pickle.loads(before)
    assert (copy.fingerprint, copy.directed, copy.names.row("c")) == (graph.fingerprint, True, 2)


@pytest.mark.parametrize(("threads", "tasks"), [(1, 3), (4, 1)])
def test_one_worker_is_this_process(threads, tasks):
    pids = swept(None, lambda shared, task: os.getpid(), range(tasks), threads=threads)
    assert pids == [os.getpid()] * tasks


def test_runs_in_this_process_borrow_its_blas_and_warnings():
    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        before = threadpool_info(), list(warnings.filters), warnings.showwarning
        for options in ({"threads": 1}, {"executor": pool}):
            assert swept(None, sweep_runs.most_threads, range(6), **options) == [1] * 6
            assert (threadpool_info(), warnings.filters, warnings.showwarning) == before


def test_warnings_come_once_a_sweep_from_the_callers_line_and_from_the_store_too(tmp_path):
    for _ in range(2):
        sweep = he.Sweep(None, threads=1, store=tmp_path)
        with sweep, pytest.warns(he.HypembedWarning) as caught:
            [sweep.map(complain, tasks) for tasks in ([0, 2], [1, 4])]
        expected = ["all runs say this", "only 0 says this", "only 1 says this"]
        assert [str(each.message) for each in caught] == expected
        assert {each.filename for each in caught} == {__file__}


SCRIPT = """
import os, sys, time
import hypembed as he

def run(folder, task):
    if task > 1:
        open(f"{folder}/{os.getpid()}", "w").close()
        time.sleep(600)

try:
    with he.Sweep(sys.argv[1], threads=2, store=sys.argv[2]) as sweep:
        sweep.map(run, range(6))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_a_script_without_a_guard_ends_leaving_its_finished_runs_and_no_worker(ending, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    busy, store = folder_in(tmp_path, "busy"), tmp_path / "store"
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py", busy, store],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.default_int_handler),
    ) as script:
        try:
            wait_until(lambda: len(os.listdir(busy)) == 2 or script.poll() is not None)
            if ending == "Ctrl-C":
                os.killpg(script.pid, signal.SIGINT)
                assert (script.communicate(timeout=60)[1], script.returncode) == (b"", 130)
        finally:
            script.kill()
    wait_until(lambda: not any(map(is_alive, os.listdir(busy))))
    assert len(os.listdir(busy)) == len(os.listdir(store)) == 2


def test_a_sweep_resumes_after_an_error(tmp_path):
    marks, store = folder_in(tmp_path, "marks"), tmp_path / "new" / "store"
    with pytest.raises(he.InputError, match=r"^this task is bad: mend it$"):
        stored(store, marks, counted, ["a", "b", "bad", "c"])
    assert stored(store, marks, counted, ["c", "b", "a"]) == ["c", "b", "a"]
    assert starts(marks) == {"a": 1, "b": 1, "bad": 1, "c": 1}


@pytest.mark.slow
def test_whatever_a_run_depends_on_is_in_its_key(tmp_path, monkeypatch):
    shareds = [
        None,
        triangle(),
        [triangle()],
        {"graph": triangle()},
        triangle("acb"),
        triangle([1, 2, 3]),
        triangle("123"),
        triangle(triangle().names.labelled("xyz")),
        triangle(values=(1, 2, 4)),
        triangle(values=None),
        triangle(weights="length"),
        triangle(directed=True),
        triangle(directed=True, tails=(2, 0, 1)),
        he.Graph.from_rows("ab", [0], [1]),
        he.Graph.from_rows("ab", [0, 1], [1, 0], directed=True),
        np.zeros(4),
        np.zeros((2, 2)),
        np.zeros(4, dtype=np.int64),
        np.eye(2),
    ]
    tasks = [1, 1.0, True, "1", [1], (1,), {"a": 1}, {"a": 2}, {1: 1}, {"1": 1}, None]
    for _ in range(2):
        for shared in shareds:
            stored(tmp_path, pickle.loads(pickle.dumps(shared)), echo, [0])
        assert repr(stored(tmp_path, None, echo, tasks)) == repr(tasks)
        stored(tmp_path, None, awkward, [0])
        with monkeypatch.context() as patch:
            patch.setattr(run_store, "digest_of", lambda sources: "other code")
            stored(tmp_path, None, echo, [0])
        assert len(os.listdir(tmp_path)) == len(shareds) + len(tasks) + 2


@pytest.mark.parametrize("folder", ["format-1", "format-3"])
def test_a_run_that_a_release_stored_still_opens(folder):
    (path,) = (FIXTURES / folder / "runs").iterdir()
    run = run_store.RunStore.read(path)
    assert repr(run.outcome) == repr(awkward(None, {"seed": 0}))
    assert "this run was stored" in run.warnings[0]


@pytest.mark.parametrize("kept", [0, 100, -1])
def test_a_damaged_run_is_made_again(kept, tmp_path):
    stored(tmp_path, None, echo, ["whole"])
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.warns(he.HypembedWarning, match=f"damaged .*{path.name}"):
        assert stored(tmp_path, None, echo, ["whole"]) == ["whole"]
    assert stored(tmp_path, None, echo, ["whole"]) == ["whole"]


@pytest.mark.slow
def test_no_spoiled_byte_is_read_as_another_outcome():
    run = FinishedRun({"points": np.arange(3.0)}, ["a warning"])
    content, refused = encode_run(run), 0
    for position in range(len(content)):
        spoiled = bytearray(content)
        spoiled[position] ^= 1 << position % 8
        try:
            assert repr(decode_run(bytes(spoiled))) == repr(run)
        except DamagedRunError:
            refused += 1
    assert refused > len(content) / 2


def test_a_newer_run_is_refused_and_kept(tmp_path):
    stored(tmp_path, None, echo, [0])
    (path,) = tmp_path.iterdir()
    header, newer = json.dumps({"format": "hypembed run", "version": 2}), io.BytesIO()
    np.savez(newer, header=np.frombuffer(header.encode(), dtype=np.uint8))
    path.write_bytes(newer.getvalue())
    with pytest.raises(he.InputError, match=r"format version is 2.*upgrade hypembed"):
        stored(tmp_path, None, echo, [0])
    assert path.read_bytes() == newer.getvalue()


@pytest.mark.parametrize("store", ["file", "file/runs"])
def test_an_unwritable_store_is_found_before_any_run(store, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(he.InputError, match="cannot write in"):
        he.Sweep(None, store=tmp_path / store)
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "threads must be at least 1"),
        ({"threads": 2, "cluster": "never contacted"}, "cluster and threads each say"),
        ({"executor": "dask"}, "must be a concurrent.futures.Executor"),
        ({"cluster": 8786}, "must be a Dask scheduler's address"),
        ({"cluster": ""}, "must be a Dask scheduler's address"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.Sweep(None, **options)


@pytest.mark.parametrize(
    ("shared", "function", "tasks", "message"),
    [
        (None, [0], echo, "a function and then tasks"),
        (None, echo, {"seed": 0}, "tasks must be a list"),
        (None, echo, [{"lock": threading.Lock()}], "a lock has no content"),
        (None, sweep_runs.unsavable, ["objects"], "outcome holds an array of objects"),
        (None, lambda shared, task: 0, [0], "known by their function's name"),
        (None, partial(echo), [0], "known by their function's name"),
    ],
)
def test_what_cannot_be_stored_is_refused(shared, function, tasks, message, tmp_path):
    with pytest.raises(he.InputError, match=message):
        stored(tmp_path, shared, function, tasks)
    assert not os.listdir(tmp_path)


def test_a_sweep_maps_only_inside_its_block():
    with he.Sweep(None) as sweep:
        assert sweep.map(echo, []) == []
    with pytest.raises(he.InputError, match="this sweep has ended"):
        sweep.map(echo, [0])


def test_a_worker_refuses_another_version_and_a_module_that_it_lacks():
    data, task = runs.SharedData(pickle.dumps(None)), pickle.dumps(0)
    with pytest.raises(he.InputError, match=r"the caller has 0\.0\.1"):
        runs.make_run(runs.Call(0, pickle.dumps(echo), task, "0.0.1"), data)
    absent = pickle.dumps(echo).replace(b"sweep_runs", b"other_runs")
    with pytest.raises(he.InputError, match=r"cannot load the function .*other_runs"):
        runs.make_run(runs.Call(0, absent, task), data)


@pytest.mark.slow
def test_a_cluster_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(he.InputError, match=r'pip install "\.\[cluster\]"'):
        he.Sweep(None, cluster="never contacted")


@pytest.mark.slow
@pytest.mark.parametrize("port", ["closed", "silent"])
def test_an_unreachable_scheduler_is_reported(port, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_SECONDS_TO_ANSWER", 0.1)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        if port == "silent":
            unanswered.listen()
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(he.InputError, match=f"cannot reach a Dask scheduler at {address}"):
            he.Sweep(None, cluster=address)


@pytest.mark.slow
def test_a_workers_address_is_not_taken_for_the_schedulers(dask_cluster):
    wait_until(lambda: dask_cluster.scheduler.workers)
    with pytest.raises(he.InputError, match="that is a Dask Worker"):
        he.Sweep(None, cluster=next(iter(dask_cluster.scheduler.workers)))


@pytest.mark.slow
def test_a_users_learner_is_compared_and_measured_on_a_cluster(
    dask_cluster, tmp_path, brief_measurements
):
    def train(graph):
        (tmp_path / str(os.getpid())).touch()
        links = graph.adjacency().toarray().astype(float)
        return 100 * links + links @ links

    mine = he.Learner.from_function("mine", train)
    there = {"cluster": dask_cluster.scheduler_address}
    wait_until(lambda: len(dask_cluster.scheduler.workers) == 2)
    compared = he.compare("lesmis", mine, seeds=4, **there)
    measured = he.measure_samples("karate", mine, map=0.9, delta=0.5, **there)
    assert len(set(os.listdir(tmp_path)) - {str(os.getpid())}) == 2
    assert (
        compared.results[0].scores
        == he.compare("lesmis", mine, seeds=4, threads=1).results[0].scores
    )
    assert measured.samples is not None
    assert measured.curve == he.measure_samples("karate", mine, map=0.9, delta=0.5, threads=1).curve


KEYED = """
import dataclasses
import numpy as np
import hypembed as he
from hypembed.learners.registry import make_learner
from hypembed.sweeps.run_store import digest

POWER = 2
def helper(x): return x ** POWER
def closure(weight): return lambda x: weight * np.sqrt(helper(x)) if x in {"a", "b", "c"} else 0

class Tilted(he.Euclidean):
    slope = 0.9
    def measure(self, first, second, gap): return super().measure(first, second, gap) + self.slope

@dataclasses.dataclass(frozen=True)
class Own:
    tags: frozenset = frozenset("abc")

print(digest([he.Learner.from_function("mine", closure(1.5)), make_learner(Tilted(2)), Own()]))
"""


def key_of(script):
    printed = []
    exec(script, {"__name__": "script", "print": printed.append})
    return printed[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("POWER = 2", "POWER = 3"),
        ("x ** POWER", "x * POWER"),
        ("np.sqrt", "np.log"),
        ("closure(1.5)", "closure(2.5)"),
        ("slope = 0.9", "slope = 0.8"),
        ("+ self.slope", "- self.slope"),
        ("Tilted(2)", "he.Euclidean(2)"),
    ],
)
def test_a_key_covers_the_code_of_a_learner_in_a_task(old, new):
    assert key_of(KEYED) == key_of("# Moved down.\n" + KEYED) != key_of(KEYED.replace(old, new))


@pytest.mark.slow
def test_a_key_is_the_same_in_a_new_process():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", KEYED], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
