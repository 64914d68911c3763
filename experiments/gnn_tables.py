"""Repeat the experiment of Tang and Liu's "Towards Understanding Generalization of Graph Neural
Networks": Tables 1 to 4 and Figure 1, with the rank correlation between L_F and the loss gap.

    python experiments/gnn_tables.py --root data --figure docs/figures/gnn-loss.png cora citeseer
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy import stats

from hypembed import gnn
from hypembed.report.figures import check_figure_path, new_figure, save_figure
from hypembed.support.files import replacing

# The paper's means: loss gap, accuracy gap in points, and test accuracy in percent.
PAPER = {
    "cora": {
        "gcn": (0.30, 9.76, 85.91),
        "gcn:6": (0.91, 13.45, 82.49),
        "gat": (0.29, 11.00, 86.10),
        "gcnii": (0.19, 7.69, 82.85),
        "gcnii:6": (0.16, 6.24, 82.85),
        "sgc": (0.12, 5.33, 82.39),
        "appnp": (0.16, 7.72, 79.14),
        "gprgnn": (0.24, 8.90, 87.24),
    },
    "citeseer": {
        "gcn": (0.77, 22.11, 71.78),
        "gcn:6": (2.12, 26.48, 66.74),
        "gat": (0.65, 22.69, 72.90),
        "gcnii": (0.43, 14.85, 73.61),
        "gcnii:6": (0.43, 13.49, 72.89),
        "sgc": (0.28, 11.50, 74.37),
        "appnp": (0.25, 9.99, 74.12),
        "gprgnn": (0.55, 19.08, 73.79),
    },
    "pubmed": {
        "gcn": (0.03, 1.08, 85.29),
        "gcn:6": (0.05, 1.49, 84.21),
        "gat": (0.03, 1.52, 85.45),
        "gcnii": (0.02, 0.88, 84.70),
        "gcnii:6": (0.02, 0.80, 83.67),
        "sgc": (0.01, 0.73, 82.00),
        "appnp": (0.01, 0.85, 82.86),
        "gprgnn": (0.02, 0.96, 85.07),
    },
    "ogbn-arxiv": {
        "gcn": (0.04, 2.39, 66.92),
        "gcnii": (0.03, 1.47, 67.35),
        "sgc": (0.01, 1.89, 66.89),
        "appnp": (0.03, 1.26, 68.20),
        "gprgnn": (0.03, 1.34, 69.30),
    },
}
# Each measured column's key, scale and decimals, in the order of the paper's.
COLUMNS = (("loss_gap", 1, 2), ("accuracy_gap", 100, 1), ("test_accuracy", 100, 1))


def measure(name, root, seeds, device):
    """Each model's summary, and GCN's losses at each recorded step of each seed."""
    data = gnn.load_data(name, root=root)
    protocol = {"holdout": 0}
    if name == "ogbn-arxiv":
        split = data.given_split()
        protocol = {"split": split, "optimizer": gnn.Adam(steps=700, rate=0.01)}
    results = gnn.compare(data, PAPER[name], seeds=seeds, device=device, **protocol)
    histories = [trial.history for trial in results[0].trials]
    return {
        "summaries": [result.summary() for result in results],
        "steps": histories[0].steps.tolist(),
        "training": [history.train_loss.tolist() for history in histories],
        "test": [history.test_loss.tolist() for history in histories],
    }


def measure_once(name, options):
    """`measure`, or what an earlier run left in the --keep folder."""
    if options.keep is None:
        return measure(name, options.root, options.seeds, options.device)
    path = options.keep / f"{name}-{options.seeds}-seeds.json"
    if not path.exists():
        options.keep.mkdir(parents=True, exist_ok=True)
        measured = measure(name, options.root, options.seeds, options.device)
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(measured))
    return json.loads(path.read_text())


def print_table(name, summaries):
    print(f"\n{name}\n")
    titles = "loss gap | paper | accuracy gap | paper | test accuracy | paper | L_F | printed L_F"
    print(f"| model | {titles} |\n|---|{'--:|' * 8}")
    for summary in summaries:
        cells = [summary["model"]]
        for (key, scale, digits), paper in zip(COLUMNS, PAPER[name][cells[0]], strict=True):
            mean, deviation = scale * summary[key], scale * (summary["deviations"][key] or 0)
            cells += [f"{mean:.{digits}f} ± {deviation:.{digits}f}", f"{paper:.2f}"]
        for key in ("lipschitz", "published_lipschitz"):
            cells.append("-" if summary[key] is None else f"{summary[key]:.3g}")
        print(f"| {' | '.join(cells)} |")


def print_correlations(name, summaries):
    """Spearman's correlation over the models' means, with an exact one-sided permutation test."""
    gaps = [summary["loss_gap"] for summary in summaries]
    paper = [PAPER[name][summary["model"]][0] for summary in summaries]
    lipschitz = [summary["lipschitz"] for summary in summaries]
    printed = [summary["published_lipschitz"] for summary in summaries]
    print()
    for title, first, second in (
        ("L_F and the measured loss gap", lipschitz, gaps),
        ("the printed L_F and the measured loss gap", printed, gaps),
        ("L_F and the paper's loss gap", lipschitz, paper),
        ("the measured and the paper's loss gap", gaps, paper),
    ):
        pairs = [pair for pair in zip(first, second, strict=True) if None not in pair]
        exact = stats.PermutationMethod(n_resamples=np.inf)
        test = stats.pearsonr(*stats.rankdata(pairs, axis=0).T, alternative="greater", method=exact)
        print(
            f"rank correlation of {title}: {test.statistic:.2f} "
            f"(p = {test.pvalue:.2g}, {len(pairs)} models)"
        )


def draw_losses(measurements, path):
    figure = new_figure(4 * len(measurements), 3.2)
    panels = figure.subplots(1, len(measurements), squeeze=False)[0]
    for axes, (name, measured) in zip(panels, measurements.items(), strict=True):
        for nodes in ("training", "test"):
            losses = np.array(measured[nodes])
            axes.plot(measured["steps"], losses.mean(axis=0), label=f"{nodes} nodes")
            axes.fill_between(measured["steps"], losses.min(axis=0), losses.max(axis=0), alpha=0.2)
        axes.set(title=f"GCN on {name}", xlabel="iteration", ylabel="cross-entropy")
        axes.legend()
    save_figure(figure, path)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("datasets", nargs="+", type=str.lower, choices=PAPER)
    parser.add_argument("--root", required=True, help="folder of the data sets")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--figure", help="draw Figure 1 to this file")
    parser.add_argument("--keep", type=Path, help="folder to save measurements in and resume from")
    options = parser.parse_args()
    if options.figure:
        check_figure_path(options.figure)

    measurements = {}
    for name in options.datasets:
        measurements[name] = measure_once(name, options)
        print_table(name, measurements[name]["summaries"])
        print_correlations(name, measurements[name]["summaries"])
    if options.figure:
        draw_losses(measurements, options.figure)


if __name__ == "__main__":
    main()
