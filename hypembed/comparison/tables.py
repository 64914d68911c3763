"""A comparison's scores as a file for a spreadsheet or a paper. Labels stay text in each."""

import csv
import io
import re
from pathlib import Path
from typing import Any, TypeAlias

from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, replacing
from hypembed.support.names import kept_as_text

Rows: TypeAlias = list[dict[str, Any]]

_TITLES = {"map": "MAP", "auc": "AUC", "mean_rank": "mean rank", "hits_at_10": "hits at 10"}
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # At the start of a row, these would be read as options of the line break before it.
    | {"[": "{[}", "*": "{*}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def check_table_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"cannot tell a table's format from {path}: end it in .csv, .md or .tex")


def write_table(rows: Rows, path: PathLike) -> None:
    check_table_path(path)
    text = _FORMATS[Path(path).suffix.lower()](rows)
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def rounded(value: float | None) -> str | None:
    return None if value is None else f"{value:.{3 if value < 10 else 1}f}"


def _as_csv(rows: Rows) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"model": kept_as_text(row["model"])} for row in rows)
    return text.getvalue()


def _as_markdown(rows: Rows) -> str:
    header, *body = (
        [re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", cell) for cell in line] for line in _cells(rows)
    )
    alignment = ["---", "---", *["--:"] * (len(header) - 2)]
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, alignment, *body])


def _as_latex(rows: Rows) -> str:
    header, *body = (
        " & ".join(cell.translate(_LATEX_ESCAPES) for cell in line) + r" \\"
        for line in _cells(rows)
    )
    opening = r"\begin{tabular}{ll" + "r" * (len(rows[0]) - 2) + "}"
    return "\n".join([opening, r"\hline", header, r"\hline", *body, r"\hline", "\\end{tabular}\n"])


def _cells(rows: Rows) -> list[list[str]]:
    """The header and the rows for a reader: rounded, and with each cell on one line."""

    def cell(value: object) -> str:
        shown = rounded(value) if isinstance(value, float) else value
        return "" if shown is None else " ".join(str(shown).split())

    header = [_TITLES.get(key, key.replace("map after", "MAP after")) for key in rows[0]]
    return [header, *([cell(value) for value in row.values()] for row in rows)]


_FORMATS = {".csv": _as_csv, ".md": _as_markdown, ".tex": _as_latex}
