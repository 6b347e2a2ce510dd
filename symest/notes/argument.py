"""Follows a document's argument, and decides each step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..formula import tree as t
from ..formula.context import REALS, Variable
from ..formula.tree import Formula, Name
from ..judge.claims import Comparison
from . import cues, densities, names, probability, shapes, solving, wording
from .conviction import Case
from .definitions import Glossary, Scope, is_head
from .document import Line, Member, Section
from .grounding import Setting, Variant
from .inquiry import Answer, Question, Trial, inquire, integrands
from .names import CONSTANT, is_numeric, name_of, size
from .ranges import Ranges
from .report import Finding, Kind
from .slips import Slip
from .solving import Equation, Premises

_OPPOSITE = {"<": ">", "<=": ">", ">": "<", ">=": "<"}
_CONSTANTS = ("C", "c", "K", "Z", "k", "kappa")


class Argument:
    """What is known as the reading goes on."""

    def __init__(self, lines: list[Line], starting: Sequence[Variable] = ()) -> None:
        self.lines = lines
        self.glossary, self.ranges, self.premises = Glossary(lines), Ranges(lines, starting), Premises()
        self.evidence: dict[Section, shapes.Evidence] = {}
        self.constraints: list[Equation] = []
        self.faulty: set[Member] = set()
        known = shapes.starting(starting)
        for section in dict.fromkeys(line.section for line in lines):
            known = self.evidence[section] = shapes.gather(section, known)

    def conclude(self, line: Line, findings: Sequence[Finding]) -> None:
        """Keeps the line as an equation, unless it was an identity or a definition."""
        self.faulty |= {member for member, found in zip(line.members[1:], findings) if found.verdict == "wrong"}
        found = solving.equation(line) if findings and not line.statement.aside else None
        if found is None or line.claimed:
            return
        first, last = line.formulas[0], line.formulas[-1]
        is_definition = is_head(first) and not (
            found.by or last == solving.ZERO and not isinstance(first, Name | t.Index)
        )
        if found.by or (not is_definition and (not findings[0].holds or "equation" in findings[0].reason)):
            self.premises.add(found)
            if not any(finding.holds for finding in findings[:1]) and not is_head(last):
                self.constraints.append(found)


class Step:
    """The `place`-th sign of a line, with the two sides of it."""

    def __init__(self, argument: Argument, line: Line, place: int) -> None:
        self.argument, self.line, self.place = argument, line, place
        self.left, self.right = line.members[place - 1], line.members[place]
        self.sign = self.right.sign
        self.setting = Setting(line, argument.evidence[line.section], argument.ranges)
        self.case = Case(line, place, argument.lines, argument.constraints)

    def scope(self, trusting: bool = False, solving: bool = False) -> Scope:
        return Scope(self.argument.glossary, self.line, self.setting.evidence, trusting, solving)

    def finding(self, verdict: Kind, reason: str) -> Finding:
        side, passage = self.right.side, self.right.side.passage
        assert side.sign is not None
        end = max([side.sign.end, *(item.end for item in side.items)])
        sign = " ".join(passage.tex[side.sign.start : side.sign.end].split())
        written = " ".join(filter(None, [self.left.side.latex, sign, side.latex]))
        lines = passage.line_at(side.sign.start), passage.line_at(max(end - 1, 0))
        return Finding(*lines, verdict, written, reason, cell=passage.cell, file=passage.file)

    def decide(self) -> Finding:
        left, right = self.left.formula, self.right.formula
        if self.right.side.passage.switched_off:
            return self.finding("unchecked", "checking is switched off here")
        if self.sign in (":=", "in", "!=") or self.right.note.lower() in ("def", "!", "triangle", "delta", "set"):
            return self.finding("given", "a definition or a condition")
        if self.line.statement.aside and (left is None or is_head(left) or isinstance(left, t.Listing)):
            return self.finding("given", "a condition or a definition")
        if self.sign == "sim":
            return self.law()
        if left is None or right is None:
            return self.finding("unchecked", f"a side could not be read: {self.left.problem or self.right.problem}")
        if self.sign == "other":
            return self.finding("unchecked", "this sign is not one that is checked")
        if any(isinstance(side, t.Listing) and (not side.brackets or t.DOTS in side.items) for side in (left, right)):
            return self.finding("given", "a list of values")
        return self.inequality(left, right) if self.sign in _OPPOSITE else self.equality(left, right)

    def questions(self, left: Member, sign: str) -> list[Question]:
        """The usual readings of both sides, and then the other readings of one side at a time."""
        pairs = [(left.readings[0], other) for other in self.right.readings]
        pairs += [(other, self.right.readings[0]) for other in left.readings[1:]]
        pairs += list(zip(left.readings[1:3], self.right.readings[1:3]))
        return [Question(a, sign, b, self.varyings(a, b)) for a, b in pairs]

    def varyings(self, left: Formula, right: Formula) -> tuple[tuple[Name, ...], ...]:
        """What a constant may be free of: the arguments of the chain's head, or else any one letter."""
        calls = [n for side in self.line.formulas[:2] for n in side.walk() if isinstance(n, t.Apply) and is_head(n)]
        for call in calls[:1]:
            first, given = (_letters(t.Listing(part)) for part in (call.arguments, call.given))
            groups = [first, given] if not any(map(_is_parameter, first)) else [first]
            return tuple(option for group in groups for option in (group, *((name,) for name in group)))
        present = _letters(t.Listing((right, left)))
        parameters = [name for name in present if _is_parameter(name)]
        return tuple((name,) for name in (parameters or present)[:6])

    def inquire(self, questions: Sequence[Question], scope: Scope | None = None) -> Answer:
        return inquire(questions, scope or self.scope(), self.setting)

    def held(self, trial: Trial, reason: str = "") -> Finding:
        assert trial.verdict is not None
        self.left.prefer(trial.question.source)
        self.right.prefer(trial.question.written)
        claim = trial.claim
        if not reason and isinstance(claim, Comparison):
            constant = ", ".join(wording.spoken(name) for name in claim.varying)
            reason = {
                "propto": f"the sides are proportional in {constant}",
                "approx": "it holds to the digits shown",
            }.get(
                claim.sign,
                "it holds wherever it was tried"
                if claim.sign != "="
                else f"the sides differ by a term free of {constant}"
                if constant
                else "the two sides are equal",
            )
        return self.finding(trial.verdict.kind, reason + _using(trial))

    def equality(self, left: Formula, right: Formula) -> Finding:
        if self.sign != "approx" and probability.follows(left, self.sign, right):
            return self.finding("proved", "by the product and sum rules of probability")
        is_value = is_numeric(right) and isinstance(left, Name | t.Index) and self.place == 1
        questions = self.questions(self.left, self.sign)
        answer = Answer() if is_value and size(right) < 3 else self.identity(questions)
        if answer.held and self.is_informative(answer.held):
            return self.held(answer.held)
        followed = self.solved(left, right) if self.place == 1 and self.sign == "=" else None
        if followed:
            return followed
        if rescued := self.rescued(questions, answer):
            return rescued
        if not self.right.note and (slip := self.case.verdict(answer)):
            return self.refuted(slip)
        if answer.others and any(line.claimed for line in self.line.section.lines):
            if trusted := self.inquire(questions[:1], self.scope(trusting=True)).held:
                return self.held(trusted)
        return self.undecided(left, right, answer)

    def is_informative(self, trial: Trial) -> bool:
        """`θ̂ = θ` is not shown by taking the hat off."""
        return not (size(trial.left) < 3 and any(m.basis.startswith("a hat") for m in trial.unfolding.meanings))

    def identity(self, questions: list[Question]) -> Answer:
        """Two integrals are compared by their integrands first, which is quicker and shows a slip more plainly."""
        inner = list(filter(None, map(integrands, questions)))
        if not inner or integrands(questions[0]) is None:
            return self.inquire(questions)
        within = self.inquire(inner)
        whole = within if within.held else self.inquire(questions[:1])
        return whole if whole.held or whole.obstacle else within

    def rescued(self, questions: list[Question], answer: Answer) -> Finding | None:
        """The step as an author may have meant it, though not as it is written."""
        if not answer.others or answer.nearest[0].distance > 4:
            return None
        for question, reason in self.allowances(questions[0], answer.nearest[0]):
            if trial := self.inquire([question]).held:
                return self.held(trial, reason)
        return None

    def allowances(self, question: Question, nearest: Trial) -> Iterator[tuple[Question, str]]:
        left, right, members = question.source, question.written, self.line.members
        for k in range(self.place - 1, 0, -1):
            if members[k] in self.argument.faulty and (earlier := members[k - 1].formula):
                yield replace(question, source=earlier), "it agrees with the side before the slip"
                break
        if isinstance(left, t.Optimum) and isinstance(right, t.Optimum) and left.variables == right.variables:
            if left.operator.startswith("arg") and right.operator.startswith("arg") and left.variables:
                body = right.body if left.operator == right.operator else -right.body
                for objective in (left.body, t.call("log", left.body)):
                    same = Question(objective, "const", body, (_letters(t.Listing(left.variables)),))
                    yield same, "the objectives have the same optimum"
        if (
            self.sign == "="
            and nearest.claim
            and nearest.grounding.typing.kinds
            and isinstance(members[0].formula, t.Derivative)
        ):
            yield replace(question, written=t.Transpose(t.Group(right))), "the two sides are equal, up to layout"
        constants = {
            Name(text): CONSTANT for text in nearest.strange | nearest.lost if names.letter(Name(text)) in _CONSTANTS
        }
        if (
            constants
            and self.sign == "="
            and len(constants) <= 2
            and all(_is_outermost(name, left, right) for name in constants)
        ):
            loose = replace(question, source=t.substitute(left, constants), written=t.substitute(right, constants))
            yield loose, ""
        if is_numeric(nearest.left) and any(isinstance(n, t.Call) and n.function == "log" for n in left.walk()):
            yield from (
                (replace(question, source=_to_base(left, base)), f"with logarithms to base {base}") for base in (2, 10)
            )

    def drops_a_constant(self, question: Question, slip: Slip) -> Finding | None:
        """Authors leave a constant out of a likelihood, and a factor out of a derivative that is set to zero."""
        head = self.line.formulas[0]
        if slip.edit and slip.edit.kind not in ("drop", "factor") or question.sign != "=":
            return None
        signs = (
            ["const", "propto"] if names.is_likelihood(head) and not (slip.edit and slip.edit.kind == "factor") else []
        )
        by = solving.differentiated(head)
        if by and self.line.formulas[-1] == solving.ZERO and (name := name_of(by)):
            signs, question = ["propto"], replace(question, varyings=((name,),))
        for sign in signs:
            if self.inquire([replace(question, sign=sign, varyings=question.varyings[:1])]).held:
                return self.finding(
                    "unchecked", "the sides differ by a constant, which may have been left out on purpose"
                )
        return None

    def refuted(self, slip: Slip, reason: str = "") -> Finding:
        trial, question = slip.trial, slip.trial.question
        if excused := self.drops_a_constant(question, slip):
            return excused
        verdict = trial.refutation()
        if verdict.kind != "wrong":
            return self.finding("unchecked", verdict.reason or "the judge's trials disagree")
        sides = ("the left side", "the right side")
        stated = [m for m in trial.unfolding.meanings if m.source]
        where = f" from line {stated[0].source.member.number}" if stated and stated[0].source else ""
        if question.unknown:
            sides = ("that equation's left side", "its right side") if question.sign == "solves" else sides
        elif isinstance(trial.claim, Comparison) and trial.claim.varying:
            ratio = trial.claim.sign == "propto"
            reason = "the two sides are not proportional" if ratio else "the two sides differ by more than a constant"
            sides = ("their ratio" if ratio else "their difference", "")
        elif isinstance(question.source, t.Derivative) and is_head(question.source):
            reason = f"this is not the derivative of {wording.spoken(question.source.body)}{where}"
            sides = ("the derivative", "the right side")
        elif self.case.restates(trial) and where:
            reason = f"this differs from the formula for {wording.spoken(question.source)}{where}"
            sides = ("that formula", "this one")
        reason = reason or "the two sides are not equal" + _using(trial)
        found = wording.refutation(self.finding("wrong", reason), verdict, reason, *sides)
        if slip.edit and slip.in_source and not self.case.restates(trial):
            return replace(
                found, reason=f"{reason}; they would be with {wording.typeset(slip.edit.formula)} on the left"
            )
        return replace(found, suggestion=self.suggestion(slip))

    def suggestion(self, slip: Slip) -> str:
        if not slip.edit or slip.in_source:
            return ""
        mended, question = slip.edit.formula, slip.trial.question
        if question.sign == "solves" and isinstance(self.left.formula, t.Pow):
            mended = mended.arguments[0] if isinstance(mended, t.Call) and mended.function == "sqrt" else mended**2
        written = self.right.formula
        if (
            written is not None
            and question.written != written
            and not question.unknown
            and question.written in written.walk()
        ):
            mended = t.substitute(written, {question.written: mended})
        return wording.typeset(mended)

    def undecided(self, left: Formula, right: Formula, answer: Answer) -> Finding:
        nearest = answer.nearest[0] if answer.others else None
        if self.sign == "approx":
            return self.finding("unchecked", "an approximation whose accuracy is not stated")
        if self.right.note:
            return self.finding("given", "it holds under the condition written over the sign")
        if nearest is None or (is_head(left) and (self.place == 1 or nearest.left == left)) or is_head(right):
            return self.finding("given", "a definition, or a formula taken as known")
        if solving.ZERO in (left, right) or (self.place == 1 and not answer.obstacle and len(self.line.members) == 2):
            return self.finding("given", "an equation or an assumption: it does not hold for all values")
        if answer.obstacle:
            return self.finding("unchecked", answer.obstacle)
        apart = sorted(text for text in nearest.strange | nearest.lost if text.isascii() and "[" not in text)
        if nearest.distance:
            what = wording.spoken(Name(apart[0])) if apart and apart[0][0] != "#" else "something"
            return self.finding(
                "unchecked", f"only one side depends on {what}, and the page gives no formula that links them"
            )
        return self.finding("unchecked", "the sides differ in general, but may agree under a condition given in words")

    def solved(self, left: Formula, right: Formula) -> Finding | None:
        """The row against the equations before it."""
        unknown = solving.solved_for(left, right)
        if (unknown is None and is_head(left)) or self.line.claimed:
            return None
        premises = self.argument.premises.before(self.line, self.argument.lines, unknown)
        scope, suspect = self.scope(solving=True), None
        for premise in premises:
            for questions in self.ways_to_follow(premise, unknown, scope):
                answer = self.inquire(questions, scope)
                verb = "satisfies" if unknown else "follows from"
                if answer.held:
                    return self.held(answer.held, f"it {verb} the equation on line {premise.line.members[-1].number}")
                suspect = suspect or (premise, answer)
        if suspect and self.is_being_solved(suspect[0], premises, unknown) and (slip := self.case.verdict(suspect[1])):
            verb = "satisfy" if unknown else "follow from"
            return self.refuted(slip, f"this does not {verb} the equation on line {suspect[0].line.members[-1].number}")
        return None

    def ways_to_follow(self, premise: Equation, unknown: Formula | None, scope: Scope) -> Iterator[list[Question]]:
        if unknown:
            yield [solving.solves(premise.relation, unknown, value) for value in self.right.readings[:3]]
            return
        sides = [names.without_hats(member.readings[0]) for member in (self.left, self.right)]
        row = t.Relation(tuple(sides), ("=",))
        for name in solving.unknowns(premise, self.line):
            if not isinstance(name, Name) or not solving.mentions(row, name):
                continue
            is_array = self.setting.evidence.kinds.get(name.text, "scalar") != "scalar"
            if not is_array:
                yield [Question(premise.relation, "follows", row, unknown=name)]
            for solved, value in solving.solution_ahead(self.line, name):
                if self.inquire([solving.solves(premise.relation, solved, value)], scope).held:
                    yield [solving.solves(row, solved, value)]

    def is_being_solved(self, premise: Equation, premises: list[Equation], unknown: Formula | None) -> bool:
        """Whether the row is meant to follow from the premise, and is not a second equation or another estimate."""
        since = self.case.prose_since(premise.line)
        if cues.contrasts(since[-300:]) and premise.line.statement.passage is not self.line.statement.passage:
            if not cues.summarises(self.line.section.title):
                return False
        is_stationary = any(
            other.by
            for other in self.argument.premises.equations[-12:]
            if other.line.section.topic == self.line.section.topic
        )
        if unknown is None:
            by = {
                other.by
                for other in self.argument.premises.equations
                if other.by and other.line.statement.passage is premise.line.statement.passage
            }
            return (
                (self.line.statement.implied or is_stationary)
                and len(by) <= 1
                and self.line.statement not in premise.line.statement.conditions
            )
        name = name_of(self.line.formulas[0])
        is_next = premise.line.position >= self.line.position - 2
        return (
            self.line.statement.implied
            or (name is not None and names.is_estimate(name))
            or is_next
            and is_stationary
            or bool(premise.by)
        )

    def inequality(self, left: Formula, right: Formula) -> Finding:
        sides = [side for side in (left, right) if not is_numeric(side)]
        is_bound = self.place == 1 or len(self.line.members) == 3 and self.left.sign != "="
        if (
            sides
            and all(isinstance(side, Name | t.Index) or is_head(side) and size(side) < 4 for side in sides)
            and is_bound
        ):
            return self.finding("given", "a range")
        if sides and is_bound and (cues.supposes(self.case.said) or self.line.statement.aside):
            return self.finding("given", "a condition")
        questions = self.questions(self.left, self.sign)[:1]
        answer = self.inquire(questions)
        if answer.held:
            return self.held(answer.held)
        opposite = self.inquire([replace(questions[0], sign=_OPPOSITE[self.sign])]).held
        if (
            opposite
            and not opposite.unfolding.meanings[1:4] + [m for m in opposite.unfolding.meanings if m.is_value]
            and not cues.denies(self.line.sentence)
        ):
            if (
                opposite.ask(opposite.left, opposite.right, Variant(default=REALS))[1].holds
                and not opposite.grounding.has_unknowns
            ):
                trial = Trial(questions[0], opposite.unfolding, self.setting)
                if trial.is_refuted:
                    return self.refuted(Slip(trial), "the inequality goes the other way")
        return self.finding(
            "unchecked",
            answer.obstacle or "it does not hold for all values, and may lean on ranges that are not written",
        )

    def law(self) -> Finding:
        """Two laws for one variable must have the same arguments."""
        right, earlier = self.right.formula, self.left.formula
        if self.place == 1:
            laws = [
                law
                for line, variate, law in self.argument.glossary.laws
                if variate == earlier and not line.claimed and line.section.topic == self.line.section.topic
            ]
            earlier = laws[-1] if laws and self.line.claimed else None
        if not (isinstance(right, t.Apply) and isinstance(earlier, t.Apply) and densities.family(right)) or (
            (right.function, len(right.arguments)) != (earlier.function, len(earlier.arguments))
        ):
            return self.finding("given", "a distribution, assumed or stated")
        found = self.finding("proved", "the two distributions have the same arguments")
        for source, written in zip(earlier.arguments, right.arguments):
            answer = self.inquire([Question(source, "=", written)])
            if not answer.held:
                slip = (
                    replace(self.case, place=max(self.place, 2), line=self.line).verdict(answer)
                    if self.place > 1 or self.line.claimed
                    else None
                )
                return (
                    self.refuted(slip)
                    if slip
                    else self.finding("unchecked", "the arguments of the two distributions were not shown to agree")
                )
            if answer.held.verdict and answer.held.verdict.kind == "sampled":
                found = replace(found, verdict="sampled")
        return found


