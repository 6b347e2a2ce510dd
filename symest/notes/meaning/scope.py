"""What each term stands for on one line of the page, and what it costs to take it so."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice

from ...formula import tree as t
from ...formula.context import REALS, Range
from ...formula.tree import Formula, Name
from .. import names
from ..costs import cost
from ..names import name_of, without_hats
from ..reading import cues
from ..reading.document import Line
from ..reading.lexicon import GREEK
from ..reading.reader import readings
from ..reading.tokens import Unreadable, spelling
from . import conventions, densities
from .definitions import Definition, Meaning, instantiated, is_head, key, matched
from .densities import family
from .evidence import outside_moments
from .laws import Law, domain
from .page import Page
from .ranges import of_integration
from .shapes import is_identity

MAX_MEANINGS = 6
NEAR = 8  # displays


def _at_its_variate(head: Formula, body: Formula) -> Formula:
    """`q(z) = N(μ, σ²)` leaves out the z on the right."""
    if isinstance(head, t.Apply) and names.is_probability(head) and isinstance(body, t.Apply) and family(body):
        is_bare = densities.parts(body)[0] is None and not head.arguments[1:] and name_of(head.arguments[0])
        return t.Apply(body.function, head.arguments, body.arguments) if is_bare else body
    return body


class Scope:
    """While `solving` the equation on some line, that line defines nothing, and a parameter stands for its estimate."""

    def __init__(self, page: Page, line: Line, place: int, solving: Line | None = None) -> None:
        self.page, self.line, self.place, self.solving = page, line, place, solving
        self.symbols = page.symbols[line.section]
        # The letters that the step integrates over have no one value in it, and are the value of nothing.
        self.integrated = {integral.variable for integral in names.parts(t.Integral, *line.formulas)}
        self._known: dict[Formula, list[Meaning]] = {}

    def meanings(self, node: Formula) -> list[Meaning]:
        """The likeliest first. A convention holds only until the page says otherwise."""
        if node in self.integrated:
            return []
        if node not in self._known:
            self._known[node] = []
            stated = sorted(islice(self.defined(node), 3 * MAX_MEANINGS), key=lambda meaning: meaning.cost)
            usual = conventions.meanings(self, node)
            is_overruled = any(meaning.cost < cost("case") and not meaning.is_lenient for meaning in stated)
            own = (meaning.body for meaning in stated if meaning.line and meaning.line.section is self.line.section)
            if any(names.parts(t.Fold, *own)) or is_overruled and isinstance(node, t.Index):  # the page's own bar
                usual = (meaning for meaning in usual if meaning.basis != conventions.MEAN)
            every = [*stated, *(replace(m, cost=m.cost + cost("ended") * is_overruled) for m in usual)]
            found: dict[Formula, Meaning] = {}
            for meaning in sorted(every, key=lambda meaning: meaning.cost):
                found.setdefault(meaning.body, meaning)
            barred = {node, *self.integrated}
            self._known[node] = [meaning for meaning in found.values() if meaning.body not in barred][:MAX_MEANINGS]
        return self._known[node]

    def stated(self, node: Formula) -> Meaning | None:
        return next((meaning for meaning in self.meanings(node) if meaning.source), None)

    def made_of(self, name: Name) -> set[str]:
        """The letters of which it is a statistic. A parameter is none, though an equation be solved as θ = x̄."""
        is_parameter = names.letter(name) in GREEK and not names.is_estimate(name)
        bodies = [outside_moments(meaning.body) for meaning in self.meanings(name)[:1] if not is_parameter]
        return {names.letter(Name(text)) for text in names.free(*bodies)}

    def is_far(self, other: Line | None) -> bool:
        """Whether a case or an example that was opened there is likely to be over."""
        if other is None:
            return False
        is_left_behind = other.inline and other.section is not self.line.section
        return is_left_behind or self.page.displays_between(other, self.line) > NEAR // 2

    def range(self, text: str) -> Range | None:
        return self.page.ranges.declared(Name(text), self.line)

    def structure(self, found: str) -> frozenset[str]:
        return self.page.structures.of(found, self.line)

    def natural_range(self, text: str) -> Range | None:
        """That of a correlation, a normal variable or its mean, which has either sign though nobody says so."""
        if names.letter(Name(text)) == "rho" and self.line.section.says("correlation"):
            return Range(t.number(-1), t.number(1))
        means = (law for _, law in self.model if law.family.arguments[0] == Name(text))
        laws = *islice(self.laws(Name(text.removeprefix("bar:"))), 1), *means
        return REALS if any(family(law.family) == "Normal" for law in laws) else None

    def laws(self, name: Name, exactly: bool = False) -> Iterator[Law]:
        """Those stated earlier, the latest first. `x` is a value of `X`, unless `exactly`."""
        for drawn, law in self.model:
            if drawn == name or not exactly and drawn.text.lower() == name.text.lower():
                yield law

    @cached_property
    def stated_laws(self) -> list[Law]:
        """Those so far, the latest first."""
        laws = reversed(self.page.laws)
        earlier = (law for law in laws if law.line.position < self.line.position or law.line in self._glosses)
        return [x for x in earlier if len({x.line.hypothesis, self.line.hypothesis} - {None}) < 2]

    @cached_property
    def model(self) -> list[tuple[Name, Law]]:
        """Each letter that has been given a law, with that law."""
        return [(drawn, law) for law in self.stated_laws if (drawn := name_of(law.variate))]

    def spans(self, *keys: str) -> list[tuple[Formula, Formula]]:
        """The first and last index that the sample may have, to judge by the sums over these indices first."""
        usage = self.line.section.usage
        limits = [usage.limits[key] for key in (*keys, *usage.limits) if key in usage.limits]
        found: list[tuple[Formula, Formula]] = []
        for low, high in limits:
            with suppress(Unreadable):
                found += [(readings(low, usage)[0], readings(high, usage)[0])] * (high[0].text != "infty")
        found += [(t.number(1), size) for size in names.SAMPLE_SIZES if size.text in usage.values and not found]
        samples = {key: spelling(high) for key, (_, high) in usage.limits.items() if key.endswith("_")}
        is_own = not samples.keys().isdisjoint(keys) and len(set(samples.values())) > 1  # two samples differ in size
        return list(dict.fromkeys(found))[: 2 - is_own] or [(t.number(1), names.UNKNOWN_SIZE)]

    @cached_property
    def _glosses(self) -> set[Line]:
        """The lines that finish this one's sentence by saying what its letters are. No other later line counts."""
        line, found = self.line, set()
        is_open = False
        for other in self.page.lines[line.position + 1 : line.position + 25]:
            is_beside = other.statement.passage is line.statement.passage
            if other.section is not line.section or other.statement.implied:
                break
            is_open = cues.explains(other.sentence) or (is_open and not cues.ends_sentence(other.prose))
            if not (is_open or is_beside or other.inline) or self.page.displays_between(line, other) > NEAR // 2:
                break
            is_appended = other.statement in line.statement.conditions or is_beside and is_head(line.members[0].formula)
            if is_open or is_appended:
                found.add(other)
        return found

    def _costs(self, definition: Definition, node: Formula) -> list[str] | None:
        """The rows of the table that apply to using it here; None if it is not in force."""
        line, other = self.line, definition.line
        subject = line.members[0].formula
        is_subject = subject is not None and (node == subject or is_head(subject) and node in subject.children()[:1])
        if other is line and definition.implied_at:
            return ["definition"] if self.place > definition.implied_at else None
        if other is line:  # a recursion may be put into itself
            is_shifted = isinstance(node, t.Index) and node != definition.head and definition.member is line.members[1]
            return ["definition"] if is_shifted and not definition.backward else None
        is_listed = is_subject and isinstance(node, t.Index) and other.statement.passage is line.statement.passage
        if is_listed and node != definition.head:
            return None  # each row of the display gives another member
        is_bare = isinstance(node, Name) and isinstance(definition.head, t.Apply) and not names.is_likelihood(node)
        if other is self.solving or is_bare and other.section is not line.section:
            return None  # in another section, V is not the function V(b)
        if line.claimed != other.claimed and is_subject and not isinstance(subject, t.Derivative):
            return ["definition"] if line.claimed else None  # a theorem is held against its proof, never the reverse
        if other.claimed and not line.claimed and other.formulas == line.formulas:
            return None
        if line.claimed and not other.claimed and other.position > line.position:
            return None if definition.backward else ["theorem", "where"]
        if other.position > line.position:
            is_own = is_subject or node in getattr(subject, "arguments", ())  # f(t) is for every t
            return ["where"] if other in self._glosses and not (is_own or definition.backward) else None
        is_far = self.page.displays_between(other, line) > NEAR
        is_case = other.is_case and names.size(definition.member.readings[0]) < 4
        if other.is_case and (is_far or other.section is not line.section) or is_case and self.is_far(other):
            return None
        is_special = is_case or names.is_numeric(definition.member.readings[0])
        words = self.page.words_since(other, line) if is_special else ""
        if cues.generalises(words) or is_subject and not isinstance(node, Name) and cues.starts_over(words):
            return None
        is_case |= other.has_condition and is_subject
        return [
            "other side" if definition.backward or definition.inner else "definition",
            "case" * is_case,
            ("far" if is_far else "other section") * (other.section is not line.section),
            "theorem" * (other.claimed and not line.claimed and not isinstance(node, Name | t.Index)),
        ]

    def _confined(self, body: Formula, definition: Definition, node: Formula) -> Formula:
        """At a number, or under an integral or a sum, a formula holds only on its range; a density is 0 beyond."""
        head, line = definition.head, definition.line
        if not (isinstance(head, t.Apply) and isinstance(node, t.Apply)):
            return body
        is_whole = not any(d.head == head and d.line is not line for d in self.page.glossary.entries.get(key(head), []))
        is_density = is_whole and (names.is_probability(head) or head.function == Name("f"))
        is_density |= any(law.line is line for law in self.page.laws)
        moving = names.free(*self.integrated, *(fold.variable for fold in names.parts(t.Fold, *self.line.formulas)))
        for x, actual in zip(head.arguments + head.given, node.arguments + node.given):
            is_moving = names.free(actual) & moving and not names.contains(actual, t.Index)
            for within in domain(line, x) if is_moving or names.is_numeric(actual) else ():
                body = t.Cases(((body, within), *[(t.number(0), None)] * is_density))
        return body

    def _scaled(self, kernel: Formula, node: Formula) -> Formula:
        """Under an integral over its variable, a density that was given up to a factor has the one that it needs."""
        match node:
            case t.Apply(Name("p" | "q" | "pi" | "f"), (Name() as x,)) if x in self.integrated:
                spans = {(y.low, y.high) for y in names.parts(t.Integral, *self.line.formulas) if y.variable == x}
                stated = self.range(x.text)
                whole = densities.total(kernel, x, stated or of_integration(t.Integral(kernel, x)))
                has_support = stated or spans <= {(None, None), tuple(whole.children()[-2:])}
                if has_support and not names.contains(kernel, t.Apply):
                    return kernel / whole
        return t.Mul((names.CONSTANT, kernel))

    def defined(self, node: Formula) -> Iterator[Meaning]:
        """By the page itself, the latest first."""
        glossary = self.page.glossary
        entries = glossary.entries.get(key(node), [])
        if self.solving and isinstance(node, Name | t.Index):
            entries = glossary.estimates.get(key(without_hats(node)), [])
        found = [(d, rows) for d in entries if (rows := self._costs(d, node)) is not None]
        if isinstance(node, Name) and any(not d.backward and not d.inner for d, _ in found):
            found = [(d, rows) for d, rows in found if not d.backward]  # `… = S` is a claim, once S has a formula
        # The latest is the meaning; an earlier formula is kept only in case the two are for the same thing.
        found.sort(key=lambda d: (d[0].head != node, cost(*d[1]) > 1, "where" in d[1], -d[0].line.position))
        is_marked = names.is_estimate(name_of(node) or names.CONSTANT)
        seen: list[Definition] = []
        for definition, rows in found:
            for k, body in enumerate(definition.member.readings[: 1 if seen else 3]):
                head = without_hats(definition.head) if self.solving and not is_marked else definition.head
                if (actuals := matched(head, node, body)) is None or not definition.extends(actuals, body):
                    continue
                body = instantiated(self._confined(_at_its_variate(head, body), definition, node), actuals)
                body = self._scaled(body, node) if definition.loose and not family(body) else body
                for undo in definition.inner:
                    body = body**-1 if undo == "inverse" else t.call(undo, body)
                is_value = names.is_numeric(body)
                rivals = [d for d in seen if d is not definition and names.is_numeric(d.member.readings[0]) == is_value]
                if any(d.line is not definition.line and cues.redefines(d.line.sentence) for d in rivals):
                    continue
                more = ["notation" * (k > 0)]
                more.append("" if not rivals else "other side" if rivals[0].line is definition.line else "ended")
                is_lenient = is_value or is_identity(body) or definition.backward or head != definition.head
                is_lenient |= "case" in rows and isinstance(body, Name)
                is_lenient |= definition.line in self.page.solved and not is_marked
                if is_lenient and isinstance(node, Name) and node.text in self.symbols.random and not self.solving:
                    continue  # a value of a random variable is no meaning of it
                seen.append(definition)
                yield Meaning(body, cost(*rows, *more), definition, is_lenient=is_lenient)
        factors = node.factors if isinstance(node, t.Mul) else ()
        for start, end in combinations(range(len(factors) + 1), 2):  # Av = λv also holds within vᵀAv
            if 1 < end - start < len(factors) and (part := t.Mul(factors[start:end])) in glossary.entries:
                for meaning in self.meanings(part)[:1]:
                    yield replace(meaning, body=t.Mul((*factors[:start], meaning.body, *factors[end:])))
        if isinstance(node, t.Derivative) and (at := list(conventions.at_a_point(self, node))):
            yield from at
        elif isinstance(node, t.Derivative) and len(node.variables) > 1:
            for first in self.meanings(replace(node, variables=node.variables[:-1]))[:1]:
                yield replace(first, body=t.Derivative(first.body, node.variables[-1:]))
