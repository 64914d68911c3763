"""The gaps between training and test nodes, drawn over the iterations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from hypembed.gnn.comparison import ModelResult
from hypembed.report.figures import new_figure, save_figure
from hypembed.support.files import PathLike

_GAPS = ("loss_gap", "accuracy_gap", "gradient_gap")


def plot_gaps(results: Sequence[ModelResult], path: PathLike | None = None) -> Figure:
    """Draw each model's mean gaps with their range over the seeds, and save to `path` if given."""
    figure = new_figure(11, 3.4)
    panels = figure.subplots(1, len(_GAPS))
    for axes, gap in zip(panels, _GAPS, strict=True):
        for result in results:
            steps = result.trials[0].history.steps
            values = np.array([getattr(trial.history, gap) for trial in result.trials])
            (line,) = axes.plot(steps, values.mean(axis=0), label=result.name)
            least, most = values.min(axis=0), values.max(axis=0)
            axes.fill_between(steps, least, most, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(xlabel="iteration", ylabel=gap.replace("_", " "), ylim=(0, None))
    figure.legend(handles=panels[0].get_lines(), loc="outside right center", frameon=False)
    if path is not None:
        save_figure(figure, path)
    return figure
