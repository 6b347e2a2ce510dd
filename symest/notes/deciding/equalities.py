"""`=`, `∝` and `≈`: an identity, a row of a solution, a slip, or something given."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...judge.claims import Comparison
from .. import names, wording
from ..meaning import probability
from ..meaning.definitions import HAT, is_head
from ..names import CONSTANT, contains, is_numeric, size
from ..report import Finding
from . import bayes, rows
from .conviction import convict
from .equations import ZERO, differentiated, is_recurrent
from .inquiry import Answer
from .integrands import integrands
from .refutation import refuted
from .step import Step
from .trial import Question, Trial
from .unmistakable import is_lenient

_CONSTANTS = ("C", "c", "Z")


def decide(step: Step, left: Formula, right: Formula) -> Finding:
    if step.sign != "approx" and probability.follows(left, step.sign, right):
        return step.finding("proved", "by the product and sum rules of probability")
    if misquoted := bayes.misquoted(step, left, right):
        return misquoted
    if step.sign == "approx" and not is_numeric(right):
        return step.finding("unchecked", "an approximation whose accuracy is not stated")
    questions, reason = _as_meant(step.questions())
    is_value = (
        is_numeric(right)
        and size(right) < 3
        and isinstance(left, Name | t.Index)
        and not names.is_estimate(names.name_of(left) or CONSTANT)
    )
    is_stated = step.place == 1 and (is_value or is_recurrent(left, right))
    answer = Answer() if is_stated else _identity(step, questions)
    if answer.held and _is_informative(answer.held):
        if step.place == 1 and rows.is_rearranged(answer.held):
            step.argument.solved.add(step.line)
        return _read_strictly(step, answer.held) or step.held(answer.held, reason)
    if step.place == 1 and step.sign == "=" and (followed := rows.decide(step, left, right)):
        return followed
    if answer.others and answer.nearest[0].distance <= 4 and not _is_undefined(answer.nearest[0]):
        for question, reason in _allowances(step, questions[0], answer.nearest[0]):
            if trial := step.inquire([question]).held:
                return step.held(trial, reason)
    if not step.right.note and (slip := convict(step, answer)):
        return refuted(step, slip)
    if answer.others and contains(left, t.Moment) and step.place > 1 and (found := _if_centred(step, questions[0])):
        return found
    if answer.others and step.line.section.fellows[0].claimed and not step.line.claimed:
        trial = step.inquire(questions[:1], step.scope(trusting=True)).held
        if trial and _is_informative(trial):
            return step.held(trial)
    return _undecided(step, left, right, answer)


def _read_strictly(step: Step, held: Trial) -> Finding | None:
    """A slip may hide in a term that vanishes at the estimate, or in what was taken for a constant."""
    question, lenient = held.question, partial(is_lenient, step, held.question)
    eased = [term for term, meaning in held.unfolding.chosen.items() if lenient(term, meaning)]
    varying = held.claim.varying if isinstance(held.claim, Comparison) else ()
    is_partly = any(0 < len(varying) < len(arguments) for arguments in question.varyings[:1])
    if step.right.note or not (eased or is_partly):
        return None
    answer = step.inquire([replace(question, varyings=question.varyings[:1])], step.scope_without(lenient))
    slip = convict(step, answer, is_excusable=True)
    finding = refuted(step, slip) if slip else None
    if finding and finding.verdict == "wrong":
        return finding
    if varying and not answer.held and any(term in option for term in eased for option in question.varyings[:1]):
        return step.finding("unchecked", "it was seen to hold only at the estimate")
    return None


def _if_centred(step: Step, question: Question) -> Finding | None:
    """The cross terms of independent noises are dropped without a word."""
    answer = step.inquire([replace(question, centred=True)])
    if answer.held:
        return step.finding("given", "it holds if the random terms are independent, with mean zero")
    slip = None if step.right.note else convict(step, answer)
    if slip and slip.kind == "sign":
        return refuted(step, slip, "the two sides are not equal, even if the random terms are independent and centred")
    return None


def _as_meant(questions: list[Question]) -> tuple[list[Question], str]:
    """Two maximisers are compared by their objectives, and an indefinite integral by its derivative."""
    left, right = questions[0].source, questions[0].written
    if isinstance(left, t.Optimum) and isinstance(right, t.Optimum) and (found := list(_objectives(left, right))):
        return found, "the objectives have the same optimum"
    is_indefinite = isinstance(left, t.Integral) and left.low is None and left.variable.text in t.free_names(right)
    if isinstance(left, t.Integral) and is_indefinite and not contains(left.body + right, t.Apply, t.Integral):
        constants = {Name(text): CONSTANT for text in ("C", "c") if text not in t.free_names(left)}
        primitives = [
            Question(left.body, "primitive", t.substitute(q.written, constants), unknown=left.variable)
            for q in questions
        ]
        return primitives, "the right side has the integrand as its derivative"
    return questions, ""


def _objectives(left: t.Optimum, right: t.Optimum) -> Iterator[Question]:
    sought = names.letters(t.Listing(left.variables[:1]))
    if left.variables == right.variables and sought and left.operator[:3] == right.operator[:3] == "arg":
        ours, theirs = (side.body if side.operator == "argmax" else t.Neg(side.body) for side in (left, right))
        sources = [ours, t.call("log", ours)][: 1 + (left.operator == "argmax")]
        is_logged = isinstance(left.body, t.Apply | t.Mul | t.Call) or getattr(left.body, "operator", "") == "prod"
        is_logged &= not any(isinstance(node, t.Call) and node.function == "log" for node in left.body.walk())
        yield from (
            Question(source, "alike", theirs, unknown=sought[0]) for source in sources[:: -1 if is_logged else 1]
        )


def _is_informative(trial: Trial) -> bool:
    """`θ̂ = θ` is not shown by taking the hat off, nor a definition by its being the usual one."""
    own = trial.unfolding.chosen.get(trial.question.source)
    if own and own.source is None and isinstance(trial.question.source, Name) and own.doubtful:
        return False
    return not (size(trial.left) < 3 and any(meaning.basis == HAT for meaning in trial.unfolding.meanings))


def _identity(step: Step, questions: list[Question]) -> Answer:
    insides = [(question, integrands(question.source, question.written)) for question in questions]
    if insides[0][1] is None:
        return step.inquire(questions)
    within = step.inquire([replace(q, source=inside[0], written=inside[1]) for q, inside in insides if inside])
    whole = within if within.held else step.inquire(questions[:1])
    is_unmoved = whole.obstacle and any(
        names.letter(name) in ("u", "z", "t") for name in names.letters(questions[0].source)
    )
    return whole if whole.held or is_unmoved else within


def _allowances(step: Step, question: Question, nearest: Trial) -> Iterator[tuple[Question, str]]:
    """The step as an author may have meant it, though not as it is written."""
    left, right, members = question.source, question.written, step.line.members
    slips = [k for k in range(step.place) if members[k] in step.argument.faulty]
    for earlier in filter(None, (members[k - 1].formula for k in slips[-2:])):
        yield replace(question, source=earlier), "it agrees with the side before the slip"
    if question.sign == "propto" and any(isinstance(side, t.Add | t.Fold | t.Neg) for side in (left, right)):
        yield replace(question, sign="const"), ""
        for name, *_ in filter(None, question.varyings[:1]):
            yield Question(left, "alike", right, unknown=name), "the sides differ by a term and a positive factor"
    if question.sign != "=":
        return
    if (
        nearest.claim
        and nearest.grounding.typing.kinds
        and any(isinstance(side, t.Derivative) for side in step.line.formulas)
    ):
        yield replace(question, written=t.Transpose(t.Group(right))), "the two sides are equal, up to layout"
    apart = map(Name, sorted(nearest.strange | nearest.lost))
    constants = {name: CONSTANT for name in apart if names.letter(name) in _CONSTANTS}
    if 0 < len(constants) <= 2 and all(_is_outermost(name, left, right) for name in constants):
        yield replace(question, source=t.substitute(left, constants), written=t.substitute(right, constants)), ""
    if is_numeric(nearest.left) and _to_base(left, 2) != left:
        for base in (2, 10):
            changed = replace(question, source=_to_base(left, base), written=_to_base(right, base))
            yield changed, f"the two sides are equal with logarithms to base {base}"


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
    is_log = isinstance(changed, t.Call) and changed.function == "log"
    return t.call(f"log{base}", *changed.children()) if is_log else changed


def _undecided(step: Step, left: Formula, right: Formula, answer: Answer) -> Finding:
    nearest = answer.nearest[0] if answer.others else None
    if step.sign == "approx":
        return step.finding("unchecked", "an approximation whose accuracy is not stated")
    if step.right.note:
        return step.finding("given", "it holds under the condition written over the sign")
    if ZERO in (left, right) and any(map(differentiated, step.line.formulas)):
        return step.finding("given", "the derivative is set to zero")
    is_derived = isinstance(left, t.Derivative | t.Optimum) and nearest is not None and nearest.left != left
    is_named = (is_head(left) and step.place == 1) or (is_head(right) and not isinstance(right, t.Optimum))
    if nearest is None or (not is_derived and (is_named or is_head(left) and size(left) < 9 and nearest.left == left)):
        return step.finding("given", "a definition, or a formula taken as known")
    if not is_derived and (ZERO in (left, right) or (len(step.line.members) == 2 and not answer.obstacle)):
        return step.finding("given", "an equation or an assumption: it does not hold for all values")
    if (
        not is_derived
        and is_numeric(left) != is_numeric(right)
        and nearest.distance
        and not contains(left + right, t.Apply, t.Moment)
    ):
        return step.finding("given", "an equation, or a value taken as known")
    if answer.obstacle or not answer.exhausted:
        return step.finding("unchecked", answer.obstacle or "there are too many ways to read it")
    if nearest.distance:
        apart = sorted(text for text in nearest.strange | nearest.lost if text.isascii() and not set(text) & set("[#"))
        what = wording.spoken(Name(apart[0])) if apart else "a function that has no formula here"
        return step.finding("unchecked", f"only one side depends on {what}, and the page does not link the two")
    return step.finding("unchecked", "the sides differ in general, but may agree under a condition given in words")


def _is_undefined(trial: Trial) -> bool:
    """Whether the left side is a name that has had no formula so far."""
    source = trial.question.source
    return is_head(source) and trial.left == source and size(source) < 5
