"""Reconstruction MAP from the spectral start and from the tree start, and which one is the default.

    python experiments/tree_start.py mammals karate --spaces H2,H5,E50

Every other setting is `fit`'s default, on one thread.
"""

import argparse

import hypembed as he

QUERIES = 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--spaces", default="H2,H5")
    parser.add_argument("--directed", action="store_true", default=None)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    print("space  spectral   tree  default   graph")
    for source in options.graphs:
        graph = he.read_graph(source, directed=options.directed)
        for space in options.spaces.split(","):
            common = {"epochs": options.epochs, "seed": options.seed, "threads": 1}
            models = (he.fit(graph, space, init=init, **common) for init in ("spectral", "tree"))
            spectral, tree = (he.evaluate(model, graph, queries=QUERIES).map for model in models)
            default = he.fit(graph, space, epochs=0).settings["init"]
            print(f"{space:6} {spectral:8.3f} {tree:6.3f}  {default:9} {source}", flush=True)


if __name__ == "__main__":
    main()
