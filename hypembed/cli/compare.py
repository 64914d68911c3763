"""The `compare` command."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Context, Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    NodeFlags,
    ProblemFlags,
    QuietOption,
    Reading,
)
from hypembed.cli.output import print_json, print_table, say
from hypembed.cli.training import save_model
from hypembed.cli.writing import Output
from hypembed.support.options import without_none

if TYPE_CHECKING:
    from hypembed.comparison.findings import Comparison, Scores
    from hypembed.comparison.protocols.choice import ProtocolName

_RANKING_COLUMNS = {"mean rank": "mean_rank", "hits at 10": "hits_at_10", "AUC": "auc"}
_OPPOSITES = {"directed": "--undirected", "labelled": "--not-labelled"}


def compare(
    context: Context,
    graph: GraphArgument = "mammals",
    *,
    spaces: Annotated[
        str | None,
        Option(
            help="The models, joined by commas: E2,H2,E1+pop,E5,H5,E4+pop,H4+pop by default, "
            "with the blend, the inner product and larger sizes unless tuning drops them. E is "
            "flat space, H hyperbolic, S a sphere and I an inner product, and +pop adds a learnt "
            "popularity for each node. tree and blend are models too. With "
            "features, the default is networks such as mlp/E16, gcn/H16 and hgcn/H16."
        ),
    ] = None,
    dimension: Annotated[
        int | None, Option(help="Compare E, H, S and their products of this total dimension.")
    ] = None,
    protocol: Annotated[
        str | None,
        Option(
            help="The test: links (can hidden links be found?), classes (hidden labels?), "
            "future (the links that came next?), "
            "parents (a term's missing parent?), samples (links, from noisy samples?), "
            "distortion (hidden distances?) or reconstruction (the known links?). By default it "
            "suits the graph."
        ),
    ] = None,
    thorough: Annotated[
        bool, Option("--thorough", help="Take far longer, for a surer verdict and larger models.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write an HTML report."), Output.REPORT
    ] = None,
    table: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the scores to a .csv, .md or .tex."),
        Output.TABLE,
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Train the winner on all the data, and save it there."),
        Output.MODEL,
    ] = None,
    held_out: Annotated[
        float | None,
        Option(help="The share to test on: 0.1 of the edges, or 0.2 of the labelled nodes."),
    ] = None,
    validation: Annotated[
        str | None, Option(metavar="FILE", help="Your own edges to tune on.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Your own edges to test on, beside those of GRAPH.")
    ] = None,
    splits: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Write each seed's or cut-off's data there."),
        Output.FOLDER,
    ] = None,
    seeds: Annotated[
        int | None,
        Option(
            help="How many seeds, or cut-offs in time: 5, or 10 if thorough, and a few more past "
            "four spaces."
        ),
    ] = None,
    seed: Annotated[int, Option(help="The first seed.")] = 0,
    epochs: Annotated[int | None, Option(help="The epochs of an embedding's run.")] = None,
    steps: Annotated[
        int | None, Option(help="The most steps of a network's run: by default any --epochs.")
    ] = None,
    rate: Annotated[float | None, Option(help="A learning rate, in place of tuning it.")] = None,
    tuning_runs: Annotated[
        int | None, Option(help="How many short runs tune each model. 0 keeps the defaults.")
    ] = None,
    curves: Annotated[
        int | None,
        Option(
            help="How many seeds draw every model's learning curve. By default only "
            "the best gets one."
        ),
    ] = None,
    device: Annotated[
        str | None, Option(help="Where networks train: cpu, or a torch device such as cuda.")
    ] = None,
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
    nodes: NodeFlags,
    reading: Reading,
    problem_flags: ProblemFlags,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say which model suits a graph.

    It also says whether that model beats a simple rule, whether curvature or popularity explains
    its lead, and how sure that is. With --features or --labels, it first says what the graph, the
    features and curvature each add. It measures Gromov's delta too, as a sign of the graph's shape.

    The loss, rates, pull and radius are tuned, unless you give them. Most tests take 10 negatives.
    """
    from hypembed.comparison import comparing
    from hypembed.comparison.tables import check_table_path

    if table is not None:
        check_table_path(table)
    edges = reading.read(graph, nodes)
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
        steps=steps,
        rate=rate,
        tuning_runs=tuning_runs,
        curves=curves,
        device=device,
        threads=threads,
        cluster=cluster,
        store=store,
        progress=False if quiet else None,
        **problem_flags.options(),
    )
    # The result is printed even if a file then cannot be written.
    if as_json:
        print_json(result.as_dict())
    else:
        _print_comparison(result)
    if out is not None:
        save_model(result.refit(), out)
    if table is not None:
        result.write_table(table)
    if report is not None:
        from hypembed.report.page import write_report

        write_report(result, report, command=context.obj, title=Path(graph).name)
    if as_json:
        return
    files = {"The report": report, "The table": table, f"The winner, {result.winner},": out}
    for what, path in files.items():
        if path is not None:
            say(f"{what} is in {path}.")
    if result.beats_guessing is False or _has_nothing_to_classify(result):
        return
    source = [graph, *_flags_of(nodes), *_flags_of(reading)]
    purpose, words = _next_step(result, source, out, own_split=test is not None)
    say(f"Next, {purpose}:")
    say(f"  {shlex.join(['hypembed', *words])}")


def _has_nothing_to_classify(result: "Comparison") -> bool:
    from hypembed.graphs.labels import UNLABELLED

    classes = result.graph.attributes.classes
    return result.protocol == "classes" and classes is not None and UNLABELLED not in classes


