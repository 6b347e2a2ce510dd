"""Functions of the data whose law is known: a pivot, the greatest or least member of a sample, and the score."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..costs import cost
from ..names import DUMMY, INDEX, contains, degree, free, is_probability, letters, name_of, parts
from ..reading.lexicon import GREEK
from . import densities
from .definitions import Meaning, instantiated
from .forms import as_written
from .kinship import is_dependent
from .laws import Law
from .shapes import count_of

if TYPE_CHECKING:
    from .scope import Scope

Averaged = tuple[Formula, densities.Average, str]  # a function of `_VALUE`, what takes it to its mean, and the basis
_VALUE = Name("x'")


def meanings(scope: Scope, node: Formula) -> Iterator[Meaning]:
    if isinstance(node, Name | t.Apply):
        yield from _chance_of_an_extreme(scope, node)
        yield from _log_density(scope, node)
    elif isinstance(node, t.Moment) and not node.given:
        yield from _under_a_density(scope, node)
        subject = _with_one_index(node.arguments[0])
        found = chain(_by_a_pivot(scope, subject), _of_an_extreme(scope, subject))
        for body, mean, basis in found if not node.arguments[1:] else ():
            if _VALUE in body.walk() and not _is_random(scope, body):
                moment = mean(body) if node.operator == "E" else densities.variance(mean, body)
                yield Meaning(moment, cost("model"), basis=basis, is_lenient=True)


def _with_one_index(formula: Formula) -> Formula:
    if isinstance(formula, t.Fold):
        return replace(formula, body=instantiated(formula.body, {formula.variable: INDEX}), variable=INDEX)
    return formula.map(_with_one_index)


def _is_random(scope: Scope, formula: Formula) -> bool:
    """Or may be, as a capital, an accented letter or the s of a sample is."""
    spelt = (x for x in letters(formula) if ":" in x.text or x.text[0].isupper() or names.letter(x) == "s")
    is_spelt = any(x.text != "N" for x in spelt) or contains(formula, t.Index, t.Apply, t.Moment)
    return is_spelt or not scope.symbols.random.isdisjoint(free(formula))


def _by_a_pivot(scope: Scope, subject: Formula) -> Iterator[Averaged]:
    """If aT + b has a law, as (n - 1)S²/σ² has, then T is (that variable - b)/a."""
    pivots = (law for law in scope.stated_laws if not (name_of(law.variate) or law.given or law.is_approximate))
    for law in islice((law for law in pivots if free(law.variate) & free(subject)), 1):
        pivot = _with_one_index(law.variate)
        for statistic in (part for part in pivot.walk() if _is_random(scope, part)):
            line = t.substitute(pivot, {statistic: _VALUE})
            if degree(line, {_VALUE.text}) == 1 and not _is_random(scope, line):
                start, end = (t.substitute(line, {_VALUE: t.number(k)}) for k in (0, 1))
                values = {statistic: (_VALUE - start) / (end - start)}
                if isinstance(statistic, t.Pow) and _is_a_deviation(statistic.base):
                    values[statistic.base] = t.call("sqrt", values[statistic])
                forms = as_written(scope, law.family, densities.averages(law.family, _VALUE))
                yield from ((t.substitute(subject, values), *form) for form in forms)


def _is_a_deviation(formula: Formula) -> bool:
    """Only then is it the root of its square."""
    return isinstance(formula, Name) and names.letter(formula) in ("s", "S", "sigma")


def _sampled(scope: Scope, extreme: Formula) -> Law | None:
    """The one law of the independent variables of which this is the greatest or the least."""
    match extreme:
        case t.Fold("max" | "min", t.Index(Name() as data, (_,)), where=None):
            for law in islice(scope.laws(data), 1):
                is_apart = not (is_dependent(scope.line.section) or scope.line.section.says("uncorrelated"))
                return law if law.is_common and is_apart else None
    return None


def _is_flat(scope: Scope, law: Law) -> bool:
    return densities.family(law.family) == "Uniform" and not scope.line.section.says("whole")


def _of_an_extreme(scope: Scope, subject: Formula) -> Iterator[Averaged]:
    """The greatest of n has the density n f Fⁿ⁻¹, and the least has 1 - F for F."""
    for extreme in islice(parts(t.Fold, subject), 1):
        if (law := _sampled(scope, extreme)) and (densities.is_continuous(law.family) or _is_flat(scope, law)):
            size, below = count_of(extreme.low, extreme.high), t.chain(DUMMY, "<=", _VALUE)
            forms = zip(densities.averages(law.family, _VALUE), densities.averages(law.family, DUMMY, below))
            for (mean, share), basis in as_written(scope, law.family, forms):
                passed = share(t.number(1)) if extreme.operator == "max" else 1 - share(t.number(1))
                weight = size * passed ** (size - 1)
                yield t.substitute(subject, {extreme: _VALUE}), lambda body: mean(body * weight), basis  # noqa: B023


def _chance_of_an_extreme(scope: Scope, node: Formula) -> Iterator[Meaning]:
    """The greatest is below x if all are, and the least unless none is."""
    match node:
        case t.Apply(chance, (t.Relation((t.Fold() as extreme, bound), ("<" | "<=",)) as event,), ()):
            if is_probability(node) and _sampled(scope, extreme):
                first = instantiated(extreme.body, {extreme.variable: extreme.low})
                one, size = (
                    t.Apply(chance, (replace(event, sides=(first, bound)),)),
                    count_of(extreme.low, extreme.high),
                )
                body = one**size if extreme.operator == "max" else 1 - (1 - one) ** size
                yield Meaning(body, cost("convention"), basis="independence")


def _log_density(scope: Scope, node: Formula) -> Iterator[Meaning]:
    """A likelihood with no formula, whose slope is averaged, is the density of some random data."""
    text = getattr(name_of(node), "text", "")
    if text not in (*names.LIKELIHOODS, *names.LOG_LIKELIHOODS) or scope.model or scope.line.section.says("minimum"):
        return
    for slope in parts(t.Derivative, *parts(t.Moment, *scope.line.formulas)):
        is_log = text in names.LOG_LIKELIHOODS and slope.body == node
        if is_log or text in names.LIKELIHOODS and slope.body == t.call("log", node):
            parameters = getattr(node, "arguments", slope.variables[:1])
            density = Name("p")(*getattr(node, "given", ()) or [Name("X")], given=parameters)
            yield Meaning(t.call("log", density) if is_log else density, cost("convention"))


def _under_a_density(scope: Scope, node: t.Moment) -> Iterator[Meaning]:
    """Beside p(x | θ), an expectation is taken under it, or under the one that its subscript names."""
    written = node, *scope.line.formulas
    calls = [call for call in parts(t.Apply, *written) if is_probability(call)]
    labels = {label for member in scope.line.members for label in member.labels} - set("xX")
    settings = {call.given for call in calls if not labels or labels == free(*call.given)}
    for given in settings if len(settings) == 1 else ():
        parameters, is_sloped = letters(*given), any(parts(t.Derivative, *written))
        are_fixed = free(*given).isdisjoint(free(*scope.integrated, *(x for call in calls for x in call.arguments)))
        are_fixed &= all(names.letter(x) in GREEK and not any(scope.laws(x, exactly=True)) for x in parameters)
        if given and are_fixed and not (is_sloped and _is_irregular(scope, free(*given))):
            basis = "the written density as the law of the data" + " and its regularity" * is_sloped
            yield Meaning(replace(node, given=given), cost("convention"), basis=basis)


def _is_irregular(scope: Scope, parameters: frozenset[str]) -> bool:
    """The score has no mean of 0 where the range moves with the parameter, nor away from the true value."""
    written = [x for line in scope.page.lines for x in (*line.formulas, *filter(None, [line.relation]))]
    orders = (x for x in parts(t.Relation, *written) if x.signs[0][0] in "<>" and free(x) & set("xXyY"))
    edged = (law.family for law in scope.page.laws if densities.family(law.family) in ("Uniform", "Pareto"))
    return bool(parameters & free(*orders, *edged) or scope.line.section.says("irregular"))
