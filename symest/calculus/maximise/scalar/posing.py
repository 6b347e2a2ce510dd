"""From the objective as it was written to a program in SymPy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import Expr

from ....algebra.rewriting import merged, scaled
from ....algebra.signs import Facts, Sign, differences, facts_of
from ....derivation import sentence
from ....formula import tree as t
from ....formula.context import Variable
from ....formula.tree import Formula
from ....formula.values import Unevaluable
from ....kernel.facts import Undecided
from ....narrate.page import Page
from .objective import Objective
from .program import Program

LETTERS = ("R", "D", "Q", "W", "K", "H")
SPARES = ("u", "eta", "xi", "omega", "zeta", "kappa")


def posed(page: Page, objective: Objective) -> Program:
    """The unknowns get symbols of their own, so that SymPy knows no more of them than their signs."""
    context = page.context
    declared = {page.sympy(name): context.variables[name.text].range for name in objective.parameters}
    own = {s: sympy.Symbol(s.name, **{"positive" if s.is_nonnegative else "real": True}) for s in declared}
    try:
        written = objective.body.terms if isinstance(objective.body, t.Add) else [objective.body]
        terms = merged(scaled(*(part.xreplace(own) for part in _factors(page, term))) for term in written)
    except Unevaluable as error:
        raise Undecided(sentence("maximise.no_form")) from error
    general = facts_of(context)
    if any(term.has(sympy.Sum) for term in terms):
        general = _with_extremes(page, general)
    stated = [*general.known, *(fact for relation in objective.support for fact in differences(relation, context))]
    limits = dict.fromkeys((g.xreplace(own), sign) for g, sign in stated if g.has(*own))
    unknowns = tuple(own.values())
    return Program(
        tuple(term for term in terms if term.has(*unknowns)),
        unknowns,
        tuple(limits),
        replace(general, known=tuple(fact for fact in general.known if not fact[0].has(*own))),
        frozenset(own[s] for s, range_ in declared.items() if range_.integer),
        {own[s]: tuple(map(page.sympy, range_.values)) for s, range_ in declared.items() if range_.values},
        dict(_medians(page, sympy.Add(*terms), unknowns)),
        letters=tuple(text for text in LETTERS if page.fresh(text).text == text),
        spares=tuple(text for text in SPARES if page.fresh(text).text == text),
    )


def _factors(page: Page, formula: Formula) -> list[Expr]:
    """Kept apart, since SymPy would multiply -(a + b)/2 out."""
    match formula:
        case t.Neg(body):
            return [sympy.S.NegativeOne, *_factors(page, body)]
        case t.Mul(parts):
            return [factor for part in parts for factor in _factors(page, part)]
        case t.Div(top, bottom):
            return [*_factors(page, top), 1 / page.sympy(bottom)]
    return [page.sympy(formula)]


def _with_extremes(page: Page, facts: Facts) -> Facts:
    """Each x_n lies between the smallest and the largest."""
    members = dict(facts.members)
    for name, definition in page.context.definitions.items():
        match definition:
            case t.Fold("max" | "min" as kind, t.Index(t.Name(text) as whole), low=first) if first == t.number(1):
                gap = page.sympy(name) - page.sympy(whole)
                members[text] = [*members.get(text, ()), (gap if kind == "max" else -gap, Sign.NONNEGATIVE)]
    return replace(facts, members=members)


def _medians(page: Page, height: Expr, unknowns: tuple[Expr, ...]) -> Iterator[tuple[Expr, Expr]]:
    """Defines the median of the t_n for each sum of |t_n - θ|."""
    for total in sympy.ordered(height.atoms(sympy.Sum)):
        inside = [x for x in unknowns if total.has(x)]
        if isinstance(total.function, sympy.Abs) and len(inside) == 1:
            distance = total.function.args[0]
            if (steepness := distance.diff(inside[0])).is_number:
                fold = page.write(sympy.Sum(-distance.xreplace({inside[0]: sympy.S.Zero}) / steepness, *total.limits))
                assert isinstance(fold, t.Fold)
                letter = fold.body.base if isinstance(fold.body, t.Index) else t.Name(inside[0].name)
                assert isinstance(letter, t.Name)
                name = page.fresh(letter.accented("tilde").text, "m")
                page.declare(Variable(name, role="statistic"))
                page.let(name, replace(fold, operator="median"))
                yield total, page.sympy(name)
