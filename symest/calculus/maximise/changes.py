"""Changes of variables, which bring a function into a form that another rule knows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import sympy

from ...algebra.matrices.entries import MAX_SIZE, entrywise
from ...algebra.matrices.expression import ONE, SCALAR, Expression, Factor, LogDet, Symbol, Term, scalar
from ...algebra.matrices.operations import inverse, log_det, rebuild
from ...algebra.matrices.writing import write
from ...algebra.scalars import has_arrays
from ...density.squares import Squares, effects
from ...density.terms import factors_of, product_of
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Context, Variable
from ...formula.numerals import numeral
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation, call, equal
from ...formula.values import Matrix, Undefined, Unevaluable, integer
from ...kernel.maxima import change_of_variables, holds_any, imposed, rewritten
from ...kernel.optima import is_free
from ...rules import NoMatch, rule
from ..workings import DEFINITE, kind
from .components import written_out
from .quadratic import is_summed, linear_unknowns
from .work import Work

MIN_STACKED = 4  # coefficients; fewer are clearer one by one
MAX_ENTRIES = 12


def _changed(work: Work, olds: Mapping[Name, Formula], news: Sequence[tuple[Name, Formula]], formula: Formula) -> Work:
    """The sentence that introduces the new unknowns has been said."""
    page = work.page
    variables = [(page.context.variables[name.text], meaning) for name, meaning in news]
    fact = change_of_variables(page.context, work.fact, olds, variables, formula)
    return _renamed(replace(work, fact=fact))


def _renamed(work: Work) -> Work:
    page, claim = work.page, work.claim
    gone = tuple(each for each in page.context.assumptions if not holds_any(page.context, [each], *claim.estimates))
    page.context = claim.within(replace(page.context, assumptions=gone)).declare(*claim.unknowns)
    if not claim.unknowns:
        return work
    head = work.named(claim.formula, *claim.names)
    page.define(head, claim.formula)
    return replace(work, head=head, level=None)


@rule
def _solved(work: Work, tie: Relation) -> tuple[Name, Formula]:
    """For an unknown that stands alone on one side, or else for the last in which the equation is linear."""
    for name, other in (tie.sides, tie.sides[::-1]):
        if isinstance(name, Name) and name in work.claim.names and name.text not in t.free_names(other):
            variable = work.claim.variable(name)
            if not variable.length:
                is_zero = other == t.number(0) and variable.shape
                return name, work.workings.zeros(work.workings.symbol(name).shape) if is_zero else other
    scalars = work.page.scalars()
    for variable in (each for each in reversed(work.claim.unknowns) if not each.shape and not each.length):
        with suppress(Unevaluable):
            gap, x = scalars.sympy(tie.sides[0] - tie.sides[1]), scalars.sympy(variable.name)
            if not (slope := gap.diff(x)).has(x) and scalars.sign(slope).nonzero:
                return variable.name, scalars.write(sympy.expand(-gap.xreplace({x: sympy.S.Zero}) / slope))
    raise NoMatch


def equation(work: Work) -> Work:
    """An equation among the ties eliminates one unknown."""
    page, claim = work.page, work.claim
    tie = next((tie for tie in claim.ties if tie.signs == ("=",)), None)
    if tie is None:
        raise NoMatch
    name, value = _solved(work, tie)
    formula = tidy(t.substitute(claim.formula, {name: value}))
    fact = imposed(page.context, work.fact, tie, name, value, formula)
    page.say("maximum.imposed", equation=equal(name, value), more=bool(fact.claim.unknowns))
    return _renamed(replace(work, fact=fact))


def reparametrised(work: Work) -> Work:
    """The unknown is the variance, where the model has a standard deviation or a precision; and a matrix is upright."""
    workings, page, claim = work.workings, work.page, work.claim
    squares = work.squares
    if not is_summed(squares):
        raise NoMatch
    for name in claim.names:
        symbol, variable = workings.symbol(name), claim.variable(name)
        if claim.tying(page.context, name) or variable.length:
            continue
        turned = any(Factor(symbol, True) in term.word for one in squares.gaussians for term in one.residual.terms)
        meaning: Formula
        old: Formula
        if turned and kind(symbol.shape) == "matrix" and is_free(claim, page.context, name):
            new = workings.free(symbol.shape[::-1], "B", "A", "M", role="parameter")
            meaning, old = t.Transpose(name), t.Transpose(new)
            changed = squares.put({name: workings.read(new).T})
        elif form := _power(work, squares, name):
            base, power = form
            shape, diagonal = workings.read(base).shape, base != name
            letters = ("v", "s", "u") if shape == SCALAR else ("D", "V") if diagonal else ("Sigma", "C", "V")
            labelled = [Name(letter).labelled(",".join(k.text for k in workings.labels)).text for letter in letters]
            structure = "diagonal" if diagonal else DEFINITE
            new = workings.free(
                shape, *(labelled if workings.labels else letters), structure=structure, role="parameter"
            )
            root = _raised(call("sqrt", new) if abs(power) == 2 else new, power // abs(power), shape == SCALAR)
            meaning, old = _raised(base, power, shape == SCALAR), call("diag", root) if diagonal else root
            changed = _in_terms_of(squares, base, power, workings.read(new))
        else:
            continue
        page.say("linear.reparametrise", change=equal(new, meaning), old=name)
        return _changed(work, {name: old}, [(new, meaning)], write(changed.body))
    raise NoMatch


def _power(work: Work, squares: Squares, name: Name) -> tuple[Formula, int] | None:
    """The B and p for which each covariance is B^p times a known factor; B is the unknown or its diagonal matrix."""
    forms, variable = set(), work.claim.variable(name)
    natural = (REALS, DEFINITE) if len(variable.shape) == 2 else (POSITIVE, "")
    if (variable.range, variable.structure) != natural or any(name.text in g.residual.names for g in squares.gaussians):
        return None
    for one in (one for one in squares.gaussians if name.text in one.covariance.names):
        term, *others = one.covariance.terms
        match term.word:
            case (Factor(Symbol(base), _, inverted),) if base in (name, call("diag", name)):
                power, known = -1 if inverted else 1, term.coefficient
            case _:
                base, power = name, dict(term.scalars).get(name, 0)
                known = term * Term(scalars=((name, -power),))
        if others or abs(power) not in (1, 2) or known.names & {each.text for each in work.claim.names}:
            return None
        forms.add((base, power))
    return forms.pop() if len(forms) == 1 and forms != {(name, 1)} else None


def _raised(base: Formula, power: int, scalar: bool) -> Formula:
    return base if power == 1 else 1 / _raised(base, -power, scalar) if scalar and power < 0 else base**power


@rule
def _in_terms_of(squares: Squares, base: Formula, power: int, new: Expression) -> Squares:
    """With `new` for the base to that power."""
    if new.shape != SCALAR:
        return squares.put({base: new if power == 1 else inverse(new)})

    def changed(expression: Expression) -> Expression:
        terms = []
        for term in rebuild(
            expression, lambda f: log_det(new) * Fraction(1, power) if f.core == LogDet(scalar(base)) else None
        ).terms:
            times, left = divmod(dict(term.scalars).get(base, 0), power)
            terms.append(
                term * Term(scalars=((base, left - dict(term.scalars).get(base, 0)), (write(new), times)))
                if not left
                else term
            )
        if t.free_names(base) & (result := Expression(tuple(terms), expression.shape)).names:
            raise NoMatch
        return result

    return Squares(
        tuple(replace(one, covariance=changed(one.covariance)) for one in squares.gaussians), changed(squares.rest)
    )


def coefficients_to_stack(work_names: Sequence[Name], squares: Squares) -> list[Name]:
    """The numbers that enter one square, if they are many."""
    scalars = [name for name in work_names if any(name.text in one.residual.names for one in squares.gaussians)]
    rows = (one for one in squares.gaussians if one.span and one.residual.shape == SCALAR)
    many = any(sum(name.text in one.residual.names for name in scalars) >= MIN_STACKED for one in rows)
    return scalars if many and all(one.residual.shape == SCALAR for one in squares.gaussians) else []


def stacked(work: Work) -> Work:
    """Several numbers that enter linearly are one vector."""
    workings, page, claim = work.workings, work.page, work.claim
    squares = work.squares
    linear = linear_unknowns(workings, squares, claim.names)
    names = [name for name in linear if not claim.variable(name).shape and is_free(claim, page.context, name)]
    if not (names := coefficients_to_stack(names, squares)):
        raise NoMatch
    page.section("statistics", sentence("regression.stack_heading"))
    shape = (t.number(len(names)), ONE)
    whole, column = workings.free(shape, "theta", "beta", "phi", role="parameter"), t.Array(tuple((x,) for x in names))
    gaussians, designs = [], list[Formula]()
    for one in squares.gaussians:
        forms, rest = effects(one.residual, list(map(workings.symbol, names)))
        if forms:
            lefts = {form.unknown.formula: write(-form.left) for form in forms}
            entries = t.Array(tuple((lefts.get(name, t.number(0)),) for name in names))
            letter = page.fresh("a", "u", "g", bold=True)
            by_rows = one.span and one.span.index.text in t.free_names(entries)
            page.declare(Variable(letter, role="covariate", shape=shape[:1], length=(None,) if by_rows else ()))
            designs.append(letter[one.span.index] if one.span and by_rows else letter)
            page.let(designs[-1], entries)
            one = replace(one, residual=rest - workings.read(t.Transpose(whole) * designs[-1]))
        gaussians.append(one)
    page.say("linear.stack", names=tuple(names))
    page.say("regression.stack")
    page.given(equal(whole, column), *map(workings.definition, designs))
    page.say("linear.with_scatter", noun=work.noun)
    olds: dict[Name, Formula] = {name: Name(whole.text)[place] for place, name in enumerate(names, 1)}
    return _changed(work, olds, [(whole, column)], write(Squares(tuple(gaussians), squares.rest).body))


def inner_products(work: Work) -> Work:
    """Σ_k A_k g_k is Aᵀg."""
    page, claim, found = work.page, work.claim, dict[Formula, Formula]()
    vectors = {each.name: each for each in claim.unknowns if len(each.shape) == 1 and not each.structure}
    for fold in (node for node in claim.formula.walk() if isinstance(node, t.Fold) and node.operator == "sum"):
        factors, k = factors_of(fold.body), fold.variable
        own = [each for each in factors if isinstance(each, t.Index) and each.base in vectors and each.indices == (k,)]
        rest = product_of(each for each in factors if each not in own)
        if len(own) != 1 or fold in found or fold.where or holds_any(page.context, [rest], *claim.names):
            continue
        vector = vectors[own[0].base]  # type: ignore[index]
        if (fold.low, fold.high) != (ONE, vector.shape[0]) and fold.low != next(iter(vector.origin), None):
            continue
        if not found:
            page.section("statistics", sentence("regression.stack_heading"))
        free = (page.context.variables.get(text) for text in sorted(t.free_names(fold)))
        indices = tuple(each.name for each in free if each and each.role == "index")
        letter = page.fresh("a", "u", "g", bold=True)
        page.declare(Variable(letter, role="covariate", shape=vector.shape, length=(None,) * len(indices)))
        design, unit = (
            letter[indices] if indices else letter,
            t.Index(t.Identity(vector.shape[0]), (tidy(k - fold.low + 1) if fold.low != ONE else k,)),
        )
        if isinstance(fold.high, t.Number) and isinstance(fold.low, t.Number):
            places = range(int(fold.low.value), int(fold.high.value) + 1)
            page.let(design, t.Array(tuple((t.substitute(rest, {k: t.number(place)}),) for place in places)))
        else:
            page.let(design, replace(fold, body=rest * unit))
        found[fold] = t.Transpose(Name(vector.name.text, True)) * design
        page.say("maximum.inner_product", design=design, k=k, entry=rest)
        page.show(equal(fold, found[fold]))
    if not found:
        raise NoMatch
    page.say("linear.with_scatter", noun=work.noun)
    return _renamed(replace(work, fact=rewritten(page.context, work.fact, t.substitute(claim.formula, found))))


def tied_entries(work: Work) -> Work:
    """A tie on one entry of a vector is one on a number, once the vector is written out."""
    vectors = [each.name for each in work.claim.unknowns if each.shape]
    if not any(isinstance(node, t.Index) and node.base in vectors for tie in work.claim.ties for node in tie.walk()):
        raise NoMatch
    try:
        return entries(work)
    except NoMatch:
        raise NoMatch(sentence("maximum.too_large", limit=MAX_SIZE)) from None


def _opened(formula: Formula, context: Context) -> Formula:
    """With the definition in place of each name that depends on an index, as a count N_k does."""
    if isinstance(formula, Name) and formula in context.definitions:
        free = (context.variables.get(text) for text in context.dependencies(formula))
        if any(each and each.role == "index" for each in free):
            return _opened(context.definitions[formula], context)
    return formula.map(lambda child: _opened(child, context))


def _with_known_entries(work: Work, formula: Formula) -> Formula:
    """An entry of a known array that has its value is that number."""
    page, values = work.page, work.data.values if work.data else {}
    fixed = [node for node in formula.walk() if isinstance(node, t.Index) and not t.free_names(t.Listing(node.indices))]
    known = {
        text: values[text] for text in t.free_names(t.Listing(tuple(fixed))) if isinstance(values.get(text), Matrix)
    }
    page.fix(known)
    return t.substitute(
        formula, {node: numeral(page.value(node)) for node in fixed if t.free_names(node) <= known.keys()}
    )


def entries(work: Work) -> Work:
    """Small arrays are written out, and their entries are the unknowns."""
    page, claim = work.page, work.claim
    if not work.data and any(t.free_names(size) for each in claim.unknowns for size in each.shape):
        raise NoMatch
    sizes = {text for each in page.context.variables.values() for size in each.shape for text in t.free_names(size)}
    page.fix({text: value for text, value in (work.data.values if work.data else {}).items() if text in sizes})
    olds, news, formula = dict[Name, Formula](), list[tuple[Name, Formula]](), claim.formula
    try:
        for variable in (each for each in claim.unknowns if each.shape):
            if variable.length or variable.structure not in ("", "simplex") or len(variable.shape) > 1:
                raise NoMatch
            first = integer(page.value(next(iter(variable.origin), ONE)))
            places = range(first, first + integer(page.value(variable.shape[0])))
            names = [page.fresh(Name(variable.name.text).labelled(str(place)).text) for place in places]
            free = names[:-1] if variable.structure else names
            page.declare(*(Variable(name, variable.range, "parameter") for name in free))
            news += [(name, variable.name[place]) for name, place in zip(free, places)]
            column = [*free, *[t.add(1, *(-name for name in free))] * bool(variable.structure)]
            olds[variable.name] = t.Array(tuple((entry,) for entry in column))
            formula = _opened(formula, page.context)
            formula = written_out(formula, {Fraction(x): {variable.name: entry} for x, entry in zip(places, column)})
        if len(news) > MAX_ENTRIES:
            raise NoMatch
        formula = entrywise(t.substitute(formula, olds), page.context, [*(name for name, _ in news), *claim.names])
    except Undefined:
        raise NoMatch from None
    if formula == claim.formula:
        raise NoMatch
    formula = _with_known_entries(work, formula)
    page.section("statistics", sentence("maximum.entries_heading"))
    page.say("maximum.entries", vectors=tuple(equal(name, t.Listing(each.children())) for name, each in olds.items()))
    if olds:
        return _ties_in_entries(_changed(work, olds, news, formula))
    return _renamed(replace(work, fact=rewritten(page.context, work.fact, formula)))


def _ties_in_entries(work: Work) -> Work:
    page, claim = work.page, work.claim
    if not any(has_arrays(tie, page.context) for tie in claim.ties):
        return work
    ties = [tie.map(lambda side: entrywise(side, page.context, claim.names)) for tie in claim.ties]
    page.context = replace(page.context, assumptions=tuple(x for x in page.context.assumptions if x not in claim.ties))
    fact = rewritten(claim.within(page.context), work.fact, claim.formula, ties)
    page.context = fact.claim.within(page.context)
    return replace(work, fact=fact)
