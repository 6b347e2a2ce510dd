"""What the page says each term stands for, also at other arguments: `f(x_i)` from `f(x)`."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, permutations, takewhile
from operator import or_

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..names import estimated, is_numeric, is_probability, name_of, offset_of, shifted, without_hats
from ..reading.document import Line, Member
from ..reading.prose import defined
from . import densities
from .shapes import units


@dataclass(frozen=True, eq=False)
class Definition:
    """`head = member`, as said on `line`. If `loose`, up to a factor. `inner` undoes `log H`, `H²` or `1/H`."""

    head: Formula
    member: Member
    line: Line
    loose: bool = False
    inner: tuple[str, ...] = ()
    backward: bool = False  # the head was written after the body
    implied_at: int = 0  # the place of the step that puts the one for the other, if no more than that says so

    def extends(self, actuals: Mapping[Formula, Formula], body: Formula) -> bool:
        """Whether it holds at these too. `a = f(x)` says nothing of f elsewhere, nor `f(m₁) = a` of f(m₀)."""
        is_root = body == t.number(0) and isinstance(self.head, t.Apply) and not self.line.beside  # f(x) = 0 is solved
        labels = {Name(name.label) for name in names.letters(body)} if actuals else set()
        for old, new in actuals.items():
            ours, theirs = (getattr(names.as_name(x), "text", "") for x in (old, without_hats(new)))
            is_particular = self.backward or is_root or "_" in ours or ":" in ours or ours.isupper()
            is_particular |= "_" in theirs and isinstance(new, Name)  # the other letters may differ from m₀ to m₁
            is_same = without_hats(new) == old or len(ours) == 1 and ours.lower() == theirs.lower()
            if is_particular and not is_same and old not in body.walk():
                return False
            if old in labels and isinstance(self.head, t.Index):  # as a label, the index would stay behind
                return False
            if not isinstance(new, Name | t.Index) and any(x.base == old for x in names.parts(t.Index, body)):
                return False  # the xᵢ of g(x) would stay behind in g(x + b)
        return True


@dataclass(frozen=True, eq=False)
class Meaning:
    """One thing that a term may stand for. With no `source` it is a convention, named by `basis`."""

    body: Formula
    cost: float
    source: Definition | None = None
    basis: str = ""
    is_lenient: bool = False  # it fixes a letter that the step may mean to leave free

    @property
    def line(self) -> Line | None:
        return self.source.line if self.source else None

    @property
    def is_value(self) -> bool:
        return self.source is not None and is_numeric(self.body)


def is_head(formula: Formula | None) -> bool:
    """Whether `formula = …` may be naming something."""
    match formula:
        case Name() | t.Index(Name()) | t.Moment() | t.Optimum():
            return True
        case t.Apply():
            return densities.family(formula) is None
        case t.Pow(_, t.Number(value=2)) | t.Call("log" | "abs" | "det" | "tr") | t.Neg(t.Call()):
            return is_head(formula.children()[0])
        case t.Derivative(inner) | t.Integral(inner) | t.At(inner):
            return is_head(inner)
        case t.Pow(inner, t.Neg(t.Number(value=1))) | t.Div(t.Number(value=1), inner):
            return name_of(inner) is not None
    return False


def key(node: Formula) -> Hashable:
    match node:
        case Name(text) | t.Apply(Name(text)) | t.Apply(t.Index(Name(text))):
            return text
        case t.Index(Name(text), indices):
            return text, len(indices)
        case t.Derivative(Name(text) | t.Apply(Name(text)), variables):
            return text, tuple(map(without_hats, variables))
    return node


def _definitions(line: Line) -> Iterator[Definition]:
    """Each head in a chain stands for the sides that it is equal to, the last one first."""
    members = line.members
    if (named := members[0].formula) and is_head(named) and (said := defined(line)):
        yield Definition(named, replace(members[0], readings=[said]), line)
    for k, member in enumerate(members):
        head = member.formula
        # Later lines may replace the left of a constraint, such as `Σ y_j = n`, by its right.
        is_constrained = k == 0 and isinstance(head, t.Fold | t.Mul | t.Integral | t.Call | t.Pow)
        if head is None or not (is_head(head) or is_constrained and not is_numeric(head)):
            continue
        run = list(takewhile(lambda other: other.sign in ("=", ":=", "propto"), members[k + 1 :]))
        following = list(zip(run, accumulate((other.sign == "propto" for other in run), or_)))
        preceding = [(members[k - 1], member.sign == "propto")] if k and member.sign in ("=", ":=", "propto") else []
        is_naming = member.sign == ":=" and not following and (k > 1 or not is_head(members[0].formula))  # … =: L
        bodies = [(m, loose, False) for m, loose in reversed(following)]
        bodies += [(m, loose, not is_naming) for m, loose in preceding]
        bodies.sort(key=lambda body: body[0].formula is None or is_numeric(body[0].formula))
        for body, loose, backward in bodies:
            if _says_what_it_is(head, body):
                yield Definition(head, body, line, loose, backward=backward)
                for inner, undone in _unwrapped(head):
                    if not (loose and "exp" in undone or backward and isinstance(body.formula, t.Apply)):
                        yield Definition(inner, body, line, loose, undone, backward)


def _stand_ins(line: Line) -> Iterator[Definition]:
    """A name that a step puts for a longer part, as the J of `∇J = ∇∫…` is put."""
    for place, (left, right) in enumerate(pairwise(line.members), 1):
        if right.sign == "=" and left.formula and right.formula and (pair := _exchanged(left.formula, right.formula)):
            for member, head, body in ((right, *pair), (left, *pair[::-1])):
                is_function = is_head(head) and isinstance(head, t.Apply) and not is_probability(head)
                is_new = key(head) not in (*names.free(body), names.CONSTANT.text, *"cCKZ")
                is_name = is_new and (isinstance(head, Name) or is_function)
                if is_name and pair != (left.formula, right.formula) and names.size(body) > names.size(head) + 3:
                    yield Definition(head, replace(member, readings=[body]), line, implied_at=place)


def _exchanged(left: Formula, right: Formula) -> tuple[Formula, Formula] | None:
    """The parts outside which they agree."""
    if type(left) is type(right) and isinstance(left, t.Add | t.Mul):
        ours, theirs = (
            [x for x in one.children() if x not in other.children()] for one, other in permutations((left, right))
        )
        join = t.add if isinstance(left, t.Add) else t.mul
        if not (ours and theirs):
            return None
        if len(ours) < len(left.children()):
            return _exchanged(join(*ours), join(*theirs))
    elif isinstance(left, t.Derivative) and isinstance(right, t.Derivative) and left.variables == right.variables:
        return left.body, right.body
    return left, right


def _unwrapped(head: Formula, undone: tuple[str, ...] = ()) -> Iterator[tuple[Formula, tuple[str, ...]]]:
    """What else an equation for `1/σ²` defines, and what must be done to its right side to get that."""
    match head:
        case t.Pow(inner, t.Number(value=2)):
            undone += ("sqrt",)
        case t.Call("log", (inner,)):
            undone += ("exp",)
        case t.Pow(inner, t.Neg(t.Number(value=1))) | t.Div(t.Number(value=1), inner):
            undone += ("inverse",)
        case _:
            return
    yield inner, undone
    yield from _unwrapped(inner, undone)


def _says_what_it_is(head: Formula, body: Member) -> bool:
    """A derivative that is set to zero does not, nor a list of values, nor some words, nor `Φ = Φ(x)`."""
    formula = body.formula
    if formula is None or formula == t.number(0) and isinstance(head, t.Derivative | t.At):
        return False
    is_list = isinstance(formula, t.Listing) and (t.DOTS in formula.items or formula.brackets in ("", "{}"))
    is_list |= isinstance(formula, Name) and " " in formula.text or names.trails_off(formula)
    return not is_list and all(getattr(reading, "function", None) != head for reading in body.readings)


class Glossary:
    """Every definition on the page. `estimates` files `θ̂ = …` under θ."""

    def __init__(self, lines: list[Line]) -> None:
        self.entries: dict[Hashable, list[Definition]] = {}
        self.estimates: dict[Hashable, list[Definition]] = {}
        written = [list(_definitions(line)) for line in lines]
        known = {key(one.head) for stated in written for one in stated}
        for line, stated in zip(lines, written):
            implied = [one for one in _stand_ins(line) if key(one.head) not in known]
            known.update(key(one.head) for one in implied)
            known.update(found for side in line.formulas for found, _ in units(side) if not line.inline)  # as a value
            for definition in (*stated, *implied):
                self.entries.setdefault(key(definition.head), []).append(definition)
                self.estimates.setdefault(key(without_hats(definition.head)), []).append(definition)


def instantiated(body: Formula, actuals: Mapping[Formula, Formula]) -> Formula:
    """The body with the head's letters replaced. Sums give way to avoid capture, and derivatives are taken first."""
    if not actuals:
        return body
    if body in actuals:
        return actuals[body]
    if isinstance(body, t.Index):
        indices = tuple(shifted(instantiated(index, actuals), 0) for index in body.indices)
        base = actuals.get(body.base, body.base) if isinstance(body.base, Name) else instantiated(body.base, actuals)
        return t.Index(base if isinstance(base, Name) or not isinstance(body.base, Name) else body.base, indices)
    if isinstance(body, t.Fold | t.Integral) and body.variable.text in names.free(*actuals, *actuals.values()):
        fresh = Name(body.variable.text + "'")
        body = replace(body, body=instantiated(body.body, {body.variable: fresh}), variable=fresh)
    if isinstance(body, t.Derivative):  # at a value that is no letter
        for variable in body.variables:
            if isinstance(variable, Name) and not isinstance(actuals.get(variable, variable), Name):
                others = {old: new for old, new in actuals.items() if old != variable}
                return t.At(instantiated(body, others), variable, actuals[variable])
    if isinstance(body, t.Apply):
        return replace(body.map(lambda child: instantiated(child, actuals)), function=body.function)
    if isinstance(body, t.At | t.Between | t.Limit):
        return t.substitute(body, actuals)
    return body.map(lambda child: instantiated(child, actuals))


