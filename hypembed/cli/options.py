"""The arguments and options that commands share. The library checks their values."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hypembed.cli.output import note
from hypembed.support.errors import InputError

if TYPE_CHECKING:
    from hypembed.graphs import Graph
    from hypembed.graphs.record import GraphRecord

GraphArgument = Annotated[
    str,
    Argument(
        metavar="GRAPH",
        help="A graph file, - for standard input, or a name such as mammals, karate, lesmis, "
        "tree:5,3 or cora.",
    ),
]
ModelArgument = Annotated[Path, Argument(metavar="MODEL", help="A saved model.")]
SpaceOption = Annotated[
    str,
    Option(
        help="E (Euclidean), H (hyperbolic), S (sphere) or I (inner product) and a dimension. "
        "x joins factors, a colon gives a curvature and @ a scale: H2:-4xS3@2. "
        "+pop adds a learnt popularity for each node: E4+pop."
    ),
]
SeedOption = Annotated[int, Option(help="Fixes everything that is random.")]
ThreadsOption = Annotated[int | None, Option(help="How many threads to use.")]
HeldOutOption = Annotated[float, Option(help="The share of the edges to hold out.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as JSON.")]
QuietOption = Annotated[bool, Option("--quiet", help="Show no progress bar.")]


@dataclass(frozen=True)
class NodeFlags:
    """The nodes' features and classes.

    A command takes `reading: Reading` and `nodes: NodeFlags`, and calls
    `reading.read(graph, nodes)`. The graph then holds both, as its `attributes`.
    """

    features: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The nodes' features: a table with a node's name first in each row, or a .npy or "
            ".npz matrix whose row i is the node named i.",
        ),
    ] = None
    labels: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The nodes' classes: a table of names and classes, which may be the feature "
            "table, or a .npy array.",
        ),
    ] = None
    missing_features: Annotated[
        str | None, Option(help="What to do with a node that has no features: zeros or drop.")
    ] = None
    root: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Where a data set such as cora lies, or is downloaded to."),
    ] = None


@dataclass(frozen=True)
class Reading:
    """How to read a graph."""

    directed: Annotated[
        bool | None,
        Option(
            "--directed/--undirected",
            help="An edge list is undirected by default. A directed edge runs from its query (the "
            "first column, or the one titled child or source) to the node that it should find.",
        ),
    ] = None
    weights: Annotated[
        str | None,
        Option(
            help="strength: a heavier edge is sampled more often, and repeats add. length: a "
            "distance, and repeats keep the least. Or ignore. By default branch lengths, and "
            "weights titled length or distance, are lengths, and the rest strengths."
        ),
    ] = None
    reverse: Annotated[
        bool | None, Option("--reverse/--no-reverse", help="Swap the two ends of every edge.")
    ] = None
    closure: Annotated[
        bool | None,
        Option("--closure/--no-closure", help="Join each node to all of its ancestors."),
    ] = None
    format: Annotated[
        str | None,
        Option(
            help="The graph file's format, if it is not recognised: edge-list, paths, levels, "
            "matrix, distances, features, adjacency-list, sif, parquet, npy, npz, matrix-market, "
            "gml, graphml, gexf, pajek, node-link, newick, nexus, phylip, obo, rdf or taxonomy."
        ),
    ] = None
    encoding: Annotated[str | None, Option(help="The file's encoding, if it is not UTF-8.")] = None
    separator: Annotated[
        str | None, Option(help="The character between columns, or tab or space.")
    ] = None
    comments: Annotated[
        str | None, Option(help="The characters that open a comment line, or none.")
    ] = None
    header: Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether the first row holds column titles."),
    ] = None
    columns: Annotated[
        str | None,
        Option(
            help="The columns to read, by title or by number from 1: HEAD,TAIL or "
            "HEAD,TAIL,WEIGHT, or those of the features."
        ),
    ] = None
    node_names: Annotated[
        str | None,
        Option(help="The attribute or column that names a node, such as label, name or id."),
    ] = None
    relations: Annotated[
        str | None,
        Option(help="The relations that are edges, in an ontology, a table of triples or SIF."),
    ] = None
    bipartite: Annotated[
        bool | None,
        Option(
            "--bipartite/--no-bipartite",
            help="The two columns hold two kinds of node, such as users and items. Negatives, "
            "ranks and predictions then come from the other side.",
        ),
    ] = None
    sides: Annotated[
        str | None, Option(help="Two words to put before each side's names, such as user,item.")
    ] = None
    root_parent: Annotated[
        str | None,
        Option(
            help="The value that stands for no parent, such as 0. By default NULL does, as do NA "
            "and -1 among whole numbers."
        ),
    ] = None
    drop_zero_weights: Annotated[
        bool | None,
        Option("--drop-zero-weights", help="Leave out the edges whose weight is 0 or empty."),
    ] = None
    neighbors: Annotated[
        int | None,
        Option(metavar="K", help="Join each row of features, or of distances, to its K nearest."),
    ] = None
    metric: Annotated[
        str | None,
        Option(
            help="The distance between rows of features: euclidean (the default), cosine, "
            "manhattan and more."
        ),
    ] = None
    time: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column that says when each edge appeared, by title or by number from 1, or "
            "none. By default it has a title such as date, or holds ISO dates.",
        ),
    ] = None
    labelled: Annotated[
        bool | None,
        Option(
            "--labelled/--not-labelled",
            help="Whether a column of 1 and 0 says which rows are links. By default it does in "
            "held-out links, or under a title such as label.",
        ),
    ] = None

    def as_trained(self, record: "GraphRecord | None", *, links: bool = False) -> "Reading":
        """Read a graph, or held-out links, as a model's was, unless the options say otherwise."""
        from hypembed.graphs.record import IfPresent

        if record is None:
            return self
        # --closure applies to the graph, but never to the held-out links, which need no times.
        time = self.time and IfPresent(self.time)
        given = replace(self, closure=None, time=time) if links else self
        trained = record.read_options(links=links).items()
        return replace(given, **{key: one for key, one in trained if getattr(given, key) is None})

    def read(self, source: str, nodes: NodeFlags | None = None) -> "Graph":
        """Read a graph, and say in one line what was taken from a file."""
        from hypembed.readers import read_graph
        from hypembed.readers.source import source_name

        graph = read_graph(source, **asdict(nodes or NodeFlags()), **asdict(self))
        if graph.read_as is not None and graph.read_as.format != "built-in":
            note(
                f"{source_name(source)}: {graph.read_as}; {graph.node_count:,} nodes, "
                f"{graph.edge_count:,} edges (loops dropped: {graph.loops_dropped:,}, "
                f"repeats merged: {graph.repeats_merged:,})"
                + (f"; {graph.attributes}" if graph.attributes else "")
            )
        return graph


