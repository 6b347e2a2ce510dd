"""The rule for unknowns that are numbers: they are eliminated in turn, each by the sign of its derivative."""

from .argument import maximise
from .objective import Findings, Objective

__all__ = ["Findings", "Objective", "maximise"]
