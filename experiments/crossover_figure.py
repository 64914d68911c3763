"""The figure of tree_crossover.py: measured excess risk above, and the bounds on it below."""

import numpy as np

from hypembed.bounds.headline import briefly
from hypembed.report.figures import new_figure


def draw_measured(axes, table, searched, proved):
    for learner, colour in zip(table.learner.unique(), ("C0", "C3", "C1", "C2"), strict=True):
        rows = table[table.learner == learner]
        axes.plot(rows.samples, rows.excess, ".-", color=colour, label=learner)
        axes.fill_between(rows.samples, rows.least, rows.most, color=colour, alpha=0.2, linewidth=0)
    axes.axvline(
        proved["spanning_tree"], color="C2", linestyle="--", label="spanning tree: proved crossover"
    )
    axes.axhline(searched, color="C0", linestyle=":", label="E2: best found with the law in hand")


def draw_bounds(axes, bounds_at, noise, proved):
    proved = {name: size for name, size in proved.items() if size is not None}
    # Two of the bounds are steps, which fall at their crossovers.
    steps = [size + step for size in proved.values() for step in (-1, 0)]
    sizes = sorted([*map(round, np.logspace(2, 23, 43).tolist()), *steps])
    answers = [bounds_at(noise, size) for size in sizes]
    for colour, name in zip(("C4", "C5", "C6", "C8", "C9", "C2"), proved, strict=True):
        learner = briefly(answers[0].claims[name]["learner"])
        heights = [answer.bounds[name] for answer in answers]
        axes.plot(
            np.array(sizes, float), heights, "--", color=colour, label=f"H2: {name} ({learner})"
        )


def draw(table, searched, proved, bounds_at):
    """A column for each noise. `bounds_at(noise, samples)` gives the bounds in H2."""
    figure = new_figure(2.8 + 2.3 * len(proved), 5)
    panels = figure.subplots(2, len(proved), sharey=True, squeeze=False)
    for (top, bottom), (noise, one) in zip(panels.T, proved.items(), strict=True):
        draw_measured(top, table[table.noise == noise], searched[noise, "E2"], one.samples)
        draw_bounds(bottom, bounds_at, noise, one.samples)
        top.set_title(f"noise {noise:g}")
        for axes in (top, bottom):
            label = "E2: proved floor (all lie above)"
            axes.axhline(one.plane.excess, color="0.3", linestyle="-.", linewidth=1, label=label)
            axes.set_yscale("symlog", linthresh=1e-3, linscale=0.4)
            axes.set(xscale="log", ylim=(-2e-4, 1.5), xlabel="samples M")
    panels[0, 0].set_ylabel("measured: risk above Bayes")
    panels[1, 0].set_ylabel("proved: risk above Bayes")
    for axes in panels[:, -1]:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    return figure
