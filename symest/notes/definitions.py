"""What the page says each term stands for, and what a term stands for unless the page says otherwise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from ..formula import tree as t
from ..formula.tree import Formula, Name
from . import densities, names
from .document import Line, Member
from .names import estimated, is_numeric, is_probability, letter, name_of, without_hats
from .reader import readings
from .shapes import Evidence, units

MAX_MEANINGS = 7
_MEAN_INDEX = Name("i'")


@dataclass(frozen=True, eq=False)
class Definition:
    """`head = member`, as said on `line`. If `loose`, it is said up to a factor. `inner` unwraps `log H` and `H²`."""

    head: Formula
    member: Member
    line: Line
    loose: bool = False
    inner: str = ""
    backward: bool = False  # the head was written after the body


@dataclass(frozen=True, eq=False)
class Meaning:
    """One thing that a term may stand for. With no `source` it is a convention, named by `basis`."""

    body: Formula
    source: Definition | None = None
    basis: str = ""
    doubtful: bool = False  # too uncertain to convict on

    @property
    def is_value(self) -> bool:
        return self.source is not None and is_numeric(self.body)


def is_head(formula: Formula) -> bool:
    """Whether `formula = …` may be naming something."""
    match formula:
        case Name() | t.Index(Name()) | t.Moment() | t.Optimum():
            return True
        case t.Apply():
            return densities.family(formula) is None
        case (
            t.Pow(inner, t.Number(value=2)) | t.Call("log" | "abs" | "det" | "tr", (inner,)) | t.Neg(t.Call() as inner)
        ):
            return is_head(inner)
        case t.Derivative(inner) | t.Integral(inner) | t.At(inner):
            return is_head(inner)
    return False


def _key(node: Formula) -> Hashable:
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
    for k, member in enumerate(members):
        head = member.formula
        if head is None or not (is_head(head) or (k == 0 and _is_worth_keeping(head))):
            continue
        following = list(_equal_run(members[k + 1 :]))
        preceding = [(members[k - 1], member.sign == "propto")] if k and member.sign in ("=", ":=", "propto") else []
        bodies = [(m, loose, False) for m, loose in reversed(following)] + [(m, loose, True) for m, loose in preceding]
        bodies.sort(key=lambda body: body[0].formula is None or is_numeric(body[0].formula))
        for body, loose, backward in bodies:
            is_imposed = body.formula == t.number(0) and isinstance(head, t.Derivative | t.At)
            if body.formula is not None and not is_imposed and not _is_list(body.formula):
                yield Definition(head, body, line, loose, backward=backward)
                match head:
                    case t.Pow(inner, t.Number(value=2)):
                        yield Definition(inner, body, line, loose, "sqrt", backward)
                    case t.Call("log", (inner,)) if not loose:
                        yield Definition(inner, body, line, loose, "exp", backward)


def _is_list(formula: Formula) -> bool:
    return isinstance(formula, t.Listing) and (t.DOTS in formula.items or formula.brackets in ("", "{}"))


def _is_worth_keeping(formula: Formula) -> bool:
    """The left of a constraint such as `Σ y_j = n`, which later lines may replace by its right."""
    return isinstance(formula, t.Fold | t.Mul | t.Integral | t.Call | t.Pow) and not is_numeric(formula)


def _equal_run(members: list[Member]) -> Iterator[tuple[Member, bool]]:
    loose = False
    for member in members:
        if member.sign not in ("=", ":=", "propto"):
            return
        loose |= member.sign == "propto"
        yield member, loose


def shifted(index: Formula, by: int) -> Formula:
    base, offset = _offset(index)
    if isinstance(base, t.Number):
        return t.number(int(base.value) + offset + by)
    return base if offset + by == 0 else t.Add((base, t.number(offset + by)))


def _offset(index: Formula) -> tuple[Formula, int]:
    match index:
        case t.Add((base, t.Number(value))):
            return shifted(base, 0) if not isinstance(base, t.Add) else _offset(base)[0], _offset(base)[1] + int(value)
        case t.Add((base, t.Neg(t.Number(value)))):
            return _offset(base)[0], _offset(base)[1] - int(value)
    return index, 0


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
    if isinstance(body, t.Fold | t.Integral):
        if any(body.variable.text in t.free_names(actual) for actual in actuals.values()) or body.variable in actuals:
            fresh = Name(body.variable.text + "'")
            body = replace(body, body=instantiated(body.body, {body.variable: fresh}), variable=fresh)
    if isinstance(body, t.Derivative):
        for variable in body.variables:
            if isinstance(variable, Name) and not isinstance(actuals.get(variable, variable), Name):
                others = {old: new for old, new in actuals.items() if old != variable}
                return t.At(instantiated(body, others), variable, actuals[variable])
    if isinstance(body, t.Apply):
        return replace(body.map(lambda child: instantiated(child, actuals)), function=body.function)
    if isinstance(body, t.At | t.Between | t.Limit):
        return t.substitute(body, actuals)
    return body.map(lambda child: instantiated(child, actuals))


def _matched(head: Formula, node: Formula, body: Formula) -> dict[Formula, Formula] | None:
    """What the head's letters stand for in `node`; None if it is not an instance of the head."""
    if head == node:
        return {}
    match head, node:
        case t.Derivative(formal, variables), t.Derivative(actual, written):
            found = _matched(formal, actual, body)
            return found if found is None else dict(zip(variables, written)) | found if variables != written else found
        case t.Index(_, formal_indices), t.Index(_, indices) if not is_numeric(body):
            return _paired(formal_indices, indices, index=True)
        case t.Apply(), t.Apply():
            return _matched_call(head, node, body)
        case t.Apply(), Name():
            return None if is_probability(head) or node.text in t.free_names(body) else {}
        case Name(), t.Apply() if not is_probability(node) and all(map(name_of, node.arguments)):
            return {
                without_hats(part): part
                for part in node.arguments
                if isinstance(part, Name) and names.is_estimate(part)
            }
    return None


