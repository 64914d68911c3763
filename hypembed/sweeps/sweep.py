"""Many independent runs on one graph: in parallel, stored as they end, and resumable."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike
from hypembed.support.machine import check_threads
from hypembed.support.progress import progress_bar
from hypembed.sweeps.cluster import Cluster
from hypembed.sweeps.executors import GivenExecutor, LocalProcesses, ThisProcess, Workers
from hypembed.sweeps.run_format import DamagedRunError, FinishedRun, decode_run
from hypembed.sweeps.run_store import RunStore
from hypembed.sweeps.runs import Call, SharedData, pack, thread_pools


class Sweep:
    """Workers that hold `shared`, for the length of a `with` block.

    Args:
        shared: What every run reads and none changes: None, a `Graph`, or a tuple, list or dict
            of graphs, arrays and plain values. It is sent once to each worker.
        executor: Any `concurrent.futures.Executor` to make the runs. It is not shut down.
        cluster: The address of a Dask scheduler to make the runs. Needs the `cluster` extra.
        threads: How many local processes make the runs, on one thread each. The default is one a
            core. With one, they are made in this process.
        store: A folder that keeps each finished run, so that it is never made again.
        progress: Whether to show a progress bar. By default, only a terminal gets one.
    """

    def __init__(
        self,
        shared: Any,
        *,
        executor: Executor | None = None,
        cluster: str | None = None,
        threads: int | None = None,
        store: PathLike | None = None,
        progress: bool | None = None,
    ) -> None:
        _check_place(executor, cluster, threads)
        count = check_threads(threads)
        self._progress = progress
        self._warned: set[str] = set()
        self._store = None if store is None else RunStore(store, shared)
        data = SharedData(pack(shared, "what the runs share"))
        self._here = ThisProcess(data) if executor is None and cluster is None else None
        self._workers: Workers | None
        if executor is not None:
            self._workers = GivenExecutor(data, executor)
        elif cluster is not None:
            self._workers = Cluster(data, cluster)
        else:
            self._workers = self._here if count == 1 else LocalProcesses(data, count)

    @property
    def starts_processes(self) -> bool:
        """Whether its workers are new processes on this machine, which share its disk."""
        return isinstance(self._workers, LocalProcesses)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        workers, self._workers = self._workers, None
        if workers is not None:
            workers.close()

    def map(
        self, function: Callable[[Any, Any], Any], tasks: Iterable[Any], title: str = "running"
    ) -> list[Any]:
        """Return `function(shared, task)` for each task, in order.

        A task is anything that cloudpickle can send. Outcomes are nested dicts, lists and tuples
        of text, numbers, None and NumPy arrays. An error in a run ends the call. Each distinct
        `HypembedWarning` of the runs is raised here, once a sweep. `title` labels the progress bar.
        """
        if self._workers is None:
            raise InputError("this sweep has ended: call map inside its with block")
        if not callable(function):
            raise InputError(f"map takes a function and then tasks, not {function!r:.80}")
        if isinstance(tasks, str | dict) or not isinstance(tasks, Iterable):
            raise InputError(f"tasks must be a list, with one item a run, not {tasks!r:.80}")
        tasks = list(tasks)
        paths = [self._store.path(function, task) for task in tasks] if self._store else []
        runs = self._stored(paths)
        packed = pack(function, "the function")
        calls = [
            Call(position, packed, pack(task, "a task"))
            for position, task in enumerate(tasks)
            if position not in runs
        ]
        if calls:
            workers = self._here if self._here and len(tasks) == 1 else self._workers
            note = f"{len(runs):,} from the store" if runs else ""
            with (
                # For runs on this process's threads: one thread alone may set and reset OpenBLAS.
                thread_pools().limit(limits=1),
                progress_bar(title, len(calls), self._progress) as advance,
                closing(workers.run(calls)) as finished,
            ):
                advance(0, note)
                for call, content in finished:
                    if self._store:
                        self._store.write(paths[call.position], content)
                    runs[call.position] = decode_run(content)
                    advance(1, note)
        ordered = [runs[position] for position in range(len(tasks))]
        self._repeat_warnings(ordered)
        return [run.outcome for run in ordered]

    def _stored(self, paths: list[Path]) -> dict[int, FinishedRun]:
        """The runs that the store holds whole, by their place among the tasks."""
        runs, damaged = {}, []
        for position, path in enumerate(paths):
            try:
                if (run := RunStore.read(path)) is not None:
                    runs[position] = run
            except DamagedRunError:
                damaged.append(path)
        if damaged:
            others = f" and {len(damaged) - 1:,} more" if len(damaged) > 1 else ""
            warn(f"damaged runs in the store will be made again: {damaged[0]}{others}")
        return runs

    def _repeat_warnings(self, runs: list[FinishedRun]) -> None:
        for run in runs:
            for message in run.warnings:
                if message not in self._warned:
                    self._warned.add(message)
                    warn(message)


def _check_place(executor: Executor | None, cluster: str | None, threads: int | None) -> None:
    options = {"executor": executor, "cluster": cluster, "threads": threads}
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each say where the runs are made: give only one")
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor must be a concurrent.futures.Executor, not {executor!r:.80}: "
            "for Dask, give the scheduler's address as cluster"
        )