@dataclass(frozen=True)
class ProblemFlags:
    """The problem's options, apart from its graph and its space."""

    radius: Annotated[
        str | None,
        Option(help="The greatest distance from the origin: one number, or one for each factor."),
    ] = None
    loss: Annotated[
        str | None,
        Option(
            help="softmax, logistic, hinge, margin, ramp or distortion. The general default is "
            "softmax, or distortion on a distance matrix."
        ),
    ] = None
    threshold: Annotated[
        float | None,
        Option(
            help="The score that parts links from non-links in the logistic, hinge and ramp "
            "losses. The general default is 4, or -4 in I."
        ),
    ] = None
    margin: Annotated[float | None, Option(help="The margin loss's margin: 1 by default.")] = None
    squared: Annotated[
        bool | None,
        Option(
            "--squared/--plain",
            help="Whether the loss squares distances. By default all but softmax and "
            "distortion do.",
        ),
    ] = None
    law: Annotated[
        str | None,
        Option(help="How negatives are drawn: uniform (the default), degree, noisy or skipgram."),
    ] = None
    noise: Annotated[
        float | None,
        Option(
            help="How often a non-edge is drawn as a link, relative to an edge: 0 by default. "
            "Without --law, it chooses the noisy law."
        ),
    ] = None
    power: Annotated[
        float | None, Option(help="The exponent of the degree law: 0.75 by default.")
    ] = None
    negatives: Annotated[
        int | None,
        Option(
            help="How many negative pairs go with each positive one. The general default is 50, "
            "or 1 under the noisy law."
        ),
    ] = None
    samples: Annotated[
        float | None,
        Option(
            metavar="M",
            help="Use one fixed sample of M tuples, each a positive pair (a link) and its "
            "negative pairs, in place of fresh ones.",
        ),
    ] = None

    def options(self) -> dict[str, Any]:
        """The keyword arguments of `Problem`."""
        try:
            radius = None if self.radius is None else [float(one) for one in self.radius.split(",")]
        except ValueError:
            raise InputError(f"cannot read the radius {self.radius!r}: write 5, or 5,2.5") from None
        return asdict(self) | {"radius": radius}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each dataclass parameter of `command` as that class's fields."""
    groups: dict[str, type] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(
                **{key: values.pop(key) for key in inspect.signature(group).parameters}
            )
        command(**values)

    by_keyword = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in parameters]
    vars(flat)["__signature__"] = inspect.Signature(by_keyword)
    flat.__annotations__ = {one.name: one.annotation for one in parameters}
    return flat
