"""Check and time both GPU engines and the GNNs on a card, in under five minutes.

    python experiments/benchmark/card.py

It needs no data and no network. Each stage has a process and a time limit of its own, so one that
fails or hangs does not hide the others. The exit status is 0 only if every stage passes.
CUDA_VISIBLE_DEVICES picks the card.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import stand_in
from common import print_header, print_row

HERE = Path(__file__).parent
TESTS = [
    "tests/training/test_cuda.py",
    "tests/training/test_engines.py",
    "tests/gnn/test_training.py",
    "tests/nn/test_networks.py",
]
# Each stage's seconds, less than five minutes in all. What one leaves over goes to the next.
LIMITS = {"versions": 25, "tests": 115, "agreement": 45, "speed": 65, "gnn": 25, "networks": 20}


def run_stage(stage, seconds, rehearse, variables):
    """How the stage ended, in a word or two."""
    if stage == "tests":
        chosen = ["-k", "simulator and not barrier"] if rehearse else ["-m", "gpu"]
        command, variables = ["-m", "pytest", "-q", "--tb=short", *chosen, *TESTS], {}
        print("\n### Tests\n", flush=True)
    else:
        command = [HERE / "card_stages.py", stage, "cpu" if rehearse else "cuda"]
    try:
        done = subprocess.run(
            [sys.executable, *command],
            cwd=HERE.parents[1],
            env=os.environ | variables,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return "out of time"
    return "FAILED" if done.returncode else "passed"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--stages", nargs="+", choices=LIMITS, default=list(LIMITS))
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="with no card: torch on the CPU, the fused engine on a stand-in driver, small graphs",
    )
    options, endings = parser.parse_args(), {}
    if options.rehearse:
        print("A rehearsal: nothing below ran on a GPU.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        variables = stand_in.build(folder) if options.rehearse else {}
        deadline = time.perf_counter()
        for stage in options.stages:
            began, deadline = time.perf_counter(), deadline + LIMITS[stage]
            ending = run_stage(stage, deadline - began, options.rehearse, variables)
            endings[stage] = ending, f"{time.perf_counter() - began:.0f}"
            # Without a card the tests would be skipped, and seem to pass.
            if (stage, ending) == ("versions", "FAILED"):
                break
    print_header("Summary", "stage", "result", "seconds")
    for stage, ending in endings.items():
        print_row(stage, *ending)
    sys.exit(any(ending != "passed" for ending, _ in endings.values()))


if __name__ == "__main__":
    main()