def _matched_call(head: t.Apply, node: t.Apply, body: Formula) -> dict[Formula, Formula] | None:
    found = _matched(head.function, node.function, body)
    formals, actuals = head.arguments, node.arguments
    if is_probability(head) or len(head.given) == len(node.given) and t.DOTS not in head.given + node.given:
        formals, actuals = formals + head.given, actuals + node.given
    if found is None or (is_probability(head) and len(head.arguments) != len(node.arguments)):
        return None
    if is_probability(head) and not all(_is_same_variable(a, b, body) for a, b in zip(formals, actuals)):
        return None
    arguments = _paired(formals, actuals, index=False)
    return None if arguments is None else found | arguments


def _is_same_variable(formal: Formula, actual: Formula, body: Formula) -> bool:
    """p(x | θ) gives p(x_i | θ) and p(x | θ̂), but neither p(θ | x), nor p(y | θ) for a whole sample y."""
    if isinstance(formal, t.Relation) and isinstance(actual, t.Relation):
        return _is_same_variable(formal.sides[0], actual.sides[0], body)
    ours, theirs = name_of(formal), name_of(actual)
    if formal == actual or not ours or not theirs:
        return formal == actual
    if isinstance(formal, t.Index) != isinstance(actual, t.Index):
        used = {found for found, _ in units(body)}
        if not isinstance(formal, Name) or ours.text not in used or f"{ours.text}[]" in used:
            return False
    return estimated(ours) == estimated(theirs)


