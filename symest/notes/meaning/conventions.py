"""What a term stands for unless the page says otherwise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..costs import cost
from ..names import DUMMY, INDEX, integrated, is_probability, letter, name_of, without_hats
from ..reading.lexicon import GREEK
from . import givens, models, statistics
from .definitions import Meaning, instantiated, key
from .densities import family
from .functions import USUAL
from .ranges import is_over_outcomes, is_partial
from .shapes import count_of

if TYPE_CHECKING:
    from .scope import Scope

HAT, MEAN = "a hat that marks a value of the parameter", "the bar as a mean"
_OTHERWISE = {">": "<=", ">=": "<", "<": "<=", "<=": "<"}  # X > a and a < X are not X ≤ a


def usual(body: Formula, basis: str, row: str = "convention") -> Meaning:
    return Meaning(body, cost(row), basis=basis, is_lenient=row == "guess")


def meanings(scope: Scope, node: Formula) -> Iterator[Meaning]:
    yield from models.meanings(scope, node)
    yield from statistics.meanings(scope, node)
    yield from givens.meanings(scope, node)
    if isinstance(node, t.Apply) and (name := name_of(node)):
        yield from _functions(scope, node, name)
        yield from _events(scope, node)
        yield from _one_and_the_rest(scope, node)
        yield from _transforms(scope, node, name)
        is_open = name == Name("f") and name.text not in scope.page.glossary.entries and not node.children()[2:]
        if is_open and node.arguments[0] in scope.integrated:
            yield usual(replace(node, function=Name("p")), "f as a density", "guess")
        yield from _informations(node, name)
    elif isinstance(node, t.Moment) and node.operator == "E" and isinstance(sign := node.arguments[0], t.Call):
        yield from [usual(t.Apply(Name("P"), sign.arguments, node.given), "")] * (sign.function == "indicator")
    elif isinstance(node, t.Fold) and is_over_outcomes(node) and not is_partial(node):
        values = scope.range(node.variable.text.upper()) if any(scope.laws(node.variable)) else None
        if values and values.integer and values.low:
            yield usual(replace(node, low=values.low, high=values.high or t.INFINITY), "")
    elif isinstance(node, Name | t.Index) and (name := name_of(node)):
        yield from _letters(scope, node, name)


def _letters(scope: Scope, node: Formula, name: Name) -> Iterator[Meaning]:
    stem, _, label = name.text.partition("_")
    if stem.startswith("bar:") and stem[4:].removeprefix("tilde:").isalpha():
        is_other = any(named[-1:] == [name] for named in scope.line.section.says("other centre"))
        yield from () if is_other else _means(scope, node, name)
    elif names.is_estimate(name):
        bare = without_hats(node)
        for other in reversed(scope.page.glossary.estimates.get(key(bare), [])):
            is_labelled = name.text in (name_of(other.head) or name).text and other.head != node
            if is_labelled and other.line.position < scope.line.position and without_hats(other.head) == bare:
                yield usual(other.head, "")  # θ̂ for the θ̂_MLE above
                break
        # Beside its parameter, or in an expectation, an estimate is something else; and ŷ is never y.
        beside = (side for side in scope.line.formulas if bare in side.walk() and node in side.walk())
        is_random = any(node in moment.walk() for moment in names.parts(t.Moment, *scope.line.formulas))
        if not is_random and letter(name) != "y" and all(names.contains(side, t.Derivative) for side in beside):
            yield replace(usual(bare, HAT), is_lenient=True, cost=cost("convention", "other side"))
        elif (solution := scope.stated(bare)) and solution.line in scope.page.solved:
            yield replace(solution, is_lenient=False)
    elif stem in ("S", "SS") and label.lower() in ("xx", "xy", "yy") and isinstance(node, Name):
        first, second = (Name(data)[INDEX] - Name(data).accented("bar") for data in label.lower())
        total = t.Fold("sum", t.Mul((first, second)), INDEX, *scope.spans("i")[0])
        yield usual(total, "the usual sums of squares", "guess")
    elif name.text in ("s", "S") and node == name and scope.line.section.says("sample variance"):
        written = names.letters(*(x for line in scope.line.section.lines for x in line.formulas))
        for data in (Name(x.text.removeprefix("bar:")) for x in written if x.text.startswith("bar:")):
            low, high = scope.spans(f"{data.text}_", "i")[0]
            total = t.Fold("sum", (data[INDEX] - data.accented("bar")) ** 2, INDEX, low, high)
            yield usual(t.call("sqrt", total / (count_of(low, high) - 1)), "the usual sample variance", "guess")
    elif label in ("(1)", "(n)", "(N)") and stem.isalpha() and node == name:
        for low, high in scope.spans(f"{stem}_", "i")[:1]:
            end = t.Fold("min" if label == "(1)" else "max", Name(stem)[INDEX], INDEX, low, high)
            yield usual(end, "brackets for an order statistic")
    elif stem == "delta" and len(pair := getattr(node, "indices", ()) or tuple(map(Name, label))) == 2:
        yield usual(t.call("indicator", t.chain(pair[0], "=", pair[1])), "Kronecker's δ")
    elif stem in ("mu", "sigma", "Sigma") and node == name and label:
        yield from (usual(body, "the usual μ and σ", "guess") for body in _moments(scope, name))
    elif isinstance(node, t.Index) and stem.islower():
        written, whole = names.letters(*scope.line.formulas), Name(stem.upper())
        is_vector = name.bold or node in (part.body for part in names.parts(t.Transpose, *scope.line.formulas))
        if node.indices[1:] and whole.text in scope.symbols.evidence.local | {x.text for x in written if x.bold}:
            yield usual(t.Index(whole, node.indices), "small letters for the entries of a matrix")
        for matrix in (x for x in written if x.text == whole.text and is_vector and not node.indices[1:]):
            ways: dict[str, Formula] = {f"{name.text} as the rows of {matrix.text}": matrix}
            ways |= {f"{name.text} as the columns of {matrix.text}": t.Transpose(matrix)}
            for basis in [way for way in ways if way in scope.page.bases] or ways:
                yield usual(t.Index(t.Group(ways[basis]), node.indices), basis)
    elif name == names.UNKNOWN_SIZE:
        yield from (usual(high, "") for low, high in scope.spans("i") if low == t.number(1))
    elif name == names.UNKNOWN_COUNT:
        counts = {count_of(fold.low, fold.high) for fold in names.parts(t.Fold, *scope.line.formulas)} - {name}
        yield from (
            usual(count, "dots for as many terms as the other sums have", "guess")
            for count in counts
            if len(counts) == 1
        )


def _moments(scope: Scope, name: Name) -> Iterator[Formula]:
    """What μ_X, σ_X and σ_XY are. Some authors write the covariance with a square."""
    of = _variates(scope, name.label)
    if not 0 < len(of) <= (1 if name.stem == "mu" else 2):
        return
    moment = t.Moment("E" if name.stem == "mu" else "Cov" if of[1:] else "Var", of)
    if name.stem != "sigma" or of[1:]:
        yield moment
    if name.stem == "sigma" and (not of[1:] or any(name**2 in side.walk() for side in scope.line.formulas)):
        yield t.call("sqrt", moment)


def _variates(scope: Scope, label: str) -> tuple[Formula, ...]:
    """Those that the label of a μ or a σ stands for: capitals, or what the line averages, as u, uₜ or xᵤ for u."""
    meant: dict[str, Formula] = {}
    for x in names.parts(Formula, *names.parts(t.Moment, *scope.line.formulas)):
        if isinstance(x, Name | t.Index) and (name := name_of(x)):
            meant.setdefault(name.text, x)
            meant |= {member.label: x} if (member := names.as_name(x)) and letter(name) in "xyzXYZ" else {}
    found = [Name(part) if part.isupper() else meant.get(part) for part in ([label] if label in GREEK else label)]
    return tuple(filter(None, found)) if all(found) else ()


def _means(scope: Scope, node: Formula, name: Name) -> Iterator[Meaning]:
    data, label = name.text[4:].partition("_")[::2]
    group = node.indices if isinstance(node, t.Index) else ()  # where the data have two indices
    folds = names.parts(t.Fold, *scope.line.formulas) if not label else ()
    sums = [x for x in folds if not x.where and t.Index(Name(data), (*group, x.variable)) in x.body.walk()]
    rests = [fold.high for fold in sums if not isinstance(fold.low, t.Number)]  # the sample is summed in two parts
    sizes = [Name(label)] if Name(label) in names.SAMPLE_SIZES else group
    spans = [(t.number(1), size) for size in sizes] or (
        [] if label else scope.spans(f"{data}_", f"{data.upper()}_", "i")
    )
    lists = names.parts(t.Listing, *(side for line in scope.line.section.lines for side in line.formulas))
    ends = {x.items[-1] for x in lists if x.items[:1] == (Name(data)[t.number(1)],) and t.DOTS in x.items}
    if len(ends) == 1 and isinstance(last := ends.pop(), t.Index) and not (rests or group or label):  # x₁, …, xₙ
        sums, spans = [], [(t.number(1), last.indices[0])]
    found = [(group, x.low, end, "convention") for x in sums if type(x.low) is t.Number for end in [*rests, x.high]]
    for within, low, high, row in found + [((), *span, "guess" if group else "convention") for span in spans]:
        total = t.Fold("sum", t.Index(Name(data, name.bold), (*within, INDEX)), INDEX, low, high)
        if not names.contains(count := count_of(low, high), t.Neg) or low == t.number(0):  # no sample is of size n - 1
            yield usual(total / count, MEAN, row)


def at_a_point(scope: Scope, node: t.Derivative) -> Iterator[Meaning]:
    """g′(c), where c is also a letter of g's formula: differentiate first, and then substitute."""
    call, point = node.body, node.variables[0]
    if node.style == "prime" and isinstance(call, t.Apply) and isinstance(point, Name) and point != DUMMY:
        general = replace(call, arguments=(DUMMY, *call.arguments[1:]))
        if (meaning := scope.stated(general)) and point.text in t.free_names(meaning.body):
            slope = t.Derivative(meaning.body, (DUMMY,) * len(node.variables))
            yield replace(meaning, body=t.At(slope, DUMMY, point))


