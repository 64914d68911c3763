"""What a worker does: unpack what the runs share, and make one run on one thread."""

import hashlib
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import cloudpickle
import scipy.linalg  # noqa: F401  # SciPy has a BLAS of its own; only a loaded one can be limited.
from threadpoolctl import ThreadpoolController

from hypembed.support.errors import HypembedWarning, InputError
from hypembed.support.version import __version__
from hypembed.sweeps.run_format import FinishedRun, encode_run

_unpacking = threading.Lock()
_messages: ContextVar[list[str]] = ContextVar("messages")


def pack(value: Any, what: str) -> bytes:
    """Unlike `pickle`, this sends the functions of a script by value."""
    try:
        return bytes(cloudpickle.dumps(value))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"cannot send {what} to a worker ({error}): keep open files, locks and the like out"
        ) from None


class SharedData:
    """The data that all runs share, such as the graph, pickled. Each worker unpickles it once."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.digest = hashlib.sha256(content).hexdigest()

    def shared(self) -> Any:
        with _unpacking:
            return self._unpacked

    @cached_property
    def _unpacked(self) -> Any:
        return pickle.loads(self.content)

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedData, (self.content,)

    def __sizeof__(self) -> int:
        """Dask reads this to estimate the cost of a transfer and a worker's memory."""
        return len(self.content)


@dataclass(frozen=True)
class Call:
    """One run to make: its place among the tasks, and the packed function and task."""

    position: int
    function: bytes
    task: bytes
    version: str = __version__

    def given_up(self, deaths: int) -> InputError:
        return InputError(
            f"{deaths} workers in turn died holding the task {pickle.loads(self.task)!r:.200}: "
            "if memory ran out, use fewer workers; to see a crash, run with one thread"
        )


def make_run(call: Call, data: SharedData) -> bytes:
    """Call the function on the task, and return the encoded run."""
    if call.version != __version__:
        raise InputError(
            f"a worker has hypembed {__version__}, and the caller has {call.version}: "
            "install one version on every machine"
        )
    try:
        function: Callable[[Any, Any], Any] = pickle.loads(call.function)
        shared = data.shared()
        task = pickle.loads(call.task)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"a worker cannot load the function or its data ({error}): "
            "install its module on every worker, or define it in the script that you run"
        ) from None
    with _SETTINGS.applied() as messages:
        outcome = function(shared, task)
    return encode_run(FinishedRun(outcome, list(dict.fromkeys(messages))))


def thread_pools() -> ThreadpoolController:
    """The loaded BLAS and OpenMP libraries.

    Finding them can take longer than a run, so it is done again only after an import.
    """
    return _find_thread_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _find_thread_pools(module_count: int) -> ThreadpoolController:
    return ThreadpoolController()


class _RunSettings:
    """One BLAS and OpenMP thread, and warnings collected run by run.

    OpenBLAS and the warnings module are set for a whole process, whose threads may each be in a
    run. So the old settings come back only when the last of those runs ends.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running = 0
        self._undo = ExitStack()

    @contextmanager
    def applied(self) -> Iterator[list[str]]:
        messages: list[str] = []
        with self._lock:
            limits = thread_pools().limit(limits=1)
            if not self._running:
                self._undo.enter_context(warnings.catch_warnings())
                warnings.simplefilter("always", HypembedWarning)
                warnings.showwarning = partial(_collect, warnings.showwarning)
            self._running += 1
        outer = _messages.set(messages)
        try:
            yield messages
        finally:
            _messages.reset(outer)
            with self._lock:
                self._running -= 1
                if not self._running:
                    self._undo.close()
                    limits.restore_original_limits()


def _collect(show: Callable[..., None], message: Warning | str, *details: Any) -> None:
    messages = _messages.get(None)
    if messages is not None and isinstance(message, HypembedWarning):
        messages.append(str(message))
    else:
        show(message, *details)


_SETTINGS = _RunSettings()
