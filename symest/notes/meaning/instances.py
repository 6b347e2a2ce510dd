"""A definition at other arguments: `f(x_i)` from `f(x)`, and `P_k` from `P_{k+1}`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..names import estimated, is_numeric, is_probability, name_of
from .shapes import units


def shifted(index: Formula, by: int) -> Formula:
    base, offset = _offset(index)
    if isinstance(base, t.Number):
        return t.number(int(base.value) + offset + by)
    return base if offset + by == 0 else t.Add((base, t.number(offset + by)))


def _offset(index: Formula) -> tuple[Formula, int]:
    match index:
        case t.Add((first, t.Number(value) | t.Neg(t.Number(value)) as last)):
            base, offset = _offset(first)
            return base, offset + int(-value if isinstance(last, t.Neg) else value)
    return index, 0


def instantiated(body: Formula, actuals: Mapping[Formula, Formula]) -> Formula:
    """The body with the head's letters replaced. Sums give way to avoid capture, and derivatives are taken first."""
    if not actuals:
        return body
    if body in actuals:
        return actuals[body]
    if isinstance(body, t.Index):
        indices = tuple(shifted(instantiated(index, actuals), 0) for index in body.indices)
        base = actuals.get(body.base, body.base) if isinstance(body.base, Name) else instantiated(body.base, actuals)
        return t.Index(base if isinstance(base, Name) or not isinstance(body.base, Name) else body.base, indices)
    if isinstance(body, t.Fold | t.Integral) and body.variable.text in names.free(*actuals, *actuals.values()):
        fresh = Name(body.variable.text + "'")
        body = replace(body, body=instantiated(body.body, {body.variable: fresh}), variable=fresh)
    if isinstance(body, t.Derivative):  # at a value that is no letter
        for variable in body.variables:
            if isinstance(variable, Name) and not isinstance(actuals.get(variable, variable), Name):
                others = {old: new for old, new in actuals.items() if old != variable}
                return t.At(instantiated(body, others), variable, actuals[variable])
    if isinstance(body, t.Apply):
        return replace(body.map(lambda child: instantiated(child, actuals)), function=body.function)
    if isinstance(body, t.At | t.Between | t.Limit):
        return t.substitute(body, actuals)
    return body.map(lambda child: instantiated(child, actuals))


def matched(head: Formula, node: Formula, body: Formula) -> dict[Formula, Formula] | None:
    """What the head's letters stand for in `node`; None if it is not an instance of the head."""
    if head == node:
        return {}
    match head, node:
        case t.Derivative(formal, variables), t.Derivative(actual, written):
            found = matched(formal, actual, body)
            return found if found is None else dict(zip(variables, written)) | found if variables != written else found
        case t.Index(_, formal_indices), t.Index(_, indices) if not is_numeric(body):
            return _paired(formal_indices, indices, index=True)
        case t.Apply(), t.Apply():
            return _matched_call(head, node, body)
        case t.Apply(), Name():
            return None if is_probability(head) or node.text in t.free_names(body) else {}
        case Name(), t.Apply() if not is_probability(node) and all(map(name_of, node.arguments)):
            return {estimated(x): x for x in node.arguments if isinstance(x, Name) and names.is_estimate(x)}
    return None


def _matched_call(head: t.Apply, node: t.Apply, body: Formula) -> dict[Formula, Formula] | None:
    found = matched(head.function, node.function, body)
    formals, actuals = head.arguments, node.arguments
    if is_probability(head) or len(head.given) == len(node.given) and t.DOTS not in head.given + node.given:
        formals, actuals = formals + head.given, actuals + node.given
    if found is None or (is_probability(head) and len(head.arguments) != len(node.arguments)):
        return None
    if is_probability(head) and not all(_is_same_variable(a, b, body) for a, b in zip(formals, actuals)):
        return None
    arguments = _paired(formals, actuals, index=False)
    return None if arguments is None else found | arguments


def _is_same_variable(formal: Formula, actual: Formula, body: Formula) -> bool:
    """p(x | θ) gives p(x_i | θ) and p(x | θ̂), but neither p(θ | x), nor p(y | θ) for a whole sample y."""
    if isinstance(formal, t.Relation) and isinstance(actual, t.Relation):
        is_alike = [sign[0] for sign in formal.signs] == [sign[0] for sign in actual.signs]
        is_alike &= formal.sides[1:-1] == actual.sides[1:-1]
        return is_alike and _is_same_variable(formal.sides[0], actual.sides[0], body)
    if any(isinstance(event, t.Relation) and event.signs != ("=",) for event in (formal, actual)):
        return False
    ours, theirs = name_of(formal), name_of(actual)
    if formal == actual or not ours or not theirs:
        return formal == actual
    if isinstance(formal, t.Index) != isinstance(actual, t.Index):
        used = {found for found, _ in units(body)}
        if not isinstance(formal, Name) or ours.text not in used or f"{ours.text}[]" in used:
            return False
    return estimated(ours).text.lower() == estimated(theirs).text.lower()


def _paired(formals: tuple[Formula, ...], actuals: tuple[Formula, ...], index: bool) -> dict[Formula, Formula] | None:
    found: dict[Formula, Formula] = {}
    bound: dict[Formula, Formula] = {}
    for formal, actual in zip(formals, actuals):
        if isinstance(formal, t.Relation) and isinstance(actual, t.Relation):
            formal, actual = formal.sides[-1], actual.sides[-1]
        base, offset = _offset(formal) if index else (formal, 0)
        if index and bound.setdefault(base, shifted(actual, -offset)) != shifted(actual, -offset):
            return None  # x_{k|k-1} says nothing of x_{k|k}
        if isinstance(base, Name | t.Index) and formal != actual:
            found[base] = shifted(actual, -offset) if index else actual
            if isinstance(base, t.Index) and isinstance(actual, t.Index):
                found |= {old: new for old, new in zip(base.indices, actual.indices) if isinstance(old, Name)}
        elif isinstance(formal, t.Pow) and name_of(formal) and formal != actual:
            is_square = isinstance(actual, t.Pow) and actual.exponent == formal.exponent
            found |= {formal: actual, formal.base: actual.children()[0] if is_square else t.call("sqrt", actual)}
        elif formal != actual:
            return None
    return found if len(formals) == len(actuals) else None
