"""From the declared model to its posterior: the prior, Bayes' rule, and integrals taken one unknown at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace

from ..derivation import Result, Sentence, sentence
from ..formula import tree as t
from ..formula.context import REALS, Context, Range
from ..formula.tidy import ONE, ZERO, tidy
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge import judge
from ..judge.claims import Comparison
from ..model.distributions import distribution
from ..model.problem import Distribution, Problem, Span
from .answers import Answer, closed
from .blocks import trials_in
from .densities import Conditional, Density, only_where, relations_of
from .facts import Fact, Hypotheses, theorem


@frozen
class Weighted:
    """`body` times `density`, on the part of its support where `event` holds, with some variates integrated out.

    What is left is `formula` where each other variate is in its `ranges` and `ties` hold, and zero elsewhere. With no
    variate left it is a mean; or, of the joint density of data and parameters, the evidence.
    """

    density: Density
    body: Formula
    formula: Formula
    ranges: Mapping[Name, Range]
    ties: tuple[Relation, ...] = ()
    event: tuple[Relation, ...] = ()

    @property
    def is_plain(self) -> bool:
        return self.body == ONE and not self.event

    def within(self, context: Context) -> Context:
        for name, range in self.ranges.items():
            context = context.narrow(name, range.interior())
        return context.assume(*(tie for tie in self.ties if tie not in context.assumptions))


@frozen
class Prior(Density):
    """It is the product of `factors`, each the density of its names given the others that it holds."""

    factors: Mapping[tuple[Name, ...], Formula] = field(default_factory=dict)


@frozen
class Infinite:
    """The integral of the absolute value is infinite."""

    integrand: Weighted


def product_of(density: Density) -> Formula:
    """The density itself, whose logarithm it keeps."""
    match density.formula:
        case t.Call("log", (product,)):
            return product
    return t.call("exp", density.formula)


def log_of(product: Formula) -> Formula:
    match product:
        case t.Call("exp", (exponent,)):
            return exponent
    return t.call("log", product)


def over(body: Formula, name: Name, range: Range) -> Formula:
    """The integral or the sum over the range."""
    if range.values:
        return tidy(t.add(*(t.substitute(body, {name: value}) for value in range.values)))
    low, high = range.low or -t.INFINITY, range.high or t.INFINITY
    return t.Fold("sum", body, name, low, high) if range.integer else t.Integral(body, name, low, high)


def over_all(body: Formula, ranges: Mapping[Name, Range]) -> Formula:
    for name, range in ranges.items():
        body = over(body, name, range)
    return body


def is_free(formula: Formula, names: Iterable[Name], context: Context) -> bool:
    return context.dependencies(formula).isdisjoint(name.text for name in names)


def provide(given: Hypotheses, relations: Iterable[Relation]) -> None:
    """They are conditions of the conclusion, although the page has assumed them already."""
    given.conditions += [each for each in dict.fromkeys(relations) if each not in given.conditions]
    given.context = given.context.assume(*(each for each in given.conditions if each not in given.context.assumptions))


def exponent_of(product: Formula) -> tuple[Formula, tuple[Formula, ...]]:
    """The sum of the exponents of its exponentials, and its other factors."""
    factors = product.factors if isinstance(product, t.Mul) else (product,)
    others = tuple(factor for factor in factors if getattr(factor, "function", "") != "exp")
    return t.add(*(log_of(factor) for factor in factors if factor not in others)), others


def check_equal(given: Hypotheses, left: Formula, right: Formula, context: Context | None = None) -> None:
    if left != right:
        (first, these), (second, those) = exponent_of(left), exponent_of(right)
        claim = Comparison(first, "=", second) if these == those else Comparison(left, "=", right)
        given.check(claim, context=context)


def _check_same_region(
    given: Hypotheses, problem: Problem, ranges: Mapping[Name, Range], *regions: Sequence[Relation]
) -> None:
    """The two lists of relations hold at the same points, but that the second may leave out an end of an interval."""
    discrete = [name for name, range in ranges.items() if range.integer or range.values]

    def indicator(left: Formula, sign: str, right: Formula) -> Formula:
        link = t.chain(left, sign, right)
        strict = sign[0] if sign in ("<=", ">=") and is_free(link, discrete, given.context) else sign
        found = t.call("indicator", t.chain(*_rising(left, strict, right)))
        sample = next((each for each in problem.samples if each.index.text in t.free_names(link)), None)
        return sample.fold("prod", found) if sample else found

    numbers = [name for name in ranges if not given.context.variables[name.text].shape]
    links = [[link for relation in region for link in relation.links()] for region in regions]
    old, new = (
        dict.fromkeys(indicator(*link) for link in each if not is_free(t.chain(*link), numbers, given.context))
        for each in links
    )
    strict, closed = ({_rising(*link) for link in each} for each in links)
    gained = [(a, b) for a, sign, b in closed - strict if sign == "<=" and (a, "<", b) in strict - closed]
    given.demand(not gained, "no end is let in")
    if old.keys() != new.keys():
        kept = tuple(each for each in given.context.assumptions if is_free(each, ranges, given.context))
        context = replace(given.context, assumptions=kept)
        for name in numbers:  # the range of a sequence is that of each member
            anywhere = ranges[name] if ranges[name].values else Range(integer=name in discrete)
            context = context.declare(replace(context.variables[name.text], range=anywhere, length=(), origin=()))
        given.check(Comparison(t.mul(*old), "=", t.mul(*new)), context=context)


def _rising(left: Formula, sign: str, right: Formula) -> tuple[Formula, str, Formula]:
    return (right, sign.replace(">", "<"), left) if ">" in sign else (left, sign, right)


def _names(law: Distribution) -> list[Name]:
    return [base for x in law.variates if isinstance(base := x.base if isinstance(x, t.Index) else x, Name)]


@theorem(cited=False)
def declared_prior(
    given: Hypotheses,
    problem: Problem,
    factors: Mapping[tuple[Name, ...], Formula],
    ranges: Mapping[Name, Range],
    ties: Sequence[Relation],
    proper: bool,
    information: Formula | None = None,
) -> Prior:
    """Each factor has the shape of its declared law, cut to what the model allows. A Jeffreys prior is given
    the determinant of the `information`. If the prior is called `proper`, its mass is 1."""
    supports = {name: range for law in problem.priors for name, range in zip(_names(law), law.support)}
    allowed = relations_of({name: problem.variables[name.text].range for name in ranges}, problem.constraints)
    region, whole = relations_of(ranges, ties), list[Relation]()
    _check_same_region(given, problem, ranges, relations_of(supports, allowed), region)
    given.demand({name for names in factors for name in names} == set(ranges), "each parameter has a prior")
    logarithm = t.call("log", t.mul(*factors.values()))
    prior = Prior(tuple(ranges), logarithm, ranges, tuple(ties), proper, "marginal", factors=factors)
    context = Weighted(prior, ONE, ONE, ranges, tuple(ties)).within(given.context)
    for names, factor in factors.items():
        law = next(law for law in problem.priors if names[0] in _names(law))
        given.demand(law.density or information, "the prior has a density")
        shape = law.density or t.call("sqrt", information or ONE)
        if not law.improper and (law.table or tidy(shape) == factor or shape == factor):
            check_equal(given, shape, factor, context) if law.table else None
            whole += relations_of({name: supports[name] for name in names}, ())
            continue
        if tidy(shape) != factor:
            given.check(Comparison(shape, "propto", factor, names), context=context)
        own = {name: ranges[name] for name in names}
        whole += relations_of(own, ())
        if proper and not given.context.variables[names[0].text].shape:
            given.check(Comparison(over_all(factor, own), "=", ONE), context=context)
    if proper:
        _check_same_region(given, problem, ranges, whole, region)
    return prior


@theorem(cited=False)
def weighted(given: Hypotheses, density: Fact[Density], body: Formula = ONE, *event: Relation) -> Weighted:
    old = density.claim
    formula = product_of(old) if body == ONE else t.Mul((body, product_of(old)))
    ranges = {name: old.ranges[name] for name in old.variates}
    return Weighted(old, body, formula, ranges, (*old.ties, *event), event)


@theorem(cited=False)
def in_parameters(
    given: Hypotheses, problem: Problem, model: Fact[Density], product: Formula, support: Sequence[Relation]
) -> Weighted:
    """The likelihood: the density of the data, as a function of the parameters, where its `support` holds."""
    old, ranges = model.claim, {name: problem.variables[name.text].range for name in problem.parameters}
    given.demand(set(old.variates).isdisjoint(ranges), "it is the density of the data alone")
    _check_same_region(given, problem, ranges, old.ties, (*support, *problem.constraints))
    data = Weighted(old, ONE, product, {**old.ranges, **ranges}, (*support, *problem.constraints))
    if log_of(product) != old.formula:
        given.check(Comparison(old.formula, "=", log_of(product)), context=data.within(given.context))
    return Weighted(old, ONE, product, ranges, tuple(support))


@theorem(cited=False)
def times_prior(given: Hypotheses, likelihood: Fact[Weighted], prior: Fact[Density]) -> Weighted:
    """The joint density of the data and the parameters."""
    first, second = likelihood.claim, prior.claim
    given.demand(likelihood.ground == "in_parameters" and set(first.ranges) == set(second.variates), "both are whole")
    product, ties = t.Mul((first.formula, product_of(second))), (*second.ties, *first.ties)
    joint = Density(
        (*first.density.variates, *second.variates), log_of(product), second.ranges, ties, second.normalised
    )
    return Weighted(joint, ONE, product, second.ranges, ties)


@theorem(cited=False)
def reweighted(given: Hypotheses, weight: Fact[Weighted], formula: Formula) -> Weighted:
    """The same in another form."""
    check_equal(given, weight.claim.formula, formula, weight.claim.within(given.context))
    return replace(weight.claim, formula=formula)


@theorem(cited=False)
def on_region(
    given: Hypotheses,
    problem: Problem,
    weight: Fact[Weighted],
    ranges: Mapping[Name, Range],
    ties: Sequence[Relation],
    *provided: Relation,
) -> Weighted:
    """The same, with the inequalities of its region solved."""
    old = weight.claim
    provide(given, provided)
    given.demand(set(ranges) == set(old.ranges), "the variates are the same")
    _check_same_region(given, problem, ranges, relations_of(old.ranges, old.ties), relations_of(ranges, ties))
    return replace(old, ranges=ranges, ties=tuple(ties))


@theorem(cited=False)
def by_cases(given: Hypotheses, weight: Fact[Weighted]) -> Weighted:
    """With its ties as part of the formula."""
    return replace(weight.claim, formula=only_where(weight.claim.formula, weight.claim.ties, ZERO), ties=())


@theorem(cited=False)
def integrated(
    given: Hypotheses,
    weight: Fact[Weighted],
    names: Sequence[Name],
    constant: Formula,
    kernel: Formula,
    formula: Formula,
    *provided: Relation,
) -> Weighted:
    """The weight is a constant times a kernel, and `formula` is that constant times the kernel's integral or sum."""
    old = weight.claim
    left = without(given, old, names, formula)
    provide(given, provided)
    given.demand(is_free(constant, names, given.context), "the constant is free of the variates")
    check_equal(given, old.formula, kernel if constant == ONE else t.Mul((constant, kernel)), old.within(given.context))
    ranges, terms = {name: old.ranges[name] for name in names}, kernel.terms if isinstance(kernel, t.Add) else [kernel]
    integral = t.add(*(over_all(term, ranges) for term in terms))  # the judge's quadrature follows one peak at a time
    given.total(t.Mul((constant, integral)), formula, left.within(given.context))
    return left


