"""A large matrix that stays in its file until its rows are asked for.

It is not memory-mapped. A map gives other numbers without warning if the file is overwritten in
place, and kills the process if it is cut short. Here each block is checked whenever it is read.
"""

import os
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from hypembed.support.arrays import Integers, Points, spans
from hypembed.support.errors import InputError

_BYTES_PER_BLOCK = 2**20


def block_checksums(matrix: Points) -> dict[str, Any]:
    """What a file's header must hold for the matrix to be read as `StoredRows`."""
    rows = max(1, _BYTES_PER_BLOCK // matrix[0].nbytes)
    checksums = [zlib.crc32(matrix[span].data) for span in spans(len(matrix), rows)]
    return {"shape": matrix.shape, "dtype": matrix.dtype.str, "rows": rows, "crc32": checksums}


class StoredRows:
    """The rows that start at `offset`. It keeps the file open, so a rename over it does no harm.

    Attributes:
        check: Sees each block that is read, with its place, and may refuse it.
    """

    def __init__(
        self,
        file: BinaryIO,
        offset: int,
        *,
        shape: Sequence[int],
        dtype: str,
        rows: int,
        crc32: Sequence[int],
    ) -> None:
        (count, width), self.dtype = shape, np.dtype(dtype)
        if self.dtype.kind != "f" or min(count, width, rows) < 1 or len(crc32) != -(-count // rows):
            raise ValueError("the checksums do not cover a matrix of floats")
        self.shape, self._row_bytes = (count, width), width * self.dtype.itemsize
        self._path, self._offset, self._rows, self._checksums = file.name, offset, rows, crc32
        self.check: Callable[[slice, Points], None] = lambda span, block: None
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Integers) -> Points:
        numbers, places = np.divmod(np.arange(len(self))[rows], self._rows)
        found = np.empty((*rows.shape, self.shape[1]), self.dtype)
        for number in np.unique(numbers).tolist():
            found[numbers == number] = self._block(number)[1][places[numbers == number]]
        return found

    def blocks(self) -> Iterator[tuple[slice, Points]]:
        return map(self._block, range(len(self._checksums)))

    def read(self) -> Points:
        """The whole matrix, read-only."""
        matrix = np.empty(self.shape, self.dtype)
        for span, block in self.blocks():
            matrix[span] = block
        matrix.flags.writeable = False
        return matrix

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process cannot use this one's open file.
        return np.asarray, (self.read(),)

    def _block(self, number: int) -> tuple[slice, Points]:
        span = slice(number * self._rows, min((number + 1) * self._rows, len(self)))
        size = (span.stop - span.start) * self._row_bytes
        try:
            data = os.pread(self._descriptor, size, self._offset + span.start * self._row_bytes)
        except OSError as error:
            raise InputError(
                f"cannot read {self._path} ({error.strerror}): load it again"
            ) from None
        if len(data) != size or zlib.crc32(data) != self._checksums[number]:
            raise InputError(
                f"{self._path} is damaged, or was overwritten while it was open: load a whole copy"
            )
        block = np.frombuffer(data, self.dtype).reshape(-1, self.shape[1])
        self.check(span, block)
        return span, block
