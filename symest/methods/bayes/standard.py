"""An integral worked out in steps: by an antiderivative, or by matching it to a standard integral."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy

from ...algebra.integrals import Piece, Total, forms
from ...algebra.integrals.total import X
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Variable
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from .factors import fraction
from .workings import Workings

# The integrals that are displayed in general before they are used.
QUOTED = ("beta", "gamma", "inverse-gamma", "gaussian", "beta-prime", "student", "bessel")
LETTERS = {forms.S: "scq", forms.C: "cgq", forms.V: "vwq", forms.M: "mcq", forms.LOW: "lg", forms.HIGH: "hg"}
MAX_FACTORIAL = 30
MAX_PIECES = 5  # more standard integrals than this are not written out


class Evaluation:
    """`scale` times an integral in `name`, whose `total` is known."""

    def __init__(self, work: Workings, name: Name, total: Total) -> None:
        self.work, self.page, self.name, self.total = work, work.page, name, total
        self.pieces = total.pieces if len(total.pieces) <= MAX_PIECES else ()
        self.variable = name if self._is_direct else self.page.fresh("u", "z", "s")

    @property
    def _is_direct(self) -> bool:
        return all(piece.variable == self.page.sympy(self.name) for piece in self.pieces)

    @property
    def is_rearranged(self) -> bool:
        return bool(self.pieces) and (len(self.pieces) > 1 or not self._is_direct)

    @property
    def by_antiderivative(self) -> bool:
        return bool(self.pieces) and all(piece.form.antiderivative is not None for piece in self.pieces)

    def rearranged(self, scale: Formula) -> Formula:
        """As a sum of standard integrals."""
        return self._sum(scale, [self._integral(piece) for piece in self.pieces], t.mul)

    def say_how(self) -> None:
        changes = dict.fromkeys(piece.variable for piece in self.pieces if not self._is_direct)
        substitutions = tuple(t.equal(self.variable, self.page.write(change)) for change in changes)
        self.page.say("evidence.rearrange", substitutions=substitutions, several=int(len(self.pieces) > 1))

    @property
    def value(self) -> Formula:
        """With the special functions unevaluated, where there are any."""
        if not self.pieces or self.by_antiderivative:
            return self.page.write(self.total.reduced)
        return self._sum(ONE, [self._value(piece) for piece in self.pieces], fraction)

    def sides(self, scale: Formula) -> list[Formula]:
        """From the antiderivatives or the special functions to plain numbers, as far as that goes."""
        if self.by_antiderivative:
            return [self._sum(scale, [self._between(piece) for piece in self.pieces], t.mul)]
        held = fraction(scale, self.value)
        factorials = _as_factorials(_as_gammas(held))
        return [held] if factorials == _as_gammas(held) else [held, _as_gammas(held), factorials]

    def explain(self) -> None:
        """Displays each standard integral that is new to the reader, and says how it is applied."""
        page, standard = self.page, [piece for piece in self.pieces if piece.form.antiderivative is None]
        if self.by_antiderivative or not self.pieces:
            page.say("evidence.antiderivative" if self.pieces else "evidence.known")
            return
        new = False
        for piece in standard:
            key = f"{piece.form.name} {piece.form.integrand}"
            if key not in self.work.quoted:
                self.work.quoted.add(key)
                new = self._quote(piece)
        if len(self.pieces) == 1 and (piece := self.pieces[0]).form.name in QUOTED:
            letters = self._letters(piece)
            values = tuple(t.equal(letters[key], page.write(value)) for key, value in piece.arguments.items())
            page.say("evidence.match" if new else "evidence.apply", values=values, integral=noun(piece))
        elif new or standard[0].form.name in QUOTED:
            page.say("evidence.apply_each", integral=noun(standard[0]))

    def _quote(self, piece: Piece) -> bool:
        page, form, letters = self.page, piece.form, self._letters(piece)
        if form.name not in QUOTED:
            page.say(f"evidence.{form.name.split('-')[-1]}_cut")
            return False
        with page.scope():
            page.declare(*(Variable(name, POSITIVE if key.is_positive else REALS) for key, name in letters.items()))
            page.context = page.context.declare(Variable(self.variable, role="parameter"))
            symbols = {key: page.sympy(name) for key, name in letters.items()}
            limits = tuple(self.work.positive(condition.xreplace(symbols)) for condition in form.conditions)
            page.assume(*limits)
            general = replace(piece, arguments=symbols)
            value = self._value(general)
            page.say("evidence.standard", integral=noun(piece), conditions=limits, several=int(len(self.pieces) > 1))
            page.show(t.equal(self._integral(general), value, _as_gammas(value)))
        return True

    def _letters(self, piece: Piece) -> dict[Any, Name]:
        fresh = self.page.fresh
        pairs = [("a", "b"), ("alpha", "beta"), ("r", "s")]
        a, b = next((pair for pair in pairs if all(fresh(letter).text == letter for letter in pair)), pairs[0])
        return {key: fresh(*{**LETTERS, forms.A: [a], forms.B: [b]}[key]) for key in piece.arguments}

    def _in_variable(self, piece: Piece, template: Any) -> Formula:
        with self.page.scope():
            low, high = (None if end.is_infinite else self.page.write(end) for end in self._ends(piece))
            self.page.declare(Variable(self.variable, replace(REALS, low=low, high=high), "parameter"))
            return self.page.write(piece.filled(template).xreplace({X: self.page.sympy(self.variable)}))

    def _ends(self, piece: Piece) -> list[Any]:
        return [piece.filled(end) for end in (piece.form.low, piece.form.high)]

    def _integral(self, piece: Piece) -> Formula:
        low, high = map(self.page.write, self._ends(piece))
        return t.Integral(self._in_variable(piece, piece.form.integrand), self.variable, low, high)

    def _between(self, piece: Piece) -> Formula:
        low, high = map(self.page.write, self._ends(piece))
        return t.Between(self._in_variable(piece, piece.form.antiderivative), self.variable, low, high)

    def _value(self, piece: Piece) -> Formula:
        """The form's value with the arguments written in, so that B(4, 2) is not worked out."""
        page = self.page
        if piece.form.name not in ("beta", "gamma", "inverse-gamma", "beta-prime"):
            return page.write(piece.filled(piece.form.value))
        a, b = (page.write(piece.arguments[key]) for key in (forms.A, forms.B))
        if "gamma" in piece.form.name:
            return fraction(t.call("gamma", a) / tidy(b**a))
        return tidy(t.call("beta", a, b) / page.write(piece.arguments.get(forms.S, sympy.S.One)) ** b)

    def _sum(self, scale: Formula, parts: list[Formula], times: Any) -> Formula:
        terms = []
        for piece, part in zip(self.pieces, parts):
            negative = piece.coefficient.could_extract_minus_sign()
            term = tidy(times(self.page.write(-piece.coefficient if negative else piece.coefficient), part))
            terms.append(t.Neg(term) if negative else term)
        return tidy(times(scale, t.add(*terms)))


def noun(piece: Piece) -> Sentence:
    return sentence(f"evidence.integral_{piece.form.name.replace('-', '_')}")


def _whole(formula: Formula) -> int | None:
    is_small = isinstance(formula, t.Number) and formula.value.denominator == 1 and 0 < formula.value <= MAX_FACTORIAL
    return int(formula.value) if is_small and isinstance(formula, t.Number) else None


def _as_gammas(formula: Formula) -> Formula:
    match formula:
        case t.Call("beta", (a, b)):
            both = [x.value for x in (a, b) if isinstance(x, t.Number)]
            total = t.number(sum(both, Fraction(0))) if len(both) == 2 else a + b
            return t.call("gamma", a) * t.call("gamma", b) / t.call("gamma", total)
        case t.Div(top, bottom):
            return t.Div(_as_gammas(top), bottom)
    return formula.map(_as_gammas)


def _as_factorials(formula: Formula) -> Formula:
    if isinstance(formula, t.Call) and formula.function == "gamma" and (k := _whole(formula.arguments[0])):
        return t.call("factorial", k - 1)
    return formula.map(_as_factorials)
