"""Do the options that `fit` chooses predict links better, and sooner, than the general defaults?

    python experiments/defaults.py --out results cora.edges grqc.edges --spaces E31+pop I32

A tenth of each graph's edges is held out. `chosen` is `fit` with nothing given, and `general` is
`fit` of the `Problem` with nothing given. With --vary, each other row changes one option of
`chosen`. Seconds are the CPU time of a whole `fit` on one thread.
"""

import time

import harness
import pandas as pd

import hypembed as he

QUERIES = 600
FACTORS = {"negatives": (0.5, 2), "epochs": (0.5, 2), "rate": (0.5, 2), "pull": (0, 4)}
QUIET = {"threads": 1, "progress": False}


def variations(settings):
    """Options that differ from these settings in one thing."""
    yield {"loss": "logistic" if settings["loss"] == "softmax" else "softmax"}
    yield {"init": "spectral" if settings["init"] == "random" else "random"}
    for option, factors in FACTORS.items():
        if value := settings[option]:
            yield from ({option: type(value)(factor * value)} for factor in factors)


def measure(graph, space, vary):
    """A row for each way to train."""
    split = he.split_edges(graph, 0.1, seed=0)

    def run(name, *arguments, **options):
        began = time.process_time()
        model = he.fit(*arguments, **options, **QUIET)
        seconds = time.process_time() - began
        score = he.evaluate(model, split.test, train=split.train, queries=QUERIES, **QUIET).map
        row = {"run": name, "loss": model.settings["loss"], "map": score, "seconds": seconds}
        return row, model.settings

    # This loads the kernel, or compiles it.
    he.fit(split.train, space, epochs=0, init="random", **QUIET)
    chosen, settings = run("chosen", split.train, space)
    yield chosen
    yield run("general", he.Problem(split.train, space))[0]
    for options in variations(settings) if vary else ():
        ((option, value),) = options.items()
        yield run(f"{option}={value}", split.train, space, **options)[0]


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("graphs", nargs="*", default=["karate"], help="files, or graphs' names")
    flags.add_argument("--spaces", nargs="+", default=["E31+pop", "I32"])
    flags.add_argument("--vary", action="store_true", help="also change one option at a time")
    options = harness.parse(flags)
    rows = [
        {"graph": graph, "space": space, **row}
        for graph in options.graphs
        for space in options.spaces[: 1 if options.quick else None]
        for row in measure(graph, space, options.vary)
    ]
    harness.write(options, "defaults", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
