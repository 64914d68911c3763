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
from hypembed.sweeps.runs import Call, Parcel, make_run

Finished: TypeAlias = Generator[tuple[Call, bytes], None, None]

_MOST_DEATHS_A_RUN = 3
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
class _Label:
    """Names a parcel in place of it. `serial` keeps an executor from reusing an earlier reply."""

    digest: str
    path: str | None = None
    serial: int = 0


@dataclass(frozen=True)
class _Lacking:
    """The reply of a worker that does not have the parcel."""

    worker: str


_Reply: TypeAlias = bytes | _Lacking


class Workers(Protocol):
    def run(self, calls: Sequence[Call]) -> Finished:
        """Yield each encoded run as it ends. Closing the generator drops the rest."""

    def close(self) -> None: ...


class ThisProcess:
    def __init__(self, parcel: Parcel) -> None:
        self._parcel = parcel

    def run(self, calls: Sequence[Call]) -> Finished:
        for call in calls:
            yield call, make_run(call, self._parcel)

    def close(self) -> None:
        pass


class LocalProcesses:
    """Up to `most` processes, started when there is work for them and kept until `close`.

    Each is a pool of its own, since a pool that loses one process kills the others. It also tells
    which run a dead process was in.
    """

    def __init__(self, parcel: Parcel, most: int) -> None:
        self._parcel = parcel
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
                # The process is gone, or loky has swapped it for one that lacks the parcel.
                self._stop(pool)
                waiting.appendleft(call)
                deaths[call.position] += died
                if deaths[call.position] == _MOST_DEATHS_A_RUN:
                    raise call.given_up(_MOST_DEATHS_A_RUN)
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
                return pool.submit(_serve, call, _Label(self._parcel.digest)), pool
            except BrokenExecutor:
                self._stop(pool)
        pool = loky.ProcessPoolExecutor(
            1, initializer=_follow_caller, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT
        )
        self._pools.append(pool)
        with _interrupts_blocked():
            return pool.submit(_serve, call, self._parcel), pool

    def _stop(self, pool: loky.ProcessPoolExecutor) -> None:
        self._pools.remove(pool)
        pool.shutdown(kill_workers=True)


class GivenExecutor:
    """The caller's executor, which offers no way to address one of its workers.

    So workers fetch the parcel, from a private temporary file. One that cannot see the file, being
    on another machine, says so, and the run that it turned down goes out again with the parcel.
    """

    def __init__(self, parcel: Parcel, executor: Executor) -> None:
        self._parcel = parcel
        self._executor = executor
        self._folder = tempfile.TemporaryDirectory(prefix="hypembed-")
        self._path = Path(self._folder.name, "shared")
        self._path.write_bytes(parcel.content)
        self._serials = itertools.count()
        self._last_sent: dict[str, int] = {}

    def run(self, calls: Sequence[Call]) -> Finished:
        running: dict[Future[_Reply], tuple[Call, int]] = {}
        ended: SimpleQueue[Future[_Reply]] = SimpleQueue()

        def submit(call: Call, lacking: str | None = None) -> None:
            serial = next(self._serials)
            label = _Label(self._parcel.digest, str(self._path), serial)
            if lacking is not None:
                self._last_sent[lacking] = serial
            future = self._executor.submit(_serve, call, label if lacking is None else self._parcel)
            running[future] = call, serial
            future.add_done_callback(ended.put)

        try:
            for call in calls:
                submit(call)
            while running:
                future = ended.get()
                (call, serial), reply = running.pop(future), future.result()
                if not isinstance(reply, _Lacking):
                    yield call, reply
                elif serial < self._last_sent.get(reply.worker, -1):
                    # That worker's parcel was behind this run in the queue, and is on its way.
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
        # An executor of threads left the parcel in this very process.
        with _holding:
            _held.pop(self._parcel.digest, None)


_held: dict[str, Parcel] = {}
_holding = threading.Lock()
_INTERPRETER = secrets.token_hex(8)


def _serve(call: Call, sent: Parcel | _Label) -> _Reply:
    """Make a run in a worker, which holds the latest parcel and no other."""
    with _holding:
        parcel = _held.get(sent.digest) or (sent if isinstance(sent, Parcel) else _fetched(sent))
        if parcel is None:
            return _Lacking(f"{_INTERPRETER}:{os.getpid()}")
        _held.clear()
        _held[parcel.digest] = parcel
    return make_run(call, parcel)


def _fetched(label: _Label) -> Parcel | None:
    if label.path is not None:
        with suppress(OSError):
            parcel = Parcel(Path(label.path).read_bytes())
            # On another machine, a file at that path is not the caller's.
            if parcel.digest == label.digest:
                return parcel
    return None


def _has_failed(future: Future[_Reply]) -> bool:
    return future.exception() is not None


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Processes started here inherit the block, so Ctrl-C cannot catch one in its imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # The first process would start the tracker, and starting it lifts the block.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_caller(caller: int) -> None:
    """Leave Ctrl-C to the caller, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == caller:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
