"""One relation sign with its two sides, and what is needed to ask about it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...judge.claims import Comparison
from .. import wording
from ..meaning.definitions import Meaning, is_head
from ..meaning.grounding import Setting
from ..meaning.scope import Scope
from ..names import letter, letters
from ..reading.document import Line
from ..report import Finding, Kind
from .argument import Argument
from .inquiry import Answer, inquire
from .trial import Effort, Question, Trial


class Step:
    """The `place`-th sign of a line."""

    def __init__(self, argument: Argument, line: Line, place: int) -> None:
        self.argument, self.line, self.place = argument, line, place
        self.left, self.right = line.members[place - 1], line.members[place]
        self.sign = self.right.sign
        self.setting = Setting(line, argument.evidence[line.section], argument.ranges)
        self.effort = Effort()
        self._scopes: dict[tuple[bool, Line | None], Scope] = {}

    @property
    def said(self) -> str:
        """The words that lead up to the step, and those beside it."""
        return f"{self.line.sentence} {self.right.side.remark}"

    def scope(self, trusting: bool = False, solving: Line | None = None) -> Scope:
        new = Scope(self.argument.glossary, self.line, self.setting.evidence, trusting, solving)
        return self._scopes.setdefault((trusting, solving), new)

    def scope_without(self, ignored: Callable[[Formula, Meaning], bool]) -> Scope:
        return Scope(self.argument.glossary, self.line, self.setting.evidence, ignored=ignored)

    def finding(self, verdict: Kind, reason: str) -> Finding:
        side, passage = self.right.side, self.right.side.passage
        assert side.sign is not None
        end = max([side.sign.end, *(item.end for item in side.items)])
        sign = " ".join(passage.tex[side.sign.start : side.sign.end].split())
        written = " ".join(filter(None, [self.left.side.latex, sign, side.latex]))
        lines = passage.line_at(side.sign.start), passage.line_at(max(end - 1, 0))
        return Finding(*lines, verdict, written, reason, cell=passage.cell, file=passage.file)

    def questions(self) -> list[Question]:
        """The usual readings of both sides, then the other readings of one side at a time, then of both."""
        lefts, rights = self.left.readings, self.right.readings
        pairs = [(lefts[0], other) for other in rights] + [(other, rights[0]) for other in lefts[1:]]
        pairs += [(left, right) for left in lefts[1:3] for right in rights[1:3]]
        return [Question(left, self.sign, right, self._varyings(left, right)) for left, right in pairs]

    def _varyings(self, left: Formula, right: Formula) -> tuple[tuple[Name, ...], ...]:
        """What a constant may be free of: the arguments of the chain's head, or else any one letter."""
        calls = [n for side in self.line.formulas[:2] for n in side.walk() if isinstance(n, t.Apply) and is_head(n)]
        for call in calls[:1]:
            first, given = (letters(_without_indices(t.Listing(part))) for part in (call.arguments, call.given))
            groups = [first, given] if not any(map(_is_parameter, first)) else [first]
            return tuple(option for group in groups for option in (group, *((name,) for name in group)))
        present = letters(t.Listing((right, left)))
        return tuple((name,) for name in ([name for name in present if _is_parameter(name)] or present)[:6])

    def inquire(self, questions: Sequence[Question], scope: Scope | None = None) -> Answer:
        return inquire(questions, scope or self.scope(), self.setting, self.effort)

    def held(self, trial: Trial, reason: str = "") -> Finding:
        assert trial.verdict is not None
        self.left.prefer(trial.question.source)
        self.right.prefer(trial.question.written)
        return self.finding(trial.verdict.kind, (reason or _why(trial)) + using(trial))


def _without_indices(formula: Formula) -> Formula:
    """`J(z_t)` is a function of z, and not of t."""
    return formula.base if isinstance(formula, t.Index) else formula.map(_without_indices)


def _is_parameter(name: Name) -> bool:
    return name.text in ("p", "w") or (len(letter(name)) > 1 and letter(name).islower())


def _why(trial: Trial) -> str:
    assert isinstance(trial.claim, Comparison)
    sign, varying = trial.claim.sign, ", ".join(wording.spoken(name) for name in trial.claim.varying)
    if sign == "=":
        return f"the sides differ by a term free of {varying}" if varying else "the two sides are equal"
    reasons = {"propto": f"the sides are proportional in {varying}", "approx": "it holds to the digits shown"}
    return reasons.get(sign, "it holds wherever it was tried")


def using(trial: Trial) -> str:
    """The definitions and conventions that a trial rests on, as the end of a sentence."""
    meanings = trial.unfolding.meanings
    numbers = sorted({meaning.source.member.number for meaning in meanings if meaning.source})
    used = [f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"] if numbers else []
    used += dict.fromkeys(meaning.basis for meaning in meanings if meaning.basis)
    return ", using " + " and ".join(used) if used else ""
