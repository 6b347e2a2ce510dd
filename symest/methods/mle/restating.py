"""An estimate in the forms that a textbook gives: in the earlier estimates, in the sample mean, or in the data."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import sympy

from ...algebra.rewriting import differentiated
from ...calculus.joint import Likelihood
from ...calculus.joint.statistics import letter_of
from ...calculus.joint.summary import is_one, nodes
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula, Name, Relation
from ...frozen import frozen
from ...judge import judge
from ...judge.claims import Comparison
from ...narrate.page import Page
from .estimates import hat

MAX_PLAIN = 5  # nodes in a formula that is worth repeating with its statistics written out; twice that for one
MAX_REPEATED = 25  # nodes in a formula that is still worth showing beside a shorter form


@frozen
class Statement:
    """Equal forms of one estimate, and the definitions of the means that they bring in."""

    sides: tuple[Formula, ...]
    means: tuple[Relation, ...] = ()


def statements(page: Page, likelihood: Likelihood, formulas: Mapping[Name, Formula]) -> dict[Name, Statement]:
    """In the order in which they are to be read. Defines each estimator on the page."""
    for name, formula in formulas.items():
        page.let(hat(name), formula)
    found: dict[Name, Statement] = {}
    for name in sorted(formulas, key=lambda name: max(nodes(formulas[name]), MAX_PLAIN)):
        formula = formulas[name]
        if recursive := _in_estimates(page, likelihood, name, formula, found):
            found[name] = Statement((recursive, *[formula] * (nodes(formula) <= MAX_REPEATED and _has_sum(recursive))))
        elif all(map(is_one, likelihood.problem.samples)):
            found[name] = Statement((formula,))
        else:
            found[name] = _in_means(page, likelihood, formula) or Statement((formula, _in_data(likelihood, formula)))
    return found


def _has_sum(formula: Formula) -> bool:
    return any(isinstance(node, t.Fold) for node in formula.walk())


def _is_algebraic(formula: Formula) -> bool:
    return not any(isinstance(node, t.Fold | t.Cases) for node in formula.walk())


def _in_estimates(
    page: Page, likelihood: Likelihood, name: Name, formula: Formula, earlier: Collection[Name]
) -> Formula | None:
    """b = ȳ - ŵ x̄: the root of the parameter's own score, where that is linear in it and the others are estimated."""
    clamped = any(isinstance(node, t.Call) and node.function in ("min", "max") for node in formula.walk())
    if not earlier or nodes(formula) <= MAX_PLAIN + 1 or clamped or not _is_algebraic(formula):
        return None
    logs = dict.fromkeys((likelihood.log_in_sums, likelihood.log))
    root = next(filter(None, (_linear_root(page, log, name) for log in logs)), None)
    used = [other for other in likelihood.parameters if root and other.text in t.free_names(root)]
    if not root or not used or any(other not in earlier for other in used):
        return None
    meanings = {other: page.context.definitions[hat(other)] for other in used}
    candidate = t.substitute(
        root, {key: body if isinstance(body, Name) else hat(key) for key, body in meanings.items()}
    )
    is_better = _has_sum(candidate) or nodes(candidate) < nodes(formula)
    return candidate if is_better and judge(Comparison(candidate, "=", formula), page.context, True).holds else None


def _linear_root(page: Page, log: Formula, name: Name) -> Formula | None:
    sums = {node: Name(f"sum {k}") for k, node in enumerate(log.walk()) if isinstance(node, t.Fold)}
    if any(name.text in t.free_names(total) for total in sums):
        return None
    x = page.sympy(name)
    numerator = sympy.together(differentiated(page.sympy(t.substitute(log, sums)), x)).as_numer_denom()[0]
    factor = sympy.factor_terms(numerator).as_independent(x, as_Add=False)[1]
    slope = differentiated(factor, x)
    if slope == 0 or slope.has(x):
        return None
    with page.scope():  # by now the other parameters are coefficients, and are written first: w x̄
        page.declare(*(replace(v, role="known") for v in page.context.variables.values() if v.role == "parameter"))
        root = page.write(sympy.factor_terms(-factor.xreplace({x: sympy.S.Zero}) / slope, clear=False))
    return _sum_last(t.substitute(root, {hole: total for total, hole in sums.items()}))


def _in_means(page: Page, likelihood: Likelihood, formula: Formula) -> Statement | None:
    """1/x̄ for N/S."""
    used = [statistic for statistic in likelihood.statistics if statistic.name.text in t.free_names(formula)]
    if len(used) != 1 or not _is_algebraic(formula):
        return None
    total, sample = used[0], used[0].sample
    letter = letter_of(total.term, sample)
    if total.kind != "sum" or not letter or sample.lag or formula == total.name / sample.count:
        return None
    mean, size = page.fresh(Name(letter).accented("bar").text, "M"), page.sympy(sample.count)
    expression = page.sympy(formula).xreplace({page.sympy(total.name): size * page.sympy(mean)})
    if (expression := sympy.factor_terms(expression)).has(*size.free_symbols):
        return None
    definition = 1 / sample.count * total.definition
    page.declare(Variable(mean, role="statistic"))
    page.let(mean, definition)
    return Statement((formula, page.write(expression)), (t.equal(mean, definition),))


def _in_data(likelihood: Likelihood, formula: Formula) -> Formula:
    """(1/N) Σ x_n for S/N. A count is plainer than its sum of indicators."""
    sums = {statistic.name: statistic.definition for statistic in likelihood.statistics if statistic.kind != "count"}
    if nodes(formula) > (2 * MAX_PLAIN if sum(node in sums for node in formula.walk()) == 1 else MAX_PLAIN):
        return formula
    return _sum_last(t.substitute(formula, sums))


def _sum_last(formula: Formula) -> Formula:
    if isinstance(formula, t.Div) and _has_sum(formula.numerator) and not _has_sum(formula.denominator):
        return 1 / formula.denominator * formula.numerator
    return formula.map(_sum_last) if isinstance(formula, t.Neg | t.Call | t.Pow) else formula


def _minus_signs(formula: Formula) -> int:
    return sum(isinstance(node, t.Neg) for node in formula.walk())


def with_size(page: Page, likelihood: Likelihood, formula: Formula) -> Formula:
    """The counts of a table add up to the sample size: N_1/N for N_1/(N_0 + N_1)."""
    for fact in likelihood.facts:
        counts, size = fact.sides[0], fact.sides[-1]
        if fact.signs == ("=",) and t.free_names(counts) <= t.free_names(formula) and _is_algebraic(formula):
            expression, total, whole = map(page.sympy, (formula, counts, size))
            forms = [expression.subs(total, whole)]
            forms += [expression.xreplace({count: whole - total + count}) for count in total.args]
            formula = min(formula, *map(page.write, forms), key=lambda form: nodes(form) + _minus_signs(form))
    return formula
