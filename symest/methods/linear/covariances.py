"""An unknown covariance or variance, once the mean is fitted: a log determinant against a trace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import SCALAR, Expression, Factor, added, identity, product, scalar
from ...algebra.matrices.lemmas import linear, log_det_minus_trace
from ...algebra.matrices.operations import held, inverse, log_det, size, trace
from ...algebra.matrices.operations import substitute as substitute_factors
from ...algebra.matrices.writing import write
from ...derivation import sentence
from ...formula.context import POSITIVE, Variable, integers
from ...formula.tree import (
    INFINITY,
    Differential,
    Fold,
    Formula,
    Identity,
    Limit,
    Name,
    Relation,
    Transpose,
    call,
    chain,
    equal,
    number,
    substitute,
)
from .gaussian import HALF
from .likelihood import LogLikelihood
from .means import by
from .workings import DEFINITE, Workings, nonsingular, variable


@dataclass(frozen=True)
class Spread:
    """The log-likelihood holds `unknown` C only in -(count/2) log det C - ½ tr(C⁻¹ scatter)."""

    unknown: Name
    count: Expression
    scatter: Name
    is_scalar: bool

    @property
    def condition(self) -> Relation:
        return chain(self.scatter if self.is_scalar else call("det", self.scatter), ">", 0)

    def terms(self, workings: Workings, covariance: Expression) -> Expression:
        """Those two terms, with this for C."""
        return (self.count * log_det(covariance) + trace(inverse(covariance) * workings.read(self.scatter))) * -HALF


def scatters(workings: Workings, likelihood: LogLikelihood, unknowns: Sequence[Name]) -> tuple[list[Spread], Expression]:
    """Names what each unknown is set against, and returns the terms of the log-likelihood that hold none of them."""
    page, rest, spreads = workings.page, likelihood.body, []
    matrices = any(workings.symbol(unknown).shape != SCALAR for unknown in unknowns)
    page.section("statistics", sentence("linear.scatter_heading", matrices=matrices))
    for unknown in unknowns:
        symbol = workings.symbol(unknown)
        form = log_det_minus_trace(rest, symbol)
        letters = ("Q", "R", "G") if symbol.shape == SCALAR else ("W", "S", "V")
        labelled = [Name(letter).labelled(str(len(spreads) + 1)).text for letter in letters]
        scatter = workings.name(form.scatter, *(labelled if len(unknowns) > 1 else letters))
        spreads.append(Spread(unknown, held(form.count), scatter, symbol.shape == SCALAR))
        if symbol.shape != SCALAR:
            workings.use("trace_trick")
            quadratic = (form.rest - rest) * 2 - form.count * log_det(workings.read(unknown))
            page.say("linear.trace_trick")
            page.show(equal(write(quadratic), call("tr", unknown**-1 * write(form.scatter))))
        page.say("linear.scatter", scalar=symbol.shape == SCALAR, unknown=unknown)
        workings.display(scatter)
        rest = form.rest
    page.say("linear.with_scatter", scatters=tuple(spread.scatter for spread in spreads))
    page.show(equal(likelihood.head, write(_whole(workings, spreads, rest))))
    return spreads, rest


def _whole(workings: Workings, spreads: Sequence[Spread], rest: Expression, **at: Expression) -> Expression:
    return rest + added(s.terms(workings, at.get(s.unknown.text) or workings.factor(s.unknown)) for s in spreads)


@dataclass(frozen=True)
class Profile:
    """The log-likelihood as a function of the unknown spreads. What is shown of it holds for any scatter matrices."""

    workings: Workings
    head: Formula
    spreads: tuple[Spread, ...]
    rest: Expression

    def at(self, spread: Spread, covariance: Expression) -> tuple[Formula, Formula]:
        """The head and the body, with this for the spread's unknown."""
        body = _whole(self.workings, self.spreads, self.rest, **{spread.unknown.text: covariance})
        return substitute(self.head, {spread.unknown: write(covariance)}), write(body)

    def generalise(self) -> None:
        page = self.workings.page
        page.declare(*(variable(s.scatter, self.workings.symbol(s.unknown).shape, DEFINITE) for s in self.spreads))
        page.let(self.head, write(_whole(self.workings, self.spreads, self.rest)))


def stationary_point(profile: Profile, spread: Spread) -> None:
    workings, page, unknown = profile.workings, profile.workings.page, spread.unknown
    page.section("first-order", sentence("linear.first_order", unknown=unknown))
    with page.scope():
        profile.generalise()
        condition, slope, clearing = (_by_variance if spread.is_scalar else _by_precision)(profile, spread)
        # Once cleared, the condition is linear in the covariance itself.
        form = linear(clearing * slope, workings.symbol(unknown))
        page.say("linear.solve_spread", unknown=unknown, scalar=spread.is_scalar, factor=write(clearing))
        page.rescale(condition, equal(unknown, write(form.root)), write(inverse(form.left) * clearing))
    workings.name(form.root, unknown.accented("hat").text)


def _by_variance(profile: Profile, spread: Spread) -> tuple[Relation, Expression, Expression]:
    workings, page = profile.workings, profile.workings.page
    variance, symbol = workings.factor(spread.unknown), workings.symbol(spread.unknown)
    slope = gradient(spread.terms(workings, variance), symbol)
    page.say("linear.by_variance", unknown=spread.unknown, scatter=spread.scatter)
    page.show(equal(by(profile.head, symbol), write(slope)))
    return equal(write(slope), 0), slope, variance * variance * 2


