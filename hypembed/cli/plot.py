"""The `plot` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hypembed.cli.options import ModelArgument, Reading
from hypembed.cli.writing import Output


def plot(
    model: ModelArgument,
    graph: Annotated[
        str | None,
        Argument(metavar="[GRAPH]", help="Gives the edges and colours. A tree has its own."),
    ] = None,
    *,
    out: Annotated[Path, Option(help="A .png, .svg or .pdf file."), Output.FIGURE],
    beside: Annotated[
        Path | None, Option(metavar="MODEL", help="A second model of the same nodes, to draw too.")
    ] = None,
    center: Annotated[
        str | None,
        Option(metavar="NODE", help="Move this node to the middle, keeping all distances."),
    ] = None,
    labels: Annotated[int, Option(help="The most nodes to name in a panel.")] = 16,
    exact: Annotated[
        bool,
        Option("--exact", help="Draw the Poincaré disk as it is, even with every node on the rim."),
    ] = False,
    classes: Annotated[
        Path | None,
        Option(metavar="FILE", help="Colour by these: a node's name and its class in each row."),
    ] = None,
    reading: Reading,
) -> None:
    """Draw a model in the Poincaré disk, the plane or the sphere.

    Each factor of a product gets a panel.
    """
    import hypembed
    from hypembed.storage.saving import load_placement

    embedding = load_placement(model)
    edges = None if graph is None else reading.as_trained(embedding.record.graph).read(graph)
    other = None if beside is None else load_placement(beside)
    hypembed.plot(
        embedding,
        edges,
        out,
        beside=other,
        center=center,
        labels=labels,
        exact=exact,
        classes=classes,
    )
