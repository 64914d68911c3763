"""The calculator's commands: `bound`, `samples` and `crossover`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    ProblemFlags,
    Reading,
    SeedOption,
    SpaceOption,
)
from hypembed.cli.output import print_json
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError

if TYPE_CHECKING:
    from hypembed.bounds.setting import Setting
    from hypembed.models.placement import Placement

_OptionalGraph = Annotated[
    str | None,
    Argument(metavar="GRAPH", help="An edge list or a built-in name. Or give its counts instead."),
]


@dataclass(frozen=True)
class _Counts:
    nodes: Annotated[float | None, Option(metavar="N", help="In place of GRAPH: its nodes.")] = None
    edges: Annotated[float | None, Option(metavar="N", help="Its undirected edges.")] = None
    max_degree: Annotated[float | None, Option(metavar="N", help="Its largest degree.")] = None
    min_degree: Annotated[float | None, Option(metavar="N", help="Its least degree: 0.")] = None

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


@dataclass(frozen=True)
class _SharedFlags:
    delta: Annotated[float, Option(help="The chance that a guarantee may fail.")] = 0.05
    witness: Annotated[
        Path | None, Option(help="A trained model, for the sharper bounds. A tree needs none.")
    ] = None
    plot: Annotated[
        Path | None,
        Option(help="Draw the bounds against M and against R, to this file."),
        Output.FIGURE,
    ] = None

    def load_witness(self) -> "Placement | None":
        from hypembed.storage.saving import load_placement

        return None if self.witness is None else load_placement(self.witness)

    def draw(self, setting: "Setting", excess: float | None) -> None:
        if self.plot is not None:
            from hypembed.report.bounds import plot_bounds

            plot_bounds(setting, path=self.plot, delta=self.delta, excess=excess)


def bound(
    graph: _OptionalGraph = None,
    *,
    space: SpaceOption = "H5",
    flags: _SharedFlags,
    excess: Annotated[
        float | None, Option(help="Also find the largest radius at which M meets this target.")
    ] = None,
    trials: Annotated[
        int | None, Option(help="Also estimate the Rademacher terms, from so many samples of M.")
    ] = None,
    seed: SeedOption = 0,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
    as_json: JsonOption = False,
) -> None:
    """Bound the excess risk of learning from M tuples (--samples, or else a million)."""
    from hypembed import bounds
    from hypembed.cli.answers import print_bounds

    setting = _pose(graph, space, flags, counts, reading, problem_flags)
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
    space: SpaceOption = "H5",
    excess: Annotated[float, Option(help="The target excess risk.")] = 0.1,
    flags: _SharedFlags,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
    as_json: JsonOption = False,
) -> None:
    """Find the least M for a target excess risk. With --samples, the largest radius too."""
    from hypembed import bounds
    from hypembed.cli.answers import print_sizes

    setting = _pose(graph, space, flags, counts, reading, problem_flags)
    result = bounds.sample_complexity(setting, excess=excess, delta=flags.delta)
    radii = None
    if problem_flags.samples is not None:
        radii = bounds.largest_radius(setting, excess=excess, delta=flags.delta)
    flags.draw(setting, excess)
    if as_json:
        print_json(result.as_dict() | ({"largest_radius": radii.as_dict()} if radii else {}))
    else:
        print_sizes(result, radii)


def crossover(
    graph: GraphArgument,
    *,
    noise: Annotated[
        float | None, Option(help="How likely a pair is under the wrong label: 0.")
    ] = None,
    space: Annotated[
        str | None, Option(help="The witness's, or hyperbolic space of the flat one's dimension.")
    ] = None,
    against: Annotated[
        str | None,
        Option(help="The flat space to beat, such as E3. Without it: the plane, by stars alone."),
    ] = None,
    radius: Annotated[
        float | None, Option(help="By default, the least that holds the witness.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Of the ramp loss. By default, one that suits the witness.")
    ] = None,
    flags: _SharedFlags,
    reading: Reading,
    as_json: JsonOption = False,
) -> None:
    """Find the least M at which hyperbolic space provably beats every flat embedding."""
    from hypembed.bounds.crossing import cross, pose_crossover
    from hypembed.cli.answers import print_crossover

    witness = flags.load_witness()
    setting = pose_crossover(reading.read(graph), space, against, noise, radius, threshold, witness)
    result = cross(setting, against, flags.delta)
    # With no witness, a curve that fell below the flat floor would prove nothing.
    flags.draw(setting, result.plane.excess if result.plane and result.best else None)
    if as_json:
        print_json(result.as_dict())
    else:
        print_crossover(result)


def _pose(
    graph: str | None,
    space: str,
    flags: _SharedFlags,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
) -> "Setting":
    from hypembed.bounds.setting import pose

    witness = flags.load_witness()
    return pose(counts.subject(graph, reading), space, witness, problem_flags.options())
