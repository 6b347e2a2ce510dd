"""What makes an edit less telling: it may mend the step by chance, or stand for a reason that the author had."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..costs import Change, cost
from ..meaning.definitions import is_head
from ..meaning.page import ZERO
from ..meaning.ranges import is_over_outcomes
from ..meaning.unfolding import atoms, terms
from ..names import contains, free, is_numeric, letter, parts, size, without_hats
from ..reading import cues
from .doubts import LONG, SHORT, is_opaque, restated
from .edits import RARE, difference, is_odd, surplus, symbols_in
from .mixups import is_stray, is_unaccountable, may_be_level
from .step import Step
from .trial import Question, Trial

if TYPE_CHECKING:
    from .search import Explanation

_OPERATIONS = t.Fold, t.Integral, t.Derivative, t.Transpose
_IN_PLACE = "sign", "negation", "offset"
_UNSAID = "may vanish", "inside", "unsure", "special", "other letters"
_PIECES = "miscopy", "stray part", "lost part"


def discounts(step: Step, slip: Explanation) -> Iterator[str]:
    """Rows of the table of costs; an empty name stands for none."""
    if is_bypassed(step, slip):  # whatever the author knew to change this row, the next would not have undone
        yield from ("neighbours", *(row for row in _doubtful(step, slip) if row not in _UNSAID))
    else:
        yield from _doubtful(step, slip)


def is_bypassed(step: Step, slip: Explanation) -> bool:
    """Whether the rows before and after it are equal, so that this one alone disagrees with both."""
    trial, following = slip.trial, step.following and step.following.sign == "=" and step.following.formula
    if slip.on_left or not following or Change("copied") in trial.changes:
        return False
    if slip.mended is None and (trial.sense != "=" or trial.question.premise or is_head(trial.question.right)):
        return False  # a row may only name what the others work out
    before = trial.question.left if slip.mended is None else slip.mended
    return trial.asking(left=before, sense="=", right=following, premise=None).outcome == "holds"


def _doubtful(step: Step, slip: Explanation) -> Iterator[str]:
    yield from _of_the_trial(step, slip)
    if slip.mended is not None:
        yield from _of_the_edit(step, slip, slip.mended)
        return
    yield "special" * _is_special(step, slip)
    if slip.slip != "direction" and not _repeats_a_term(slip.trial.question):
        yield "may vanish" if is_opaque(slip.trial) else "unsure" * _is_open(step, slip.trial)


def _of_the_trial(step: Step, slip: Explanation) -> Iterator[str]:
    trial, question = slip.trial, slip.trial.question
    # Numbers that were given for one example may not be meant for a formula that still has letters, nor for a bound.
    used = trial.unfolding.chosen.values()
    has_values, is_leaning = any(meaning.is_value for meaning in used), any(meaning.source for meaning in used)
    ends = {end for text in free(*trial.sides) for end in getattr(step.scope.range(text), "formulas", ())}
    is_cut = not ends <= {ZERO, t.number(1), t.INFINITY, t.Neg(t.INFINITY)}  # the range may be that of one case
    yield "inside" * ((has_values or is_cut) and slip.slip == "direction")
    yield "may vanish" * (has_values and not is_numeric(*trial.sides) and not question.premise)
    yield "inside" * (names.PLUS_MINUS.text in trial.apart[0] | trial.apart[1] and not question.premise)  # either sign
    yield "may vanish" * (step.left.has_unknown_command or step.right.has_unknown_command)
    conditions = {x for moment in parts(t.Moment, *trial.sides) for x in moment.given}
    yield "inside" * bool(conditions & trial.unfolding.chosen.keys())  # a world conditions on it, and not on its parts
    yield "guessed" * any(meaning.basis != "" and meaning.cost >= cost("guess") for meaning in used)
    earlier = step.scope.stated(question.left) if step.place == 1 and not step.line.claimed else None
    is_recalled = bool(earlier and earlier.line and step.page.displays_between(earlier.line, step.line))
    yield "may vanish" * (is_recalled and is_leaning and slip.slip != "sign" and is_opaque(trial))
    lines = [one.line for one in (*used, question.premise) if one and one.line]
    is_elsewhere = any(line.section is not step.line.section for line in lines) and not step.line.claimed
    yield "elsewhere" * is_elsewhere
    yield "mentioned" * (step.line.inline and any(line.inline for line in lines))
    yield "special" * (not question.premise and not trial.is_determined and may_be_level(step, trial))
    yield "alternative" * _is_alternative(step, trial)
    yield "leaning" * (
        is_leaning and (step.place == 1 if slip.mended is None else slip.slip in RARE and step.place > 1)
    )


def _is_special(step: Step, slip: Explanation) -> bool:
    """Whether words state a fact, and the step loses something: as where x² = x, or two letters are equal."""
    question = slip.trial.question
    is_worked = slip.trial.is_determined or contains(question.left, t.Integral) or is_numeric(*slip.trial.sides)
    if is_worked or question.premise or question.sense[0] in "<>" or not cues.states_a_fact(step.said):
        return False
    written = question.left if slip.on_left else question.right
    is_in_place = slip.slip == "digit" and slip.mended is not None and size(slip.mended) == size(written)
    is_in_place |= slip.mended is not None and _is_inverted(written, slip.mended)
    ours, theirs = (set(symbols_in(side)) for side in (question.right, question.left))
    is_less = size(question.right) < size(question.left) or ours < theirs or slip.slip == "index"
    return is_less and not (is_in_place or slip.slip in _IN_PLACE)


def _is_inverted(written: Formula, mended: Formula) -> bool:
    old, new = difference(written, mended)
    return new == old**-1 or isinstance(old, t.Div) and new.children() == old.children()[::-1]


def _is_alternative(step: Step, trial: Trial) -> bool:
    """Whether new words bring in an earlier formula with one detail changed, as for a second model or method."""
    source = earlier.source if (earlier := restated(trial)) and step.place == 1 and not step.line.claimed else None
    if not source or step.repeats(source.line) or cues.summarises(step.line.section.title):
        return False
    old, new = difference(*map(without_hats, (source.member.readings[0], trial.question.right)))
    return size(new) < size(trial.question.right) and size(old) + size(new) < 2 * SHORT and bool(step.said.strip())


def _of_the_edit(step: Step, slip: Explanation, mended: Formula) -> Iterator[str]:
    trial, question, cast = slip.trial, slip.trial.question, slip.trial.cast
    written = question.left if slip.on_left else question.right
    before, after = trial.unfolding(written), trial.unfolded(mended)
    old, new = difference(written, mended) if slip.on_left else difference(mended, written)  # from row to row
    is_piece = slip.slip in _PIECES
    dropped, added = (surplus(old, new), surplus(new, old)) if is_piece else (None, None)
    is_swap = slip.slip == "symbol" or slip.slip == "miscopy" and not (dropped or added)
    gone = atoms(before) - atoms(after)
    is_other = atoms(after) != atoms(before) and not (is_swap and is_stray(step, trial.sides[slip.on_left], gone))
    is_other &= slip.slip != "lost sum"  # an index that has lost its sum stands for nothing
    if slip.slip == "index":  # unlike two letters, two members of a sequence are seldom known to be equal
        is_swap, may_vanish = True, cast.has_arrays and free(old) == free(new)  # entries may be counted from 0
    elif is_swap or slip.slip == "offset":  # one letter may be known to equal another, as n may n₁
        is_kin = bool({letter(Name(x)) for x in gone} & {letter(Name(x)) for x in atoms(after)})
        is_new = bool(gone - atoms(trial.sides[slip.on_left])) or slip.on_left and bool(gone)
        may_vanish = is_kin or is_new and is_other and size(written) <= LONG or is_swap and bool(cast.follows)
    else:  # an operation that was dropped, unlike a term or a factor, cannot be 0 or 1
        may_vanish = _may_vanish(slip, None if dropped is old else dropped, added, is_other)
    is_profiled = question.premise is not None and question.premise.line is step.line  # x̄ may be the estimate of μ
    is_estimated = any(names.is_estimate(Name(text)) for text in atoms(after) - atoms(before))
    may_vanish |= (is_profiled or is_estimated) and is_swap and is_other
    may_vanish |= cast.is_piecewise and (is_swap or is_piece or bool(step.line.statement.conditions))
    if cast.is_flat and slip.slip not in ("sign", "digit"):  # unless it is the slip that spoils the shapes
        may_vanish |= slip.on_left or trial.asking(right=mended).cast.is_flat
    is_inside = _is_inside(slip, before, after, is_swap) and step.sign != "sim"
    is_mixup = is_swap and slip.slip != "index" and not (slip.on_left or is_profiled)
    long = "long" * (size(written) > LONG and not restated(trial))
    if is_mixup and is_unaccountable(step, trial, mended, is_inside):
        yield long
    else:
        yield "special" * _is_special(step, slip)
        yield from ["inside"] if is_inside else ["may vanish"] if may_vanish else ["other letters" * is_other, long]
    yield "short" * (max(size(written), size(mended)) < SHORT and not question.premise)
    is_squared = slip.slip == "lost power" and not _is_inverted(written, mended)
    yield "unsure" * (cast.has_arrays and is_squared)  # a projection is its own square
    yield "may vanish" * is_odd(written, mended)
    yield "opposite" * (slip.slip == "negation" and not question.premise)
    yield "variant" * _is_variant(step, slip, mended)


def _is_variant(step: Step, slip: Explanation, mended: Formula) -> bool:
    """Whether the edit only makes the formula a copy of an earlier one, from which it may be meant to differ."""
    trial, earlier, premise = slip.trial, restated(slip.trial), slip.trial.question.premise
    is_copy = bool(earlier and earlier.source and without_hats(mended) == without_hats(earlier.body))
    is_copy |= bool(premise and mended in premise.relation.sides and not step.line.statement.implied)
    has_more = not atoms(trial.unfolded(mended)) <= atoms(trial.sides[0])
    is_copy |= bool(earlier and step.place == 1 and has_more and trial.sense == "=")
    is_elsewhere = any(m.line and m.line.section is not step.line.section for m in trial.unfolding.chosen.values())
    if step.place == 1 and (is_elsewhere or earlier and len(step.said.split()) > 3):  # a loss, for a log-likelihood
        is_copy |= trial.asking(right=t.Neg(trial.question.right)).outcome == "holds"
    return is_copy and not step.line.claimed and not cues.summarises(step.line.section.title)


def _is_open(step: Step, trial: Trial) -> bool:
    """Whether a letter in the step may have a property that the page does not state, and that no edit would show."""
    cast, premise, folds = trial.cast, trial.question.premise, list(parts(t.Fold, *trial.sides))
    if trial.is_determined:
        return False
    is_total = any(Name(text) in terms(side) for text in cast.arities for side in trial.sides)  # n beside the n_i
    if is_total or cast.has_arrays or cast.is_piecewise or any(map(is_over_outcomes, folds)):
        return True
    if premise:
        return not (premise.by or step.line.statement.implied)
    weights = (fold for fold in parts(t.Fold, trial.question.left) if isinstance(fold.body, t.Index))
    is_lost = any(fold not in side.walk() for fold in weights for side in trial.sides)
    is_uneven = free(trial.sides[0]) != free(trial.sides[1]) and not trial.varying
    ours, theirs = (set(names.letters(side)) for side in (trial.question.left, trial.question.right))
    is_uneven |= all(lone - trial.unfolding.chosen.keys() for lone in (ours - theirs, theirs - ours))
    return is_lost or is_uneven or any(fold.high == names.UNKNOWN_SIZE for fold in folds)


def _is_inside(slip: Explanation, before: Formula, after: Formula, is_swap: bool) -> bool:
    """A function with no formula may have any symmetry, and so may a law; an edit inside one may show nothing."""
    moments, kinds = list(parts(t.Moment, *slip.trial.sides)), (t.Apply, t.Moment)[: 1 + is_swap]
    if any(isinstance(power.base, t.Neg) for power in parts(t.Pow, *moments)) or any(map(is_numeric, moments)):
        return True
    if slip.slip in ("operator", "lost sum") and not moments or slip.trial.is_determined:
        return False
    if is_swap and atoms(before) & slip.trial.cast.random and not atoms(after) & slip.trial.cast.random:
        return True  # the author may know that its mean is the other letter
    swapped = {letter(name).lower() for name in map(names.name_of, difference(before, after)) if name}
    if is_swap and len(swapped) > 1 and not is_odd(before, after):
        return False  # a symmetry may put X₁ for X₂, but not for Y
    old, new = ({term for term in terms(side) if isinstance(term, kinds)} for side in (before, after))
    old, new = ({x for x in side if not any(map(slip.trial.cast.subject, x.children()))} for side in (old, new))
    return not new <= old or new != old and slip.slip == "sign"


def _may_vanish(slip: Explanation, dropped: Formula | None, added: Formula | None, is_other: bool) -> bool:
    """Whether what the author dropped or added may be 0 or 1. Plain arithmetic is not, unless a letter has a value."""
    trial = slip.trial
    if is_opaque(trial) and (slip.slip in _PIECES or slip.slip == "factor" and trial.sense != "near"):
        return True
    if dropped:
        is_tied = len(free(dropped)) > 1 and (trial.cast.has_arrays or isinstance(dropped, t.Add))  # as p + q may be 1
        is_plain = trial.outcome == "fails" and not (is_tied or contains(trial.unfolding(dropped), *_OPERATIONS))
        return is_other or not (is_plain or trial.question.premise)
    if added:
        is_total = any(isinstance(part, t.Fold | t.Integral) for part in (added, *added.children()))
        return is_total or is_other and restated(trial) is not None
    return is_other


def _repeats_a_term(question: Question) -> bool:
    """Whether a long term is added to itself, as one is that was copied and never changed."""
    ours, theirs = (list(getattr(side, "terms", ())) for side in (question.right, question.left))
    return len(ours) == 2 and ours[0] == ours[1] and size(ours[0]) > SHORT and theirs.count(ours[0]) < 2
