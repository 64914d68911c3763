"""What this machine has: cores and memory."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

from hypembed.errors import InputError, check_count

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_MOST_THREADS = 1024
_cancelled: ContextVar[threading.Event] = ContextVar("cancelled")


def check_threads(threads: int | None) -> int:
    """Return `threads`, or by default the number of cores that this process may use."""
    if threads is not None:
        return check_count("threads", threads, most=_MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    """Refuse more than the machine's whole memory, on systems that tell how much that is."""
    if not hasattr(os, "sysconf"):
        return
    present = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed_bytes > present:
        raise InputError(
            f"this needs about {needed_bytes / 1e9:,.3g} GB of memory, "
            f"and the machine has {present / 1e9:,.3g} GB: {remedy}"
        )
