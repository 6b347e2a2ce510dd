"""The family of a density, read from its kernel alone: which powers it has, and what stands in its exponent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy

from ...algebra.integrals import reduced
from ...algebra.integrals.forms import centre
from ...algebra.integrals.kernel import Kernel, Span, like_terms
from ...algebra.rewriting import factored
from ...formula import tree as t
from ...formula.context import Range, integers
from ...formula.tree import Formula, Name
from .integration import Integration

Arguments = tuple[Any, ...] | None
ZERO = sympy.S.Zero


@dataclass(frozen=True)
class Named:
    """`arguments` are SymPy's, in the family's order. A `truncated` density has a smaller range."""

    family: str
    arguments: tuple[Any, ...]
    truncated: bool

    def formula(self, work: Integration) -> Formula:
        return Name(f"rm:{self.family}")(*map(work.page.write, self.arguments))


def _uniform(kernel: Kernel) -> Arguments:
    return None if kernel.powers or kernel.exponent else (kernel.span.low, kernel.span.high)


def _beta(kernel: Kernel) -> Arguments:
    x, span = kernel.span.x, kernel.span
    fits = not kernel.exponent and set(kernel.powers) <= {x, 1 - x}
    if not fits or len(kernel.powers) < 2 and (span.low, span.high) != (0, 1):
        return None
    return kernel.powers.get(x, ZERO) + 1, kernel.powers.get(1 - x, ZERO) + 1


def _power_times(kernel: Kernel, shape: Any) -> Arguments:
    """p and c, for x^p exp(-c shape)."""
    x = kernel.span.x
    if not x.is_positive or not set(kernel.powers) <= {x} or set(kernel.exponent) != {shape}:
        return None
    return kernel.powers.get(x, ZERO), -kernel.exponent[shape]


def _gamma(kernel: Kernel) -> Arguments:
    return (found := _power_times(kernel, kernel.span.x)) and (found[0] + 1, found[1])


def _inverse_gamma(kernel: Kernel) -> Arguments:
    return (found := _power_times(kernel, 1 / kernel.span.x)) and (-found[0] - 1, found[1])


def _normal(kernel: Kernel) -> Arguments:
    if kernel.powers or not kernel.exponent or (mean := centre(kernel)) is None:
        return None
    return mean, factored(-1 / (2 * kernel.exponent[kernel.span.x**2]))


def _pareto(kernel: Kernel) -> Arguments:
    x, span = kernel.span.x, kernel.span
    if kernel.exponent or set(kernel.powers) != {x} or span.high != sympy.oo or not x.is_positive:
        return None
    return span.low, -kernel.powers[x] - 1


def _student(kernel: Kernel) -> Arguments:
    if kernel.exponent or len(kernel.powers) != 1 or (middle := centre(kernel)) is None:
        return None
    x, ((base, power),) = kernel.span.x, kernel.powers.items()
    freedom = sympy.expand(-2 * power - 1)
    spread = factored(base.xreplace({x: middle}) / (like_terms(base, x)[x**2] * freedom))
    return (freedom, middle, sympy.sqrt(spread, evaluate=spread.is_number)) if kernel.span.sign(spread) != -1 else None


# How to read each family, which of its arguments are positive, and the ends of its support if they are fixed.
READERS: dict[str, tuple[Callable[[Kernel], Arguments], tuple[int, ...], tuple[Any, Any] | None]] = {
    "Uniform": (_uniform, (), None),
    "Beta": (_beta, (0, 1), (0, 1)),
    "Gamma": (_gamma, (0, 1), (0, sympy.oo)),
    "InverseGamma": (_inverse_gamma, (0, 1), (0, sympy.oo)),
    "Normal": (_normal, (1,), (-sympy.oo, sympy.oo)),
    "Pareto": (_pareto, (0, 1), None),
    "StudentT": (_student, (0,), (-sympy.oo, sympy.oo)),
}


def _counting(work: Integration, shape: Formula, name: Name) -> Named | None:
    """By the ratio of successive terms: λ/(k + 1) is Poisson, and q(k + r)/(k + 1) is negative binomial."""
    term, k = work.page.sympy(shape), work.page.sympy(name)
    line = reduced((k + 1) * term.xreplace({k: k + 1}) / term, work.sign)
    slope, start = factored(line.diff(k)), factored(line.xreplace({k: ZERO}))
    if slope.has(k) or work.sign(start) != 1:
        return None
    if slope == 0:
        return Named("Poisson", (start,), False)
    is_proper = work.sign(slope) == 1 and work.sign(1 - slope) == 1
    return (
        Named("NegativeBinomial", (sympy.expand(factored(start / slope)), factored(1 - slope)), False)
        if is_proper
        else None
    )


def recognise(work: Integration, shape: Formula, name: Name, range: Range, *families: str) -> Named | None:
    """The first of `families`, or of all that have a reader, whose kernel this is."""
    if range.values or any(isinstance(node, t.Fold | t.Cases | t.Relation) for node in shape.walk()):
        return None
    if range.integer:
        return _counting(work, shape, name) if range == integers(0) and not families else None
    low, high = work.ends(range)
    x = sympy.Dummy(**{"positive" if low.is_finite is not False and work.sign(low) in (0, 1) else "real": True})
    kernel = Kernel.of(work.page.sympy(shape).xreplace({work.page.sympy(name): x}), Span(x, low, high, work.sign))
    for family in families or READERS:
        read, positive, support = READERS[family]
        arguments = read(kernel)
        if not arguments or any(argument.is_infinite for argument in arguments):
            continue
        if all(work.sign(arguments[k]) == 1 for k in positive):
            return Named(family, arguments, support not in (None, (low, high)))
    return None
