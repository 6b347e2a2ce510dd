"""The meanings that terms have on one line of the page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..names import name_of, without_hats
from ..reading import cues
from ..reading.document import Line
from ..reading.reader import readings
from . import conventions
from .definitions import Definition, Glossary, Law, Meaning, is_head, key
from .evidence import Evidence
from .instances import instantiated, matched

MAX_MEANINGS = 7


class Scope:
    """The meanings that terms have on one line.

    A theorem's formulas define its letters, but vouch for a line of its proof only if `trusting`. While `solving` the
    equation on some line, that line defines nothing, and a parameter also stands for its estimate. Meanings that are
    `ignored` are left out.
    """

    def __init__(
        self,
        glossary: Glossary,
        line: Line,
        evidence: Evidence,
        trusting: bool = False,
        solving: Line | None = None,
        ignored: Callable[[Formula, Meaning], bool] = lambda term, meaning: False,
    ):
        self.glossary, self.line, self.evidence = glossary, line, evidence
        self.trusting, self.solving, self.ignored = trusting, solving, ignored
        self._known: dict[Formula, list[Meaning]] = {}
        self._rows = [solving] if solving else []  # that equation, and those from which arrows lead to it
        while self._rows and self._rows[-1].statement.implied and (before := self._rows[-1].previous):
            self._rows.append(before)

    def meanings(self, node: Formula) -> list[Meaning]:
        if node not in self._known:
            self._known[node] = []
            found = {meaning.body: meaning for meaning in reversed(list(islice(self._stated(node), 2 * MAX_MEANINGS)))}
            stated = sorted((found[body] for body in reversed(found)), key=lambda meaning: meaning.doubtful)
            every = (*stated[:MAX_MEANINGS], *conventions.meanings(self, node))
            self._known[node] = [m for m in every if m.body != node and not self.ignored(node, m)]
        return self._known[node]

    def solution(self, unknown: Formula) -> Meaning | None:
        """What an equation above was last solved to give."""
        found = (meaning for meaning in self._stated(unknown) if meaning.source and not meaning.source.backward)
        return next((m for m in islice(found, 1) if m.source and m.source.line in self.glossary.solved), None)

    def defines(self, node: Formula) -> bool:
        return bool(self._definitions(node))

    def laws(self, name: Name, exactly: bool = False) -> Iterator[Law]:
        """Those stated earlier in this topic, the latest first. `x` is a value of `X`, unless `exactly`."""
        for law in reversed(self.glossary.laws[self.line.section.topic]):
            drawn = name_of(law.variate)
            is_named = drawn is not None and (drawn == name or not exactly and drawn.text.lower() == name.text.lower())
            if is_named and law.line.position < self.line.position:
                yield law

    def sizes(self, *keys: str) -> list[Formula]:
        """What the sample size may be called, to judge by the sums over these indices first."""
        usage = self.line.section.usage
        ends = [usage.limits[key][1] for key in (*keys, *usage.limits) if key in usage.limits]
        found: list[Formula] = [Name(e[0].text) for e in ends if len(e) == 1 and e[0].kind == "letter" and e[0].plain]
        found += [readings(end, usage)[0] for end in ends[:1] if len(end) == 1 and end[0].kind == "number"]
        return list(dict.fromkeys([*found, *(Name(size) for size in "nN" if size in usage.values)]))[:3] or [Name("#i")]

    def _visible(self, definition: Definition, node: Formula) -> bool:
        line, other, name = self.line, definition.line, name_of(definition.head)
        is_later = other.position > line.position
        if other is line:  # a recursion may be put into itself
            return isinstance(node, t.Index) and node != definition.head and definition.member is line.members[1]
        if self._is_outdated(definition):
            return False
        if other in self._rows or (definition.backward and isinstance(definition.head, t.Apply) and is_later):
            return False
        if isinstance(node, Name) and isinstance(definition.head, t.Apply) and other.section is not line.section:
            return names.is_likelihood(node) and other.section.topic == line.section.topic
        if not is_later and _has_lapsed(definition, line):
            return False
        subject = line.members[0].formula
        is_subject = node == subject or isinstance(subject, t.Pow | t.Call) and node == subject.children()[0]
        is_estimate = name is not None and names.is_estimate(name)
        if other.claimed and not line.claimed:
            is_result = is_subject or is_estimate or not isinstance(definition.head, Name | t.Index)
            is_premise = not is_subject and isinstance(definition.head, t.Apply)  # as a prior is
            return not is_later and (self.trusting or not is_result or is_premise)
        if other.position < line.position:
            return not (line.claimed and is_subject and not self.trusting)
        if line.claimed and is_subject:
            return other.section.topic == line.section.topic and not other.claimed
        if name is None or is_subject or is_estimate or definition.backward or other.section is not line.section:
            return False
        is_value = definition.member.formula is not None and names.is_numeric(definition.member.formula)
        if is_value and not (other.inline or other.statement in line.statement.conditions):
            return False
        if node == line.members[-1].formula or cues.contrasts(other.sentence):
            return False
        is_near = other.position <= line.position + 8 or not isinstance(node, t.Apply)
        is_gloss = cues.explains(other.sentence) and other.position <= line.position + 3
        return is_near and not other.statement.implied and (is_gloss or not _is_solved_for(name, line))

    def _is_outdated(self, definition: Definition) -> bool:
        """A formula for f′ goes when a later section gives f itself another."""
        head, earlier, line = definition.head, definition.line, self.line
        if not isinstance(head, t.Derivative) or earlier.section is line.section:
            return False
        functions = (other for other in self.glossary.entries.near(key(head.body), line) if other.head == head.body)
        return any(other.line.section is line.section and other.line.position < line.position for other in functions)

    def _definitions(self, node: Formula) -> list[Definition]:
        entries = (
            self.glossary.estimates if self.solving and isinstance(node, Name | t.Index) else self.glossary.entries
        )
        here, topic = self.line.position, self.line.section.topic
        found = [d for d in entries.near(key(node), self.line) if self._visible(d, node)]
        found = [d for d in found if d.line.section.topic == topic] or found
        if self.line.claimed and any(d.line.position > here and not d.line.claimed for d in found):
            return sorted(found, key=lambda d: -d.line.position)
        return sorted(found, key=lambda d: (self._rank(d), abs(d.line.position - here)))

    def _rank(self, definition: Definition) -> int:
        """What is said just after the line, as in `where …`, comes before what an earlier section said."""
        other = definition.line
        if other.position > self.line.position:
            return 1 if other.position <= self.line.position + 4 else 3
        return 0 if other.section is self.line.section else 2 + 2 * (other.is_case or "exp" in definition.inner)

    def _stated(self, node: Formula) -> Iterator[Meaning]:
        others: list[Meaning] = []
        for rank, definition in enumerate(self._definitions(node)[: 4 * MAX_MEANINGS]):
            for k, body in enumerate(definition.member.readings[:4] if not others else definition.member.readings[:1]):
                head = definition.head
                head, body = (without_hats(head), without_hats(body)) if self.solving else (head, body)
                if (actuals := matched(head, node, body)) is None:
                    continue
                if definition.backward and not all(formal in body.walk() for formal in actuals):
                    continue  # `a = f(x)` says nothing of f elsewhere
                body = instantiated(body, actuals)
                body = t.Mul((names.CONSTANT, body)) if definition.loose else body
                for undo in definition.inner:
                    body = body**-1 if undo == "inverse" else t.call(undo, body)
                is_named = isinstance(definition.head, Name | t.Index | t.Apply) and not definition.backward
                is_case = definition.line.is_case and not (is_named and names.size(body) > 3)
                meaning = Meaning(body, definition, doubtful=is_case)
                if k == 0:
                    yield meaning
                else:
                    others.append(meaning)
            if rank == 2:
                yield from others
        yield from others
        if isinstance(node, t.Derivative) and len(node.variables) > 1:
            for first in self.meanings(replace(node, variables=node.variables[:-1]))[:1]:
                yield replace(first, body=t.Derivative(first.body, node.variables[-1:]))


def _has_lapsed(definition: Definition, line: Line) -> bool:
    """`when x = 0` holds as far as the next display, and a zero in the text as far as the next heading."""
    other, body = definition.line, definition.member.formula
    if not other.inline or body is None or not (names.is_numeric(body) or other.is_case and names.size(body) < 4):
        return False
    if other.section is not line.section:
        return other.is_case or body == t.number(0)
    start = other.section.lines[0].position
    between = other.section.lines[other.position - start + 1 : line.position - start + 1]
    return other.is_case and any(
        "." in one.prose or not one.inline and one.statement.passage is not line.statement.passage for one in between
    )


def _is_solved_for(name: Name, line: Line) -> bool:
    """Whether a later formula for the name may be the solution of this line, and so not hold yet."""
    by = [v for side in line.formulas for n in side.walk() if isinstance(n, t.Derivative) for v in n.variables]
    is_equation = (
        len(line.formulas) == 2
        and not is_head(line.formulas[0])
        and not isinstance(line.formulas[0], t.Integral | t.Fold)
    )
    return name in map(name_of, by) or t.number(0) in line.formulas or is_equation
