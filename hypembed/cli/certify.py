"""The `certify` command."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

from hypembed.cli.options import (
    JsonOption,
    QuietOption,
    Reading,
    SeedOption,
)
from hypembed.cli.output import print_facts, print_json, say
from hypembed.cli.training import save_model
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError
from hypembed.support.options import without_none

if TYPE_CHECKING:
    from hypembed.bounds.certificates.risk import RiskCertificate


@dataclass(frozen=True)
class _Tuples:
    kind: Annotated[
        str | None,
        Option(help="holdout (the default) draws fresh tuples; training uses the model's sample."),
    ] = None
    tuples: Annotated[
        float | None, Option(metavar="N", help="How many fresh tuples to draw: 100,000.")
    ] = None
    bits: Annotated[
        int | None,
        Option(
            help="With --kind training: the bits that each coordinate is rounded to. By default, "
            "those that give the best bound."
        ),
    ] = None


@dataclass(frozen=True)
class _Scoring:
    loss: Annotated[
        str | None, Option(help="Score by this loss, such as ramp after training on the hinge.")
    ] = None
    threshold: Annotated[float | None, Option(help="Score at this threshold.")] = None
    noise: Annotated[float | None, Option(help="Score under this noise.")] = None


@dataclass(frozen=True)
class _Links:
    top: Annotated[
        int | None, Option(help="With --test: how many nearest nodes count as found: 10.")
    ] = None
    unseen: Annotated[
        int | None,
        Option(
            help="With --test: declare those links a uniform draw from a pool that holds this many "
            "more, and bound the misses among the others."
        ),
    ] = None


def certify(
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help="A saved model.")] = None,
    graph: Annotated[
        str | None, Argument(metavar="GRAPH", help="The graph that it was trained on.")
    ] = None,
    *,
    delta: Annotated[float, Option(help="The chance that the certificate may fail.")] = 0.05,
    candidates: Annotated[int, Option(help="How many models were compared on this data.")] = 1,
    tuples: _Tuples,
    scoring: _Scoring,
    exact: Annotated[
        bool, Option("--exact", help="Also give the exact risk of a ramp, hinge or logistic loss.")
    ] = False,
    test: Annotated[
        str | None, Option(help="Held-out links: bound the share of such links that are missed.")
    ] = None,
    links: _Links,
    sample: Annotated[
        Path | None,
        Option(
            help="In place of GRAPH: held-out tuples that you observed. A row names the two ends "
            "of a positive pair, then those of each negative pair."
        ),
    ] = None,
    independent: Annotated[
        bool, Option("--independent", help="Declare the rows of --sample independent draws.")
    ] = False,
    checked: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="In place of MODEL and GRAPH: a list from `predict --check` with your answers. "
            "Bounds how many of all its links are right.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="Where to save the certified model, which --kind training rounds."),
        Output.MODEL,
    ] = None,
    seed: SeedOption = 0,
    reading: Reading,
    quiet: QuietOption = False,
    as_json: JsonOption = False,
) -> None:
    """Prove a limit on a trained model's error.

    By default it bounds the risk, the expected loss of a new tuple: a positive pair and its
    negative pairs. With --test it bounds the share of held-out links that are missed, and with
    --sample the risk on your own data. With --checked it bounds how many of a list's links are
    right, from those that you checked.
    """
    import hypembed
    from hypembed import bounds
    from hypembed.evaluation.risk import check_separable, expected_risk
    from hypembed.models.provenance import task_of

    if checked is not None:
        others: dict[str, Any] = {
            "test": test,
            "sample": sample,
            "out": out,
            "exact": exact or None,
        }
        others |= {"independent": independent or None, "candidates": candidates != 1 or None}
        _refuse(others | _given(tuples, scoring, links), "does not go with --checked")
        _certify_checked(checked, model, delta, as_json)
        return
    model = _check_inputs(model, graph, sample)
    of_tuples = _given(tuples) | {"exact": exact or None}
    if sample is None:
        _refuse({"independent": independent or None}, "needs --sample")
    else:
        _refuse(of_tuples | {"noise": scoring.noise, "test": test}, "does not go with --sample")
    if test is None:
        _refuse(_given(links), "needs --test")
    else:
        _refuse(of_tuples | _given(scoring), "does not go with --test")
    embedding = hypembed.load(model)
    reading, progress = reading.as_trained(embedding.record.graph), False if quiet else None
    shared: dict[str, Any] = {
        "delta": delta,
        "candidates": candidates,
        "seed": seed,
        "progress": progress,
    }
    options, extras = shared | _given(tuples, links), {}
    if graph is None:
        result = bounds.certify_sample(
            embedding,
            cast(Path, sample),
            independent=independent,
            delta=delta,
            candidates=candidates,
            **_given(scoring),
        )
    elif test is None:
        problem = task_of(embedding, reading.read(graph), **_given(scoring))
        if exact:
            check_separable(problem.loss)
        result = bounds.certify(embedding, problem, **options)
        if exact:
            extras["exact_risk"] = expected_risk(result.model, problem, progress=progress)
    else:
        parts = (
            reading.read(graph),
            reading.as_trained(embedding.record.graph, links=True).read(test),
        )
        result = bounds.certify_links(embedding, *parts, **options)
    if as_json:
        print_json(result.as_dict() | extras)
    else:
        _print_certificate(result, extras)
    if out is not None:
        save_model(cast(hypembed.Embedding, result.model), out)


def _certify_checked(path: Path, model: Path | None, delta: float, as_json: bool) -> None:
    from hypembed.bounds import certify_checked

    if model is not None:
        raise InputError("--checked needs no model or graph: drop them")
    certificate = certify_checked(path, delta=delta)
    if as_json:
        print_json(certificate.as_dict())
    else:
        say(certificate.guarantee)


def _check_inputs(model: Path | None, graph: str | None, sample: Path | None) -> Path:
    if model is None:
        raise InputError("give a saved model, or a list that you checked with --checked")
    if (graph is None) == (sample is None):
        raise InputError("give either the graph that the model was trained on, or --sample")
    return model


def _print_certificate(result: "RiskCertificate", extras: dict[str, float]) -> None:
    from hypembed.support.wording import format_up

    facts = {key: result[key] for key in ("kind", "delta", "count", "measured", "vacuous")}
    bound = {"risk_bound": format_up(result.risk_bound)}
    say(result.guarantee)
    say("")
    print_facts(bound | facts | {"bits": result.terms.get("bits")} | extras, as_json=False)


def _refuse(options: dict[str, Any], why: str) -> None:
    if given := list(without_none(options)):
        raise InputError(f"--{given[0]} {why}: drop it")


def _given(*groups: Any) -> dict[str, Any]:
    return {key: value for one in groups for key, value in asdict(one).items() if value is not None}
