"""Which rows of the table of costs the layout and the prose of a step call for."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import NotComputed
from .. import names
from ..costs import cost
from ..meaning.conventions import HAT
from ..meaning.definitions import Meaning, is_head
from ..meaning.densities import family
from ..meaning.givens import GIVEN
from ..meaning.models import NAMED
from ..meaning.page import ZERO, Equation, is_recurrent
from ..meaning.unfolding import atoms
from ..names import contains, free, is_numeric, parts, size, without_hats
from ..reading import cues
from ..reading.document import Line
from ..worlds.cast import is_density
from .dependences import hides_a_slope
from .step import Step
from .trial import Trial

SHORT, LONG = 5, 24  # nodes in a side
_SPECIAL = "gamma", "beta", "binomial"


def is_worth_trying(trial: Trial) -> bool:
    """A letter with no formula equals nothing but itself; and θ̂ = θ is not shown by taking the hat off."""
    left, right = trial.sides
    if trial.question.premise:
        return True
    if (expansion := trial.question.expansion) and not all(x.text in free(left) for x, _ in expansion.near):
        return False  # a value has been put in for the function
    made_up = (call for call in parts(t.Apply, left, right) if not is_density(call) or contains(call, t.Relation))
    if trial.question.sense[0] in "<>" and (any(made_up) or contains(left + right, t.Optimum)):
        return False  # which side is larger for a made-up function or event says nothing
    if trial.question.sense[0] in "<>" and any(map(_is_a_bound, trial.sides)) and trial.cast.variates:
        return False  # as in H(X) ≤ log 3, where the worlds make up the number of outcomes
    bare_moments = [moment for moment in parts(t.Moment, left, right) if not moment.given]
    lengths = {fold.high for fold in parts(t.Fold, *bare_moments) if isinstance(fold.high, Name)}
    averaged = {moment.arguments[0] for moment in bare_moments}
    averaged |= {x for named in trial.question.scope.line.section.says("independent of") for x in named[:1]}
    if lengths & averaged or any(any(trial.question.scope.laws(n, exactly=True)) for n in lengths):
        return False  # in the worlds, the length of a sum is never random
    if hides_a_slope(trial) or trial.lacks_a_constant:
        return False
    for side, other in ((left, right), (right, left)):
        bare = side.base if isinstance(side, t.Pow) and is_head(side) and side not in other.walk() else side
        is_free = isinstance(bare, Name | t.Index) or isinstance(bare, t.Apply) and not is_density(bare)
        is_free &= not any(isinstance(part, t.Apply) for part in bare.children())  # f(f⁻¹(x)) is x
        is_free &= not isinstance(other, t.Moment)  # which a law may give
        is_another = isinstance(bare, t.Index) and isinstance(other, t.Index) and bare != other  # x₁ = x₂
        is_another |= any(x.base == bare for x in parts(t.Index, other)) and not trial.cast.has_arrays  # x = Σxᵢ
        if is_free and trial.question.sense[0] not in "<>" and (is_another or not atoms(bare) <= atoms(other)):
            return False
    return size(left) > 2 or all(meaning.basis != HAT for meaning in trial.unfolding.chosen.values())


def _is_a_bound(side: Formula) -> bool:
    return is_numeric(side) and side not in (ZERO, t.number(1))


def has_no_value(trial: Trial) -> bool:
    """Whether one side has a value where the other has none, as after a slip that makes an integral diverge."""
    is_plain = trial.sense in ("=", "digits") and not trial.question.premise
    is_plain &= not isinstance(trial.obstacle, NotComputed)
    return is_plain and any(trial.test(side, side, is_edit=True) == "holds" for side in trial.sides)


def has_matrices(step: Step, trial: Trial) -> bool:
    """Whether it is a row in a chain, and its matrices are shown to be such by their type or by a transpose."""
    left, right = trial.question.compared
    is_shown = contains(left, t.Transpose)
    is_shown |= any(x.bold and names.letter(x).isupper() for x in names.letters(left, right))
    cast = Trial(trial.question, trial.unfolding, trial.effort).cast
    is_typed = not (cast.is_flat or cast.identities or t.Array in cast.kinds)  # whose sizes are only guessed
    return is_shown and is_typed and not trial.unfolding.chosen and doubt(step, trial)[1] == "chain"


def is_opaque(trial: Trial) -> bool:
    """Whether the worlds had to make up a function or a law, which the author may know much more about."""
    cast, is_loose = trial.cast, names.CONSTANT.text in free(*trial.sides) or t.DOTS in trial.cast.nodes
    is_known = trial.is_determined and not cast.has_arrays  # matrices may be tied to each other in words
    ours, theirs = ({x for x in side.walk() if isinstance(x, t.Apply | t.Moment)} for side in trial.sides)
    is_a_letter = ours == theirs and len(ours) == 1 and cast.kinds.isdisjoint((*t.BINDERS, t.Derivative))
    is_made_up = bool(cast.kinds & {t.Apply, t.Moment, t.Optimum} or cast.follows) and not (is_known or is_a_letter)
    return is_made_up or cast.is_flat or is_loose


def restated(trial: Trial) -> Meaning | None:
    """The formula that the left side had, if the step gives it a second one."""
    left, chosen = trial.question.left, trial.unfolding.chosen
    if not is_head(left) or isinstance(left, t.Derivative) and left not in chosen:
        return None
    if isinstance(left, t.Moment) and replace(left, given=getattr(trial.sides[0], "given", ())) == trial.sides[0]:
        return None  # only its law has been named
    return chosen.get(left) or (chosen.get(left.children()[0]) if isinstance(left, t.Pow | t.Call) else None)


def is_operation(formula: Formula) -> bool:
    """Whether it asks to be worked out, as an integral, a named density or a product of densities does."""
    if isinstance(formula, t.Mul | t.Neg):
        return any(map(is_operation, formula.children())) or all(isinstance(f, t.Apply) for f in formula.children())
    kinds = t.Integral | t.Derivative | t.Between | t.Limit | t.Moment | t.Optimum | t.Fold
    return isinstance(formula, kinds) or family(formula) is not None or getattr(formula, "function", "") in _SPECIAL


def is_rule(left: Formula, right: Formula) -> bool:
    """Whether it gives one probability in terms of others. The words may call that a definition, but none is free."""
    return isinstance(left, t.Apply) and is_density(left) and any(map(is_density, parts(t.Apply, right)))


def doubt(step: Step, trial: Trial) -> tuple[float, str]:
    """What it costs to take the step for something other than an identity, and the row that says what."""
    line, main = step.line, _main_doubt(step, trial)
    if trial.question.expansion and main != "denied":
        return cost("expansion", "unannounced" * any(x.name == "truncated" for x in trial.changes)), "expansion"
    if (trial.spreads or any(not m.source for m in trial.unfolding.chosen.values())) and step.may_have_another_law:
        return cost("named"), "named"
    before = trial.question.premise or restated(trial)
    source = before.line if before else None
    words = f"{step.page.words_since(source, line)} {step.said}" if source and not line.claimed else step.said
    is_rough = step.sign == "approx" and not is_numeric(trial.sides[0])
    is_hedged = bool(step.right.note) or cues.is_loose(step.said) or cues.gives_a_reason(line.sentence) or is_rough
    is_resumed = step.right.side.passage is not step.left.side.passage and step.right.side.passage.before.strip()
    is_hedged |= bool(is_resumed) or cues.gives_a_reason(step.right.side.remark)
    if main not in ("chain", "proved"):
        is_hedged |= line.has_condition or line.is_case or cues.announces_another(words)
    if main in ("restated", "resumed") and source and not line.claimed:
        between = step.page.lines[source.position + 1 : line.position]
        near = [one for one in between if step.page.displays_between(one, line) < 2]
        near = [x for x in near if x.is_case or step.page.first_said(x) >= source.position]  # a range said again
        near = [one for one in near if free(*one.formulas) & free(*line.formulas) or not one.formulas]
        name = trial.question.left
        is_bound = line.inline and isinstance(name, Name) and not names.is_estimate(name)
        is_bound |= line.inline and source.inline and not isinstance(name, Name | t.Moment)
        is_bound |= cues.is_listed(source.prose) and cues.is_listed(line.prose)  # one choice after another
        if is_bound or any(map(_opens_a_case, near)) or line.statement in source.statement.conditions:
            return cost("named"), "named"
    rows = "hedged" * is_hedged, "foreign" * cues.is_foreign(words), "in passing" * (line.inline and main != "chain")
    return cost(main, *rows), main


def _opens_a_case(line: Line) -> bool:
    sign = line.members[-1].sign
    return line.is_case or sign == "sim" or sign[:1] in ("<", ">") and not cues.assumes(line.sentence)


def _doubt_of_a_row(step: Step, premise: Equation, unknown: Formula | None) -> str:
    """Whether the row is meant to follow from the premise, and is not a second equation or another estimate."""
    line, page = step.line, step.page
    is_system = isinstance(premise.relation.sides[0], t.Listing)
    name = names.name_of(unknown or step.lefts[0]) if unknown or is_system else None
    otherwise = "next row" if step.is_below(premise.line) else "imposed"
    if step.sign != "=":
        return "next row" if line.statement.implied else "imposed"  # it may be weakened, or be a second constraint
    if step.concludes_from(premise.line):
        return "solution"
    if premise.line is line:  # the model's own first-order condition
        is_named = name and cues.mentions("likelihood", f"{line.sentence} {name.text.replace('_', ' ')}")
        return "solution" if is_named and not cues.announces_another(line.sentence) else "imposed"
    if premise.relation.sides[0] == unknown or line.statement in premise.line.statement.conditions:
        return "imposed"
    since = (one for one in page.equations if one.line.position > premise.line.position and one.line in page.solved)
    roots = [one.line for one in since if unknown and without_hats(one.relation.sides[0]) == without_hats(unknown)]
    if roots:  # it has been solved already: this is the second root, or something else
        return "solution" if roots[-1].statement.passage is line.statement.passage else "imposed"
    is_sought = name and (premise.by or is_system) and (names.is_estimate(name) or unknown == premise.by)
    is_next = not page.displays_between(premise.line, line) and (premise.by or premise.line in page.solved)
    return "solution" if is_next or is_sought else otherwise


def _main_doubt(step: Step, trial: Trial) -> str:
    """By the kind of step that it is."""
    left, right = step.lefts[0], step.right.readings[0]
    if _is_denied(step):
        return "denied"
    if premise := trial.question.premise:
        is_valued = is_numeric(trial.sides[1]) and len(free(trial.sides[0])) > 1  # by numbers that only the words give
        return "named" if is_valued else _doubt_of_a_row(step, premise, trial.question.unknown)
    if step.place == 1 and isinstance(left, t.Moment | t.Constant) and is_numeric(left) and step.sign == "=":
        return "named"  # nobody starts from the mean of a number, nor gives e or π a value: they are other things
    is_usual = all(not m.source and not m.is_lenient for m in trial.unfolding.chosen.values())
    if is_numeric(right) and is_numeric(trial.sides[0] if is_usual and names.has_decimals(left) else left):  # Φ(1.96)
        return "chain" if size(left) + size(right) > 2 and step.sign[0] not in "<>" or step.place > 1 else "imposed"
    if step.sign == "sim":
        return _doubt_of_a_law(trial)
    if step.sign[0] in "<>":
        return _doubt_of_an_order(step, trial)
    if of_a_value := _doubt_of_a_value(step, trial):
        return of_a_value
    earlier = restated(trial)
    is_anew = earlier and earlier.line and (is_numeric(right) or step.is_after_names and not step.line.claimed)
    is_renamed = earlier and (is_anew or step.left not in step.page.verified)
    if step.place > 1 and not (is_renamed and is_head(left)):
        return "imposed" if left == ZERO else "chain"
    return _doubt_of_a_second_formula(step, trial, earlier) if earlier else _doubt_of_an_opening(step, trial)


def _is_denied(step: Step) -> bool:
    line, after = step.line, step.line.after
    if not step.following and is_numeric(step.right.readings[0]) and cues.rescales(f"{step.right.side.remark} {after}"):
        return True
    is_meant = len(line.members) == 2 or "contradiction" in after or after.startswith("is ")
    return step.place == 1 and cues.denies(line.sentence) or is_meant and cues.retracts(after)


def _doubt_of_a_law(trial: Trial) -> str:
    """N(m, s) may give a standard deviation or a precision, unless the page's laws have squares."""
    is_variance = any(x and (contains(x, t.Pow) or x == t.number(1)) for x in (s.variance for s in trial.spreads))
    is_plain = is_variance or trial.cast.has_arrays or not isinstance(trial.question.left, t.Listing)
    return "operation" if is_plain else "named"