@theorem(cited=False)
def term_of(given: Hypotheses, weight: Fact[Weighted], term: Formula) -> Weighted:
    """Any formula is the density times something."""
    given.demand(weight.claim.is_plain and set(weight.claim.ranges) == set(weight.claim.density.ranges), "it is whole")
    return replace(weight.claim, body=term / weight.claim.formula, formula=term)


@theorem(cited=False)
def summed_terms(given: Hypotheses, weight: Fact[Weighted], *totals: Fact[Weighted]) -> Weighted:
    """The integral of a sum is the sum of the integrals."""
    old, parts = weight.claim, [total.claim for total in totals]
    given.demand(all(x.density is old.density and not x.ranges and not x.event for x in parts), "they are its totals")
    check_equal(given, t.add(*(part.body for part in parts)), old.body, old.within(given.context))
    return replace(old, formula=t.add(*(part.formula for part in parts)), ranges={}, ties=())


def without(given: Hypotheses, old: Weighted, names: Sequence[Name], formula: Formula) -> Weighted:
    ranges = {name: range for name, range in old.ranges.items() if name not in names}
    parts = t.Listing((formula, *relations_of(ranges, old.ties)))
    given.demand(is_free(parts, names, given.context), "what is left is free of the variates")
    return replace(old, formula=formula, ranges=ranges)


