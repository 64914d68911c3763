"""What the fused engine costs the host, measured against a stand-in driver that runs no kernel.

No card can train faster than the host feeds it, so this gives a ceiling and not a speed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import stand_in
from common import print_header, print_row

ROUNDS = 3
CHECKOUT = Path(__file__).parents[2]


def host(options):
    """Each case has the default epochs unless it names others, and 50 negatives, or 7 for paths."""
    cases = {
        "mammals": ("mammals", {}),
        "nouns": (options.nouns, {}),
        "nouns, 10 epochs": (options.nouns, {"epochs": 10}),
        "mammals, distortion loss": ("mammals", {"loss": "distortion", "epochs": 300}),
        "nouns, distortion loss": (options.nouns, {"loss": "distortion", "epochs": 5}),
    }
    with tempfile.TemporaryDirectory() as folder:
        driver = stand_in.build(folder)
        now = measure(CHECKOUT, cases, driver)
        before = options.before and measure(options.before, cases, driver)
    earlier = ["before", "times less", "range"] if before else []
    print_header("The fused engine's host time", "H10", "nanoseconds a positive", *earlier)
    for case, times in now.items():
        cells = [f"{statistics.median(times):,.1f}"]
        if before:
            old = before[case]
            cells += [
                f"{statistics.median(old):,.1f}",
                f"{statistics.median(old) / statistics.median(times):.1f}",
                f"{min(old) / max(times):.1f} to {max(old) / min(times):.1f}",
            ]
        print_row(case, *cells)


def measure(checkout, cases, driver):
    """Run this file in a process that imports hypembed from `checkout`."""
    variables = os.environ | driver | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, __file__, json.dumps(cases)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def nanoseconds_a_positive(path, options):
    import hypembed as he

    if not Path(he.__file__).resolve().is_relative_to(Path(os.environ["PYTHONPATH"]).resolve()):
        sys.exit(f"{os.environ['PYTHONPATH']} is not a checkout of hypembed")
    graph = he.read_graph(path, directed=True)
    for _ in range(ROUNDS):
        settings = he.fit(graph, "H10", engine="cuda", init="random", **options).settings
        yield 1e9 * settings["seconds"] / settings["positives"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # with no kernel, no point moves
    # A run's seconds are then CPU time, which other work on the machine disturbs less.
    time.perf_counter = time.process_time
    given = json.loads(sys.argv[1])
    print(json.dumps({name: list(nanoseconds_a_positive(*case)) for name, case in given.items()}))
