"""The CUDA kernel, and how it is compiled. Importing this loads numba's CUDA target.

It has a folder of its own so that editing it does not recompile the CPU's kernels.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

from numba import cuda

from hypembed.kernels.compiling import Function, cached


def device_function(function: Function) -> Function:
    """A part of a kernel. Unlike an `inlined` one, it may use `cuda` in the simulator too."""
    return cast(Function, cuda.jit(device=True)(function))


@cache
def device_kernel(function: Callable[..., None], types: tuple[Any, ...]) -> Any:
    """An entry point for the current card, which is launched as `kernel[blocks, threads](...)`.

    A launch does not check its arguments against these types, which would double its cost.
    """
    return cached(function, partial(cuda.jit, types))