def matched(head: Formula, node: Formula, body: Formula) -> dict[Formula, Formula] | None:
    """What the head's letters stand for in `node`; None if it is not an instance of the head."""
    if head == node:
        return {}
    match head, node:
        case t.Derivative(formal, variables), t.Derivative(actual, written):
            found = matched(formal, actual, body)
            return found if found is None else dict(zip(variables, written)) | found if variables != written else found
        case t.Index(_, formal_indices), t.Index(_, indices) if not is_numeric(body):
            return _paired(formal_indices, indices, index=True)
        case t.Apply(), t.Apply():
            return _matched_call(head, node, body)
        case t.Apply(), Name():
            return None if is_probability(head) or node.text in t.free_names(body) else {}
        case Name(), t.Apply() if not is_probability(node) and all(map(name_of, node.arguments)):
            return {estimated(x): x for x in node.arguments if isinstance(x, Name) and names.is_estimate(x)}
    return None


def _matched_call(head: t.Apply, node: t.Apply, body: Formula) -> dict[Formula, Formula] | None:
    found = matched(head.function, node.function, body)
    formals, actuals = head.arguments, node.arguments
    is_entropy = head.function in (Name("H"), Name("h"))  # whose condition, unlike a likelihood's data, is never idle
    if (
        is_probability(head)
        or is_entropy
        or len(head.given) == len(node.given)
        and t.DOTS not in head.given + node.given
    ):
        formals, actuals = formals + head.given, actuals + node.given
    if found is None or (is_probability(head) and len(head.arguments) != len(node.arguments)):
        return None
    own = Name(names.label_of(head).lower())  # f_X is of X, whatever its argument
    if is_probability(head) and not all(a == own or _is_same_variable(a, b, body) for a, b in zip(formals, actuals)):
        return None
    arguments = _paired(formals, actuals, index=False)
    return None if arguments is None else found | arguments


