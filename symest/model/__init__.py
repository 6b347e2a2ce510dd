"""What a user declares: the model language, the families, models built in Python, and data files."""

from .problem import Notation, Problem
from .reader import read_model

__all__ = ["Notation", "Problem", "read_model"]
