"""A progress bar on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


class Advance(Protocol):
    def __call__(self, amount: int, note: str = "") -> None: ...


def announce(sentence: str, shown: bool | None) -> None:
    """Say something about work to come, wherever a bar would be shown."""
    console = Console(stderr=True)
    if console.is_terminal if shown is None else shown:
        console.print(sentence, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress_bar(title: str, total: int, shown: bool | None) -> Iterator[Advance]:
    """Yield a function that advances the bar. If `shown` is None, only a terminal gets one."""
    console = Console(stderr=True)
    if not (console.is_terminal if shown is None else shown):
        yield lambda amount, note="": None
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[note]}", markup=False),
    )
    with Progress(*columns, console=console, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda amount, note="": bar.update(task, advance=amount, note=note)
