"""Writing several files so that all or none replace the older ones, and none an input."""

import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO, TypeAlias

from hypembed.support.errors import InputError, write_error
from hypembed.support.machine import interrupts_held

Input: TypeAlias = str | os.PathLike[str] | TextIO

_LONGEST_FILE_NAME = 255  # In bytes.
_current: ContextVar["Transaction | None"] = ContextVar("transaction", default=None)


@dataclass
class Transaction:
    """Finished files that wait under temporary names, and the inputs that they must not replace.

    An input is known by its inode, so that no link, spelling or redirection hides it.
    """

    inputs: list[os.stat_result] = field(default_factory=list)
    outputs: list[Path] = field(default_factory=list)
    waiting: dict[Path, Path] = field(default_factory=dict)

    def add_input(self, file: Input) -> None:
        # A missing input is reported later, by its reader.
        with suppress(OSError, ValueError):
            place = file if isinstance(file, str | os.PathLike) else file.fileno()
            self.inputs.append(os.stat(place))
        for output in self.outputs:
            self.check_is_no_input(output)

    def add_output(self, path: Path) -> None:
        """Refuse now what would be refused when the file is written."""
        self.check_is_no_input(path)
        if os.path.realpath(path) in map(os.path.realpath, self.outputs):
            raise InputError(f"{path} is named twice, and would be overwritten: choose another")
        self.outputs.append(path)

    def check_is_no_input(self, path: Path) -> None:
        if os.path.exists(path) and any(os.path.samestat(path.stat(), one) for one in self.inputs):
            raise InputError(
                f"{path} is named twice: it is also an input, and would be overwritten. "
                "Write somewhere else"
            )

    def commit(self) -> None:
        """Move every waiting file into place. If one move fails, undo the others.

        One file is replaced in one step. Several cannot be, so all the older files leave before
        any new one comes. A kill then leaves some of the names empty, but never a mixed set.
        """
        older: list[Path] = []
        with interrupts_held():
            with ExitStack() as undo:
                try:
                    several = len(self.waiting) > 1
                    for target in self.waiting.values():
                        if several and target.exists():
                            older.append(target.replace(_older_name(target)))
                            undo.callback(older[-1].replace, target)
                    for temporary, target in self.waiting.items():
                        undo.callback(temporary.replace(target).unlink, missing_ok=True)
                except OSError as error:
                    raise write_error(target, error) from error
                undo.pop_all()
            for file in older:
                file.unlink()


def _older_name(target: Path) -> Path:
    """A name in plain view, since after a kill this is the only copy: train.older-1a2b3c.tsv."""
    stem, dot, suffixes = target.name.partition(".")
    name = f"{stem}.older-{secrets.token_hex(3)}{dot}{suffixes}"
    if len(os.fsencode(name)) > _LONGEST_FILE_NAME:
        name = f"older-{secrets.token_hex(3)}-{name[: _LONGEST_FILE_NAME // 8]}{target.suffix}"
    return target.with_name(name)


def temporary_beside(target: Path) -> Path:
    return target.with_name(f".hypembed-{secrets.token_hex(6)}{target.suffix}")


def written_together() -> AbstractContextManager[Transaction]:
    """Hold back the files that the block writes until it, and any block around it, ends well."""
    outer = _current.get()
    return written_at_once() if outer is None else nullcontext(outer)


@contextmanager
def written_at_once() -> Iterator[Transaction]:
    """Put the block's files in place at its end, whatever happens to a block around it.

    This is for work that must outlive a later failure: a checkpoint, or a trained model.
    """
    outer = _current.get()
    transaction = Transaction([] if outer is None else outer.inputs)
    token = _current.set(transaction)
    try:
        yield transaction
        transaction.commit()
    finally:
        _current.reset(token)
        for temporary in transaction.waiting:
            temporary.unlink(missing_ok=True)


def protect_input(file: Input) -> None:
    """Refuse any write of the running command to this path, or to the file behind this stream."""
    if (transaction := _current.get()) is not None:
        transaction.add_input(file)
