"""Functions for sweeps to run. Workers import this module, so it imports little."""

import os
import signal
import time
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

import hypembed as he


class Tally:
    """Writes a line to a file each time that it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return _arrive, (self.path,)


def _arrive(path):
    with open(path, "a") as file:
        print(os.getpid(), file=file)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def mark(folder, name):
    """Note that a run began, and return how often it has."""
    with Path(folder, str(name)).open("a") as file:
        file.write(".")
        return file.tell()


def echo(shared, task):
    return task


def awkward(shared, task):
    return {
        "numbers": [0.1, -0.0, 2**70, True, None, float("inf"), float("-inf"), float("nan")],
        "scalars": (np.float32(0.1), np.float64(2), np.int8(-3), np.bool_(True), np.str_("é")),
        "arrays": [np.arange(6, dtype="<f4").reshape(2, 3).T, np.zeros((0, 2)), np.array(1.5)],
        "keys": {7: "number", "7": "text", (1, "a"): {"tuple": [], "array": "array0"}},
        "task": task,
    }


def unsavable(shared, task):
    return {"set": {1}, "objects": np.array([None])}[task]


def embed(shared, task):
    """A short fit. A task may ask for its worker's death, the first few times that it is run."""
    if mark(shared["marks"], task["seed"]) <= task.get("deaths", 0):
        os.kill(os.getpid(), signal.SIGKILL)
    return he.fit(shared["graph"], "H2", epochs=3, seed=task["seed"], threads=1).points


def counted(shared, task):
    mark(shared, task)
    if task == "bad":
        raise he.InputError("this task is bad: mend it")
    return task


def die(shared, task):
    if task == "fatal":
        os.kill(os.getpid(), signal.SIGKILL)


def complain(shared, task):
    for message in ("all runs say this", f"only {task % 2} says this"):
        warnings.warn(message, he.HypembedWarning, stacklevel=1)


def meet(shared, task):
    """Wait until two processes are in a run, and tell this one's id."""
    mark(task, os.getpid())
    wait_until(lambda: len(os.listdir(task)) >= 2)
    return os.getpid()


def most_threads(shared, task):
    return max(library["num_threads"] for library in threadpool_info())


def held_data(shared, task):
    from hypembed.sweeps.executors import _held

    return len(_held)
