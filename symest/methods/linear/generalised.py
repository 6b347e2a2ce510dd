"""Logistic, Poisson and other regressions on a linear predictor: the gradient, the Hessian, and concavity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, SCALAR, Expression, NoMatch, Span, added, scalar, zero
from ...algebra.matrices.operations import held, total
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula, Name, call, chain, equal
from ...model.problem import Problem
from .fit import require_free
from .gaussian import HALF, Gaussian, effects, span_of
from .likelihood import densities, over_sample, why_logs_add
from .means import by
from .posterior import normal_priors
from .predictor import RowFunction, linear_predictor, row_function
from .square import coefficients, in_blocks, stacked
from .statistics import Statistics
from .workings import Workings, matching, variable


@dataclass(frozen=True)
class Regression:
    """The objective `head` is the sum over `span` of `row`, at η = θᵀ `design` + `offset`, less ½ θᵀΛθ - θᵀh.

    `penalty` is Λ and `pull` is h; they come from the prior, and are zero without one. `columns` has each
    parameter's part of the design.
    """

    head: t.Apply
    unknown: Name
    span: Span
    eta: Formula
    design: Expression
    columns: dict[Name, Expression]
    offset: Expression
    row: RowFunction
    penalty: Expression
    pull: Expression

    def of_rows(self, part: object) -> Expression:
        """The row's slope or curvature as a scalar, with its sign outside."""
        formula = self.row.written(part, self.eta)
        return -scalar(formula.body) if isinstance(formula, t.Neg) else scalar(formula)

    @property
    def is_concave(self) -> bool:
        """Strictly, in each row's η."""
        return bool(self.row.sign(self.row.curvature).negative)

    @property
    def hessian(self) -> Expression:
        return total(self.of_rows(self.row.curvature) * self.design * self.design.T, self.span) - self.penalty

    def slope(self, workings: Workings) -> Expression:
        prior = self.penalty * workings.factor(self.unknown) - self.pull
        return total(self.of_rows(self.row.slope) * self.design, self.span) - prior


def regression(workings: Workings, problem: Problem, with_prior: bool) -> Regression:
    """Derives the equation for the maximum of the likelihood, or of the posterior."""
    page, sample = workings.page, problem.samples[0]
    priors = normal_priors(workings, problem)[0] if with_prior else []
    page.section("density", sentence("linear.density_heading"))
    logs, span = densities(workings, problem), span_of(sample)
    assert span is not None and sample.distribution.density is not None
    letter = page.fresh("eta", "zeta", "xi")
    with matching("linear.not_linear"):
        predictor = linear_predictor(workings, problem)
    for name in problem.parameters:
        require_free(workings, name)
    with matching("regression.restricted", predictor=predictor):
        density, *limits = (t.substitute(f, {predictor: letter}) for f in (sample.distribution.density, *problem.constraints))
        if any(t.free_names(part) & {name.text for name in problem.parameters} for part in (density, *limits)):
            raise NoMatch
        row = row_function(page, density, letter, [limit for limit in limits if isinstance(limit, t.Relation)])

    page.section("log-likelihood", sentence("linear.log_likelihood"))
    eta = letter[span.index]
    page.declare(Variable(letter, role="statistic", length=(span.last,)))
    page.say("regression.predictor", count=len(problem.parameters), first=problem.parameters[0])
    page.define(eta, predictor)
    forms, offset = effects(workings.read(predictor), list(map(workings.symbol, problem.parameters)))
    columns = {name: held(form.left).T for name, form in zip(problem.parameters, forms)}
    unknown, design = _stack(workings, columns, offset, eta, span)
    body = over_sample(row.written(row.value, eta), sample)
    head = page.fresh("ell")(unknown)
    page.say(why_logs_add(problem))
    page.define(head, logs, body)
    page.let(head, body)
    penalty, pull = zero((design.shape[0],) * 2), zero(design.shape)
    if priors:
        head, penalty, pull = _penalised(workings, head, priors, problem.parameters)
    found = Regression(head, unknown, span, eta, design, columns, offset, row, penalty, pull)
    _differentiate(workings, found)
    if not with_prior:
        page.results["log_likelihood"] = Result("closed", t.substitute(body, {eta: predictor}))
        for name, column in columns.items():
            score = write(total(found.of_rows(row.slope) * column, span))
            page.results[f"score.{name.text}"] = Result("closed", t.substitute(score, {eta: predictor}))
    return found


