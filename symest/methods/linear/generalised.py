"""Logistic, Poisson and other regressions on a linear predictor: the gradient, the Hessian, and concavity."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...algebra.matrices.expression import Expression, Span, added, scalar, zero
from ...algebra.matrices.operations import held, total
from ...algebra.matrices.writing import write
from ...calculus.products import Statistics
from ...calculus.workings import Workings, alphabetical
from ...density.squares import HALF, Gaussian, effects
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import REALS, Variable
from ...formula.tree import Formula, Name, chain, equal
from ...kernel.facts import Undecided
from ...model.problem import Problem, Sample
from ...rules import NoMatch
from .gaussian import span_of
from .likelihood import densities, over_sample, say_why_logs_add
from .means import by
from .predictor import RowFunction, linear_predictor, logarithm, row_function
from .priors import normal_priors
from .square import coefficients, in_blocks, stacked
from .structure import require_free


@dataclass(frozen=True)
class Regression:
    """The objective `head` is the sum over `span` of `row`, at η = θᵀ `design` + `offset`, less ½ θᵀΛθ - θᵀh.

    `penalty` is Λ and `pull` is h; they come from the prior, and are zero without one. `columns` has each
    parameter's part of the design, in the order in which θ stacks them.
    """

    head: t.Apply
    unknown: Name
    span: Span
    observation: Formula
    eta: Formula
    design: Expression
    columns: dict[Name, Expression]
    offset: Expression
    row: RowFunction
    penalty: Expression
    pull: Expression

    def of_rows(self, part: Any) -> Expression:
        """The row's slope or curvature as a scalar, with its sign outside."""
        formula = self.row.written(part, self.eta)
        sign, formula = (-1, formula.body) if isinstance(formula, t.Neg) else (1, formula)
        return scalar(formula) * sign

    @property
    def is_concave(self) -> bool:
        return self.row.sign(self.row.curvature).nonpositive

    @property
    def hessian(self) -> Expression:
        return total(self.of_rows(self.row.curvature) * self.design * self.design.T, self.span) - self.penalty

    def log_prior(self, workings: Workings) -> Expression:
        theta = workings.factor(self.unknown)
        return theta.T * self.pull - theta.T * self.penalty * theta * HALF

    def slope(self, workings: Workings) -> Expression:
        prior = held(self.penalty) * workings.factor(self.unknown) - self.pull
        return total(self.of_rows(self.row.slope) * self.design, self.span) - prior


def regression(workings: Workings, problem: Problem, with_prior: bool) -> Regression:
    """Derives the equation for the maximum of the likelihood, or of the posterior."""
    page, sample, names = workings.page, problem.samples[0], alphabetical(problem.parameters)
    page.section("density", sentence("linear.density_heading", discrete=sample.distribution.discrete))
    logs = densities(workings, problem)
    predictor, span = _predictor(workings, problem)
    row = _row(workings, problem, predictor)

    page.section("log-likelihood", sentence("linear.log_likelihood"))
    eta = row.eta[span.index]
    page.declare(Variable(row.eta, role="statistic", length=(span.last,)))
    page.say("regression.predictor", count=len(names), first=names[0])
    page.define(eta, predictor)
    forms, offset = effects(workings.read(predictor), list(map(workings.symbol, names)))
    columns = {name: held(form.left).T for name, form in zip(names, forms)}
    body = over_sample(row.written(row.value, eta), sample)
    letter = page.fresh("ell")
    likelihood = letter(*problem.parameters)
    _log_density(workings, sample, logs, {predictor: eta}, row.written(row.value, eta))
    say_why_logs_add(page, problem)
    page.define(likelihood, logs, body)
    page.let(likelihood, body)
    priors, _, proper = normal_priors(workings, problem, problem.parameters) if with_prior else ([], {}, False)
    if priors:
        letter = page.fresh("J", "G", "F")
        page.say("regression.log_posterior")
        page.define(letter(*problem.parameters), likelihood + write(added(one.quadratic for one in priors) * -HALF))
    unknown, design = _stack(workings, columns, offset, eta, span)
    observation, nothing = sample.distribution.variates[0], (zero((design.shape[0],) * 2), zero(design.shape))
    found = Regression(letter(unknown), unknown, span, observation, eta, design, columns, offset, row, *nothing)
    found = _with_prior(workings, found, likelihood, priors) if priors else found
    if len(names) > 1:  # from here on, θ is the variable
        page.let(eta, write(design.T * workings.factor(unknown) + offset))
        page.declare(page.context.variables[unknown.text])
        page.let(found.head, body + write(found.log_prior(workings)))
    _differentiate(workings, found)
    _curvature(workings, found, proper)
    if not with_prior:
        page.results["log_likelihood"] = Result("closed", t.substitute(body, {eta: predictor}))
        for name, column in columns.items():
            score = write(total(found.of_rows(row.slope) * column, span))
            page.results[f"score.{name.text}"] = Result("closed", t.substitute(score, {eta: predictor}))
    return found


