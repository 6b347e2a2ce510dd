"""A posterior in brief: by proportionality, and with the estimates of a standard law read off a table."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from ...derivation import Paragraph, Sentence, Step, Table
from ...formula.context import Context
from ...formula.tree import Formula, Mul, Relation, mul
from ..entries import Entry, formulas_in
from ..prose import Prose

_STANDARD = ("posterior.named", "arrays.normal", "density.kernel_of")
_EXCEPTIONS = ("map.none", "map.not_unique", "map.undecided", "mmse.no_mean", "mmse.no_variance", "page.stopped")
_PRODUCTS = ("evidence.collect", "arrays.product")
_NUMERATORS = ("evidence.square", "posterior.there", "mixture.term")
_LESSONS = ("linear.ridge", "categorical.weighted")


def shortest(shown: list[Entry], context: Context, prose: Prose) -> list[Entry]:
    """What the author asks for by name, or refers to, is worked out all the same."""
    if prose.alone:
        return shown
    if "posterior" in prose.asked:
        shown = _without_estimates(shown, prose)
    shown = _with_likelihood(_without_echo(shown))
    return shown if "evidence" in prose.asked else _by_proportionality(shown, context)


def _without_estimates(shown: list[Entry], prose: Prose) -> list[Entry]:
    """The result has them. Only the mode of a law with no name needs an argument, or what does not exist."""
    is_standard = any(entry.says(*_STANDARD) for entry in shown if entry.part == "posterior")
    parts = {"mmse", "variance", "interval", *["map"] * is_standard} - set(prose.asked)
    parts -= {entry.part for entry in shown if entry.needed or entry.says(*_EXCEPTIONS)}
    parts -= {entry.part for entry in shown if entry.part == "interval" and isinstance(entry.block, Table)}
    return [entry for entry in shown if entry.part not in parts or entry.says(*_LESSONS)]


def _without_echo(shown: list[Entry]) -> list[Entry]:
    """A table whose only row repeats the display before it."""
    for before, entry in pairwise(shown):
        if entry.part == "result" and isinstance(table := entry.block, Table) and len(table.rows) == 1:
            repeats = set(map(_last_side, before.displayed[:1])) & set(map(_last_side, formulas_in(table.rows)))
            if repeats and before.part in ("map", "mmse") and not entry.needed:
                return [each for each in shown if each is not entry]
    return shown


def _last_side(line: Formula) -> Formula:
    return line.sides[-1] if isinstance(line, Relation) else line


def _with_likelihood(shown: list[Entry]) -> list[Entry]:
    """Under a constant prior no product is displayed, so the likelihood is the kernel."""
    says = {said.key for entry in shown for said in entry.sentences}
    steps = [e for e in shown if e.part == "likelihood" and e.displayed and not e.says("likelihood.values")]
    if not steps or "posterior.substitute" not in says or says & {*_PRODUCTS, *_NUMERATORS}:
        return shown
    *_, last = steps
    assert isinstance(last.block, Step)
    kernel = replace(last.block, reason=(*last.sentences, Sentence("posterior.likelihood")), routine=False)
    return [replace(entry, block=kernel) if entry is last else entry for entry in shown]


def _by_proportionality(shown: list[Entry], context: Context) -> list[Entry]:
    """Once its kernel is on the page, a law with a name needs no formula."""
    kept: list[Entry] = []
    has_kernel = False
    if any(entry.says("mixture.term") for entry in shown):  # the constants are the weights
        return shown
    for entry in shown:
        if entry.stage == "posterior" and entry.says(*_PRODUCTS, "evidence.square"):
            has_kernel = True
            if entry.says(*_PRODUCTS) and not entry.needed:
                entry = entry.showing(*(_proportional(line, context) for line in entry.displayed))
        elif has_kernel and entry.says("posterior.named") and isinstance(entry.block, Paragraph):
            if kept[-1].says("posterior.substitute", "posterior.by_kernel") and not kept[-1].needed:
                named, *others = entry.sentences
                kept.pop()
                entry = replace(entry, block=Paragraph((Sentence("posterior.recognised", named.slots), *others)))
        kept.append(entry)
    return kept


def _proportional(line: Formula, context: Context) -> Formula:
    if not (isinstance(line, Relation) and line.signs == ("=",) and isinstance(product := line.sides[1], Mul)):
        return line
    parameters = {text for text, variable in context.variables.items() if variable.role == "parameter"}
    kernel = [factor for factor in product.factors if parameters & context.dependencies(factor)]
    return Relation((line.sides[0], mul(*kernel)), ("propto",)) if 0 < len(kernel) < len(product.factors) else line
