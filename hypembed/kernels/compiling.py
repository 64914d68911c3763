"""How the kernel is compiled, and cached on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from hypembed.support.errors import InputError
from hypembed.support.files import digest_of

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered, but infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    # Nothing here allocates, and counting references to shared arrays makes threads contend.
    "_nrt": False,
}


def inlined(function: Function) -> Function:
    """Compile a part of a kernel into its callers.

    Only compiled code may call it: leaving out the wrappers for Python saves a third of the time.
    """
    no_wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **no_wrappers, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """An entry point for the CPU."""
    return cast(Function, cached(function, numba.njit(cache=True, **_OPTIONS)))


def cached(function: Function, compiler: Callable[[Function], Any]) -> Any:
    """Compile an entry point once, with a numba decorator that keeps the machine code on disk.

    numba notices an edit to the entry point's own file, but not to the parts inlined from others.
    It names a cache after the function, so that name gets a digest of its folder and of this one.
    """
    folders = {Path(file).parent for file in (function.__code__.co_filename, __file__)}
    digest = digest_of(file for folder in folders for file in folder.glob("*.py"))
    function.__qualname__ = f"{function.__name__}_{digest[:16]}"
    try:
        return compiler(function)
    except RuntimeError:
        raise InputError(
            "there is nowhere to keep compiled code: set NUMBA_CACHE_DIR to a writable folder"
        ) from None
