"""What popularity gains on WordNet, at equal numbers a node, and what it costs."""

from functools import partial

from common import print_header, print_in_turns, print_row
from trainer import trainer

import hypembed as he

SEEDS, NOUNS_EPOCHS = (0, 1, 2), 40


def popularity(options):
    """All settings are the defaults, but for the epochs on the nouns."""
    held_out_mammals()
    with trainer() as train:
        fixed = {"directed": True, "epochs": 2, "init": "random", "threads": options.threads}
        runs = {space: partial(train, options.nouns, space, **fixed) for space in ("E10", "E9+pop")}
        print_in_turns("The speed of popularity", runs)
    graph, shared = (
        he.read_graph(options.nouns, directed=True),
        {"threads": options.threads, "progress": False},
    )
    print_header(f"Nouns after {NOUNS_EPOCHS} epochs", "space", "mean rank", "MAP")
    for space in ("E9+pop", "H9+pop"):
        scores = he.evaluate(he.fit(graph, space, epochs=NOUNS_EPOCHS, **shared), graph, **shared)
        print_row(space, f"{scores.mean_rank:,.2f}", f"{scores.map:.4f}")


def held_out_mammals():
    print_header("Mammals, MAP of held-out links", "space", *(f"seed {seed}" for seed in SEEDS))
    splits = {seed: he.split_edges("mammals", 0.1, seed=seed) for seed in SEEDS}
    for space in ("E4+pop", "H4+pop", "H5", "E5"):
        cells = []
        for seed, split in splits.items():
            model = he.fit(split.train, space, seed=seed, progress=False)
            cells.append(
                f"{he.evaluate(model, split.test, train=split.train, progress=False).map:.3f}"
            )
        print_row(space, *cells)
