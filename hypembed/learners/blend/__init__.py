"""The blend: a small network that weighs an embedding against the graph's short walks."""
