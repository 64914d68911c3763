"""Checking paths, knowing files by their content, and writing one whole or not at all."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from hypembed.support.errors import InputError, write_error
from hypembed.support.transactions import temporary_beside, written_together

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse a path that cannot be written, so that no work is spent before finding out."""
    try:
        obstacle = _obstacle(Path(path))
    except OSError as error:
        obstacle = error.strerror
    if obstacle:
        raise InputError(f"cannot write {path}: {obstacle}")


def _obstacle(path: Path) -> str | None:
    if path.is_dir():
        return "it is a folder; name a file"
    # Moving a file onto either of these would succeed, and destroy it.
    if path.exists() and not path.is_file():
        return "it is a device or a pipe; name a file"
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only; choose another"
    folder = (path.resolve() if path.is_symlink() else path).parent
    if not folder.is_dir():
        return f"the folder {folder} does not exist"
    return None if os.access(folder, os.W_OK) else "the folder is read-only; choose another"


def digest_of(paths: Iterable[Path]) -> str:
    """A digest of the files' content, in the order of their paths."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def writable_folder(folder: PathLike) -> Path:
    """Make the folder if it is missing, and refuse one that takes no file."""
    path = Path(folder).expanduser().absolute()
    try:
        path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=path, buffering=0) as trial:
            trial.write(b"0")
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(
            f"cannot write in {folder} ({cause}): name a folder that can be written"
        ) from None
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` if the block ends well.

    Inside `written_together`, as every command is, the move waits for the end of that block.
    """
    check_writable(path)
    target = Path(path).resolve()
    temporary = temporary_beside(target)
    with written_together() as transaction:
        transaction.check_is_no_input(Path(path))
        try:
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            transaction.waiting[temporary] = target
        except OSError as error:
            raise write_error(path, error) from error
        finally:
            if temporary not in transaction.waiting:
                temporary.unlink(missing_ok=True)
