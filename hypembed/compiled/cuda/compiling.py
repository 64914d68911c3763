"""How the CUDA kernels are compiled. Importing this loads numba's CUDA target."""

from typing import Any, cast

from numba import cuda

from hypembed.compiled.compiling import Function


def device_function(function: Function) -> Function:
    """A part of a kernel. Unlike an `inlined` one, it may use `cuda` in the simulator too."""
    return cast(Function, cuda.jit(device=True)(function))


def device_kernel(function: Function) -> Any:
    """An entry point, which is launched as `kernel[blocks, threads](...)`."""
    return cuda.jit(function)
