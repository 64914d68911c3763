"""The `predict` command."""

import shlex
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
from hypembed.cli.output import note, print_json, print_table, say
from hypembed.cli.training import save_model
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError, check_count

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
            help="A saved model, or one to train: a space such as E16+pop, a rule such as "
            "adamic_adar, or with --features a network such as gcn/H16. The default, blend, weighs "
            "an embedding against the rules and any features. On a dated graph the rule recent "
            "answers instead, if it did better.",
            metavar="FILE|NAME",
        ),
    ] = None,
    node: Annotated[
        str | None, Option(help="List only this node's links, or its parents in a hierarchy.")
    ] = None,
    new: Annotated[
        bool, Option("--new", help="--node is the label of a term that the hierarchy lacks.")
    ] = False,
    new_terms: Annotated[
        Path | None, Option(metavar="FILE", help="Place these new terms, a label a line.")
    ] = None,
    branch: Annotated[
        str | None, Option(metavar="TERM", help="List only the terms under this one.")
    ] = None,
    pairs: Annotated[Path | None, Option(help="Score the pairs in this file, in order.")] = None,
    top: Annotated[
        int, Option("--top", "-k", help="How many links to list, or parents for each new term.")
    ] = 10,
    horizon: Annotated[
        str | None,
        Option(
            help='In a dated graph, by when a link must arrive, such as "30 days". By default, '
            "until the new links are a tenth of all."
        ),
    ] = None,
    earlier: Annotated[
        Path | None,
        Option(metavar="FILE", help="An older release, to take the probabilities from."),
    ] = None,
    missing: Annotated[
        float | None,
        Option(help="State that this share of the true links is missing at random, such as 0.1."),
    ] = None,
    hierarchy: Annotated[
        bool | None,
        Option(
            "--hierarchy/--no-hierarchy",
            help="Leave out implied links and descendants. The default does so if the source "
            "says that it is a hierarchy, as an ontology does.",
        ),
    ] = None,
    rehearse: Annotated[
        bool,
        Option(
            "--rehearse/--no-rehearse",
            help="Train again on less data, to see what such a list finds. Without that, only a "
            "blend with --missing gives probabilities.",
        ),
    ] = True,
    out: Annotated[
        Path | None, Option(help="Write the links to this .tsv or .csv."), Output.TABLE
    ] = None,
    check: Annotated[
        int | None,
        Option(metavar="N", help="Mark N random rows of --out, to answer for certify --checked."),
    ] = None,
    save: Annotated[Path | None, Option(help="Save the model, for --model."), Output.MODEL] = None,
    nodes: NodeFlags,
    reading: Reading,
    seed: SeedOption = 0,
    threads: ThreadsOption = None,
    device: Annotated[
        str, Option(help="Where a network runs: cpu, or a GPU such as cuda.")
    ] = "cpu",
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """List the likeliest missing or future links.

    Probabilities need evidence: dates (--time), an --earlier release, or a stated --missing. In a
    hierarchy the links are missing parents: read children and parents with --directed --hierarchy.
    """
    import hypembed
    from hypembed.prediction.tables import check_table_path

    trained = hypembed.load(model) if model is not None and _names_a_file(model) else None
    if save is not None and trained is not None:
        raise InputError("--save keeps a newly trained model: drop it, or drop --model")
    if out is not None:
        check_table_path(out)
    if check is not None:
        check_count("`check`", check)
        if out is None:
            raise InputError("--check marks rows in a file: name one with --out")
    reading = reading.as_trained(None if trained is None else trained.record.graph)
    edges = reading.read(graph, nodes)
    if reading.directed is None and not edges.directed and _has_parent_column(edges):
        note("hint: this is read as a network with no directions: for parents, add --directed")
    result = hypembed.predict_links(
        edges,
        trained if trained is not None or model is None else model.as_posix(),
        node=node,
        new=new,
        new_terms=new_terms,
        pairs=pairs,
        branch=branch,
        top=top,
        horizon=horizon,
        earlier=None if earlier is None else reading.read(str(earlier)),
        missing=missing,
        hierarchy=hierarchy,
        rehearse=rehearse,
        seed=seed,
        threads=threads,
        device=device,
        progress=False if quiet else None,
    )
    # The links are printed even if a file then cannot be written.
    if as_json:
        print_json(result.as_dict())
    else:
        _print_prediction(result, out)
    if save is not None:
        save_model(result.model, save)
    if out is not None:
        result.write(out, check=check, seed=seed)
    if check is not None and not as_json:
        say("Write yes or no over each ? in the column check, and then run:")
        say(f"  hypembed certify --checked {shlex.quote(str(out))}")


def _names_a_file(model: Path) -> bool:
    """A misspelt path should be reported as a missing file, and not as an unknown space."""
    from hypembed.learners.networks.design import KINDS

    in_a_folder = len(model.parts) > 1 and model.parts[0].lower() not in KINDS
    return model.is_file() or model.suffix[1:].isalpha() or in_a_folder


def _has_parent_column(graph: "Graph") -> bool:
    titles = graph.read_as.columns if graph.read_as else None
    return any("parent" in title.lower() for title in titles or ())


def _print_prediction(result: "Prediction", out: Path | None) -> None:
    from hypembed.support.names import with_label

    shown = result.links if out is None else result.links[:_MOST_ROWS_PRINTED]
    head, tail = ("node", "suggested parent") if result.hierarchy else ("head", "tail")
    texts: dict[str, list[Any]] = {
        head: [with_label(link.head, link.head_label) for link in shown],
        tail: [with_label(link.tail, link.tail_label) for link in shown],
        "reason": [link.reason for link in shown],
    }
    figures: dict[str, list[Any]] = {
        "probability": ["known" if link.known else link.probability for link in shown],
        "score": [link.score for link in shown],
    }
    used = {title: cells for title, cells in (texts | figures).items() if set(cells) != {None}}
    print_table(list(used), zip(*used.values(), strict=True), labels=len(used.keys() & texts))
    print()
    if len(shown) < len(result.links):
        say(f"These are the first {len(shown)} of the {len(result.links):,} in {out}.")
    for sentence in result.sentences():
        say(sentence)
    if result.backtest:
        print()
        found = f"found in the top {result.backtest[0].top:,}"
        print_table(
            ("backtest from", "later links", "more, to new nodes", found),
            [(row.cut_off, row.arrived, row.unseen_links, row.found) for row in result.backtest],
        )
