"""Solves the equations of the method of moments in symbols."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import sympy
from sympy import Expr

from ..algebra.neatness import neat, size
from ..algebra.signs import sign
from ..formula import tree as t
from ..formula.tree import Formula, Name, Relation
from ..judge import judge
from ..judge.claims import Comparison
from ..kernel.sampling import observed_in
from ..model.problem import Problem
from ..narrate.page import Page
from ..rules import NoMatch, rule
from .sampling.means import essential, exceeds


@rule
def roots_of(
    page: Page, problem: Problem, values: Mapping[Name, Formula]
) -> tuple[dict[Name, Formula], tuple[Relation, ...]]:
    """The root that gives the parameters back at the model's own moments, and what it needs of the sample's."""
    model = page.context
    for name, value in values.items():
        model = model.define(name, value)
    signs = {name: sign(page.sympy(value), page.context) for name, value in values.items()}
    stand_ins = {name: sympy.Dummy(**{"positive" if signs[name].positive else "real": True}) for name in values}
    equations = [page.sympy(value) - stand_ins[name] for name, value in values.items()]
    back = {stand_in: page.sympy(name) for name, stand_in in stand_ins.items()}
    unknowns = {page.sympy(name): _continuous(page.sympy(name)) for name in problem.parameters}
    for root in _eliminated([each.xreplace(unknowns) for each in equations], list(unknowns.values())):
        found = {name: neat(root[unknowns[page.sympy(name)]]).xreplace(back) for name in problem.parameters}
        estimates = {name: page.write(each) for name, each in found.items()}
        if all(judge(Comparison(each, "=", name), model).holds for name, each in estimates.items()):
            needed = [page.sympy(name) * (1 if known.positive else -1) for name, known in signs.items() if known.strict]
            return estimates, _conditions(page, problem, estimates, needed)
    raise NoMatch


def _continuous(symbol: Expr) -> Expr:
    return sympy.Dummy(symbol.name, **{"positive" if symbol.is_positive else "real": True})


def _eliminated(equations: Sequence[Expr], unknowns: Sequence[Expr]) -> Iterator[dict[Expr, Expr]]:
    """One unknown at a time, by the simplest step first."""
    if not equations:
        yield {}
        return
    pairs = [(each, x) for each in equations for x in unknowns if each.has(x)]
    pairs = [(e, x) for e, x in pairs if not any(f.has(x) for f in e.atoms(sympy.gamma, sympy.Sum, sympy.erf))]
    for equation, x in sorted(pairs, key=lambda p: (not p[0].is_polynomial(p[1]), p[0].count(p[1]), size(p[0])))[:2]:
        try:
            roots = sympy.solve(equation, x, check=False, simplify=False)
        except NotImplementedError:
            continue
        for root in (root for root in roots if not root.has(sympy.I, sympy.LambertW, sympy.RootOf, sympy.Piecewise)):
            rest = [sympy.factor(each.subs(x, root)) for each in equations if each is not equation]
            for others in _eliminated(rest, [each for each in unknowns if each != x]):
                yield {**others, x: sympy.simplify(root.xreplace(others)) if others else root}


def _conditions(
    page: Page, problem: Problem, estimates: Mapping[Name, Formula], positive: list[Expr]
) -> tuple[Relation, ...]:
    """The formulas must have values, and those must lie in the parameters' ranges."""
    limits = [problem.variables[name.text].range.relation(name) for name in estimates]
    limits += [each for each in page.context.assumptions if not observed_in(each, problem, page.context)]
    parts = [node for each in estimates.values() for node in page.sympy(each).atoms(sympy.Pow, sympy.log)]
    divisors = [x.base for x in sympy.ordered(parts) if x.is_Pow and x.exp.is_negative]
    wanted = [(x, False) for x in divisors if sign(x, page.context).nonnegative or x in positive]
    wanted += [(x.args[0], x.is_Pow) for x in sympy.ordered(parts) if not x.is_Pow or not x.exp.is_Integer]
    for left, kind, right in (link for limit in limits if limit for link in limit.links()):
        if kind[0] in "<>":
            gap = page.sympy(t.substitute(right - left if kind[0] == "<" else left - right, estimates))
            # A product is positive only if those of its factors that cannot be negative are.
            factors = [] if kind[-1] == "=" else sympy.Mul.make_args(essential(page, gap))
            signed = (side * each for each in factors for side in (1, -1))
            wanted += [(each, False) for each in signed if sign(each, page.context).nonnegative]
            wanted.append((gap, kind[-1] == "="))
    found = []
    with page.scope():
        for gap, weak in (*wanted, *((each, True) for each in positive)):
            known = sign(gap, page.context)
            if not (known.nonnegative if weak else known.positive) and observed_in(
                page.write(gap), problem, page.context
            ):
                relation = exceeds(page, essential(page, gap))
                found.append(Relation(relation.sides, (relation.signs[0] + "=" * weak,)))
                page.assume(found[-1])
    return tuple(found)
