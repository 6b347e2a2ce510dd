"""What each parameter of a linear normal model is: an unknown of the mean, or a variance or covariance."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...algebra.matrices.expression import SCALAR, Expression, Factor, Symbol, Term
from ...algebra.matrices.operations import substitute
from ...calculus.workings import DEFINITE, Workings, kind, matching
from ...density.squares import Gaussian, effects
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS
from ...formula.tree import Formula, Name, call
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...rules import NoMatch
from .gaussian import gaussians_of


@dataclass
class Structure:
    """An unknown may stand in for a parameter, as a variance does for a standard deviation. Then `derived` has the
    parameter in terms of the unknown, and `aliases` has the unknown in terms of the parameter."""

    gaussians: list[Gaussian]
    means: list[Name] = field(default_factory=list)
    spreads: list[Name] = field(default_factory=list)
    derived: dict[Name, Formula] = field(default_factory=dict)
    aliases: dict[Name, Formula] = field(default_factory=dict)


def is_linear_normal(workings: Workings, problem: Problem) -> bool:
    """Whether the means are linear in the parameters, and no variance of a number is itself a regression."""
    unknowns = list(map(workings.symbol, problem.parameters))
    vectors = {name.text for name in problem.parameters if workings.symbol(name).shape != SCALAR}
    try:
        for one in gaussians_of(workings, problem):
            effects(_upright(one.residual, unknowns), unknowns)
            if one.covariance.shape == SCALAR and one.covariance.names & vectors:
                return False
    except NoMatch:
        return False
    return True


def _upright(residual: Expression, unknowns: list[Symbol]) -> Expression:
    """With each matrix that stands transposed put upright, which does not change whether the residual is linear."""
    turned = (unknown for unknown in unknowns if _is_transposed(unknown, residual))
    return substitute(residual, {u.formula: _alone(replace(u, shape=u.shape[::-1])).T for u in turned})


def _alone(unknown: Symbol) -> Expression:
    return Expression((Term(word=(Factor(unknown),)),), unknown.shape)


def _is_transposed(unknown: Symbol, residual: Expression) -> bool:
    return kind(unknown.shape) == "matrix" and any(Factor(unknown, True) in term.word for term in residual.terms)


def structure(workings: Workings, problem: Problem) -> Structure:
    found = Structure(gaussians_of(workings, problem))
    parameters = {name.text for name in problem.parameters}
    for name in problem.parameters:
        in_mean = any(name.text in one.residual.names for one in found.gaussians)
        with matching("linear.structured_covariance", unknown=name):
            forms = {
                _form(one.covariance, name, parameters) for one in found.gaussians if name.text in one.covariance.names
            }
            if len(forms) != (not in_mean):
                raise NoMatch
        require_free(workings, problem, name, spread=not in_mean)
        parameters.add(
            (_add_mean(workings, found, name) if in_mean else _add_spread(workings, found, name, *forms.pop())).text
        )
    with matching("linear.not_linear"):
        found.gaussians = [one.collected(list(map(workings.symbol, found.means))) for one in found.gaussians]
    found.derived |= {name: t.substitute(formula, found.derived) for name, formula in problem.derived.items()}
    return found


def _form(covariance: Expression, name: Name, parameters: set[str]) -> tuple[Formula, int]:
    """The B and p for which the covariance is B^p times a known factor; B is the unknown or its diagonal matrix."""
    term, *others = covariance.terms
    match term.word:
        case (Factor(Symbol(base), _, inverted),) if base in (name, call("diag", name)):
            power, known = -1 if inverted else 1, term.coefficient
        case _:
            base, power = name, dict(term.scalars).get(name, 0)
            known = term * Term(scalars=((name, -power),))
    if others or abs(power) not in (1, 2) or known.names & parameters:
        raise NoMatch
    return base, power


def require_free(workings: Workings, problem: Problem, name: Name, spread: bool = False) -> None:
    """The lemmas find the maximum over all vectors, and over all positive variances."""
    context = workings.page.context
    variable = context.variables[name.text]
    square = spread and len(variable.shape) == 2
    natural = (POSITIVE if spread and not square else REALS, DEFINITE if square else "")
    limited = any(name.text in context.dependencies(limit) for limit in problem.constraints)
    if limited or (variable.range, variable.structure) != natural:
        raise Undecided(sentence("linear.restricted", unknown=name))


def _add_mean(workings: Workings, found: Structure, name: Name) -> Name:
    unknown = workings.symbol(name)
    if any(_is_transposed(unknown, one.residual) for one in found.gaussians):
        new = workings.free(unknown.shape[::-1], "B", "A", "M", role="parameter")
        _stand_in(workings, found, new, t.Transpose(name), name, t.Transpose(new))
        change = {unknown.formula: workings.read(new).T}
        found.gaussians = [replace(one, residual=substitute(one.residual, change)) for one in found.gaussians]
        name = new
    found.means.append(name)
    return name


def _add_spread(workings: Workings, found: Structure, name: Name, base: Formula, power: int) -> Name:
    """The unknown is the variance, where the model has a standard deviation or a precision."""
    if (base, power) != (name, 1):
        shape, diagonal = workings.read(base).shape, base != name
        letters = ("v", "s", "u") if shape == SCALAR else ("D", "V") if diagonal else ("Sigma", "C", "V")
        new = workings.free(shape, *letters, structure="diagonal" if diagonal else DEFINITE, role="parameter")
        root = _raised(call("sqrt", new) if abs(power) == 2 else new, power // abs(power), shape == SCALAR)
        _stand_in(
            workings, found, new, _raised(base, power, shape == SCALAR), name, call("diag", root) if diagonal else root
        )
        found.gaussians = [_in_terms_of(one, name, workings.read(new)) for one in found.gaussians]
        name = new
    found.spreads.append(name)
    return name


def _raised(base: Formula, power: int, scalar: bool) -> Formula:
    return base if power == 1 else 1 / _raised(base, -power, scalar) if scalar and power < 0 else base**power


def _stand_in(workings: Workings, found: Structure, new: Name, meaning: Formula, old: Name, inverse: Formula) -> None:
    workings.page.let(old, inverse)
    workings.page.say("linear.reparametrise", change=workings.page.checked(t.equal(new, meaning)), old=old)
    found.derived[old], found.aliases[new] = inverse, meaning


def _in_terms_of(one: Gaussian, old: Name, new: Expression) -> Gaussian:
    if old.text not in one.covariance.names:
        return one
    (term,) = one.covariance.terms
    scalars = tuple(item for item in term.scalars if item[0] != old)
    word = tuple(factor for factor in term.word if old.text not in factor.names)
    return replace(one, covariance=Expression((Term(term.number, scalars, word),), one.covariance.shape) * new)
