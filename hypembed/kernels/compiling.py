"""How the kernel is compiled, and cached on disk."""

from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from hypembed.support.errors import warn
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
    return cast(Function, cached(function, partial(numba.njit, **_OPTIONS)))


def cached(function: Function, compiler: Callable[..., Any]) -> Any:
    """Compile an entry point once, with a numba decorator that can keep the machine code on disk.

    numba notices an edit to the entry point's own file, but not to the parts inlined from others,
    nor to the constants that they import. It names a cache after the function, so that name gets
    a digest of those constants, of its folder and of this one.
    """
    folders = {Path(file).parent for file in (function.__code__.co_filename, __file__)}
    sources = digest_of(file for folder in folders for file in folder.glob("*.py"))
    digest = sha256(repr((sources, *_constants(function, set()))).encode()).hexdigest()
    function.__qualname__ = f"{function.__name__}_{digest[:16]}"
    try:
        return compiler(cache=True)(function)
    except RuntimeError as error:
        if "cannot cache" not in str(error):
            raise
    warn(
        "there is nowhere to keep compiled code, so every run compiles it again: set "
        "NUMBA_CACHE_DIR to a writable folder"
    )
    return compiler(cache=False)(function)


def _constants(function: Any, seen: set[Any]) -> Iterator[float]:
    """The global numbers that a function and its compiled parts read, which numba freezes."""
    seen.add(function)
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int | float):
            yield value
        elif getattr(value, "py_func", function) not in seen:
            yield from _constants(value.py_func, seen)