def _doubt_of_an_order(step: Step, trial: Trial) -> str:
    """Nobody imposes what can never hold; but the worlds do not reach a far bound."""
    if step.is_being_solved:
        return "denied"
    bounds = list(filter(_is_a_bound, trial.sides))
    return "imposed" if len(bounds) == 1 or names.has_decimals(*trial.sides) and not bounds else "operation"


def _doubt_of_a_value(step: Step, trial: Trial) -> str | None:
    """Where a law gives the right side, or that is only a new name or a short number."""
    left, right, chosen = step.lefts[0], step.right.readings[0], trial.unfolding.chosen
    is_asked = trial.is_determined and (not is_numeric(right) or trial.linked <= trial.cast.random)
    if is_asked or not any(meaning.source for meaning in chosen.values()) and step.follows_from_a_law:
        return "lawful"
    if isinstance(right, Name) and right not in chosen and right.text not in atoms(trial.sides[0]):
        return "named"
    is_datum = left in chosen and chosen[left].is_value and not step.line.claimed
    if is_numeric(right) and size(right) < 4 and (is_datum or not is_numeric(trial.sides[0])):
        is_long = step.place > 1 or size(left) > LONG
        return "identity" if right == ZERO and is_long and not step.is_set_to_zero else "imposed"
    return None