def _by_precision(profile: Profile, spread: Spread) -> tuple[Relation, Expression, Expression]:
    workings, page = profile.workings, profile.workings.page
    shape = workings.symbol(spread.unknown).shape
    precision = workings.free(shape, "Lambda", "Omega", "Psi", structure=DEFINITE, role="parameter")
    covariance, change = inverse(workings.read(precision)), precision.accented("d")
    page.declare(variable(change, shape, "symmetric"))
    head, body = profile.at(spread, covariance)
    workings.use("inverse_determinant", "jacobi", "trace_differential")
    page.say("linear.to_precision", change=equal(precision, spread.unknown**-1), scatter=spread.scatter)
    page.show(equal(head, body))
    slope = gradient(spread.terms(workings, covariance), workings.symbol(precision)) * 2
    page.say("linear.differential")
    page.show(equal(Differential(head), write(trace(held(slope) * workings.read(change)) * HALF)))
    page.say("linear.vanishes", change=change)
    condition = equal(write(slope), write(Expression((), shape)))
    page.given(condition)
    page.let(spread.unknown, write(covariance))
    return condition, substitute_factors(slope, {precision: inverse(workings.read(spread.unknown))}), identity(SCALAR[0])


def global_maximum(profile: Profile, spread: Spread) -> None:
    """The log-likelihood is not concave in a covariance, so its values are compared directly."""
    workings, page, unknown = profile.workings, profile.workings.page, spread.unknown
    hat, rows = unknown.accented("hat"), workings.symbol(unknown).shape[0]
    with page.scope():
        profile.generalise()
        ratio = workings.free((rows, rows), *(("u", "r") if spread.is_scalar else ("M", "B", "K")))
        page.let(ratio, hat / unknown if spread.is_scalar else unknown**-1 * hat)
        excess = trace(workings.read(ratio)) - size(rows) - log_det(workings.read(ratio))
        gain = substitute(profile.head, {unknown: hat}) - profile.head
        page.say("linear.compare", unknown=unknown, hat=hat, ratio=workings.definition(ratio))
        if spread.is_scalar:
            page.show(chain(gain, "=", write(spread.count * HALF) * write(excess), ">=", 0))
            page.say("linear.log_bound", u=ratio, equality=equal(unknown, hat))
        else:
            page.show(equal(gain, write(spread.count * HALF) * write(excess)))
            page.say("linear.log_bound_matrix", **_by_eigenvalues(workings, ratio, write(excess), unknown))
        page.paragraph()


def _by_eigenvalues(workings: Workings, ratio: Name, excess: Formula, unknown: Name) -> dict[str, Formula]:
    page, hat, rows = workings.page, unknown.accented("hat"), workings.symbol(unknown).shape[0]
    value, k = page.fresh("lambda", "kappa", "rho"), page.fresh("j", "l", "k")
    page.declare(Variable(value, POSITIVE, length=(rows,)), Variable(k, integers(1, rows), "index"))
    terms = Fold("sum", value[k] - 1 - call("log", value[k]), k, number(1), rows)
    root = unknown ** number(-HALF)
    page.say("linear.eigenvalues", ratio=ratio, similar=root * hat * root, first=value[1], last=value[rows])
    page.checked(chain(excess, ">=", 0))
    page.checked(chain(terms, ">=", 0))
    page.cite("eigenvalues", chain(excess, "=", terms, ">=", 0))
    return {"value": value[k], "ratio": ratio, "equality": equal(unknown, hat)}


def unbounded(profile: Profile, spread: Spread) -> None:
    """With a singular scatter, the log-likelihood rises without bound as the covariance collapses."""
    workings, page = profile.workings, profile.workings.page
    shape = workings.symbol(spread.unknown).shape
    with page.scope():
        profile.generalise()
        if spread.is_scalar:
            page.let(spread.scatter, 0)
            logarithm = write(spread.count * log_det(workings.read(spread.unknown)) * -HALF)
            page.say("linear.perfect_fit", scatter=spread.scatter, unknown=spread.unknown)
            page.show(equal(Limit(logarithm, spread.unknown, number(0), 1), INFINITY))
            return
        t = workings.free(SCALAR, "t", "s", "tau", structure=DEFINITE)
        v, any_vector, any_matrix = (
            workings.free((shape[0], SCALAR[0]), "v", "u", "e"),
            workings.free((shape[0], SCALAR[0]), "any:v"),
            workings.free(shape, "any:W", structure=DEFINITE),
        )
        # Every unit vector v and scatter W with Wv = 0 arise so, from an arbitrary vector and matrix.
        page.let(v, any_vector / call("norm", any_vector))
        projection = Identity(shape[0]) - v * Transpose(v)
        page.let(spread.scatter, projection * any_matrix * projection)
        collapsing = (Identity(shape[0]) + t * v * Transpose(v)) ** -1
        others = _whole(workings, [other for other in profile.spreads if other != spread], profile.rest)
        rising = spread.count * scalar(call("log", 1 + t)) * HALF
        body = write(others + rising - trace(workings.read(spread.scatter)) * HALF)
        page.say("linear.singular", scatter=spread.scatter, v=v, t=t, covariance=equal(spread.unknown, collapsing))
        page.show(equal(substitute(profile.head, {spread.unknown: collapsing}), body))
        page.say("linear.unbounded", t=t)
        page.paragraph()
