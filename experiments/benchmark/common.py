"""Running a measurement in a process of its own, and printing tables."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor


def in_fresh_process(function, *arguments, **options):
    """Keeps each library's threads and each run's peak memory apart."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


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
