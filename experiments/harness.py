"""What the experiments share: their flags, their sweep, and their table and figure.

options = harness.parse(harness.parser(__doc__))
runs = harness.run(options, measure, shared, tasks, title="...")
harness.write(options, "name", table, figure)
"""

import argparse
from pathlib import Path

import pandas as pd

import hypembed as he
from hypembed.cli.output import print_table
from hypembed.report.figures import save_figure
from hypembed.support.files import replacing


def parser(description):
    """A parser with the common flags, to which a script may add its own."""
    flags = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    flags.add_argument("--out", type=Path, required=True, help="folder for the table and figure")
    flags.add_argument("--quick", action="store_true", help="a small version, to try the script")
    flags.add_argument("--threads", type=int, help="runs at a time: by default, one a core")
    flags.add_argument("--cluster", help="address of a Dask scheduler to send the runs to")
    flags.add_argument("--store", help="where to keep finished runs, and to resume from")
    return flags


def parse(flags, arguments=None):
    """Read the flags, and make the output folder before any work is spent."""
    options = flags.parse_args(arguments)
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        flags.error(f"cannot make the folder {options.out}: {error.strerror}")
    return options


def sweep(options, shared):
    """The `Sweep` that the flags ask for."""
    return he.Sweep(shared, cluster=options.cluster, threads=options.threads, store=options.store)


def run(options, function, shared, tasks, title):
    """A frame with a row for each task: its own keys, and those that `function` returns for it."""
    with sweep(options, shared) as runner:
        outcomes = runner.map(function, tasks, title=title)
    return pd.DataFrame([task | outcome for task, outcome in zip(tasks, outcomes, strict=True)])


def write(options, name, table, figure=None):
    """Print a frame, and write it as NAME.csv and the figure as NAME.png in the output folder."""
    with replacing(options.out / f"{name}.csv") as temporary:
        table.to_csv(temporary, index=False)
    cells = table.astype(object).where(table.notna(), None)
    print_table(list(table.columns), cells.itertuples(index=False))
    if figure is not None:
        save_figure(figure, options.out / f"{name}.png", palette=True)
