"""The `embed` and `extend` commands."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, cast

from typer import Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    ModelArgument,
    NodeFlags,
    ProblemFlags,
    QuietOption,
    Reading,
    SpaceOption,
)
from hypembed.cli.output import note, print_facts
from hypembed.cli.training import TrainingFlags, run_facts, save_model
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError

_QUERIES_SCORED, _LEAST_QUERIES = 2000, 200
# The final check may always rank so many pairs, which takes a second or two.
_PAIRS_ALWAYS_RANKED = 10**8
_STOPPING_FACTS = ("best_epoch", "last_epoch", "validation_map")


@dataclass(frozen=True)
class _StoppingFlags:
    validation: Annotated[
        str | None,
        Option(
            help="A file of links that GRAPH lacks. Training stops once their mean average "
            "precision (MAP) ceases to rise, and keeps the best points."
        ),
    ] = None
    held_out: Annotated[
        float | None, Option(help="In place of --validation, hold out this share of GRAPH's edges.")
    ] = None
    patience: Annotated[
        int | None,
        Option(help="How many of the run's 50 checks may pass with no better MAP: 5 by default."),
    ] = None


def embed(
    graph: GraphArgument,
    *,
    space: SpaceOption = "H5",
    out: Annotated[Path | None, Option(help="Where to save the model."), Output.MODEL] = None,
    nodes: NodeFlags,
    reading: Reading,
    problem_flags: ProblemFlags,
    sample_file: Annotated[
        Path | None,
        Option(help="A sample of your own. A row is a positive pair, then its negative pairs."),
    ] = None,
    init: Annotated[
        str, Option(help="The start: auto, search, spectral, tree or random.")
    ] = "auto",
    training: TrainingFlags,
    stopping: _StoppingFlags,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train an embedding, and score how well it reconstructs the graph.

    What you leave open is chosen to suit the graph and the space: in E or I of 8 or more
    dimensions, that may replace the general defaults of --loss, --threshold and --negatives.
    With --features and a --space such as gcn/H16, it trains a network, whose epoch is one step.
    """
    from hypembed import distortion, evaluate, fit
    from hypembed.learners.networks.learner import names_network
    from hypembed.prediction.generality import record_threshold

    _check_node_flags(nodes, is_network=names_network(space))
    options = problem_flags.options() | asdict(training) | asdict(stopping)
    if sample_file is not None:
        if problem_flags.samples is not None:
            raise InputError("--samples draws a sample and --sample-file brings one: drop either")
        options["samples"] = sample_file
    with training.interruptible():
        edges = reading.read(graph, nodes)
        if stopping.validation is not None:
            links_reading = reading.as_trained(edges.record, links=True)
            options["validation"] = links_reading.read(stopping.validation)
        model = fit(edges, space, init=init, progress=False if quiet else None, **options)
    try:
        record_threshold(model, edges)
    finally:
        save_model(model, out)
    queries = _affordable_queries(len(model), model.settings.get("positives", 0))
    ranking = evaluate(model, edges, queries=queries, threads=training.threads)
    facts = {
        **run_facts(model),
        **{key: model.settings[key] for key in _STOPPING_FACTS if key in model.settings},
        **{key: ranking[key] for key in ("protocol", "queries", "mean_rank", "map", "map_error")},
        "out": None if out is None else str(out),
    }
    if model.settings.get("loss") == "distortion":
        facts["distortion_mean"] = distortion(model, edges, scale=1, sources=_QUERIES_SCORED).mean
    print_facts(facts, as_json)


def extend(
    model: ModelArgument,
    graph: GraphArgument,
    *,
    out: Annotated[Path, Option(help="Where to save the extended model."), Output.MODEL],
    free: Annotated[bool, Option("--free", help="Let the old points move as well.")] = False,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="The nodes that GRAPH lacks have no edge now.")
    ] = False,
    nodes: NodeFlags,
    reading: Reading,
    problem_flags: ProblemFlags,
    training: TrainingFlags,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Add nodes to a model.

    GRAPH is the whole grown graph, and is read as the model's graph was. The loss, the law and the
    pull are by default the model's. --radius and --samples do not apply. A network needs
    --features, and no training.
    """
    import hypembed
    from hypembed.evaluation.ranking import reason_to_free
    from hypembed.storage.saving import load_placement

    old = cast(hypembed.Embedding, load_placement(model))
    _check_node_flags(nodes, is_network=old.places_new_nodes)
    with training.interruptible():
        edges = reading.as_trained(old.record.graph).read(graph, nodes)
        options = problem_flags.options() | asdict(training)
        grown = hypembed.extend(
            old,
            edges,
            free=free,
            allow_missing=allow_missing,
            progress=False if quiet else None,
            **options,
        )
    save_model(grown, out)
    if not (free or old.places_new_nodes) and (reason := reason_to_free(old, grown, edges)):
        note(f"hint: {reason}: --free lets the old points move too, and may help")
    counts = {"nodes": len(grown), "new_nodes": len(grown) - len(old)}
    print_facts(counts | run_facts(grown) | {"out": str(out)}, as_json)


def _affordable_queries(nodes: int, positives: int) -> int:
    """Each query is ranked against every node. Ranking a pair costs far less than a positive."""
    affordable = max(_PAIRS_ALWAYS_RANKED, positives) // nodes
    return min(max(affordable, _LEAST_QUERIES), _QUERIES_SCORED)


def _check_node_flags(nodes: NodeFlags, *, is_network: bool) -> None:
    if nodes.features is not None and not is_network:
        raise InputError(
            "only a network reads features: drop --features, or use a --space such as gcn/H16"
        )
    if nodes.labels is not None and nodes.labels != nodes.features:
        note("warning: no link is learnt from --labels: `classify` learns classes")
