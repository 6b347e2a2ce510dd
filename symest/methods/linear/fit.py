"""Maximum likelihood for normal samples whose means are linear in the unknowns, in general: no data are used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.expression import ONE, Expression, Term, added
from ...algebra.matrices.operations import inverse, size
from ...algebra.matrices.writing import write
from ...calculus.workings import Workings, matching
from ...derivation import sentence
from ...formula.tree import Div, Formula, Name, Relation, call, chain, equal, substitute
from ...model.problem import Problem
from .covariances import Profile, Spread, scatters, stationary_point
from .likelihood import LogLikelihood, densities, log_likelihood
from .maximum import global_maximum, unbounded
from .means import Stage, estimate_means, is_intercept
from .structure import Structure, structure


@dataclass(frozen=True)
class Fit:
    """Each estimate's hat is defined on the page. If `coupled`, the means' estimates hold the unknown spreads and
    theirs hold the means, so they are equations to solve together."""

    workings: Workings
    likelihood: LogLikelihood
    stages: tuple[Stage, ...]
    spreads: tuple[Spread, ...]
    estimates: Mapping[Name, Formula]
    aliases: Mapping[Name, Formula]
    coupled: bool

    @property
    def conditions(self) -> tuple[Relation, ...]:
        return (*(c for stage in self.stages for c in stage.conditions), *(s.condition for s in self.spreads))

    def written_out(self, formula: Formula, residuals: bool = True) -> Formula:
        """With the sum in place of a scatter, or of a statistic that is the whole estimate."""
        definitions = self.workings.page.context.definitions
        sums: list[Formula] = [spread.scatter for spread in self.spreads if spread.kind != "diagonal"]
        if isinstance(formula, Div) and formula.numerator in sums:
            formula = 1 / formula.denominator * formula.numerator
        sums += [formula] * (formula in self.workings.quantities)
        for heads in (sums, self.workings.residuals * residuals):
            formula = substitute(formula, {head: definitions[head] for head in heads})
        return formula


def fit_normal(workings: Workings, problem: Problem) -> Fit:
    page = workings.page
    page.section("density", sentence("linear.density_heading", discrete=False))
    logs = densities(workings, problem)
    page.section("log-likelihood", sentence("linear.log_likelihood"))
    model = structure(workings, problem)
    likelihood = log_likelihood(workings, problem, model.gaussians, [*model.means, *model.spreads], logs)
    _remark_on_least_squares(workings, model)
    with matching("linear.no_linear_equation"):
        stages, fitted = estimate_means(workings, likelihood, model.means)
    roots = frozenset().union(*(page.context.dependencies(stage.unknown.accented("hat")) for stage in stages))
    if coupled := tuple(unknown for unknown in model.spreads if unknown.text in roots):
        page.say("linear.coupled", unknowns=coupled)
    profile = _estimate_spreads(workings, likelihood if coupled else fitted, model.spreads) if model.spreads else None
    if profile and not coupled:
        global_maximum(profile, with_means=bool(stages))
    names = (*likelihood.parameters, *model.derived)
    fit = Fit(workings, likelihood, tuple(stages), profile.spreads if profile else (), {}, model.aliases, bool(coupled))
    if profile and not coupled:
        _existence(fit, profile)
    by_invariance(workings, model.derived, likelihood.parameters)
    return replace(fit, estimates={name: page.context.definitions[name.accented("hat")] for name in names})


def _remark_on_least_squares(workings: Workings, model: Structure) -> None:
    one, *others = model.gaussians
    if others or any(workings.symbol(name).symmetric for name in model.spreads):
        return
    if all(is_intercept(workings.symbol(name), one) for name in model.means):
        return
    (term,) = inverse(one.covariance).terms
    weights = one.weight.scalars
    squares = replace(
        one, covariance=inverse(Expression((Term(scalars=weights, word=term.word),), one.covariance.shape))
    )
    how = "generalised" if term.word else "weighted" if weights else "ordinary"
    workings.page.say("linear.least_squares", means=tuple(model.means), squares=write(squares.quadratic), how=how)
    workings.page.paragraph()


def _estimate_spreads(workings: Workings, likelihood: LogLikelihood, unknowns: Sequence[Name]) -> Profile:
    with matching("linear.structured_covariance", unknown=unknowns[0]):
        profile = scatters(workings, likelihood, unknowns)
    for spread in profile.spreads:
        stationary_point(profile, spread)
    return profile


def by_invariance(workings: Workings, derived: Mapping[Name, Formula], parameters: Sequence[Name]) -> None:
    page, hats = workings.page, {name: name.accented("hat") for name in parameters}
    if derived:
        page.section("invariance", sentence("linear.invariance_heading"))
    for name, formula in derived.items():
        with matching("linear.not_linear"):
            hat = workings.define(workings.read(formula).shape, substitute(formula, hats), name.accented("hat").text)
        page.say("linear.invariance", name=equal(name, formula), first=name == next(iter(derived)))
        page.cite("invariance", workings.definition(hat))


def fitted_count(fit: Fit, spread: Spread) -> Expression | None:
    """The degrees of freedom that the fitted means take from this spread's count, where that is a plain number of them.

    For a covariance matrix, each coordinate must be fitted on the same covariates.
    """
    own = {k for k, one in enumerate(fit.likelihood.gaussians) if spread.unknown.text in one.covariance.names}
    forms = [stage.form for stage in reversed(fit.stages) if stage.samples & own]
    if spread.is_scalar:
        return added(size(form.unknown.shape[0]) * size(form.unknown.shape[1]) for form in forms)
    if all(form.left.is_isotropic and form.unknown.shape[0] == spread.rows for form in forms):
        return added(size(form.unknown.shape[1]) for form in forms)
    return None


def gathered(count: Expression) -> Formula:
    """With the plain number at the end."""
    return write(Expression(tuple(sorted(count.terms, key=lambda term: not term.scalars))))


def enough(spread: Spread, taken: Expression) -> Relation:
    """That the degrees of freedom which are left can fill the scatter."""
    needed = taken + size(spread.rows if spread.kind == "full" else ONE)
    if all(term.scalars for term in needed.terms):
        return chain(write(spread.count), ">=", gathered(needed))
    return chain(write(spread.count), ">", gathered(needed - size(ONE)))


def _existence(fit: Fit, profile: Profile) -> None:
    page = fit.workings.page
    page.section("existence", sentence("linear.existence_heading"))
    for spread in fit.spreads:
        if not spread.is_scalar:
            page.say("linear.spanning", scatter=spread.scatter, size=spread.rows, diagonal=spread.kind == "diagonal")
        if spread.kind == "full" and (taken := fitted_count(fit, spread)) is not None:
            relations = gathered(taken) if taken.terms else None
            page.say("linear.rank", count=write(spread.count), taken=relations, one=relations == ONE)
            page.show(chain(call("rank", spread.scatter), "<=", gathered(spread.count - taken)))
            page.say("linear.enough", scatter=spread.scatter, enough=enough(spread, taken))
        page.paragraph()
        unbounded(profile, spread)
