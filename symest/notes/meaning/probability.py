"""The product and sum rules: `p(a | b)` is p(a, b)/p(b), and integrating `p(a, b)` over a leaves p(b)."""

from __future__ import annotations

from collections import Counter

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import is_probability, letter, name_of

Powers = Counter[tuple[str, frozenset[Formula]]]  # of joint probabilities, by measure and by their variables


def follows(left: Formula, sign: str, right: Formula) -> bool:
    """Whether the rules of probability alone make the two sides equal, or proportional in the first variables."""
    ours, theirs = powers(left), powers(right)
    if ours is None or theirs is None or left == right:
        return False
    ours.subtract(theirs)
    remaining = [variables for (_, variables), power in ours.items() if power]
    if sign == "propto" and isinstance(left, t.Apply):
        return all(variables.isdisjoint(map(variable_of, left.arguments)) for variables in remaining)
    return not remaining


def variable_of(argument: Formula) -> Formula:
    """`X = x` is written for `x`."""
    if isinstance(argument, t.Relation) and argument.signs == ("=",) and isinstance(argument.sides[1], Name):
        return argument.sides[1]
    return argument


def powers(formula: Formula) -> Powers | None:
    found: Powers = Counter()
    match formula:
        case t.Apply(_, arguments, given) if (
            is_probability(formula) or _measure(formula) == "f"
        ) and t.DOTS not in given:
            conditions = frozenset(map(variable_of, given))
            found[_measure(formula), conditions | frozenset(map(variable_of, arguments))] += 1
            found[_measure(formula), conditions] -= bool(conditions)
        case t.Mul() | t.Div():
            for place, part in enumerate(map(powers, formula.children())):
                if part is None:
                    return None
                (found.subtract if place and isinstance(formula, t.Div) else found.update)(part)
        case t.Integral(body, variable, None) | t.Fold("sum", body, variable, _, Name()) if inner := powers(body):
            holding = [joint for joint, power in inner.items() if power and variable in joint[1]]
            if len(holding) != 1 or inner[holding[0]] != 1:
                return None
            found, (measure, variables) = inner, holding[0]
            found[measure, variables] = 0
            found[measure, variables - {variable}] += len(variables) > 1
        case _:
            return None
    return found


def _measure(call: t.Apply) -> str:
    """One model's densities go by several letters; `q` is another model's."""
    name = name_of(call)
    return "q" if name and letter(name) == "q" else "f" if name and letter(name) in ("p", "P", "Pr", "pi", "f") else "g"
