"""How good are the proportions? Their Fisher information, its bound, and their exact error."""

from __future__ import annotations

from ...derivation import Result, sentence
from ...formula.context import POSITIVE, Law, Variable, integers
from ...formula.numerals import rounded
from ...formula.tidy import tidy
from ...formula.tree import Derivative, Fold, Formula, Moment, Name, Transpose, call, chain, equal, number, substitute
from ...formula.values import plain
from ...narrate.page import Page
from .counts import Counts, at


def _falls(page: Page, counts: Counts) -> Formula:
    """The indicator that one observation falls in category k, whose law is now on the page."""
    p, x = counts.categories.p, counts.sample.names[0]
    page.context = page.context.narrow(p, POSITIVE).distribute(Law(x, integers(1, counts.categories.size), at(p, x)))
    return call("indicator", equal(x[counts.sample.index], counts.categories.k))


def _entries(page: Page, counts: Counts, letter: Name, size: Formula) -> Formula:
    """The information in so many observations. The last probability is 1 minus the others, which leaves K - 1 rows."""
    categories, x = counts.categories, counts.sample.names[0][counts.sample.index]
    p, k, j, last = categories.p, categories.k, categories.j, categories.size
    falls, in_last, u = _falls(page, counts), call("indicator", equal(x, last)), page.fresh("u", "s")
    page.context = page.context.narrow(k, integers(1, last - 1)).narrow(j, integers(1, last - 1))
    score = falls / at(p, k) - in_last / at(p, last)
    own = Fold("sum", call("indicator", equal(x, j)) * call("log", at(p, j)), j, number(1), last - 1)
    log = own + in_last * call("log", 1 - Fold("sum", at(p, j), j, number(1), last - 1))
    page.checked(equal(Derivative(log, (at(p, k),), "partial"), score))
    page.say("categorical.free_entries", last=at(p, last), entry=at(p, k), log=call("log", at(p, x)))
    page.define(u[k], score)
    page.say("categorical.information", size=None if size == number(1) else size)
    entry = tidy(size * (call("indicator", equal(j, k)) / at(p, k) + 1 / at(p, last)))
    page.define(letter[j, k], tidy(size * Moment("E", (u[j] * u[k],))), entry)
    return entry


def information(page: Page, counts: Counts) -> None:
    categories, size = counts.categories, counts.sample.size
    p, k, j, last = categories.p, categories.k, categories.j, categories.size
    fisher, inverse, m = page.fresh("I", "J"), page.fresh("C", "V"), page.fresh("m", "l", "r")
    same = call("indicator", equal(j, k))
    page.section("fisher", sentence("quality.fisher"))
    with page.scope():
        page.results["fisher"] = Result("closed", _entries(page, counts, fisher, size))
        page.section("cramer-rao", sentence("quality.cramer_rao"))
        page.say("categorical.inverse")
        page.define(inverse[j, k], (at(p, k) * same - at(p, j) * at(p, k)) / size)
        page.say("categorical.check_inverse")
        page.show(equal(Fold("sum", fisher[j, m] * inverse[m, k], m, number(1), last - 1), same))
        bound = at(p, k) * (1 - at(p, k)) / size
        page.say("categorical.diagonal", last=equal(k, last))
        page.show(equal(inverse[k, k], bound))
    page.results[f"crlb.{p.text}"] = Result("closed", bound)

    error = call("sqrt", substitute(bound, {p: Name(p.accented("hat").text)}))
    if errors := counts.each(page, error):
        page.section("standard-error", sentence("quality.standard_errors"))
        page.say("categorical.standard_errors")
        counts.tabulate(page, [(error, [rounded(value) for value in errors])])
        page.results[f"standard_error.{p.text}"] = Result("closed", error, value=plain(errors))
    estimator = at(p.accented("tilde"), k)
    page.section("result", sentence("page.result"))
    page.say("quality.bounds", estimators=(estimator,), names=(at(p, k),), conditions=())
    page.cite("cramer-rao", chain(Moment("Var", (estimator,)), ">=", bound))


def jeffreys_kernel(page: Page, counts: Counts) -> Formula:
    """The square root of the determinant of the information: a diagonal matrix plus one of rank one."""
    categories = counts.categories
    p, k, last = categories.p, categories.k, categories.size
    with page.scope():
        page.say("categorical.jeffreys")
        _entries(page, counts, letter := page.fresh("I", "J"), number(1))
        D, u = page.fresh("D", "G", bold=True), page.fresh("v", "z", bold=True)
        page.declare(Variable(D, shape=(last, last), structure="diagonal"), Variable(u, shape=(last,)))
        lemma = equal(call("det", D + u * Transpose(u)), call("det", D) * (1 + Transpose(u) * D**-1 * u))
        page.say("categorical.rank_one", lemma=page.checked(lemma))
        product, total = (
            Fold(kind, term, k, number(1), last - 1) for kind, term in (("prod", 1 / at(p, k)), ("sum", at(p, k)))
        )
        determinant = categories.product(1 / at(p, k))
        page.define(call("det", Name(letter.text, bold=True)), (1 + 1 / at(p, last) * total) * product, determinant)
    return call("sqrt", determinant)


def bias(page: Page, counts: Counts) -> None:
    p, k, size = counts.categories.p, counts.categories.k, counts.sample.size
    hat, error = at(p.accented("hat"), k), at(p, k) * (1 - at(p, k)) / size
    page.section("bias", sentence("quality.bias_and_error"))
    with page.scope():
        falls = _falls(page, counts)
        page.say("categorical.indicator", entry=at(p, k))
        page.show(equal(Moment("E", (falls,)), at(p, k)), equal(Moment("Var", (falls,)), at(p, k) * (1 - at(p, k))))
        page.say("categorical.unbiased", hat=hat, size=size)
        mse = equal(Moment("E", ((hat - at(p, k)) ** 2,)), error)
        page.show(equal(Moment("E", (hat,)), at(p, k)), mse)
    page.section("result", sentence("page.result"))
    page.say("categorical.error_result", hat=hat, error=error)
    zeros = counts.each(page, number(0))
    page.results[f"bias.{p.text}"] = Result("closed", number(0), value=zeros and plain(zeros))
    page.results[f"mse.{p.text}"] = Result("closed", error)
