"""What a section shows of its symbols: which are arrays or random, and the shapes that then fit a step."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula, Name
from ..names import contains, letter, letters, name_of, operands, parts
from ..reading import cues
from ..reading.document import Line, Section
from ..reading.lexicon import GREEK
from .densities import NORMALS, family
from .ranges import probabilities, whole_numbers
from .shapes import ONE, Misfit, Sizes, Typing, is_identity, key, key_of, units

_SUMS = t.Add, t.Neg, t.Mul
_OF_ARRAYS = "tr", "det", "norm", "Lp", "rank", "unit"
MAX_CHANGES = 12
MAX_WORK = 6_000  # nodes given a shape, over all the changes


@dataclass
class Evidence:
    """`kinds` are `scalar`, `vector`, `row` or `matrix`."""

    kinds: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, tuple[Formula, Formula]] = field(default_factory=dict)
    transposed: set[str] = field(default_factory=set)
    bold: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)  # the arrays that the words of this section call so
    local: set[str] = field(default_factory=set)  # the arrays for which this very section gives evidence

    @property
    def matrices(self) -> set[str]:
        """The capitals that this section gives two dimensions."""
        sized = (found for found, size in self.sizes.items() if ONE not in size)
        return {found for found in sized if found in self.local and found[0].isupper() and found != "N"}

    def shows_arrays(self, formulas: Iterable[Formula]) -> bool:
        nodes = list(_outside_calls(*formulas))
        is_typed = any(isinstance(node, t.Call) and node.function in _OF_ARRAYS for node in nodes)
        is_typed |= any(isinstance(x, t.Index) and isinstance(x.base, t.Mul | t.Moment | t.Add) for x in nodes)
        is_typed |= any(map(_by_entries, nodes))
        inverted = (node.base for node in nodes if isinstance(node, t.Pow) and node.exponent == t.number(-1))
        products = (base.factors for base in inverted if isinstance(base, t.Mul))  # (AB)⁻¹
        is_typed |= any(all(getattr(factor, "text", "").isupper() for factor in factors) for factors in products)
        is_typed |= any(map(_is_of_matrices, nodes))
        is_declared = any(key(node) in self.local or isinstance(node, Name) and node.bold for node in nodes)
        return is_typed or is_declared or any(isinstance(node, t.Transpose | t.Array) for node in nodes)

    def guesses(self, formulas: Sequence[Formula]) -> dict[str, str]:
        guessed: dict[str, str] = {}
        for node in _outside_calls(*formulas):
            for part, kind in _hints(node):
                if found := key(part):
                    guessed[found] = kind if kind == "scalar" else guessed.get(found, kind)
        written = [unit for formula in formulas for unit in units(formula)]
        bold = {found for found, name in written if name.bold}
        for found, name in written:
            capital = letter(name)[:1].isupper() and letter(name) != "N" and (letter(name).istitle() or name.bold)
            usual = "matrix" if capital and (name.bold or found[-1] != ")") else "vector" if name.bold else "scalar"
            is_entry = found.endswith("[][]") and self.kinds.get(found[:-4]) == "matrix"
            is_entry |= self.kinds.get(found) == "vector" and found in self.bold - bold  # x is not the bold x
            guessed[found] = "scalar" if is_entry else self.kinds.get(found) or guessed.get(found, usual)
        return guessed


def _is_of_matrices(node: Formula) -> bool:
    """As in I - H, K + σ²I and PDP⁻¹."""
    match node:
        case t.Mul((first, _, last)) if last == first**-1 or first == last**-1:
            return all(letter(name).istitle() for name in letters(first))
        case t.Add((unit, t.Neg(Name() as matrix), *_)) if is_identity(unit):
            return matrix.text.isupper()
        case t.Add((Name() as matrix, t.Mul((scale, unit)) | t.Neg(t.Mul((scale, unit))))) if is_identity(unit):
            return letter(matrix).istitle() and letter(name_of(scale) or matrix) in GREEK
    return False


def _outside_calls(*formulas: Formula) -> Iterator[Formula]:
    for formula in formulas:
        yield formula
        yield from () if isinstance(formula, t.Apply) else _outside_calls(*formula.children())


def _hints(node: Formula) -> Iterator[tuple[Formula, str]]:
    """What the place of a letter says about it."""
    match node:
        case t.Transpose(body) if name := name_of(body):
            yield body, "matrix" if letter(name)[:1].isupper() else "vector"
        case t.Transpose(t.Add() as body):
            terms = (term.body if isinstance(term, t.Neg) else term for term in body.terms)
            yield from ((term, "vector") for term in terms if _is_small(term))
        case t.Array() if any(isinstance(entry, t.Derivative) for entry in node.children()):
            yield from ((part, "scalar") for part in node.walk() if isinstance(part, Name) and not part.bold)
        case t.Derivative():
            yield from (hint for x in _by_entries(node) for hint in ((x.base, "vector"), (x, "scalar")))
        case t.Moment(_, (t.Array() as stacked, *_)):
            yield from ((part, "scalar") for part in stacked.children() if isinstance(part, Name) and not part.bold)
        case t.Call("norm" | "Lp", (body, *_)):
            yield from (
                (term, "vector") for term in operands(body, *_SUMS) if not isinstance(body, t.Mul) and _is_small(term)
            )
        case t.Fold(high=scalar) | t.Div(denominator=scalar) | t.Call("gamma" | "log" | "factorial", (scalar,)):
            yield from (
                (part, "scalar") for part in operands(scalar, *_SUMS) if not contains(scalar, t.Transpose, t.Call)
            )
        case t.Pow(base, exponent):
            yield from ((part, "scalar") for part in exponent.walk() if not contains(exponent, t.Transpose, t.Call))
            if _is_small(base):
                yield base, "scalar"
        case t.Mul(factors):
            for left, right in zip(factors, factors[1:]):
                if isinstance(left, t.Transpose) and right is factors[-1]:
                    yield from ((term, "vector") for term in operands(right, t.Add, t.Neg) if _is_small(term))


def _by_entries(node: Formula) -> list[t.Index]:
    """The θᵢ of ∂f(θ)/∂θᵢ, which makes a vector of θ."""
    entries = (x for x in getattr(node, "variables", ()) if isinstance(x, t.Index) and not x.indices[1:])
    return [x for x in entries if any(x.base in call.children() for call in parts(t.Apply, node))]


def _is_small(node: Formula) -> bool:
    return key(node) is not None and (name := name_of(node)) is not None and letter(name)[:1].islower()


def infer(sides: Sequence[Formula], evidence: Evidence) -> Typing | None:
    """Shapes under which the sides can be compared; None if there are none."""
    if evidence.shows_arrays(sides):
        guessed = evidence.guesses(sides)
        normed = {key(x.arguments[0]) or "" for x in parts(t.Call, *sides) if x.function == "norm"} & {*evidence.sizes}
        averaged = {key(moment.arguments[0]) for moment in parts(t.Moment, *sides)}  # E[X] is any X
        matrices = (evidence.matrices | normed | evidence.named | set(_operators(sides))) - averaged
        for sizes in (evidence.sizes, {})[: 1 + bool(evidence.sizes)]:
            if typing := _repaired(sides, guessed, sizes, matrices | evidence.transposed):
                oblong = (found for found, size in evidence.sizes.items() if len({*size, ONE}) == 3)
                shapes = filter(None, (typing.of_key(found) for found in oblong if found in evidence.local))
                return None if any(typing.size(rows) == typing.size(columns) for rows, columns in shapes) else typing
        if any(parts(t.Transpose, *sides)) or any(x in matrices for side in sides for x, _ in units(side)):
            return None
    return Typing({}, {})


def _operators(sides: Sequence[Formula]) -> Iterator[str]:
    """The capitals that stand where no number would: the A of xᵀAx, and of ‖Ax - y‖."""
    normed = (call.arguments[0] for call in parts(t.Call, *sides) if call.function == "norm")
    residuals = set(parts(t.Mul, *(x for x in normed if isinstance(x, t.Add))))
    for product in parts(t.Mul, *sides):
        match tuple(map(_uninverted, product.factors)):
            case t.Transpose(x), Name() as matrix, y if x == y and not _is_small(matrix):
                yield key_of(matrix.text)
            case Name() as matrix, Name() as x if product in residuals and _is_small(x) and not _is_small(matrix):
                yield key_of(matrix.text)


def _tried(sides: Sequence[Formula], kinds: Mapping[str, str], sizes: Sizes) -> tuple[Typing, tuple[Formula, ...]]:
    typing = Typing(kinds, sizes)
    try:
        typing.alike(sides)
    except Misfit as misfit:
        return typing, misfit.nodes
    return typing, ()


def _repaired(sides: Sequence[Formula], kinds: dict[str, str], sizes: Sizes, arrays: set[str]) -> Typing | None:
    typing, misfits = _tried(sides, kinds, sizes)
    settled, work = set(sizes), 0
    for _ in range(MAX_CHANGES):
        if not misfits:
            return typing
        suspects = {found: name for node in reversed(misfits) for found, name in reversed(list(units(node)))}
        changes = [
            (found, kind)
            for kind in ("vector", "scalar", "matrix", "row")
            for found, name in suspects.items()
            if found not in settled and kind != typing.kinds.get(found)
            if kind != "scalar" or not (name.bold and (letter(name).isupper() or "[" not in found) or found in arrays)
            if kind != ("row" if letter(name)[:1].isupper() else "matrix")
        ]
        if not changes or (work := work + min(len(changes), 40) * typing.steps) > MAX_WORK:
            return None
        attempts = []
        for found, kind in sorted(changes, key=lambda change: letter(suspects[change[0]])[:1].isupper())[:40]:
            attempts.append((_tried(sides, {**typing.kinds, found: kind}, sizes), found))
            if not attempts[-1][0][1]:
                break
        is_small = {found: letter(name)[:1].islower() for found, name in suspects.items()}
        gains = [a for a in attempts if not a[0][1] or is_small[a[1]] and a[0][0].steps > typing.steps]
        (typing, misfits), found = max(gains or attempts, key=lambda attempt: (not attempt[0][1], attempt[0][0].steps))
        settled.add(found)
    return None


def starting(variables: Iterable[Variable]) -> Evidence:
    """What is known before the page is read."""
    arrays = (x for x in variables if x.shape)
    return Evidence({x.name.text + "[]" * len(x.length): "matrix" if x.shape[1:] else "vector" for x in arrays})


def gather(section: Section, earlier: Evidence | None) -> Evidence:
    """What a section shows about shapes, on top of what the sections before it did."""
    own = Evidence()
    for previous, line in zip([None, *section.lines], section.lines):
        _note_declarations(own, line, previous)
    formulas = [formula for line in section.lines for formula in line.formulas]
    own.transposed = {found for x in parts(t.Transpose, *formulas) if (found := key(_uninverted(x.body)))}
    own.bold = {found for side in formulas for found, name in units(side) if name.bold}
    own.local = {*own.kinds, *own.transposed}
    for product in parts(t.Mul, *formulas) if section.says("matrices") else ():
        usual = {name.text for name in letters(product)} & {"A", "B", "C", "Sigma", "Lambda"}
        own.local |= usual if len(usual) > 1 else set()
    if earlier:
        own.kinds, own.sizes = earlier.kinds | own.kinds, earlier.sizes | own.sizes
    equations = [[left, right] for line in section.lines for left, sign, right in line.links() if sign in ("=", ":=")]
    known = [[side for side in sides if not isinstance(side, t.Apply | t.Listing)] for sides in equations]
    for sides in sorted(known, key=lambda sides: -len(list(parts(t.Transpose, *sides)))):
        if own.shows_arrays(sides) and (typing := infer(sides, own)):
            arrays = {found: kind for found, kind in typing.kinds.items() if kind not in ("scalar", "row")}
            arrays = {found: kind for found, kind in arrays.items() if own.kinds.get(found) != "matrix"}
            own.kinds |= arrays
            own.local |= arrays.keys()
    return own


def _uninverted(node: Formula) -> Formula:
    return node.base if isinstance(node, t.Pow) else node


def _note_declarations(own: Evidence, line: Line, previous: Line | None) -> None:
    subject = line.members[0].formula
    subjects = subject.items if isinstance(subject, t.Listing) else (subject,) if subject else ()
    size = next((_space(right) for _, sign, right in line.links() if sign == "in"), None)
    word = cues.shape_word(line.prose) or cues.predicate(line.description)
    if not size and previous and previous.inline and cues.describes(line.prose) and len(previous.formulas) == 1:
        size = _size(previous.formulas[0], "dimensional" in line.prose and word == "vector", previous)
    if not size and line.size:
        size = _size(line.size.formulas[0], False, line.size)
    laws = (law for _, sign, law in line.links() if sign == "sim" and isinstance(law, t.Apply) and law.arguments[1:])
    word = "vector" if any(law.arguments[-1] == Name("Sigma") and family(law) in NORMALS for law in laws) else word
    for found in filter(None, map(key, subjects)):
        if size:
            own.sizes[found] = size if size[0] != ONE else size[::-1]
            own.kinds[found] = "vector" if ONE in size else "matrix"
        elif word and line.inline and (word == "vector" or found.rpartition(":")[2][0].isupper()):
            own.kinds.setdefault(found, "vector" if word == "vector" else "matrix")
            own.named.add(found)


def _space(formula: Formula) -> tuple[Formula, Formula] | None:
    """The size in `R^n` or `R^{n × p}`."""
    if isinstance(formula, t.Pow) and isinstance(formula.base, Name) and formula.base.text in ("bb:R", "R", "Re"):
        sizes = formula.exponent.factors if isinstance(formula.exponent, t.Mul) else (formula.exponent, ONE)
        return (sizes[0], sizes[1]) if len(sizes) == 2 and sizes != (ONE, ONE) else None
    return None


def _size(formula: Formula, is_length: bool, line: Line) -> tuple[Formula, Formula] | None:
    """The size in `an n × p matrix` or `an n-dimensional vector`."""
    if isinstance(formula, t.Mul) and len(formula.factors) == 2 and "times" in line.statement.passage.tex:
        return formula.factors[0], formula.factors[1]
    return (formula, ONE) if is_length and isinstance(formula, Name) else None


@dataclass
class Symbols:
    evidence: Evidence
    random: set[str] = field(default_factory=set)
    constant: set[str] = field(default_factory=set)
    chances: set[str] = field(default_factory=set)


def symbols_of(section: Section, evidence: Evidence, earlier: Symbols | None) -> Symbols:
    found = Symbols(evidence, set(earlier.random) if earlier else set())
    for line in section.lines:
        found.random.update(_random(line))
        if any(parts(t.Moment, *line.formulas)):
            found.constant.update(*(t.free_names(outside_moments(side)) for side in line.formulas[1:]))
    found.constant -= found.random
    found.chances.update(probabilities([side for line in section.lines for side in line.formulas]))
    return found


def _random(line: Line) -> Iterator[str]:
    """What has a law, or is the only letter in an expectation."""
    for left, sign, right in line.links():
        drawn = left.arguments if isinstance(left, t.Apply) else getattr(left, "items", (left,))
        yield from (name.text for name in map(name_of, drawn) if name and sign == "sim" and (left, right) != line.told)
    for node in parts(t.Moment, *line.formulas):
        for argument in node.arguments:
            letters = t.free_names(argument) - whole_numbers([argument]).keys()
            yield from letters if len(letters) == 1 else ()


def outside_moments(formula: Formula) -> Formula:
    return t.number(1) if isinstance(formula, t.Moment) else formula.map(outside_moments)
