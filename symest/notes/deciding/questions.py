"""What a step may be claiming: under each reading of its sides, and in each customary sense."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..costs import Change
from ..meaning import densities
from ..meaning.definitions import is_head
from ..meaning.evidence import outside_moments
from ..meaning.models import MOMENTS, paired
from ..meaning.page import ZERO, Equation, differentiated
from ..meaning.shapes import units
from ..meaning.unfolding import atoms, terms
from ..names import CONSTANT, contains, is_numeric, letters, parts, size
from ..reading import cues
from ..reading.lexicon import GREEK
from .edits import COMMON, edits
from .expansions import expansions
from .rows import rearranged, solved
from .step import Step
from .trial import Question

# Any other letter may hide the one that is sought, as ŷ or RSS hides w.
_PLAIN = frozenset({"n", "N", "c", "pi", "sigma", "nu", CONSTANT.text})
_D = Name("d")


def questions(step: Step) -> Iterator[Question]:
    """The first is the plain reading."""
    lefts, rights = step.lefts, step.right.readings
    pairs = [(lefts[0], other) for other in rights] + [(other, rights[0]) for other in lefts[1:]]
    pairs += [(left, right) for left in lefts[1:3] for right in rights[1:3]]
    for rank, (left, right) in enumerate(pairs):
        if rank and left == right:
            continue  # nobody means a = a
        other = [Change("notation", side) for side, usual in zip((left, right), pairs[0]) if side != usual]
        asked = Question(left, step.sign, right, step.scope, tuple(other))
        if step.is_asymptotic:
            yield from expansions(step, asked) if step.sign in ("=", "approx") else ()
        elif step.sign[0] in "<>":
            rows = list(rearranged(step, asked))  # a row of a rearrangement is not true just because x is positive
            is_row = any(names.free(x.premise.relation) == names.free(left, right) for x in rows if x.premise)
            yield from (asked.under("signed") if is_row else asked, *rows)
        else:
            yield from list(_senses(step, asked))[: 1 if rank else None]
    if step.is_asymptotic:
        return
    yield from (Question(old, "=", new, step.scope, (Change("copied"),)) for old, new in _miscopied(step))
    if step.left in step.page.slipped and step.sign in ("=", "approx", "propto"):
        for earlier in filter(None, (step.page.slipped[step.left], step.line.members[step.place - 2].formula)):
            yield from _senses(step, Question(earlier, step.sign, rights[0], step.scope, (Change("carried"),)))
    if step.sign in ("=", "approx"):
        yield from _customs(step, Question(lefts[0], "=", rights[0], step.scope))
    if step.sign == "=" and step.place == 1 and not (step.line.claimed or _differential(lefts[0], rights[0])):
        yield from solved(step, lefts[0], rights[0])


def _miscopied(step: Step) -> Iterator[tuple[Formula, Formula]]:
    """What the rows before and after both have, and this one has with one edit. The rest of it then needs no value."""
    rows = [member.formula for member in step.line.members[step.place - 1 : step.place + 2] if member.formula]
    if len(rows) < 3:
        return
    before, ours, after = (set(row.walk()) for row in rows)
    kept = {part for part in (before & after) - ours if size(part) > 2}
    for new in reversed(list(rows[1].walk())) if kept else ():
        if new not in before and new not in after:
            yield from ((old, new) for kind in COMMON for old in edits(kind, new, new) if old in kept)


def _senses(step: Step, asked: Question) -> Iterator[Question]:
    left, right = asked.left, asked.right
    if step.sign == "sim":
        yield from _laws(step, asked, right) if isinstance(right, t.Apply) else ()
    elif found := list(_objectives(asked, left, right)):
        yield from found
    elif isinstance(right, t.Apply) and step.place > 1 and densities.family(right) and not densities.parts(right)[0]:
        yield from (_as_kernel(asked, right, varying) for varying in _varyings(step, asked) if len(varying) == 1)
        yield replace(asked, sense="=")
    elif isinstance(left, t.Integral) and not left.low and left.variable in terms(outside_moments(right)):
        yield replace(asked, left=left.body, sense="primitive", unknown=left.variable)
    elif isinstance(right, t.Listing) and len(right.items) == 2 and names.PLUS_MINUS in left.walk():  # an interval
        ends = tuple(t.substitute(left, {names.PLUS_MINUS: t.number(sign)}) for sign in (-1, 1))
        yield from _senses(step, replace(asked, left=t.Listing(ends, right.brackets)))
    elif step.tends:
        yield replace(asked.under("limit", step.tends), left=t.Limit(left, step.tends, t.INFINITY), sense="=")
    elif by := _differential(left, right):
        slope = t.substitute(right, {_D: 1 / by})
        yield replace(asked, left=t.Derivative(left.children()[1], (by,)), sense="=", right=slope)
    elif step.sign == "propto":
        yield from _up_to("factor", step, asked)
        is_density = isinstance(head := step.line.members[0].formula, t.Apply) and names.is_probability(head)
        if not is_density and any(isinstance(x, t.Add | t.Fold | t.Neg) for x in (left, right)):  # between logarithms
            yield from _up_to("term", step, asked.under("definition"))
            yield from _up_to("alike", step, asked.under("both constants"))
    elif CONSTANT.text in t.free_names(left + right):
        yield from _up_to("either", step, asked)
    elif constants := _constants(step, left, right):
        left, right = (t.substitute(side, dict.fromkeys(constants, CONSTANT)) for side in (left, right))
        yield from _up_to("term", step, replace(asked, left=left, right=right))
    else:
        is_round = step.sign == "approx" and not names.has_decimals(right)
        sense = "units" if is_round and isinstance(right, t.Number) else "="
        yield replace(asked, sense=sense, varying=next(iter(_varyings(step, asked)), ()))
        if names.has_decimals(left, right) or is_numeric(right):
            yield replace(asked.under("round" if is_round else "rounded"), sense="roughly")
            yield from [replace(asked.under("unrounded"), sense="roughly")] * names.has_decimals(left)
        if (bare := (_within_support(left), _within_support(right))) != (left, right):
            yield replace(asked.under("support"), left=bare[0], sense="=", right=bare[1])


def _constants(step: Step, left: Formula, right: Formula) -> list[Formula]:
    """The `+ C` and `+ C′` that gather what a log-likelihood or a log-posterior does not depend on."""
    head = step.line.formulas[0]
    is_logged = names.is_likelihood(head) or isinstance(head, t.Call) and contains(head, t.Apply)
    ends = [side.terms[-1] for side in (left, right) if isinstance(side, t.Add) and is_logged and step.place > 1]
    found = [x for x in ends if isinstance(x, Name) and names.letter(x) in ("C", "c") and not step.scope.stated(x)]
    is_last_only = sum(node in found for side in (left, right) for node in side.walk()) == len(found)
    is_new = len(found) == len(set(found)) and not _ends(right).isdisjoint(found)
    return list(found) if is_last_only and is_new else []


def _differential(left: Formula, right: Formula) -> Name | None:
    """The x of `du = … dx`."""
    found = (x for product in parts(t.Mul, right) for d, x in pairwise(product.factors) if d == _D)
    is_differential = isinstance(left, t.Mul) and len(left.factors) == 2 and left.factors[0] == _D
    return next((x for x in found if isinstance(x, Name) and is_differential), None)


def _up_to(sense: str, step: Step, asked: Question) -> Iterator[Question]:
    found, head = _varyings(step, asked), step.line.members[0].formula
    head = head.arguments[0] if isinstance(head, t.Call) and head.function == "log" else head
    variates = set(letters(*head.arguments)) if isinstance(head, t.Apply) else set()
    for rank, varying in enumerate(found):
        is_partial = set(varying) < set(found[0]) and not variates.isdisjoint(found[0])
        is_partial |= not (variates or _has_greek(varying)) and any(map(_has_greek, found[: rank or None]))
        is_partial |= rank > 0 and not variates and _only_in_exponents(varying, asked.left)
        fewer = asked.under("in part", t.Listing(varying, "")) if is_partial else asked.under("fewer")
        yield replace(fewer if rank or is_partial else asked, sense=sense, varying=varying)


def _only_in_exponents(varying: tuple[Name, ...], kernel: Formula) -> bool:
    """As the α and the x of θˣθᵅ⁻¹ are, which is a kernel in θ."""
    bases = t.substitute(kernel, {power: power.base for power in parts(t.Pow, kernel)})
    return set(varying).isdisjoint(letters(bases))


def _has_greek(found: Iterable[Name]) -> bool:
    """A kernel with no name is likelier one of a parameter."""
    return not GREEK.isdisjoint(map(names.letter, found))


def _varyings(step: Step, asked: Question) -> list[tuple[Name, ...]]:
    """What a constant may be free of: the arguments of the function being worked out, or else any one letter."""
    present = [name for name in letters(asked.right, asked.left) if not name.text.startswith("#")]
    if step.line.position and (told := step.page.lines[step.line.position - 1].varied) and told in present:
        return [(told,)]
    groups: list[tuple[Name, ...]] = []
    for line in reversed(step.line.section.lines[: step.line.position - step.line.section.lines[0].position + 1]):
        if call := next(filter(is_head, parts(t.Apply, *line.formulas[:1])), None):
            if line is not step.line and names.is_likelihood(step.line.formulas[0]) and not _is_of_parameters(call):
                continue  # a bare L is no function of what the data's law is
            groups = [letters(*map(_unindexed, part)) for part in (call.arguments, call.given)]
            groups = groups[: 1 if _is_of_parameters(call) or groups[1] == (Name("x"),) else 2]
            break
    parameters = set(letters(*(law.family for _, law in step.scope.model))) & dict(step.scope.model).keys()
    if priors := tuple(x for x in present if x in parameters and not groups):  # which have a prior
        return [priors]
    groups = [group for group in groups if any(x in group or Name(x.label) in group for x in present)]
    called = {node.function for node in parts(t.Apply, asked.left, asked.right)}
    is_named = (is_head(asked.left) or names.is_likelihood(step.line.formulas[0])) and CONSTANT in asked.right.walk()
    shared = [name for name in present if name in letters(asked.right) and (is_named or name in letters(asked.left))]
    is_own = bool(groups) and (line is step.line or step.place > 1)
    shared.sort(key=lambda name: not _has_greek([name]))
    singles = [name for group in groups for name in group] + [name for name in shared if not (is_own or name in called)]
    return list(dict.fromkeys([*groups, *((name,) for name in singles)]))[:6]


def _is_of_parameters(call: t.Apply) -> bool:
    """As a posterior or a likelihood is, and the density of the data is not."""
    own, given = ([names.letter(x) for x in letters(*map(_unindexed, part))] for part in (call.arguments, call.given))
    return not GREEK.isdisjoint(own) or {"x", "y"}.isdisjoint(own) and given in (["x"], ["y"])


def _unindexed(formula: Formula) -> Formula:
    """`J(z_t)` is a function of z, and not of t."""
    return formula.base if isinstance(formula, t.Index) else formula.map(_unindexed)


def _within_support(formula: Formula) -> Formula:
    """Without the case in which a density is 0."""
    cases = [value for value, _ in formula.cases if value != ZERO] if isinstance(formula, t.Cases) else []
    return cases[0] if len(cases) == 1 else formula


def _laws(step: Step, asked: Question, law: t.Apply) -> Iterator[Question]:
    """`~`: against the same family with other arguments, or against a formula for the density."""
    left = asked.left
    if isinstance(left, t.Apply):  # θ | X = x is θ | x
        left = replace(left, given=tuple(getattr(x, "sides", [x])[-1] for x in left.given))
        asked = replace(asked, left=left)
    proved = (line for line in reversed(step.page.lines if step.line.claimed else []) if not line.claimed)
    again = (line.members[-1] for line in proved if line.members[0].formula == left and line.members[-1].sign == "sim")
    earlier = left if step.place > 1 else next((member.formula for member in again), None)
    if isinstance(earlier, t.Apply) and earlier.function == law.function:
        pairs = [pair for pair in zip(earlier.arguments, law.arguments) if pair[0] != pair[1]]
        ours, theirs = pairs[0] if len(pairs) == 1 and size(pairs[0][0]) > 1 else (earlier, law)
        yield replace(asked, left=ours, sense="=", right=theirs)
    elif isinstance(left, t.Apply) and left.given and densities.family(law) and step.scope.meanings(left):
        yield from [_as_kernel(asked, law, left.arguments)] * (len(left.arguments) == 1)
    elif densities.family(law) and (step.scope.meanings(left) or not is_head(left) or _has_a_prior(step, left)):
        moments = paired(step.scope, t.Moment("E", (left,)), t.Moment("Var", (left,)))
        named = t.Apply(law.function, (MOMENTS,), law.arguments)
        yield replace(asked.under("moments of a law"), left=moments, sense="=", right=named)


def _has_a_prior(step: Step, left: Formula) -> bool:
    """Whether it had a law given something else, so that this one is its margin."""
    return isinstance(left, Name) and any(law.given for law in step.scope.laws(left, exactly=True))


def _as_kernel(asked: Question, law: t.Apply, variates: tuple[Formula, ...]) -> Question:
    """Whether the left side is, up to a factor, the density of a law that is written without its variable."""
    named = t.Apply(law.function, variates, law.arguments + law.given)
    return replace(asked, sense="factor", right=named, varying=letters(_unindexed(variates[0])))


def _objectives(asked: Question, left: Formula, right: Formula) -> Iterator[Question]:
    """Two maximisers are the same if the objectives rise and fall together, or one is the other's logarithm."""
    best, value = (right, left) if isinstance(right, t.Optimum) else (left, right)
    match best:  # one that is worked out is stationary, and no worse than any other point
        case t.Optimum("argmax" | "argmin" as end, body, (Name() as by,)) if not contains(value, t.Optimum):
            flat = t.chain(t.Derivative(body, (by,)), "=", 0)
            beats = t.chain(t.At(body, by, value), ">=" if end == "argmax" else "<=", body)
            yield replace(asked, left=flat, sense="solves", right=value, unknown=by, also=beats)
    if not (isinstance(left, t.Optimum) and isinstance(right, t.Optimum) and left.variables == right.variables):
        return
    if left.operator == right.operator in ("max", "min"):
        yield from (replace(asked, sense="="), replace(asked, left=left.body, sense="=", right=right.body))
    elif not left.operator.startswith("arg"):
        yield replace(asked, sense="=")
    if (sought := letters(*left.variables)) and len(left.operator) == len(right.operator):
        asked = asked if left.operator.startswith("arg") else asked.under("maximisers")
        ours, theirs = (side.body if side.operator.endswith("max") else t.Neg(side.body) for side in (left, right))
        logged = [t.call("log", ours)] * left.operator.endswith("max")
        is_sum = isinstance(left.body, t.Add | t.Neg) or getattr(left.body, "operator", "") == "sum"
        has_log, keeps_log = (any(call.function == "log" for call in parts(t.Call, x)) for x in (ours, theirs))
        pairs = [(source, theirs) for source in ([ours, *logged] if is_sum or has_log else [*logged, ours])]
        pairs += [(ours, t.call("log", theirs))] * (has_log and not keeps_log and right.operator.endswith("max"))
        fixed = _PLAIN - names.free(*sought, *filter(asked.scope.stated, letters(ours, theirs)))
        pairs += [(_ranking(ours, fixed), _ranking(theirs, fixed))]
        for source, target in dict.fromkeys(pairs):
            yield replace(asked, left=source, sense="alike", right=target, varying=sought)


