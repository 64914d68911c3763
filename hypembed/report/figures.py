"""Making and saving matplotlib figures, with no pyplot and no global state."""

from pathlib import Path

from matplotlib.figure import Figure

from hypembed.errors import InputError
from hypembed.files import PathLike, check_writable, replacing

_SUFFIXES = (".png", ".svg", ".pdf")
_DOTS_PER_INCH = 150


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def check_figure_path(path: PathLike) -> None:
    """Refuse a path that `save_figure` would refuse, before any work is spent on the figure."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"cannot draw to {path}: end its name in one of {', '.join(_SUFFIXES)}")
    check_writable(path)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write the figure in the format that the suffix names."""
    check_figure_path(path)
    with replacing(path) as temporary:
        figure.savefig(temporary, format=Path(path).suffix[1:].lower(), dpi=_DOTS_PER_INCH)
