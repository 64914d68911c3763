"""Flat or hyperbolic? Train, compare and bound graph embeddings."""
