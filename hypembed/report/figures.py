"""Making and saving matplotlib figures, with no pyplot and no global state."""

import io
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, check_writable, replacing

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


def save_figure(figure: Figure, path: PathLike, *, palette: bool = False) -> None:
    """Write the figure in the format that the suffix names.

    With `palette`, a PNG keeps to 256 colours, which makes a crowded one a third of the size.
    """
    check_figure_path(path)
    kind = Path(path).suffix[1:].lower()
    # Drawn in memory, since matplotlib turns a failed write of a PDF into an error of its own.
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=_DOTS_PER_INCH)
    with replacing(path) as temporary:
        if palette and kind == "png":
            reduced = Image.open(content).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
            reduced.save(temporary, dpi=(_DOTS_PER_INCH, _DOTS_PER_INCH), optimize=True)
        else:
            temporary.write_bytes(content.getbuffer())