def _stack(
    workings: Workings, columns: dict[Name, Expression], offset: Expression, eta: Formula, span: Span
) -> tuple[Name, Expression]:
    """One vector of unknowns and one of covariates. From here on, η is defined by those."""
    page = workings.page
    rows, unknown = stacked(workings, list(columns))
    if len(columns) == 1:
        return unknown, columns[unknown]
    letter = page.fresh("a", "u", "g", bold=True)
    page.declare(Variable(letter, role="covariate", shape=(rows,), length=(span.last,)))
    page.let(letter[span.index], in_blocks([[column] for column in columns.values()]))
    design = workings.read(letter[span.index])
    predictor = write(design.T * workings.factor(unknown) + offset)
    page.say("regression.stack")
    page.show(equal(eta, predictor), beside=[workings.definition(letter[span.index])])
    page.let(eta, predictor)
    return unknown, design


def _penalised(
    workings: Workings, likelihood: t.Apply, priors: Sequence[Gaussian], names: Sequence[Name]
) -> tuple[t.Apply, Expression, Expression]:
    """The log-posterior, up to a constant, with the coefficients of the prior's quadratic form."""
    page, (unknown,) = workings.page, likelihood.arguments
    assert isinstance(unknown, Name)
    page.section("posterior", sentence("regression.log_posterior_heading"))
    blocks, column = coefficients(Statistics(workings), priors, list(map(workings.symbol, names)))
    head, theta = page.fresh("J", "G", "F")(unknown), workings.factor(unknown)
    page.say("regression.log_posterior")
    page.define(head, likelihood + write(added(one.quadratic for one in priors) * -HALF))
    if len(names) == 1:
        return head, blocks[0][0], column[0]
    rows = theta.shape[0]
    penalty = workings.define((rows, rows), in_blocks(sized(workings, blocks, names)), "Lambda_0", structure="symmetric")
    defined, pull = [penalty], zero(theta.shape)
    if any(entry.terms for entry in column):
        defined.append(workings.define(theta.shape, in_blocks(sized(workings, [[entry] for entry in column], names)), "h_0"))
        pull = workings.factor(defined[-1])
    body = likelihood + write(theta.T * pull - theta.T * workings.factor(penalty) * theta * HALF)
    page.say("regression.stacked_prior", unknown=unknown)
    page.show(equal(head, body + t.CONST), beside=map(workings.definition, defined), varying=names)
    page.let(head, body)
    return head, workings.factor(penalty), pull


def _differentiate(workings: Workings, found: Regression) -> None:
    page, unknown = workings.page, workings.symbol(found.unknown)
    slope, hessian, scalar_unknown = write(found.slope(workings)), write(found.hessian), unknown.shape == SCALAR
    page.section("first-order", sentence("linear.first_order", unknown=found.unknown))
    assert gradient(found.design.T * workings.factor(found.unknown), unknown) == found.design
    workings.use(*["inner_gradient"] * (not scalar_unknown))
    page.say("regression.gradient", eta=found.eta, design=write(found.design), scalar=scalar_unknown)
    page.show(equal(by(found.head, unknown), slope))
    page.say("regression.equation", unknown=found.unknown)
    page.given(equal(slope, write(zero(unknown.shape))))

    page.section("second-order", sentence("regression.hessian_heading"))
    matrix = workings.define((unknown.shape[0],) * 2, hessian, "H", "B", "K")
    second = t.Derivative(found.head, (found.unknown,) * 2, "partial" if scalar_unknown else "nabla")
    page.say("regression.hessian", matrix=matrix)
    page.show(equal(matrix, second, hessian))
    if not found.is_concave:
        page.say("regression.not_concave")
        return
    u = workings.free(unknown.shape, "u", "v", "e")
    page.declare(variable(u, unknown.shape))
    along = workings.factor(u)
    form = total(found.of_rows(found.row.curvature) * scalar(write(along.T * found.design), 2), found.span)
    page.say("regression.concave", u=u, weight=page.checked(chain(write(-found.of_rows(found.row.curvature)), ">", 0)))
    page.show(chain(t.Transpose(u) * matrix * u if u.bold else matrix * u**2, "=", write(form - along.T * held(found.penalty) * along), "<=", 0))
    page.say("regression.global", head=found.head.function, penalised=bool(found.penalty.terms), design=write(found.design))
