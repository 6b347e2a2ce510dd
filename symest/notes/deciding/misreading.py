"""Notations that are read as plain algebra on real numbers, though they may be something else."""

from __future__ import annotations

from itertools import pairwise

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names


def is_likely(left: Formula, right: Formula) -> bool:
    both = t.Listing((left, right))
    is_increment = _has_increments(left) and _has_increments(right)
    is_infinite = isinstance(left, t.Relation) and right in (t.INFINITY, t.Neg(t.INFINITY))  # which solves nothing
    return is_increment or is_infinite or _is_complex(both) or _multiplies_a_function(both)


def _has_increments(formula: Formula) -> bool:
    """Δ and δ may be operators, as in `Δ(x²) = 2xΔx`."""
    factors = (factor for node in formula.walk() if isinstance(node, t.Mul) for factor in node.factors[:-1])
    return any(factor in (Name("Delta"), Name("delta")) for factor in factors)


def _is_complex(formula: Formula) -> bool:
    """A free i or j that is no index may be √−1."""
    nodes = list(formula.walk())
    indices = {name for node in nodes if isinstance(node, t.Index) for name in t.free_names(t.Listing(node.indices))}
    free = t.free_names(formula) - indices
    return "i" in free or ("j" in free and any(isinstance(node, t.Call) and node.function == "exp" for node in nodes))


def _multiplies_a_function(formula: Formula) -> bool:
    """A letter that is both called and multiplied may stand in a convolution or a composition."""
    nodes = list(formula.walk())
    called = {node.function for node in nodes if isinstance(node, t.Apply) and not names.is_probability(node)}
    products = (node.factors for node in nodes if isinstance(node, t.Mul))
    pairs = (pair for factors in products for pair in pairwise(factors))
    return any(a in called and isinstance(b, t.Apply) and b.function == a for a, b in pairs)