def _functions(scope: Scope, node: t.Apply, name: Name) -> Iterator[Meaning]:
    first, count = node.arguments[0], len(node.arguments) + len(node.given)
    if name.text in USUAL and count == 1:
        yield usual(USUAL[name.text](first), f"the usual {letter(name)}")
    if name.text == "Beta" and len(node.arguments) == count == 2:
        yield usual(t.call("beta", *node.arguments), "the usual Beta")
    if name.text.startswith("inverse:") and letter(name) == "I":  # nobody solves the information for θ
        plain = replace(node, function=Name(name.text.removeprefix("inverse:")))
        yield from [usual(plain**-1, "")] * bool(scope.meanings(plain))
    if name.text in ("phi", "varphi") and count == 1:
        yield usual(t.call("exp", -(first**2) / 2) / t.call("sqrt", 2 * t.PI), "the standard normal density", "guess")
    if name.text == "B" and len(node.given) == 2:
        yield usual(t.call("incbeta", first, *node.given), "the incomplete Beta function")
    spreads = [t.Moment("Var", (part,), node.given) for part in node.arguments]
    is_random = any(names.letter(x).isupper() or x.text in scope.symbols.random for x in names.letters(first))
    if name.text.lower() in ("v", "sd", "cor", "corr") and is_random:
        deviation = t.call("sqrt", t.mul(*spreads))
        correlation = t.Moment("Cov", node.arguments, node.given) / deviation
        yield usual({"v": spreads[0], "sd": deviation}.get(name.text.lower(), correlation), f"the usual {name.text}")
    if name.text.lower() in ("bias", "mse") and names.is_estimate(name_of(first) or name):
        aim = without_hats(first)
        is_written = any(aim in side.walk() for line in scope.page.lines for side in line.formulas)
        error = first - (aim if is_written or not isinstance(aim, Name) else Name(letter(aim)))  # p̂_B is for p
        yield usual(t.Moment("E", (error if name.text.lower() == "bias" else error**2,)), f"the usual {name.text}")


