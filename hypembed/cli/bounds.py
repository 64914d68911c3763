"""The calculator's commands: `bound`, `samples` and `crossover`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Argument, Option

from hypembed.cli.answers import CalculatorFlags, print_bounds, print_crossover, print_sizes
from hypembed.cli.measuring import Measuring, print_by_space, run_crossover, run_samples
from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    ProblemFlags,
    Reading,
    SeedOption,
    SpaceOption,
)
from hypembed.cli.output import print_json, say
from hypembed.support.errors import InputError

_OptionalGraph = Annotated[
    str | None,
    Argument(
        metavar="GRAPH",
        help="A graph file or a built-in name. Or give --nodes, --edges and --max-degree.",
    ),
]


@dataclass(frozen=True)
class _Counts:
    nodes: Annotated[float | None, Option(metavar="N", help="In place of GRAPH: its nodes.")] = None
    edges: Annotated[float | None, Option(metavar="N", help="Its undirected edges.")] = None
    max_degree: Annotated[float | None, Option(metavar="N", help="Its largest degree.")] = None
    min_degree: Annotated[
        float | None, Option(metavar="N", help="Its least degree: 0 by default.")
    ] = None

    def subject(self, graph: str | None, reading: Reading) -> Any:
        from hypembed.bounds import GraphCounts

        given = {key: value for key, value in asdict(self).items() if value is not None}
        if graph is not None and not given:
            return reading.read(graph)
        if graph is not None or {"nodes", "edges", "max_degree"} - given.keys():
            raise InputError("give either a graph, or all of --nodes, --edges and --max-degree")
        if reading.directed:
            raise InputError("counts stand for an undirected graph: give the graph itself")
        return GraphCounts(**given)


def bound(
    graph: _OptionalGraph = None,
    *,
    space: SpaceOption = "H5",
    flags: CalculatorFlags,
    excess: Annotated[
        float | None, Option(help="Also find the largest radius at which M meets this target.")
    ] = None,
    trials: Annotated[
        int | None, Option(help="Also estimate the Rademacher terms, from this many samples of M.")
    ] = None,
    seed: SeedOption = 0,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
    as_json: JsonOption = False,
) -> None:
    """Prove how close to the best model M samples can get.

    A sample is a tuple: a positive pair and its negative pairs. M is --samples, or else a million.
    Risk is a tuple's expected loss, and excess risk is how far that is above the best model's.
    """
    from hypembed import bounds
    from hypembed.bounds.setting import make_setting

    witness = flags.load_witness()
    setting = make_setting(counts.subject(graph, reading), space, witness, problem_flags.options())
    result = bounds.bound(setting, delta=flags.delta)
    radii = estimate = None
    if excess is not None:
        radii = bounds.largest_radius(setting, excess=excess, delta=flags.delta)
    if trials is not None:
        estimate = bounds.rademacher(setting, trials=trials, seed=seed)
    flags.draw(setting, excess)
    if as_json:
        extras = {"largest_radius": radii, "rademacher": estimate}
        print_json(result.as_dict() | {key: one.as_dict() for key, one in extras.items() if one})
    else:
        print_bounds(result, radii, estimate)


def samples(
    graph: _OptionalGraph = None,
    *,
    space: Annotated[
        str,
        Option(
            "--space", "--spaces", help="A space such as H5 or E4+pop, or several joined by commas."
        ),
    ] = "H5",
    excess: Annotated[
        float | None,
        Option(help="The target: how far the risk may be above the best, 0.1 by default."),
    ] = None,
    least_map: Annotated[
        float | None, Option("--map", help="With --measure: a target MAP, in place of --excess.")
    ] = None,
    measuring: Measuring,
    flags: CalculatorFlags,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
    as_json: JsonOption = False,
) -> None:
    """Find how many samples training needs.

    By default the size is proved, and is often far too large. --measure finds it by training.
    A sample is a positive pair and its negative pairs, and risk is its expected loss. With
    --samples, it also finds the largest radius that they support.
    """
    from hypembed import bounds
    from hypembed.bounds.calculator import DEFAULT_EXCESS
    from hypembed.bounds.setting import make_setting

    options, spaces = measuring.options(map=least_map), space.split(",")
    if measuring.measure and graph is None:
        raise InputError("--measure trains on the graph, which counts cannot give: give the graph")
    if flags.plot is not None and len(spaces) > 1 and not measuring.measure:
        raise InputError("the bounds are drawn for one space: give one, or add --measure")
    witness, subject = flags.load_witness(), counts.subject(graph, reading)
    target = DEFAULT_EXCESS if excess is None else excess
    if measuring.measure:
        options |= {"excess": excess, "delta": flags.delta}
        run_samples(subject, spaces, problem_flags.options(), options, target, flags, as_json)
        return
    answers = {}
    for name in spaces:
        setting = make_setting(subject, name, witness, problem_flags.options())
        result, radii = bounds.sample_complexity(setting, excess=target, delta=flags.delta), None
        if problem_flags.samples is not None:
            radii = bounds.largest_radius(setting, excess=target, delta=flags.delta)
        flags.draw(setting, target)
        answers[name] = result.as_dict() | ({"largest_radius": radii.as_dict()} if radii else {})
        if not as_json:
            if len(spaces) > 1:
                say(f"--- {name} ---")
            print_sizes(result, radii)
    if as_json:
        print_by_space(answers)


def crossover(
    graph: GraphArgument,
    *,
    noise: Annotated[
        float | None,
        Option(help="How often a non-edge is drawn as a link, relative to an edge: 0 by default."),
    ] = None,
    space: Annotated[
        str | None,
        Option(
            help="The hyperbolic space. By default it is that of --witness, or has the flat "
            "one's dimension."
        ),
    ] = None,
    against: Annotated[
        str | None,
        Option(
            help="The flat space to beat, such as E3. By default it is the plane, or with "
            "--measure flat space of the same dimension. Naming E2 can give a sharper proof."
        ),
    ] = None,
    radius: Annotated[
        float | None,
        Option(
            help="The greatest distance from the origin. A proof takes by default the least that "
            "holds the witness."
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(help="The loss's threshold. A proof takes by default one that suits the witness."),
    ] = None,
    loss: Annotated[
        str | None, Option(help="With --measure: the loss, in place of the ramp.")
    ] = None,
    law: Annotated[str | None, Option(help="With --measure: how negatives are drawn.")] = None,
    negatives: Annotated[
        int | None, Option(help="With --measure: the negative pairs for each positive one.")
    ] = None,
    measuring: Measuring,
    flags: CalculatorFlags,
    reading: Reading,
    as_json: JsonOption = False,
) -> None:
    """Find from how many samples hyperbolic space beats flat space.

    By default the size is proved, which takes a tree or a --witness. --measure finds it by
    training, on any graph. Flat space may also stay ahead, and the answer then says so.
    """
    from hypembed.bounds.crossing import crossover_setting, find_crossover

    options = measuring.options(loss=loss, law=law, negatives=negatives)
    witness, edges = flags.load_witness(), reading.read(graph)
    if measuring.measure:
        shared = {"noise": noise, "radius": radius, "threshold": threshold, "delta": flags.delta}
        rival = space or (None if witness is None else str(witness.space))
        run_crossover(edges, rival, against, shared, options, flags, as_json)
        return
    setting = crossover_setting(edges, space, against, noise, radius, threshold, witness)
    result = find_crossover(setting, against, flags.delta)
    # With no witness, a curve that fell below the flat floor would prove nothing.
    flags.draw(setting, result.plane.excess if result.plane and result.best else None)
    if as_json:
        print_json(result.as_dict())
    else:
        print_crossover(result)
