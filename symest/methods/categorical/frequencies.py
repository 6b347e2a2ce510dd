"""The maximum likelihood estimate of a probability vector."""

from __future__ import annotations

from ...derivation import Result, sentence
from ...formula.context import POSITIVE
from ...formula.numerals import stated
from ...formula.tree import call
from ...formula.values import plain
from ...narrate.page import Page
from .counts import Counts, at, exact_and_rounded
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

    page.section("result", sentence("page.result"))
    page.say("categorical.estimate")
    page.define(at(hat, k), estimate)
    if values:
        page.say("categorical.with_data", size=stated(counts.sample.size, counts.value(page, counts.sample.size)))
        counts.tabulate(page, [(at(hat, k), [exact_and_rounded(value) for value in values])])