def _is_same_variable(formal: Formula, actual: Formula, body: Formula) -> bool:
    """p(x | θ) gives p(x_i | θ) and p(x | θ̂), but neither p(θ | x), nor p(y | θ) for a whole sample y."""
    if isinstance(formal, t.Relation) and isinstance(actual, t.Relation):
        is_alike = [sign[0] for sign in formal.signs] == [sign[0] for sign in actual.signs]
        is_alike &= formal.sides[1:-1] == actual.sides[1:-1]
        return is_alike and _is_same_variable(formal.sides[0], actual.sides[0], body)
    if any(isinstance(event, t.Relation) and event.signs != ("=",) for event in (formal, actual)):
        return False
    ours, theirs = name_of(formal), name_of(actual)
    if formal == actual or not ours or not theirs:
        return formal == actual or isinstance(formal, Name) and isinstance(actual, t.Number)
    if isinstance(formal, t.Index) != isinstance(actual, t.Index):
        used = {found for found, _ in units(body)}
        if not isinstance(formal, Name) or ours.text not in used or f"{ours.text}[]" in used:
            return False
    return estimated(ours).text.lower() == estimated(theirs).text.lower()


def _paired(formals: tuple[Formula, ...], actuals: tuple[Formula, ...], index: bool) -> dict[Formula, Formula] | None:
    found: dict[Formula, Formula] = {}
    bound: dict[Formula, Formula] = {}
    for formal, actual in zip(formals, actuals):
        if isinstance(formal, t.Relation) and isinstance(actual, t.Relation):
            formal, actual = formal.sides[-1], actual.sides[-1]
        base, offset = offset_of(formal) if index else (formal, 0)
        if index and bound.setdefault(base, shifted(actual, -offset)) != shifted(actual, -offset):
            return None  # x_{k|k-1} says nothing of x_{k|k}
        if isinstance(base, Name | t.Index) and formal != actual:
            found[base] = shifted(actual, -offset) if index else actual
            if isinstance(base, t.Index) and isinstance(actual, t.Index):
                found |= {old: new for old, new in zip(base.indices, actual.indices) if isinstance(old, Name)}
        elif isinstance(formal, t.Pow) and name_of(formal) and formal != actual:
            is_square = isinstance(actual, t.Pow) and actual.exponent == formal.exponent
            found |= {formal: actual, formal.base: actual.children()[0] if is_square else t.call("sqrt", actual)}
        elif formal != actual:
            return None
    return found if len(formals) == len(actuals) else None
