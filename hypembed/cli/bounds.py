"""The calculator's commands: `bound`, `samples` and `crossover`."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

from typer import Argument, Option

from hypembed.cli.answers import (
    CalculatorFlags,
    print_bounds,
    print_choice,
    print_crossover,
    print_sizes,
    print_sizes_side_by_side,
)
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
_SeedsOption = Annotated[
    int | None, Option(help="How many runs each space gets, where spaces are trained: 4.")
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
            "--space",
            "--spaces",
            help="A space such as H5, or several to choose from: E5,H5,E4+pop.",
        ),
    ] = "H5",
    excess: Annotated[
        float | None,
        Option(help="How far the risk may be above the best, in the table: 0.1 by default."),
    ] = None,
    least_map: Annotated[
        float | None, Option("--map", help="With --measure: a target MAP, in place of --excess.")
    ] = None,
    seeds: _SeedsOption = None,
    measuring: Measuring,
    flags: CalculatorFlags,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
    as_json: JsonOption = False,
) -> None:
    """Prove how many samples are enough, and say which space to use.

    A sample is a positive pair and its negative pairs, and risk is its expected loss. One space
    needs no training. Several are each trained on the graph, at one radius. --measure finds how few
    samples real training needs. With --samples, it finds the largest radius that they support.
    """
    spaces, problem = [name.strip() for name in space.split(",")], problem_flags.options()
    chooses = len(spaces) > 1 and graph is not None and problem_flags.samples is None
    options = _effort(measuring, seeds, trains=chooses, map=least_map)
    if measuring.measure and graph is None:
        raise InputError("--measure trains on the graph, which counts cannot give: give the graph")
    if flags.plot is not None and len(spaces) > 1 and not measuring.measure:
        raise InputError("the bounds are drawn for one space: give one, or add --measure")
    subject = counts.subject(graph, reading)
    if len(spaces) > 1 and problem["radius"] is None:
        problem["radius"] = _one_radius(spaces)
    if measuring.measure:
        from hypembed.bounds.calculator import DEFAULT_EXCESS

        options |= {"excess": excess, "delta": flags.delta}
        target = DEFAULT_EXCESS if excess is None else excess
        run_samples(subject, spaces, problem, options, target, flags, as_json)
    elif chooses:
        from hypembed.deciding.choosing import choose_space

        options |= {"excess": excess, "delta": flags.delta, "witness": flags.load_witness()}
        choice = choose_space(subject, spaces, **problem, **options)
        if as_json:
            print_json(choice.as_dict())
        else:
            print_choice(choice)
    else:
        _prove_sizes(subject, spaces, problem, excess, flags, as_json)


def _effort(
    measuring: Measuring, seeds: int | None, *, trains: bool, **others: Any
) -> dict[str, Any]:
    """The options of the training runs. A few of those of --measure also serve without it."""
    if trains and not measuring.measure:
        shared = {"seeds": seeds, "epochs": measuring.epochs, "threads": measuring.threads}
        return replace(measuring, epochs=None, threads=None).options(**others) | shared
    if seeds is not None:
        raise InputError("--seeds is for training several spaces without --measure: drop it")
    return measuring.options(**others)


def _one_radius(names: list[str]) -> float | None:
    from hypembed.bounds.setting import common_radius
    from hypembed.geometry import Space

    try:
        return common_radius([Space(name) for name in names])
    except InputError:
        return None  # --measure also takes learners, and a wrong name is refused later.


def _prove_sizes(
    subject: Any,
    spaces: list[str],
    problem: dict[str, Any],
    excess: float | None,
    flags: CalculatorFlags,
    as_json: bool,
) -> None:
    from hypembed import bounds
    from hypembed.bounds.setting import make_setting

    witness, sizes, radii = flags.load_witness(), {}, {}
    for name in spaces:
        setting = make_setting(subject, name, witness, problem)
        sizes[name] = bounds.sample_complexity(setting, excess=excess, delta=flags.delta)
        target = sizes[name].excess
        if problem["samples"] is not None:
            radii[name] = bounds.largest_radius(setting, excess=target, delta=flags.delta)
        flags.draw(setting, target)
    if as_json:
        answers = {name: one.as_dict() for name, one in sizes.items()}
        for name in radii:
            answers[name]["largest_radius"] = radii[name].as_dict()
        print_by_space(answers)
    elif len(spaces) > 1 and not radii:
        say(sizes[spaces[0]].guarantee)
        say("Which level each space then reaches depends on the graph: give it, and not counts.")
        say("")
        print_sizes_side_by_side(sizes)
    else:
        for name, one in sizes.items():
            if len(spaces) > 1:
                say(f"--- {name} ---")
            print_sizes(one, radii.get(name))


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
    seeds: _SeedsOption = None,
    measuring: Measuring,
    flags: CalculatorFlags,
    reading: Reading,
    as_json: JsonOption = False,
) -> None:
    """Find from how many samples hyperbolic space beats flat space.

    On a tree with hubs, or with a --witness, it is proved against every flat embedding. On any
    other graph both sides are trained, and flat space may win or tie. --measure finds the size
    that real training needs.
    """
    from hypembed.deciding import contest

    options = _effort(measuring, seeds, trains=True, loss=loss, law=law, negatives=negatives)
    witness, edges = flags.load_witness(), reading.read(graph)
    shared: dict[str, Any] = {"noise": noise, "radius": radius, "threshold": threshold}
    shared["delta"] = flags.delta
    if measuring.measure:
        rival = space or (None if witness is None else str(witness.space))
        run_crossover(edges, rival, against, shared, options, flags, as_json)
        return
    result = contest.crossover(edges, space, against=against, witness=witness, **shared, **options)
    if flags.plot is not None:
        from hypembed.bounds.crossing import crossover_setting
        from hypembed.report.crossover import draw_levels, draw_proof

        if result.measured_levels:
            flags.save(lambda: draw_levels(result))
        else:
            setting = crossover_setting(edges, space, against, noise, radius, threshold, witness)
            flags.save(lambda: draw_proof(result, setting))
    if as_json:
        print_json(result.as_dict())
    else:
        print_crossover(result)
