"""An unknown covariance or variance, once the mean is fitted: a log determinant against a trace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, SCALAR, Expression, added, identity, zero
from ...algebra.matrices.lemmas import linear, log_det_minus_trace
from ...algebra.matrices.operations import held, inverse, log_det, substitute, trace
from ...algebra.matrices.writing import write
from ...calculus.workings import DEFINITE, Workings, nonsingular, variable
from ...density.squares import HALF, Gaussian
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, Relation, call, equal
from .likelihood import LogLikelihood
from .means import by

MAX_NAMES = 4  # in a deviation that is written out inside a scatter matrix


@dataclass(frozen=True)
class Spread:
    """The log-likelihood holds `unknown` C only in -(count/2) log det C - ½ tr(C⁻¹ scatter).

    `kind` is `scalar`, `diagonal` or `full`.
    """

    unknown: Name
    count: Expression
    scatter: Name
    rows: Formula
    kind: str

    @property
    def is_scalar(self) -> bool:
        return self.kind == "scalar"

    @property
    def structure(self) -> str:
        return "diagonal" if self.kind == "diagonal" else DEFINITE

    @property
    def condition(self) -> Relation:
        return nonsingular(self.scatter, (self.rows, self.rows))

    def terms(self, workings: Workings, covariance: Expression) -> Expression:
        """Those two terms, with this for C."""
        fit = trace(inverse(covariance) * workings.read(self.scatter))
        return (held(self.count) * log_det(covariance) + fit) * -HALF


@dataclass(frozen=True)
class Profile:
    """The log-likelihood as a function of the unknown spreads. What is shown of it holds for any scatter matrices."""

    workings: Workings
    head: Formula
    spreads: tuple[Spread, ...]
    rest: Expression

    def without(self, spread: Spread | None = None) -> Expression:
        others = (other for other in self.spreads if other != spread)
        return self.rest + added(s.terms(self.workings, self.workings.factor(s.unknown)) for s in others)

    def at(self, spread: Spread, covariance: Expression) -> Relation:
        """The log-likelihood with this for the spread's unknown."""
        body = self.without(spread) + spread.terms(self.workings, covariance)
        return equal(t.substitute(self.head, {spread.unknown: write(covariance)}), write(body))

    def generalise(self) -> None:
        page = self.workings.page
        page.declare(*(variable(s.scatter, (s.rows, s.rows), s.structure) for s in self.spreads))
        page.let(self.head, write(self.without()))


def scatters(workings: Workings, likelihood: LogLikelihood, unknowns: Sequence[Name]) -> Profile:
    """Names what each unknown is set against."""
    page, spreads = workings.page, []
    matrices = {name.text for name in unknowns if workings.symbol(name).shape != SCALAR}
    page.section("statistics", sentence("linear.scatter_heading", matrices=bool(matrices)))
    gaussians = [_shortened(workings, one) if one.covariance.names & matrices else one for one in likelihood.gaussians]
    rest = replace(likelihood, gaussians=tuple(gaussians)).body
    for place, unknown in enumerate(unknowns, 1):
        symbol = workings.symbol(unknown)
        form = log_det_minus_trace(rest, symbol)
        letters = ("Q", "R", "G") if symbol.shape == SCALAR else ("W", "S", "V")
        labelled = [Name(letter).labelled(str(place)).text for letter in letters]
        scatter = workings.name(form.scatter, *(labelled if len(unknowns) > 1 else letters))
        if unknown.text in matrices:
            workings.page.use("trace_trick")
            quadratic = (form.rest - rest) * 2 - form.count * log_det(workings.read(unknown))
            page.say("linear.trace_trick", unknown=unknown, first=place == 1)
            page.show(equal(write(quadratic), call("tr", unknown**-1 * write(form.scatter))))
        page.say("linear.scatter", scalar=symbol.shape == SCALAR, unknown=unknown, several=len(unknowns) > 1)
        workings.display(scatter)
        kind = "full" if unknown.text in matrices else "scalar"
        if page.context.variables[unknown.text].structure == "diagonal":
            kind, scatter = "diagonal", _diagonal_part(workings, scatter, unknown)
        spreads.append(Spread(unknown, form.count, scatter, symbol.shape[0], kind))
        rest = form.rest
    profile = Profile(workings, likelihood.head, tuple(spreads), rest)
    page.say("linear.with_scatter", noun=sentence("maximum.likelihood"))
    page.show(equal(likelihood.head, write(profile.without())))
    return profile


def _shortened(workings: Workings, one: Gaussian) -> Gaussian:
    if len(one.residual.names) <= MAX_NAMES:
        return one
    head = workings.member(one.residual, one.span, "r", "e", "s")
    workings.residuals.append(head)
    workings.page.say("linear.residual")
    workings.display(head)
    return replace(one, residual=workings.read(head))


def _diagonal_part(workings: Workings, scatter: Name, unknown: Name) -> Name:
    shape = workings.symbol(scatter).shape
    part = workings.define(shape, call("diag", call("diag", scatter)), "V", "U", "G", structure="symmetric")
    workings.page.say("linear.diagonal", unknown=unknown, scatter=scatter, part=part)
    workings.page.show(
        equal(*(call("tr", unknown**-1 * matrix) for matrix in (scatter, part))), beside=[workings.definition(part)]
    )
    return part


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
    workings, page, shape = profile.workings, profile.workings.page, (spread.rows, spread.rows)
    precision = workings.free(shape, "Lambda", "Omega", "Psi", structure=spread.structure, role="parameter")
    covariance, change = inverse(workings.read(precision)), precision.accented("d")
    page.declare(variable(change, shape, "diagonal" if spread.kind == "diagonal" else "symmetric"))
    there = profile.at(spread, covariance)
    workings.page.use("inverse_determinant", "jacobi", "trace_differential")
    page.say("linear.to_precision", change=equal(precision, spread.unknown**-1), scatter=spread.scatter)
    page.show(there)
    slope = gradient(spread.terms(workings, covariance), workings.symbol(precision)) * 2
    page.say("linear.differential")
    page.show(equal(t.Differential(there.sides[0]), write(trace(held(slope) * workings.read(change)) * HALF)))
    page.say("linear.vanishes", change=change, diagonal=spread.kind == "diagonal")
    condition = equal(write(slope), write(zero(shape)))
    page.given(condition)
    page.let(spread.unknown, write(covariance))
    return condition, substitute(slope, {precision: inverse(workings.read(spread.unknown))}), identity(ONE)
