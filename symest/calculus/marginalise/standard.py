"""An integral worked out in steps: by an antiderivative, or by matching it to a standard integral."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy

from ...algebra.integrals import Piece, Total, forms, reduced
from ...algebra.integrals.total import X
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Variable
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ..joint.summary import nodes
from .factors import fraction
from .integration import Integration

# The integrals that are displayed in general before they are used.
QUOTED = ("beta", "gamma", "inverse-gamma", "gaussian", "beta-prime", "student", "bessel")
LETTERS = {forms.S: "scq", forms.C: "cgq", forms.V: "vwq", forms.M: "mcq", forms.LOW: "lg", forms.HIGH: "hg"}
MAX_FACTORIAL = 30
MAX_GAMMAS = 10  # nodes in a ratio of Gamma functions that is shown before its factorials
MAX_PIECES = 5  # more standard integrals than this are not written out


class Evaluation:
    """The integral of `kernel` in `name`, whose `total` is known."""

    def __init__(self, work: Integration, name: Name, total: Total, kernel: Formula) -> None:
        self.work, self.page, self.name, self.total, self.kernel = work, work.page, name, total, kernel
        self.pieces = total.pieces if len(total.pieces) <= MAX_PIECES else ()
        self.variable = name if self._is_direct else self.page.fresh("u", "z", "s")

    @property
    def _is_direct(self) -> bool:
        return all(piece.variable == self.page.sympy(self.name) for piece in self.pieces)

    @property
    def is_rearranged(self) -> bool:
        return bool(self.pieces) and (len(self.pieces) > 1 or not self._is_direct or self._is_expanded)

    @property
    def _is_expanded(self) -> bool:
        return self.pieces[0].form.name == "polynomial" and not isinstance(self.kernel, t.Add)

    @property
    def by_antiderivative(self) -> bool:
        return bool(self.pieces) and all(piece.form.antiderivative is not None for piece in self.pieces)

    def rearranged(self, scale: Formula) -> Formula:
        """As a sum of standard integrals."""
        return self._sum(scale, [self._integral(piece) for piece in self.pieces], t.mul)

    def say_how(self) -> None:
        changes = dict.fromkeys(piece.variable for piece in self.pieces if not self._is_direct)
        substitutions = tuple(t.equal(self.variable, self.page.write(change)) for change in changes)
        if any(getattr(node, "function", "") == "abs" for node in self.kernel.walk()):
            self.page.say("evidence.split", square=int(any("gaussian" in piece.form.name for piece in self.pieces)))
        elif len(self.pieces) > 1 or self._is_expanded:
            self.page.say("evidence.multiply_out", several=int(len(self.pieces) > 1))
        if substitutions:
            self.page.say("evidence.substitute", substitutions=substitutions)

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
        gammas = _as_gammas(held)
        if t.free_names(held) or (factorials := _as_factorials(gammas)) == gammas:
            return [held]
        return [held, gammas, factorials] if nodes(gammas) <= MAX_GAMMAS else [held, factorials]

    def explain(self) -> None:
        """Displays each standard integral that is new to the reader, and says how it is applied."""
        page, standard = self.page, [piece for piece in self.pieces if piece.form.antiderivative is None]
        if self.by_antiderivative or not self.pieces:
            page.say("evidence.antiderivative" if self.pieces else "evidence.known")
            return
        new, told = False, False
        for piece in standard:
            key = (
                (piece.form.name, piece.form.integrand) if piece.form.name in QUOTED else piece.form.name.split("-")[-1]
            )
            if key not in self.work.quoted:
                self.work.quoted.add(key)
                new, told = self._quote(piece), True
        if len(self.pieces) == 1 and (piece := self.pieces[0]).form.name in QUOTED:
            letters = self._letters(piece)
            values = tuple(t.equal(letters[key], page.write(value)) for key, value in piece.arguments.items())
            page.say("evidence.match" if new else "evidence.apply", values=values, integral=noun(piece))
        elif standard[0].form.name in QUOTED:
            page.say("evidence.apply_each", integral=noun(standard[0]))
        elif not told:
            page.say("evidence.as_before")

    def _quote(self, piece: Piece) -> bool:
        page, form, letters = self.page, piece.form, self._letters(piece)
        if form.name not in QUOTED:
            page.say(f"evidence.{form.name.split('-')[-1]}_cut")
            return False
        with page.scope(), page.routine():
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
            u = self.page.sympy(self.variable)
            expression = piece.filled(template).xreplace({X: u})
            if piece.form.name != "polynomial":
                return self.page.write(expression)
            return t.add(
                *map(self.page.write, sorted(sympy.Add.make_args(expression), key=lambda e: sympy.degree(e, u)))
            )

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
            coefficient = (
                reduced(piece.coefficient, self.work.sign) if piece.coefficient.has(sympy.exp) else piece.coefficient
            )
            negative = coefficient.could_extract_minus_sign()
            term = tidy(times(self.page.write(-coefficient if negative else coefficient), part))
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
    return formula.map(_as_gammas)


def _as_factorials(formula: Formula) -> Formula:
    if isinstance(formula, t.Call) and formula.function == "gamma" and (k := _whole(formula.arguments[0])):
        return t.call("factorial", k - 1)
    return formula.map(_as_factorials)
