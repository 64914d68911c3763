"""Comparing models on one graph: the protocols, the runs and the verdict."""