def _doubt_of_a_second_formula(step: Step, trial: Trial, earlier: Meaning) -> str:
    line, left, right = step.line, step.lefts[0], step.right.readings[0]
    if line.claimed:
        is_partial = isinstance(right, t.Cases) or earlier.line and _leaves_more_to_do(step, earlier.line)
        return "named" if is_partial else "proved"
    if earlier.line and step.is_below(earlier.line) and _unraised(earlier.body) == _unraised(right):
        return "named"  # nothing was worked out, so it is a second choice, as |x| is after x²
    if earlier.basis == GIVEN:  # the givens themselves are said within a sentence
        is_rough = step.sign == "approx" and not isinstance(right, t.Number)
        return "imposed" if step.is_supposed or is_rough or line.inline and not line.members[2:] else "operation"
    if _is_evaluated(left, right, earlier):
        return "operation"
    found = trial.unfolding.chosen.get(without_hats(left)) if earlier.basis == HAT else None
    if found and found.line and not (found.is_value or step.page.displays_between(found.line, line)):
        return "named"  # what was just solved for now gets its hat
    if earlier.is_lenient and not isinstance(left, t.Moment) or earlier.is_value or is_recurrent(left, right):
        return "named"
    is_quoted = earlier.basis.endswith(NAMED) and not cues.mentions("likelihood", line.sentence)
    if cues.summarises(line.section.title) or is_quoted:
        return "operation"
    sources = [earlier.line] if earlier.line else [law.line for law in step.page.laws]
    near = (one for one in sources if not (earlier.line and step.page.displays_between(one, line)))
    return "resumed" if not line.inline and any(one.section is line.section for one in near) else "restated"


