"""The `extend` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, cast

from typer import Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    ModelArgument,
    ProblemFlags,
    QuietOption,
    Reading,
)
from hypembed.cli.output import note, print_facts
from hypembed.cli.training import TrainingFlags, run_facts, save_model
from hypembed.cli.writing import Output


def extend(
    model: ModelArgument,
    graph: GraphArgument,
    *,
    out: Annotated[Path, Option(help="Where to save the extended model."), Output.MODEL],
    free: Annotated[bool, Option("--free", help="Let the old points move as well.")] = False,
    reading: Reading,
    problem_flags: ProblemFlags,
    training: TrainingFlags,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Add nodes to a model. GRAPH is the whole grown graph.

    GRAPH is read as the model's graph was, and the loss and the law are by default the model's.
    --radius and --samples do not apply.
    """
    import hypembed
    from hypembed.evaluation.growth import reason_to_free
    from hypembed.storage.saving import load_placement

    old = cast(hypembed.Embedding, load_placement(model))
    with training.interruptible():
        edges = reading.as_trained(old.record.graph).read(graph)
        options = problem_flags.options() | asdict(training)
        grown = hypembed.extend(old, edges, free=free, progress=not quiet, **options)
    save_model(grown, out)
    if not free and (reason := reason_to_free(old, grown, edges)):
        note(f"hint: {reason}: --free lets the old points move too, and may help")
    counts = {"nodes": len(grown), "new_nodes": len(grown) - len(old)}
    print_facts(counts | run_facts(grown) | {"out": str(out)}, as_json)
