"""The command line. It parses, calls the library and prints; it computes nothing.

Commands import the library inside their functions, so that `--help` answers at once.
"""

import shlex
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from hypembed.cli import (
    bounds,
    certify,
    compare,
    embed,
    extend,
    gnn,
    graphs,
    importing,
    models,
    plot,
    tree,
)
from hypembed.cli.groups import with_option_groups
from hypembed.cli.output import note, say
from hypembed.support.errors import InputError
from hypembed.support.version import __version__

app = typer.Typer(
    help="Should this graph be embedded in flat or in hyperbolic space?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


for command in (
    graphs.info,
    graphs.split,
    embed.embed,
    extend.extend,
    models.evaluate,
    models.neighbors,
    plot.plot,
    models.export,
    importing.import_,
    compare.compare,
    tree.tree,
    bounds.bound,
    bounds.samples,
    bounds.crossover,
    certify.certify,
    gnn.gnn,
):
    app.command(command.__name__.removesuffix("_"))(with_option_groups(command))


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
    """Run one command. A user's mistake ends it with one message and exit status 1."""
    words = sys.argv[1:] if arguments is None else arguments
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        try:
            # A report repeats the line that made it.
            app(args=words, prog_name="hypembed", obj=shlex.join(["hypembed", *words]))
        except InputError as error:
            note(f"error: {error}")
            sys.exit(1)
