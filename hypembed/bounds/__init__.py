"""Bounds and certificates. Nothing here imports torch, numba or the trainer."""

from hypembed.bounds.calculator import (
    Bounds,
    Radii,
    SampleSizes,
    bound,
    largest_radius,
    nu,
    sample_complexity,
)
from hypembed.bounds.certificates.checked import CheckedCertificate, certify_checked
from hypembed.bounds.certificates.links import certify_links
from hypembed.bounds.certificates.own_samples import certify_sample
from hypembed.bounds.certificates.risk import RiskCertificate, certify
from hypembed.bounds.complexity import Complexity, Rademacher, rademacher
from hypembed.bounds.counts import GraphCounts
from hypembed.bounds.crossing import Crossover, crossover
from hypembed.bounds.floors import PlaneBias, plane_bias
from hypembed.bounds.headline import Enough
from hypembed.bounds.statistics import Nu
from hypembed.bounds.theorems.theorem import ExcessBound

__all__ = [
    "Bounds",
    "CheckedCertificate",
    "Complexity",
    "Crossover",
    "Enough",
    "ExcessBound",
    "GraphCounts",
    "Nu",
    "PlaneBias",
    "Rademacher",
    "Radii",
    "RiskCertificate",
    "SampleSizes",
    "bound",
    "certify",
    "certify_checked",
    "certify_links",
    "certify_sample",
    "crossover",
    "largest_radius",
    "nu",
    "plane_bias",
    "rademacher",
    "sample_complexity",
]
