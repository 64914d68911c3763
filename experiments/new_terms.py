"""How well new terms are placed, and how well `is-a` answers from points alone.

    python experiments/new_terms.py hidden ONTOLOGY
    python experiments/new_terms.py added EARLIER LATER
    python experiments/new_terms.py is-a ONTOLOGY --spaces E9+pop,H10,E10

docs/notes/results.md holds the figures.
"""

import argparse
import time

import numpy as np

import hypembed as he
from hypembed.graphs.closure import closure_of
from hypembed.learners.terms.learner import hidden_terms
from hypembed.prediction.added_terms import AddedTerms
from hypembed.prediction.generality import trial_pairs
from hypembed.prediction.new_terms import place_terms


def place(earlier, later, seed):
    """Place the terms that `later` adds under an old parent, from `earlier` and their labels."""
    added = AddedTerms.between(earlier, later)
    terms = [term for term in zip(added.labels, added.parents, strict=True) if term[1]]
    start = time.process_time()
    result = place_terms(earlier, [label for label, _ in terms], seed=seed, threads=1)
    seconds = time.process_time() - start
    lists = {}
    for link in result.links:
        lists.setdefault(link.head, []).append(earlier.names.row(link.tail))
    first, listed = (
        np.mean([not parents.isdisjoint(lists.get(label, [])[:top]) for label, parents in terms])
        for top in (1, 10)
    )
    print(
        f"seed {seed}: of {len(terms):,} terms, a true parent is first for {first:.3f} and in the "
        f"first ten for {listed:.3f}; {seconds:.0f} CPU seconds"
    )


def answer(graph, space, epochs, seed):
    """The share of right answers on each kind of pair, drawn apart from those of the threshold."""
    model = he.fit(closure_of(graph), space, epochs=epochs, seed=seed, threads=1, progress=False)
    shares = {}
    for kind, ends in trial_pairs(graph, np.random.default_rng(seed)).items():
        pairs = [(graph.names[child], graph.names[parent]) for child, parent in ends.T]
        result = he.is_a_pairs(model, pairs, graph=graph)
        shares[kind] = np.mean([pair.answer == (kind == "ancestors") for pair in result.pairs])
    right = ", ".join(f"{kind} {share:.3f}" for kind, share in shares.items())
    print(f"{space}: {right}; the stated accuracy is {result.accuracy:.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["hidden", "added", "is-a"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--spaces", default="E9+pop,H10,E10")
    parser.add_argument("--epochs", type=int, default=30)
    options = parser.parse_args()
    graph, *later = map(he.read_graph, options.files)
    if options.measure == "hidden":
        hidden = hidden_terms(graph, np.random.default_rng(options.seed))
        place(graph.subgraph(~hidden), graph, options.seed)
    elif options.measure == "added":
        place(graph, later[0], options.seed)
    else:
        for space in options.spaces.split(","):
            answer(graph, space, options.epochs, options.seed)


if __name__ == "__main__":
    main()
