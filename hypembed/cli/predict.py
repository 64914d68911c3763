"""The `predict` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    QuietOption,
    Reading,
    SeedOption,
    ThreadsOption,
)
from hypembed.cli.output import note, print_json, print_table, say
from hypembed.cli.training import save_model
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError

if TYPE_CHECKING:
    from hypembed.graphs import Graph
    from hypembed.prediction.results import Prediction

_MOST_ROWS_PRINTED = 20


def predict(
    graph: GraphArgument,
    *,
    model: Annotated[
        Path | None,
        Option(
            help="A saved model, or one to train: a space such as E16+pop, or a rule such as "
            "adamic_adar. The default, blend, is a small network over an embedding and the rules.",
            metavar="FILE|NAME",
        ),
    ] = None,
    node: Annotated[
        str | None, Option(help="List only this node's links, or its parents in a hierarchy.")
    ] = None,
    new: Annotated[
        bool, Option("--new", help="--node is the label of a term that the hierarchy lacks.")
    ] = False,
    pairs: Annotated[Path | None, Option(help="Score the pairs in this file, in order.")] = None,
    top: Annotated[int, Option("--top", "-k", help="How many links to list.")] = 10,
    missing: Annotated[
        float, Option(help="The share of the true edges that is assumed to be missing at random.")
    ] = 0.1,
    hierarchy: Annotated[
        bool | None,
        Option(
            "--hierarchy/--no-hierarchy",
            help="Leave out implied links and descendants. The default does so in a directed "
            "graph with no cycle.",
        ),
    ] = None,
    rehearse: Annotated[
        bool,
        Option(
            "--rehearse/--no-rehearse",
            help="Train again with some edges hidden, to see what such a list finds. Without that, "
            "only a blend gives probabilities.",
        ),
    ] = True,
    out: Annotated[
        Path | None, Option(help="Write the links to this .tsv or .csv."), Output.TABLE
    ] = None,
    save: Annotated[Path | None, Option(help="Save the model, for --model."), Output.MODEL] = None,
    reading: Reading,
    seed: SeedOption = 0,
    threads: ThreadsOption = None,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """List the likeliest missing links, with their probabilities.

    In a hierarchy these are missing parents: read a list of children and parents with --directed.
    """
    import hypembed
    from hypembed.prediction.results import check_table_path

    trained = hypembed.load(model) if model is not None and _names_a_file(model) else None
    if save is not None and trained is not None:
        raise InputError("--save keeps a newly trained model: drop it, or drop --model")
    if out is not None:
        check_table_path(out)
    reading = reading.as_trained(None if trained is None else trained.record.graph)
    edges = reading.read(graph)
    if reading.directed is None and not edges.directed and _has_parent_column(edges):
        note("hint: this is read as a network with no directions: for parents, add --directed")
    result = hypembed.predict_links(
        edges,
        str(model or "blend") if trained is None else trained,
        node=node,
        new=new,
        pairs=pairs,
        top=top,
        missing=missing,
        hierarchy=hierarchy,
        rehearse=rehearse,
        seed=seed,
        threads=threads,
        progress=not quiet,
    )
    if save is not None:
        save_model(result.model, save)
    if as_json:
        print_json(result.as_dict())
    else:
        _print_prediction(result, out)
    if out is not None:
        result.write(out)


def _names_a_file(model: Path) -> bool:
    """A misspelt path should be reported as a missing file, and not as an unknown space."""
    return model.is_file() or model.suffix[1:].isalpha() or len(model.parts) > 1


def _has_parent_column(graph: "Graph") -> bool:
    titles = graph.read_as.columns if graph.read_as else None
    return any("parent" in title.lower() for title in titles or ())


def _print_prediction(result: "Prediction", out: Path | None) -> None:
    from hypembed.support.names import with_label

    shown = result.links if out is None else result.links[:_MOST_ROWS_PRINTED]
    ends = ("node", "suggested parent") if result.hierarchy else ("head", "tail")
    rows = [
        (
            with_label(link.head, link.head_label),
            with_label(link.tail, link.tail_label),
            "known" if link.known else link.probability,
            link.score,
        )
        for link in shown
    ]
    print_table((*ends, "probability", "score"), rows, labels=2)
    print()
    if len(shown) < len(result.links):
        say(f"These are the first {len(shown)} of the {len(result.links):,} in {out}.")
    for sentence in result.sentences():
        say(sentence)
