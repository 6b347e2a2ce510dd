"""Which rows of the table of costs the layout and the prose of a step call for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..costs import cost
from ..meaning.conventions import HAT
from ..meaning.definitions import Meaning, is_head
from ..meaning.densities import family
from ..meaning.page import ZERO, Equation, is_recurrent
from ..meaning.ranges import is_over_outcomes
from ..meaning.unfolding import atoms, terms
from ..names import contains, free, is_numeric, letter, parts, size, without_hats
from ..reading import cues
from ..reading.document import Line
from ..worlds.arithmetic import TOO_LONG
from ..worlds.cast import is_density
from .edits import RARE, difference, is_odd, surplus
from .step import Step
from .trial import Question, Trial

if TYPE_CHECKING:
    from .search import Explanation

SHORT, LONG = 5, 24  # nodes in a side
_OPAQUE = t.Fold, t.Integral, t.Moment, t.Apply, t.Derivative, t.Transpose


def is_worth_trying(trial: Trial) -> bool:
    """A letter with no formula equals nothing but itself; and θ̂ = θ is not shown by taking the hat off."""
    left, right = trial.sides
    if trial.question.premise:
        return True
    made_up = (call for call in parts(t.Apply, left, right) if not is_density(call) or contains(call, t.Relation))
    if trial.question.sense[0] in "<>" and (any(made_up) or contains(left + right, t.Optimum)):
        return False  # which side is larger for a made-up function or event says nothing
    for bare, other in ((left, right), (right, left)):
        is_free = isinstance(bare, Name | t.Index) or isinstance(bare, t.Apply) and not is_density(bare)
        is_free &= not any(isinstance(part, t.Apply) for part in bare.children())  # f(f⁻¹(x)) is x
        is_free &= not isinstance(other, t.Moment)  # which a law may give
        if is_free and trial.question.sense[0] not in "<>" and not atoms(bare) <= atoms(other):
            return False
    return size(left) > 2 or all(meaning.basis != HAT for meaning in trial.unfolding.chosen.values())


def has_no_value(trial: Trial) -> bool:
    """Whether one side has a value where the other has none, as after a slip that makes an integral diverge."""
    is_plain = trial.sense in ("=", "digits") and not trial.question.premise and trial.obstacle != TOO_LONG
    return is_plain and any(trial.test(side, side, is_edit=True) == "holds" for side in trial.sides)


def restated(trial: Trial) -> Meaning | None:
    """The formula that the left side had, if the step gives it a second one."""
    left, chosen = trial.question.left, trial.unfolding.chosen
    if not is_head(left) or isinstance(left, t.Derivative) and left not in chosen:
        return None
    return chosen.get(left) or (chosen.get(left.children()[0]) if isinstance(left, t.Pow | t.Call) else None)


def is_operation(formula: Formula) -> bool:
    """Whether it asks to be worked out, as an integral, a named density or a product of densities does."""
    if isinstance(formula, t.Mul | t.Neg):
        return any(map(is_operation, formula.children())) or all(isinstance(f, t.Apply) for f in formula.children())
    kinds = t.Integral | t.Derivative | t.Between | t.Limit | t.Moment | t.Optimum | t.Fold
    return isinstance(formula, kinds) or family(formula) is not None


def doubt(step: Step, trial: Trial) -> tuple[float, str]:
    """What it costs to take the step for something other than an identity, and the row that says what."""
    line, main = step.line, _main_doubt(step, trial)
    before = trial.question.premise or restated(trial)
    source = before.line if before else None
    words = f"{step.page.words_since(source, line)} {step.said}" if source and not line.claimed else step.said
    is_rough = step.sign == "approx" and not is_numeric(trial.sides[0])
    is_hedged = bool(step.right.note) or cues.is_loose(step.said) or is_rough
    if main != "chain":
        is_hedged |= line.has_condition or line.is_case or cues.announces_another(words)
    if main in ("restated", "resumed") and source and not line.claimed:
        between = step.page.lines[source.position + 1 : line.position]
        near = [one for one in between if step.page.displays_between(one, line) < 2]
        near = [x for x in near if x.is_case or step.page.first_said(x) >= source.position]  # a range said again
        near = [one for one in near if free(*one.formulas) & free(*line.formulas) or not one.formulas]
        is_bound = line.inline and isinstance(name := trial.question.left, Name) and not names.is_estimate(name)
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
    name = names.name_of(unknown) if unknown else None
    otherwise = "next row" if step.is_below(premise.line) else "imposed"
    if step.sign != "=":
        return otherwise  # an inequality may be weakened, or be one of two cases
    if line.statement.implied:
        return "solution"
    if premise.line is line:  # the model's own first-order condition
        is_named = name and cues.mentions("likelihood", f"{line.sentence} {name.text.replace('_', ' ')}")
        return "solution" if is_named else "imposed"
    if premise.relation.sides[0] == unknown or line.statement in premise.line.statement.conditions:
        return "imposed"
    since = (one for one in page.equations if one.line.position > premise.line.position and one.line in page.solved)
    roots = [one.line for one in since if unknown and without_hats(one.relation.sides[0]) == without_hats(unknown)]
    if roots:  # it has been solved already: this is the second root, or something else
        return "solution" if roots[-1].statement.passage is line.statement.passage else "imposed"
    is_sought = name and premise.by and (names.is_estimate(name) or unknown == premise.by)
    is_next = not page.displays_between(premise.line, line) and (premise.by or premise.line in page.solved)
    return "solution" if is_next or is_sought else otherwise


def _main_doubt(step: Step, trial: Trial) -> str:
    line, question = step.line, trial.question
    left, right = step.lefts[0], step.right.readings[0]
    after = cues.first_sentence(line.statement.passage.after)
    if step.place == 1 and (cues.denies(line.sentence) or len(line.members) == 2 and cues.retracts(after)):
        return "denied"
    if premise := question.premise:
        return _doubt_of_a_row(step, premise, question.unknown)
    if step.place == 1 and isinstance(left, t.Moment) and is_numeric(left):
        return "named"  # nobody starts from the mean of a number: E(1) is some function's value
    if is_numeric(left) and is_numeric(right):
        return "chain" if size(left) + size(right) > 2 and step.sign[0] not in "<>" or step.place > 1 else "imposed"
    if step.sign == "sim":  # N(m, s) may give a standard deviation or a precision, unless the page's laws have squares
        is_variance = any(spread.variance and contains(spread.variance, t.Pow) for spread in trial.spreads)
        return "operation" if is_variance or not isinstance(question.left, t.Listing) else "named"
    if step.sign[0] in "<>":
        return "operation"  # nobody imposes what can never hold
    if step.follows_from_a_law and not any(meaning.source for meaning in trial.unfolding.chosen.values()):
        return "lawful"
    if isinstance(right, Name) and right not in trial.unfolding.chosen and right.text not in atoms(trial.sides[0]):
        return "named"
    is_datum = left in trial.unfolding.chosen and trial.unfolding.chosen[left].is_value and not line.claimed
    if is_numeric(right) and size(right) < 4 and (is_datum or not is_numeric(trial.sides[0])):
        is_long = step.place > 1 or size(left) > LONG
        return "identity" if right == ZERO and is_long and not step.is_set_to_zero else "imposed"
    is_renamed = is_head(left) and restated(trial) and (is_numeric(right) or step.left not in step.page.verified)
    if step.place > 1 and not is_renamed:
        return "imposed" if left == ZERO else "chain"
    if earlier := restated(trial):
        if line.claimed and isinstance(right, t.Cases):
            return "named"  # the proof takes its cases one at a time
        if _is_evaluated(left, right, earlier) or line.claimed:
            return "operation"
        if earlier.is_lenient and not isinstance(left, t.Moment) or earlier.is_value or is_recurrent(left, right):
            return "named"
        if cues.summarises(line.section.title):
            return "operation"
        sources = [earlier.line] if earlier.line else [law.line for law in step.page.glossary.laws]
        near = (one for one in sources if not (earlier.line and step.page.displays_between(one, line)))
        return "resumed" if not line.inline and any(one.section is line.section for one in near) else "restated"
    if is_operation(left):
        return "operation"
    if is_head(left) and not (isinstance(left, t.Apply) and is_density(left)):
        return "restated" if isinstance(left, t.Call) and trial.sides[0] != left else "named"
    is_long = len(line.members) > 2 or min(size(left), size(right)) >= 4 and size(left) + size(right) > 8
    is_imposed = step.is_being_solved or line.statement.implied or cues.supposes(step.said)
    if is_long and not is_imposed:
        return "identity"
    used = filter(None, (meaning.line for meaning in trial.unfolding.chosen.values()))
    return "next row" if any(map(step.is_below, used)) else "imposed"


def _is_evaluated(left: Formula, right: Formula, earlier: Meaning) -> bool:
    """Whether the left side does something to a function that has a formula, and so does not define it anew."""
    if isinstance(left, t.Apply):
        is_used_again = any(call.function == left.function and not is_density(call) for call in parts(t.Apply, right))
        is_at_a_point = any(":" in getattr(names.name_of(x), "text", ":") for x in left.arguments if x != t.DOTS)
        is_at_a_point &= not is_density(left) and earlier.source is not None and earlier.source.head != left
        return bool(family(left)) or is_used_again or is_at_a_point
    return isinstance(left, t.Derivative | t.Call) and earlier.source is not None and earlier.source.head != left


def discounts(step: Step, slip: Explanation) -> Iterator[str]:
    """What makes it likelier that an edit mends the step by chance, or stands for a reason that the author had."""
    trial, question = slip.trial, slip.trial.question
    # Numbers that were given for one example may not be meant for a formula that still has letters, nor for a bound.
    used = trial.unfolding.chosen.values()
    has_values, is_leaning = any(meaning.is_value for meaning in used), any(meaning.source for meaning in used)
    ends = {end for text in free(*trial.sides) for end in getattr(step.scope.range(text), "formulas", ())}
    is_cut = not ends <= {ZERO, t.number(1), t.INFINITY, t.Neg(t.INFINITY)}  # the range may be that of one case
    yield "inside" * ((has_values or is_cut) and slip.slip == "direction")
    yield "may vanish" * (has_values and not is_numeric(*trial.sides) and not question.premise)
    yield "guessed" * any(meaning.basis != "" and meaning.cost >= cost("guess") for meaning in used)
    is_recalled = step.place == 1 and not step.line.claimed and step.scope.stated(question.left) is not None
    yield "may vanish" * (is_recalled and is_leaning and slip.slip != "sign" and _is_opaque(trial))
    yield "leaning" * (is_leaning and (slip.mended is None or slip.slip in RARE and step.place > 1))
    if slip.mended is None:
        if slip.slip != "direction" and not _repeats_a_term(question):
            yield "may vanish" if _is_opaque(trial) else "unsure" * _is_open(step, trial)
        return
    written = question.left if slip.on_left else question.right
    before, after = trial.unfolding(written), trial.unfolded(slip.mended)
    yield "short" * (max(size(written), size(slip.mended)) < SHORT and not question.premise)
    old, new = difference(*(written, slip.mended)[:: 1 if slip.on_left else -1])  # as the author went from row to row
    is_piece = slip.slip in ("miscopy", "stray part", "lost part")
    dropped, added = (surplus(old, new), surplus(new, old)) if is_piece else (None, None)
    is_swap = slip.slip == "symbol" or slip.slip == "miscopy" and not (dropped or added)
    gone, cast = atoms(before) - atoms(after), trial.cast
    is_other = atoms(after) != atoms(before) and not (is_swap and _is_stray(step, slip, gone))
    if is_swap or slip.slip == "offset":  # one letter may be known to equal another, as n may n₁
        is_kin = bool({letter(Name(x)) for x in gone} & {letter(Name(x)) for x in atoms(after)})
        may_vanish = is_kin or is_other and bool(gone) and size(written) <= LONG or is_swap and bool(cast.follows)
    else:
        may_vanish = _may_vanish(step, slip, None if dropped is old else dropped, added, is_other)
    may_vanish |= cast.is_piecewise and (is_swap or is_piece or bool(step.line.statement.conditions))
    if _is_inside(slip, before, after, is_swap) and step.sign != "sim":
        yield "inside"
    elif may_vanish or cast.is_flat and slip.slip not in ("sign", "digit"):
        yield "may vanish"
    else:
        yield from ("other letters" * is_other, "long" * (size(written) > LONG and not restated(trial)))
    yield "unsure" * (trial.cast.has_arrays and slip.slip == "lost power")  # a projection is its own square
    yield "may vanish" * is_odd(written, slip.mended)
    yield "opposite" * (slip.slip == "negation" and not question.premise)
    yield "neighbours" * agrees_with_next(step, slip)
    earlier, premise = restated(trial), question.premise
    is_copy = bool(earlier and earlier.source and without_hats(slip.mended) == without_hats(earlier.body))
    is_copy |= bool(premise and slip.mended in premise.relation.sides and not step.line.statement.implied)
    is_copy |= bool(earlier and step.place == 1 and atoms(after) - atoms(trial.sides[0]) and trial.sense == "=")
    is_elsewhere = any(m.line and m.line.section is not step.line.section for m in used)
    is_copy |= slip.slip == "negation" and step.place == 1 and is_elsewhere  # a loss, for a log-likelihood
    yield "variant" * (is_copy and not step.line.claimed and not cues.summarises(step.line.section.title))


def agrees_with_next(step: Step, slip: Explanation) -> bool:
    """Whether the mended row equals the row after it, so that it alone disagreed with both its neighbours."""
    following = step.line.members[step.place + 1 : step.place + 2]
    if slip.on_left or slip.mended is None or not following or not following[0].formula or following[0].sign != "=":
        return False
    return slip.trial.asking(left=slip.mended, sense="=", right=following[0].formula, premise=None).outcome == "holds"


def _is_opaque(trial: Trial) -> bool:
    """Whether the worlds had to make up a function or a law, which the author may know much more about."""
    cast, is_loose = trial.cast, names.CONSTANT.text in free(*trial.sides) or t.DOTS in trial.cast.nodes
    return bool(cast.kinds & {t.Apply, t.Moment, t.Optimum} or cast.follows) or cast.is_flat or is_loose


def _is_open(step: Step, trial: Trial) -> bool:
    """Whether a letter in the step may have a property that the page does not state, and that no edit would show."""
    cast, premise, folds = trial.cast, trial.question.premise, list(parts(t.Fold, *trial.sides))
    is_total = any(Name(text) in terms(side) for text in cast.arities for side in trial.sides)  # n beside the n_i
    if is_total or cast.has_arrays or cast.is_piecewise or any(map(is_over_outcomes, folds)):
        return True
    if premise:
        has_values = is_numeric(trial.sides[1]) and len(free(trial.sides[0])) > 1  # which only the words give
        return has_values or not (premise.by or step.line.statement.implied)
    weights = (fold for fold in parts(t.Fold, trial.question.left) if isinstance(fold.body, t.Index))
    is_lost = any(fold not in side.walk() for fold in weights for side in trial.sides)
    is_uneven = free(trial.sides[0]) != free(trial.sides[1]) and not trial.varying
    ours, theirs = (set(names.letters(side)) for side in (trial.question.left, trial.question.right))
    is_uneven |= all(lone - trial.unfolding.chosen.keys() for lone in (ours - theirs, theirs - ours))
    return is_lost or is_uneven or any(fold.high == names.UNKNOWN_SIZE for fold in folds)


def _is_stray(step: Step, slip: Explanation, gone: frozenset[str]) -> bool:
    """A letter that stands nowhere else can have no reason to equal another."""
    others = [side for line in step.page.lines if line is not step.line for side in line.formulas] if gone else []
    said = slip.trial.sides[slip.on_left], *others
    return bool(others) and gone.isdisjoint(free(*said, *map(without_hats, said)))


def _is_inside(slip: Explanation, before: Formula, after: Formula, is_swap: bool) -> bool:
    """A function with no formula may have any symmetry, and so may a law; an edit inside one may show nothing."""
    moments, kinds = list(parts(t.Moment, *slip.trial.sides)), (t.Apply, t.Moment)[: 1 + is_swap]
    if any(isinstance(power.base, t.Neg) for power in parts(t.Pow, *moments)) or any(map(is_numeric, moments)):
        return True
    if slip.slip == "operator" and not moments:
        return False
    if is_swap and atoms(before) == atoms(after):  # one of its own letters for another, unless both are drawn alike
        return bool(moments) and (slip.on_left or t.Index in slip.trial.cast.kinds)
    old, new = ({term for term in terms(side) if isinstance(term, kinds)} for side in (before, after))
    return not new <= old or new != old and slip.slip == "sign"


def _may_vanish(step: Step, slip: Explanation, dropped: Formula | None, added: Formula | None, is_other: bool) -> bool:
    """Whether what the author dropped or added may be 0 or 1. Plain arithmetic is not, unless a letter has a value."""
    trial, cast = slip.trial, slip.trial.cast
    if dropped:
        is_plain = not (cast.has_arrays or free(dropped) & cast.random or contains(trial.unfolding(dropped), *_OPAQUE))
        is_plain &= not (isinstance(dropped, t.Add) and len(free(dropped)) > 1)  # p + q may be 1
        return is_other or not (is_plain and trial.outcome == "fails" or trial.question.premise)
    if added:
        is_total = any(isinstance(part, t.Fold | t.Integral | t.Moment) for part in (added, *added.children()))
        return is_total or is_other and restated(trial) is not None
    return is_other or bool(t.Moment in cast.kinds or cast.variates) and slip.slip in ("factor", "lost part")


def _repeats_a_term(question: Question) -> bool:
    """Whether a long term is added to itself, as one is that was copied and never changed."""
    ours, theirs = (list(getattr(side, "terms", ())) for side in (question.right, question.left))
    return len(ours) == 2 and ours[0] == ours[1] and size(ours[0]) > SHORT and theirs.count(ours[0]) < 2
