"""From the cheapest explanation of a step to its verdict, and the reason."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...formula import tree as t
from ...formula.context import Context, Variable
from ...formula.tree import Formula, Name
from ...judge import judge
from ...judge.claims import Comparison
from ...judge.proof import proves
from .. import names
from ..costs import MARGIN, TABLE
from ..meaning.definitions import is_head
from ..meaning.page import ZERO, differentiated, is_recurrent
from ..names import contains, is_numeric, size
from ..reading import cues
from ..report import Finding
from ..wording import spoken
from ..worlds.cast import is_density
from . import blame, doubts
from .questions import questions
from .search import Search
from .step import Step
from .trial import Trial

_IMPOSED = ("def", "!", "triangle", "delta", "set")  # written over the sign
MAX_PROOF = 250  # nodes


def decide(step: Step) -> Finding:
    if settled := _unasked(step):
        return settled
    if not (asked := list(questions(step))):
        return (
            step.finding("given", "a distribution, assumed or stated")
            if step.sign == "sim"
            else step.finding("unchecked", "it is not said what the constant is free of")
        )
    search, doubted = Search(step, asked), None
    found = iter(search)
    for explanation in found:
        if not explanation.slip:
            held = _held(step, explanation.trial)
            return doubted or held if not held.holds and doubted else held
        price, row = doubts.doubt(step, explanation.trial)
        if explanation.cost < price:
            if wrong := blame.refuted(step, explanation, search):
                return wrong
        elif explanation.cost < price + MARGIN and not doubted and row not in ("named", "imposed", "denied"):
            doubted = blame.suspected(step, explanation, TABLE[row].wording)
    return doubted or _undecided(step, search)


def _unasked(step: Step) -> Finding | None:
    """The steps that claim nothing, and those whose claim we cannot state."""
    left, right, line = step.left.formula, step.right.formula, step.line
    if step.right.side.passage.switched_off:
        return step.finding("unchecked", "checking is switched off here")
    if step.sign in (":=", "in", "!=") or step.right.note.lower() in _IMPOSED:
        return step.finding("given", "a definition or a condition")
    if line.statement.hypothesis:
        return step.finding("given", "a hypothesis")
    if line.statement.aside and step.place == 1 and (left is None or is_head(left) or isinstance(left, t.Listing)):
        return step.finding("given", "a condition or a definition")
    if left is None or right is None:
        is_named = step.place == 1 and step.sign == "=" and _is_new(step, left)
        if is_named or step.sign == "sim":
            return step.finding("given", "a definition" if is_named else "a distribution, assumed or stated")
        return step.finding("unchecked", f"a side could not be read: {step.left.problem or step.right.problem}")
    if step.sign == "other":
        is_condition = names.name_of(left) is not None and size(right) < 3
        return (
            step.finding("given", "a condition")
            if is_condition
            else step.finding("unchecked", "this sign is not one that is checked")
        )
    if any(isinstance(side, t.Listing) and (not side.brackets or t.DOTS in side.items) for side in (left, right)):
        return step.finding("given", "a list of values")
    if t.DOTS in (left, right):
        return step.finding("unchecked", "dots stand for steps that are not written")
    if step.sign == "approx" and not is_numeric(right):
        return step.finding("unchecked", "an approximation whose accuracy is not stated")
    if _may_be_complex(t.Listing((left, right))) and not (step.place == 1 and _is_new(step, left)):
        return step.finding("unchecked", "it may be about complex numbers")
    sides = [side for side in (left, right) if not is_numeric(side) or side == t.PI]
    if step.sign[0] in "<>" and sides and (step.place == 1 or len(line.members) == 3 and step.left.sign != "="):
        if all(
            isinstance(side, Name | t.Index | t.Constant | t.Listing) or is_head(side) and size(side) < 4
            for side in sides
        ):
            return step.finding("given", "a range")
        if cues.supposes(step.said) or line.statement.aside:
            return step.finding("given", "a condition")
    return None


def _may_be_complex(formula: Formula) -> bool:
    """Whether an i or a j that is no index stands as a factor."""
    nodes = list(formula.walk())
    indices = t.free_names(t.Listing(tuple(index for n in nodes if isinstance(n, t.Index) for index in n.indices)))
    factors = {factor for node in nodes if isinstance(node, t.Mul) for factor in node.factors}
    return any(Name(unit) in factors for unit in {"i", "j"} & t.free_names(formula) - indices)


def _is_new(step: Step, side: Formula | None) -> bool:
    """Whether it is a symbol, or a function, that has had no formula so far."""
    named = side.children()[0] if isinstance(side, t.Call | t.Pow | t.Neg) and is_head(side) else side
    return isinstance(named, Name | t.Index | t.Apply) and is_head(side) and not step.scope.stated(named)


def _held(step: Step, trial: Trial) -> Finding:
    question, premise = trial.question, trial.question.premise
    for kind in ("custom", "assumption"):
        if unsaid := [change for change in trial.changes if change.row.kind == kind]:
            said = " and ".join(
                change.row.wording.format(change.subject and spoken(change.subject)) for change in unsaid
            )
            if kind == "custom":
                return step.finding("unchecked", said)
            price, row = doubts.doubt(step, trial)
            if row in ("named", "imposed", "denied"):
                return step.finding("given", "an assumption, or an equation being imposed")
            return replace(step.finding("unchecked", f"it fails as written, and holds only if {said}"), suspect=True)
    if premise:
        step.page.solved.add(step.line)
        if premise.tacit and not question.unknown:
            return step.finding("given", f"the derivative on line {premise.line.members[-1].number} is set to zero")
    elif step.place == 1 and step.line.statement.implied and trial.unfolding.chosen:
        step.page.solved.add(step.line)
    if trial.sense == "either" and question.sense == "=" and not names.contains(question.right, t.Apply):
        return step.finding("unchecked", "it holds up to the constant, which the page had left open")
    exactly = _exactly(trial)
    if exactly is False:
        return step.finding("unchecked", "the sides agree only to the first ten digits")
    step.left.prefer(question.left)
    step.right.prefer(question.right)
    return step.finding("proved" if exactly else "sampled", _why(trial) + blame.using(trial))


def _exactly(trial: Trial) -> bool | None:
    """Whether the judge's exact algebra shows it; False if that refutes numbers which agree on the machine."""
    cast, (left, right) = trial.cast, trial.posed(*trial.sides)
    signs = {"=": "=", "digits": "=", "solves": "=", "primitive": "=", "factor": "propto", "term": "=", "either": "="}
    if left == right:
        return True
    if (
        trial.sense not in signs
        or trial.supposed
        and "worked" not in cast.supposed
        or cast.equations
        or cast.has_arrays
    ):
        return None
    if cast.follows or cast.kinds & {t.Moment, t.Listing, t.Optimum} or size(left) + size(right) > MAX_PROOF:
        return None
    if is_numeric(left + right) and not cast.kinds & {t.Integral, t.Limit, t.Fold} and "base" not in cast.supposed:
        verdict = judge(Comparison(left, "=", right), Context())
        return verdict.kind == "proved" or (False if verdict.kind == "wrong" and trial.sense == "=" else None)
    arities = {n.base.text: len(n.indices) for n in cast.nodes if isinstance(n, t.Index) and isinstance(n.base, Name)}
    variables = {
        text: Variable(Name(text), cast.range(text, arity := arities.get(text, 0)), length=(None,) * arity)
        for text in cast.ranks
    }
    right = right + t.CONST if trial.sense in ("term", "either") else right
    varying = tuple(map(Name, trial.varying)) if trial.sense in ("factor", "term", "either") else ()
    return proves(Comparison(left, signs[trial.sense], right, varying), Context(variables)) or None


