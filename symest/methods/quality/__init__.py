"""How good is the estimator? The Fisher information and its bound, the bias and the mean squared error."""

from .bound import information
from .error import bias

__all__ = ["bias", "information"]
