"""With data: the numbers put into a formula, its exact value, and the decimal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import sympy

from ...calculus.joint import Likelihood, Statistic
from ...calculus.joint.factors import times
from ...calculus.joint.numbers import stated_value
from ...calculus.joint.summary import is_short, nodes, over
from ...formula import tree as t
from ...formula.numerals import MAX_FRACTION, numeral, places, rounded, stated
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Undefined, Value, exact, is_scalar, real
from ...narrate.page import Page

MAX_SUBSTITUTED = 45  # nodes in a formula that is worth repeating in numbers
MAX_EXPONENT = 20  # of a power that is worked out exactly
SPARE_DIGITS = 6  # of a rounded number that is put in, so that four are right in the result
MAX_DRIFT = 2e-5  # from that rounding: well below the last of four digits, or of two places

Numbers = dict[Formula, Value]


def write_numbers(
    page: Page, likelihood: Likelihood, forms: Mapping[Name, Sequence[Formula]], values: Mapping[Name, Value | None]
) -> None:
    """`forms` are each estimator's equal forms. With no value, it still holds a known name, and is shown in that."""
    likelihood = replace(likelihood, context=page.context)
    chosen = {name: _chosen(likelihood, sides, values[name]) for name, sides in forms.items()}
    chosen = {name: pair for name, pair in chosen.items() if pair[1] or values[name] is not None}
    if not chosen:
        return
    numbers = {quantity: value for _, each in chosen.values() for quantity, value in each.items()}
    sizes = likelihood.problem.named("size")
    told = sorted((quantity for quantity in numbers if not _is_estimator(quantity)), key=lambda q: q not in sizes)
    _from_summaries(page, likelihood, [each for each in likelihood.statistics if each.name in numbers])
    page.say("mle.numbers", values=tuple(stated_value(quantity, numbers[quantity]) for quantity in told))
    for name, (form, used) in chosen.items():
        with page.scope():
            _fix(page, likelihood, used)
            page.let(name, form)
            value = values[name]
            if value is None:
                page.show(t.equal(name, page.write(page.sympy(_put_in(form, used, True)))))
            elif used:
                page.show(_worked(page, name, form, used, value))
            elif likelihood.problem.summaries:  # they may fix the estimate and not one of its parts: S/N
                exactly = [] if type(value) is Fraction else [page.write(likelihood.written_out(form))]
                page.let(name, exactly[0] if exactly else numeral(value))
                page.show(_outright(name, value, *exactly))
            else:
                page.show(_outright(name, value))


def _is_estimator(quantity: Formula) -> bool:
    return isinstance(quantity, Name) and quantity.text.startswith("hat:")


def _quantities(formula: Formula) -> Iterator[Formula]:
    """The names and the sums over the sample: what a number stands in for."""
    if isinstance(formula, Name | t.Fold):
        yield formula
    else:
        for child in formula.children():
            yield from _quantities(child)


def _numbers(likelihood: Likelihood, formula: Formula) -> dict[Formula, Value | None]:
    return {quantity: likelihood.value(quantity) for quantity in dict.fromkeys(_quantities(formula))}


def _chosen(likelihood: Likelihood, sides: Sequence[Formula], value: Value | None) -> tuple[Formula, Numbers]:
    """The first form that leaves the reader some arithmetic to follow, with its numbers. Sums are a last resort."""
    problem, known = likelihood.problem, likelihood.problem.named("known")
    for form in sorted(sides, key=lambda side: any(isinstance(node, t.Fold) for node in side.walk())):
        sums = [quantity for quantity in _quantities(form) if isinstance(quantity, t.Fold)]
        untold = problem.summaries and any(total not in problem.summaries for total in sums)
        if not problem.has_data or untold or isinstance(form, Name | t.Fold) or nodes(form) > MAX_SUBSTITUTED:
            continue
        numbers = _numbers(likelihood, form)
        found = {quantity: number for quantity, number in numbers.items() if is_scalar(number)}
        partly = value is None and all(map(_is_exact, found.values()))
        if all(quantity in found or partly and quantity in known for quantity in numbers):
            return form, found
    return sides[0], {}


def _fix(page: Page, likelihood: Likelihood, numbers: Numbers) -> None:
    """What is left is arithmetic, so the judge need not draw a sample, which may be far too large to draw."""
    statistics = (statistic.name.text for statistic in likelihood.statistics)
    page.context = replace(page.context.free(*statistics), assumptions=())
    page.fix({**likelihood.values, **{q.text: value for q, value in numbers.items() if isinstance(q, Name)}})
    for quantity, value in numbers.items():
        if isinstance(quantity, t.Fold) and likelihood.problem.summaries:
            page.let(quantity, numeral(value))


def _is_exact(value: Value) -> bool:
    """Whether it can be written exactly, and still be read."""
    return is_short(value) or type(value) is Fraction and max(abs(value.numerator), value.denominator) < MAX_FRACTION


