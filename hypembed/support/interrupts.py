"""Making Ctrl-C, and a scheduler's request to stop, wait for a point where a run can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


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
