"""The log-likelihood as natural parameters times sums over the data, less a function of the parameters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import sympy
from sympy import Expr

from ...algebra.inverses import undone
from ...algebra.neatness import neat, size
from ...algebra.sums import Summation
from ...density.cases import cases_of
from ...density.logarithm import logarithm
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...kernel.densities import declared, on_support
from ...kernel.facts import Fact, Undecided
from ...kernel.sufficiency import Factorised, X, factorisation, minimal
from ...kernel.supports import MovingEnd, moving_ends
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .sums import Design, RawSum


def factorise(page: Page, problem: Problem) -> Fact[Factorised]:
    """Raises `NoMatch` if the data and the parameters do not come apart. Nothing is displayed."""
    density = declared(page.context, problem, priors=False)
    with page.scope(on_support(page.context, density.claim)):
        form, rest = _exponential_form(page, Design(page, problem))
    return factorisation(page.context, problem, density, form, rest)


def minimise(page: Page, problem: Problem, form: Fact[Factorised]) -> Fact[Factorised]:
    return minimal(page.context, problem, form, [_move(page, problem, end) for end in form.claim.ends])


@rule
def _move(page: Page, problem: Problem, end: MovingEnd) -> tuple[Name, Formula]:
    name = [name for name in problem.parameters if name.text in t.free_names(end.end)][-1]
    try:
        return name, page.write(undone(page.sympy(end.end), page.sympy(name), page.sympy(X)))
    except NoMatch:
        raise Undecided(sentence("sufficiency.short_range", end=end.end)) from None


@rule
def _exponential_form(page: Page, design: Design) -> tuple[Factorised, Formula]:
    """With the term that is free of the parameters."""
    problem = design.problem
    parameters = [page.sympy(name) for name in problem.parameters]
    mixed: list[tuple[Expr, RawSum]] = []
    rest, partition = list[Formula](), list[RawSum]()
    for sample in problem.samples:
        for statistic, coefficient in _terms(page, design, sample):
            fixed, free = sympy.expand_mul(coefficient).as_independent(*parameters, as_Add=True)
            if statistic == 1:
                partition.append(RawSum(sample, -free))
            if statistic == 1 or free == 0:
                rest.append(sample.fold("sum", page.write(statistic * fixed)))
            else:
                mixed.append((coefficient, RawSum(sample, statistic)))
    natural, sums = [], []
    for eta, parts, constant in _independent(mixed, parameters):
        rest += [part.sample.fold("sum", page.write(part.term)) for part in constant]
        squares = [RawSum(part.sample, _squared(page, part)) for part in parts]
        partition += [RawSum(old.sample, eta * sympy.expand(new.term - old.term)) for old, new in zip(parts, squares)]
        natural.append(page.write(_shortest(eta)))
        sums.append(_named(design, t.add(*(_total(design, part) for part in squares))))
    whole = t.add(*(_added(page, sample, partition) for sample in problem.samples))
    ends = tuple(replace(end, extreme=_named(design, end.extreme)) for end in moving_ends(problem))
    return Factorised(tuple(natural), tuple(sums), tidy(whole), ends), t.add(*rest)


def _terms(page: Page, design: Design, sample: Sample) -> Iterable[tuple[Expr, Expr]]:
    """One observation's log-density as statistics times coefficients. A term without the observation stays whole."""
    law, names, found = sample.distribution, design.problem.parameters, dict[Expr, Expr]()
    assert law.density is not None
    if law.table:
        log = t.add(*(t.call("indicator", t.equal(law.variates[0], v)) * t.call("log", p) for v, p in law.table))
    else:
        cases = cases_of(law, names, page.context)
        log = t.add(*(share * t.Group(logarithm(part, page.context)) for share, part in cases))
    events = (event for event in log.walk() if isinstance(event, t.Relation) and event.signs == ("=",))
    others = {t.call("indicator", replace(x, signs=("!=",))): 1 - t.call("indicator", x) for x in events}
    opened = page.sympy(t.substitute(log, others)).xreplace(design.last_indicator(sample))
    opened = opened.replace(sympy.log, lambda x: sympy.expand_log(sympy.log(sympy.together(x)), force=True))
    summation = Summation.over(map(page.sympy, sample.indices), names)
    members = [each for each in opened.atoms(sympy.Indexed) if design.is_random(page.write(each))]
    for term in sympy.Add.make_args(opened):
        factor, random = term.as_independent(*members, as_Add=False)
        for statistic, coefficient in _separated(summation, random).items():
            own, statistic = _at_its_value(statistic).as_independent(*members, as_Add=False)
            found[statistic] = found.get(statistic, 0) + factor * own * coefficient
    pairs = [(sympy.S.One, sympy.S.One * found.pop(sympy.S.One, 0))]
    for statistic, coefficient in found.items():
        parts = _separated(summation, sympy.expand_mul(coefficient))
        pairs += [(statistic * covariate, each) for covariate, each in parts.items() if each != 0]
    return pairs


