"""What else might be true of the worlds in which a step is meant: stated on the page, or left unsaid."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...formula import tree as t
from ...formula.context import REALS
from ...formula.tree import Formula, Name
from ..costs import Change
from ..meaning import densities, ranges
from ..meaning.definitions import is_head
from ..meaning.shapes import ONE, key
from ..meaning.structure import GENERAL
from ..meaning.unfolding import atoms
from ..names import contains, estimated, free, is_estimate, is_numeric, letter, letters, parts
from ..reading import cues
from ..worlds.cast import Cast
from .randomness import of_densities, of_moments
from .trial import Trial

MAX_EQUATIONS = 3
_LABELS = densities.BINARY.values, ranges.SIGN.values


def worked_out(trial: Trial) -> Iterator[Trial]:
    """With its integrals and series given their true values, where the trial only compared them term by term."""
    if any(parts(t.Integral, *trial.sides)) or any(fold.high == t.INFINITY for fold in parts(t.Fold, *trial.sides)):
        yield trial.supposing(Change("worked"))


def suppositions(trial: Trial) -> Iterator[Trial]:
    if trial.sense[0] in "<>":
        return
    equations = [Change("equation", relation) for relation in _constraints(trial)]
    sets = [[equation] for equation in equations] + [equations] * (len(equations) > 1)
    for changes in (*sets, *_of_arrays(trial, equations), *_of_numbers(trial), *of_densities(trial)):
        yield trial.supposing(*changes)
    yield from (trial.supposing(*changes, spreads=spreads) for changes, spreads in of_moments(trial))


def _of_arrays(trial: Trial, equations: list[Change]) -> Iterator[list[Change]]:
    cast, says = trial.cast, trial.question.scope.line.section.says
    if "matrix" in cast.typing.kinds.values():
        special = tuple(x for x in letters(*trial.sides) if cast.scope.structure(x.text) - {"symmetric", GENERAL})
        told = [Change("structure", t.Listing(special, ""))] * bool(special)
        for one in (*told, *_called_symmetric(trial), *_perhaps_symmetric(trial)):
            yield from ([one], *[[one, *equations]] * bool(equations))
        yield [Change("scalars")]
        yield from ([Change(kind)] for kind in ("projection", "diagonal") if says(kind))
        for group in _transposed(cast, bool(says("orthogonal"))):
            yield [Change("orthogonal", group, bool(says("orthogonal"))), Change("symmetric", stated=True)]
    is_counted = any(call.function in ("abs", "det", "tr", "rank") for call in cast.calls) or t.Fold in cast.kinds
    if _has_an_open_size(cast) and (is_counted or any(text.startswith("ones") for text in cast.ranks)):
        powers = [node.exponent for node in cast.nodes if isinstance(node, t.Pow)]
        known = [Name(text) for text, allowed in cast.counts.items() if allowed == ranges.SIZE]
        found = dict.fromkeys([*known, *letters(*powers, *trial.sides)])
        yield from [[Change("dimension", n)] for n in found if not cast.shape(n.text, 0) and len(n.text) == 1][:3]


def _has_an_open_size(cast: Cast) -> bool:
    return cast.has_arrays and (not cast.dimensions or any(isinstance(size, str) for size in cast.dimensions))


def _of_numbers(trial: Trial) -> Iterator[list[Change]]:
    cast, line, written = trial.cast, trial.question.scope.line, letters(*trial.sides)
    says = line.section.says
    if not _has_an_open_size(cast) and any(cast.range(x.text, cast.arities.get(x.text, 0)) == REALS for x in written):
        yield [Change("positive")]
    has_a_base = is_numeric(*trial.sides) or any(x.base == t.number(2) for x in parts(t.Pow, *trial.sides))
    is_natural = "\\ln" in line.statement.passage.tex or says("nats") and not says("bits")
    if has_a_base and not is_natural and any(call.function == "log" for call in cast.calls):
        yield from ([Change("base", t.number(b), bool(says(f"base {b}")))] for b in (2, 10))
    for total in list(dict.fromkeys(_totals(cast.nodes)))[:3] if t.Index in cast.kinds else ():
        yield [Change("total", total, bool(says("total")) and _is_by_rows(total))]
    entries = (x for x in written if cast.arities.get(x.text) == 2 and not cast.shape(x.text, 0))
    for matrix in [x for x in entries if letter(x) not in "xyz"][:2]:
        is_named = any(matrix in named for named in says("covariance"))
        yield [Change("mirrored", matrix, is_named or "symmetric" in cast.scope.structure(matrix.text))]
    for entry in (x for x in written if x.label[1:] and x.label < x.label[::-1] and x.label.isdigit()):
        if (mirror := Name(f"{entry.stem}_{entry.label[::-1]}")) in written and not cast.has_arrays:
            yield [Change("total", t.chain(mirror, "=", entry), bool(says("covariance")))]
    if t.Index in cast.kinds and says("binary"):
        yield [Change("binary")]
    for label in () if cast.has_arrays or cast.events else (x for x in written if x.text in ("y", "z")):
        yield from ([Change("two values", t.chain(label, "in", t.Listing(values, "{}")))] for values in _LABELS)


def _called_symmetric(trial: Trial) -> list[Change]:
    """Unless it is called so outright, what is random, or is transposed and never inverted, is no covariance."""
    section, written = trial.question.scope.line.section, set(letters(*trial.cast.formulas))
    inverted = {key(x.base) for line in section.lines for x in parts(t.Pow, *line.formulas)}
    oblong = {found.rstrip("[]()") for found in trial.cast.symbols.evidence.transposed - inverted} | trial.cast.random
    said = [{x for x in named if letter(x)[:1].isupper()} or written for named in section.says("covariance")]
    group = {x for named in said for x in named if estimated(x).text not in oblong}.union(*section.says("symmetric"))
    group = {x for x in group if trial.question.scope.structure(x.text) != {GENERAL}}
    return [Change("symmetric", t.Listing(tuple(sorted(group, key=str)), ""), stated=True)] * bool(group & written)


def _perhaps_symmetric(trial: Trial) -> list[Change]:
    """Whoever ends with XᵀX or AΣAᵀ has not taken X or A to be."""
    sandwiches = {x for product in parts(t.Mul, trial.question.right) for x in _on_both_sides(product)}
    others = tuple(x for x in letters(*trial.cast.formulas) if x not in sandwiches)
    return [Change("symmetric", t.Listing(others, "") if sandwiches else None)] * bool(others)


def _on_both_sides(product: Formula) -> list[Formula]:
    factors = getattr(product, "factors", ())
    return [x for x in factors if t.Transpose(x) in factors]


def _constraints(trial: Trial) -> list[t.Relation]:
    """The equations above that tie together what the step depends on."""
    scope, involved = trial.question.scope, atoms(t.Listing(trial.sides))
    found, written = [], letters(trial.question.left, trial.question.right)
    is_general = not any(map(is_estimate, written)) and not scope.line.members[2:] and is_head(trial.question.left)
    left_free = {estimated(name).text for name in written if is_estimate(name) and estimated(name) in written}
    used = {scope.line, *(meaning.line for meaning in trial.unfolding.chosen.values())}  # no line vouches for itself
    for equation in reversed(scope.page.equations[-30:] if not trial.question.premise else ()):
        # A first-order condition holds only at the estimate; and beside its estimate, a parameter is free.
        is_restated = equation.relation.sides[0] == trial.question.left and is_general
        if equation.by and is_general or is_restated or left_free & atoms(equation.relation):
            continue
        is_idle = equation.tacit and not cues.sets_to_zero(scope.page.words_since(equation.line, scope.line))
        if not (is_idle or equation.defines or equation.line in used or contains(equation.relation, t.Integral)):
            tied = atoms(equation.relation.map(trial.unfolding))
            found += [equation.relation] if tied and tied <= involved else []
    return list(dict.fromkeys(found))[:MAX_EQUATIONS]


def _transposed(cast: Cast, is_said: bool) -> list[Formula]:
    """The matrices that stand transposed: each alone, and all together. Nobody inverts what is known to be I."""
    found = (node.body for node in cast.nodes if isinstance(node, t.Transpose) and isinstance(node.body, Name))
    inverted = [x.base for x in cast.nodes if isinstance(x, t.Pow) and len(x.base.children()) == 2 and not is_said]
    found = (name for name in found if not any(name in _on_both_sides(base) for base in inverted))
    names = tuple(name for name in found if ONE not in (cast.shape(name.text, 0) or (ONE,)))[:3]
    return [t.Listing(group, "") for group in dict.fromkeys([*zip(names), names]) if group]


def _totals(nodes: list[Formula]) -> Iterator[t.Relation]:
    """That weights sum to 1, if they are called p or their sum is written; that data have the mean taken off them."""
    for fold in (node for node in nodes if isinstance(node, t.Fold) and node.operator == "sum"):
        varying = [x for x in getattr(fold.body, "factors", [fold.body]) if fold.variable.text in free(x)]
        if len(varying) == 1 and isinstance(varying[0], t.Index) and fold.high != t.INFINITY:
            yield t.chain(replace(fold, body=varying[0]), "=", 1)
        for part in fold.body.walk():
            match part:
                case t.Mul((t.Index(Name("p" | "pi" | "q")) as weight, *_)):
                    yield t.chain(replace(fold, body=weight), "=", 1)
                case t.Add((t.Index(), t.Neg(Name("mu" | "m")))):
                    yield t.chain(replace(fold, body=part), "=", 0)


def _is_by_rows(total: t.Relation) -> bool:
    """It is the rows of a stochastic matrix that sum to 1."""
    fold = next(parts(t.Fold, total))
    return getattr(fold.body, "indices", [fold.variable])[-1] == fold.variable