@theorem(cited=False)
def on_empty_region(given: Hypotheses, weight: Fact[Weighted], name: Name) -> Weighted:
    range = weight.claim.ranges[name]
    assert range.low and range.high
    kept = tuple(each for each in given.context.assumptions if is_free(each, [name], given.context))
    claim = Comparison(range.low, ">" if range.integer else ">=", range.high)
    given.check(claim, context=replace(given.context, assumptions=kept))
    return replace(weight.claim, formula=ZERO, ranges={}, ties=())


@theorem()
def by_comparison(given: Hypotheses, weight: Fact[Weighted], name: Name, *poles: Formula) -> Infinite:
    """Towards an end of the range, or a pole, the integrand is no smaller than a multiple of one over the distance.

    For ∞ that is 1/θ. The judge looks at the limit, at several values of whatever else is free.
    """
    old, range = weight.claim, weight.claim.ranges[name]
    given.demand(is_free(t.Listing(old.ties), [name], given.context), "no tie cuts the range")
    ends = [(range.high or t.INFINITY, -1), (range.low or -t.INFINITY, 1), *((pole, 1) for pole in poles)]
    context = old.within(given.context).narrow(name, REALS)
    for end, side in ends:
        finite = t.INFINITY not in end.walk()
        size = t.call("abs", t.Mul((name - end if finite else name, old.formula)))
        claim = Comparison(t.Limit(size, name, end, side * finite), ">", ZERO)
        if not (finite and range.integer) and judge(claim, context).holds:
            given.check(claim, context=context)
            return Infinite(old)
    given.require(False, sentence("evidence.unconfirmed"))
    raise AssertionError


