"""When a step that fails is to be called wrong.

Many true lines are not identities, and many identities lean on something that only the prose says. So a refuted step is
wrong only if a small edit mends it, or if nothing could be hidden in it: both sides depend on the same things, and
the page puts no constraint on them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..formula import tree as t
from ..formula.tree import Formula, Name
from . import cues, names, slips
from .definitions import Meaning, is_head
from .densities import family
from .document import Line
from .grounding import Variant
from .inquiry import Answer, Trial
from .names import is_numeric, letter, size
from .slips import Slip
from .solving import Equation
from .unfolding import atoms

_WEIGHTS = ("p", "q", "pi", "theta", "w", "phi", "gamma", "r", "alpha", "lambda", "mu", "omega", "f", "a", "c")


@dataclass
class Case:
    """A step under suspicion: the `place`-th sign of `line`."""

    line: Line
    place: int
    lines: Sequence[Line]
    constraints: Sequence[Equation]

    @property
    def said(self) -> str:
        return f"{self.line.sentence} {self.line.members[self.place].side.remark}"

    def prose_since(self, other: Line) -> str:
        between = self.lines[other.position + 1 : self.line.position + 1]
        return " ".join(f"{line.prose} {line.statement.lead}" for line in between)

    @property
    def topic_prose(self) -> str:
        return " ".join(line.prose for line in self.lines if line.section.topic == self.line.section.topic)

    def verdict(self, answer: Answer) -> Slip | None:
        """The slip, if the step deserves to be called wrong."""
        if not answer.others or answer.obstacle or cues.denies(self.line.sentence) and self.place == 1:
            return None
        trial = answer.nearest[0]
        question = trial.question
        if question.sign[0] in "<>" or trial.distance > 3 or not self.is_meant_as_identity(trial):
            return None
        if any(map(self.is_excused, answer.nearest[:2])):
            return None
        if is_numeric(question.source) and is_numeric(question.written) and question.sign in ("=", "approx"):
            return (slips.find(answer, self.admits, False) or Slip(trial)) if trial.is_refuted else None
        source_too = question.sign in ("=", "propto") and not isinstance(question.source, t.Derivative)
        found = slips.find(answer, self.admits, source_too)
        return found or next((Slip(trial) for trial in answer.nearest if self.hides_nothing(trial)), None)

    def is_meant_as_identity(self, trial: Trial) -> bool:
        source, written = trial.question.source, trial.question.written
        if trial.question.unknown:
            return True
        if is_numeric(source) and is_numeric(written):
            return size(source) + size(written) > 3
        if trial.question.sign == "approx" and not is_numeric(trial.left):
            return False
        if written == t.number(0) or source == t.number(0) or (isinstance(written, Name) and self.place == 1):
            return False
        if self.place > 1 or is_head(source) or _is_operation(source):
            return True
        is_long = len(self.line.members) > 2 or min(size(source), size(written)) >= 6
        return is_long and not cues.supposes(self.said) and not self.line.statement.implied

    def is_excused(self, trial: Trial) -> bool:
        """Whether it would hold for binary data or for weights that sum to 1, which may be what is meant."""
        if not trial.is_refuted or trial.distance > 1:
            return False
        sequences = [Name(text) for text, arity in trial.grounding.units if arity == 1]
        variants = [Variant(simplex=True)] if any(letter(name) in _WEIGHTS for name in sequences) else []
        if sequences and cues.mentions_binary_data(self.topic_prose):
            variants.append(Variant(binary=True))
        return any(trial.ask(trial.left, trial.right, variant)[1].holds for variant in variants)

    def admits(self, slip: Slip) -> bool:
        """Whether an edit would show a slip, rather than some reason that the page gives in words."""
        assert slip.edit is not None
        trial, kind = slip.trial, slip.edit.kind
        if not self.rests_on_firm_ground(trial) or (
            is_head(trial.question.written) and kind == "symbol" and size(trial.question.written) < 3
        ):
            return False
        if kind == "drop" and (self.is_constrained(trial) or cues.is_loose(self.said)):
            return False
        if kind in ("drop", "order", "symbol") and any(isinstance(node, t.Moment) for node in trial.left.walk()):
            return False
        if (
            slip.in_source
            and self.restates(trial)
            and not self.line.claimed
            and (kind == "drop" or not trial.unfolding.chosen[trial.question.source].source)
        ):
            return False
        if not slip.removed:
            return True
        if slip.in_source:
            return self.line.claimed and self.restates(trial)
        return kind == "symbol" and all(self.is_stray(name, trial) for name in slip.removed)

    def is_stray(self, text: str, trial: Trial) -> bool:
        """Whether a letter that the step brings in has no meaning on the page that could account for it."""
        if (
            letter(Name(text)) in {letter(Name(other)) for other in atoms(trial.left)}
            or not letter(Name(text)).isalpha()
        ):
            return False
        topic = [line for line in self.lines if line.section.topic == self.line.section.topic and line is not self.line]
        using = [line for line in topic if any(text in atoms(formula) for formula in line.formulas)]
        if any(line.inline or line.formulas[0] == Name(text) for line in using):
            return False
        return not trial.lost or (not using and any(m.basis.endswith("density") for m in trial.unfolding.meanings))

    def restates(self, trial: Trial) -> bool:
        """Whether the step gives a second formula for something that has one."""
        source = trial.question.source
        return is_head(source) and source in trial.unfolding.chosen and not trial.question.unknown

    def rests_on_firm_ground(self, trial: Trial) -> bool:
        """Whether the definitions used can be taken to be still in force."""
        for term, meaning in trial.unfolding.chosen.items():
            if meaning.doubtful:
                return False
            other = meaning.source.line if meaning.source else self.line
            if other.section.topic != self.line.section.topic:
                return False
            if meaning.is_value and (
                cues.contrasts(self.prose_since(other)) or (self.place == 1 and term == trial.question.source)
            ):
                return False
        source = trial.question.source
        if (
            is_head(source)
            and not trial.question.unknown
            and not is_numeric(source)
            and trial.left == source
            and not isinstance(source, t.Moment)
        ):
            return False
        return not self.restates(trial) or self.may_not_redefine(trial, trial.unfolding.chosen[source])

    def may_not_redefine(self, trial: Trial, meaning: Meaning) -> bool:
        if meaning.source is None or self.line.claimed:
            return True
        line, other = self.line, meaning.source.line
        if self.place > 1 and not isinstance(trial.question.source, Name | t.Index | t.Pow):
            return True
        if other.section is not line.section and not cues.summarises(line.section.title):
            return isinstance(trial.question.source, t.Derivative)
        between = self.lines[other.position + 1 : line.position + 1]
        is_cased = any(_has_condition(one) for one in (line, other)) or line.statement in other.statement.conditions
        has_new_law = any(sign == "sim" for one in between for _, sign, _ in one.links())
        name = names.name_of(trial.question.source)
        is_update = (
            name is not None
            and not isinstance(trial.question.source, t.Apply)
            and name.text in atoms(trial.question.written)
        )
        is_short = min(size(trial.question.written), size(meaning.body)) < (
            3 if name and names.is_estimate(name) else 6
        )
        return not (is_cased or has_new_law or is_update or is_short or cues.contrasts(self.prose_since(other)[-400:]))

    def is_constrained(self, trial: Trial) -> bool:
        """Whether an equation on the page, or its words, may tie together what the step depends on."""
        involved = {names.estimated(Name(text)).text for text in atoms(trial.left) | atoms(trial.right)}
        involved |= atoms(trial.question.source) | atoms(trial.question.written)
        near = (c for c in self.constraints if c.line.section.topic == self.line.section.topic and not c.tacit)
        if not trial.question.unknown and any(
            atoms(c.relation) and atoms(c.relation) <= involved and c.line is not self.line and not c.by for c in near
        ):
            return True
        return bool(trial.grounding.typing.kinds) and cues.mentions_structure(self.topic_prose)

    def hides_nothing(self, trial: Trial) -> bool:
        source, written = trial.question.source, trial.question.written
        if trial.distance or not trial.is_refuted or not self.rests_on_firm_ground(trial) or self.line.inline:
            return False
        if trial.question.unknown or self.restates(trial) or is_numeric(written) and not is_numeric(trial.left):
            return False
        if self.place == 1 and not (_is_operation(source) or isinstance(source, t.Derivative)):
            return False
        stated = [m for m in trial.unfolding.meanings if m.source]
        if any(m.is_value or (m.source and m.source.line.section is not self.line.section) for m in stated):
            return False
        has_hats = any(names.is_estimate(Name(text)) for text in atoms(trial.left) | atoms(trial.right))
        has_guesses = any(text.startswith("#") for text in atoms(trial.left))
        is_qualified = cues.is_loose(self.said) or _has_condition(self.line) or cues.equates(self.said)
        return not (
            has_hats or has_guesses or is_qualified or trial.grounding.has_unknowns or self.is_constrained(trial)
        )


def _is_operation(formula: Formula) -> bool:
    """Whether it asks to be worked out, as an integral or a named density does, so that an equals sign gives its value."""
    return isinstance(formula, t.Integral | t.Derivative | t.Between | t.Limit) or family(formula) is not None


def _has_condition(line: Line) -> bool:
    said = " ".join(member.side.remark for member in line.members) + line.statement.lead
    return any(word in said.split() for word in ("if", "when", "otherwise", "under")) or any(
        isinstance(other.sides[-1].items[0].kind if other.sides[-1].items else None, str)
        and len(other.sides) == 2
        and other.sides[1].sign is not None
        and other.sides[1].sign.text == "="
        and len(other.sides[1].items) == 1
        and other.sides[1].items[0].kind == "number"
        for other in line.statement.conditions
    )
