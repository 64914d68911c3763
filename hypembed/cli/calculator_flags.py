"""The flags that all three of the calculator's commands take."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hypembed.cli.writing import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hypembed.bounds.setting import Setting
    from hypembed.models.placement import Placement


@dataclass(frozen=True)
class CalculatorFlags:
    delta: Annotated[float, Option(help="The chance that a guarantee may fail.")] = 0.05
    witness: Annotated[
        Path | None,
        Option(
            help="A trained model that shows how low the risk can go, which the sharper bounds "
            "need. A tree needs none."
        ),
    ] = None
    plot: Annotated[
        Path | None,
        Option(help="Draw the bounds, or with --measure the measured curves, to this file."),
        Output.FIGURE,
    ] = None

    def load_witness(self) -> "Placement | None":
        from hypembed.storage.saving import load_placement

        return None if self.witness is None else load_placement(self.witness)

    def draw(self, setting: "Setting", excess: float | None) -> None:
        if self.plot is not None:
            from hypembed.report.bounds import plot_bounds

            plot_bounds(setting, path=self.plot, delta=self.delta, excess=excess)

    def save(self, draw: "Callable[[], Figure]") -> None:
        if self.plot is not None:
            from hypembed.report.figures import save_figure

            save_figure(draw(), self.plot)
