"""Reading a NumPy archive that may be damaged, or may not be ours."""

import io
import os
import struct
import zipfile
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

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


def read_arrays(file: BinaryIO) -> dict[str, NDArray[Any]]:
    """Every array of an uncompressed `.npz`, read-only. Anything else raises `ValueError`.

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
            return {
                entry.filename.removesuffix(".npy"): _array(archive.read(entry))
                for entry in entries
            }
    except _NONSENSE as error:
        raise ValueError(str(error)) from error


def _array(data: bytes) -> NDArray[Any]:
    stream = io.BytesIO(data)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError("an array has an unknown layout")
    shape, by_column, kind = np.lib.format.read_array_header_1_0(stream)
    # This refuses Python objects, and a shape that the bytes do not fill exactly.
    values = np.frombuffer(data, kind, offset=stream.tell())
    return values.reshape(shape, order="F" if by_column else "C")
