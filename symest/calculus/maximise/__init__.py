"""Maximisation that argues its case, for a likelihood and a posterior alike."""

from .argument import maximise
from .objective import Maximum, Objective

__all__ = ["Maximum", "Objective", "maximise"]