def _leaves_more_to_do(step: Step, line: Line) -> bool:
    """Whether this line of a proof settles only one case, or the proof goes on from it in words."""
    is_last = line.statement.passage is step.page.lines[-1].statement.passage
    goes_on = is_last and len(line.after.split()) > 3 and not cues.closes(line.after)
    return goes_on or cues.reduces(line.prose) or cues.is_loose(line.prose)


def _unraised(formula: Formula) -> Formula:
    is_raised = isinstance(formula, t.Pow) or getattr(formula, "function", "") in ("abs", "sqrt")
    return _unraised(formula.children()[0]) if is_raised else formula.map(_unraised)


def _doubt_of_an_opening(step: Step, trial: Trial) -> str:
    """The first step of a line, whose left side has had no formula."""
    line, question, left, right = step.line, trial.question, step.lefts[0], step.right.readings[0]
    if len(line.members) == 2 and _is_a_symmetry(left, right):
        return "imposed"
    if is_operation(left) or is_operation(question.left):
        return "operation"
    if is_head(left) and not (isinstance(left, t.Apply) and is_density(left)):
        return "restated" if isinstance(left, t.Call) and trial.sides[0] != left else "named"
    is_long = len(line.members) > 2 or min(size(left), size(right)) >= 4 and size(left) + size(right) > 8
    is_imposed = step.is_being_solved or line.statement.implied or step.is_supposed and not is_rule(left, right)
    if is_long and not is_imposed:
        return "identity"
    again = trial.unfolding.chosen.get(question.left)
    return "resumed" if again and again.line and step.is_below(again.line) else "imposed"


def _is_a_symmetry(left: Formula, right: Formula) -> bool:
    """Whether it says that two arguments may change places, as detailed balance does."""
    found = names.letters(*(x for call in parts(t.Apply, left) for x in call.arguments + call.given))
    pairs = (pair for pair in combinations(found, 2) if all(x.text.islower() for x in pair))
    return any(t.substitute(left, {x: y, y: x}) == right for x, y in pairs)


def _is_evaluated(left: Formula, right: Formula, earlier: Meaning) -> bool:
    """Whether the left side does something to a function that has a formula, and so does not define it anew."""
    if isinstance(left, t.Apply):
        is_used_again = any(call.function == left.function and not is_density(call) for call in parts(t.Apply, right))
        is_at_a_point = any(":" in getattr(names.name_of(x), "text", ":") for x in left.arguments if x != t.DOTS)
        is_at_a_point &= not is_density(left) and earlier.source is not None and earlier.source.head != left
        return bool(family(left)) or is_used_again or is_at_a_point
    return isinstance(left, t.Derivative | t.Call) and earlier.source is not None and earlier.source.head != left
