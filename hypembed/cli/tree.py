"""The `tree` command."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hypembed.cli.flags import with_flags
from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    QuietOption,
    Reading,
    SeedOption,
    ThreadsOption,
)
from hypembed.cli.output import note, print_facts
from hypembed.cli.training import save_model
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError

if TYPE_CHECKING:
    from hypembed.trees.scores import TreeScores

_DIGITS = 7
_EXPORT_FLAGS = dict.fromkeys(["--min-length", "--weights", "--relative"])


@dataclass(frozen=True)
class _TreeReading(Reading):
    weights: Annotated[
        str,
        Option(
            help="length: a distance, and repeats keep the least. strength: keep the strongest "
            "edges, each at length 1. Or ignore."
        ),
    ] = "length"


def tree(
    graph: GraphArgument,
    *,
    epsilon: Annotated[
        float, Option(help="The tree's worst-case distortion is at most 1 + epsilon.")
    ] = 0.1,
    scale: Annotated[
        str,
        Option(
            help="least: the smallest that is shown to meet epsilon. lemma: the closed form. "
            "margin: the smallest that meets the margin condition. Or a number."
        ),
    ] = "least",
    root: Annotated[
        str | None, Option(help="The node at the origin: by default the tree's centre.")
    ] = None,
    min_length: Annotated[
        float | None, Option(help="Raise every shorter edge to this length first.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Where to save the model, for export too."), Output.MODEL
    ] = None,
    reading: _TreeReading,
    seed: SeedOption = 0,
    threads: ThreadsOption = None,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Embed a tree in the hyperbolic plane, with a checked distortion.

    Of any other connected graph, a spanning tree is embedded.
    """
    from hypembed.trees import embed_tree, score_tree
    from hypembed.trees.spanning import count_raised

    edges = reading.read(graph)
    model = embed_tree(
        edges, epsilon=epsilon, scale=_rule_or_number(scale), root=root, min_length=min_length
    )
    if raised := count_raised(edges, min_length):
        note(f"edges raised to length {min_length:g}: {raised:,}; the scores take them as so long")
    save_model(model, out)
    try:
        model.check_exportable()
    except InputError as error:
        note(f"warning: {with_flags(str(error), _EXPORT_FLAGS)}")
    scores = score_tree(model, edges, seed=seed, threads=threads, progress=False if quiet else None)
    facts = {
        "nodes": len(model),
        "root": str(model.root),
        **{key: model.settings[key] for key in ("scale_rule", "epsilon", "min_length")},
        **(scores.as_dict() if as_json else _with_more_digits(scores)),
        **({"dropped": model.dropped_edges(edges)} if as_json else {}),
        "out": None if out is None else str(out),
    }
    print_facts(facts, as_json)


def _with_more_digits(scores: "TreeScores") -> dict[str, Any]:
    """Four digits would hide a small epsilon. Upper bounds are rounded up."""
    from hypembed.support.wording import format_up

    facts = scores.as_dict()
    limits = ["radius", "distortion", "tree_distortion"] if scores.check == "proven" else ["radius"]
    for key in ("scale", "radius", "threshold", "distortion", "tree_distortion"):
        if (value := facts[key]) is not None:
            facts[key] = format_up(value, _DIGITS) if key in limits else f"{value:.{_DIGITS}g}"
    return facts


def _rule_or_number(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text
