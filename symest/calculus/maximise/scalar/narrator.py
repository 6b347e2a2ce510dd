"""What the steps of the argument share: the page, the name of the function, and the way back from SymPy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field, replace

import sympy
from sympy import Expr, nan, zoo

from ....algebra.rewriting import size, with_powers_joined
from ....algebra.signs import Sign, SignCondition
from ....derivation import Phrase, Sentence, sentence
from ....formula import tree as t
from ....formula.context import Context, Range
from ....formula.from_sympy import Style, from_sympy
from ....formula.tree import Formula, Name, Relation
from ....frozen import frozen
from ....judge import typical_sign
from ....judge.claims import Comparison
from ....kernel.facts import confirm
from ....narrate.page import Page
from .intervals import Interval
from .objective import Objective
from .program import Program, vanishing

MAX_ORIENTED = 6  # symbols
SIGNS = {Sign.POSITIVE: ">", Sign.NONNEGATIVE: ">=", Sign.ZERO: "=", Sign.NONZERO: "!="}
SIGNS |= {Sign.NEGATIVE: "<", Sign.NONPOSITIVE: "<="}
TURNED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "=": "=", "!=": "!="}


@frozen
class Narrator:
    """`head` and `noun` name the function now being maximised, a function of the unknowns `over`.

    With `headed`, each part of a stage has a heading. `general` is the context in which the objective was stated, and
    `start` its program. `aliases` are letters to write for long sums. `_programs` are those that `within` has entered.
    """

    page: Page
    objective: Objective
    general: Context
    start: Program
    head: Formula
    noun: Sentence
    over: tuple[Expr, ...]
    headed: bool
    aliases: Mapping[Expr, Expr] = field(default_factory=dict)
    _opened: list[str] = field(default_factory=list)
    _programs: list[Program] = field(default_factory=list)

    @property
    def level(self) -> Sentence:
        """The name of the function whose logarithm is maximised."""
        return sentence(f"maximise.{self.objective.name}")

    def say(self, key: str, /, **slots: Phrase) -> None:
        self.page.say(f"maximise.{key}", f=self.noun, **slots)

    def section(self, part: str, key: str, /, **slots: Phrase) -> None:
        """A posterior's mode is found within one section of the caller's."""
        if self.objective.kind == "likelihood":
            self.page.section(part, sentence(f"maximise.{key}", **slots))

    def part(self, part: str) -> None:
        """Opens the section, unless it is open already."""
        if self.headed and self._opened[-1:] != [part]:
            self._opened.append(part)
            self.section(part, f"{part.replace('-', '_')}_heading")

    def write(self, expression: Expr) -> Formula:
        """With each short bracket turned the way that makes it positive, where that is proved."""
        facts = (self._programs or [self.start])[-1].inside

        def sign(formula: Formula) -> int:
            bracket = self.page.sympy(formula)
            if size(bracket) > MAX_ORIENTED:
                return typical_sign(formula, self.page.context)
            symbols = {s.name: s for s in expression.atoms(sympy.Symbol)}
            own = {s: symbols.get(s.name, s) for s in bracket.atoms(sympy.Symbol)}
            return (facts.sign(bracket.xreplace(own)) & Sign.NONZERO).strict

        return from_sympy(with_powers_joined(expression.xreplace(self.aliases)), Style(self.page.context, sign))

    def name(self, x: Expr) -> Name:
        return self.page.context.variables[x.name].name

    def sum(self, terms: Iterable[Expr]) -> Formula:
        return t.add(*map(self.write, terms))

    def derivative(self, x: Expr, order: int = 1) -> Formula:
        plain = isinstance(self.head, t.Apply) and not self.head.given
        body = self.head.function if isinstance(self.head, t.Apply) and plain else self.head
        return t.Derivative(body, (self.name(x),) * order, "partial" if len(self.over) > 1 else "d")

    def confirm(self, terms: Iterable[Expr], x: Expr, derivative: Iterable[Expr]) -> None:
        """A derivative that is not shown is judged all the same, since it decides which argument is given."""
        function, found = (self.plainly(sympy.Add(*parts)) for parts in (terms, derivative))
        confirm(Comparison(t.Derivative(function, (self.name(x),)), "=", found), self.page.context)

    def at(self, x: Expr, point: Formula) -> Formula:
        if isinstance(self.head, t.Apply) and not self.head.given:
            return t.substitute(self.head, {self.name(x): point})
        return t.At(self.head, self.name(x), point)

    def renamed(self, program: Program, noun: str, *letters: str) -> Narrator:
        """With the program under a name of its own."""
        head = self.page.fresh(*letters)(*map(self.name, program.unknowns))
        self.page.let(head, self.sum(program.terms))
        return replace(self, head=head, noun=sentence(f"maximise.{noun}"), over=program.unknowns)

    def has_eliminated(self, program: Program) -> bool:
        return len(program.unknowns) < len(self.start.unknowns)

    def approach(self, program: Program, x: Expr, end: Expr) -> dict[str, Phrase]:
        """The slots of a sentence about what happens as x tends to this end."""
        return {"level": self.level, "x": self.name(x), "end": self.write(end), "others": self.has_eliminated(program)}

    def problem(self, program: Program) -> Relation:
        """`θ = arg max …`, or `arg min` of a misfit."""
        names = tuple(map(self.name, program.unknowns))
        body = self.sum(program.terms)
        kind, body = ("argmin", body.body) if isinstance(body, t.Neg) else ("argmax", body)
        optimum = t.Optimum(kind, t.Group(body) if isinstance(body, t.Add) else body, names)
        return t.equal(names[0] if len(names) == 1 else t.Listing(names), optimum)

    def relation(self, fact: SignCondition) -> Relation:
        """`S < N` rather than `N - S > 0`: a short expression has its terms moved across, the data to the left."""
        g, sign = fact
        if square := _with_square(g):
            return t.chain(self.write(square), SIGNS[sign], 0)
        constant, rest = g.as_coeff_Add()
        if constant > 0 and rest.is_Add:  # x_(N) - x_(1) ≤ 1
            return t.chain(self.write(-rest), TURNED[SIGNS[sign]], self.write(constant))
        taken = sympy.Add(*(-term for term in sympy.Add.make_args(rest) if term.could_extract_minus_sign()))
        if rest + taken == 0 or taken != 0 and len(rest.args) == 2 and constant == 0 and self._leads(taken, g + taken):
            return t.chain(self.write(taken), TURNED[SIGNS[sign]], self.write(g + taken))
        right = taken if len(sympy.Add.make_args(g)) == 2 and constant == 0 else -constant
        return t.chain(self.write(g + right), SIGNS[sign], self.write(right))

    def _leads(self, first: Expr, second: Expr) -> bool:
        def rank(side: Expr) -> tuple[bool, bool, int]:
            roles = {variable.role for s in side.free_symbols if (variable := self.general.variables.get(s.name))}
            return "parameter" in roles, "statistic" in roles, size(side)

        return rank(first) > rank(second)

    def relations(self, facts: Iterable[SignCondition]) -> tuple[Relation, ...]:
        """With a lower and an upper bound on the same thing joined, as in `0 < S < N`."""
        written: list[Relation] = []
        for new in dict.fromkeys(map(self.relation, facts)):
            pairs = [(k, a, b) for k, old in enumerate(written) for a, b in ((old, new), (new, old))]
            for k, low, high in pairs:
                if low.sides[0] == high.sides[0] and low.signs in ((">",), (">=",)) and high.signs in (("<",), ("<=",)):
                    written[k] = t.chain(
                        low.sides[1], TURNED[low.signs[0]], *high.sides[:1], high.signs[0], high.sides[1]
                    )
                    break
            else:
                written.append(new)
        return tuple(written)

    def range(self, span: Interval) -> Range:
        low, high = (self.write(end.value) if end.finite else None for end in (span.low, span.high))
        return Range(low, high, span.low.closed, span.high.closed)

    @contextmanager
    def within(self, program: Program, x: Expr = None, span: Interval | None = None) -> Iterator[None]:
        """Inside, a claim is judged for every value of the statistics and unknowns that the program's facts allow.

        That includes values that no sample gives, so the claim is the stronger for it.
        """
        context, variables = self.page.context, self.page.context.variables
        statistics = [text for text, v in variables.items() if v.role == "statistic" and text not in context.values]
        if program.height.has(sympy.Sum):  # whose terms are tied to the order statistics
            statistics = [text for text in statistics if not _is_order_statistic(context.definitions.get(Name(text)))]
        context = replace(context.free(*statistics), assumptions=())
        for unknown in program.unknowns:
            declared = replace(variables[unknown.name].range, integer=False, values=())
            if span and unknown == x and not any(program.varies(end.value) for end in (span.low, span.high)):
                declared = self.range(span)
            context = context.narrow(self.name(unknown), declared.interior())
        edges = [pair for values in program.edges for pair in values.items()]
        for g, sign in (fact for fact in program.inside.known if fact[1] is not Sign.ANY and not fact[0].has(zoo, nan)):
            if sign.zero and (values := vanishing(g, program.facts)):
                edges += values.items()
            elif not (g.is_Symbol and g.is_nonnegative and sign.nonnegative and (g.is_positive or not sign.positive)):
                context = context.assume(t.chain(self.plainly(g), SIGNS[sign], 0))
        for symbol, value in edges:
            definition = context.definitions.get(Name(symbol.name)) if symbol.is_Symbol else None
            if getattr(definition, "operator", "") == "median":  # a new definition would cut it loose from the sample
                context = context.assume(t.equal(Name(symbol.name), self.plainly(value)))
            elif symbol.is_Symbol and symbol.name not in context.values:
                context = context.define(Name(symbol.name), self.plainly(value))
        self._programs.append(program)
        try:
            with self.page.scope(context):
                yield
        finally:
            self._programs.pop()

    def plainly(self, expression: Expr) -> Formula:
        """For the judge alone, so no care is taken over its looks."""
        return from_sympy(expression, Style(self.page.context))


def _is_order_statistic(definition: Formula | None) -> bool:
    return isinstance(definition, t.Fold) and definition.operator in ("min", "max", "median")


def _with_square(g: Expr) -> Expr | None:
    """S + N(x̄ - 5)², if that is what was multiplied out."""
    plain = sympy.Add(*(term for term in sympy.Add.make_args(g) if term.is_Symbol))
    if not plain or len(sympy.Add.make_args(g - plain)) < 3:
        return None
    factored = sympy.factor(g - plain)
    return (
        plain + factored if any(power.exp == 2 and power.base.is_Add for power in factored.atoms(sympy.Pow)) else None
    )
