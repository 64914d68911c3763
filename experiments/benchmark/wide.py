"""The kernel at its two extremes: wide flat rows with few negatives, and narrow curved ones."""

from contextlib import ExitStack, contextmanager
from functools import partial

from common import print_header, print_in_turns, print_row
from peers import plain_loop
from trainer import trainer

import hypembed as he

DIMENSION, NEGATIVES = 128, 3
TIMED_EPOCHS, SCORED_EPOCHS, SEEDS = 10, 20, (0, 1)


@contextmanager
def trainers(options):
    """This checkout's and any earlier one's, each by the words that follow a space's name."""
    with ExitStack() as stack:
        found = {"": stack.enter_context(trainer())}
        if options.before:
            found[", before"] = stack.enter_context(trainer(options.before))
        yield found


def wide(options):
    graph = he.read_graph(options.astro)
    plain = plain_loop(graph, DIMENSION, NEGATIVES, options.threads)
    positives = TIMED_EPOCHS * len(graph.tails)
    fixed = {"loss": "logistic", "negatives": NEGATIVES, "init": "random"}
    with trainers(options) as found:
        runs = {
            space + when: partial(train, options.astro, space, threads=options.threads, **fixed)
            for space in (f"I{DIMENSION}", f"E{DIMENSION}")
            for when, train in found.items()
        }
        timed = {name: partial(run, epochs=TIMED_EPOCHS) for name, run in runs.items()}
        print_in_turns(
            "Wide flat spaces", {"the plain loop": lambda: positives / plain(positives)} | timed
        )
        print_header("Their held-out MAP", "space", *(f"seed {seed}" for seed in SEEDS))
        for name, run in runs.items():
            scores = (run(held_out=True, epochs=SCORED_EPOCHS, seed=seed) for seed in SEEDS)
            print_row(name, *(f"{score:.3f}" for score in scores))


def narrow(options):
    fixed = {"directed": True, "epochs": 2, "init": "random", "threads": options.threads}
    with trainers(options) as found:
        runs = {
            f"H10{when}": partial(train, options.nouns, "H10", **fixed)
            for when, train in found.items()
        }
        print_in_turns("Nouns in H10", dict(reversed(runs.items())))
