"""Whether the nodes that `extend` added found good places among the fixed ones."""

from dataclasses import replace

import numpy as np

from hypembed.evaluation.ranking import rank_edges
from hypembed.graphs import Graph
from hypembed.models.provenance import aligned
from hypembed.models.scorer import Scorer

_QUERIES = 500
# New edges that rank worse than this share of the old ones' MAP are worth a remark.
_FAIR_SHARE = 0.9


def reason_to_free(old: Scorer, grown: Scorer, graph: Graph) -> str | None:
    """Why it may help to let the old points move as well, or None if nothing suggests it."""
    changed = grown.record.nodes_of_other_graph != (old.record.nodes_of_other_graph or 0)
    if changed and old.record.graph is not None and old.record.graph.graph_fingerprint:
        return "the edges among the old nodes have changed, and fixed points cannot follow them"
    graph = aligned(graph, grown)
    is_new = np.maximum(graph.heads, graph.tails) >= len(old)
    if is_new.all() or not is_new.any():
        return None
    ordered = replace(graph, directed=True)
    new_map, old_map = (
        rank_edges(grown, ordered.with_edges(part), graph, _QUERIES, 0, non_edges=0).map
        for part in (is_new, ~is_new)
    )
    if new_map >= _FAIR_SHARE * old_map:
        return None
    return (
        f"the new nodes' edges fit worse than the old ones (MAP {new_map:.2f} against "
        f"{old_map:.2f}), as they do when new nodes join parts that lie far apart"
    )
