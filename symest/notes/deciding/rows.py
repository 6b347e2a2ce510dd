"""A step as a row of a solution: the earlier equation or inequality that it may follow from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..costs import Change
from ..meaning.definitions import is_head
from ..meaning.page import ZERO, Equation, differentiated, is_recurrent
from ..meaning.scope import Scope
from ..meaning.unfolding import atoms
from ..names import contains, estimated, is_estimate, letters, name_of, parts, without_hats
from ..reading import cues
from .step import Step
from .trial import Question

MAX_PREMISES = 3


def rearranged(step: Step, asked: Question) -> Iterator[Question]:
    """An inequality that the one before is rearranged into has the same boundary, and holds on the same side of it."""
    if len(step.line.members) > 2 or not step.line.position:
        return
    line = step.page.lines[step.line.position - 1]
    orders = [t.chain(left, sign, right) for left, sign, right in line.links() if sign[0] in "<>"]
    if orders and len(orders[-1].signs[0]) <= len(step.sign):  # what is strict follows only from what is strict
        row = replace(asked.under("row"), sense="=", premise=Equation(line, orders[-1]))
        for sides, one in ((asked.compared, row), (asked.compared[::-1], row.under("turned"))):
            truths = (t.call("indicator", order) for order in (orders[-1], t.chain(sides[0], asked.sense, sides[1])))
            yield replace(one, also=t.equal(*truths))


def solved(step: Step, left: Formula, right: Formula) -> Iterator[Question]:
    """Against each equation that the row may follow from, the latest first."""
    left = _as_an_estimate(step, left, right)
    fixed = (x.relation.sides for x in step.page.equations[-1:] if x.line.position + 1 == step.line.position)
    is_fixed_point = any(x == left and is_recurrent(x, y) for x, y in fixed)
    is_sought = is_fixed_point or name_of(left) and not isinstance(left, t.Apply)
    unknown = left if is_sought and not is_recurrent(left, right) else None
    if differentiated(left) or differentiated(right) or not unknown and is_head(left) and not is_recurrent(left, right):
        return
    row = t.chain(left, "=", right)
    premises = [found for premise in _premises(step, unknown) if (found := _in_letters_of(row, premise, unknown))]
    premises = [one for one in premises if _is_clipped(one.relation) or not _is_clipped(right)]
    for rank, premise in enumerate(premises[:MAX_PREMISES]):
        changes = (Change("row"), *[Change("earlier row")] * (rank > 0))
        scope = Scope(step.page, step.line, step.place, premise.line)
        asked = Question(left, "=", right, scope, changes, premise=premise)
        for k, value in enumerate(step.right.readings[:2]):
            asked = replace(asked.under("notation", value) if k else asked, right=value)
            yield replace(asked, left=premise.relation, sense="solves", unknown=unknown) if unknown else asked
    if unknown and (system := _system(step, without_hats(unknown))) and (joint := _in_letters_of(row, system, unknown)):
        scope = Scope(step.page, step.line, step.place, system.line)
        yield Question(left, "=", right, scope, (Change("row"),), premise=joint)


def _as_an_estimate(step: Step, left: Formula, right: Formula) -> Formula:
    """What a first-order condition in θ leads to is its solution, whether that is called θ̃, θ₀ or θ⁽ᵗ⁺¹⁾."""
    name, bare = name_of(left), left.base if isinstance(left, t.Pow) else left
    if not name or is_estimate(name) or isinstance(left, t.Apply):
        return left
    for one in reversed(step.page.equations[-3:]):
        by, written = one.by.base if isinstance(one.by, t.Pow) else one.by, letters(one.relation)
        if not by or not (own := name_of(by)) or names.letter(own) != names.letter(name) or bare in one.relation.walk():
            continue
        marked = {names.letter(x) for x in letters(right) if x not in written and "bar:" not in x.text}
        is_plain = marked.isdisjoint(map(names.letter, written)) and own not in letters(right)  # no update, nor μ̃ for μ
        is_led = step.concludes_from(one.line) or re.search(r"(new|\+1)$", name.text)
        if (
            is_plain
            and is_led
            and name.label.startswith(own.label)
            and {*getattr(by, "indices", ())} <= {*getattr(bare, "indices", ())}
        ):
            estimate = t.Index(own.accented("hat"), by.indices) if isinstance(by, t.Index) else own.accented("hat")
            return estimate**2 if isinstance(left, t.Pow) else estimate
    return left


def _system(step: Step, sought: Formula) -> Equation | None:
    """The equations of the display before, taken together."""
    shown = [one for one in step.page.equations[-6:] if one.line.statement.passage is not step.right.side.passage]
    shown = [one for one in shown if one.line.statement.passage is shown[-1].line.statement.passage and not one.defines]
    if not 1 < len(shown) < 4 or step.page.displays_between(shown[-1].line, step.line) > 2:
        return None
    sides = (t.Listing(side, "()") for side in zip(*(one.relation.sides for one in shown)))
    by = sought if any(one.by == sought for one in shown) else None
    return replace(shown[-1], relation=t.equal(*sides), by=by, tacit=False)


def _is_clipped(formula: Formula) -> bool:
    """As an estimate is that gathers several cases, in some of which no derivative vanishes."""
    return any(call.function in ("max", "min") for call in parts(t.Call, formula))


def _premises(step: Step, unknown: Formula | None) -> Iterator[Equation]:
    line, page = step.line, step.page
    name = name_of(unknown) if unknown else None
    is_marked = name is not None and is_estimate(name)
    for premise in reversed(page.equations[-40:]):
        gap = page.displays_between(premise.line, line)
        if premise.line.position < line.position and (is_marked or gap < 4):
            is_cued = cues.seeks_stationary_point(page.words_since(premise.line, line)) or line.statement.implied
            goes_on = (line.statement.implied or premise.line in page.solved) and not gap
            is_meant = not premise.tacit or is_marked or is_cued or ZERO in line.formulas
            if is_meant and (goes_on or not premise.defines):
                yield premise
    if unknown and is_marked:  # with no equation written, the likelihood's own score is the premise
        parameter = without_hats(unknown)
        likelihoods, needed = (Name("ell")(parameter), Name("l")(parameter)), names.free(parameter)
        found = [one for one in likelihoods if _is_in(step.scope, one, needed)]
        prior, is_map = Name("p")(parameter), "MAP" in f"{name and name.text.upper()} {line.sentence}"
        if found and (not is_map or step.scope.meanings(prior)):
            slope = t.Derivative(t.add(found[0], *[t.call("log", prior)] * is_map), (parameter,))
            yield Equation(line, t.chain(slope, "=", 0), parameter, tacit=True)


def _is_in(scope: Scope, likelihood: Formula, parameters: frozenset[str]) -> bool:
    """Whether it has a formula in these letters, and not in another of which they are a function."""
    for meaning in scope.meanings(likelihood)[:1]:
        if meaning.source:
            return parameters <= names.free(*meaning.source.line.formulas)
        inner = (x for x in parts(t.Apply, meaning.body) if names.is_likelihood(x) and scope.meanings(x))
        return all(_is_in(scope, x, parameters) for x in inner if x.function == Name("L") or scope.stated(x))
    return False


def _renamed(formula: t.F, new: dict[Name, Name]) -> t.F:
    return formula.map(lambda child: new.get(child, child) if isinstance(child, Name) else _renamed(child, new))


def _in_letters_of(row: Formula, premise: Equation, unknown: Formula | None) -> Equation | None:
    """The premise with hats put on or taken off as the row has them; None if it is about something else."""
    ours, theirs = letters(row), set(parts(Name, premise.relation))
    twins = {estimated(name): name for name in ours if estimated(name) not in ours or not is_estimate(name)}
    renames = {name: twins[estimated(name)] for name in theirs if estimated(name) in twins and name not in ours}
    cased = set("xyzXYZ") & {names.letter(name) for name in ours} - {names.letter(name) for name in theirs}
    for name in () if contains(row, t.Transpose) else theirs:  # an estimator has X where the likelihood has x
        if (old := names.letter(name)).swapcase() in cased - {names.letter(x).swapcase() for x in ours}:
            renames[name] = Name(re.sub(rf"\b{old}(?![a-z])", old.swapcase(), name.text), name.bold)
    renames = {old: new for old, new in renames.items() if new not in theirs}
    relation = _renamed(premise.relation, renames)
    if unknown:
        root = unknown.base if isinstance(unknown, t.Pow) else unknown
        by = without_hats(premise.by.base if isinstance(premise.by, t.Pow) else premise.by) if premise.by else None
        is_about = (root in relation.walk() or by is not None) and by in (None, without_hats(root))
    else:
        is_about = 2 * len(atoms(row) & atoms(relation)) >= len(atoms(row)) > 0 or premise.by in ours
    return replace(premise, relation=relation) if is_about else None
