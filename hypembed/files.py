"""Writing a file so that it is either whole or untouched."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from hypembed.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse a path that cannot be written, so that no work is spent before finding out."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder; name a file")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {target}: the folder is read-only; choose another")


def check_outputs(outputs: Iterable[PathLike], *, inputs: Iterable[PathLike | None]) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    taken = {Path(path).resolve() for path in inputs if path is not None and os.path.isfile(path)}
    for path in outputs:
        check_writable(path)
        if Path(path).resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten: choose another")
        taken.add(Path(path).resolve())


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write, and move it onto `path` if the block ends well."""
    check_writable(path)
    target = Path(path).resolve()
    temporary = target.with_name(f".hypembed-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        temporary.unlink(missing_ok=True)
