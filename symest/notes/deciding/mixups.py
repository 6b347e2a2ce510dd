"""One letter written for another: which may have been meant, and whether the author could take the two to be equal."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..meaning.unfolding import atoms, terms
from ..names import contains, free, letter, letters, parts, sample_of, unmarked, without_hats
from .edits import is_odd, renamings, symbols_in
from .step import Step
from .trial import Trial


def remarked(step: Step, trial: Trial) -> Iterator[Formula]:
    """The right side, with other marks on a letter that the left does not account for: bₙ for b, σ̂ for σ, x̄ for x."""
    lines = step.page.lines[: None if step.line.claimed else step.line.position + 1]
    known = letters(*(side for line in reversed(lines) for side in line.formulas))
    right, samples = trial.question.right, {member.base for member in parts(t.Index, trial.sides[0])}
    for old in letters(right):
        if old in samples and old in terms(right):
            yield from renamings(right, old, old.accented("bar"))
        if atoms(trial.unfolding(old)) & trial.apart[1]:
            for new in (x for x in known if letter(x) == letter(old) and x != old):
                yield from renamings(right, old, new)


def is_unaccountable(step: Step, trial: Trial, mended: Formula, is_inside: bool) -> bool:
    """Whether no equality of the two letters would explain it, even one that the page leaves unsaid."""
    left, written, cast = trial.question.left, trial.question.right, trial.cast
    ours, theirs = (Counter(symbols_in(side)) for side in (written, mended))
    if cast.follows or is_odd(written, mended) or without_hats(written) == without_hats(mended):
        return False
    gone, dummies = free(written) - free(mended), {x.variable.text for x in left.walk() if isinstance(x, t.BINDERS)}
    is_escaped = bool(gone) and gone <= dummies - free(trial.sides[0]) and trial.sense != "primitive"
    # Whoever substitutes does so throughout the row.
    is_partial = len(ours - theirs) == len(theirs - ours) == 1 and (theirs - ours).keys() <= ours.keys()
    is_partial = is_partial and not (is_inside or cast.is_piecewise or trial.asking(right=mended).cast.is_flat)
    return is_escaped or is_partial or is_stray(step, trial.sides[0], gone)


def may_be_level(step: Step, trial: Trial) -> bool:
    """Whether the step merges members of a family, such as the σₜ, which the words may have made equal."""
    left, right = trial.question.compared
    ours, theirs = (Counter(map(_family, set(symbols_in(side)))) for side in (left, right))
    summed = () if contains(right, t.Fold) else {*parts(t.Index, *parts(t.Fold, left))} & {*parts(t.Index, right)}
    merged = {*(ours - theirs), *map(_family, summed)} & theirs.keys()
    return bool(merged - set("xyzXYZ") and step.line.section.says("level"))


def _family(symbol: Formula) -> str:
    return symbol.stem if isinstance(symbol, Name) else sample_of(symbol)


def is_stray(step: Step, side: Formula, texts: frozenset[str]) -> bool:
    """Whether these letters stand in no other line, nor on that side even bare: A* and A₀ go with A, and θ with θ̂."""
    others = [side for line in step.page.lines if line is not step.line for side in line.formulas] if texts else []
    bare = {re.sub(r".*:|_(0|true)$", "", unmarked(text)).lower() for text in texts}
    known = {form.lower() for text in free(side, *others) for form in (text, unmarked(text))}
    is_akin = not bare.isdisjoint(unmarked(text).lower() for text in free(side))
    return bool(others) and not is_akin and known.isdisjoint(map(str.lower, texts))