@theorem()
def by_bayes(
    given: Hypotheses, joint: Fact[Weighted], posterior: Formula, numerator: Formula, total: Formula
) -> Relation:
    """Bayes' rule in the reader's notation, where `posterior` and `total` are names for what is still to be found."""
    given.demand(joint.ground == "times_prior", "the numerator is the likelihood times the prior")
    return t.equal(posterior, numerator / total)


@theorem()
def bayes_rule(given: Hypotheses, whole: Fact[Weighted], part: Fact[Weighted], formula: Formula) -> Density:
    """A conditional density is the joint one over the marginal one."""
    top, bottom = whole.claim, part.claim
    given.demand(top.density is bottom.density and top.is_plain and bottom.is_plain, "both are of one joint density")
    given.demand(set(bottom.ranges) < set(top.ranges), "something was integrated out")
    check_equal(given, top.formula, t.Mul((formula, bottom.formula)), top.within(given.context))
    names = tuple(name for name in top.ranges if name not in bottom.ranges)
    return Density(names, t.call("log", formula), top.ranges, top.ties, True, "conditional")


@theorem(cited=False)
def marginal_posterior(given: Hypotheses, weight: Fact[Weighted]) -> Density:
    old = weight.claim
    given.demand(old.is_plain and old.density.kind == "conditional" and old.density.normalised, "it is a posterior")
    return Density(tuple(old.ranges), t.call("log", old.formula), old.ranges, old.ties, True, "conditional")


@theorem()
def proportional_posterior(
    given: Hypotheses, joint: Fact[Weighted], logarithm: Formula, ranges: Mapping[Name, Range], *provided: Relation
) -> Density:
    """The posterior is proportional to likelihood times prior, so its logarithm is theirs plus a constant.

    A density may be changed at single points, so the `ranges` may have other ends closed.
    """
    old, names = joint.claim, tuple(joint.claim.ranges)
    provide(given, provided)
    given.demand(old.is_plain and old.density.kind == "joint", "it is the joint density")
    given.demand(all(ranges[x].interior() == old.ranges[x].interior() for x in names), "the region is the same")
    if logarithm != log_of(old.formula):
        claim = Comparison(log_of(old.formula), "=", logarithm + t.CONST, names)
        given.check(claim, context=old.within(given.context))
    return Density(names, logarithm, ranges, old.ties, False, "conditional")


@theorem(cited=False)
def of_family(
    given: Hypotheses, density: Fact[Density], family: str, arguments: Sequence[Formula], truncated: bool
) -> Conditional:
    """The density of one number is the family's; if `truncated`, a multiple of it on a smaller range."""
    old, (name,) = density.claim, density.claim.variates
    law, range = distribution(family, name, *arguments), old.ranges[name]
    assert law.density is not None
    given.demand(old.normalised and is_free(t.Listing(tuple(arguments)), [name], given.context), "it is a law")
    context = Weighted(old, ONE, ONE, old.ranges, old.ties).within(given.context)
    given.check(Comparison(product_of(old), "propto" if truncated else "=", law.density, (name,)), context=context)
    return Conditional(old, name, replace(law, support=(range,)))


