"""The minimum spanning forest of a sparse matrix."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree  # noqa: TID251


def minimum_forest(costs: "sparse.csr_array[np.float64]") -> "sparse.csr_array[np.float64]":
    """SciPy before 1.17.1 refuses 64-bit indices, and no graph within the limits needs them."""
    narrow = (costs.data, costs.indices.astype(np.int32), costs.indptr.astype(np.int32))
    return sparse.csr_array(minimum_spanning_tree(sparse.csr_array(narrow, shape=costs.shape)))
