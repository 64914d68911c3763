"""Which of a user's held-out links can test a model. Every command asks here."""

from hypembed.graphs import Graph
from hypembed.graphs.splits import shared_pairs
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, warn
from hypembed.support.names import Names


def between_known_nodes(pairs: Graph, names: Names) -> Graph:
    """The pairs that have both of their nodes among `names`, on those nodes and in their order."""
    known = names.find_nodes(pairs.names) >= 0
    if not (known[pairs.heads] & known[pairs.tails]).any():
        return Graph.from_rows(names, [], [], directed=pairs.directed)
    return (pairs if known.all() else pairs.subgraph(known)).on_nodes(names)


def without_unseen_links(
    links: Graph, names: Names, kind: str = "held-out", *, quiet: bool = False
) -> tuple[Graph, int]:
    """The links between the nodes that training has seen, and how many others are left out.

    Args:
        kind: What messages call the links.
        quiet: Give no warning, since the caller's result has a sentence of its own.
    """
    kept = between_known_nodes(links, names)
    if not (unseen := links.edge_count - kept.edge_count):
        return kept, 0
    is_unseen = (names.find_nodes(links.names) < 0) & (links.degrees > 0)
    example = links.names[int(is_unseen.argmax())]
    reason = f"touches a node that training has not seen, such as {example!r}"
    if not kept.edge_count:
        raise InputError(f"every {kind} link {reason}: check that the files name the nodes alike")
    if not quiet:
        warn(f"{unseen:,} of the {links.edge_count:,} {kind} links were left out: each {reason}")
    return kept, unseen


def leaked_pairs(links: Graph, training: Graph) -> Integers:
    """The rows of each link whose ends `training` joins too, in either direction.

    A dated edge that came after its opposite is no leak: whether a reply would come was unknown.
    """
    pairs = shared_pairs(links, training)
    if links.times is None or training.times is None or links.time_unit != training.time_unit:
        return pairs
    heads, tails = pairs.T
    link_times = links.times[links.find_edges(heads, tails)]
    is_later = link_times > training.times[training.find_edges(tails, heads)]
    is_new = training.find_edges(heads, tails) < 0
    leaked: Integers = pairs[~(is_later & is_new)]
    return leaked
