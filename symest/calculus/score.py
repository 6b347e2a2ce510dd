"""The derivative of a log-density by one parameter, whatever its shape."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..algebra.matrices.calculus import gradient
from ..algebra.matrices.expression import added, scalar
from ..algebra.matrices.lemmas import log_det_minus_trace
from ..algebra.matrices.operations import held, inverse, log_det, trace
from ..algebra.matrices.writing import write
from ..algebra.rewriting import derivative
from ..algebra.scalars import has_arrays
from ..density.squares import HALF, effects, squares_of
from ..density.terms import terms_of
from ..formula import tree as t
from ..formula.context import Variable
from ..formula.tree import Formula, Name
from ..kernel.densities import summed
from ..narrate.page import Page
from ..rules import NoMatch, first_match, rule
from .condition import members_of
from .maximise.regression import linear_predictor
from .maximise.rows import row_function
from .workings import Workings


@rule
def score(page: Page, formula: Formula, name: Name, parameters: Sequence[Name]) -> tuple[Formula, Formula]:
    """What it is taken by, which for a sequence or a probability vector is member k; and the derivative."""
    variable = page.context.variables[name.text]
    if variable.length or variable.structure == "simplex":
        if variable.shape and variable.length or variable.origin:
            raise NoMatch
        own = members_of(page, formula, name)
        if len(own.spans) != 1:
            raise NoMatch
        member, x = Name(name.text)[own.spans[0].index], Name("any:x")
        page.declare(Variable(x, variable.range, "parameter"))
        return member, t.substitute(_by_number(page, t.substitute(own.body, {member: x}), x), {x: member})
    rules = [_of_squares, _by_predictor] * has_arrays(formula, page.context)
    with suppress(NoMatch):
        return name, first_match(rules, page, formula, name, parameters)
    if variable.shape:
        raise NoMatch
    return name, _by_number(page, formula, name)


def _by_number(page: Page, formula: Formula, name: Name) -> Formula:
    scalars = page.scalars()
    own = [
        term for term in (formula.terms if isinstance(formula, t.Add) else [formula]) if name.text in t.free_names(term)
    ]
    terms = [scalars.sympy(term) for term in own]
    if scalars.hides(name):
        raise NoMatch
    slopes = (derivative(term, scalars.sympy(name)) for term in terms)
    return t.add(*(scalars.write(slope) for slope in slopes if slope != 0))


def _of_squares(page: Page, formula: Formula, name: Name, parameters: Sequence[Name]) -> Formula:
    workings = Workings(page)
    squares, unknown = squares_of(formula, parameters, workings.page.context), workings.symbol(name)
    if name.text not in squares.rest.names and not any(name.text in one.covariance.names for one in squares.gaussians):
        own = (one.collected([unknown]) for one in squares.gaussians if name.text in one.residual.names)
        return write(added((gradient(one.quadratic * -HALF, unknown) for one in own), unknown.shape))
    form, covariance = log_det_minus_trace(squares.body, unknown), workings.factor(name)
    return write(
        gradient((form.count * log_det(covariance) + trace(inverse(covariance) * held(form.scatter))) * -HALF, unknown)
    )


def _by_predictor(page: Page, formula: Formula, name: Name, parameters: Sequence[Name]) -> Formula:
    """By the chain rule, where the parameters enter one sum through a linear predictor."""
    workings, eta, terms = (
        Workings(page),
        Name("any:eta"),
        [term for term in terms_of(formula) if term.holds(*parameters)],
    )
    if len({term.spans for term in terms}) != 1:
        raise NoMatch
    linear, term = linear_predictor(workings, [term.body for term in terms], parameters, eta)
    row, ((form,), _) = row_function(page, term, eta, []), effects(workings.read(linear), [workings.symbol(name)])
    return summed(write(scalar(row.written(row.slope, linear)) * held(form.left).T), terms[0].spans)
