"""Checked, textbook-style derivations for statistical estimation.

The names in `__all__` are the public surface. Each is imported on first use, which keeps the command quick to start.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .api import Derivation, derive
    from .checker import Report, check
    from .errors import ExportError, FileError, LimitError, ModelError, SymestError
    from .model.python import (
        Bernoulli,
        Beta,
        Binomial,
        Categorical,
        Cauchy,
        Cdf,
        Censored,
        ChiSquared,
        Density,
        Dirichlet,
        Discrete,
        DiscreteUniform,
        Exponential,
        Flat,
        Gamma,
        Geometric,
        Improper,
        InverseGamma,
        InverseGaussian,
        InverseWishart,
        Jeffreys,
        Laplace,
        Logistic,
        LogNormal,
        Mixture,
        Model,
        Moments,
        Multinomial,
        MultivariateNormal,
        NegativeBinomial,
        Normal,
        Pareto,
        Pmf,
        Point,
        Poisson,
        Rayleigh,
        StudentT,
        Truncated,
        Uniform,
        Weibull,
        Wishart,
        dot,
        matmul,
    )
    from .model.tables import read_table

__version__ = "0.1.0"
__all__ = [
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "ChiSquared",
    "Density",
    "Derivation",
    "Dirichlet",
    "Discrete",
    "DiscreteUniform",
    "Exponential",
    "ExportError",
    "FileError",
    "Flat",
    "Gamma",
    "Geometric",
    "InverseGamma",
    "InverseGaussian",
    "Jeffreys",
    "Laplace",
    "LimitError",
    "LogNormal",
    "Logistic",
    "Model",
    "ModelError",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "Pareto",
    "Pmf",
    "Point",
    "Poisson",
    "Rayleigh",
    "Report",
    "StudentT",
    "SymestError",
    "Uniform",
    "Weibull",
    "Cdf",
    "Censored",
    "Improper",
    "InverseWishart",
    "Mixture",
    "Moments",
    "Multinomial",
    "Truncated",
    "Wishart",
    "check",
    "derive",
    "dot",
    "matmul",
    "read_table",
]
_HOMES = {"derive": "api", "Derivation": "api", "check": "checker", "Report": "checker", "read_table": "model"}
_HOMES |= {name: "errors" for name in __all__ if name.endswith("Error")}


def __getattr__(name: str) -> Any:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'symest' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES.get(name, 'model.python')}", __name__), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext symest` adds the `%%symest` cell magic."""
    from .magic import register

    register(shell)
