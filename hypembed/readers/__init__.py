"""Reading graphs from files and from other libraries' objects. No other folder knows of either."""

from hypembed.readers.node_attributes import with_attributes
from hypembed.readers.reading import GraphLike, as_graph, read_graph

__all__ = ["GraphLike", "as_graph", "read_graph", "with_attributes"]