def _predictor(workings: Workings, problem: Problem) -> tuple[Formula, Span]:
    """If there is one only without the parameters that have a range, such as a shape or a variance, says so."""
    free = [name for name in problem.parameters if problem.variables[name.text].range == REALS]
    with suppress(NoMatch):
        predictor, span = linear_predictor(workings, problem, free), span_of(problem.samples[0])
        if span and (others := tuple(name for name in problem.parameters if name not in free)):
            raise Undecided(sentence("regression.dispersion", names=others, predictor=predictor))
        if span:
            return predictor, span
    with suppress(NoMatch):
        linear_predictor(workings, problem, problem.parameters)
        for name in problem.parameters:
            require_free(workings, problem, name)
    raise Undecided(sentence("linear.not_linear"))


def _row(workings: Workings, problem: Problem, predictor: Formula) -> RowFunction:
    letter, density = workings.page.fresh("eta", "zeta", "xi"), problem.samples[0].distribution.density
    assert density is not None
    density, *limits = (t.substitute(formula, {predictor: letter}) for formula in (density, *problem.constraints))
    for name in problem.parameters:
        if name.text in t.free_names(density):
            raise Undecided(sentence("linear.not_linear"))
        if any(name.text in t.free_names(limit) for limit in limits):
            raise Undecided(sentence("linear.restricted", unknown=name))
    on_eta = [limit for limit in limits if isinstance(limit, t.Relation) and letter.text in t.free_names(limit)]
    return row_function(workings.page, density, letter, on_eta)


def _log_density(
    workings: Workings, sample: Sample, logs: Formula, named: dict[Formula, Formula], term: Formula
) -> None:
    assert isinstance(logs, t.Fold) and sample.distribution.density is not None
    workings.page.say("regression.log_density", discrete=sample.distribution.discrete)
    direct = logarithm(t.substitute(sample.distribution.density, named))
    workings.page.show(equal(logs.body, *[direct] * (set(direct.children()) != set(term.children())), term))


def _stack(
    workings: Workings, columns: dict[Name, Expression], offset: Expression, eta: Formula, span: Span
) -> tuple[Name, Expression]:
    """One vector of unknowns, and one of covariates."""
    page = workings.page
    if len(columns) == 1:
        return next(iter(columns.items()))
    page.section("statistics", sentence("regression.stack_heading"))
    rows, unknown = stacked(workings, list(columns))
    letter = page.fresh("a", "u", "g", bold=True)
    page.declare(Variable(letter, role="covariate", shape=(rows,), length=(span.last,)))
    page.let(letter[span.index], in_blocks(workings, [[column] for column in columns.values()]))
    design = workings.read(letter[span.index])
    page.say("regression.stack")
    page.show(
        equal(eta, write(design.T * workings.factor(unknown) + offset)),
        beside=[workings.definition(letter[span.index])],
    )
    return unknown, design


