"""Torch modules for every space. Importing this loads torch."""

from hypembed.nn.heads import ClassHead, LinkHead
from hypembed.nn.layers import Centroid, FromSpace, SpaceConv, TangentLinear, ToSpace
from hypembed.nn.learnt_space import LearntSpace
from hypembed.nn.modules import SpaceEmbedding
from hypembed.nn.networks import SpaceNetwork

__all__ = [
    "Centroid",
    "ClassHead",
    "FromSpace",
    "LearntSpace",
    "LinkHead",
    "SpaceConv",
    "SpaceEmbedding",
    "SpaceNetwork",
    "TangentLinear",
    "ToSpace",
]
