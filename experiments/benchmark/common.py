"""Running a measurement in a process of its own, and printing tables."""

import multiprocessing
import re
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def in_fresh_process(function, *arguments, **options):
    """Keeps each library's threads and each run's peak memory apart."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


def peak_megabytes():
    """From Linux's own record, since `getrusage` also counts the parent process's peak."""
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def engines(device):
    """The options of `fit` for each engine that is at home on the device."""
    if device == "cpu":
        return [{"engine": "compiled"}]
    return [{"engine": engine, "device": device} for engine in ("torch", "cuda")]


def print_header(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_in_turns(title, runs, rounds=5):
    """Time each run once a round, and set it against the first. A run gives positives a second."""
    rates = [[run() for run in runs.values()] for _ in range(rounds)]
    print_header(title, "trainer", "positives a CPU second", "over the first", "range")
    for column, name in enumerate(runs):
        ratios = [one[column] / one[0] for one in rates]
        print_row(
            name,
            f"{statistics.median(one[column] for one in rates):,.0f}",
            f"{statistics.median(ratios):.2f}",
            f"{min(ratios):.2f} to {max(ratios):.2f}",
        )
