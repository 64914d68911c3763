"""The `compare` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from hypembed.cli.options import (
    GraphArgument,
    HeldOutOption,
    JsonOption,
    Posing,
    QuietOption,
    Reading,
    ThreadsOption,
)
from hypembed.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from hypembed.study.comparison import Comparison


def compare(
    graph: GraphArgument = "mammals",
    *,
    spaces: Annotated[
        str | None, Option(help="The spaces, joined by commas: E2,H2,E5,H5 by default.")
    ] = None,
    protocol: Annotated[
        str | None,
        Option(help="links (the default, if enough edges can be held out) or reconstruction."),
    ] = None,
    held_out: HeldOutOption = 0.1,
    seeds: Annotated[int, Option(help="How many seeds to run.")] = 5,
    seed: Annotated[int, Option(help="The first seed.")] = 0,
    epochs: Annotated[int | None, Option(help="Of each run.")] = None,
    threads: ThreadsOption = None,
    reading: Reading,
    posing: Posing,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train flat and hyperbolic embeddings of a graph, and say which does better."""
    from hypembed.study import comparison

    result = comparison.compare(
        reading.read(graph),
        comparison.DEFAULT_SPACES if spaces is None else spaces,
        protocol=protocol,
        held_out=held_out,
        seeds=seeds,
        seed=seed,
        epochs=epochs,
        threads=threads,
        progress=not quiet,
        **posing.options(),
    )
    if as_json:
        print_json(result.as_dict())
    else:
        _print_comparison(result)


def _print_comparison(result: "Comparison") -> None:
    say(f"Protocol: {result.protocol} ({result.reason}).")
    say(f"Seeds: {len(result.seeds)}. Epochs: {result.epochs:,}.")
    say("")
    print_table(
        ("space", "MAP", "deviation", "mean rank", "hits at 10", "AUC", "seconds"),
        [
            (
                row.space,
                f"{row.map:.3f}",
                None if row.map_deviation is None else f"{row.map_deviation:.3f}",
                f"{row.mean_rank:.2f}",
                f"{row.hits_at_10:.3f}",
                f"{row.auc:.3f}",
                f"{row.seconds:.1f}",
            )
            for row in result.results
        ],
    )
    say("")
    if len(result.results) == 1:
        say(f"Best: {result.best}, the only space tried.")
    elif len(result.seeds) == 1:
        say(f"Best: {result.best}, on one seed, which cannot tell a lead from luck.")
    elif len(result.tied) == 1:
        say(f"Best: {result.best}. Every other space scores significantly lower.")
    else:
        tied = ", ".join(result.tied)
        say(f"Best: {result.best}, the simplest of {tied}, which these seeds cannot tell apart.")
