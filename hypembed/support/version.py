"""The package's version, apart so that any module and the build can read it."""

from functools import cache

__version__ = "0.2.0"


def library_versions(*more: str) -> dict[str, str]:
    """The versions of hypembed, NumPy, SciPy and these libraries."""
    return {"hypembed": __version__} | {name: _version(name) for name in ("numpy", "scipy", *more)}


@cache
def _version(library: str) -> str:
    """Each look-up parses the library's whole description, which is a quarter of a short run."""
    from importlib.metadata import version

    return version(library)
