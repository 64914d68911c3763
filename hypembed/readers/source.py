"""The content of a file or of standard input, which may be compressed, within limits on size."""

import io
import os
import sys
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import repeat
from pathlib import PurePosixPath
from typing import IO

from xopen import xopen

from hypembed.support.errors import InputError
from hypembed.support.files import PathLike
from hypembed.support.machine import check_memory
from hypembed.support.transactions import protect_input

STANDARD_INPUT = "-"
MOST_BYTES = 8_000_000_000
MOST_EXPANSION = 500

_BYTES_AT_ANY_EXPANSION = 100_000_000
_BYTES_PER_BLOCK = 2**22
_COPIES_HELD = 2


def source_name(source: PathLike) -> str:
    return "standard input" if source == STANDARD_INPUT else os.fspath(source)


def read_text(source: PathLike, encoding: str | None = None) -> str:
    return decoded(source_name(source), read_bytes(source), encoding)


def read_bytes(source: PathLike) -> bytes:
    """The content, unpacked if it is compressed or is an archive of one file."""
    name, piped = source_name(source), source == STANDARD_INPUT
    protect_input(sys.stdin if piped else source)
    with _reading(name):
        with nullcontext(sys.stdin.buffer) if piped else open(source, "rb") as file:
            _check_size(name, 0 if piped else os.path.getsize(source))
            packed = _read(file, name)
        # Given no file name, xopen goes by the content. Browsers unpack files and keep the suffix.
        with xopen(io.BytesIO(packed), "rb", threads=0) as file:
            content = packed if isinstance(file, io.BytesIO) else _read(file, name, len(packed))
    members = archive_members(name, content)
    return read_member(name, content, members[0]) if len(members) == 1 else content


def decoded(name: str, content: bytes, encoding: str | None = None) -> str:
    return "".join(decoded_lines(name, content, encoding, repeat(-1)))


def decoded_lines(
    name: str, content: bytes, encoding: str | None, sizes: Iterable[int]
) -> Iterator[str]:
    """Runs of whole lines of about these sizes, with plain line ends and no byte-order mark.

    A caller that has no option for the encoding passes none, and the text must then be UTF-8.
    """
    if members := archive_members(name, content):
        if "xl/workbook.xml" in members:
            raise InputError(f"{name} is a spreadsheet: save its sheet as CSV")
        raise InputError(
            f"{name} holds {len(members):,} files, {members[:4]}: unpack it and name one of them"
        )
    remedy = "save it as UTF-8"
    if encoding:
        remedy += ", or pass `encoding`, such as cp1252 or utf-16"
    encoding = encoding or "utf-8"
    try:
        file = io.TextIOWrapper(io.BytesIO(content), encoding)
        for size in sizes:
            if not (text := file.read(size) + file.readline()):
                return
            if "\0" in text:
                fault = f"is not {encoding.upper()} text, as it holds zero bytes"
                raise InputError(f"{name} {fault}: {remedy}")
            yield text.replace("\ufeff", "")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}: name one such as cp1252") from None
    except UnicodeError:
        raise InputError(f"{name} is not {encoding.upper()} text: {remedy}") from None


def archive_members(name: str, content: bytes) -> list[str]:
    """The paths of the files in a zip or tar archive. Other content has none."""
    paths: list[str] = []
    with _reading(name):
        if content.startswith(b"PK\x03\x04"):
            paths = zipfile.ZipFile(io.BytesIO(content)).namelist()
        elif content.startswith((b"ustar\0", b"ustar  \0"), 257):
            paths = [one.name for one in tarfile.TarFile(fileobj=io.BytesIO(content)) if one.size]
    # Archives made on macOS carry a hidden file beside each real one.
    return [one for one in paths if one[-1:] != "/" and PurePosixPath(one).name[:1] != "."]


def read_member(name: str, content: bytes, path: str) -> bytes:
    """One of the `archive_members`."""
    with _reading(name):
        if content.startswith(b"PK\x03\x04"):
            return _read(zipfile.ZipFile(io.BytesIO(content)).open(path), name, len(content))
        file = tarfile.TarFile(fileobj=io.BytesIO(content)).extractfile(path)
        return b"" if file is None else _read(file, name, len(content))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError(f"there is no file {name}: check the path") from None
    except Exception as error:  # Each compression library has errors of its own.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name} ({cause}): name a whole, readable file") from None


def _read(file: IO[bytes], name: str, packed_size: int = MOST_BYTES) -> bytes:
    content = io.BytesIO()
    while content.write(file.read(_BYTES_PER_BLOCK)):
        _check_size(name, content.tell())
        if content.tell() > max(_BYTES_AT_ANY_EXPANSION, MOST_EXPANSION * packed_size):
            raise InputError(
                f"{name} unpacks to more than {MOST_EXPANSION} times its size: "
                "if it is what you meant, unpack it first"
            )
    return content.getvalue()


def _check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} holds more than {MOST_BYTES / 1e9:g} GB: read a part of it")
    check_memory(_COPIES_HELD * size, f"read a part of {name}")