def _paired(formals: tuple[Formula, ...], actuals: tuple[Formula, ...], index: bool) -> dict[Formula, Formula] | None:
    found: dict[Formula, Formula] = {}
    for formal, actual in zip(formals, actuals):
        if isinstance(formal, t.Relation) and isinstance(actual, t.Relation):
            formal, actual = formal.sides[-1], actual.sides[-1]
        base, offset = _offset(formal) if index else (formal, 0)
        if isinstance(base, Name | t.Index) and formal != actual:
            found[base] = shifted(actual, -offset) if index else actual
            if isinstance(base, t.Index) and isinstance(actual, t.Index):
                found |= {old: new for old, new in zip(base.indices, actual.indices) if isinstance(old, Name)}
        elif isinstance(formal, t.Pow) and name_of(formal) and formal != actual:
            square = isinstance(actual, t.Pow) and actual.exponent == formal.exponent
            found |= {
                formal: actual,
                formal.base: actual.base if isinstance(actual, t.Pow) and square else t.call("sqrt", actual),
            }
        elif formal != actual:
            return None
    return found if len(formals) == len(actuals) else None


class Glossary:
    """Every definition and every law on the page."""

    def __init__(self, lines: list[Line]) -> None:
        self.entries: dict[Hashable, list[Definition]] = defaultdict(list)
        self.laws: list[tuple[Line, Formula, t.Apply]] = []
        for line in lines:
            for definition in _definitions(line):
                self.entries[_key(definition.head)].append(definition)
            for left, sign, right in line.links():
                if sign == "sim" and isinstance(right, t.Apply) and densities.family(right):
                    self.laws.append((line, left.items[0] if isinstance(left, t.Listing) else left, right))


