"""Keeping a subclass from inheriting what was only true of its parent."""

from collections.abc import Iterable, Mapping
from typing import Any


def withdraw_claims(kind: type, formulas: Iterable[str], unknown: Mapping[str, Any]) -> None:
    """If the class redefines one of its `formulas`, reset each claim that it does not restate.

    A theorem trusts what a space or a loss declares. So a subclass with another formula starts
    from `unknown`, on which no theorem rests.
    """
    if any(formula in vars(kind) for formula in formulas):
        for claim in unknown.keys() - vars(kind).keys():
            setattr(kind, claim, unknown[claim])
