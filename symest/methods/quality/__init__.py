"""How good is the estimator? The Fisher information and its bound, the bias and the mean squared error."""

from .bound import information
from .error import bias
from .fisher import Information, Irregular, fisher_information

__all__ = ["Information", "Irregular", "bias", "fisher_information", "information"]