def _ranking(objective: Formula, fixed: frozenset[str]) -> Formula:
    """With the increasing functions round it taken off: a·log S + b ranks the points as a·S + b does."""
    moving = [part for part in objective.children() if not t.free_names(part) <= fixed]
    match objective, moving:
        case t.Call("sqrt" | "exp" | "log", (inner,)), _:
            return _ranking(inner, fixed)
        case t.Call("norm" | "abs"), _:
            return objective**2
        case t.Pow(base, exponent), [inner] if inner is base and _has_a_half(exponent):  # so the base is positive
            return exponent * _ranking(base, fixed)
        case t.Div(top, t.Call("norm" | "abs" | "sqrt" | "exp") | t.Moment("Var") as below), [inner] if inner is below:
            return -top * _ranking(below, fixed)
        case t.Neg() | t.Add() | t.Mul() | t.Div(), [inner] if inner is not getattr(objective, "denominator", None):
            return objective.map(lambda part: _ranking(part, fixed) if part is inner else part)
    return objective


def _has_a_half(exponent: Formula) -> bool:
    halved = (x.numerator for x in parts(t.Div, exponent) if x.denominator == t.number(2))
    return any(not is_numeric(x) or x in (t.number(1), t.number(-1)) for x in halved)


def _customs(step: Step, plain: Question) -> Iterator[Question]:
    left, right = plain.left, plain.right
    twins = {x: Name(x.text[:-1] + x.text[-1].swapcase()) for x in letters(right) if x not in letters(left)}
    known = atoms(left).union(*(atoms(m.body) for node in left.walk() for m in step.scope.meanings(node)[:1]))
    if twins := {name: twin for name, twin in twins.items() if twin.text in known and name.text not in known}:
        yield replace(plain.under("capital"), right=t.substitute(right, twins))
    if "%" in step.right.side.latex and t.number(100) in left.walk():
        yield replace(plain.under("per cent"), right=100 * right)
    evidence = step.scope.symbols.evidence
    if any(parts(t.Derivative, *step.line.formulas)) and evidence.shows_arrays([right]):
        variables = [by for slope in parts(t.Derivative, left, right) for by in slope.variables]
        kinds = {evidence.guesses([left, right]).get(found) for by in variables for found, _ in units(by)}
        row = "numerator" if "matrix" in kinds else "layout" if variables else "turned over"
        yield replace(plain.under(row), right=t.Transpose(right))
    by = next(filter(None, map(differentiated, step.line.formulas)), None)
    if by and step.is_set_to_zero and ZERO not in (left, right):
        yield replace(plain.under("scaled"), sense="factor", varying=letters(_unindexed(by)))
    if (step.is_set_to_zero or step.line.formulas[0] == ZERO) and ZERO not in (left, right):
        yield replace(plain.under("scaled"), left=ZERO, premise=Equation(step.line, t.chain(left, "=", 0)))
    head = step.line.members[0].formula
    density = head if isinstance(head, t.Apply) and names.is_probability(head) else None
    is_posterior = bool(density and density.given and _is_of_parameters(density))
    lone = set(letters(left)) ^ set(letters(right))
    lone = {x for x in lone if [names.letter(y) for y in lone].count(names.letter(x)) < 2 or names.letter(x) in "cCK"}
    added = any(term in lone for side in (left, right) for term in getattr(side, "terms", ()))
    added &= contains(left, t.Moment) <= contains(right, t.Moment)  # or it is the value of one
    added |= any(x in (*map(Name, "cCK"),) and not step.scope.meanings(x) for x in _ends(left) & _ends(right))
    is_normalised = any(map(densities.family, (left, right))) and not is_head(left)
    is_customary = head and (names.is_likelihood(head) or is_posterior or added or cues.is_loose(step.said))
    if any(member.sign == "propto" for member in step.line.members[: step.place]) or is_customary and not is_normalised:
        for one in list(_up_to("either", step, plain))[:2]:
            yield one.under("rescaled" if _writes_a_constant(one) else "dropped")


def _writes_a_constant(asked: Question) -> bool:
    """Whoever leaves a constant out brings in no other."""
    pieces = names.operands(asked.right, *[t.Add] if isinstance(asked.right, t.Add) else [t.Mul, t.Div])
    new = [x for x in pieces if set(letters(x)).isdisjoint(asked.varying) and x not in asked.left.walk()]
    return any(isinstance(x, t.Apply) or not (is_head(asked.left) or isinstance(x, Name)) for x in new)


def _ends(side: Formula) -> set[Formula]:
    """Where a constant that changes from row to row would stand."""
    return {*getattr(side, "terms", ())[-1:], *getattr(side, "factors", ())[:1]}