def _why(trial: Trial) -> str:
    varying, premise = ", ".join(spoken(Name(text)) for text in trial.varying), trial.question.premise
    if premise:
        verb = "satisfies" if trial.question.unknown else "follows from"
        return f"it {verb} {blame.source_of(trial)}"
    return {
        "=": "the two sides are equal",
        "digits": "it holds to the digits shown",
        "factor": f"the sides are proportional in {varying}",
        "term": f"the sides differ by a term free of {varying}",
        "either": f"the sides differ by a constant free of {varying}",
        "alike": f"the sides rise and fall together in {varying}",
        "primitive": "the right side has the integrand as its derivative",
    }.get(trial.sense, "it holds wherever it was tried, with the letters that have no range positive")


def _undecided(step: Step, search: Search) -> Finding:
    """`given` is earned by a new symbol, a stated assumption or an imposed equation."""
    left, right = step.lefts[0], step.right.readings[0]
    if reason := next(_earned(step, left, right), None):
        return step.finding("given", reason)
    if not search.is_complete or not search.nearest:
        return step.finding("unchecked", "there are too many ways to read it")
    nearest = search.nearest[-1]
    if lone := sorted(text for text in nearest.apart[0] | nearest.apart[1] if not set(text) & set("# ")):
        return step.finding(
            "unchecked", f"only one side depends on {spoken(Name(lone[0]))}, and the page does not link the two"
        )
    tried = [trial for trial in search.tried if trial.unfolding is nearest.unfolding]
    if obstacle := next((trial.obstacle for trial in tried[:2] if trial.outcome == "void"), ""):
        return step.finding("unchecked", obstacle)
    if step.sign[0] in "<>":
        return step.finding("unchecked", "it may lean on ranges or facts that are not written")
    return step.finding("unchecked", "the sides differ in general, but may agree under a condition given in words")