def _with_prior(workings: Workings, found: Regression, likelihood: t.Apply, priors: Sequence[Gaussian]) -> Regression:
    """With the coefficients of the prior's quadratic form."""
    page, names, shape = workings.page, list(found.columns), found.design.shape
    blocks, column = coefficients(Statistics(workings), priors, list(map(workings.symbol, names)))
    if len(names) == 1:
        return replace(found, penalty=blocks[0][0], pull=column[0])
    defined = [workings.define((shape[0],) * 2, in_blocks(workings, blocks), "Lambda_0", structure="symmetric")]
    if any(entry.terms for entry in column):
        defined.append(workings.define(shape, in_blocks(workings, [[entry] for entry in column]), "h_0"))
    penalty, pull, *_ = *map(workings.factor, defined), zero(shape)
    found, head = replace(found, penalty=penalty, pull=pull), t.Apply(found.head.function, likelihood.arguments)
    page.say("regression.stacked_prior", unknown=found.unknown)
    body = likelihood + write(found.log_prior(workings)) + t.CONST
    page.show(equal(head, body), beside=map(workings.definition, defined), varying=names)
    return found


def _differentiate(workings: Workings, found: Regression) -> None:
    page, unknown, slope = workings.page, workings.symbol(found.unknown), write(found.slope(workings))
    page.section("first-order", sentence("linear.first_order", unknown=found.unknown))
    with page.scope(found.row.context):
        term, derivative = (found.row.written(part, found.row.eta) for part in (found.row.value, found.row.slope))
        page.say("regression.row_slope", sigmoid=_meaning_of_sigmoid(derivative, found.row.eta))
        page.show(equal(t.Derivative(term, (found.row.eta,)), derivative))
    penalised = bool(found.penalty.terms)
    workings.page.use(*["inner_gradient", *["quadratic_gradient"] * penalised] * found.unknown.bold)
    page.say(
        "regression.gradient", eta=found.eta, design=write(found.design), vector=found.unknown.bold, prior=penalised
    )
    page.show(equal(by(found.head, unknown), slope))
    page.say("regression.equation", unknown=found.unknown, vector=found.unknown.bold)
    page.given(equal(slope, write(zero(unknown.shape))))


def _meaning_of_sigmoid(formula: Formula, eta: Name) -> Formula | None:
    sigmoid = t.call("sigmoid", eta)
    return (
        equal(sigmoid, t.Div(t.number(1), 1 + t.call("exp", -eta), slash=True)) if sigmoid in formula.walk() else None
    )


def _curvature(workings: Workings, found: Regression, proper: bool) -> None:
    page, shape, vector = workings.page, workings.symbol(found.unknown).shape, found.unknown.bold
    page.section("second-order", sentence("regression.hessian_heading", vector=vector, concave=found.is_concave))
    matrix = workings.free((shape[0],) * 2, "H", "B", "K")
    second = t.Derivative(found.head, (found.unknown,) * 2, "nabla" if vector else "partial")
    page.say("regression.hessian", vector=vector)
    page.define(matrix, second, write(found.hessian))
    page.let(matrix, write(found.hessian))
    if not found.is_concave:
        page.say("regression.not_concave")
        return
    weight, strict = -found.of_rows(found.row.curvature), found.row.sign(found.row.curvature).negative
    with page.scope(found.row.context):
        page.checked(chain(found.row.written(-found.row.curvature, found.row.eta), ">" if strict else ">=", 0))
    page.say("regression.weights", weight=write(weight), strict=strict)
    if vector:
        with page.scope():
            u = workings.free(shape, "u", "v", "e")
            along = workings.factor(u)
            form = (
                total(weight * scalar(write(along.T * found.design), 2), found.span)
                + along.T * held(found.penalty) * along
            )
            page.say("regression.any_direction", u=u)
            page.show(chain(t.Transpose(u) * matrix * u, "=", write(-form), "<=", 0))
    page.say("regression.global", head=found.head.function)
    if strict:
        page.say("regression.strict", design=write(found.design), proper=proper, vector=vector)