def _letters(formula: Formula) -> tuple[Name, ...]:
    free = t.free_names(formula)
    return tuple(dict.fromkeys(n for n in formula.walk() if isinstance(n, Name) and n.text in free and n != CONSTANT))


def _is_parameter(name: Name) -> bool:
    return name.text in ("p", "w") or (len(names.letter(name)) > 1 and names.letter(name).islower())


def _is_outermost(name: Name, *sides: Formula) -> bool:
    """Whether the name is only ever a whole term or a whole factor, as a constant of proportionality is."""
    for side in sides:
        parts = [side, *(side.children() if isinstance(side, t.Add | t.Mul | t.Div) else ())]
        parts += [part.denominator for part in parts if isinstance(part, t.Div) and part.numerator == t.number(1)]
        if sum(node == name for node in side.walk()) > min(1, sum(part == name for part in parts)):
            return False
    return True


def _to_base(formula: Formula, base: int) -> Formula:
    changed = formula.map(lambda child: _to_base(child, base))
    return (
        replace(changed, function=f"log{base}")
        if isinstance(changed, t.Call) and changed.function == "log"
        else changed
    )


def _using(trial: Trial) -> str:
    meanings = trial.unfolding.meanings
    numbers = sorted({meaning.source.member.number for meaning in meanings if meaning.source})
    used = [f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"] if numbers else []
    used += dict.fromkeys(meaning.basis for meaning in meanings if meaning.basis)
    return ", using " + " and ".join(used) if used else ""
