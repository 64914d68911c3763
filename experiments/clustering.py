"""How well k-means and a linear classifier find a data set's classes in each kind of coordinates.

python experiments/clustering.py --root data --out results cora

The embedding sees the edges alone. NMI is the normalised mutual information of the clusters and the
classes. Accuracy is that of logistic regression on standardised columns, over five folds.
"""

from itertools import chain

import harness
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hypembed as he


def measure(shared, task):
    graph, labels = shared
    model = he.fit(graph, task["space"], seed=task["seed"], epochs=task["epochs"], threads=1)
    kinds = {kind: model.to_numpy(coordinates=kind) for kind in ("lorentz", "poincare", "tangent")}
    clusterer = KMeans(labels.max() + 1, n_init=10, random_state=task["seed"])
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return [
        {
            "coordinates": kind,
            "nmi": normalized_mutual_info_score(labels, clusterer.fit_predict(columns)),
            "accuracy": cross_val_score(classifier, columns, labels).mean(),
        }
        for kind, columns in kinds.items()
    ]


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("data", nargs="?", default="blocks", help="a data set of `hypembed gnn`")
    flags.add_argument("--root", help="the folder that holds it")
    flags.add_argument("--space", default="H10", help="a space with a hyperbolic factor")
    options = harness.parse(flags)
    data = he.gnn.load_data(options.data, root=options.root)
    graph = he.read_graph(data.adjacency, weights="ignore")
    seeds, epochs = (1, 5) if options.quick else (3, None)
    tasks = [{"space": options.space, "seed": seed, "epochs": epochs} for seed in range(seeds)]
    with harness.sweep(options, (graph, data.labels)) as runner:
        runs = pd.DataFrame(chain.from_iterable(runner.map(measure, tasks, title="clustering")))
    table = runs.groupby("coordinates").agg(["mean", "min", "max"])
    table.columns = map("_".join, table.columns)
    harness.write(options, "clustering", table.reset_index())


if __name__ == "__main__":
    main()
