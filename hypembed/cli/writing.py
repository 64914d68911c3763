"""What happens around every command, so that no command has to remember it.

A command marks each path that it writes with an `Output`, and its other paths are inputs, as is
every file that a reader opens with `read_bytes`. The outputs are checked before it starts, and put
in place together when it ends. What it prints follows them: see `held_stdout`.
"""

import functools
import inspect
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import Any

from hypembed.cli.options import GraphArgument
from hypembed.support.files import check_writable
from hypembed.support.transactions import written_together


class Output(Enum):
    """Marks a parameter as a path to write: `Annotated[Path, Option(...), Output.MODEL]`."""

    MODEL = auto()
    FIGURE = auto()
    REPORT = auto()
    TABLE = auto()
    CHECKPOINT = auto()
    FOLDER = auto()

    def check(self, path: Path) -> None:
        """Refuse a path that the writer would refuse, before any work is spent."""
        if self is Output.MODEL:
            from hypembed.storage.saving import check_model_path

            check_model_path(path)
        elif self is Output.FIGURE:
            from hypembed.report.figures import check_figure_path

            check_figure_path(path)
        elif self is Output.REPORT:
            from hypembed.report.page import check_report_path

            check_report_path(path)
        # A folder is checked as it is made, and each file in it as that is written.
        elif self is not Output.FOLDER:
            check_writable(path)


def outputs_of(command: Callable[..., None]) -> dict[str, Output]:
    """The parameters that are marked as outputs, by name."""
    return {
        name: mark
        for name, parameter in inspect.signature(command).parameters.items()
        for mark in getattr(parameter.annotation, "__metadata__", ())
        if isinstance(mark, Output)
    }


def with_safe_writes(command: Callable[..., None]) -> Callable[..., None]:
    outputs = outputs_of(command)
    parameters = inspect.signature(command).parameters.values()
    graphs = [one.name for one in parameters if one.annotation == GraphArgument]

    @functools.wraps(command)
    def safe(**values: Any) -> None:
        with written_together() as transaction:
            for name, value in values.items():
                if name in graphs or (isinstance(value, Path) and name not in outputs):
                    transaction.add_input(value)
            named = [name for name in outputs if values[name] is not None]
            for name in named:
                transaction.add_output(values[name])
            for name in named:
                outputs[name].check(values[name])
            command(**values)

    # Typer reads these, and from Python 3.14 `wraps` no longer copies any that were assigned.
    safe.__annotations__ = command.__annotations__
    return safe
