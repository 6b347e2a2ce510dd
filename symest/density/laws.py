"""The standard laws, each known by its statistics and its support, and never by the name that a model gave it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..algebra.matrices.operations import held, inverse
from ..algebra.matrices.reading import read
from ..algebra.matrices.writing import write
from ..algebra.scalars import Scalars
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context, Range, integers
from ..formula.tree import Formula
from ..rules import NoMatch, rule
from .split import Split

UNIT = Range(t.number(0), t.number(1))


def log(x: Formula) -> Formula:
    return t.call("log", x)


def exp(x: Formula) -> Formula:
    return t.call("exp", x)


@dataclass(frozen=True)
class Kernel:
    """`arguments` takes the coefficients of the `statistics`, and gives those of the family, in order.

    The first `needed` statistics must occur. Those in `fixed` must have that coefficient, as log x! has -1.
    """

    family: str
    support: Range
    statistics: Callable[[Formula], tuple[Formula, ...]]
    arguments: Callable[..., tuple[Formula, ...]]
    needed: int = 1
    fixed: Callable[[Formula], dict[Formula, Formula]] = lambda x: {}


KERNELS = (
    Kernel("Normal", REALS, lambda x: (x**2, x), lambda a, b: (b / (-2 * a), 1 / (-2 * a))),
    Kernel("Gamma", POSITIVE, lambda x: (x, log(x)), lambda a, b: (b + 1, -a)),
    Kernel("InverseGamma", POSITIVE, lambda x: (1 / x, log(x)), lambda a, b: (-b - 1, -a)),
    Kernel("Beta", UNIT, lambda x: (log(x), log(1 - x)), lambda a, b: (a + 1, b + 1), needed=0),
    Kernel("LogNormal", POSITIVE, lambda x: (log(x) ** 2, log(x)), lambda a, b: (-(b + 1) / (2 * a), -1 / (2 * a))),
    Kernel(
        "InverseGaussian",
        POSITIVE,
        lambda x: (x, 1 / x),
        lambda a, b: (t.call("sqrt", b / a), -2 * b),
        needed=2,
        fixed=lambda x: {log(x): -t.Div(t.number(3), t.number(2))},
    ),
    Kernel(
        "Poisson",
        integers(0),
        lambda x: (x,),
        lambda a: (exp(a),),
        needed=0,
        fixed=lambda x: {log(t.call("factorial", x)): t.number(-1)},
    ),
    Kernel("Geometric", integers(0), lambda x: (x,), lambda a: (1 - exp(a),)),
)


@dataclass(frozen=True)
class Named:
    family: str
    arguments: tuple[Formula, ...]


@rule
def of_number(found: Split, x: Formula, support: Range, context: Context) -> Named:
    scalars = Scalars(context)
    for kernel in (kernel for kernel in KERNELS if kernel.support == support.interior()):
        statistics, fixed = kernel.statistics(x), kernel.fixed(x)
        free = {key: each for key, each in found.coefficients.items() if fixed.get(key) != each}
        has_fixed = len(found.coefficients) - len(free) == len(fixed)
        if has_fixed and set(statistics[: kernel.needed]) <= free.keys() <= set(statistics):
            arguments = kernel.arguments(*(free.get(statistic, t.number(0)) for statistic in statistics))
            return Named(kernel.family, tuple(_simplified(argument, scalars) for argument in arguments))
    raise NoMatch


def _simplified(argument: Formula, scalars: Scalars) -> Formula:
    """A quotient by a sum of precisions stays one, as a weighted average is written."""
    if isinstance(argument, t.Div) and isinstance(below := scalars.simplified(argument.denominator), t.Add):
        return scalars.simplified(argument.numerator) / below
    return scalars.simplified(argument)


@rule
def of_vector(found: Split, x: Formula, support: Range, context: Context) -> Named:
    """-½ xᵀΛx + hᵀx is the normal law with the mean Λ⁻¹h and the covariance Λ⁻¹."""
    if support != REALS or (square := found.coefficients.get(x * t.Transpose(x))) is None:
        raise NoMatch
    covariance = inverse(read(square, context, hold=True) * -2)
    pull = read(found.coefficients.get(x, t.ZERO_ARRAY), context, hold=True)
    return Named("MultivariateNormal", (write(covariance * held(pull)), write(covariance)))


RULES = (of_number, of_vector)
