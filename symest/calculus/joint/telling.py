"""The log-likelihood, told in the way that its form allows: as a product in its statistics, by counts, or as a sum."""

from __future__ import annotations

from dataclasses import replace

from ...algebra.matrices.writing import write
from ...density import LogDensity
from ...density.cases import cases_of
from ...density.squares import squares_of
from ...density.terms import factors_of, labels_of, terms_of
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Range, Variable, integers
from ...formula.evaluate import evaluate
from ...formula.tree import Formula, Name, call, equal
from ...formula.values import Column
from ...frozen import frozen
from ...kernel.densities import declared, on_support, restated
from ...kernel.likelihoods import in_statistics
from ...model.families import FAMILIES
from ...model.problem import Distribution, Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch
from ..condition import index_over
from ..values import given_counts
from .declared import joint
from .summary import Likelihood, is_one

MANY = 4  # coefficients of one linear form, which are better taken as a vector


@frozen
class LogLikelihood:
    """The page defines `head` as the density's formula. `scalar` is the product, where it was told as one."""

    density: LogDensity
    head: t.Apply
    scalar: Likelihood | None = None
    constant: Name | None = None


def is_product(problem: Problem) -> bool:
    """Whether the model is in a few numbers, and each density a product of powers and exponentials."""
    variables = problem.variables.values()
    if any(each.structure == "function" for each in variables):
        return True
    if any(each.shape or each.length and each.role in ("parameter", "known") for each in variables):
        return False
    return not has_many_coefficients(problem) and all(_is_plain(sample, problem) for sample in problem.samples)


def has_arrays(problem: Problem) -> bool:
    return any(x.shape or x.structure or x.length and x.role == "parameter" for x in problem.variables.values())


def has_many_coefficients(problem: Problem) -> bool:
    free = {name for name in problem.parameters if problem.variables[name.text].range == REALS}
    densities = t.Listing(tuple(filter(None, (sample.distribution.density for sample in problem.samples))))
    forms = (node.terms for node in densities.walk() if isinstance(node, t.Add)) if len(free) >= MANY else ()
    return any(len({x for term in terms for x in factors_of(term) if x in free}) >= MANY for terms in forms)


def is_in_arrays(problem: Problem) -> bool:
    """Whether the estimates are found by matrix algebra."""
    return has_arrays(problem) or has_many_coefficients(problem)


def _is_plain(sample: Sample, problem: Problem) -> bool:
    law = sample.distribution
    if law.density is None or law.atoms or law.family == "censored":
        return False
    cases = law.table or cases_of(law, problem.parameters, problem.context)
    nodes = t.Listing(tuple(part for _, part in cases)).walk()
    kinks = ("indicator", "max", "min")
    return not any(isinstance(node, t.Cases | t.Fold) or getattr(node, "function", "") in kinks for node in nodes)


def as_densities(problem: Problem) -> Problem:
    """With each law that was built from others as its bare density."""

    def bare(law: Distribution) -> Distribution:
        if not law.parts and law.family != "cdf":
            return law
        return Distribution("pmf" if law.discrete else "density", law.variates, law.density, law.support, law.discrete)

    samples = tuple(replace(sample, distribution=bare(sample.distribution)) for sample in problem.samples)
    if _is_one_number(problem):
        samples = (replace(samples[0], spans=(replace(samples[0].spans[0], last=t.number(1)),)),)
    return replace(problem, samples=samples)


def _is_one_number(problem: Problem) -> bool:
    """Declared by `N = 1`, and asked about in ways that need no sample size."""
    (sample, *others), variables = problem.samples, problem.variables.values()
    plain = not others and not problem.named("covariate") and not any(variable.shape for variable in variables)
    support = sample.distribution.support[0]
    few = support.values or support.integer and support.high == t.number(1)  # no value lies between the ends
    nodes = sample.distribution.density.walk() if sample.distribution.density else ()
    kinked = any(
        isinstance(node, t.Call) and node.function == "abs" for node in nodes
    )  # the median's argument needs a sum
    asked = {*problem.goals}.isdisjoint(("fisher", "bias", "classify"))
    return plain and asked and not few and not kinked and problem.is_single(sample) and not problem.has_data


def of_product(page: Page, likelihood: Likelihood) -> LogLikelihood:
    problem, parameters = likelihood.problem, likelihood.parameters
    page.section("log-likelihood", sentence("mle.heading"))
    head = page.fresh("ell", "l")(*parameters)
    with page.scope():
        inside: list[Formula] = []
        for name in parameters:
            allowed = page.context.variables[name.text].range
            if allowed.interior() != allowed and not allowed.values:
                page.context = page.context.narrow(name, allowed.interior())
                inside += filter(None, [allowed.interior().relation(name)])
        page.assume(*likelihood.support)
        function = likelihood.head
        if isinstance(function, t.Apply) and not function.given:
            function = function.function
        page.say("mle.logarithm", likelihood=function, where=(*inside, *likelihood.support))
        page.define(head, call("log", likelihood.head), likelihood.log)
    page.let(head, likelihood.log)
    model = declared(page.context, problem, False)
    return LogLikelihood(
        in_statistics(page.context, model, problem, likelihood.log, likelihood.support), head, likelihood
    )


