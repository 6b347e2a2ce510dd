"""The standard laws, each known by its statistics and its support, and never by the name that a model gave it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import sympy
from sympy import Expr

from ..algebra.integrals import Sign, reduced
from ..algebra.integrals.forms import centre
from ..algebra.integrals.kernel import Domain, like_terms, running
from ..algebra.integrals.kernel import Kernel as Integrand
from ..algebra.matrices.operations import held, inverse
from ..algebra.matrices.reading import read
from ..algebra.matrices.writing import write
from ..algebra.rewriting import factored
from ..algebra.scalars import Scalars
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context, Range, integers
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..model.distributions import distribution, limits
from ..rules import NoMatch, rule
from .split import Split

T = TypeVar("T", Formula, Expr)
UNIT = Range(t.number(0), t.number(1))


def log(x: Formula) -> Formula:
    return t.call("log", x)


def exp(x: Formula) -> Formula:
    return t.call("exp", x)


@frozen
class StandardKernel:
    """`arguments` takes the coefficients of the `statistics`, and gives those of the family, in order.

    The first `needed` statistics must occur. Those in `fixed` must have that coefficient, as log x! has -1. A family
    whose `support` is None has the range that it is found on, and `arguments` takes the ends of that first.
    """

    family: str
    support: Range | None
    statistics: Callable[[Formula], tuple[Formula, ...]]
    arguments: Callable[..., tuple[Formula, ...]]
    needed: int = 1
    fixed: Callable[[Formula], dict[Formula, Formula]] = lambda x: {}


KERNELS = (
    StandardKernel("Uniform", None, lambda x: (), lambda low, high: (low, high), needed=0),
    StandardKernel("Normal", REALS, lambda x: (x**2, x), lambda a, b: (b / (-2 * a), 1 / (-2 * a))),
    StandardKernel("Gamma", POSITIVE, lambda x: (x, log(x)), lambda a, b: (b + 1, -a)),
    StandardKernel("InverseGamma", POSITIVE, lambda x: (1 / x, log(x)), lambda a, b: (-b - 1, -a)),
    StandardKernel("Beta", UNIT, lambda x: (log(x), log(1 - x)), lambda a, b: (a + 1, b + 1), needed=0),
    StandardKernel("Pareto", None, lambda x: (log(x),), lambda low, high, a: (low, -a - 1)),
    StandardKernel(
        "LogNormal", POSITIVE, lambda x: (log(x) ** 2, log(x)), lambda a, b: (-(b + 1) / (2 * a), -1 / (2 * a))
    ),
    StandardKernel(
        "InverseGaussian",
        POSITIVE,
        lambda x: (x, 1 / x),
        lambda a, b: (t.call("sqrt", b / a), -2 * b),
        needed=2,
        fixed=lambda x: {log(x): -t.Div(t.number(3), t.number(2))},
    ),
    StandardKernel(
        "Poisson",
        integers(0),
        lambda x: (x,),
        lambda a: (exp(a),),
        needed=0,
        fixed=lambda x: {log(t.call("factorial", x)): t.number(-1)},
    ),
    StandardKernel("Geometric", integers(0), lambda x: (x,), lambda a: (1 - exp(a),)),
)


def _coefficients(
    kernel: StandardKernel, x: Formula, found: Mapping[T, T], like: Callable[[Formula], T]
) -> list[T] | None:
    """Of the kernel's statistics, if it has just those that were found. `like` puts a formula into their form."""
    statistics, fixed = list(map(like, kernel.statistics(x))), {like(k): like(v) for k, v in kernel.fixed(x).items()}
    free = {key: each for key, each in found.items() if fixed.get(key) != each}
    if len(found) - len(free) == len(fixed) and set(statistics[: kernel.needed]) <= free.keys() <= set(statistics):
        return [free.get(each, like(t.number(0))) for each in statistics]
    return None


@frozen
class Named:
    family: str
    arguments: tuple[Formula, ...]


@rule
def of_number(found: Split, x: Formula, support: Range, context: Context) -> Named:
    scalars = Scalars(context)
    for kernel in (kernel for kernel in KERNELS if kernel.support == support.interior()):
        if (coefficients := _coefficients(kernel, x, found.coefficients, lambda each: each)) is not None:
            arguments = kernel.arguments(*coefficients)
            return Named(kernel.family, tuple(_simplified(argument, scalars) for argument in arguments))
    raise NoMatch


def _simplified(argument: Formula, scalars: Scalars) -> Formula:
    """A quotient by a sum of precisions stays one, as a weighted average is written."""
    if isinstance(argument, t.Div) and isinstance(below := scalars.simplified(argument.denominator), t.Add):
        return scalars.simplified(argument.numerator) / below
    return scalars.simplified(argument)


@frozen
class Recognised:
    """`arguments` are SymPy's, in the family's order. A `truncated` density has a smaller range than the family."""

    family: str
    arguments: tuple[Expr, ...]
    truncated: bool