class Scope:
    """The meanings that terms have on one line.

    A theorem's formulas define its letters, but vouch for a line of its proof only if `trusting`. While `solving`, a
    parameter also stands for its estimate.
    """

    def __init__(
        self, glossary: Glossary, line: Line, evidence: Evidence, trusting: bool = False, solving: bool = False
    ):
        self.glossary, self.line, self.evidence = glossary, line, evidence
        self.trusting, self.solving = trusting, solving
        self._known: dict[Formula, list[Meaning]] = {}

    def meanings(self, node: Formula) -> list[Meaning]:
        if node not in self._known:
            self._known[node] = []
            found = {meaning.body: meaning for meaning in reversed(list(islice(self._stated(node), MAX_MEANINGS)))}
            stated = [*dict.fromkeys(found[body] for body in reversed(found))]
            self._known[node] = [m for m in (*stated, *self._conventions(node)) if m.body != node]
        return self._known[node]

    def _visible(self, definition: Definition, node: Formula) -> bool:
        line, other, name = self.line, definition.line, name_of(definition.head)
        if other is line or (
            definition.backward and isinstance(definition.head, t.Apply) and other.position > line.position
        ):
            return False
        is_subject = node == line.members[0].formula
        is_estimate = name is not None and names.is_estimate(name)
        if other.claimed and not line.claimed:
            is_result = is_subject or is_estimate or not isinstance(definition.head, Name | t.Index)
            return other.position < line.position and (self.trusting or not is_result or self._is_premise(definition))
        if other.position < line.position:
            return not (line.claimed and is_subject and not self.trusting)
        if line.claimed and is_subject:
            return other.section.topic == line.section.topic and not other.claimed
        if name is None or is_subject or is_estimate or definition.backward or other.section is not line.section:
            return False
        is_near = other.position <= line.position + 8 or not isinstance(node, t.Apply)
        return is_near and not other.statement.implied and not _is_solved_for(name, line)

    def _is_premise(self, definition: Definition) -> bool:
        """Whether a theorem assumes it, as it does a prior, rather than claims it."""
        return definition.head != self.line.members[0].formula and isinstance(definition.head, t.Apply)

    def _definitions(self, node: Formula) -> list[Definition]:
        keys = [_key(node)]
        if self.solving and isinstance(node, Name | t.Index):
            keys += [key for key in self.glossary.entries if key != keys[0] and _unhatted(key) == keys[0]]
        here = self.line.position
        found = [d for key in keys for d in self.glossary.entries.get(key, ()) if self._visible(d, node)]
        if self.line.claimed and node == self.line.members[0].formula:
            return sorted(found, key=lambda d: -d.line.position)
        return sorted(found, key=lambda d: (self._rank(d), abs(d.line.position - here)))

    def _rank(self, definition: Definition) -> int:
        """What is said just after the line, as in `where …`, comes before what an earlier section said."""
        other = definition.line
        if other.position > self.line.position:
            return 1 if other.position <= self.line.position + 4 else 3
        return 0 if other.section is self.line.section else 2

    def _stated(self, node: Formula) -> Iterator[Meaning]:
        others: list[Meaning] = []
        for rank, definition in enumerate(self._definitions(node)[: 4 * MAX_MEANINGS]):
            for k, body in enumerate(definition.member.readings[:4] if not others else definition.member.readings[:1]):
                head = definition.head
                head, body = (without_hats(head), without_hats(body)) if self.solving else (head, body)
                if (actuals := _matched(head, node, body)) is None:
                    continue
                body = instantiated(body, actuals)
                body = t.Mul((names.CONSTANT, body)) if definition.loose else body
                meaning = Meaning(t.call(definition.inner, body) if definition.inner else body, definition)
                if k == 0:
                    yield meaning
                else:
                    others.append(meaning)
            if rank == 2:
                yield from others
        yield from others
        if isinstance(node, t.Derivative) and len(node.variables) > 1:
            for first in self.meanings(replace(node, variables=node.variables[:-1]))[:1]:
                yield replace(first, body=t.Derivative(first.body, node.variables[-1:]))

    def _conventions(self, node: Formula) -> Iterator[Meaning]:
        name = name_of(node) if isinstance(node, Name | t.Index | t.Apply) else None
        if isinstance(node, t.Integral):
            yield from _normalised(node)
        if name is None:
            return
        if isinstance(node, t.Apply):
            yield from self._densities(node)
            yield from _standard_functions(node, name)
        elif name.text.startswith("bar:") and name.text[4:5].isalpha():
            yield from self._means(node, name)
        elif names.is_estimate(name):
            yield Meaning(without_hats(node), basis="a hat that marks a value of the parameter")
        if name.text in names.LOG_LIKELIHOODS and not isinstance(node, t.Index):
            for likelihood in map(Name, names.LIKELIHOODS):
                other = replace(node, function=likelihood) if isinstance(node, t.Apply) else likelihood
                if self._definitions(other):
                    yield Meaning(t.call("log", other), basis="the log-likelihood")
                    yield Meaning(-t.call("log", other), basis="the negative log-likelihood")

    def _sizes(self, *keys: str) -> list[Formula]:
        usage = self.line.section.usage
        ends = [usage.limits[key][1] for key in (*keys, *usage.limits) if key in usage.limits]
        found = [Name(end[0].text) for end in ends if len(end) == 1 and end[0].kind == "letter" and end[0].plain]
        found += [readings(end, usage)[0] for end in ends[:1] if len(end) == 1 and end[0].kind == "number"]
        return list(dict.fromkeys([*found, *(Name(size) for size in "nN" if size in usage.values)]))[:3] or [Name("n")]

    def _means(self, node: Formula, name: Name) -> Iterator[Meaning]:
        data, label = name.text[4:].partition("_")[::2]
        sizes = [Name(label)] if label in ("n", "N") else node.indices if isinstance(node, t.Index) else None
        if label and sizes is None:
            return
        for size in sizes or self._sizes(f"{data}_", "i"):
            total = t.Fold("sum", Name(data, name.bold)[_MEAN_INDEX], _MEAN_INDEX, t.number(1), size)
            yield Meaning(total / size, basis="the bar as a mean", doubtful=isinstance(node, t.Index))

    def _densities(self, node: t.Apply) -> Iterator[Meaning]:
        variate, law = densities.parts(node)[0], node
        if densities.family(node) is None:
            variate, law = self._law(node) if is_probability(node) or name_of(node) == Name("f") else (None, node)
        if variate is None or (family := densities.family(law)) is None:
            return
        arguments = densities.parts(law)[1]
        vector = self.evidence.shows_arrays([variate, *arguments[1:]])
        for body in densities.formulas(family, variate, arguments, self._sizes("j", "k")[0], vector):
            doubtful = family not in densities.SETTLED
            yield Meaning(body, basis=f"the {family} density", doubtful=doubtful)

    def _law(self, node: t.Apply) -> tuple[Formula | None, t.Apply]:
        """The law that `x ~ …` gave for the density `p(x | θ)`."""
        event = node.arguments[0]
        subject, value = (event.sides[0], event.sides[-1]) if isinstance(event, t.Relation) else (event, event)
        name, given = name_of(subject), {n for part in node.given for n in t.free_names(part)}
        if len(node.arguments) != 1 or name is None or (isinstance(event, t.Relation) and event.signs != ("=",)):
            return None, node
        for line, variate, law in reversed(self.glossary.laws):
            drawn = name_of(variate)
            if line.position < self.line.position and line.section.topic == self.line.section.topic:
                if drawn and drawn.text.lower() == name.text.lower() and given <= t.free_names(law):
                    is_sample = isinstance(variate, t.Index) and not isinstance(subject, t.Index)
                    return (None, node) if is_sample and drawn.text == name.text and not given else (value, law)
        return None, node


