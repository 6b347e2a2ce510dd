"""One relation sign with its two sides, in its place on the page."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import islice

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..meaning.definitions import is_head
from ..meaning.laws import Law
from ..meaning.page import ZERO, Page
from ..meaning.scope import Scope
from ..names import contains, free, has_decimals, is_numeric, letters, parts, remainders, size, trails_off
from ..reading import cues
from ..reading.document import Line, Member
from ..report import Finding, Kind
from ..worlds.world import Effort


class Step:
    """The `place`-th sign of a line."""

    def __init__(self, page: Page, line: Line, place: int) -> None:
        self.page, self.line, self.place = page, line, place
        self.left, self.right = line.members[place - 1], line.members[place]
        self.sign = self.right.sign
        self.scope, self.effort = Scope(page, line, place), Effort()

    @property
    def said(self) -> str:
        """The words that lead up to the step, and those beside it."""
        remark = self.right.side.remark.strip().removesuffix("where")  # which leads to the next formula
        return f"{self.line.sentence} {self.left.side.remark} {remark}"

    @property
    def is_supposed(self) -> bool:
        """Whether the words impose it. The "let" of a sentence that has ended was about that sentence's formulas."""
        is_over = "_" in self.line.sentence and self.line.sentence.rstrip().endswith(".")
        return cues.supposes(self.said.removeprefix(self.line.sentence * is_over))

    @property
    def lefts(self) -> list[Formula]:
        """In `a = 0 = b` the claim is that b is a, which is set to zero."""
        is_past_zero = self.place > 1 and self.left.formula == ZERO and self.sign == self.left.sign == "="
        return is_past_zero and self.line.members[self.place - 2].readings or self.left.readings

    @property
    def follows_from_a_law(self) -> bool:
        """Whether it gives a moment, or the chance of a range, in the letters of the laws that its section states."""
        left, right = self.left.readings[0], self.right.readings[0]
        if self.place > 1 or not isinstance(left, t.Moment | t.Apply) or left.given:
            return False
        is_asked = isinstance(left, t.Moment) or any(event.signs[0][0] in "<>" for event in parts(t.Relation, left))
        if not is_asked or contains(right, t.Moment, t.Apply):
            return False
        laws = [law for name in letters(left) for law in self.scope.laws(name) if law.line.section is self.line.section]
        is_imposed = is_numeric(right) and not is_numeric(*(part for law in laws for part in law.family.arguments))
        return len(laws) == 1 and free(right) <= free(left, laws[0].family) and not is_imposed

    @property
    def may_be_qualified(self) -> bool:
        """Whether words or an inequality follow, which may say where it holds."""
        later = self.page.lines[self.line.position + 1 : self.line.position + 5]
        orders = (line.formulas for line in later if line.inline and line.members[-1].sign[:1] in ("<", ">"))
        is_open = self.line.after[:1].isalpha() and not self.line.after[:1].isupper()
        return is_open or any(free(*sides) & free(*self.line.formulas) for sides in orders)

    @cached_property
    def _laws(self) -> list[list[Law]]:
        """The last two of each variable in a moment or an event."""
        variates = letters(*parts(t.Moment, self.lefts[0]), *parts(t.Relation, self.lefts[0]))
        return [laws for name in variates if (laws := list(islice(self.scope.laws(name, exactly=True), 2)))]

    @property
    def has_two_laws(self) -> bool:
        """Whether such a variable was given two at once."""
        pairs = (laws for laws in self._laws if laws[1:] and not laws[0].given)
        return any(not self.page.displays_between(last.line, other.line) for last, other in pairs)

    @cached_property
    def may_have_another_law(self) -> bool:
        since = (self.page.words_since(laws[0].line, self.line) for laws in self._laws)
        return self.has_two_laws or any(cues.changes_a_law(words) or cues.alters_a_law(words) for words in since)

    @property
    def tends(self) -> Name | None:
        """The size of the sample, if an arrow takes it to infinity in a formula that has nothing random."""
        left, right = self.left.readings[0], self.right.readings[0]
        is_plain = not contains(left + right, t.Apply, t.Moment, t.Index, t.Listing, t.Fold) and right != t.INFINITY
        lost = free(left) - free(right) if self.sign == "to" and is_plain and size(left) > 4 else set()
        return Name(min(lost)) if lost in ({"n"}, {"N"}) and not any(":" in text for text in free(left)) else None

    @cached_property
    def is_asymptotic(self) -> bool:
        """Whether it has a remainder, trails off in dots, or is an approximation that shows no digits."""
        has_digits = any(map(is_numeric, self.right.readings)) or has_decimals(self.right.readings[0])
        is_cut = remainders(self.lefts[0], self.right.readings[0]) or trails_off(self.right.readings[0])
        return self.sign == "approx" and not has_digits or bool(is_cut)

    @property
    def following(self) -> Member | None:
        """The row after its right side, in the same chain."""
        return next(iter(self.line.members[self.place + 1 :]), None)

    @property
    def is_after_names(self) -> bool:
        """Whether the chain has so far only named something, as `T(x) = T(a, b)` has."""
        return all(is_head(member.formula) for member in self.line.members[: self.place])

    @property
    def puts_a_name(self) -> bool:
        """Whether it says what a new name stands for, by putting it in the place of that."""
        defined = (one for found in self.page.glossary.entries.values() for one in found)
        return any(one.line is self.line and one.implied_at == self.place for one in defined)

    @property
    def is_left_settled(self) -> bool:
        """Whether the step before has shown the left side to be right, or has found its slip."""
        return self.left in self.page.verified or self.left in self.page.slipped

    @property
    def is_being_solved(self) -> bool:
        """Whether it is a lone equation from which an arrow leads on."""
        following = self.page.lines[self.line.position + 1 : self.line.position + 2]
        return len(self.line.members) == 2 and any(other.statement.implied for other in following)

    @property
    def is_set_to_zero(self) -> bool:
        is_zero = any(sign == "=" and ZERO in (left, right) for left, sign, right in self.line.links())
        return is_zero and any(isinstance(side, t.Derivative | t.At) for side in self.line.formulas)

    def repeats(self, other: Line) -> bool:
        """Whether the words take up the other line again, or its sentence has not ended."""
        words = f"{self.line.prose} {self.line.statement.lead}"
        is_open = other.inline and not cues.ends_sentence(self.page.words_since(other, self.line))
        return is_open and not self.line.inline or cues.concludes(words)

    def concludes_from(self, other: Line) -> bool:
        """Whether nothing but an arrow, or a word such as "hence", leads here from that line."""
        is_next = other.position + 1 == self.line.position
        return self.line.statement.implied or is_next and cues.infers(f"{self.line.prose} {self.line.statement.lead}")

    def is_below(self, other: Line) -> bool:
        """Whether it is the next row of the same display."""
        is_next = other.position + 1 == self.line.position and self.line.statement not in other.statement.conditions
        return is_next and other.statement.passage is self.line.statement.passage

    def given(self, reason: str) -> Finding:
        return self.finding("given", reason)

    def unchecked(self, reason: str, suspect: bool = False) -> Finding:
        return replace(self.finding("unchecked", reason), suspect=suspect)

    def finding(self, verdict: Kind, reason: str) -> Finding:
        side, passage = self.right.side, self.right.side.passage
        assert side.sign is not None
        end = max([side.sign.end, *(item.end for item in side.items)])
        sign = " ".join(passage.tex[side.sign.start : side.sign.end].split())
        written = " ".join(filter(None, [self.left.side.latex, sign, side.latex]))
        lines = passage.line_at(side.sign.start), passage.line_at(max(end - 1, 0))
        return Finding(*lines, verdict, written, reason, cell=passage.cell, file=passage.file)