def by_counts(page: Page, problem: Problem) -> LogLikelihood:
    """One sample, whose density is the entry of a probability vector that the observation picks."""
    sample, *others = problem.samples
    match sample.distribution.density:
        case t.Index(Name(text), (x,)) if x in sample.distribution.variates and not others and not sample.spans[1:]:
            vector = problem.variables[text]
        case _:
            raise NoMatch
    if vector.role != "parameter" or vector.origin or len(problem.parameters) > 1:
        raise NoMatch
    p, size, k = vector.name, sample.count, index_over(page, integers(1, vector.shape[0]))
    entry, falls, probability = Name(text)[k], call("indicator", equal(x, k)), page.fresh("p", "P", "Q")

    def over_categories(operator: str, body: Formula) -> Formula:
        return t.Fold(operator, body, k, t.number(1), vector.shape[0])

    if problem.summaries and isinstance(vector.shape[0], Name) and vector.shape[0].text not in problem.values:
        page.say(
            "categorical.all_counted", size=equal(vector.shape[0], len(given_counts(problem, sample.names[0].text)))
        )
    page.section("density", sentence("categorical.density"))
    page.say("categorical.one_observation", x=x, k=k, entry=entry, indicator=falls)
    page.define(probability(x, given=[p]), Name(text)[x], over_categories("prod", entry**falls))

    page.section("statistics", sentence("categorical.counts"))
    count = page.fresh(sample.size.labelled(k.text).text)
    page.declare(Variable(count, integers(0), "statistic"))
    page.say("categorical.count", count=count, k=k)
    page.define(count, sample.fold("sum", falls))
    page.say("categorical.counts_add")
    page.show(equal(over_categories("sum", count), size))

    page.section("likelihood", sentence("categorical.likelihood"))
    page.say("categorical.multiply", entry=entry, count=count)
    product = over_categories("prod", entry**count)
    page.define(page.fresh("L", "cal:L")(p), sample.fold("prod", Name(text)[x]), product)
    page.say("categorical.sufficient")

    head, log = page.fresh("ell", "l")(p), over_categories("sum", count * call("log", entry))
    page.section("log-likelihood", sentence("categorical.log_likelihood"))
    page.say("categorical.take_logs")
    with page.scope(page.context.narrow(p, POSITIVE)):
        page.define(head, call("log", product), log)
    page.let(head, log)
    return LogLikelihood(restated(page.context, declared(page.context, problem, False), log), head)


def as_sum(page: Page, problem: Problem) -> LogLikelihood:
    """The logarithms of the densities are added, and the terms that are free of the parameters get one letter."""
    density, parameters = joint(page, problem, priors=False), problem.parameters
    discrete = all(sample.distribution.discrete for sample in problem.samples)
    page.section("density", sentence("linear.density_heading", discrete=discrete))
    logs = densities(page, problem)
    by_class = labels_of(density.claim.formula, *(x for x in parameters if problem.variables[x.text].length))
    page.section("splitting" if by_class else "log-likelihood", sentence("linear.log_likelihood"))
    # A table that holds no parameter is clearer by its name than inside a logarithm.
    tables = ((head, body) for head, body in page.context.definitions.items() if isinstance(body, t.Cases))
    formula = opened = t.substitute(
        density.claim.formula, {body: head for head, body in tables if not _holds(body, parameters)}
    )
    try:
        squares = squares_of(formula, parameters, page.context)
        formula = write(squares.body) if squares.gaussians else formula
    except NoMatch:
        pass
    terms, constant = list(terms_of(formula)), None
    is_flat = formula is not opened
    fixed = (
        [term for term in (formula.terms if isinstance(formula, t.Add) else [formula]) if not _holds(term, parameters)]
        if is_flat
        else []
    )
    if fixed and len(fixed) < len(terms):
        constant = page.fresh("c", "C", "kappa")
        page.declare(Variable(constant))
        page.let(constant, t.add(*fixed))
        formula = t.add(constant, *(term for term in formula.children() if term not in fixed))
    density, head = restated(page.context, density, formula), page.fresh("ell")(*parameters)
    say_why_logs_add(page, problem)
    if support := tuple(
        tie for tie in density.claim.ties if tie not in problem.constraints and _holds(tie, parameters)
    ):
        page.say("maximum.support", support=support)
    with page.scope(on_support(page.context, density.claim)):
        page.define(head, logs, formula)
    page.let(head, formula)
    if constant:
        page.say("linear.constant", constant=equal(constant, t.add(*fixed)), count=len(parameters), first=parameters[0])
    page.paragraph()
    return LogLikelihood(density, head, constant=constant)


def _holds(formula: Formula, names: tuple[Name, ...]) -> bool:
    return any(name.text in t.free_names(formula) for name in names)


