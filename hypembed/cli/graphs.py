"""The commands that work on a graph alone."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hypembed.cli.options import (
    GraphArgument,
    HeldOutOption,
    JsonOption,
    NodeFlags,
    Reading,
    SeedOption,
)
from hypembed.cli.output import note, print_facts
from hypembed.cli.writing import Output


def info(
    graph: GraphArgument, nodes: NodeFlags, reading: Reading, as_json: JsonOption = False
) -> None:
    """Show how a graph is read, and count its nodes, edges and degrees."""
    from hypembed.readers.summary import describe

    facts = describe(reading.read(graph, nodes)).as_dict()
    if not as_json:
        # How a file was read is on standard error already.
        del facts["read_as"]
        facts = {key.replace("cycles", "edges_beyond_a_tree"): one for key, one in facts.items()}
    print_facts(facts, as_json)


def split(
    graph: GraphArgument,
    train: Annotated[
        Path, Argument(metavar="TRAIN", help="Where to write the training edges."), Output.TABLE
    ],
    test: Annotated[
        Path, Argument(metavar="TEST", help="Where to write the held-out edges."), Output.TABLE
    ],
    reading: Reading,
    held_out: HeldOutOption = 0.1,
    by_time: Annotated[
        bool, Option("--by-time", help="Hold out the latest edges, in place of random ones.")
    ] = False,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Hold edges out for link prediction.

    They are random ones that leave the graph connected or, with --by-time, the latest.
    """
    from hypembed.evaluation.splitting import split_edges
    from hypembed.readers.writing import write_edge_list

    whole = reading.read(graph)
    result = split_edges(whole, held_out, seed=seed, by_time=by_time)
    write_edge_list(result.train, train)
    write_edge_list(result.test, test)
    needed = {"--directed": whole.directed, "--bipartite": whole.bipartite}
    if flags := [flag for flag, is_needed in needed.items() if is_needed]:
        note(f"read these two files with {' and '.join(flags)}")
    shown = ["requested", "possible", "taken"]
    if by_time:
        shown += ["unseen_links", "cut_off", *(["cut_off_time"] if as_json else [])]
    print_facts({name: getattr(result, name) for name in shown}, as_json)
