"""The commands that score, query, export and import a saved model."""

import math
from collections.abc import Sized
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    ModelArgument,
    NodeFlags,
    QuietOption,
    Reading,
    SeedOption,
    ThreadsOption,
)
from hypembed.cli.output import note, print_facts, print_json, print_table
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError

if TYPE_CHECKING:
    from hypembed.graphs import Graph

# Ranking more pairs than this takes minutes or days, where a sample takes seconds.
_MOST_PAIRS_RANKED = 10**10
_QUERIES_SAMPLED = 1000


def evaluate(
    model: ModelArgument,
    graph: GraphArgument,
    nodes: NodeFlags,
    reading: Reading,
    train: Annotated[
        str | None, Option(help="The training edges, if GRAPH holds held-out links.")
    ] = None,
    allow_seen: Annotated[
        bool, Option("--allow-seen", help="Score held-out links that the model may have seen.")
    ] = False,
    queries: Annotated[
        int | None,
        Option(
            help="Score a random sample of this many nodes, with error bars. By default all are "
            "scored, or 1,000 on a large graph."
        ),
    ] = None,
    all_queries: Annotated[
        bool, Option("--all-queries", help="Score every node, however large the graph.")
    ] = False,
    distortion: Annotated[
        bool, Option("--distortion", help="Also compare distances with shortest paths.")
    ] = False,
    routing: Annotated[
        bool,
        Option("--routing", help="Also score greedy routing: do hops towards a target reach it?"),
    ] = False,
    seed: SeedOption = 0,
    threads: ThreadsOption = None,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score a model on a graph, or on held-out links.

    For each node, all others are ranked by the model's score. MAP (mean average precision) is 1
    if every node's true links come first. GRAPH is read as the model's graph was. With
    --features, a network also scores the nodes that it never saw.
    """
    import hypembed
    from hypembed.graphs.statistics import is_distance_matrix
    from hypembed.models.provenance import covering
    from hypembed.models.scorer import Scorer
    from hypembed.trees.spanning import count_raised

    if (distortion or routing) and train is not None:
        asked = "distortion" if distortion else "routing"
        raise InputError(f"{asked} needs the whole graph, not held-out links: drop --train")
    _check_queries(queries, every=all_queries)
    embedding: Scorer = hypembed.load(model)
    record = embedding.record.graph
    if nodes.features is not None and not embedding.places_new_nodes:
        note("warning: --features was ignored: only a network places new nodes by their features")
        nodes = NodeFlags(root=nodes.root)
    edges = reading.as_trained(record).read(graph if train is None else train, nodes)
    embedding, known = covering(embedding, edges), None
    if train is not None:
        known, edges = edges, reading.as_trained(record, links=True).read(graph)
    shared: dict[str, Any] = {
        "seed": seed,
        "threads": threads,
        "progress": False if quiet else None,
    }
    count = queries if all_queries or queries is not None else _default_queries(edges, embedding)
    facts = hypembed.evaluate(
        embedding, edges, train=known, allow_seen=allow_seen, queries=count, **shared
    ).as_dict()
    _note_sample(facts, chosen=count != queries)
    if not as_json:
        del facts["left_out"]  # Its two parts have their own lines.
    if math.isnan(facts["auc"]):
        note("there is no AUC, since these nodes have no non-neighbour to rank an edge against")
        if is_distance_matrix(edges) and not distortion:
            note("hint: ranks say nothing of a distance matrix: --distortion scores its distances")
    if distortion:
        construction = embedding.record.construction
        min_length = construction.min_length if construction else None
        if raised := count_raised(edges, min_length):
            note(
                "warning: this distortion is against the graph's own lengths, where `tree` scored "
                f"the raised ones. Edges that --min-length raised to {min_length:g}: {raised:,}"
            )
        measured = hypembed.distortion(embedding, edges, sources=queries, **shared)
        facts |= {f"distortion_{key}": value for key, value in measured.as_dict().items()}
    if routing:
        routed = hypembed.greedy_routing(embedding, edges, targets=queries, **shared)
        facts |= {f"routing_{key}": value for key, value in routed.as_dict().items()}
    print_facts(facts, as_json)


def _check_queries(queries: int | None, *, every: bool) -> None:
    if every and queries is not None:
        raise InputError("--queries takes a sample and --all-queries takes none: drop either")


def _default_queries(graph: "Graph", nodes: Sized) -> int | None:
    heads = int((graph.offsets[1:] > graph.offsets[:-1]).sum())
    return _QUERIES_SAMPLED if heads * len(nodes) > _MOST_PAIRS_RANKED else None


def _note_sample(facts: dict[str, Any], *, chosen: bool) -> None:
    if chosen and facts["queries"] == _QUERIES_SAMPLED:
        note(
            f"the graph is large, so a random {_QUERIES_SAMPLED:,} of its nodes were scored, and "
            f"MAP has a standard error of {facts['map_error']:.2g}: --all-queries scores all, and "
            "--queries another number"
        )


def neighbors(
    model: ModelArgument,
    name: Annotated[str, Argument(metavar="NAME", help="A node's name or label.")],
    count: Annotated[int, Option("--count", "-k", help="How many to list.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """List the nodes nearest to one."""
    from hypembed.storage.saving import load_placement

    embedding = load_placement(model)
    nearest = embedding.neighbors(name, count)
    names = embedding.names
    if as_json:
        listed = [neighbor.as_dict() for neighbor in nearest]
        if names.labels:
            listed = [one | {"label": names.label(names.row(one["name"]))} for one in listed]
        print_json({"name": name, "neighbors": listed})
    else:
        measure = "distance" if embedding.space.has_distance else "dissimilarity"
        rows = [(names.shown(names.row(other)), distance) for other, distance in nearest]
        print_table(("node", measure), rows)


def export(
    model: ModelArgument,
    file: Annotated[
        Path,
        Argument(
            metavar="FILE", help="A .tsv for programs, a .csv for spreadsheets, or .npz or .npy."
        ),
        Output.TABLE,
    ],
    format: Annotated[
        str | None, Option(help="tsv, csv, npz, npy or word2vec, whatever the suffix.")
    ] = None,
    coordinates: Annotated[
        str | None,
        Option(
            help="lorentz (the default); poincare (the default for word2vec); or tangent, for "
            "tools that assume flat space, such as k-means."
        ),
    ] = None,
    relative: Annotated[
        bool,
        Option("--relative", help="For a tree: write each node's parent, length and angle."),
    ] = False,
    center: Annotated[
        str | None, Option(help="A node to move to the origin. No distance changes.")
    ] = None,
    index: Annotated[
        str | None,
        Option(
            help="neighbors or links: write item and query vectors, with names and labels, for an "
            "inner-product index that finds those. FILE is an .npz."
        ),
    ] = None,
    queries: Annotated[
        int | None,
        Option(help="With --index: the most query vectors for a node, where one is not exact: 6."),
    ] = None,
) -> None:
    """Write a model's coordinates, or its vectors for a search index."""
    import hypembed
    from hypembed.storage.saving import load_placement

    if center is not None and coordinates == "tangent":
        raise InputError("tangent coordinates are always taken at the nodes' mean: drop --center")
    if center is not None and index is not None:
        raise InputError(
            "vectors for an index are always centred at the nodes' mean: drop --center"
        )
    # A blend's points do not give its scores, so the library must see that it is one.
    loaded: Any = load_placement(model) if index is None else hypembed.load(model)
    centred = loaded if center is None else hypembed.recenter(loaded, center)
    options: dict[str, Any] = {"relative": relative, "index": index, "queries": queries}
    hypembed.export(centred, file, format=format, coordinates=coordinates, **options)


def import_(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="word2vec text, or a .tsv or .csv as export writes one."),
    ],
    space: Annotated[
        str,
        Option(
            help="The space that the vectors were trained in, such as H10 for a gensim "
            "PoincareModel of size 10. With +pop, the last column is the popularity."
        ),
    ],
    out: Annotated[Path, Option(help="Where to save the model."), Output.MODEL],
    format: Annotated[str | None, Option(help="word2vec, tsv or csv, whatever the suffix.")] = None,
    directed: Annotated[
        bool, Option("--directed", help="With +pop: only a tail's popularity counts.")
    ] = False,
    squared: Annotated[
        bool, Option("--squared", help="With +pop: popularity is taken off the squared distance.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a model of another program's vectors, to score and draw."""
    from hypembed.storage.importing import import_vectors
    from hypembed.storage.saving import save

    model = import_vectors(file, space, format=format, directed=directed, squared=squared)
    save(model, out)
    score = {} if model.popular is None else {"score": model.popular.describe(model.space)}
    print_facts({"nodes": len(model), "space": str(model.space), **score, "out": str(out)}, as_json)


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
    title: Annotated[str | None, Option(help='The heading, or "" for none.')] = None,
    width: Annotated[
        float | None, Option(help="The figure's width in inches. Its height follows.")
    ] = None,
    font_size: Annotated[float, Option(help="Of the names, in points. Slides need 14 or so.")] = 8,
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
        title=title,
        width=width,
        font_size=font_size,
    )