def densities(page: Page, problem: Problem) -> Formula:
    """Displays each sample's density, and returns the sum of their logarithms over all the observations."""
    terms, letter = [], page.fresh("p", "f", "q")
    for sample in problem.samples:
        law = sample.distribution
        assert law.density is not None
        head = letter(*law.variates, given=_conditions(sample, problem))
        how = "single" if is_one(sample) else "chain" if sample.lag else "each"
        family = sentence(f"family.{law.family}") if law.family in FAMILIES and law.arguments else None
        page.say("linear.density", how=how, x=law.variates[0], family=family, discrete=law.discrete)
        with page.routine():
            page.define(head, law.density)
        if sample.lag and sample.last == sample.size:  # a shorter chain has no term
            page.context = page.context.narrow(sample.size, integers(sample.first))
        terms.append(call("log", head) if isinstance(law.variates[0], Name) else sample.fold("sum", call("log", head)))
    return t.add(*terms)


def _conditions(sample: Sample, problem: Problem) -> list[Formula]:
    """The other observations and the parameters on which the density depends."""
    parts, observed = sample.distribution.givens, problem.named("observed")
    others = (node for node in parts.walk() if isinstance(node, t.Index) and node.base in observed)
    return [*dict.fromkeys(others), *(name for name in problem.parameters if name.text in t.free_names(parts))]


def is_conditional(sample: Sample, problem: Problem) -> bool:
    return any(isinstance(condition, t.Index) for condition in _conditions(sample, problem))


def say_why_logs_add(page: Page, problem: Problem) -> None:
    discrete = all(sample.distribution.discrete for sample in problem.samples)
    if any(is_conditional(sample, problem) for sample in problem.samples):
        page.say("linear.logs_chain", discrete=discrete, started=any(sample.lag for sample in problem.samples))
    elif len(problem.samples) == 1 and is_one(problem.samples[0]):
        page.say("linear.logs_single")
    else:
        page.say("linear.logs_add", discrete=discrete)


def as_written(problem: Problem) -> Problem:
    """The same problem, with y for y_1 where a vector is observed once, and with each class's label as its place."""
    return _with_labels(_without_single_index(problem))


def _without_single_index(problem: Problem) -> Problem:
    if any(
        each.structure == "simplex" or each.length and each.role == "parameter" for each in problem.variables.values()
    ):
        return problem
    single = [
        sample for sample in problem.samples if problem.is_single(sample) and sample.first == 1 and not is_one(sample)
    ]
    sizes = {sample.size for sample in single}
    sequences = {text: old for text, old in problem.variables.items() if old.length and old.length[0] in sizes}
    if not all(problem.variables[sample.names[0].text].shape for sample in single):
        return problem
    names: dict[Formula, Formula] = {old.name[each.index]: old.name for old in sequences.values() for each in single}
    samples = []
    for sample in problem.samples:
        law = sample.distribution
        if sample in single and law.density:
            variates, density = tuple(t.substitute(x, names) for x in law.variates), t.substitute(law.density, names)
            if sample.index.text in t.free_names(t.Listing((density, *problem.constraints))):
                return problem
            standard = {key: t.substitute(argument, names) for key, argument in law.standard.items()}
            law = replace(law, variates=variates, density=density, standard=standard)
            sample = replace(sample, distribution=law, spans=(replace(sample.spans[0], last=t.number(1)),))
        samples.append(sample)
    variables = {text: replace(old, length=()) for text, old in sequences.items()}
    values = {text: value[0] if text in sequences else value for text, value in problem.values.items()}
    return replace(problem, variables={**problem.variables, **variables}, samples=tuple(samples), values=values)


def _with_labels(problem: Problem) -> Problem:
    """Labels such as -1 and 1, or those that only the data give, are listed."""
    parts = t.Listing(tuple(sample.distribution.density or t.number(0) for sample in problem.samples))
    ends = t.Listing(
        tuple(end for s in problem.samples for support in s.distribution.support for end in support.formulas)
    )
    variables = dict(problem.variables)
    for text, variable in problem.variables.items():
        for label in labels_of(t.Listing((parts, ends)), variable.name) if variable.length else ():
            assert isinstance(label.base, Name)
            allowed, data = variables[label.base.text].range, problem.values.get(label.base.text)
            if allowed.values:
                places = sorted(evaluate(value, problem.context) for value in allowed.values)
            elif isinstance(data, Column) and label.base not in problem.named("observed"):
                places = sorted(set(data))
            elif not allowed.integer and variable.length[0]:
                variables[label.base.text] = replace(variables[label.base.text], range=integers(1, variable.length[0]))
                continue
            else:
                continue
            listed = tuple(map(t.number, places))
            variables[label.base.text] = replace(variables[label.base.text], range=Range(values=listed))
            is_plain = places == list(range(1, len(places) + 1))
            variables[text] = replace(variable, origin=() if is_plain else (t.Listing(listed),))
    return replace(problem, variables=variables)
