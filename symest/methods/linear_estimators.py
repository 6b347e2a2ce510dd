"""The best linear unbiased estimator, and the linear estimator of least mean squared error. Both need two moments."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy
from sympy import Expr

from ..algebra.matrices.reading import read
from ..algebra.matrices.writing import write
from ..algebra.neatness import neat
from ..algebra.scalars import has_arrays
from ..algebra.signs import sign
from ..calculus.averages.two_moments import as_linear, over_priors, two_moments
from ..calculus.sampling.means import essential, exceeds, inside
from ..calculus.sampling.sums import summed
from ..calculus.workings import nonsingular, variable
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import REALS
from ..formula.numerals import stated
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name, Relation, equal
from ..judge import judge
from ..judge.claims import Comparison
from ..kernel.answers import Answer, consequently_none
from ..kernel.facts import Fact, Undecided
from ..kernel.linear_estimators import (
    BestLinear,
    LinearMean,
    TwoMoments,
    bayesian_gauss_markov,
    centre_of,
    diagonal,
    gauss_markov,
    linear_error,
    linear_estimate,
    no_linear_unbiased,
    over,
    stacked,
)
from ..kernel.means import expectation, variance
from ..narrate.page import Page
from ..rules import NoMatch, rule
from .study import Study

ZEROS = (t.number(0), t.ZERO_ARRAY)
MAX_NUMBERS = 3  # unknowns whose equations are solved in symbols


def blue(study: Study) -> None:
    page, problem = study.page, study.problem
    page.context = inside(page.context, problem.parameters)
    page.section("two-moments", sentence("blue.moments_heading"))
    moments = [two_moments(page, problem, sample.distribution, sample) for sample in problem.samples]
    in_means = t.free_names(t.Listing(tuple(each.claim.mean for each in moments)))
    names = tuple(name for name in problem.parameters if name.text in in_means)
    lacking = {x: no_linear_unbiased(page.context, problem, moments, x) for x in problem.parameters if x not in names}
    if names:
        model = _Model(study, "blue", names, moments, [as_linear(page, m.claim.mean, names) for m in moments], [])
        solved = model.solve()
        best = gauss_markov(page.context, problem, names, moments, model.forms, *solved)
        _state(study, model, best)
    else:
        page.section("result", sentence("page.result"))
    for name, answer in lacking.items():
        _report_none(study, answer, name)


def lmmse(study: Study) -> None:
    page, problem = study.page, study.problem
    names, laws = problem.parameters, {prior.variates: prior for prior in problem.priors}
    if any((name,) not in laws for name in names):
        raise Undecided(sentence("blue.hierarchy"))
    page.context = inside(page.context, names)
    page.section("two-moments", sentence("blue.moments_heading"))
    priors = [two_moments(page, problem, laws[name,]) for name in names]
    given = (two_moments(page, problem, sample.distribution, sample) for sample in problem.samples)
    moments = [over_priors(page, problem, each) for each in given]
    model = _Model(study, "lmmse", names, moments, [as_linear(page, m.claim.mean, names) for m in moments], priors)
    estimate, spread, _ = model.solve()
    _state(study, model, bayesian_gauss_markov(page.context, problem, priors, moments, model.forms, estimate, spread))


@dataclass
class _Model:
    """Each mean is linear in the `names`. For the unbiased estimator there are no `priors`."""

    study: Study
    goal: str
    names: tuple[Name, ...]
    moments: Sequence[Fact[TwoMoments]]
    forms: Sequence[LinearMean]
    priors: Sequence[Fact[TwoMoments]]

    @property
    def in_numbers(self) -> bool:
        parts = (x for each in (*self.moments, *self.priors) for x in (each.claim.mean, *each.claim.law.variates))
        return len(self.names) <= MAX_NUMBERS and not has_arrays(t.Listing(tuple(parts)), self.study.page.context)

    def hat(self, name: Name) -> Name:
        return name.accented("hat").labelled(self.goal.upper())

    def solve(self) -> tuple[Formula, Formula, tuple[Relation, ...]]:
        """Tells the argument. Gives the estimate, the covariance of its error, and what the design must satisfy."""
        page, problem = self.study.page, self.study.problem
        page.section(self.goal, sentence(f"blue.{self.goal}_heading"))
        one = len(self.names) == len(problem.samples) == 1 and self.in_numbers
        self._argue_for_one() if one else self._argue()
        centre = centre_of(page.context, self.priors) if self.priors else t.number(0)
        is_zero = all(each.claim.mean in ZEROS for each in self.priors)
        squares, pulls = [diagonal([_inverse(each.claim.spread) for each in self.priors])] if self.priors else [], []
        for sample, each, form in zip(problem.samples, (m.claim for m in self.moments), self.forms):
            row = form.column if one else _transposed(form.column, page)
            fit = form.offset if is_zero else _plus(tidy(row * centre), form.offset)
            residual = each.law.variates[0] if fit in ZEROS else each.law.variates[0] - fit
            weight = _inverse(each.spread)
            matrix = has_arrays(each.spread, page.context)
            lead = (form.column, weight) if matrix else (weight, form.column)
            squares.append(over(sample, problem, tidy(t.mul(*lead, row))))
            pulls.append(over(sample, problem, tidy(t.mul(*lead, residual))))
        solver = _in_numbers if self.in_numbers else _in_arrays
        return solver(self, t.add(*squares), t.add(*pulls), t.number(0) if is_zero else centre)

    def _argue_for_one(self) -> None:
        page, (sample,), (name,), (form,) = self.study.page, self.study.problem.samples, self.names, self.forms
        moments, letter = self.moments[0].claim, page.fresh("a", "c", "k", "g")
        x, h, v, tilde = moments.law.variates[0], form.column, moments.spread, name.accented("tilde")
        a = letter[tuple(span.index for span in sample.spans)]
        ratio = _plain(page, h / v) if page.context.dependencies(h / v) & t.free_names(a) - {letter.text} else None
        with page.scope():
            page.declare(
                replace(page.context.variables[sample.names[0].text], name=letter, range=REALS, role="covariate")
            )
            gain, noise = sample.fold("sum", tidy(a * h)), sample.fold("sum", tidy(v * a**2))
            if not self.priors:
                page.say("blue.linear", name=name, weight=a)
                page.define(tilde, sample.fold("sum", a * tidy(x - form.offset)))
                page.say("blue.unbiased", name=name)
                page.given(equal(gain, 1), equal(variance(tilde), noise))
                page.say("blue.cauchy_schwarz")
                page.show(t.chain(gain**2, "<=", t.Group(noise) * t.Group(sample.fold("sum", tidy(h**2 / v)))))
                page.say("blue.equality", weight=a, ratio=ratio)
                return
            mean, spread = self.priors[0].claim.mean, self.priors[0].claim.spread
            page.say("blue.affine", name=name, weight=a)
            page.define(tilde, tidy(mean + sample.fold("sum", a * tidy(x - _plain(page, h * mean + form.offset)))))
            page.say("blue.two_errors")
            page.define(error := expectation((tilde - name) ** 2), noise + tidy(spread * (1 - gain) ** 2))
            page.say("blue.best_weights", weight=a)
            slope = tidy(_plain(page, 2 * v) * a) - tidy(_plain(page, 2 * spread * h) * (1 - gain))
            page.show(equal(t.Derivative(error, (a,), "partial"), slope))
            page.say("blue.proportional", weight=a, ratio=ratio)

    def _argue(self) -> None:
        page = self.study.page
        for each, form in zip(self.moments, self.forms):
            if len(self.names) > 1:
                page.say("blue.stack", x=each.claim.law.variates[0], names=self.names)
                linear = tidy(_transposed(form.column, page) * stacked(self.names) + form.offset)
                page.show(equal(each.claim.mean, linear))
        page.say(f"blue.{self.goal}_theorem")


def _plus(formula: Formula, offset: Formula) -> Formula:
    return formula if offset in ZEROS else formula + offset


def _plain(page: Page, formula: Formula) -> Formula:
    return page.write(neat(page.sympy(formula)))


def _inverse(spread: Formula) -> Formula:
    bold = any(isinstance(node, t.Identity | t.Array) or getattr(node, "bold", False) for node in spread.walk())
    return spread**-1 if bold else tidy(1 / spread)


def _transposed(column: Formula, page: Page) -> Formula:
    if isinstance(column, t.Array):
        return t.Array((tuple(_transposed(part, page) for (part,) in column.rows),))
    if isinstance(column, t.Transpose):
        return column.body
    return t.Transpose(column) if has_arrays(column, page.context) and not isinstance(column, t.Identity) else column


def _pulled_out(page: Page, formula: Formula) -> Expr:
    """For SymPy, with each sum entry by entry, and what is free of its index in front."""
    if isinstance(formula, t.Add):
        terms = [_pulled_out(page, term) for term in formula.terms]
        return sum(terms[1:], terms[0])
    if not isinstance(formula, t.Fold):
        whole = page.sympy(formula)
        return whole if whole.is_Matrix else sympy.ImmutableMatrix([whole])
    limits = tuple(map(page.sympy, (formula.variable, formula.low, formula.high)))

    def total(entry: Expr) -> Expr:
        factor, term = sympy.factor_terms(sympy.together(entry)).as_independent(limits[0], as_Add=False)
        count = limits[2] - limits[1] + 1
        return (
            factor * sympy.factor_terms(summed(page, sympy.Sum(term, limits))) if term.has(limits[0]) else entry * count
        )

    return _pulled_out(page, formula.body).applyfunc(total)


def _in_numbers(
    model: _Model, square: Formula, pull: Formula, centre: Formula
) -> tuple[Formula, Formula, tuple[Relation, ...]]:
    page, several = model.study.page, len(model.names) > 1
    precision, pulls = (_pulled_out(page, each).applyfunc(neat) for each in (square, pull))
    head = page.fresh("J", "W", "K", bold=several)
    page.say("blue.precision", several=several, prior=bool(model.priors))
    page.define(head, square, page.write(precision if several else precision[0]))
    inverse, determinant = _inverted(precision)
    if determinant == 0:
        raise Undecided(sentence("sampling.collinear"))
    provided: tuple[Relation, ...] = ()
    if not model.priors and not sign(determinant, page.context).positive:
        margin = essential(page, determinant)
        provided = () if sign(margin, page.context).positive else (exceeds(page, margin),)
    page.assume(*provided)
    shift = (inverse * pulls).applyfunc(neat)
    centres = [each.claim.mean for each in model.priors] or [t.number(0)] * len(shift)
    estimate = stacked([tidy(mean + page.write(each)) for mean, each in zip(centres, shift)])
    spread = page.write(inverse if several else inverse[0])
    general = head**-1 * pull if several else 1 / head * pull
    page.say("blue.estimate", prior=bool(model.priors), several=several)
    page.define(
        stacked(list(map(model.hat, model.names))), tidy(centre + general) if model.priors else general, estimate
    )
    page.say("blue.error", prior=bool(model.priors), several=several)
    page.show(equal(head**-1 if several else 1 / head, spread))
    return estimate, spread, provided


@rule
def _inverted(matrix: sympy.ImmutableMatrix) -> tuple[sympy.ImmutableMatrix, Expr]:
    masks = {part: sympy.Dummy() for part in sympy.ordered(matrix.atoms(sympy.Sum))}
    masked, released = matrix.xreplace(masks), {mask: part for part, mask in masks.items()}
    determinant = neat(masked.det(method="laplace"))
    if determinant == 0:
        return matrix, determinant
    inverse = (masked.adjugate(method="laplace") / determinant).applyfunc(neat)
    return sympy.ImmutableMatrix(inverse).xreplace(released), determinant.xreplace(released)


def _shortened(page: Page, formula: Formula) -> Formula:
    """With what is free of the index taken out of each sum, where the matrix algebra can read it."""
    if any(isinstance(node, t.Array) for node in formula.walk()):
        return formula
    with suppress(NoMatch):
        return write(read(formula, page.context, hold=True))
    return formula


def _in_arrays(
    model: _Model, square: Formula, pull: Formula, centre: Formula
) -> tuple[Formula, Formula, tuple[Relation, ...]]:
    page, problem = model.study.page, model.study.problem
    sizes = [(problem.variables[name.text].shape or (t.number(1),))[0] for name in model.names]
    shape, head = (t.add(*sizes),) * 2, page.fresh("J", "W", "K", bold=True)
    square, pull = _shortened(page, square), _shortened(page, pull)
    page.declare(variable(head, shape, "symmetric"))
    page.say("blue.precision", several=True, prior=bool(model.priors))
    page.define(head, square)
    provided = () if model.priors else (nonsingular(head, shape),)
    estimate = tidy(centre + _shortened(page, head**-1 * pull))
    sides = [estimate]
    if unknown := [x for x in problem.parameters if x.text in page.context.dependencies(estimate)]:
        plain = {x: t.Identity(problem.variables[x.text].shape[0]) if x.bold else t.number(1) for x in unknown}
        top, bottom = (_shortened(page, tidy(t.substitute(each, plain))) for each in (pull, square))
        if judge(
            Comparison(estimate, "=", free := _shortened(page, bottom**-1 * top)), page.context.assume(*provided)
        ).holds:
            sides.append(free)
            provided = (
                (nonsingular(bottom, shape),) if t.free_names(bottom) - {x.text for x in problem.named("size")} else ()
            )
    page.assume(*provided)
    page.say("blue.estimate", prior=bool(model.priors), several=True)
    page.define(stacked(list(map(model.hat, model.names))), *sides)
    page.say("blue.error_is_inverse", prior=bool(model.priors), matrix=head**-1)
    return sides[-1], head**-1, provided


def _parts(study: Study, model: _Model, best: BestLinear, name: Name) -> tuple[Formula, Formula]:
    """The estimate of one name, and its error."""
    page, target = study.page, study.problem.derived.get(name, name)
    if model.names == (target,):
        return best.estimate, best.spread
    form = as_linear(page, target, model.names)
    row = _transposed(form.column, page)
    estimate, spread = _plus(tidy(row * best.estimate), form.offset), row * best.spread * form.column
    if not model.in_numbers:
        return estimate, spread
    estimate, spread = (page.write(neat(_pulled_out(page, each)[0])) for each in (row * best.estimate, spread))
    return tidy(estimate + form.offset), spread


def _state(study: Study, model: _Model, best: Fact[BestLinear]) -> None:
    page, problem = study.page, study.problem
    linear = []
    for name in problem.derived:
        with suppress(Undecided):
            as_linear(page, problem.derived[name], problem.parameters)
            linear += [name] * (
                t.free_names(problem.derived[name]) & {x.text for x in problem.parameters}
                <= {x.text for x in model.names}
            )
    page.section("result", sentence("page.result"))
    found: dict[Formula, Fact[Answer]] = {}
    for name in (*model.names, *linear):
        estimate, spread = _parts(study, model, best.claim, name)
        answer = linear_estimate(page.context, problem, best, name, estimate)
        if answer.claim.result.status == "none":
            _report_none(study, answer, name)
            continue
        hat = model.hat(name)
        error = expectation((hat - name) ** 2) if model.priors else variance(hat)
        error = t.Moment("Cov", (hat - name if model.priors else hat,)) if name.bold else error
        found |= {hat: answer, error: linear_error(page.context, problem, best, name, spread)}
    if not found:
        return
    page.say(f"blue.{model.goal}_result", count=len(found) // 2, conditions=best.conditions)
    for pair in zip(list(found)[::2], list(found)[1::2]):
        page.state_all((found[head], head) for head in pair)
    if broken := study.data.breaks(best.conditions):
        page.say("page.condition_fails", condition=broken)
        for answer in found.values():
            page.undecided(answer.claim.key, sentence("page.condition_fails", condition=broken))
        return
    for answer in found.values():
        study.report(answer)
    values = {
        head: value for head, each in found.items() if (value := study.data.value(each.claim.formula)) is not None
    }
    if values and problem.has_data and not problem.summaries:
        page.say("blue.numbers")
        with page.scope(page.context.fix(problem.values)):
            page.show(*(stated(head, value) for head, value in values.items()))
    page.say(f"blue.{model.goal}_lesson")


def _report_none(study: Study, answer: Fact[Answer], name: Name) -> None:
    reason = study.report(answer).reason
    study.report(consequently_none(study.page.context, answer, f"blue_variance.{name.text}"))
    assert reason is not None
    study.page.say(reason.key, **reason.slots)
