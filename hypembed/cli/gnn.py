"""The `gnn` command."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hypembed.cli.options import JsonOption, QuietOption, Reading, ThreadsOption
from hypembed.cli.output import print_json, print_table, say
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError, check_choice

if TYPE_CHECKING:
    from hypembed.gnn import SGD, Adam, NodeData

_HEADLINE = {"test_accuracy": "test accuracy", "certified_error": "certified error"}
_MEASURED = {
    "loss_gap": "loss gap",
    "accuracy_gap": "accuracy gap",
    "gradient_gap": "gradient gap",
}
_PROVED = {
    "lipschitz": "L_F",
    "published_lipschitz": "printed L_F",
    "loss_gap_bound": "loss-gap bound",
}
_SMOOTH = {"smoothness": "P_F", "gradient_gap_bound": "gradient-gap bound"}


@dataclass(frozen=True)
class _DataFlags:
    """Where the data is, and how to read it."""

    root: Annotated[Path | None, Option(help="The folder of the Planetoid and OGB sets.")] = None
    features: Annotated[Path | None, Option(help="An edge list's node features.")] = None
    labels: Annotated[Path | None, Option(help="An edge list's node labels.")] = None
    weights: Annotated[str, Option(help="An edge list's: strength or ignore.")] = "strength"
    header: Annotated[bool | None, Option(help="Whether an edge list has column titles.")] = None
    encoding: Annotated[str | None, Option(help="The files' encoding, if it is not UTF-8.")] = None
    normalize: Annotated[
        str | None,
        Option(help="Scale each node's features: l1 (for blocks and Planetoid), l2 or none."),
    ] = None

    def read(self, dataset: str) -> "NodeData":
        from hypembed.gnn import load_data, read_data

        if self.features is None and self.labels is None:
            return load_data(dataset, root=self.root, normalize=self.normalize)
        if self.features is None or self.labels is None:
            raise InputError("an edge list needs both --features and --labels")
        reading = Reading(
            directed=True, weights=self.weights, header=self.header, encoding=self.encoding
        )
        return read_data(
            reading.read(dataset),
            self.features,
            self.labels,
            normalize=self.normalize or "none",
            weights=self.weights,
            encoding=self.encoding,
        )


@dataclass(frozen=True)
class _SplitFlags:
    """Which nodes train, certify and test."""

    split: Annotated[str, Option(help="random, or public for the data set's own.")] = "random"
    assume_uniform: Annotated[
        bool, Option("--assume-uniform", help="Declare the public split uniformly random.")
    ] = False
    fraction: Annotated[
        float | None, Option(help="The share of the labels that the learner gets: 0.3.")
    ] = None
    holdout: Annotated[
        float | None,
        Option(help="The share of those kept for the certificate: 0.25. 0 certifies by transfer."),
    ] = None

    def options(self, data: "NodeData") -> dict[str, Any]:
        """The keyword arguments of `compare`."""
        shares = _given(fraction=self.fraction, holdout=self.holdout)
        if check_choice("split", self.split, ("random", "public")) == "random":
            return shares
        if shares:
            raise InputError("--fraction and --holdout size a random split, not the public one")
        return {"split": data.given_split(uniform=self.assume_uniform)}


@dataclass(frozen=True)
class _OptimizerFlags:
    """The optimiser."""

    optimizer: Annotated[str, Option(help="adam, or sgd for the paper's Algorithm 1.")] = "adam"
    steps: Annotated[int, Option(help="How many steps it takes.")] = 300
    rate: Annotated[float | None, Option(help="Adam's learning rate: 0.001.")] = None
    batch_size: Annotated[int | None, Option(help="Nodes per step: 512, or 1 for sgd.")] = None

    def build(self) -> "Adam | SGD":
        from hypembed.gnn import SGD, Adam

        given = _given(steps=self.steps, rate=self.rate, batch_size=self.batch_size)
        if check_choice("optimizer", self.optimizer, ("adam", "sgd")) == "adam":
            return Adam(**given)
        if self.rate is not None:
            raise InputError("--rate is Adam's: Algorithm 1 fixes its own step sizes")
        return SGD(**given)


def _given(**options: object) -> dict[str, Any]:
    return {option: value for option, value in options.items() if value is not None}


def gnn(
    dataset: Annotated[
        str,
        Argument(
            metavar="DATASET",
            help="blocks (built in), cora, citeseer, pubmed, ogbn-arxiv, or an edge list.",
        ),
    ],
    *,
    data_flags: _DataFlags,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="gcn, gcnii, sgc, appnp, gprgnn or gat, joined by commas: by default all but "
            "gat. A colon gives a depth: gcn:6. Or mlp, gcn or hgcn in a space: hgcn/H8.",
        ),
    ] = None,
    hidden: Annotated[int, Option(help="The width of the hidden layers.")] = 64,
    power: Annotated[
        float | None, Option(help="Give the paper's models its modified ReLU, with q in (1, 2].")
    ] = None,
    seeds: Annotated[int, Option(help="How many splits and starts to average over.")] = 3,
    seed: Annotated[int, Option(help="The first seed.")] = 0,
    split_flags: _SplitFlags,
    optimizer_flags: _OptimizerFlags,
    delta: Annotated[float, Option(help="The chance that a guarantee may fail.")] = 0.05,
    device: Annotated[str, Option(help="cpu or cuda.")] = "cpu",
    threads: ThreadsOption = None,
    plot: Annotated[
        Path | None, Option(help="Draw the gaps to a PNG, SVG or PDF file."), Output.FIGURE
    ] = None,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare graph neural networks, and certify their test error."""
    from hypembed.gnn import comparison
    from hypembed.gnn.own_modules import resolved
    from hypembed.report.measured import plot_gaps

    names = ",".join(model or comparison.DEFAULT_MODELS).split(",")
    models = [resolved(name, hidden, power) for name in names]
    optimizer = optimizer_flags.build()
    data = data_flags.read(dataset)
    results = comparison.compare(
        data,
        models,
        seeds=seeds,
        seed=seed,
        optimizer=optimizer,
        delta=delta,
        device=device,
        threads=threads,
        progress=False if quiet else None,
        **split_flags.options(data),
    )
    report = {
        "dataset": dataset,
        "nodes": data.node_count,
        "classes": data.class_count,
        "split": results[0].trials[0].split.sizes,
        "seeds": seeds,
        "delta": delta,
        "results": [result.summary() for result in results],
    }
    if as_json:
        print_json(report)
    else:
        _print_report(report, smooth=power is not None)
    if plot is not None:
        plot_gaps(results, plot)


