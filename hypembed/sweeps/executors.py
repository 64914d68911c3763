"""Where a sweep's runs are made: in this process, in local ones, or by the caller's executor."""

import itertools
import os
import secrets
import signal
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from pathlib import Path
from queue import SimpleQueue
from typing import Protocol, TypeAlias

import loky
from loky.process_executor import TerminatedWorkerError

from hypembed.support.errors import InputError
from hypembed.sweeps.runs import Call, SharedData, make_run

Finished: TypeAlias = Generator[tuple[Call, bytes], None, None]

_MOST_DEATHS_PER_RUN = 3
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    # Workers are ended by a kill, which would lose what a run had printed into a buffer.
    "PYTHONUNBUFFERED": "1",
    # loky would take a run that needs more memory than the first one for a leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
}


@dataclass(frozen=True)
class _DataReference:
    """Sent in place of the shared data, so that a worker can look that up or load it from `path`.

    `serial` makes each call differ, or an executor that caches would repeat an earlier reply.
    """

    digest: str
    path: str | None = None
    serial: int = 0


@dataclass(frozen=True)
class _DataMissing:
    """The reply of a worker that does not have the shared data, and needs it to be sent."""

    worker: str


_Reply: TypeAlias = bytes | _DataMissing


class Workers(Protocol):
    def run(self, calls: Sequence[Call]) -> Finished:
        """Yield each encoded run as it ends. Closing the generator drops the rest."""

    def close(self) -> None: ...


class ThisProcess:
    def __init__(self, data: SharedData) -> None:
        self._data = data

    def run(self, calls: Sequence[Call]) -> Finished:
        for call in calls:
            yield call, make_run(call, self._data)

    def close(self) -> None:
        pass


class LocalProcesses:
    """Up to `most` processes, started when there is work for them and kept until `close`.

    Each is a pool of its own, since a pool that loses one process kills the others. It also tells
    which run a dead process was in.
    """

    def __init__(self, data: SharedData, most: int) -> None:
        self._data = data
        self._most = most
        self._pools: list[loky.ProcessPoolExecutor] = []

    def run(self, calls: Sequence[Call]) -> Finished:
        waiting, idle = deque(calls), list(self._pools)
        running: dict[Future[_Reply], tuple[Call, loky.ProcessPoolExecutor]] = {}
        deaths: Counter[int] = Counter()
        try:
            while waiting or running:
                while waiting and len(running) < self._most:
                    call = waiting.popleft()
                    future, pool = self._submit(call, idle.pop() if idle else None)
                    running[future] = call, pool
                # Finished runs go first, so that another's error does not lose them.
                future = min(wait(running, return_when=FIRST_COMPLETED).done, key=_has_failed)
                call, pool = running.pop(future)
                died = isinstance(future.exception(), TerminatedWorkerError)
                if not died and isinstance(reply := future.result(), bytes):
                    idle.append(pool)
                    yield call, reply
                    continue
                # The process is gone, or loky has replaced it by one that lacks the shared data.
                self._stop(pool)
                waiting.appendleft(call)
                deaths[call.position] += died
                if deaths[call.position] == _MOST_DEATHS_PER_RUN:
                    raise call.given_up(_MOST_DEATHS_PER_RUN)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while self._pools:
            self._stop(self._pools[-1])

    def _submit(
        self, call: Call, pool: loky.ProcessPoolExecutor | None
    ) -> tuple[Future[_Reply], loky.ProcessPoolExecutor]:
        """Give `call` to `pool`, or to a new one if there is none or it died while idle."""
        if pool is not None:
            try:
                return pool.submit(_serve, call, _DataReference(self._data.digest)), pool
            except BrokenExecutor:
                self._stop(pool)
        pool = loky.ProcessPoolExecutor(
            1, initializer=_end_with_caller, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT
        )
        self._pools.append(pool)
        with _interrupts_blocked():
            return pool.submit(_serve, call, self._data), pool

    def _stop(self, pool: loky.ProcessPoolExecutor) -> None:
        self._pools.remove(pool)
        pool.shutdown(kill_workers=True)


class GivenExecutor:
    """The caller's executor, which offers no way to address one of its workers.

    So workers load the shared data from a private temporary file. A worker on another machine
    cannot see that file and says so, and its run is then sent again with the data attached.
    """

    def __init__(self, data: SharedData, executor: Executor) -> None:
        self._data = data
        self._executor = executor
        self._folder = tempfile.TemporaryDirectory(prefix="hypembed-")
        self._path = Path(self._folder.name, "shared")
        self._path.write_bytes(data.content)
        self._serials = itertools.count()
        self._last_sent: dict[str, int] = {}

    def run(self, calls: Sequence[Call]) -> Finished:
        running: dict[Future[_Reply], tuple[Call, int]] = {}
        ended: SimpleQueue[Future[_Reply]] = SimpleQueue()

        def submit(call: Call, lacking: str | None = None) -> None:
            serial = next(self._serials)
            reference = _DataReference(self._data.digest, str(self._path), serial)
            if lacking is not None:
                self._last_sent[lacking] = serial
            future = self._executor.submit(
                _serve, call, reference if lacking is None else self._data
            )
            running[future] = call, serial
            future.add_done_callback(ended.put)

        try:
            for call in calls:
                submit(call)
            while running:
                future = ended.get()
                (call, serial), reply = running.pop(future), future.result()
                if not isinstance(reply, _DataMissing):
                    yield call, reply
                elif serial < self._last_sent.get(reply.worker, -1):
                    # The data was sent to that worker after this run, so need not be sent again.
                    submit(call)
                else:
                    submit(call, reply.worker)
        except BrokenExecutor as error:
            raise InputError(
                "the executor lost a worker and takes no more runs: start a new one, "
                "or leave it out to get local processes, which are replaced when they die"
            ) from error
        finally:
            for future in running:
                future.cancel()

    def close(self) -> None:
        self._folder.cleanup()
        # An executor of threads left the shared data in this process.
        with _holding:
            _held.pop(self._data.digest, None)


_held: dict[str, SharedData] = {}
_holding = threading.Lock()
_INTERPRETER = secrets.token_hex(8)


def _serve(call: Call, sent: SharedData | _DataReference) -> _Reply:
    """Make a run in a worker, which keeps the shared data of the latest sweep only."""
    with _holding:
        data = _held.get(sent.digest) or (sent if isinstance(sent, SharedData) else _fetched(sent))
        if data is None:
            return _DataMissing(f"{_INTERPRETER}:{os.getpid()}")
        _held.clear()
        _held[data.digest] = data
    return make_run(call, data)


def _fetched(reference: _DataReference) -> SharedData | None:
    if reference.path is not None:
        with suppress(OSError):
            data = SharedData(Path(reference.path).read_bytes())
            # On another machine, a file at that path is not the caller's.
            if data.digest == reference.digest:
                return data
    return None


def _has_failed(future: Future[_Reply]) -> bool:
    return future.exception() is not None


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Block Ctrl-C for the processes started here, so that it cannot break off their imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Starting the resource tracker unblocks the signal, so that is done before it is blocked.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _end_with_caller(caller: int) -> None:
    """Leave Ctrl-C to the caller, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == caller:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
