"""The `compare` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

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
    from hypembed.comparison.findings import Comparison, Scores
    from hypembed.comparison.protocols.choice import ProtocolName

_RANKING_COLUMNS = {"mean rank": "mean_rank", "hits at 10": "hits_at_10", "AUC": "auc"}


def compare(
    context: Context,
    graph: GraphArgument = "mammals",
    *,
    spaces: Annotated[
        str | None,
        Option(
            help="The models, joined by commas: E2,H2,E1+pop,E5,H5,E4+pop by default. E is flat "
            "space, H hyperbolic and S a sphere, and +pop adds a learnt popularity for each node. "
            "tree and blend are models too."
        ),
    ] = None,
    dimension: Annotated[
        int | None, Option(help="Compare E, H, S and their products of this total dimension.")
    ] = None,
    protocol: Annotated[
        str | None,
        Option(
            help="The test: links (can hidden links be found?), parents (a term's missing "
            "parent?), samples (links, from noisy samples?), distortion (hidden distances?) or "
            "reconstruction (the known links?). By default it suits the graph."
        ),
    ] = None,
    thorough: Annotated[
        bool, Option("--thorough", help="Take far longer, for a surer verdict and larger models.")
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
    epochs: Annotated[int | None, Option(help="The epochs of each run.")] = None,
    rate: Annotated[float | None, Option(help="A learning rate, in place of tuning it.")] = None,
    threads: Annotated[
        int | None, Option(help="How many runs go at once: by default one a core.")
    ] = None,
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
    """Say which model suits a graph.

    It also says whether that model beats a simple rule, whether curvature or popularity explains
    its lead, and how sure that is.
    """
    from hypembed.comparison import comparing

    edges = reading.read(graph)
    alike = reading.as_trained(edges.record, links=True)
    result = comparing.compare(
        edges,
        spaces,
        dimension=dimension,
        protocol=cast("ProtocolName | None", protocol),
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
    say(f"Verdict: {result.verdict}")
    say("")
    _print_scores(result)
    say("")
    say(f"The test: {result.reason}")
    say(f"Guarantee: {result.guarantee}")
    say(f"Data: {result.data_needed}")
    for tuned in next(row for row in result.results if row.space == result.best).tuned[:1]:
        trained = result.models[result.best].settings
        say(
            f"Settings: For the first seed's {result.best}, tuning chose {tuned}. It trained for "
            f"{trained['epochs']:,} epochs on the {trained['loss']} loss."
        )
    say(f"Shape: {result.signs}")
    for hint in result.hints:
        say(f"Hint: {hint}")


def _print_scores(result: "Comparison") -> None:
    from hypembed.comparison.findings import METRICS

    metric, seeds = METRICS[result.metric], result.settings["seeds"]
    columns = _RANKING_COLUMNS if result.results[0].map is not None else {}
    rows = [
        (row.space, row.dimension, *_figures(row, columns), _interval(row.behind))
        for row in sorted(result.results, key=lambda row: -metric.merit(row.score))
    ]
    rule = next(row for row in result.baselines if row.baseline == result.strongest_baseline)
    rows.append((f"best rule: {rule.baseline}", None, *_figures(rule, columns), None))
    print_table(("model", "numbers a node", metric.title, "±", *columns, "behind the top"), rows)
    say("")
    say(metric.definition)
    if seeds > 1:
        say(
            f"Scores are means over {seeds} seeds, ± one standard deviation. With 95% confidence, "
            "each model is behind the top by an amount in the range shown."
        )
    tried = len(result.baselines)
    others = f" It is the best of {tried}, which --json and --report list." * (tried > 1)
    say(f"The rule is {rule.title}, which {rule.meaning}.{others}")


def _figures(row: "Scores", columns: dict[str, str]) -> list[str | None]:
    values = [row.score, row.deviation, *(getattr(row, key) for key in columns.values())]
    return [None if value is None else f"{value:.{3 if value < 10 else 1}f}" for value in values]


def _interval(ends: tuple[float, float] | None) -> str | None:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends and any(ends) else None