def _print_report(report: dict[str, Any], smooth: bool) -> None:
    say(
        "{dataset}: {nodes:,} nodes in {classes} classes; {train:,} train, {holdout:,} held out, "
        "{test:,} test; seeds averaged: {seeds}".format(**report, **report["split"])
    )
    summaries = report["results"]
    _print_tables(summaries, [_HEADLINE], _on_accuracy(summaries, report["delta"]))
    gaps = [_MEASURED, _PROVED, _SMOOTH] if smooth else [_MEASURED, _PROVED]
    _print_tables(summaries, gaps, _on_gaps(summaries))


def _print_tables(
    summaries: Sequence[dict[str, Any]], tables: Sequence[dict[str, str]], remarks: Sequence[str]
) -> None:
    for columns in tables:
        cells = [[_cell(each, key) for key in columns] for each in summaries]
        if any(map(any, cells)):
            say("")
            rows = [[each["model"], *row] for each, row in zip(summaries, cells, strict=True)]
            print_table(["model", *columns.values()], rows)
    if remarks:
        say("")
    for sentence in remarks:
        say(sentence)


def _cell(summary: dict[str, Any], key: str) -> str | None:
    mean, deviation = summary[key], summary["deviations"][key]
    if mean is None:
        return None
    if key not in _HEADLINE | _MEASURED or 0 < mean < 0.001:
        text = f"{mean:.3g}"
    else:
        text = f"{mean:.3f}" if deviation is None else f"{mean:.3f} +- {deviation:.3f}"
    return f"{text} (vacuous)" if key in summary["vacuous"] else text


def _on_accuracy(summaries: Sequence[dict[str, Any]], delta: float) -> list[str]:
    first, remarks = summaries[0], []
    if len(summaries) > 1:
        best = max(summaries, key=itemgetter("test_accuracy"))
        remarks.append(f"Highest mean test accuracy: {best['model']}.")
    if (kind := first["certificate"]) is None:
        return [*remarks, f"Left blank: {first['reasons']['certified_error']}."]
    remarks.append(
        f"Except with probability {delta:g}, a run's test error is at most "
        f"its own certified error ({kind})."
    )
    # Certificates by transfer all hold if their seed's clusters do, so a seed counts once.
    events = len(first["trials"]) * (len(summaries) if kind == "holdout" else 1)
    if events > 1:
        remarks.append(f"To certify the means, or the best run, divide --delta by {events}.")
    if any("certified_error" in each["vacuous"] for each in summaries):
        remarks.append(
            "A certificate is marked vacuous if, on any seed, it is no better than always "
            f"guessing the commonest class, which errs by {first['majority_error']:.3f}."
        )
    return remarks


def _on_gaps(summaries: Sequence[dict[str, Any]]) -> list[str]:
    remarks = []
    if len(summaries) > 1:
        closest = min(summaries, key=itemgetter("loss_gap"))
        # A model that has learnt nothing has no gap, so the gap alone would mislead.
        remarks.append(
            f"Smallest mean loss gap: {closest['model']}, at test accuracy "
            f"{closest['test_accuracy']:.3f}."
        )
    reasons = (each["reasons"].get("loss_gap_bound") for each in summaries)
    remarks += [f"No gap bound: {reason}." for reason in dict.fromkeys(reasons) if reason]
    if any({*each["vacuous"]} & {*_PROVED, *_SMOOTH} for each in summaries):
        remarks.append("A vacuous bound is true, but no better than a trivial one.")
    return remarks
