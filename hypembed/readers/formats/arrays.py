"""Files of arrays: Parquet, NumPy's `.npy`, SciPy's sparse `.npz` and Matrix Market."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hypembed.readers.base import Edges, Question, Reading, ReadOptions
from hypembed.readers.convert import check_adjacency, from_entries, from_matrix, two_sided_entries
from hypembed.readers.formats.parsing import check_claimed_nodes, parsing
from hypembed.readers.tables.features import nearest_in_sparse_matrix
from hypembed.readers.tables.grids import grid_of_array
from hypembed.readers.tables.matrices import matrix_edges
from hypembed.readers.tables.text import line_error
from hypembed.support.errors import InputError


def read_parquet(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Columns are found as in an edge list. Names are text, as in every other file."""
    from pyarrow import BufferReader, parquet

    if not content.endswith(b"PAR1") and content.startswith(b"PAR1"):
        raise InputError(f"{name} is a Parquet file that is cut short: get the whole file")
    with parsing(name, "Parquet"):
        table = parquet.ParquetFile(BufferReader(content)).read()
        # Whole numbers beside a null would otherwise be rounded to floats.
        frame = table.to_pandas(integer_object_nulls=True)
    from hypembed.readers.tables.frames import from_frame

    edges = from_frame(frame, options, name)
    return replace(edges, names=list(map(str, edges.names)))


def read_array(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Nodes are named by row number, from 0."""
    with parsing(name, "a NumPy array"):
        array = np.load(io.BytesIO(content), allow_pickle=False)
    edges = array_edges(array, options, name)
    return replace(edges, names=list(map(str, edges.names)))


def array_edges(array: NDArray[Any], options: ReadOptions, name: str = "the array") -> Edges:
    """An array holds an edge a row, or one a column as PyG's `edge_index` does, or a matrix."""
    if not _lists_edges(array, options, name):
        return matrix_edges(grid_of_array(array, name), options)
    from hypembed.readers.tables.frames import from_pairs

    return from_pairs(array.T if len(array) == 2 < array.shape[1] else array, options, name)


def _lists_edges(array: NDArray[Any], options: ReadOptions, name: str) -> bool:
    if array.ndim != 2 or not array.size or options.by_neighbors:
        return False
    if options.format in ("edge-list", "matrix", "distances") or options.columns:
        return options.format not in ("matrix", "distances")
    height, width = array.shape
    if height == width and array.dtype.kind in "biuf":
        return False
    if array.dtype.kind not in "biuf":
        return array.dtype.kind in "OUST"
    ends = array if height == 2 else array[:, :2]
    if (height != 2 and width not in (2, 3)) or ends.max() <= 1 or (ends % 1 != 0).any():
        return False
    if options.two_sided:
        raise Question(
            f"{name} could list edges, or be a matrix whose rows and columns are the two sides",
            Reading("it lists edges", format="edge-list"),
            Reading("it is a matrix", format="matrix"),
        )
    return True


def read_sparse_archive(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Nodes are named by row number, from 0."""
    with parsing(name, "a SciPy sparse matrix"):
        matrix = sparse.load_npz(io.BytesIO(content))
        check_claimed_nodes(name, max(matrix.shape), len(content))
        # SciPy's own conversions trust the indices.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        if options.by_neighbors:
            edges = nearest_in_sparse_matrix(matrix, options)
        else:
            edges = from_matrix(matrix, options)
    return replace(edges, names=list(map(str, edges.names)))


def read_matrix_market(name: str, text: str, options: ReadOptions) -> Edges:
    """Nodes are named by row number as the file counts, from 1."""
    from scipy.io import mminfo, mmread

    content = f"{text.strip()}\n".encode()
    with parsing(name, "Matrix Market"):
        rows, columns, count, layout, field, _ = mminfo(io.BytesIO(content))
        # SciPy sets memory aside for whatever the size line claims.
        check_adjacency((rows, columns), field == "complex", options.two_sided)
        check_claimed_nodes(name, max(rows, columns), len(content))
        if (count if layout == "coordinate" else rows * (columns - 1) // 2) > content.count(b"\n"):
            raise InputError(
                f"{name} has fewer lines than the entries that it claims: mend its size line, "
                "or get the whole file"
            )
        _check_entries(name, content, field)
        # SciPy refuses a plus sign before a number.
        unsigned = io.BytesIO(re.sub(rb"(?<=\s)\+(?=[\d.])", b"", content))
        entries = sparse.coo_array(mmread(unsigned, spmatrix=False))
    names = [str(row) for row in range(1, max(rows, columns) + 1)]
    if options.two_sided:
        return two_sided_entries(entries, names[:rows], names[:columns])
    return replace(from_entries(entries), names=names)


def _check_entries(name: str, content: bytes, field: str) -> None:
    """SciPy reads a number up to its first strange character, so 2,5 and 2-1 would become 2."""
    number = (
        r"[+-]?\d++" if field == "integer" else r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
    )
    sound = re.match(rf"(?:\s*+%.*\n)*+(?:\s*+{number}(?=\s))*+\s*+(\S*)".encode(), content)
    if sound and sound[1]:
        line = content.count(b"\n", 0, sound.start(1)) + 1
        problem = f"{sound[1][:60].decode('latin-1')!r} has no place among {field} entries"
        raise line_error(name, line, f"{problem}: write plain numbers between spaces")
