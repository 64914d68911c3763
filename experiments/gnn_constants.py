"""Time L_F and P_F on a large block model, and measure the memory that they take.

python experiments/gnn_constants.py --nodes 1000000
"""

import argparse
import time
import tracemalloc

from hypembed import gnn

MODELS = ("gcn", "gcn:6", "gcnii", "gcnii:6", "sgc", "appnp", "gprgnn")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--nodes", type=int, default=1_000_000)
    data = gnn.load_data(f"blocks:{parser.parse_args().nodes}")
    print(f"{data.node_count:,} nodes, {data.adjacency.nnz:,} entries in the adjacency\n")
    print("| model | seconds | CPU seconds | peak MB | L_F | P_F |\n|---|--:|--:|--:|--:|--:|")
    for model in MODELS:
        architecture = gnn.Architecture.parse(model, power=1.5)
        tracemalloc.start()
        wall, cpu = time.perf_counter(), time.process_time()
        constants = gnn.architecture_constants(data, architecture, weight_norm=2)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"| {model} | {wall:.1f} | {cpu:.1f} | {megabytes:.0f} "
            f"| {constants.lipschitz:.3g} | {constants.smoothness:.3g} |"
        )


if __name__ == "__main__":
    main()
