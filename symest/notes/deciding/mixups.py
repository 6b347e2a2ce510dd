"""One letter written for another: which may have been meant, and whether the author could take the two to be equal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...formula.tree import Formula
from ..meaning.unfolding import atoms
from ..names import free, letter, letters, unmarked
from .edits import renamings, symbols_in
from .step import Step
from .trial import Trial


def remarked(step: Step, trial: Trial) -> Iterator[Formula]:
    """The right side, with other marks on a letter that the left does not account for: bₙ for b, σ̂ for σ, δ₀ for δ₁."""
    lines = step.page.lines[: None if step.line.claimed else step.line.position + 1]
    known = letters(*(side for line in reversed(lines) for side in line.formulas))
    for old in letters(trial.question.right):
        if atoms(trial.unfolding(old)) & trial.apart[1]:
            for new in (x for x in known if letter(x) == letter(old) and x != old):
                yield from renamings(trial.question.right, old, new)


def is_partial(written: Formula, mended: Formula) -> bool:
    """Whether the row has the letter that was meant elsewhere. Whoever substitutes does so throughout."""
    ours, theirs = (Counter(symbols_in(side)) for side in (written, mended))
    return len(ours - theirs) == len(theirs - ours) == 1 and (theirs - ours).keys() <= ours.keys()


def is_stray(step: Step, side: Formula, texts: frozenset[str]) -> bool:
    """Whether these letters stand neither on that side nor in any other line, with any accent or in either case."""
    others = [side for line in step.page.lines if line is not step.line for side in line.formulas] if texts else []
    return bool(others) and _bare(texts).isdisjoint(_bare(free(side, *others)))


def _bare(texts: frozenset[str]) -> set[str]:
    return {unmarked(text).rpartition(":")[2].lower() for text in texts}