def _earned(step: Step, left: Formula, right: Formula) -> Iterator[str]:
    line, is_first = step.line, step.place == 1
    if step.sign == "sim":
        yield "a distribution, assumed or stated"
    if step.right.note:
        yield "it holds under the condition written over the sign"
    if ZERO in (left, right) and any(map(differentiated, line.formulas)):
        yield "the derivative is set to zero"
    if step.sign not in ("=", "propto"):
        return
    is_bare = isinstance(right, Name | t.Index) or isinstance(right, t.Pow) and is_head(right)
    is_chance = all(
        any(isinstance(node, t.Apply) and is_density(node) for node in side.walk()) for side in (left, right)
    )
    if is_chance and not is_bare and isinstance(left, t.Apply) and is_density(left):
        pass  # a rule of probability, and no definition
    elif (
        _is_new(step, left)
        and all(is_head(member.formula) for member in line.members[: step.place])
        or _is_new(step, right)
        and (is_bare or not (is_first or is_chance))
    ):
        yield "a definition"
    is_named = isinstance(left, Name | t.Index | t.Apply | t.Pow) and is_head(left)
    if (
        is_first
        and is_named
        and (is_numeric(right) or is_recurrent(left, right) or line.inline or cues.announces_another(step.said))
    ):
        yield "a value, or a new meaning"
    earlier = step.scope.stated(left) if is_first and is_named and not line.claimed else None
    if (
        earlier
        and earlier.source
        and earlier.source.line.section is not line.section
        and not cues.summarises(line.section.title)
    ):
        yield "a new meaning, in a new section"
    if is_first and (cues.supposes(step.said) or line.is_case):
        yield "an assumption, or an equation being imposed"
    is_solved = any(other.statement.implied for other in step.page.lines[line.position + 1 : line.position + 2])
    is_plain = not contains(left + right, t.Integral, t.Moment, t.Limit, t.Derivative)
    if (
        len(line.members) == 2
        and not line.statement.implied
        and (is_solved or is_plain and is_numeric(left) != is_numeric(right))
    ):
        yield "an equation being imposed"
