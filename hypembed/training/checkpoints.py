"""Saving a run's state, and resuming from it. docs/notes/file-formats.md has the format."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hypembed.support.archives import DAMAGE, header_text, read_archive, write_archive
from hypembed.support.arrays import State
from hypembed.support.errors import InputError, check_finite, warn
from hypembed.support.files import PathLike, check_writable
from hypembed.support.machine import interrupts_held
from hypembed.support.transactions import written_at_once
from hypembed.training.options import CheckpointOptions
from hypembed.training.running import TrainingRun

_DEFAULT_SECONDS = 60.0
# These have a row for each stretch, check or thread of the saved run.
_VARIABLE_LENGTH = ("losses", "checks", "streams")
_OR_DELETE = "or delete it to start afresh"


class Saved(NamedTuple):
    """`identity` holds every option that affects the result. `start` names the kind of start.

    `suited` holds the options that `fit` chose in place of the general defaults.
    """

    identity: dict[str, Any]
    start: str
    progress: dict[str, Any]
    state: State
    suited: dict[str, Any]


class Checkpoint:
    """A run's file: `claim` it, `begin` the run, and wrap each step in `saving_after`.

    Attributes:
        saved: What the file held, until the run begins. None if there was no file.
        suited: The options that `fit` chose for this run, which the file keeps for resuming it.
    """

    def __init__(self, path: PathLike, seconds: float) -> None:
        self._path, self._seconds = Path(path), seconds
        self._written = time.monotonic()
        self.suited: dict[str, Any] = {}
        self.saved = self._read() if self._path.exists() else None

    def claim(self, identity: Mapping[str, Any], start: str) -> None:
        """Tie the file to this run. If it holds another run, refuse and say how they differ."""
        self._header: dict[str, Any] = {"kind": "checkpoint", "identity": identity, "start": start}
        self._header["suited"] = self.suited
        if self.saved is None:
            return
        if differences := _differences(self.saved.identity, json.loads(header_text(identity))):
            raise InputError(
                f"cannot resume from {self._path}: it was made with {'; '.join(differences)}. "
                f"Repeat that run exactly, name another checkpoint, {_OR_DELETE}"
            )

    def begin(self, run: TrainingRun) -> None:
        """Restore the saved run, or else save the new one, so that too small a disk shows now."""
        if self.saved is None:
            self._write(run)
            return
        progress, state = self.saved.progress, self.saved.state
        self.saved = None
        with self._resuming():
            _check_progress(progress, len(state["losses"]))
            # The arrays are as large as the model, so each is let go once it has served.
            own = run.state()
            checked = {name: _checked(name, state.pop(name), own.pop(name)) for name in list(own)}
            run.restore(progress, checked)

    @contextmanager
    def saving_after(self, run: TrainingRun) -> Iterator[None]:
        """Let a step end, whatever interrupts it, and then write the run if that is due."""
        with interrupts_held() as interrupts:
            yield
            if interrupts or run.finished or time.monotonic() - self._written >= self._seconds:
                try:
                    self._write(run)
                except InputError as error:
                    # A disk that has filled up is no reason to drop the work in memory.
                    warn(f"{error}; the checkpoint stays as it was last written")

    def _read(self) -> Saved:
        with self._resuming():
            header, state = read_archive(self._path)
            if header["kind"] != "checkpoint":
                raise InputError("it is a model, not a checkpoint: name another file")
            identity, suited = dict(header["identity"]), dict(header.get("suited", {}))
            return Saved(identity, header["start"], header["progress"], state, suited)

    def _write(self, run: TrainingRun) -> None:
        try:
            with written_at_once():
                write_archive(self._path, self._header | {"progress": run.progress()}, run.state())
        finally:
            self._written = time.monotonic()

    @contextmanager
    def _resuming(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"cannot resume from {self._path}: {error}") from None
        except OSError as error:
            raise InputError(f"cannot resume from {self._path}: {error.strerror}") from None
        except (*DAMAGE, IndexError, RuntimeError):
            raise InputError(
                f"{self._path} is not a whole hypembed checkpoint: name another file, {_OR_DELETE}"
            ) from None


def resolve_checkpoint(options: CheckpointOptions) -> Checkpoint | None:
    path, given = options.get("checkpoint"), options.get("checkpoint_seconds")
    if path is None:
        if given is not None:
            raise InputError("`checkpoint_seconds` needs a file to write: add `checkpoint`")
        return None
    seconds = _DEFAULT_SECONDS if given is None else check_finite("checkpoint_seconds", given)
    if seconds < 0:
        raise InputError(f"`checkpoint_seconds` must be at least 0, not {seconds:g}")
    check_writable(path)
    return Checkpoint(path, seconds)


def _differences(saved: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    # Many defaults follow from the graph, and would only bury the cause.
    if saved.get("graph_fingerprint") != wanted["graph_fingerprint"]:
        return ["another graph (its nodes, their order, its edges or its weights differ)"]
    pairs = {key: (saved.get(key), wanted.get(key)) for key in {**wanted, **saved}}
    return [_difference(key, was, now) for key, (was, now) in pairs.items() if was != now]


def _difference(key: str, saved: object, wanted: object) -> str:
    if key.endswith("_fingerprint"):
        thing = key.removesuffix("_fingerprint").replace("_", " ")
        if saved is None:
            return f"no {thing}"
        return f"another {thing}" if wanted else f"a {thing}"
    return f"{key} {saved}, not {wanted}"


def _check_progress(progress: Mapping[str, Any], done: int) -> None:
    count, cut = progress["stretches"], progress["cut"] or 0
    if not (isinstance(count, int) and isinstance(cut, int) and 0 <= cut <= done <= count):
        raise ValueError


def _checked(name: str, saved: Any, like: Any) -> Any:
    """A copy of a saved array, which is read-only, if it can stand in for the run's own."""
    first = 1 if name in _VARIABLE_LENGTH else 0
    fits = (saved.ndim, saved.shape[first:]) == (like.ndim, like.shape[first:])
    if not (fits and saved.dtype.kind == like.dtype.kind and np.isfinite(saved).all()):
        raise ValueError
    dtype = like.dtype
    del like
    return saved.astype(dtype)
