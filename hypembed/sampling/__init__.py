"""Sampling laws, as data that every engine and every bound reads."""

from hypembed.sampling.laws import Law
from hypembed.sampling.pairs import PairLaw

__all__ = ["Law", "PairLaw"]
