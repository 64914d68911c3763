"""The time and the scores of `compare` on a large graph, beside an earlier checkout's."""

import json
import os
import subprocess
import sys
from pathlib import Path

from common import print_header, print_row

import hypembed as he

SPACES = ["E5", "H5", "E16", "H16"]


def compare(options):
    checkouts = {"this checkout": Path(he.__file__).parents[1], "before": options.before}
    print_header(
        "compare on Pubmed", "version", "CPU seconds", *(f"MAP of {one}" for one in SPACES)
    )
    for name, checkout in checkouts.items():
        if checkout is not None:
            # The first call compiles the kernels, which no later one pays for.
            run(checkout, options.pubmed, "--seeds", "1", "--epochs", "0", "--spaces", "E1")
            spread = ["--threads", str(options.threads), "--spaces", ",".join(SPACES)]
            seconds, found = run(checkout, options.pubmed, *spread)
            scores = (f"{row['score']:.4f} ± {row['deviation']:.4f}" for row in found["results"])
            print_row(name, f"{seconds:.0f}", *scores)


def run(checkout, *arguments):
    """The command's CPU time, with that of its workers, and its result."""
    command = [sys.executable, "-P", "-m", "hypembed", "compare", *arguments, "--json", "--quiet"]
    began = os.times()
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(checkout)}, capture_output=True, check=True
    )
    ended = os.times()
    seconds = sum(ended[2:4]) - sum(began[2:4])
    return seconds, json.loads(done.stdout)