@rule
def of_product(product: Expr, x: Name, range: Range, context: Context, sign: Sign, *families: str) -> Recognised | None:
    """The law of a number whose density is proportional to the product, among `families` if any are named.

    `sign` settles what the family asks of its arguments, perhaps from the data.
    """
    scalars = Scalars(context)
    if range.integer:
        return _counting(product, scalars.sympy(x), sign) if range == integers(0) and not families else None
    ends = [scalars.sympy(end) if end else side * sympy.oo for end, side in ((range.low, -1), (range.high, 1))]
    u = running(ends[0].is_finite is not False and sign(ends[0]) in (0, 1), 0)
    parts = Integrand.of(product.xreplace({scalars.sympy(x): u}), Domain(u, ends[0], ends[1], sign))
    found = {**{sympy.log(base, evaluate=False): power for base, power in parts.powers.items()}, **parts.exponent}
    for family, arguments in (*_by_table(found, u, x, ends, scalars), *_student(parts)):
        if families and family not in families or any(argument.is_infinite for argument in arguments):
            continue
        law = distribution(family, x, *(Name(f"any:a{k}") for k, _ in enumerate(arguments)))
        letters = {scalars.sympy(Name(f"any:a{k}")): argument for k, argument in enumerate(arguments)}
        gaps = (
            scalars.sympy(b - a if "<" in kind else a - b) for each, _ in limits(law) for a, kind, b in each.links()
        )
        support = law.support[0]
        own = [
            scalars.sympy(end).xreplace(letters) if end else side * sympy.oo
            for end, side in ((support.low, -1), (support.high, 1))
        ]
        inside = all(
            a == b or a.is_infinite or b.is_finite is not False and sign(side * (b - a)) in (0, 1)
            for a, b, side in zip(own, ends, (1, -1))
        )
        is_cut_power = own != ends and (family == "Pareto" or family == "Beta" and len(found) < 2)
        if (
            inside
            and not is_cut_power
            and (family == "Uniform" or all(_is_met(gap.xreplace(letters), sign) for gap in gaps))
        ):
            return Recognised(family, arguments, own != ends)
    return None


def _is_met(gap: Expr, sign: Sign) -> bool:
    """A square root has no other sign."""
    return gap.is_Pow and gap.exp == sympy.S.Half or sign(gap) == 1


def _by_table(
    found: Mapping[Expr, Expr], u: Expr, x: Name, ends: Sequence[Expr], scalars: Scalars
) -> Iterator[tuple[str, tuple[Expr, ...]]]:
    def in_u(statistic: Formula) -> Expr:
        return scalars.sympy(statistic).xreplace({scalars.sympy(x): u})

    for kernel in (kernel for kernel in KERNELS if not (kernel.support and kernel.support.integer)):
        if (coefficients := _coefficients(kernel, x, found, in_u)) is not None:
            values = [*(() if kernel.support else ends), *coefficients]
            letters = [Name(f"any:c{k}") for k, _ in enumerate(values)]
            meanings = dict(zip(map(scalars.sympy, letters), values))
            arguments = (scalars.sympy(each).xreplace(meanings) for each in kernel.arguments(*letters))
            yield kernel.family, tuple(map(factored, arguments) if "Normal" in kernel.family else arguments)


def _student(parts: Integrand) -> Iterator[tuple[str, tuple[Expr, ...]]]:
    """Its statistic is the logarithm of a quadratic, which holds two of its arguments."""
    if not parts.exponent and len(parts.powers) == 1 and (middle := centre(parts)) is not None:
        x, ((base, power),) = parts.span.x, parts.powers.items()
        freedom = sympy.expand(-2 * power - 1)
        spread = factored(base.xreplace({x: middle}) / (like_terms(base, x)[x**2] * freedom))
        if parts.span.sign(spread) != -1:
            yield "StudentT", (freedom, middle, sympy.sqrt(spread, evaluate=spread.is_number))


def _counting(term: Expr, k: Expr, sign: Sign) -> Recognised | None:
    """By the ratio of successive terms: λ/(k + 1) is Poisson, and q(k + r)/(k + 1) is negative binomial."""
    line = reduced((k + 1) * term.xreplace({k: k + 1}) / term, sign)
    slope, start = factored(line.diff(k)), factored(line.xreplace({k: sympy.S.Zero}))
    if slope.has(k) or sign(start) != 1:
        return None
    if slope == 0:
        return Recognised("Poisson", (start,), False)
    arguments = sympy.expand(factored(start / slope)), factored(1 - slope)
    return Recognised("NegativeBinomial", arguments, False) if sign(slope) == 1 and sign(1 - slope) == 1 else None


@rule
def of_vector(found: Split, x: Formula, support: Range, context: Context) -> Named:
    """-½ xᵀΛx + hᵀx is the normal law with the mean Λ⁻¹h and the covariance Λ⁻¹."""
    if support != REALS or (square := found.coefficients.get(x * t.Transpose(x))) is None:
        raise NoMatch
    covariance = inverse(read(square, context, hold=True) * -2)
    pull = read(found.coefficients.get(x, t.ZERO_ARRAY), context, hold=True)
    return Named("MultivariateNormal", (write(covariance * held(pull)), write(covariance)))


@rule
def of_matrix(found: Split, x: Formula, support: Range, context: Context) -> Named:
    """(ν - d - 1)/2 log det X - ½ tr(V⁻¹X) is Wishart's law, and -(ν + d + 1)/2 log det X - ½ tr(ΨX⁻¹) its inverse."""
    power, size = found.coefficients.get(log(t.call("det", x)), t.number(0)), read(x, context).shape[0]
    for family, statistic, side in (("Wishart", x, 1), ("InverseWishart", x**-1, -1)):
        if statistic in found.coefficients:
            scale = read(found.coefficients[statistic], context, hold=True) * -2
            freedom = Scalars(context).simplified(side * (2 * t.Group(power) + size + 1))
            return Named(family, (freedom, write(inverse(scale) if side > 0 else scale)))
    raise NoMatch


RULES = (of_number, of_vector, of_matrix)  # by the number of the variate's axes
