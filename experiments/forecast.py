"""How good is `compare`'s forecast? It is made from half of the edges, and checked on all of them.

All sizes are tested on the same links. In `compare`, a training edge is never a rival of a test
link, even where a size leaves it out. The second row of each graph lets those edges compete, as
they would for a user whose file has only half of the edges that exist.
"""

from pathlib import Path

import harness
import numpy as np
import pandas as pd

import hypembed as he
from hypembed.comparison.findings import METRICS
from hypembed.comparison.forecast import CURVE_SHARES, from_curve
from hypembed.evaluation.ranking import rank_edges
from hypembed.graphs.splits import divide

SHARES = [*(share / 2 for share in CURVE_SHARES), 1]
POSITIVES, QUERIES = 600_000, 1000


def curves(graph, space, seed, positives):
    """The MAP at each share, against the same rivals and against those of a smaller file."""
    split = he.split_edges(graph, seed=seed)
    parts = [divide(split.train, share, np.random.default_rng(seed))[0] for share in SHARES]
    for part, known in zip(parts, [*[parts[-2]] * len(CURVE_SHARES), split.train], strict=True):
        epochs = max(1, positives // len(part.tails))
        model = he.fit(part, space, negatives=10, epochs=epochs, seed=seed, threads=1)
        yield [
            rank_edges(model, split.test, edges, QUERIES, seed, non_edges=0).map
            for edges in (split.train, known)
        ]


def check(source, options):
    graph = he.read_graph(source, weights="ignore")
    positives = POSITIVES // 100 if options.quick else POSITIVES
    runs = np.array([list(curves(graph, options.space, seed, positives)) for seed in range(3)])
    sizes = [round(share * graph.edge_count) for share in SHARES[:-1]]
    for rivals, scores in zip(("the same", "with the other half"), runs.T, strict=True):
        *means, truth = scores.mean(axis=1)
        found = from_curve(sizes, means, METRICS["map"], means[-1], scores[-2].std(ddof=1))
        yield {
            "graph": Path(source).stem,
            "rivals": rivals,
            "with_half": means[-1],
            "forecast": found.score,
            "low": found.low,
            "high": found.high,
            "with_all": truth,
            "error": abs(found.score - truth),
            "in_range": found.low <= truth <= found.high,
        }


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("sources", nargs="+", help="the graphs")
    flags.add_argument("--space", default="E15+pop")
    options = harness.parse(flags)
    table = pd.DataFrame([row for source in options.sources for row in check(source, options)])
    harness.write(options, "forecast", table)


if __name__ == "__main__":
    main()
