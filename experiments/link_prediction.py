"""How well does `predict` do?

splits       AUC on fixed splits: files NAME_split_K.mat with train_pos, test_pos and test_neg
rivals       the blend's MAP in `compare`, beside the best embedding and the best rule
calibration  the probabilities of the top 300 links against how many are right
arrivals     in a dated graph, the top 300 links at five cut-offs against those that arrived
size         the time and memory that the top 1,000 links take
"""

import resource
import time
from dataclasses import replace
from pathlib import Path

import harness
import numpy as np
import pandas as pd
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score

import hypembed as he
from hypembed.graphs.splits import divide, on_linked_nodes
from hypembed.support.names import Names

PAIRS = ("train_pos", "test_pos", "test_neg")


def read(source, options):
    graph = he.read_graph(source, directed=options.directed, weights="ignore")
    return replace(graph, names=Names(graph.names)) if options.no_labels else graph


def splits(source, options):
    train, true, false = (loadmat(source)[key].astype(int) for key in PAIRS)
    started = time.process_time()
    # A split lists all the nodes, and also those that keep no training edge.
    nodes = range(max(pairs.max() for pairs in (train, true, false)))
    graph = he.Graph.from_rows([node + 1 for node in nodes], *(train.T - 1))
    links = he.predict_links(graph, pairs=np.vstack([true, false]).tolist(), threads=1).links
    auc = roc_auc_score(np.arange(len(links)) < len(true), [link.score for link in links])
    name = Path(source).stem.partition("_split")[0]
    yield {"graph": name, "auc": 100 * auc, "cpu_seconds": time.process_time() - started}


def rivals(source, options):
    place = {"threads": options.threads, "cluster": options.cluster, "store": options.store}
    spaces, graph = ["blend", *options.spaces.split(",")], read(source, options)
    found = he.compare(graph, spaces, protocol=options.protocol, seeds=options.seeds, **place)
    blend = next(row for row in found.results if row.space == "blend")
    space = max((row for row in found.results if row is not blend), key=lambda row: row.score)
    rule = max(found.baselines, key=lambda row: row.score)
    for scores in zip(blend.scores, space.scores, rule.scores, strict=True):
        names = {"graph": Path(source).stem, "best_space": space.space, "best_rule": rule.baseline}
        yield names | dict(zip(("blend", "space", "rule"), scores, strict=True))


def count_right(prediction, true):
    ends = np.array([true.names.rows([link.head, link.tail]) for link in prediction.links])
    return np.count_nonzero(true.find_edges(*ends.T) >= 0)


def arrivals(source, options):
    graph = he.read_graph(source, directed=options.directed, weights="ignore", time=options.time)
    for number in range(options.seeds):
        graph, later = on_linked_nodes(*he.LatestEdges().split(graph, None))
        found = he.predict_links(graph, options.model, top=300, threads=1)
        by_rule = he.predict_links(graph, "recent", top=300, rehearse=False, threads=1)
        right, (low, high) = count_right(found, later), found.expected_range
        yield {
            "graph": Path(source).stem,
            "cut_off": f"{0.9 ** (number + 1):.0%}",
            "model": found.model.learner.label,
            "expected": found.expected,
            "low": low,
            "high": high,
            "right": right,
            "right_by_recent": count_right(by_rule, later),
            "in_range": int(low <= right <= high),
        }


def calibration(source, options):
    graph = read(source, options)
    for seed in range(options.seeds):
        hidden, known = divide(graph, 0.1, np.random.default_rng(seed))
        known, hidden = on_linked_nodes(known, hidden)
        model = None if options.model is None else he.fit(known, options.model, threads=1)
        # A blend's probabilities do not come from the rehearsal.
        found = he.predict_links(
            known, model, top=300, missing=0.1, rehearse=bool(model), seed=seed, threads=1
        )
        right = count_right(found, hidden)
        error = abs(found.expected - right)
        yield {
            "graph": Path(source).stem,
            "expected": found.expected,
            "right": right,
            "error": error,
        }


def size(source, options):
    started, cpu = time.perf_counter(), time.process_time()
    he.predict_links(read(source, options), top=1000, missing=0.1, threads=options.threads)
    yield {
        "graph": Path(source).stem,
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu,
        # Linux counts in kilobytes.
        "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def main():
    measures = {one.__name__: one for one in (splits, rivals, calibration, arrivals, size)}
    flags = harness.parser(__doc__)
    flags.add_argument("measure", choices=measures)
    flags.add_argument("sources", nargs="+", help="graphs, or the files of the splits")
    flags.add_argument("--directed", action="store_const", const=True, help="read them so")
    flags.add_argument("--time", help="for arrivals: the column of times, if it has no title")
    flags.add_argument("--no-labels", action="store_true", help="keep the labels from the blend")
    flags.add_argument("--seeds", type=int, default=5, help="or for arrivals, cut-offs")
    flags.add_argument("--protocol", default="links", help="for rivals: links or parents")
    flags.add_argument("--spaces", default="H16,E32+pop", help="the embeddings among the rivals")
    flags.add_argument("--model", help="calibrate an embedding in this space, in place of a blend")
    options = harness.parse(flags)
    if options.quick:
        options.seeds = 1
    try:
        rows = [row for one in options.sources for row in measures[options.measure](one, options)]
    except he.InputError as error:
        flags.error(str(error))
    runs = pd.DataFrame(rows)
    groups = runs.groupby(list(runs.select_dtypes(exclude="number")), sort=False)
    table = groups.mean().assign(runs=groups.size()).reset_index()
    harness.write(options, f"link-prediction-{options.measure}", table)


if __name__ == "__main__":
    main()
