"""The command line. It parses, calls the library and prints; it computes nothing.

Commands import the library inside their functions, so that `--help` answers at once.
"""

import sys
import warnings
from collections.abc import Sequence

import typer

from hypembed.cli.output import note
from hypembed.errors import InputError

app = typer.Typer(
    help="Should this graph be embedded in flat or in hyperbolic space?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _options() -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A user's mistake ends it with one message and exit status 1."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        try:
            app(args=arguments, prog_name="hypembed")
        except InputError as error:
            note(f"error: {error}")
            sys.exit(1)
