"""Why a value that satisfies the equation before may still not be the answer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ...formula import tree as t
from ...formula.context import POSITIVE
from ...formula.tree import Name
from ...formula.values import Undefined
from .. import names
from ..costs import Change
from ..meaning.densities import NORMALS, family
from ..meaning.page import ZERO
from ..names import PLUS_MINUS, free, is_numeric, letter, name_of, parts, without_hats
from ..reading import cues
from ..report import Finding
from ..wording import spoken
from ..worlds.arithmetic import entries
from .step import Step
from .trial import Trial


def objections(step: Step, trial: Trial) -> Iterator[Finding]:
    if trial.sense[0] not in "<>" and _is_out_of_range(trial):
        is_certain = is_numeric(trial.sides[1])
        yield step.unchecked("it satisfies the equation before, but can lie outside the stated range", is_certain)
    if trial.sense == "solves" and trial.question.premise:
        yield from _other_extreme(step, trial)
        for other in _other_parameters(step, trial):
            yield step.unchecked(f"it is the estimate only if {spoken(other)} is known", suspect=True)
        if _has_other_solutions(trial):
            yield step.unchecked("it satisfies the equation before, but that may have other solutions too")


def _is_out_of_range(trial: Trial) -> bool:
    """A value that is, whatever its letters are; or what is linear in normal data, and so has no bound."""
    unknown, value, scope = trial.question.unknown or trial.question.left, trial.sides[1], trial.question.scope
    allowed = scope.range(names.estimated(unknown).text) if isinstance(unknown, Name) else None
    allowed = allowed or (POSITIVE if isinstance(unknown, Name) and letter(unknown) == "sigma" else None)
    if not allowed or not is_numeric(*allowed.formulas) or value == t.INFINITY:
        return False
    ends = [(sign, x) for sign, x in zip("<>", (allowed.low, allowed.high)) if x and t.INFINITY not in x.walk()]
    beyond = (trial.asking(left=value, sense=sign, right=x, premise=None) for sign, x in ends)
    is_found = is_numeric(value) or trial.sense == "solves"
    if is_found and any(one.supposing(Change("signed")).outcome == "holds" for one in beyond):
        return True
    normal = {x.text for x, law in scope.model if family(law.family) in NORMALS and not law.given}
    return bool(ends) and trial.sense == "solves" and names.degree(value, normal) == 1


def _other_parameters(step: Step, trial: Trial) -> Iterator[Name]:
    """Those that an estimate still has, though the words call both unknown."""
    premise, laws = trial.question.premise, [law.family for _, law in step.scope.model[:1]]
    if premise and premise.line is step.line and step.line.section.says("unknown"):
        yield from (x for x in names.letters(trial.question.right) if x in names.letters(*laws))


def _other_extreme(step: Step, trial: Trial) -> Iterator[Finding]:
    """By the second derivative, a point that the words call a maximum may be a minimum, or the reverse."""
    premise, unknown, says = trial.question.premise, trial.question.unknown, step.line.section.says
    if not (premise and unknown) or trial.cast.has_arrays:
        return
    conditions = (x for x in reversed(step.page.equations) if x.by and without_hats(x.by) == without_hats(unknown))
    if not (first := premise if premise.by else next(conditions, None)):
        return
    is_own, calls = first.line is step.line, parts(t.Apply, *first.line.formulas)  # the model's own score
    is_likely = is_own or any(names.is_probability(call) or names.is_likelihood(call) for call in calls)
    words = f"{step.page.words_since(premise.line, step.line)} {step.said} {spoken(unknown)} {step.line.after}"
    if (cues.mentions("maximum", words) or is_own) and not says("minimum"):
        sign, found = ">", "minimum"
    elif cues.mentions("minimum", words) and not (is_likely or says("maximum")):
        sign, found = "<", "maximum"
    else:
        return
    by = unknown if first is premise or not first.by else first.by
    curvature = t.chain(t.Derivative(first.relation.sides[0], (by,)), "=", 0)
    at, zero = trial.asking(unknown=by).posed(curvature, trial.question.right)
    if trial.asking(left=at, sense=sign, right=zero, premise=None, unknown=None).outcome == "holds":
        # Any other function may be lowest just where the thing that the words speak of is highest.
        yield step.unchecked(f"the derivative vanishes there, but the function has a {found}", suspect=is_likely)


def _has_other_solutions(trial: Trial) -> bool:
    """One equation does not fix a vector, nor each term of a sum, nor an angle, nor the sign of a root."""
    unknown, (equation, value) = trial.question.unknown, trial.sides
    if not (unknown and (name := name_of(unknown))):
        return False
    if trial.cast.has_arrays:
        return any(_is_underdetermined(trial, seed) for seed in range(3))
    is_summed = any(fold.variable in getattr(unknown, "indices", ()) for fold in parts(t.Fold, equation))
    is_angle = any(f.function in ("sin", "cos", "tan") and name.text in free(f) for f in parts(t.Call, equation))
    is_signed = unknown == name and letter(name) != "sigma" and not trial.question.scope.range(name.text)
    is_signed &= value != ZERO and PLUS_MINUS not in value.walk()
    return is_summed or is_angle or is_signed and trial.test(equation, -value) == "holds"


def _is_underdetermined(trial: Trial, seed: int) -> bool:
    with suppress(Undefined):
        if world := trial.world(seed):
            stated, sought = (len(entries(world.of(x))) for x in (trial.posed(*trial.sides)[0], trial.sides[1]))
            return stated < sought
    return False
