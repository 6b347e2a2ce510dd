"""The operation `maximise`: rules, each matched by form, eliminate the unknowns until none is left."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...density import LogDensity
from ...derivation import Sentence, sentence
from ...formula.context import REALS
from ...formula.tree import Formula, Name, Relation
from ...kernel.data import Data
from ...kernel.facts import Fact, Undecided
from ...kernel.maxima import Maximum, in_turn, unmaximised
from ...narrate.page import Page
from ...rules import NoMatch
from ..workings import Workings
from .changes import entries, equation, inner_products, reparametrised, stacked, tied_entries
from .components import components, groups, jointly
from .evaluation import evaluated
from .lasso import lasso
from .predictor import predictor
from .quadratic import quadratic
from .remainder import scalars
from .simplex import simplex
from .spreads import log_det
from .work import Kind, Work

RULES: tuple[Callable[[Work], Work], ...] = (
    *(equation, tied_entries, groups, components, jointly, simplex),
    *(lasso, inner_products, stacked, reparametrised, quadratic, log_det, predictor),
    *(scalars, entries),
)


def maximise(
    page: Page, density: LogDensity, unknowns: Sequence[Name], head: Formula | None = None, **options: Any
) -> Fact[Maximum]:
    """What `worked` concludes."""
    return worked(page, density, unknowns, head, **options).fact


def worked(
    page: Page,
    density: LogDensity,
    unknowns: Sequence[Name],
    head: Formula | None = None,
    *,
    where: Iterable[Relation] = (),
    data: Data | None = None,
    hat: Callable[[Name], Name] = lambda name: name.accented("hat"),
    kind: Kind = "likelihood",
    level: Formula | None = None,
) -> Work:
    """Tells the argument, and leaves the `hat` of each closed form defined on the page. It states no result.

    `head` stands for the density, and `level` for its exponential, where the page has shown them. `where` restricts
    the unknowns, as a null hypothesis does. Without `data`, the argument stays general.
    """
    start, before = unmaximised(page.context, density, unknowns, *where), page.context
    head = head or page.fresh("ell", "g")(*unknowns)
    page.context = start.claim.within(page.context).declare(*start.claim.unknowns)
    page.let(head, density.claim.formula)
    try:
        expected = density.claim.kind == "expected"
        return solve(Work(Workings(page), start, head, hat, kind, data, solve, level, expected))
    finally:
        texts = {name.text for name in unknowns}
        new = (each for each in page.context.assumptions if texts.isdisjoint(page.context.dependencies(each)))
        variables = {**page.context.variables, **{text: before.variables[text] for text in texts}}
        assumptions = tuple(dict.fromkeys((*before.assumptions, *new)))
        page.context = replace(page.context, variables=variables, assumptions=assumptions)
        page.let(head, density.claim.formula)


def solve(work: Work) -> Work:
    page = work.page
    while work.claim.unknowns:
        work = _by_first_rule(work)
    hats = {name: Name(work.hat(name).text, name.bold) for name in work.claim.estimates}
    work = replace(work, fact=in_turn(page.context, work.fact, hats))
    for name, result in work.claim.estimates.items():
        hat, k = work.claim.hats[name], work.claim.indices.get(name)
        if result.status == "closed" and result.formula and not k:
            if hat.text not in page.context.variables:
                page.declare(replace(page.context.variables[name.text], name=hat, range=REALS))
            page.let(hat, result.formula)
    work = replace(work, in_general=work.in_general or work.fact)
    return evaluated(work) if work.data else work


def _by_first_rule(work: Work) -> Work:
    workings, reasons = work.workings, list[Sentence]()
    for each in RULES:
        before = list(workings.quantities), list(workings.residuals), dict(workings.sums)
        try:
            with work.page.tentatively():
                return each(work)
        except NoMatch as refusal:
            workings.quantities, workings.residuals, workings.sums = before
            reasons += refusal.args
    raise Undecided(reasons[0] if reasons else sentence("maximum.no_rule", names=work.claim.names))
