"""The maximum likelihood estimate of a probability vector, and how good it is."""

from __future__ import annotations

from dataclasses import replace

from ...derivation import Result, sentence
from ...formula.context import POSITIVE, Law, integers
from ...formula.numerals import rounded, stated
from ...formula.tree import Fold, Formula, Moment, Name, call, chain, equal, number, substitute
from ...formula.values import plain
from ..page import Page
from .counts import Counts, at
from .simplex import Weights, maximise_on_simplex


def maximum_likelihood(page: Page, counts: Counts) -> None:
    categories = counts.categories
    p, k = categories.p, categories.k
    head, hat = page.fresh("ell", "l")(p), p.accented("hat")
    log = categories.sum(counts.count * call("log", at(p, k)))

    page.section("log-likelihood", sentence("categorical.log_likelihood"))
    page.say("categorical.take_logs")
    with page.scope(page.context.narrow(p, POSITIVE)):
        page.define(head, call("log", counts.likelihood), log)
    page.let(head, log)
    page.results["log_likelihood"] = Result("closed", log)
    page.results[f"score.{p.text}"] = Result("closed", counts.count / at(p, k))

    estimate = maximise_on_simplex(page, categories, head, Weights(counts.count, counts.sample.size), hat)
    values = counts.each(page, estimate)
    page.results[f"mle.{p.text}"] = Result("closed", estimate, value=values and plain(values), maximum="global")

    page.section("result", sentence("page.result"), numbered=False)
    page.say("categorical.estimate")
    page.define(at(hat, k), estimate)
    if values:
        page.say("categorical.with_data", size=stated(counts.sample.size, counts.value(page, counts.sample.size)))
        counts.tabulate(page, [(at(hat, k), [exact_and_rounded(value) for value in values])])


def exact_and_rounded(value: object) -> Formula:
    """`3/10 = 0.3`, for a cell of a table."""
    shown = stated(number(0), value)
    return shown.sides[1] if len(shown.sides) == 2 else replace(shown, sides=shown.sides[1:], signs=shown.signs[1:])


def _falls(page: Page, counts: Counts) -> Formula:
    """The indicator that one observation falls in category k, whose law is now on the page."""
    p, x = counts.categories.p, counts.sample.names[0]
    page.context = page.context.narrow(p, POSITIVE).distribute(Law(x, integers(1, counts.categories.size), at(p, x)))
    return call("indicator", equal(x[counts.sample.index], counts.categories.k))


def information(page: Page, counts: Counts) -> None:
    """The last probability is 1 minus the others, so the matrix has K - 1 rows."""
    categories, size = counts.categories, counts.sample.size
    p, k, j, last = categories.p, categories.k, categories.j, categories.size
    x, fisher, inverse = counts.sample.names[0][counts.sample.index], page.fresh("I", "J"), page.fresh("C", "V")
    same = call("indicator", equal(j, k))
    page.section("fisher", sentence("quality.fisher"))
    with page.scope():
        falls = _falls(page, counts)
        m = page.fresh("m", "l", "r")
        page.context = page.context.narrow(k, integers(1, last - 1)).narrow(j, integers(1, last - 1))
        score = falls / at(p, k) - call("indicator", equal(x, last)) / at(p, last)
        page.say("categorical.free_entries", last=at(p, last), entry=at(p, k), log=call("log", at(p, x)))
        u = page.fresh("u", "s")
        page.define(u[k], score)
        page.say("categorical.information", size=size)
        entry = size * (same / at(p, k) + 1 / at(p, last))
        page.define(fisher[j, k], size * Moment("E", (u[j] * u[k],)), entry)
        page.results["fisher"] = Result("closed", entry)

        page.section("cramer-rao", sentence("quality.cramer_rao"))
        page.say("categorical.inverse")
        page.define(inverse[j, k], (at(p, k) * same - at(p, j) * at(p, k)) / size)
        page.say("categorical.check_inverse")
        page.show(equal(Fold("sum", fisher[j, m] * inverse[m, k], m, number(1), last - 1), same))
    bound = at(p, k) * (1 - at(p, k)) / size
    page.say("categorical.bound", estimator=at(p.accented("tilde"), k), entry=at(p, k), last=equal(k, last))
    page.cite("cramer-rao", chain(Moment("Var", (at(p.accented("tilde"), k),)), ">=", bound))
    page.results[f"crlb.{p.text}"] = Result("closed", bound)

    error = call("sqrt", substitute(bound, {p: Name(p.accented("hat").text)}))
    if errors := counts.each(page, error):
        page.section("standard-error", sentence("quality.standard_errors"))
        page.say("categorical.standard_errors")
        counts.tabulate(page, [(error, [rounded(value) for value in errors])])
        page.results[f"standard_error.{p.text}"] = Result("closed", error, value=plain(errors))


def bias(page: Page, counts: Counts) -> None:
    p, k, size = counts.categories.p, counts.categories.k, counts.sample.size
    hat = at(p.accented("hat"), k)
    page.section("bias", sentence("quality.bias_and_error"))
    with page.scope():
        falls = _falls(page, counts)
        page.say("categorical.indicator", entry=at(p, k))
        page.show(equal(Moment("E", (falls,)), at(p, k)), equal(Moment("Var", (falls,)), at(p, k) * (1 - at(p, k))))
        page.say("categorical.unbiased", hat=hat, size=size)
        error = at(p, k) * (1 - at(p, k)) / size
        page.show(equal(Moment("E", (hat,)), at(p, k)), equal(Moment("E", ((hat - at(p, k)) ** 2,)), error))
    zeros = counts.each(page, number(0))
    page.results[f"bias.{p.text}"] = Result("closed", number(0), value=zeros and plain(zeros))
    page.results[f"mse.{p.text}"] = Result("closed", error)
