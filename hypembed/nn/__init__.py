"""Torch modules for every space. Importing this loads torch."""

from hypembed.nn.modules import SpaceEmbedding

__all__ = ["SpaceEmbedding"]