def _next_step(
    result: "Comparison", source: list[str], saved: Path | None, *, own_split: bool
) -> tuple[str, list[str]]:
    """What to do next, and the words of the command that does it."""
    if result.protocol == "classes":
        # Every label had a part in choosing the winner, so none is left to certify that one.
        purpose = "label the other nodes, by a model that is chosen anew so that it is certified"
        return purpose, ["classify", *source]
    if result.protocol == "distortion":
        return _next_for_distances(result, source, saved)
    # With a split of the user's own, a saved model has also seen edges that GRAPH lacks.
    return _next_for_links(result, source, None if own_split else saved)


def _next_for_links(
    result: "Comparison", source: list[str], saved: Path | None
) -> tuple[str, list[str]]:
    from hypembed.graphs.hierarchy import says_hierarchy

    purpose = f"list the likeliest {'next' if result.cut_offs else 'missing'} links"
    model = result.winner
    if saved is not None:
        model = str(saved)
    elif any(row.space == model and row.tuned for row in result.results):
        purpose += f", by {model} with its default settings (--out FILE keeps the tuned ones)"
    words = ["predict", *source, "--model", model]
    if result.protocol == "parents":
        words.append("--hierarchy")
    elif says_hierarchy(result.graph):
        # By default, `predict` would look for its missing parents, which was not tested.
        words.append("--no-hierarchy")
    return purpose, words


def _next_for_distances(
    result: "Comparison", source: list[str], saved: Path | None
) -> tuple[str, list[str]]:
    has_points = any(row.space == result.winner and row.dimension for row in result.results)
    if saved is not None and has_points:
        table = saved.with_name(f"{saved.stem}-points.tsv")
        return "write the coordinates to a table", ["export", str(saved), str(table)]
    alone = ["--protocol", "distortion", "--spaces", result.best, "--seeds", "1"]
    purpose = f"tune {result.best} alone, train it on all the distances and save it"
    return purpose, ["compare", *source, *alone, "--out", f"{result.best}.npz"]


def _flags_of(group: Reading | NodeFlags) -> list[str]:
    """The options that the user gave, as words of a command line."""
    words = []
    for name, value in without_none(asdict(group)).items():
        flag = name.replace("_", "-")
        if value is False:
            words.append(_OPPOSITES.get(name, f"--no-{flag}"))
        else:
            words += [f"--{flag}"] if value is True else [f"--{flag}", str(value)]
    return words


def _print_comparison(result: "Comparison") -> None:
    say(f"Verdict: {result.verdict}")
    say("")
    if result.gains:
        _print_gains(result)
        say("")
    _print_scores(result)
    say("")
    say(f"The test: {result.reason}")
    say(f"Guarantee: {result.guarantee}")
    say(f"Data: {result.data_needed}")
    tuned = next(row for row in result.results if row.space == result.best).tuned
    if tuned:
        trained = result.models[result.best].settings
        unfaded = ", and no fading" if result.cut_offs and tuned[0].memory is None else ""
        how = "the defaults gave" if result.settings.get("tuning_runs") == 0 else "tuning chose"
        chosen = f"For {result.first_round}'s {result.best}, {how} {tuned[0]}{unfaded}."
        if tuned[0].steps is None:
            chosen += f" It trained for {trained['epochs']:,} epochs on the {trained['loss']} loss."
        say(f"Settings: {chosen}")
    say(f"Shape: {result.signs}")
    for hint in result.hints:
        say(f"Hint: {hint}")


def _print_gains(result: "Comparison") -> None:
    from hypembed.comparison.tables import rounded

    rows = [
        (
            name,
            gain.answer,
            f"{gain.best} {rounded(gain.score)}",
            f"{gain.rival} {rounded(gain.rival_score)}",
            _interval(gain.lead),
        )
        for name, gain in result.gains.items()
    ]
    print_table(("ingredient", "adds?", "best with it", "best without", "lead"), rows)


def _print_scores(result: "Comparison") -> None:
    from hypembed.comparison.findings import METRICS
    from hypembed.comparison.sentences import dropped_in_words

    metric = METRICS[result.metric]
    seeds = result.settings["seeds"]
    columns = _RANKING_COLUMNS if result.results[0].map is not None else {}
    rows = [
        (row.space, row.dimension or None, *_figures(row, columns), _interval(row.behind))
        for row in metric.ranked(result.results)
    ]
    rule = next(row for row in result.baselines if row.baseline == result.strongest_baseline)
    rows.append((f"best rule: {rule.baseline}", None, *_figures(rule, columns), None))
    print_table(("model", "numbers a node", metric.title, "±", *columns, "behind the top"), rows)
    say("")
    say(metric.definition)
    if seeds > 1 and result.cut_offs:
        say(
            f"Scores are means over {seeds} cut-offs, ± one standard deviation. The range for how "
            "far a model is behind the top would have 95% confidence if they were independent."
        )
    elif seeds > 1:
        say(
            f"Scores are means over {seeds} seeds, ± one standard deviation. With 95% confidence, "
            "each model is behind the top by an amount in the range shown."
            + ("" if result.settings["thorough"] else " That leaves out the luck of tuning.")
        )
    if result.dropped:
        say(f"Dropped: {dropped_in_words(result.dropped, metric)}")
    tried = len(result.baselines)
    others = f" It is the best of {tried}, which --json and --report list." if tried > 1 else ""
    say(f"The rule is {rule.title}, which {rule.meaning}.{others}")


def _figures(row: "Scores", columns: dict[str, str]) -> list[str | None]:
    from hypembed.comparison.tables import rounded

    values = [row.score, row.deviation, *(getattr(row, key) for key in columns.values())]
    return list(map(rounded, values))


def _interval(ends: tuple[float, float] | None) -> str | None:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends and any(ends) else None
