"""Set each certificate beside the test error that it bounds, over several random splits.

python experiments/gnn_certificates.py --root data cora
"""

import argparse
from collections import defaultdict

import numpy as np

from hypembed import gnn


def certificates(data, seed, delta):
    """Every row sees the same 30% of the labels and is tested on the same nodes."""
    split = gnn.NodeSplit.draw(data.labels, seed=seed)
    undivided = gnn.NodeSplit.draw(data.labels, holdout=0, seed=seed)
    gcn, sgc = (gnn.train(data, model, split, seed=seed).predictions for model in ("gcn", "sgc"))
    refitted = gnn.train(data, "gcn", undivided, seed=seed).predictions
    held_out = gnn.certify_holdout(gcn, data.labels, split, delta)
    clusters = gnn.certify_clusters(data, undivided, delta)
    return {
        "GCN, by hold-out": held_out,
        "SGC, by hold-out": gnn.certify_holdout(sgc, data.labels, split, delta),
        "the cluster classifier": clusters,
        "GCN on all the labels, by transfer from the clusters": gnn.certify_transfer(
            refitted, clusters
        ),
        "GCN on all the labels, by transfer from the first row": gnn.certify_transfer(
            refitted, held_out
        ),
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("--root", help="folder of the data sets")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--delta", type=float, default=0.05)
    options = parser.parse_args()
    data = gnn.load_data(options.dataset, root=options.root)
    print("norms of A to A^10:", " ".join(f"{norm:.4f}" for norm in gnn.filter_norms(data, 10)[1:]))

    rows = defaultdict(list)
    for seed in range(options.seeds):
        for title, certificate in certificates(data, seed, options.delta).items():
            wrong = (certificate.predictions != data.labels)[certificate.split.test]
            rows[title].append((certificate.error_bound, wrong.mean()))
    print("\n| classifier | certified error | range | test error | held |\n|---|--:|--:|--:|--:|")
    for title, pairs in rows.items():
        bounds, errors = np.array(pairs).T
        print(
            f"| {title} | {bounds.mean():.3f} | {bounds.min():.3f} to {bounds.max():.3f} "
            f"| {errors.mean():.3f} | {np.sum(errors <= bounds)} of {options.seeds} |"
        )


if __name__ == "__main__":
    main()
