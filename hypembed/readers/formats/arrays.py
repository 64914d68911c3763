"""Binary files of arrays: Parquet, through pandas, NumPy's `.npy` and SciPy's sparse `.npz`."""

import io
from dataclasses import replace

import numpy as np
from scipy import sparse

from hypembed.graphs.options import ReadOptions
from hypembed.readers.convert import from_matrix
from hypembed.readers.edges import Edges
from hypembed.readers.formats.libraries import check_claimed_nodes, parsing
from hypembed.readers.tables.grids import grid_of_array
from hypembed.readers.tables.matrices import matrix_edges
from hypembed.readers.tables.neighbors import nearest_in_sparse_matrix


def read_parquet(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Columns are found as in an edge list. Names are text, as in every other file."""
    with parsing(name, "Parquet"):
        from pyarrow import BufferReader, parquet

        frame = parquet.ParquetFile(BufferReader(content)).read().to_pandas()
    from hypembed.readers.tables.frames import from_frame

    edges = from_frame(frame, options, name)
    return replace(edges, names=list(map(str, edges.names)))


def read_array(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Nodes are named by row number, from 0."""
    with parsing(name, "a NumPy array"):
        array = np.load(io.BytesIO(content), allow_pickle=False)
    edges = matrix_edges(grid_of_array(array, name), options)
    return replace(edges, names=list(map(str, edges.names)))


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
            edges = from_matrix(matrix, options.two_sided)
    return replace(edges, names=list(map(str, edges.names)))
