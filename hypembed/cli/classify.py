"""The `classify` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    NodeFlags,
    QuietOption,
    Reading,
    SeedOption,
    ThreadsOption,
)
from hypembed.cli.output import print_json, print_table, say
from hypembed.cli.writing import Output

if TYPE_CHECKING:
    from hypembed.classification.results import Classification

_MOST_ROWS_PRINTED = 20


def classify(
    graph: GraphArgument,
    *,
    nodes: NodeFlags,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The model to train, such as smoothed, label_propagation, gcn/H16 or E16. By "
            "default a few are tried on validation labels.",
        ),
    ] = None,
    coverage: Annotated[
        float | None,
        Option(help="Give each node a set of classes. This share, such as 0.9, hold the true one."),
    ] = None,
    error: Annotated[
        float | None,
        Option(
            help="Mark some nodes as sure. At most this share of them, such as 0.05, are wrong."
        ),
    ] = None,
    delta: Annotated[float, Option(help="The chance that a guarantee fails.")] = 0.05,
    out: Annotated[
        Path | None, Option(help="Write the nodes to this .csv or .tsv."), Output.TABLE
    ] = None,
    reading: Reading,
    seed: SeedOption = 0,
    threads: ThreadsOption = None,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Give each unlabelled node a class, with a certified error.

    --labels gives the known classes. The guarantees need the labelled nodes to be a random sample
    of all nodes. Where the data show that they are not, the classes come with none.
    """
    import hypembed
    from hypembed.prediction.tables import check_table_path

    if out is not None:
        check_table_path(out)
    result = hypembed.classify(
        reading.read(graph, nodes),
        model=model,
        coverage=coverage,
        error=error,
        delta=delta,
        seed=seed,
        threads=threads,
        progress=False if quiet else None,
    )
    written = False
    try:
        if out is not None:
            result.write(out)
            written = True
    finally:
        # If the file cannot be written, every node is printed in its place.
        if as_json:
            print_json(result.as_dict())
        else:
            _print_classification(result, whole=not written)


def _print_classification(result: "Classification", *, whole: bool) -> None:
    shown = result.nodes if whole else result.nodes[:_MOST_ROWS_PRINTED]
    texts: dict[str, list[Any]] = {
        "name": [str(node.name) for node in shown],
        "class": [str(node.class_name) for node in shown],
    }
    if shown[0].set is not None:
        texts["set"] = ["{" + ", ".join(map(str, node.set or ())) + "}" for node in shown]
    columns = texts | {"probability": [node.probability for node in shown]}
    if shown[0].sure is not None:
        columns["sure"] = [node.sure for node in shown]
    print_table(list(columns), zip(*columns.values(), strict=True), labels=len(texts))
    print()
    if len(shown) < len(result.nodes):
        say(f"These are the first {len(shown)} of the {len(result.nodes):,} nodes.")
    for sentence in result.sentences():
        say(sentence)
