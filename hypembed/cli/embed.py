"""The `embed` command."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    Posing,
    QuietOption,
    Reading,
    SeedOption,
    SpaceOption,
    ThreadsOption,
)
from hypembed.cli.output import note, print_facts
from hypembed.errors import InputError

_QUERIES_SCORED = 2000


@dataclass(frozen=True)
class _Training:
    epochs: Annotated[
        int | None, Option(help="Each is as many positives as there are ordered edges.")
    ] = None
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None
    init: Annotated[str, Option(help="The start: auto, spectral, tree or random.")] = "auto"
    seed: SeedOption = 0
    threads: ThreadsOption = None
    engine: Annotated[
        str | None, Option(help="compiled (the default on the CPU), torch (any device) or cuda.")
    ] = None
    device: Annotated[str | None, Option(help="cpu, or a torch device such as cuda.")] = None
    optimizer: Annotated[str | None, Option(help="sgd, or adam on the torch engine.")] = None
    batch_size: Annotated[int | None, Option(help="Tuples a step, on torch or cuda.")] = None
    learn_curvature: Annotated[
        bool, Option("--learn-curvature", help="Also learn each curved factor's curvature.")
    ] = False


def embed(
    graph: GraphArgument,
    *,
    space: SpaceOption = "H5",
    out: Annotated[Path | None, Option(help="Where to save the model.")] = None,
    reading: Reading,
    posing: Posing,
    sample_file: Annotated[
        Path | None,
        Option(help="A sample of your own. A row is a positive pair, then its negative pairs."),
    ] = None,
    training: _Training,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train an embedding, and score how well it reconstructs the graph."""
    from hypembed import Problem, distortion, evaluate, fit, save
    from hypembed.storage import check_model_path

    options = posing.options()
    if sample_file is not None:
        if posing.samples is not None:
            raise InputError("--samples draws a sample and --sample-file brings one: drop either")
        options["samples"] = sample_file
    check_model_path(out, inputs=[graph, sample_file])
    problem = Problem(reading.read(graph), space, **options)
    model = fit(problem, progress=not quiet, **asdict(training))
    if out is None:
        note("the model was not saved: name a file with --out to keep it")
    else:
        save(model, out)
    ranking = evaluate(model, problem.graph, queries=_QUERIES_SCORED, threads=training.threads)
    facts = {
        "space": str(model.space),
        **{key: model.settings[key] for key in ("engine", "epochs", "positives", "seconds")},
        "final_loss": float(model.losses[-1]) if len(model.losses) else None,
        **{key: ranking[key] for key in ("protocol", "queries", "mean_rank", "map", "map_error")},
        "out": None if out is None else str(out),
    }
    if problem.loss.name == "distortion":
        facts["distortion_mean"] = distortion(
            model, problem.graph, scale=1, sources=_QUERIES_SCORED
        ).mean
    print_facts(facts, as_json)
