"""The command line. It parses, calls the library and prints; it computes nothing.

Commands import the library inside their functions, so that `--help` answers at once.
"""

import shlex
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated

import typer

from hypembed.cli import (
    bounds,
    certify,
    classify,
    compare,
    embed,
    gnn,
    graphs,
    is_a,
    models,
    predict,
    tree,
)
from hypembed.cli.flags import flags_of, with_flags
from hypembed.cli.help import Command, Commands
from hypembed.cli.options import with_option_groups
from hypembed.cli.output import forgiving_stderr, held_stdout, note, say
from hypembed.cli.writing import with_safe_writes
from hypembed.support.errors import DISK_FULL, InputError
from hypembed.support.machine import is_out_of_memory
from hypembed.support.version import __version__

app = typer.Typer(
    cls=Commands,
    help="Should this graph be embedded in flat or in hyperbolic space?\n\n"
    "Start with `hypembed compare GRAPH`, where GRAPH is a file or a built-in name such as karate. "
    "`hypembed COMMAND --help` lists a command's options.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Answer a question": [compare.compare, predict.predict, classify.classify, is_a.is_a],
    "Prepare a graph": [graphs.info, graphs.split],
    "Make a model": [embed.embed, embed.extend, tree.tree, models.import_],
    "Use a model": [models.evaluate, models.neighbors, models.plot, models.export],
    "Get a guarantee": [bounds.samples, bounds.crossover, bounds.bound, certify.certify, gnn.gnn],
}
for heading, commands in _COMMANDS.items():
    for command in commands:
        name = command.__name__.removesuffix("_").replace("_", "-")
        register = app.command(name, cls=Command, rich_help_panel=heading)
        register(with_safe_writes(with_option_groups(command)))


def _print_version(asked: bool) -> None:
    if asked:
        say(f"hypembed {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A mistake, or too little memory or disk, gives one message and status 1."""
    words = sys.argv[1:] if arguments is None else arguments
    with forgiving_stderr(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {_in_flags(message)}")
        try:
            with held_stdout():
                status = _run(words)
        except Exception as error:
            if (message := _message_for(error)) is None:
                raise
            note(f"error: {_in_flags(message)}")
            status = 1
    sys.exit(status)


def _in_flags(message: object) -> str:
    return with_flags(str(message), flags_of(app))


@cache
def _parser() -> Callable[..., object]:
    """Calling `app` would build every command's parser again for each command line."""
    return typer.main.get_command(app)


def _run(words: Sequence[str]) -> int | str | None:
    try:
        # A report repeats the line that made it.
        _parser()(args=words, prog_name="hypembed", obj=shlex.join(["hypembed", *words]))
    except SystemExit as ending:
        return ending.code
    return 0


def _message_for(error: Exception) -> str | None:
    """What to tell the user, or None if the error is a bug, whose traceback is then wanted."""
    if isinstance(error, InputError):
        return str(error)
    if is_out_of_memory(error):
        return "ran out of memory: use a smaller graph, fewer dimensions or fewer threads"
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return (
            f"cannot write a working file ({error.strerror}): make room, "
            "or point TMPDIR and NUMBA_CACHE_DIR to a disk that has some"
        )
    return None
