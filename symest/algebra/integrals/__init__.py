"""Definite integrals and series, by matching the integrand to a standard form, with the conditions for convergence."""

from .integrate import integrate
from .products import Sign, known_sign, reduced
from .series import series
from .total import Form, Piece, Total

__all__ = ["Form", "Piece", "Sign", "Total", "integrate", "known_sign", "reduced", "series"]
