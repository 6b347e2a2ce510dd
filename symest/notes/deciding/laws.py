"""`x ~ …`, held against another law for the same variable, or against a formula for its density."""

from __future__ import annotations

from dataclasses import replace

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import wording
from ..meaning import densities
from ..names import name_of
from ..report import Finding
from .conviction import convict
from .refutation import refuted
from .step import Step
from .trial import Question


def decide(step: Step) -> Finding:
    left, right = step.left.formula, step.right.formula
    found = None
    if isinstance(right, t.Apply):
        earlier = left if step.place > 1 else _law_proved(step)
        if isinstance(earlier, t.Apply) and (earlier.function, len(earlier.arguments)) == _signature(right):
            found = _by_arguments(step, earlier, right)
        elif isinstance(left, t.Apply) and left.given and step.place == 1 and densities.family(right):
            found = _by_kernel(step, left, right)
    return found or step.finding("given", "a distribution, assumed or stated")


def _signature(law: t.Apply) -> tuple[Formula, int]:
    return law.function, len(law.arguments)


def _law_proved(step: Step) -> Formula | None:
    """For a theorem, the last law that its proof gives the same variable."""
    lines = (line for line in reversed(step.line.section.fellows if step.line.claimed else []) if not line.claimed)
    for line in lines:
        if line.members[0].formula == step.left.formula and line.members[-1].sign == "sim":
            return None if line.members[-1] in step.argument.tainted else line.members[-1].formula
    return None


def _by_arguments(step: Step, earlier: t.Apply, law: t.Apply) -> Finding:
    found = step.finding("proved", "the two distributions have the same arguments")
    for source, written in zip(earlier.arguments, law.arguments):
        answer = step.inquire([Question(source, "=", written)])
        if not answer.held:
            if slip := convict(step, answer):
                return refuted(step, slip, "the two distributions have different arguments")
            return step.finding("unchecked", "the arguments of the two distributions were not shown to agree")
        if answer.held.verdict and answer.held.verdict.kind == "sampled":
            found = replace(found, verdict="sampled")
    return found


def _by_kernel(step: Step, density: t.Apply, law: t.Apply) -> Finding | None:
    """`θ | y ~ Beta(…)` after `p(θ | y) ∝ …`."""
    variate = density.arguments[0]
    stated = [meaning.source for meaning in step.scope().meanings(density) if meaning.source]
    if len(density.arguments) > 1 or not isinstance(name := name_of(variate), Name) or not stated:
        return None
    named = t.Apply(law.function, (variate,), law.arguments + law.given)
    answer = step.inquire([Question(density, "propto", named, ((name,),))])
    if answer.held:
        return step.held(answer.held, "its density is proportional to the formula")
    if slip := convict(step, answer):
        return refuted(
            step,
            slip,
            f"its density is not proportional to {wording.spoken(density)} from line {stated[0].member.number}",
        )
    return None
