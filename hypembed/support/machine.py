"""What this process gets from the machine: cores, memory and requests to stop."""

import math
import os
import re
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

from hypembed.support.errors import InputError, check_count

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_MOST_THREADS = 1024
# How the system, torch, CUDA, C++, the library loader and `threading` say that memory ran out.
_OUT_OF_MEMORY = re.compile(
    "allocate memory|out.of.memory|bad_alloc|failed to map segment|can't start new thread", re.I
)
_cancelled: ContextVar[threading.Event] = ContextVar("cancelled")
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def check_threads(threads: int | None) -> int:
    """Return `threads`, or by default the cores that this process's affinity and quota allow."""
    if threads is not None:
        return check_count("threads", threads, most=_MOST_THREADS)
    # Imported here, since every command loads this module.
    import loky

    return int(loky.cpu_count())


def map_on_threads(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int | None
) -> Iterator[Outcome]:
    """`map`, in order. An error or Ctrl-C drops the tasks that have not begun.

    Those that have are waited for, so a long one should call `stop_if_cancelled` now and then.
    """
    count = check_threads(threads)
    if count == 1:
        yield from map(function, tasks)
        return
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(count, initializer=_cancelled.set, initargs=(cancelled,))
    try:
        yield from pool.map(function, tasks)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def stop_if_cancelled() -> None:
    """End a task of `map_on_threads` whose result is no longer wanted."""
    cancelled = _cancelled.get(None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def check_memory(needed_bytes: int, remedy: str) -> None:
    """Refuse more than the machine, a container or a ulimit allows, on systems that tell."""
    if not hasattr(os, "sysconf"):
        return
    limit, holder = min(
        (os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), "the machine has"),
        (_container_limit(), "this container or job may use"),
        (_process_limit(), "this process's limit (ulimit) is"),
    )
    if needed_bytes > limit:
        raise InputError(
            f"this needs about {needed_bytes / 1e9:,.3g} GB of memory, "
            f"and {holder} {limit / 1e9:,.3g} GB: {remedy}"
        )


def is_out_of_memory(error: Exception) -> bool:
    """Whether the error says that memory ran out. Only some libraries have a class for that."""
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def _process_limit() -> float:
    import resource  # Windows has none.

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=math.inf)


@cache
def _container_limit() -> float:
    return control_group_limit(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))


def control_group_limit(membership: Path, mount: Path) -> float:
    """The least memory limit, in bytes, on a process's Linux control group and those above it."""
    limits = [math.inf]
    for line in _kernel_text(membership).splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 2 has one hierarchy for all controllers, and version 1 has one for each.
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(name.lstrip("/"))
        # A container may see its own group at the root, whatever its name says.
        texts = (_kernel_text(mount / controllers / one / file) for one in (group, *group.parents))
        limits += [int(text) for text in texts if text.isdecimal()]
    return min(limits)


def _kernel_text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except OSError:
        return ""


@contextmanager
def interrupts_held() -> Iterator[list[int]]:
    """Yield the signals that arrive in the block, and deliver them to their handlers after it.

    A second Ctrl-C does not wait. Other threads than the main one get no signals to hold.
    """
    heard: list[int] = []

    def hold(number: int, frame: object) -> None:
        if number == signal.SIGINT and number in heard:
            heard.remove(number)
            raise KeyboardInterrupt
        heard.append(number)

    is_main = threading.current_thread() is threading.main_thread()
    # A handler of None was set outside Python, and could not be put back.
    handlers = {
        number: handler
        for number in _SIGNALS
        if is_main and (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN)
    }
    try:
        for number in handlers:
            signal.signal(number, hold)
        yield heard
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for arrived in heard:
            signal.raise_signal(arrived)
