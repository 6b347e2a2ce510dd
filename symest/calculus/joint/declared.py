"""The model's log-density, as declared and with its logarithms opened."""

from __future__ import annotations

from ...density import LogDensity
from ...density.logarithm import logarithm
from ...density.terms import Term, terms_of, written
from ...formula import tree as t
from ...formula.tree import Formula
from ...kernel.densities import declared, on_support, restated
from ...model.problem import Problem, Span
from ...narrate.page import Page


def joint(page: Page, problem: Problem, priors: bool = True) -> LogDensity:
    """Of the samples, hidden ones included, and with `priors` of the parameters. Nothing is displayed."""
    model = declared(page.context, problem, priors)
    context, terms = on_support(page.context, model.claim), list[Term]()
    for term in terms_of(model.claim.formula):
        if isinstance(term.body, t.Call):  # the logarithm of a density that is 1 has gone
            spans = tuple(span for span in term.spans if not _is_idle(span, term.body))
            terms += terms_of(logarithm(term.body.arguments[0], context), spans)
    return restated(page.context, model, written(terms))


def _is_idle(span: Span, body: Formula) -> bool:
    """It has one term, which does not mention it."""
    return span.first == span.last and span.index.text not in t.free_names(body)