@theorem(cited=False)
def has_kernel(
    given: Hypotheses, formula: Formula, name: Name, range: Range, family: str, arguments: Sequence[Formula]
) -> Comparison:
    """On the range, the formula is proportional to the family's density."""
    density = distribution(family, name, *arguments).density
    assert density is not None
    given.demand(is_free(t.Listing(tuple(arguments)), [name], given.context), "the arguments are free of the variate")
    claim = Comparison(formula, "propto", density, (name,))
    given.check(claim, context=given.context.narrow(name, range.interior()))
    return claim


@theorem(cited=False)
def posterior_answer(given: Hypotheses, problem: Problem, posterior: Fact[Density]) -> Answer:
    old = posterior.claim
    given.demand(old.kind == "conditional" and old.normalised, "it is a posterior")
    given.demand(set(old.variates) == set(problem.parameters), "it is that of all the parameters")
    return closed("posterior", product_of(old))


def evidence_of(given: Hypotheses, total: Fact[Weighted]) -> Formula:
    old = total.claim
    given.demand(old.is_plain and not old.ranges and old.density.kind == "joint", "it is the joint density's total")
    return old.formula


@theorem(cited=False)
def evidence_answer(given: Hypotheses, total: Fact[Weighted], logarithmic: bool) -> Answer:
    given.demand(total.claim.density.normalised, "the prior is proper")
    formula = evidence_of(given, total)
    return closed("log_evidence", log_of(formula)) if logarithmic else closed("evidence", formula)


@theorem(cited=False)
def no_evidence(given: Hypotheses, mass: Fact[Infinite], key: str) -> Answer:
    """An improper prior is fixed only up to a factor, and so is all that is proportional to it."""
    old = mass.claim.integrand
    given.demand(old.is_plain and old.density.kind == "marginal", "the prior's mass is infinite")
    reasons = {"bayes_factor": "factor.improper", "bayes_risk": "decision.improper"}
    reasons |= dict.fromkeys(("evidence", "log_evidence", "laplace_log_evidence"), "evidence.improper")
    return Answer(key, Result("none", reason=sentence(reasons[key.partition(".")[0]])))


@theorem(cited=False)
def no_posterior(given: Hypotheses, total: Fact[Weighted] | Fact[Infinite], key: str, reason: Sentence) -> Answer:
    """Likelihood times prior has the total zero or infinity."""
    if isinstance(old := total.claim, Infinite):
        old = old.integrand
    else:
        given.demand(not old.ranges, "it is the total")
        given.check(Comparison(old.formula, "=", ZERO))
    given.demand(old.is_plain and old.density.kind == "joint", "it is the joint density")
    return Answer(key, Result("none", reason=reason))


def _is_weaker(condition: Relation, other: Relation) -> bool:
    """As a > 1 is than a > 2."""
    match condition, other:
        case Relation((left, t.Number(low)), (">",)), Relation((same, t.Number(high)), (">",)):
            return left == same and low < high
    return False


@theorem(cited=False)
def spelt_out(given: Hypotheses, answer: Fact[Answer], names: Iterable[Formula], *limits: Relation) -> Answer:
    """With the definitions of these abbreviations in their place, and for arguments within the limits."""
    meanings: dict[Formula, Formula] = {}
    for name in names:
        if name in given.context.definitions:
            meanings[name] = t.substitute(given.context.definitions[name], meanings)
    given.conditions = [each.map(lambda side: t.substitute(side, meanings)) for each in (*given.conditions, *limits)]
    given.conditions = [x for x in given.conditions if not any(_is_weaker(x, other) for other in given.conditions)]
    old = answer.claim.result
    return replace(answer.claim, result=replace(old, formula=old.formula and t.substitute(old.formula, meanings)))


@theorem()
def simplex_information(given: Hypotheses, problem: Problem, name: Name, span: Span) -> Relation:
    """Of one draw of a category, in the first K - 1 probabilities: a diagonal matrix plus one of rank one."""
    given.require(all(trials_in(sample, name) for sample in problem.samples), sentence("categorical.other_prior"))
    return t.equal(t.call("det", Name("I", True)), span.fold("prod", 1 / Name(name.text)[span.index]))


@theorem()
def constant_everywhere(given: Hypotheses, weight: Fact[Weighted], name: Name) -> Infinite:
    """A positive constant has no finite integral over all of space."""
    old = weight.claim
    is_level = is_free(t.Listing((old.formula, *old.ties)), [name], given.context)
    given.demand(
        is_level and not (old.ranges[name].low and old.ranges[name].high), "it is constant on an unbounded set"
    )
    return Infinite(old)
