"""Recall at 10 from a float32 faiss index, against the model's own order over all nodes.

python experiments/serving.py hp.obo --closure --epochs 10 --out results

Each query fetches 20 rows, and for links as many more as the node has edges. `first` is the recall
of the first query's own order, and `reranked` that after `rerank`. A tie with the tenth counts.
"""

import faiss
import harness
import numpy as np
import pandas as pd

import hypembed as he

COUNT, FETCHED, NODES = 10, 20, 1000
SPACES = ["H10", "E9+pop", "H2", "H5xE5", "H9+pop"]


def recalls(model, graph, target):
    vectors = he.index_vectors(model, target)
    index = faiss.IndexFlatIP(vectors.items.shape[1])
    index.add(vectors.items)
    known = graph if target == "links" else None
    scorer = model if target == "links" else model.without_popularity()
    adjacency, first, reranked = graph.adjacency(), [], []
    for head in np.random.default_rng(0).permutation(len(model))[:NODES]:
        barred = [head, *([] if known is None else adjacency[[head]].indices)]
        scores = scorer.scores_from(np.array([head]))[0]
        scores[barred] = np.inf
        is_best = scores <= np.partition(scores, COUNT - 1)[COUNT - 1]
        found = index.search(vectors.queries[head], FETCHED + len(barred) - 1)[1]
        first.append(is_best[found[0][~np.isin(found[0], barred)][:COUNT]].sum())
        best = vectors.rerank(model.names[head], found, COUNT, known=known)
        reranked.append(is_best[model.names.rows(name for name, _ in best)].sum())
    return {
        "queries": vectors.queries.shape[1],
        "first": np.mean(first) / COUNT if vectors.exact else np.nan,
        "reranked": np.mean(reranked) / COUNT,
    }


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("graph", nargs="?", default="tree:3,3", help="a file or a built-in name")
    flags.add_argument("--closure", action="store_true", help="join each node to its ancestors")
    flags.add_argument("--epochs", type=int, help="by default, those of `fit`")
    flags.add_argument("--spaces", nargs="+", default=SPACES)
    options = harness.parse(flags)
    graph = he.read_graph(options.graph, closure=options.closure)
    rows = []
    for space in options.spaces[:2] if options.quick else options.spaces:
        model = he.fit(graph, space, epochs=2 if options.quick else options.epochs, threads=1)
        for target in ("neighbors", "links"):
            rows.append({"space": space, "target": target, **recalls(model, graph, target)})
    harness.write(options, "serving", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
