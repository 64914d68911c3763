"""The files that hypembed stores: NumPy archives with a JSON header, and no pickle."""

import io
import json
import math
import os
import struct
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, replacing
from hypembed.support.stored_rows import StoredRows, block_checksums

FORMAT_VERSION = 3
"""Every file is written in this version, and all earlier ones are read."""
DAMAGE = (ValueError, KeyError, TypeError, OverflowError, RecursionError)
"""What reading raises on a file that is damaged, or is not ours."""

_BYTES_WORTH_LEAVING = 2**25
# The fixed part of a zip entry's own header, which ends with the lengths of the two other parts.
_LOCAL_HEADER = struct.Struct("<26x2H")

# What `zipfile` and NumPy raise on bytes that make no sense. An offset before the start of the
# file is an OSError, and a flag that asks for a password is a RuntimeError.
_NONSENSE = (
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    struct.error,
    zipfile.BadZipFile,
)


def write_archive(
    path: PathLike,
    fields: Mapping[str, Any],
    arrays: Mapping[str, Any],
    by_blocks: Collection[str] = (),
) -> None:
    """Write the arrays under a header of these fields, whole or not at all.

    A matrix that is named in `by_blocks` is read back as `StoredRows`, if it is large.
    """
    large = [name for name in by_blocks if arrays[name].nbytes >= _BYTES_WORTH_LEAVING]
    if large:
        fields = {**fields, "blocks": {name: block_checksums(arrays[name]) for name in large}}
    text = header_text({"format": "hypembed", "version": FORMAT_VERSION, **fields})
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)


def header_text(fields: Mapping[str, Any]) -> str:
    try:
        return json.dumps(fields, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot save the settings ({error}): keep them to plain JSON") from None


def read_archive(path: PathLike) -> tuple[dict[str, Any], dict[str, Any]]:
    """An archive's header and its other arrays."""
    with open(path, "rb") as file, _opened(file) as (archive, entries):
        header = json.loads(_array(archive.read(entries.pop("header"))).tobytes())
        if header["format"] != "hypembed":
            raise ValueError("the header names another format")
        if header["version"] > FORMAT_VERSION:
            raise InputError(
                f"its format version is {header['version']}, and this hypembed reads up to "
                f"{FORMAT_VERSION}: upgrade hypembed"
            )
        # Windows has no `pread`, and could not replace a file that is kept open.
        blocks = dict(header.get("blocks", {})) if hasattr(os, "pread") else {}
        return header, {
            name: _stored(file, entry, blocks[name])
            if name in blocks
            else _array(archive.read(entry))
            for name, entry in entries.items()
        }


def read_arrays(file: BinaryIO) -> dict[str, NDArray[Any]]:
    """Every array of an uncompressed `.npz`, read-only. Anything else raises `ValueError`."""
    with _opened(file) as (archive, entries):
        return {name: _array(archive.read(entry)) for name, entry in entries.items()}


@contextmanager
def _opened(file: BinaryIO) -> Iterator[tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]]:
    """The archive, and its entries by the names of their arrays.

    `np.load` allocates whatever size an entry claims, and skips the checksum of one that claims
    too little. Here the memory follows the file's true size, and every checksum is checked.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
                raise ValueError("an entry is compressed")
            if sum(entry.compress_size for entry in entries) > file.seek(0, os.SEEK_END):
                raise ValueError("the entries claim more bytes than the file has")
            yield archive, {entry.filename.removesuffix(".npy"): entry for entry in entries}
    except _NONSENSE as error:
        raise ValueError(str(error)) from error


def _stored(file: BinaryIO, entry: zipfile.ZipInfo, blocks: Mapping[str, Any]) -> StoredRows:
    file.seek(entry.header_offset)
    start = file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
    # The numbers end the entry. What comes before them only repeats their shape and type.
    size = math.prod(map(int, blocks["shape"])) * np.dtype(blocks["dtype"]).itemsize
    if size > entry.compress_size:
        raise ValueError("a matrix claims more bytes than its entry has")
    return StoredRows(file, start + entry.compress_size - size, **blocks)


def _array(data: bytes) -> NDArray[Any]:
    stream = io.BytesIO(data)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError("an array has an unknown layout")
    shape, by_column, kind = np.lib.format.read_array_header_1_0(stream)
    # This refuses Python objects, and a shape that the bytes do not fill exactly.
    values = np.frombuffer(data, kind, offset=stream.tell())
    return values.reshape(shape, order="F" if by_column else "C")
