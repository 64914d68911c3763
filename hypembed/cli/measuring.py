"""`--measure`, which `samples` and `crossover` share: its flags, and what each then does."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from hypembed.cli.answers import CalculatorFlags, print_measured
from hypembed.cli.options import QuietOption, SeedOption
from hypembed.cli.output import print_json
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError, muted
from hypembed.support.options import without_none

if TYPE_CHECKING:
    from hypembed.bounds import Crossover, SampleSizes
    from hypembed.geometry import SpaceLike
    from hypembed.graphs import Graph

_ALWAYS_TAKEN = ("measure", "seed", "quiet")


@dataclass(frozen=True)
class Measuring:
    measure: Annotated[
        bool,
        Option("--measure", help="Find the size that real training needs, from about 120 runs."),
    ] = False
    recover: Annotated[
        bool | None,
        Option(
            "--recover/--no-recover",
            help="With --measure: train on the recovered graph (default), or on the fixed tuples.",
        ),
    ] = None
    epochs: Annotated[int | None, Option(help="The epochs of each training run.")] = None
    rate: Annotated[float | None, Option(help="With --measure: the learning rate.")] = None
    threads: Annotated[
        int | None, Option(help="How many runs go at once: by default one a core.")
    ] = None
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Send the runs to this Dask scheduler.")
    ] = None
    store: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Keep finished runs there, and resume from them."),
        Output.FOLDER,
    ] = None
    seed: SeedOption = 0
    quiet: QuietOption = False

    def options(self, **others: Any) -> dict[str, Any]:
        """The keyword arguments of a measurement. Without --measure, refuse any that was given."""
        own = {key: value for key, value in asdict(self).items() if key not in _ALWAYS_TAKEN}
        given = without_none(own | others)
        if given and not self.measure:
            name, value = next(iter(given.items()))
            raise InputError(
                f"--{'no-' * (value is False)}{name} needs --measure: add that, or drop it"
            )
        return given | {"seed": self.seed, "progress": False if self.quiet else None}


def run_samples(
    graph: "Graph",
    spaces: list[str],
    problem: dict[str, Any],
    options: dict[str, Any],
    excess: float,
    flags: CalculatorFlags,
    as_json: bool,
) -> None:
    import hypembed
    from hypembed.bounds.setting import make_setting
    from hypembed.measuring.sizes import MeasuringOptions, recipe_of
    from hypembed.report.measured import draw_sizes

    # A space that will be refused is refused before any other is measured.
    every = recipe_of([*spaces], cast(MeasuringOptions, problem | options), by_map="map" in options)
    every.check(graph)
    witness = flags.load_witness()
    by_risk = "map" not in options
    settings = [
        make_setting(graph, one.space, witness, problem) if by_risk and one.space else None
        for one in every.learners
    ]
    results = [hypembed.measure_samples(graph, name, **problem, **options) for name in spaces]
    proved = [
        None if one is None else hypembed.sample_complexity(one, excess=excess, delta=flags.delta)
        for one in settings
    ]
    if as_json:
        answers = zip(spaces, results, proved, strict=True)
        print_by_space({name: _beside(bounds, one.as_dict()) for name, one, bounds in answers})
    else:
        print_measured(results, proved)
    flags.save(lambda: draw_sizes(results, settings))


def run_crossover(
    graph: "Graph",
    space: str | None,
    against: str | None,
    shared: dict[str, Any],
    options: dict[str, Any],
    flags: CalculatorFlags,
    as_json: bool,
) -> None:
    import hypembed
    from hypembed.measuring.sizes import both_sides
    from hypembed.report.measured import draw_crossover

    first, second = cast("tuple[SpaceLike, SpaceLike]", both_sides(space, against))
    proved = None
    # The proof is about the ramp under the noisy law. The measurement repeats its warning.
    if not (options.keys() & {"loss", "law", "negatives"} or graph.bipartite):
        with muted():
            witness = flags.load_witness()
            proved = hypembed.bounds.crossover(
                graph, first, against=second, witness=witness, **shared
            )
    result = hypembed.measure_crossover(graph, first, against=second, **shared, **options)
    if as_json:
        print_json(_beside(proved, result.as_dict()))
    else:
        print_measured([result], [proved])
    flags.save(lambda: draw_crossover(result))


def _beside(proved: "SampleSizes | Crossover | None", measured: dict[str, Any]) -> dict[str, Any]:
    return ({} if proved is None else proved.as_dict()) | {"measured": measured}


def print_by_space(answers: dict[str, dict[str, Any]]) -> None:
    print_json({"spaces": answers} if len(answers) > 1 else next(iter(answers.values())))
