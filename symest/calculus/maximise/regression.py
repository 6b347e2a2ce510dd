"""A sum of one function of a linear predictor, with any squares that a prior adds, as it is found in a formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...algebra.matrices.expression import SCALAR, Expression, Span, scalar
from ...algebra.matrices.operations import held, total
from ...algebra.matrices.writing import reciprocal, write
from ...density.squares import HALF, effects
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...rules import NoMatch, rule
from ..workings import Workings
from .rows import Expr, RowFunction


@frozen
class Regression:
    """The function `head` is the sum over `span` of `row`, at η = θᵀ `design` + `offset`, less ½ θᵀΛθ - θᵀh.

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

    def of_rows(self, part: Expr) -> Expression:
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


@rule
def linear_predictor(
    workings: Workings, terms: Sequence[Formula], unknowns: Sequence[Name], eta: Name
) -> tuple[Formula, Formula]:
    """The one linear form through which the unknowns enter the terms, and the sum of the terms with `eta` for it."""
    names, symbols = {name.text for name in unknowns}, list(map(workings.symbol, unknowns))

    def forms_in(formula: Formula) -> int:
        """How many of the unknowns it holds, if it is a number that is linear in them."""
        try:
            expression = workings.read(formula)
            forms, rest = effects(expression, symbols)
        except NoMatch:
            return 0
        return len(forms) if expression.shape == SCALAR and not rest.names & names else 0

    def innermost(formula: Formula) -> Iterator[Formula]:
        """Within y - (wᵀx + b), that is wᵀx + b."""
        holding = [child for child in formula.children() if t.free_names(child) & names]
        wraps = len(holding) == 1 and not isinstance(holding[0], Name) and forms_in(holding[0]) == len(names)
        if forms_in(formula) == len(names) and not wraps:
            yield formula
        elif isinstance(formula, Name):
            raise NoMatch
        else:
            yield from (found for child in holding for found in innermost(child))

    straight = [term for term in terms if forms_in(term)]
    curved = [term for term in terms if term not in straight]
    found = list(dict.fromkeys(x for term in curved if t.free_names(term) & names for x in innermost(term)))
    if len(found) != 1:
        raise NoMatch
    # The terms that are linear in the unknowns must add up to a multiple of the same form.
    linear, line = workings.read(found[0]), workings.read(t.add(*straight))
    unit = linear.split([unknowns[0].text])[0].terms[0]
    like = (term for term in line.split([unknowns[0].text])[0].terms if term.word in (unit.word, unit.T.word))
    multiple = Expression.of(term.coefficient * reciprocal(unit.coefficient) for term in like)
    rest = line - multiple * linear
    if rest.names & names or multiple.names & names:
        raise NoMatch
    return found[0], t.add(
        write(multiple * scalar(eta) + rest), *(t.substitute(term, {found[0]: eta}) for term in curved)
    )