def _transforms(scope: Scope, node: t.Apply, name: Name) -> Iterator[Meaning]:
    """f, F and M, of the variable in the subscript; or, if the words name them, of the last that was given a law."""
    (stem, _, label), point = name.text.partition("_"), node.arguments[0]
    if stem not in ("f", "F", "M") or node.children()[2:]:
        return
    if stem == "f":
        below = [Name("P")(t.chain(Name(label), "<=", point))] * label.isupper()
        if node == scope.line.members[0].formula and isinstance(point, Name) and not scope.line.section.says("whole"):
            for cdf in filter(scope.stated, [Name("F" + name.text[1:])(point), *below]):
                yield usual(t.Derivative(cdf, (point,)), "the density as the slope of the distribution function")
        return
    drawn = {law.variate for _, law in scope.model}
    is_named = not label and scope.line.section.says(stem)
    for x in [Name(label)] if label.isupper() else drawn if is_named and len(drawn) == 1 else ():
        if stem == "F":
            yield usual(Name("P")(t.chain(x, "<=", point)), "the distribution function")
        elif x in drawn:
            yield usual(t.Moment("E", (t.call("exp", point * x),)), "the moment-generating function")


def _events(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """In terms of events of the form X ≤ x, whose chance a law gives."""
    chance, event = node.function, node.arguments[0]
    if node.children()[2:] or not (is_probability(node) and isinstance(event, t.Relation) and isinstance(chance, Name)):
        return
    match event.sides, event.signs:
        case (x, bound), (">" | ">=" as sign,):
            yield usual(1 - chance(t.chain(x, _OTHERWISE[sign], bound)), "the complement")
        case (t.Call("abs", (x,)), bound), ("<" | "<=" as sign,):
            yield usual(chance(t.chain(-bound, sign, x, sign, bound)), "")
        case (low, x, high), ("<" | "<=" as first, "<" | "<=" as last):
            yield usual(chance(t.chain(x, last, high)) - chance(t.chain(x, _OTHERWISE[first], low)), "")
        case (Name("Z") as z, bound), ("<" | "<=",) if not any(scope.laws(z, exactly=True)):
            is_said = any(family(law.family) == "Normal" for law in scope.page.laws)
            is_said = bool(is_said or scope.line.section.says("normal")) and not scope.stated(z)
            if is_said or names.is_numeric(bound):
                yield usual(t.call("Phi", bound), "Z as a standard normal", "convention" if is_said else "guess")


def _one_and_the_rest(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """Beside z₋ᵢ, the whole of z is zᵢ and z₋ᵢ."""
    for rest in names.letters(*scope.line.formulas) if is_probability(node) else ():
        if found := re.fullmatch(r"(\w+)_(?:-|not)([a-z])", rest.text):
            both: dict[Formula, tuple[Formula, ...]] = {Name(found[1]): (Name(found[1])[Name(found[2])], rest)}
            ours, given = (tuple(y for x in part for y in both.get(x, [x])) for part in (node.arguments, node.given))
            yield usual(t.Apply(node.function, ours, given), "")


def _density(law: Formula) -> t.Apply | None:
    """That of `P`, of `p(x | y)` or of `N(0, 1)`."""
    law = Name(law.text.lower())(Name("x")) if isinstance(law, Name) else law
    if isinstance(law, t.Apply) and family(law):
        return law if law.given else t.Apply(law.function, (Name("x'"),), law.arguments)
    return law if isinstance(law, t.Apply) and is_probability(law) else None


def _informations(node: t.Apply, name: Name) -> Iterator[Meaning]:
    """Entropy, mutual information and divergence, as sums over the outcomes."""
    parts = node.arguments + node.given
    if "KL" in name.text.upper() and len(parts) == 2:
        if (q := _density(parts[0])) and (p := _density(parts[1])):
            yield usual(integrated(q * t.call("log", q / p), q.arguments), "the definition of the divergence")
    elif name.text in ("H", "h") and len(parts) == 1 and parts[0] != Name("P") and (law := _density(parts[0])):
        yield usual(-integrated(law * t.call("log", law), law.arguments), "the definition of entropy")
    elif name.text in ("H", "h") and node.given and all(getattr(x, "signs", ()) == ("=",) for x in node.given):
        outcomes = (Name(x.text.lower()) for x in node.arguments if isinstance(x, Name) and x.text.isupper())
        law = Name("p")(*outcomes, given=(x.children()[-1] for x in node.given))
        if len(law.arguments) == len(node.arguments):
            yield usual(-integrated(law * t.call("log", law), law.arguments), "the definition of entropy")
    elif all(isinstance(part, Name) and letter(part).isupper() for part in parts) and name.text in ("H", "h", "I"):
        if name.text == "I" and len(parts) != 2 and not node.given:
            return
        values: dict[Formula, Formula] = {
            part: Name(part.text.lower().replace("hat:", "tilde:")) for part in parts if isinstance(part, Name)
        }
        density = instantiated(replace(node, function=Name("p")), values)
        joint = Name("p")(*values.values())
        if name.text == "I":  # of the first against the rest
            cut = len(node.arguments) if node.given else 1
            density = t.mul(*(Name("p")(*map(values.__getitem__, x)) for x in (parts[:cut], parts[cut:]))) / joint
        yield usual(-integrated(joint * t.call("log", density), joint.arguments), "the definition of entropy")
