"""Training in a process that stays open, with hypembed from any checkout.

Two checkouts can then take short turns, so that a slow spell of the machine falls on both.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
QUERIES = 2000


@contextmanager
def trainer(checkout=CHECKOUT):
    """Yields a function with the arguments and the result of `train`."""
    variables, pipe = os.environ | {"PYTHONPATH": str(checkout)}, subprocess.PIPE
    command = [sys.executable, __file__]
    with subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, text=True) as process:

        def ask(*arguments, **options):
            print(json.dumps([arguments, options]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or sys.exit(f"{checkout} failed to train"))

        yield ask


def train(path, space, directed=False, held_out=False, timed=False, **options):
    """Positives a second of CPU time, or with `held_out`, the MAP of a tenth of the links."""
    if timed:
        return time_to_model(read(path, directed), space, held_out, options)
    if not held_out:
        settings = he.fit(read(path, directed), space, progress=False, **options).settings
        return settings["positives"] / settings["seconds"]
    split = he.split_edges(read(path, directed), 0.1, seed=0)
    model = he.fit(split.train, space, progress=False, **options)
    return he.evaluate(model, split.test, train=split.train, queries=QUERIES, progress=False).map


def time_to_model(graph, space, held_out, options):
    """The CPU time of a whole `fit` on one thread, its MAP, and the time of its steps alone."""
    scored, known = graph, None
    if held_out:
        split = he.split_edges(graph, 0.1, seed=0)
        graph, scored, known = split.train, split.test, split.train
    quiet = {"threads": 1, "progress": False}
    # This loads the kernel, or compiles it.
    he.fit(graph, space, **options | {"epochs": 0, "init": "random"}, **quiet)
    began = time.process_time()
    model = he.fit(graph, space, **options, **quiet)
    seconds = time.process_time() - began
    score = he.evaluate(model, scored, train=known, queries=QUERIES, **quiet).map
    return seconds, score, model.settings["seconds"]


@cache
def read(path, directed):
    return he.read_graph(path, directed=directed)


if __name__ == "__main__":
    import hypembed as he

    if not Path(he.__file__).resolve().is_relative_to(Path(os.environ["PYTHONPATH"]).resolve()):
        sys.exit(f"{os.environ['PYTHONPATH']} is not a checkout of hypembed")
    # A run's seconds are then CPU time, which other work on the machine disturbs less.
    time.perf_counter = time.process_time
    for line in sys.stdin:
        arguments, options = json.loads(line)
        print(json.dumps(train(*arguments, **options)), flush=True)
