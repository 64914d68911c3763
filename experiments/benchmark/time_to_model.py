"""How much CPU time `fit`'s defaults take to a good model, on one thread, beside other trainers."""

from common import print_header, print_row
from peers import node2vec, plain_loop
from trainer import QUERIES, trainer

import hypembed as he

DIMENSION = 128
PLAIN = {"negatives": 3, "threads": 1, "rate": 0.1}
PLAIN_POSITIVES = 20_000_000
# An earlier checkout's epochs: its default on astro-ph, and what it needs for 0.985 on the nouns.
NETWORK_EPOCHS_BEFORE, NOUNS_EPOCHS_BEFORE = 50, 40


def network(options):
    split = he.split_edges(he.read_graph(options.astro), 0.1, seed=0)

    def score(points, space):
        model = he.Embedding(split.train.names, points, space)
        scoring = {"queries": QUERIES, "threads": 1, "progress": False}
        return he.evaluate(model, split.test, train=split.train, **scoring).map

    plain = plain_loop(split.train, DIMENSION, **PLAIN)
    seconds = plain(PLAIN_POSITIVES)
    rows = {"the plain loop": (seconds, score(plain.rows, f"I{DIMENSION}"))}
    popular = f"E{DIMENSION - 1}+pop"
    with trainer() as train:
        for space in (f"I{DIMENSION}", popular):
            rows[space] = train(options.astro, space, held_out=True, timed=True)[:2]
    seconds, directions = node2vec(split.train, DIMENSION)
    rows["fastnode2vec"] = seconds, score(directions, f"I{DIMENSION}")
    rows |= before(options, NETWORK_EPOCHS_BEFORE, options.astro, popular, held_out=True)
    print_times("astro-ph, a tenth of the links held out", rows)


def closure(options):
    with trainer() as train:
        rows = {"E9+pop": train(options.nouns, "E9+pop", directed=True, timed=True)[:2]}
    rows |= before(options, NOUNS_EPOCHS_BEFORE, options.nouns, "E9+pop", directed=True)
    print_times("Nouns, reconstruction", rows)


def before(options, epochs, path, space, **how):
    """The earlier checkout's row. If only a share of its run is timed, it has no MAP."""
    if not options.before:
        return {}
    timed = max(round(options.before_share * epochs), 1)
    with trainer(options.before) as train:
        seconds, score, training = train(path, space, epochs=timed, timed=True, **how)
    if timed == epochs:
        return {f"{space}, before": (seconds, score)}
    whole = seconds + training * (epochs / timed - 1)
    return {f"{space}, before, from {timed} of {epochs} epochs": (whole, None)}


def print_times(title, rows):
    print_header(title, "trainer", "CPU seconds", "over the first", "MAP")
    first = next(iter(rows.values()))[0]
    for name, (seconds, score) in rows.items():
        shown = "" if score is None else f"{score:.3f}"
        print_row(name, f"{seconds:.1f}", f"{seconds / first:.2f}", shown)
