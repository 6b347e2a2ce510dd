"""The prior, the likelihood and the posterior to be drawn, with the estimates marked."""

from __future__ import annotations

from collections.abc import Mapping

from ...calculus.marginalise.factors import separate
from ...calculus.marginalise.integration import Integration
from ...derivation import Curve, Plot, Result, sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name
from .rule import Joint


def add_plot(work: Integration, joint: Joint, peaks: Mapping[Name, Result]) -> None:
    page, names, likelihood = work.page, work.problem.parameters, work.likelihood
    assert likelihood is not None
    context, head = page.context, work.posterior(*names)
    ranges = tuple(joint.prior.region.ranges[name] for name in names)
    used = context.dependencies(t.Listing((head, *(end for range in ranges for end in range.formulas))))
    free = {text for text in used if text in context.variables and not context.meaning(Name(text))} - set(
        context.values
    )
    if len(names) > 2 or not work.problem.has_data or not free <= {name.text for name in names}:
        return
    normalised = "posterior" in page.results
    curves = [
        Curve(sentence("summary.curve_posterior"), _within(context.definitions[head], joint), scaled=not normalised)
    ]
    if len(names) == 1:
        shape = separate(work, likelihood.product, names).kernel
        inside = (t.call("indicator", relation) for relation in likelihood.support)
        curves[:0] = [
            Curve(sentence("summary.curve_prior"), joint.prior.density, scaled=joint.prior.standing != "proper"),
            Curve(sentence("summary.curve_likelihood"), t.mul(shape, *inside), scaled=True),
        ]
    marks = []
    for kind in ("mle", "map", "mmse"):
        results = [peaks.get(name) if kind == "mle" else page.results.get(f"{kind}.{name.text}") for name in names]
        if all(result and result.value is not None for result in results):
            point = tuple(float(result.value) for result in results if result)
            marks.append((sentence(f"summary.{kind}", name=None), point))
    page.plots.append(Plot("posterior", names, ranges, tuple(curves), tuple(marks), context))


def _within(density: Formula, joint: Joint) -> Formula:
    """Zero outside the region, where the data narrow it."""
    relations = [relation for relation in joint.region.relations if relation not in joint.prior.region.relations]
    for relation in (*relations, *joint.region.couplings):
        density = t.Cases(((density, relation), (t.number(0), None)))
    return density
