"""Bounds and certificates. Nothing here imports torch, numba or the trainer."""

from hypembed.bounds.calculator import bound, largest_radius, nu, sample_complexity
from hypembed.bounds.certificates import certify
from hypembed.bounds.complexity import rademacher
from hypembed.bounds.counts import GraphCounts
from hypembed.bounds.crossing import crossover, plane_bias
from hypembed.bounds.links import certify_links

__all__ = [
    "GraphCounts",
    "bound",
    "certify",
    "certify_links",
    "crossover",
    "largest_radius",
    "nu",
    "plane_bias",
    "rademacher",
    "sample_complexity",
]
