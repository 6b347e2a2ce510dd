"""Bayes' rule for the class of a new observation, and the class that it chooses."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.evaluate import Evaluator
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Undefined, Value
from ..frozen import frozen
from ..model.problem import Problem
from .answers import Answer
from .facts import Fact, Hypotheses, theorem
from .maxima import SOLVED, Maximum

Label = Fraction | Name  # one class, or the letter that stands for any
TIE = 1e-40  # a smaller relative difference is rounding
DOUBT = 1e-8  # and this is, if an estimate was found numerically


@frozen
class Decision:
    """`chances` has the probability of each class, where the values fix it. `best` are the most probable classes."""

    choice: Result
    probability: Result
    chances: Mapping[Fraction, Value]
    best: tuple[Fraction, ...] = ()


@theorem()
def bayes_rule(
    given: Hypotheses,
    head: t.Apply,
    share: Callable[[Label], Formula],
    density: Callable[[Label], Formula],
    over_classes: Callable[[Callable[[Label], Formula]], Formula],
) -> Relation:
    """The probability of class k is in proportion to its share, times the density given that class."""
    (event,) = head.arguments
    k = event.children()[1]
    assert isinstance(k, Name)
    own = density(k)
    assert isinstance(own, t.Apply)
    given.demand({*own.arguments, *own.given} == {event, *head.given}, "it is the density of the point, in that class")
    return t.equal(head, share(k) * own / over_classes(lambda label: share(label) * density(label)))


@theorem(cited=False)
def class_given_covariates(given: Hypotheses, head: t.Apply, probability: Formula) -> Relation:
    """Where the label is the only thing observed, the model itself gives its probability."""
    return t.equal(head, probability)


@theorem()
def decided(
    given: Hypotheses,
    rule: Fact[Relation],
    fit: Fact[Maximum] | None,
    problem: Problem,
    label: t.Index,
    k: Name,
    labels: Sequence[Fraction],
) -> Decision:
    """By the declared densities, at the estimates and the new observation."""
    head, formula = rule.claim.sides
    choice, probability = Result("closed", t.Optimum("argmax", head, (k,))), Result("closed", formula)
    estimates = [fit.claim.estimates[name] for name in problem.parameters] if fit else []
    point = {text: x for text, x in fit.claim.point.items() if Name(text) in problem.parameters} if fit else {}
    unsolved = (name for name, each in zip(problem.parameters, estimates) if each.status not in SOLVED)
    for name in (name for name in unsolved if not problem.variables[name.text].length):
        point.pop(name.text, None)
    try:
        joints = {each: _joint(problem, point, label, each) for each in labels}
    except Undefined:
        joints = {}
    if not joints:
        statuses = {each.status for each in estimates} - set(SOLVED)
        if not problem.has_data or not statuses:
            return Decision(choice, probability, {})
        lacking = Result("none" if "none" in statuses else "undecided", reason=sentence("classes.no_fit"))
        return Decision(lacking, lacking, {})
    if (total := v.total(joints.values())) == 0:
        lacking = Result("none", reason=sentence("classes.impossible"))
        return Decision(lacking, lacking, {})
    chances = {each: v.over(joint, total) for each, joint in joints.items()}
    top, numerical = max(chances, key=lambda each: v.real(chances[each])), any(x.status == "numeric" for x in estimates)
    tolerance = DOUBT if numerical else 0 if all(type(x) is Fraction for x in chances.values()) else TIE
    best = tuple(each for each in labels if v.real(v.minus(chances[top], chances[each])) <= tolerance)
    if numerical and any(joints[each] != joints[top] for each in best):
        lacking = Result("undecided", reason=sentence("classes.too_close", labels=tuple(map(t.number, best))))
        return Decision(lacking, lacking, chances)
    if len(best) > 1:
        at = tuple(
            t.equal(problem.variables[text].name, numeral(x, decimals=True)) for text, x in problem.classify.items()
        )
        choice = Result("not unique", reason=sentence("classes.tie", labels=tuple(map(t.number, best)), point=at))
    else:
        choice = replace(choice, value=int(top) if top.denominator == 1 else float(top))
    return Decision(choice, replace(probability, value=v.plain(chances[top])), chances, best)


def _joint(problem: Problem, point: Mapping[str, Value], label: t.Index, value: Fraction) -> Value:
    """The label's probability comes first: a class that has none needs no estimates."""
    (n,) = label.indices
    new = {problem.variables[text].name[n]: numeral(x) for text, x in problem.classify.items()}
    evaluator, product = Evaluator(problem.context.fix({**problem.values, **point})), Fraction(1)

    def there(formula: Formula) -> Formula:
        return t.substitute(formula, {**new, label: t.number(value)})

    for law in sorted((sample.distribution for sample in problem.samples), key=lambda law: label not in law.variates):
        inside = law.bounds(problem.context)
        if not product or not all(evaluator.holds(there(each), {}) for each in inside):
            return Fraction(0)
        assert law.density is not None
        product = v.times(product, evaluator.value(there(law.density), {}))
    return product


@theorem(cited=False)
def chosen_class(given: Hypotheses, decision: Fact[Decision]) -> Answer:
    return Answer("class", decision.claim.choice)


@theorem(cited=False)
def class_probability(given: Hypotheses, decision: Fact[Decision]) -> Answer:
    return Answer("class_probability", decision.claim.probability)
