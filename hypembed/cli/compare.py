"""The `compare` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from hypembed.cli.options import (
    GraphArgument,
    HeldOutOption,
    JsonOption,
    ProblemFlags,
    QuietOption,
    Reading,
)
from hypembed.cli.output import print_json, print_table, say
from hypembed.cli.writing import Output

if TYPE_CHECKING:
    from hypembed.study.findings import Comparison, Scores

_RANKING_COLUMNS = {"mean rank": "mean_rank", "hits at 10": "hits_at_10", "AUC": "auc"}


def compare(
    context: Context,
    graph: GraphArgument = "mammals",
    *,
    spaces: Annotated[
        str | None, Option(help="The spaces, joined by commas: E2,H2,E5,H5 by default.")
    ] = None,
    dimension: Annotated[
        int | None, Option(help="Search the product signatures of this total dimension.")
    ] = None,
    protocol: Annotated[
        str | None,
        Option(
            help="links, samples or reconstruction. By default links, or if it cannot, samples."
        ),
    ] = None,
    thorough: Annotated[
        bool, Option("--thorough", help="Spend about ten times as long, for a surer verdict.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write an HTML report."), Output.REPORT
    ] = None,
    held_out: HeldOutOption = 0.1,
    validation: Annotated[
        str | None, Option(metavar="FILE", help="Your own edges to tune on.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Your own edges to test on, beside those of GRAPH.")
    ] = None,
    splits: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write each seed's data there."), Output.FOLDER
    ] = None,
    seeds: Annotated[
        int | None,
        Option(help="How many seeds: 5, or 10 if thorough, and a few more past four spaces."),
    ] = None,
    seed: Annotated[int, Option(help="The first seed.")] = 0,
    epochs: Annotated[int | None, Option(help="Of each run.")] = None,
    rate: Annotated[float | None, Option(help="A learning rate, in place of tuning it.")] = None,
    threads: Annotated[int | None, Option(help="How many runs go at once: one a core.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Send the runs to this Dask scheduler.")
    ] = None,
    store: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Keep finished runs there, and resume from them."),
        Output.FOLDER,
    ] = None,
    reading: Reading,
    problem_flags: ProblemFlags,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say which geometry suits a graph, how sure that is, and how much data it needs."""
    from hypembed.study import comparison

    edges = reading.read(graph)
    alike = reading.as_trained(edges.record, links=True)
    result = comparison.compare(
        edges,
        spaces,
        dimension=dimension,
        protocol=protocol,
        thorough=thorough,
        held_out=held_out,
        validation=None if validation is None else alike.read(validation),
        test=None if test is None else alike.read(test),
        splits=splits,
        seeds=seeds,
        seed=seed,
        epochs=epochs,
        rate=rate,
        threads=threads,
        cluster=cluster,
        store=store,
        progress=not quiet,
        **problem_flags.options(),
    )
    # The result is printed even if the report then cannot be written.
    if as_json:
        print_json(result.as_dict())
    else:
        _print_comparison(result)
    if report is not None:
        from hypembed.report.page import write_report

        write_report(result, report, command=context.obj, title=Path(graph).name)
        if not as_json:
            say(f"The report is in {report}.")


def _print_comparison(result: "Comparison") -> None:
    from hypembed.study.metrics import METRICS

    say(f"Protocol: {result.protocol}. {result.reason}")
    say(f"Signs: {result.signs}")
    say("")
    columns = _RANKING_COLUMNS if result.metric == "map" else {}
    rows = [(row.space, *_figures(row, columns), _interval(row.behind)) for row in result.results]
    rows += [
        (f"{row.baseline} baseline", *_figures(row, columns), None) for row in result.baselines
    ]
    title = METRICS[result.metric].title
    print_table(("space", title, "deviation", *columns, "behind the top"), rows)
    say("")
    best = next(row for row in result.results if row.space == result.best)
    trained = result.models[best.space].settings
    say(
        f"Tuned: the first seed's {best.space} took {best.tuned[0]}, for {trained['epochs']:,} "
        f"epochs of the {trained['loss']} loss."
    )
    say(f"Guarantee: {result.guarantee}")
    say(f"Data: {result.data_needed}")
    say("")
    say(f"Verdict: {result.verdict}")


def _figures(row: "Scores", columns: dict[str, str]) -> list[str | None]:
    values = [row.score, row.deviation, *(getattr(row, key) for key in columns.values())]
    return [None if value is None else f"{value:.{3 if value < 10 else 1}f}" for value in values]


def _interval(ends: tuple[float, float] | None) -> str | None:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends and any(ends) else None