def _are_exact(page: Page, numbers: Numbers) -> bool:
    """Whether to calculate with them exactly. Among measurements, a fraction would be out of place."""
    return all(
        _is_exact(value) and not (page.decimals.measured and places(value) is None) for value in numbers.values()
    )


def _put_in(formula: Formula, numbers: Numbers, precise: bool) -> Formula:
    written = {
        quantity: numeral(value, decimals=True) if precise or _is_typed(value) else rounded(value, SPARE_DIGITS)
        for quantity, value in numbers.items()
    }
    return _arranged(t.substitute(formula, written))


def _arranged(formula: Formula) -> Formula:
    """3.4/3 for (1/3) · 3.4, and a slash for a fraction that stands alone in another."""
    match formula := formula.map(_arranged):
        case t.Mul((t.Div(t.Number(1), count), total)):
            return _arranged(total / count)
        case t.Div():
            return formula.map(_slashed)
    return formula


def _slashed(formula: Formula) -> Formula:
    match formula:
        case t.Div(t.Number() as top, t.Number() as bottom):
            return t.Div(top, bottom, slash=True)
    return formula


def _outright(name: Name, value: Value, *exactly: Formula) -> Relation:
    """A value that needs no arithmetic stays as it was typed: 2.5, and not 5/2."""
    return t.equal(name, numeral(value, decimals=True)) if _is_typed(value) else stated(name, value, *exactly)


def _is_typed(value: Value) -> bool:
    return is_short(value) and places(value) is not None


def _worked(page: Page, name: Name, form: Formula, numbers: Numbers, value: Value) -> Relation:
    put_in = _put_in(form, numbers, precise := _are_exact(page, numbers))
    if precise:
        return stated(name, value, put_in, *([] if page.decimals.measured else _surd(page, put_in, value)))
    try:
        is_faithful = abs(real(page.value(put_in)) - real(value)) <= MAX_DRIFT * min(abs(real(value)), 100)
    except Undefined:
        is_faithful = False
    return t.chain(name, "approx", put_in, "approx", rounded(value)) if is_faithful else stated(name, value)


def _surd(page: Page, put_in: Formula, value: Value) -> list[Formula]:
    """The exact form of an irrational value, such as √10/5, where it is shorter than the numbers as put in."""
    exponents = (node.exponent for node in put_in.walk() if isinstance(node, t.Pow))
    if type(value) is Fraction or any(abs(exact(page.value(exponent))) > MAX_EXPONENT for exponent in exponents):
        return []
    expression = page.sympy(put_in)
    simplest = min(page.write(expression), page.write(sympy.together(expression)), key=_digits)
    return [simplest] if _digits(simplest) < _digits(put_in) else []


def _digits(formula: Formula) -> int:
    numbers = (node for node in formula.walk() if isinstance(node, t.Number))
    return nodes(formula) + sum(len(str(int(number.value))) + number.decimals for number in numbers)


def _from_summaries(page: Page, likelihood: Likelihood, statistics: Iterable[Statistic]) -> None:
    """An exercise gives Σx², where the formula has S_xx."""
    keys = likelihood.problem.summaries
    if not keys or any(sum(isinstance(node, t.Fold) for node in key.walk()) > 1 for key in keys):
        return
    forms = {
        each.name: form for each in statistics if each.definition not in keys and (form := _about_zero(page, each))
    }
    numbers = {name: _numbers(likelihood, form) for name, form in forms.items()}
    if not forms or not all(map(is_short, (value for each in numbers.values() for value in each.values()))):
        return
    page.say("mle.from_summaries", names=tuple(forms))
    for name, form in forms.items():
        page.checked(t.equal(name, form))
        with page.scope():
            _fix(page, likelihood, numbers[name])
            value = numeral(likelihood.values[name.text], decimals=True)
            page.show(t.equal(name, form, _put_in(form, numbers[name], True), value))


def _about_zero(page: Page, statistic: Statistic) -> Formula | None:
    """Σ x y - N x̄ ȳ for Σ (x - x̄)(y - ȳ), and Σ x² - 2 c Σ x + N c² for Σ (x - c)²."""
    sample = statistic.sample
    match statistic.kind, statistic.term:
        case "squares", t.Pow(t.Add((x, t.Neg(mean)))):
            return over(sample, "sum", x**2) - sample.count * mean**2
        case "products", t.Mul((t.Add((x, t.Neg(first))), t.Add((y, t.Neg(second))))):
            return over(sample, "sum", x * y) - sample.count * first * second
        case "sum", t.Pow(t.Add((t.Index() as x, t.Neg(c))), t.Number(2)) if set(sample.indices).isdisjoint(c.walk()):
            cross = times(page, -2 * page.sympy(c), over(sample, "sum", x))
            return tidy(over(sample, "sum", x**2) + cross + sample.count * c**2)
    return None


def write_values(page: Page, values: Mapping[Name, Value]) -> None:
    """Numbers that were found numerically, and so are never shown as exact."""
    page.fix({name.text: value for name, value in values.items()})
    page.show(*(t.chain(name, "approx", rounded(value)) for name, value in values.items()))
