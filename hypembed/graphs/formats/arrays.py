"""Binary files of arrays: Parquet, through pandas, and SciPy's sparse `.npz`."""

import io
from dataclasses import replace

from scipy import sparse

from hypembed.graphs.convert import from_matrix
from hypembed.graphs.edges import Edges
from hypembed.graphs.formats.libraries import check_claimed_nodes, parsing
from hypembed.graphs.options import ReadOptions


def read_parquet(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Columns are found as in an edge list. Names are text, as in every other file."""
    with parsing(name, "Parquet"):
        from pyarrow import BufferReader, parquet

        frame = parquet.ParquetFile(BufferReader(content)).read().to_pandas()
    from hypembed.graphs.tables.frames import from_frame

    edges = from_frame(frame, options, name)
    return replace(edges, names=list(map(str, edges.names)))


def read_sparse_archive(name: str, content: bytes, options: ReadOptions) -> Edges:
    """Nodes are named by row number, from 0."""
    with parsing(name, "a SciPy sparse matrix"):
        matrix = sparse.load_npz(io.BytesIO(content))
        check_claimed_nodes(name, max(matrix.shape), len(content))
        # SciPy's own conversions trust the indices.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        edges = from_matrix(matrix, options.two_sided)
    return replace(edges, names=list(map(str, edges.names)))