def _at_its_value(statistic: Expr) -> Expr:
    """x 1[x = 3] is 3 times the indicator."""
    for factor in sympy.Mul.make_args(statistic):
        if factor.is_Piecewise and isinstance(case := factor.args[0].cond, sympy.Eq) and case.lhs.is_Indexed:
            return factor * (statistic / factor).xreplace({case.lhs: case.rhs})
    return statistic


def _separated(summation: Summation, expression: Expr) -> dict[Expr, Expr]:
    if (parts := summation.separate(expression)) is None:
        raise NoMatch
    return parts


def _independent(
    mixed: Sequence[tuple[Expr, RawSum]], parameters: Sequence[Expr]
) -> Iterator[tuple[Expr, list[RawSum], list[RawSum]]]:
    """Coefficients of which no combination is constant; each with its sums, and with sums that are left constant."""
    order = sorted(range(len(mixed)), key=lambda k: -sympy.count_ops(mixed[k][1].term))
    rows: list[dict[Expr, Expr]] = [{} for _ in order]
    for row, k in zip(rows, order):
        for term in sympy.Add.make_args(sympy.expand(mixed[k][0])):
            known, unknown = term.as_independent(*parameters, as_Add=False)
            row[unknown] = row.get(unknown, 0) + known
    atoms = list(dict.fromkeys(atom for row in rows for atom in row if atom != 1))
    weights, pivots = sympy.Matrix(len(atoms), len(rows), lambda i, j: rows[j].get(atoms[i], 0)).rref()
    for i, pivot in sorted(enumerate(pivots), key=lambda pair: (size(mixed[order[pair[1]]][1].term), order[pair[1]])):
        terms, constant = dict[Name, RawSum](), []
        for j, k in enumerate(order):
            part = mixed[k][1]
            if weight := weights[i, j]:
                before = terms[name].term if (name := part.sample.names[0]) in terms else 0
                terms[name] = RawSum(part.sample, before + weight * part.term)
            left = rows[j].get(1, 0) - sum(weights[r, j] * rows[p].get(1, 0) for r, p in enumerate(pivots))
            constant += [RawSum(part.sample, left * part.term)] * (i == 0 and left != 0)
        yield mixed[order[pivot]][0], list(terms.values()), constant


def _squared(page: Page, part: RawSum) -> Expr:
    """(x - 2)² for x² - 4x."""
    x = page.sympy(part.sample.distribution.variates[0])
    if part.term.is_Add and part.term.diff(x, 2) == 2:
        return (x + part.term.diff(x).subs(x, 0) / 2) ** 2 + part.term.subs(x, 0)
    return part.term


def _shortest(expression: Expr) -> Expr:
    logs = sympy.logcombine(expression, force=True)
    is_logit = logs.func is sympy.log and logs.args[0].is_rational_function() and expression.is_Add
    return logs if is_logit else neat(expression)


def _total(design: Design, part: RawSum) -> Formula:
    """Over a table of values, in the counts of those values."""
    page, sample = design.page, part.sample
    if not sample.distribution.table:
        return sample.fold("sum", page.write(part.term))
    indices = [page.sympy(index) for index in sample.indices]
    pairs = (term.as_independent(*indices, as_Add=False) for term in sympy.Add.make_args(part.term))
    return tidy(t.add(*(page.write(weight) * _named(design, sample.fold("sum", page.write(x))) for weight, x in pairs)))


def _added(page: Page, sample: Sample, parts: Sequence[RawSum]) -> Formula:
    term = sympy.Add(*(part.term for part in parts if part.sample is sample))
    term = sympy.Add(*map(neat, sympy.Add.make_args(term)))
    if any(term.has(page.sympy(span.index)) for span in sample.spans):
        return sample.fold("sum", page.write(term))
    return sample.count * page.write(term)


def _named(design: Design, statistic: Formula) -> Formula:
    context = design.page.context
    return next((name for name, body in context.definitions.items() if body == statistic), statistic)
