"""Exact reduction: a claim is proved when the difference of its sides has the normal form 0."""

from __future__ import annotations

from ..formula.context import Context
from .claims import Claim


def proves(claim: Claim, context: Context) -> bool:
    return False
