"""Maximum likelihood for normal samples whose means are linear in the unknowns, in general: no data are used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...algebra.matrices.expression import ONE, SCALAR, Expression, Factor, NoMatch, Term, added
from ...algebra.matrices.operations import inverse, size
from ...algebra.matrices.writing import write
from ...derivation import sentence
from ...formula.context import POSITIVE, REALS
from ...formula.tree import Formula, Name, Relation, call, chain, equal, number, substitute
from ...model.problem import Problem
from ..page import Page, Undecided
from .covariances import Profile, Spread, global_maximum, scatters, stationary_point, unbounded
from .gaussian import Gaussian, gaussian, span_of
from .likelihood import LogLikelihood, densities, is_conditional, log_likelihood
from .means import Stage, estimate_means, is_intercept
from .workings import DEFINITE, Workings, matching


@dataclass(frozen=True)
class Fit:
    """Each estimate's hat is defined on the page. If `coupled`, the means' estimates hold the unknown spreads and
    theirs hold the means, so they are equations to solve together."""

    workings: Workings
    likelihood: LogLikelihood
    stages: tuple[Stage, ...]
    spreads: tuple[Spread, ...]
    estimates: Mapping[Name, Formula]
    coupled: bool

    @property
    def conditions(self) -> tuple[Relation, ...]:
        return (*(c for stage in self.stages for c in stage.conditions), *(s.condition for s in self.spreads))


def fit_normal(page: Page, problem: Problem, workings: Workings | None = None) -> Fit:
    workings = workings or Workings(page)
    page.section("density", sentence("linear.density_heading"))
    logs = densities(workings, problem)
    gaussians, means, unknowns, derived = _structure(workings, problem)
    likelihood = log_likelihood(workings, problem, gaussians, [*means, *unknowns], logs)
    _remark_on_least_squares(workings, gaussians, means, unknowns)
    with matching("linear.no_linear_equation"):
        stages, fitted = estimate_means(workings, likelihood, means)
    roots = frozenset().union(*(page.context.dependencies(stage.unknown.accented("hat")) for stage in stages))
    coupled = any(unknown.text in roots for unknown in unknowns)
    if coupled:
        page.say("linear.coupled", unknowns=tuple(unknown for unknown in unknowns if unknown.text in roots))
    spreads = _estimate_spreads(workings, likelihood if coupled else fitted, unknowns) if unknowns else None
    hats = {name: name.accented("hat") for name in likelihood.parameters}
    _by_invariance(workings, derived, hats)
    estimates = {name: page.context.definitions[name.accented("hat")] for name in (*hats, *derived)}
    fit = Fit(workings, likelihood, tuple(stages), spreads.spreads if spreads else (), estimates, coupled)
    if spreads and not coupled:
        _existence(fit, spreads)
    return fit


def _structure(
    workings: Workings, problem: Problem
) -> tuple[list[Gaussian], list[Name], list[Name], dict[Name, Formula]]:
    """The samples, the unknowns of their means and of their covariances, and what follows from those by invariance."""
    with matching("linear.not_linear"):
        gaussians = [gaussian(workings, sample.distribution, span_of(sample)) for sample in problem.samples]
        means = [name for name in problem.parameters if any(name.text in one.residual.names for one in gaussians)]
        gaussians = [one.collected([workings.symbol(name) for name in means]) for one in gaussians]
    unknowns, derived = [], {}
    for name in problem.parameters:
        with matching("linear.structured_covariance", unknown=name):
            powers = {_power(one.covariance, workings, name, problem) for one in gaussians} - {0}
            if len(powers) != (name not in means) or max(map(abs, powers), default=1) > 2:
                raise NoMatch
        require_free(workings, problem, name, spread=bool(powers))
        for power in powers:
            unknowns.append(name if power == 1 else _reparametrised(workings, name, power))
            if power != 1:
                derived[name] = workings.page.context.definitions[name]
                gaussians = [_in_terms_of(one, workings, name, unknowns[-1]) for one in gaussians]
    return gaussians, means, unknowns, derived | {name: substitute(f, derived) for name, f in problem.derived.items()}


def _power(covariance: Expression, workings: Workings, name: Name, problem: Problem) -> int:
    """The p for which the covariance is the unknown to the power p, times something known."""
    if name.text not in covariance.names:
        return 0
    term, *others = covariance.terms
    factor = Factor(workings.symbol(name))
    power = {(factor,): 1, (factor.inverse,): -1}.get(term.word) or dict(term.scalars).get(name, 0)
    known = term.coefficient if factor.shape != SCALAR else term * Term(scalars=((name, -power),))
    if others or not power or known.names & {parameter.text for parameter in problem.parameters}:
        raise NoMatch
    return power


def require_free(workings: Workings, problem: Problem, name: Name, spread: bool = False) -> None:
    """The lemmas find the maximum over all vectors, and over all positive variances."""
    variable = workings.page.context.variables[name.text]
    allowed = variable.range == (POSITIVE if spread and not variable.shape else REALS)
    structure = variable.structure == (DEFINITE if spread and variable.shape else "")
    limited = any(name.text in workings.page.context.dependencies(limit) for limit in problem.constraints)
    if limited or not (allowed and structure):
        raise Undecided(sentence("linear.restricted", unknown=name))


def _reparametrised(workings: Workings, name: Name, power: int) -> Name:
    """A new unknown for the variance, where the model has a standard deviation or a precision."""
    shape = workings.symbol(name).shape
    letters = ("v", "s", "u") if shape == SCALAR else ("Sigma", "C", "V")
    spread = workings.free(shape, *letters, structure=DEFINITE, role="parameter")
    root = call("sqrt", spread) if abs(power) == 2 else spread
    workings.page.let(name, root if power > 0 else 1 / root if shape == SCALAR else root**-1)
    workings.page.say("linear.reparametrise", new=spread, old=workings.definition(name), scalar=shape == SCALAR)
    return spread


def _in_terms_of(one: Gaussian, workings: Workings, old: Name, new: Name) -> Gaussian:
    if old.text not in one.covariance.names:
        return one
    (term,) = one.covariance.terms
    scalars, word = tuple(s for s in term.scalars if s[0] != old), tuple(f for f in term.word if old.text not in f.names)
    known = Expression((Term(term.number, scalars, word),), one.covariance.shape)
    return replace(one, covariance=known * workings.read(new))


def _remark_on_least_squares(
    workings: Workings, gaussians: Sequence[Gaussian], means: Sequence[Name], unknowns: Sequence[Name]
) -> None:
    one, *others = gaussians
    symbols = [workings.symbol(name) for name in (*means, *unknowns)]
    if others or all(is_intercept(s, one) for s in symbols[: len(means)]) or any(s.symmetric for s in symbols):
        return
    (term,) = inverse(one.covariance).terms
    index = one.span.index.text if one.span else ""
    weights = tuple(item for item in term.scalars if index in Term(scalars=(item,)).names)
    squares = replace(one, covariance=inverse(Expression((Term(Fraction(1), weights, term.word),), one.covariance.shape)))
    how = "generalised" if term.word else "weighted" if weights else "ordinary"
    workings.page.say("linear.least_squares", means=tuple(means), squares=write(squares.quadratic), how=how)
    workings.page.paragraph()


def _estimate_spreads(workings: Workings, likelihood: LogLikelihood, unknowns: Sequence[Name]) -> Profile:
    with matching("linear.structured_covariance", unknown=unknowns[0]):
        spreads, rest = scatters(workings, likelihood, unknowns)
    profile = Profile(workings, likelihood.head, tuple(spreads), rest)
    for spread in spreads:
        stationary_point(profile, spread)
    if set(likelihood.parameters) == set(unknowns):
        workings.page.section("second-order", sentence("linear.global_heading"))
        for spread in spreads:
            global_maximum(profile, spread)
        workings.page.say("linear.global", unknowns=tuple(unknowns), means=any(isinstance(a, Name) and a not in unknowns for a in likelihood.head.arguments))
    return profile


def _by_invariance(workings: Workings, derived: Mapping[Name, Formula], hats: Mapping[Name, Name]) -> None:
    page = workings.page
    if derived:
        page.section("invariance", sentence("linear.invariance_heading"))
    for name, formula in derived.items():
        with matching("linear.not_linear"):
            hat = workings.define(workings.read(formula).shape, substitute(formula, hats), name.accented("hat").text)
        page.say("linear.invariance", name=name)
        page.cite("invariance", workings.definition(hat))


def fitted_count(fit: Fit, spread: Spread) -> Expression | None:
    """The degrees of freedom that the fitted means take from this spread's count, where that is a plain number of them.

    For a covariance matrix, each coordinate must be fitted on the same covariates.
    """
    residuals = [one.residual.names for one in fit.likelihood.gaussians if spread.unknown.text in one.covariance.names]
    forms = [stage.form for stage in reversed(fit.stages) if any(stage.unknown.text in names for names in residuals)]
    if not all(form.left.terms for form in forms):
        return None
    if spread.is_scalar:
        return added(size(form.unknown.shape[0]) * size(form.unknown.shape[1]) for form in forms)
    rows = fit.workings.symbol(spread.unknown).shape[0]
    if all(form.left.is_isotropic and form.unknown.shape[0] == rows for form in forms):
        return added(size(form.unknown.shape[1]) for form in forms)
    return None


def freedom(workings: Workings, spread: Spread, taken: Expression) -> Formula:
    """What is left of the count, with the plain numbers gathered at the end."""
    terms = (workings.read(write(spread.count)) - taken).terms
    return write(Expression(tuple(sorted(terms, key=lambda term: not term.scalars))))


def _existence(fit: Fit, profile: Profile) -> None:
    workings, page = fit.workings, fit.workings.page
    page.section("existence", sentence("linear.existence_heading"))
    for spread in fit.spreads:
        rows = workings.symbol(spread.unknown).shape[0]
        if not spread.is_scalar:
            page.say("linear.spanning", scatter=spread.scatter, size=rows)
            if (taken := fitted_count(fit, spread)) is not None:
                left = freedom(workings, spread, taken)
                page.say("linear.rank", count=write(spread.count), taken=write(taken) if taken.terms else None, one=write(taken) == ONE)
                page.show(chain(call("rank", spread.scatter), "<=", left))
                page.say("linear.enough", scatter=spread.scatter, enough=chain(left, ">=", rows))
            page.paragraph()
        unbounded(profile, spread)