def _is_solved_for(name: Name, line: Line) -> bool:
    """Whether a later formula for the name may be the solution of this line, and so not hold yet."""
    by = [v for side in line.formulas for n in side.walk() if isinstance(n, t.Derivative) for v in n.variables]
    is_equation = (
        len(line.formulas) == 2
        and not is_head(line.formulas[0])
        and not isinstance(line.formulas[0], t.Integral | t.Fold)
    )
    return name in map(name_of, by) or t.number(0) in line.formulas or is_equation


def _unhatted(key: Hashable) -> Hashable:
    if isinstance(key, str):
        return estimated(Name(key)).text
    return (estimated(Name(key[0])).text, key[1]) if isinstance(key, tuple) else key


def _normalised(integral: t.Integral) -> Iterator[Meaning]:
    """A named density integrates to 1."""
    factors = integral.body.factors if isinstance(integral.body, t.Mul) else (integral.body,)
    moving = [factor for factor in factors if integral.variable.text in t.free_names(factor)]
    if integral.low is None and len(moving) == 1 and isinstance(moving[0], t.Apply) and densities.family(moving[0]):
        variate, arguments = densities.parts(moving[0])
        if variate == integral.variable and integral.variable.text not in t.free_names(t.Listing(arguments)):
            yield Meaning(t.Mul((t.number(1), *(f for f in factors if f is not moving[0]))), basis="a density's total")


def _standard_functions(node: t.Apply, name: Name) -> Iterator[Meaning]:
    first, count = node.arguments[0], len(node.arguments) + len(node.given)
    standard = {"Phi": "Phi", "psi": "digamma", "sigma": "sigmoid", "Beta": "beta", "prime:psi": "trigamma"}
    if name.text in standard and count == 1 + (name.text == "Beta") and not node.given:
        yield Meaning(t.call(standard[name.text], *node.arguments), basis=f"the usual {letter(name)}", doubtful=True)
    if name.text in ("phi", "varphi") and count == 1:
        normal = t.call("exp", -(first**2) / 2) / t.call("sqrt", 2 * t.PI)
        yield Meaning(normal, basis="the standard normal density", doubtful=True)
    if name.text == "B" and len(node.given) == 2:
        yield Meaning(t.call("incbeta", first, *node.given), basis="the incomplete Beta function")
    if isinstance(first, t.Apply) and count == 1 and (inner := name_of(first)) and len(first.arguments) == 1:
        if name == inner.accented("inverse") or inner == name.accented("inverse"):
            yield Meaning(first.arguments[0], basis="a function and its inverse")
