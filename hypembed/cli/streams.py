"""Standard output and error, made unable to end a command before its files are written."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TextIO, cast

from hypembed.support.errors import write_error


class _Stream(io.TextIOBase):
    """Stands in for a standard stream, which may be missing, broken or short of characters."""

    def __init__(self, target: TextIO | None) -> None:
        self._target = target
        self.failure: OSError | None = None

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return getattr(self._target, "encoding", None) or "utf-8"

    def isatty(self) -> bool:
        return self._target is not None and self._target.isatty()

    def write(self, text: str) -> int:
        spelt = str.encode(text, self.encoding, "backslashreplace").decode(self.encoding)
        if self._target is not None:
            try:
                self._target.write(spelt)
                self._target.flush()
            except OSError as error:
                # Python would try the unwritten text again at exit, and report that too.
                with suppress(OSError):
                    self._target.close()
                self._target, self.failure = None, error
        return len(text)


class _HeldStream(_Stream):
    def __init__(self, target: TextIO | None) -> None:
        super().__init__(target)
        self._held = io.StringIO()

    def write(self, text: str) -> int:
        return self._held.write(text)

    def release(self) -> None:
        super().write(self._held.getvalue())


@contextmanager
def forgiving_stderr() -> Iterator[None]:
    """Drop the notes and progress bars that standard error no longer takes."""
    with redirect_stderr(cast(TextIO, _Stream(sys.stderr))):
        yield


@contextmanager
def held_stdout() -> Iterator[None]:
    """Print the block's results when it ends, even if it then failed to write a file.

    A reader that has left, as `head` does, wanted no more, so that is no error.
    """
    stream = _HeldStream(sys.stdout)
    try:
        with redirect_stdout(cast(TextIO, stream)):
            yield
    finally:
        stream.release()
    if stream.failure is not None and not isinstance(stream.failure, BrokenPipeError):
        raise write_error("to standard output", stream.failure)
