"""What the layout search gains in two dimensions, beside the start that it replaces."""

from pathlib import Path

from common import print_header, print_row
from quality import timed

import hypembed as he

# The MAP of Allard and Serrano's own coordinates, in "Navigable maps of structural brain networks
# across species".
PUBLISHED = {
    "CElegans": 0.532,
    "Drosophila2": 0.445,
    "Human2": 0.627,
    "Macaque1": 0.853,
    "Cat1": 0.858,
    "Rat2": 0.697,
}
SPACES = ("H2", "E2", "S2", "E1+pop", "E2+pop")
QUERIES = 4000


def fitted(options, graph, space, **others):
    """The model and the seconds that `fit` took, its start included and compiling left out."""
    he.fit("karate", space, epochs=10, progress=False)
    threads = min(options.threads, max(1, graph.node_count // 2000))
    return timed(he.fit, graph, space, threads=threads, progress=False, **others)


def connectomes(options):
    columns = "published", "default", "seconds", "routing", "no search", "its routing"
    print_header("Connectomes in H2", "graph", "nodes", *columns)
    for name, published in PUBLISHED.items():
        graph = he.read_graph(Path(options.connectomes) / f"{name}.edges")
        model, seconds = fitted(options, graph, "H2")
        plain, _ = fitted(options, graph, "H2", init="spectral")
        cells = [*scores(model, graph), *scores(plain, graph)]
        print_row(name, f"{graph.node_count:,}", published, cells[0], f"{seconds:.1f}", *cells[1:])


def scores(model, graph):
    routing = he.greedy_routing(model, graph, progress=False)
    return f"{he.evaluate(model, graph, progress=False).map:.3f}", f"{routing.success:.3f}"


def pubmed(options):
    split = he.split_edges(options.pubmed, 0.1, seed=0)
    columns = "start", "seconds", "MAP of held-out links", "MAP of training edges"
    print_header("Pubmed", "space", *columns)
    for space in SPACES:
        for init in ("auto", "spectral"):
            # A copy of the graph has no search to share with an earlier row.
            train = split.train.on_nodes(split.train.names)
            model, seconds = fitted(options, train, space, init=init)
            links = he.evaluate(model, split.test, train=train, progress=False)
            seen = he.evaluate(model, train, queries=QUERIES, progress=False)
            figures = f"{seconds:.1f}", f"{links.map:.3f}", f"{seen.map:.3f}"
            print_row(space, model.settings["init"], *figures)


def nouns(options):
    graph = he.read_graph(options.nouns, directed=True)
    print_header("Nouns in H2, 40 epochs", "start", "seconds", "MAP", "standard error")
    for init in ("auto", "tree"):
        model, seconds = fitted(options, graph, "H2", init=init, epochs=40)
        found = he.evaluate(model, graph, queries=QUERIES, progress=False)
        figures = f"{seconds:.0f}", f"{found.map:.3f}", f"{found.map_error:.3f}"
        print_row(model.settings["init"], *figures)
