"""The estimators whose errors are sought, as functions of the data that the page names."""

from __future__ import annotations

from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula, Name
from ...kernel.errors import Estimator, likelihood_estimator, own_estimator
from ...kernel.facts import Fact, Undecided
from ...model.problem import Estimator as Declared
from ..mle import Estimates, log_likelihood
from ..study import Study


def declared(study: Study, own: Declared) -> Fact[Estimator]:
    """With a name for each mean and each extreme."""
    page, problem = study.page, study.problem
    formula = own.written
    for sample in problem.samples:
        for name in (*sample.names, *problem.named("covariate")):
            if (mean := name.accented("bar")).text in t.free_names(formula) and mean not in page.context.definitions:
                member = name[tuple(span.index for span in sample.spans)]
                page.declare(Variable(mean, role="statistic"))
                page.let(mean, 1 / sample.count * sample.fold("sum", member))
    folds = (node for node in formula.walk() if isinstance(node, t.Fold) and node.operator in ("min", "max"))
    formula = t.substitute(formula, {fold: _extreme(study, fold) for fold in dict.fromkeys(folds)})
    fact = own_estimator(page.context, problem, own, formula)
    page.let(own.name, formula)
    return fact


def _extreme(study: Study, fold: t.Fold) -> Formula:
    page = study.page
    if known := next((head for head, body in page.context.definitions.items() if body == fold), None):
        return known
    place = "1" if fold.operator == "min" else getattr(fold.high, "text", "")
    ordered = [f"{fold.body.base.text}_({place})"] if place and isinstance(fold.body, t.Index) else []  # type: ignore[attr-defined]
    page.declare(Variable(name := page.fresh(*ordered, "M", "L"), role="statistic"))
    page.say("quality.name_extreme", definition=t.equal(name, fold))
    page.let(name, fold)
    return name


def head_of(estimates: Estimates, name: Name) -> Formula:
    """The estimator's symbol; of a sequence or a probability vector, that of its member k."""
    hat, k = estimates.hats[name], estimates.maximum.claim.indices.get(name)
    return Name(hat.text)[k] if k else hat


def of_likelihood(study: Study, estimates: Estimates | None, name: Name) -> Fact[Estimator]:
    page = study.page
    if estimates is None or name not in estimates.formulas:
        raise Undecided(sentence("quality.no_formula", name=name))
    formula, others = estimates.formulas[name], {estimates.hats[x]: each for x, each in estimates.formulas.items()}
    product, hat = study.once(log_likelihood).scalar, head_of(estimates, name)
    for _ in others if product else ():
        formula = t.substitute(formula, others)
    context = page.context.assume(*product.facts, *product.support) if product else page.context
    fact = likelihood_estimator(context, study.problem, estimates.answers[name], name, hat, formula)
    page.let(hat, formula)
    page.assume(*fact.conditions)
    return fact
