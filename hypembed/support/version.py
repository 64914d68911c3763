"""The package's version, apart so that any module and the build can read it."""

__version__ = "0.1.0"


def library_versions(*more: str) -> dict[str, str]:
    """The versions of hypembed, NumPy, SciPy and these libraries."""
    from importlib.metadata import version

    return {"hypembed": __version__} | {name: version(name) for name in ("numpy", "scipy", *more)}
