"""The text of a file or of standard input, which may be compressed, within limits on size."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import PurePosixPath
from typing import Any

from hypembed.support.errors import InputError
from hypembed.support.files import PathLike
from hypembed.support.machine import check_memory

STANDARD_INPUT = "-"
MOST_BYTES = 8_000_000_000
MOST_EXPANSION = 500

_BYTES_AT_ANY_EXPANSION = 100_000_000
_BYTES_AT_A_TIME = 2**22
_COPIES_HELD = 3
_UNREADABLE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def source_name(source: PathLike) -> str:
    return "standard input" if source == STANDARD_INPUT else os.fspath(source)


def read_text(source: PathLike, encoding: str | None = None) -> str:
    """The whole text, with plain line ends and no byte-order mark.

    A caller that has no option for the encoding passes none, and the text must then be UTF-8.
    """
    name = source_name(source)
    remedy = "save it as UTF-8" + ", or pass --encoding, such as cp1252 or utf-16" * bool(encoding)
    encoding = encoding or "utf-8"
    try:
        with io.TextIOWrapper(_read_bytes(source, name), encoding) as file:
            text = file.read()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}: name one such as cp1252") from None
    except UnicodeError:
        raise InputError(f"{name} is not {encoding.upper()} text: {remedy}") from None
    if "\0" in text:
        raise InputError(f"{name} is not {encoding.upper()} text, as it holds zero bytes: {remedy}")
    return text.replace("\ufeff", "")


def _read_bytes(source: PathLike, name: str) -> io.BytesIO:
    try:
        piped = source == STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if piped else open(source, "rb") as file:
            _check_size(name, 0 if piped else os.path.getsize(source))
            content = _copy(file, name)
        return _unpacked(content, name)
    except FileNotFoundError:
        raise InputError(f"there is no file {name}: check the path") from None
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name} ({cause}): name a whole, readable file") from None


def _unpacked(content: io.BytesIO, name: str) -> io.BytesIO:
    # Standard input has no suffix, so the first bytes name the compression.
    openers: dict[bytes, Callable[[io.BytesIO], Any]] = {
        rb"\x1f\x8b": gzip.open,
        rb"BZh\d1AY": bz2.open,
        rb"\xfd7zXZ": lzma.open,
        rb"PK\x03\x04": lambda archive: _only_member(zipfile.ZipFile(archive), name),
    }
    packed = content.getvalue()
    for mark, opener in openers.items():
        if re.match(mark, packed):
            with opener(content) as file:
                return _copy(file, name, packed_size=len(packed))
    return content


def _only_member(archive: zipfile.ZipFile, name: str) -> Any:
    if "xl/workbook.xml" in archive.namelist():
        raise InputError(f"{name} is a spreadsheet: save its sheet as CSV")
    # Archives made on macOS carry a hidden file beside each real one.
    members = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not PurePosixPath(member).name.startswith(".")
    ]
    if len(members) != 1:
        raise InputError(
            f"{name} holds {len(members):,} files, {members[:4]}: unpack it and name one of them"
        )
    return archive.open(members[0])


def _copy(file: Any, name: str, packed_size: int = MOST_BYTES) -> io.BytesIO:
    content = io.BytesIO()
    while content.write(file.read(_BYTES_AT_A_TIME)):
        _check_size(name, content.tell())
        if content.tell() > max(_BYTES_AT_ANY_EXPANSION, MOST_EXPANSION * packed_size):
            raise InputError(
                f"{name} unpacks to more than {MOST_EXPANSION} times its size: "
                "if it is what you meant, unpack it first"
            )
    content.seek(0)
    return content


def _check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} holds more than {MOST_BYTES / 1e9:g} GB: read a part of it")
    check_memory(_COPIES_HELD * size, f"read a part of {name}")
