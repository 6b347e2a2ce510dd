"""Formulas back to the model language, and other small help for messages."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal

from ..formula import tree
from ..formula.tree import Formula
from ..formula.values import Value, precision, real

_SUM, _PRODUCT, _POWER, _ATOM = 1, 2, 3, 4
_CONSTANTS = {"infinity": "inf", "zero": "0", "dots": "...", "e": "exp(1)"}


def spell(formula: Formula, at_least: int = 0) -> str:
    """In brackets if it binds less tightly than `at_least`."""
    text, level = _spell(formula)
    return f"({text})" if level < at_least else text


def quoted(formula: Formula) -> str:
    text = spell(formula)
    return f"`{text if len(text) < 200 else text[:200] + '…'}`"


def _spell(formula: Formula) -> tuple[str, int]:
    match formula:
        case tree.Number(value, places):
            digits = Decimal(int(value * 10**places)).as_tuple().digits
            return f"{Decimal((0, digits, -places)):f}", _ATOM
        case tree.Name(text):
            return text, _POWER if text.endswith("^2") else _ATOM
        case tree.Constant(name):
            return _CONSTANTS.get(name, name), _ATOM
        case tree.Add((first, *rest)):
            signed = (f" - {spell(t.body, _PRODUCT)}" if isinstance(t, tree.Neg) else f" + {spell(t)}" for t in rest)
            return spell(first) + "".join(signed), _SUM
        case tree.Neg(body):
            return "-" + spell(body, _PRODUCT), _SUM
        case tree.Mul(factors):
            return "*".join(spell(factor, _PRODUCT) for factor in factors), _PRODUCT
        case tree.Div(top, bottom):
            return f"{spell(top, _PRODUCT)}/{spell(bottom, _POWER)}", _PRODUCT
        case tree.Pow(base, exponent):
            return f"{spell(base, _ATOM)}^{spell(exponent, _ATOM)}", _POWER
        case tree.Transpose(body):
            return spell(body, _ATOM) + "'", _ATOM
        case tree.Index(base, indices):
            return f"{spell(base)}[{_joined(indices)}]", _ATOM
        case tree.Call("factorial", (body,)):
            return spell(body, _ATOM) + "!", _ATOM
        case tree.Call("indicator", (event,)):
            return f"({spell(event)})", _ATOM
        case tree.Cases(((value, when), *others)) if when and others:
            return f"if({spell(when)}, {spell(value)}, {spell(tree.Cases(tuple(others)))})", _ATOM
        case tree.Cases(((value, _),)):
            return _spell(value)
        case tree.Call(function, arguments):
            return f"{function}({_joined(arguments)})", _ATOM
        case tree.Apply(head, arguments):
            return f"{spell(head)}({_joined(arguments)})", _ATOM
        case tree.Fold(operator, body, index, low, high):
            return f"{operator}({spell(body)} for {spell(index)} in {spell(low)}..{spell(high)})", _ATOM
        case tree.Array(rows):
            return f"[{', '.join(spell(row[0]) if len(row) == 1 else f'[{_joined(row)}]' for row in rows)}]", _ATOM
        case tree.Listing(items, brackets):
            return brackets[:1] + _joined(items) + brackets[1:], _ATOM
        case tree.Relation(sides):
            return spell(sides[0]) + "".join(f" {sign} {spell(right)}" for _, sign, right in formula.links()), 0
        case tree.Identity():
            return "I", _ATOM
    return _joined(formula.children()), _SUM


def _joined(formulas: Iterable[Formula]) -> str:
    return ", ".join(map(spell, formulas))


def figure(value: Value, digits: int = 12) -> str:
    """A number as a message gives it."""
    return str(precision.mp.nstr(real(value), digits)).removesuffix(".0")


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *others, last = [f"`{word}`" for word in words]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` may be a slip for."""
    import difflib

    folded = {candidate.lower(): candidate for candidate in sorted(candidates) if candidate != word}
    return next((folded[match] for match in difflib.get_close_matches(word[:50].lower(), folded, 1)), None)


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """The end of a message."""
    return f"; did you mean `{match}`?" if (match := nearest(word, candidates)) else ""
