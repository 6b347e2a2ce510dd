"""The Fisher information of a regular model: of one observation, and from there of all the data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from itertools import combinations_with_replacement

from sympy import Indexed, Symbol

from ..algebra.jumps import jumps
from ..algebra.scalars import Scalars
from ..algebra.signs import facts_of
from ..derivation import Sentence, sentence
from ..formula import tree as t
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem, Sample
from .facts import Fact, Hypotheses, theorem
from .means import Average, inside_model, looks_at, variates_of
from .sampling import Mean

Pair = tuple[int, int]


@frozen
class Regularity:
    """The total probability may be differentiated by the parameters under the integral sign, but for an `obstacle`."""

    parameters: tuple[Name, ...]
    obstacle: Sentence | None = None


@frozen
class Information:
    """About the `parameters`, in one member of a sample or, if `whole`, in all the data. The page calls it `head`.

    `formula` is a number, or a matrix with a row of blocks for each parameter. If a parameter is itself a matrix, it is
    the quadratic form in the `directions` in which they move. With `entry`, it is that entry of the matrix.
    `stand_ins` are the names that were put for parts of the sample's density.
    """

    parameters: tuple[Name, ...]
    formula: Formula
    head: Formula
    sample: Sample | None = None
    stand_ins: Mapping[Formula, Formula] = field(default_factory=dict)
    directions: tuple[Name, ...] = ()
    entry: tuple[Name, ...] = ()

    @property
    def whole(self) -> bool:
        return self.sample is None


def informative(problem: Problem, parameters: Sequence[Name]) -> list[Sample]:
    return [sample for sample in problem.samples if looks_at(sample.distribution) & {x.text for x in parameters}]


def seen_through(sample: Sample, stand_ins: Mapping[Formula, Formula]) -> Sample:
    law = sample.distribution
    assert law.density is not None
    table = tuple((value, t.substitute(chance, stand_ins)) for value, chance in law.table)
    arguments = {key: t.substitute(each, stand_ins) for key, each in law.arguments.items()}
    seen = replace(law, density=t.substitute(law.density, stand_ins), table=table, arguments=arguments)
    return replace(sample, distribution=seen)


def has_corner(sample: Sample, names: Sequence[Name]) -> bool:
    """Whether the formula of the density switches at a point that may move with one of the names."""
    assert sample.distribution.density is not None
    nodes = sample.distribution.density.walk()
    switches = (x for x in nodes if isinstance(x, Relation) or getattr(x, "function", "") in ("abs", "max", "min"))
    return any(name.text in t.free_names(switch) for switch in switches for name in names)


def matrix_of(entries: Mapping[Pair, Formula]) -> Formula:
    """The symmetric matrix with this upper triangle, or its only entry."""
    rows = range(max(entries)[0] + 1)
    whole = t.Array(tuple(tuple(entries[min(j, k), max(j, k)] for k in rows) for j in rows))
    return whole if len(rows) > 1 else entries[0, 0]


def entries_of(formula: Formula) -> dict[Pair, Formula]:
    rows = formula.rows if isinstance(formula, t.Array) else ((formula,),)
    return {(j, k): rows[j][k] for j, k in combinations_with_replacement(range(len(rows)), 2)}


@theorem(cited=False)
def regularity(given: Hypotheses, problem: Problem, parameters: tuple[Name, ...]) -> Regularity:
    """The parameters vary continuously, the support stays put, and the density has no jump that moves with them."""
    inside_model(given, problem)
    for sample in problem.samples:
        given.require(sample.distribution.density, sentence("page.no_density"))
        given.require(not sample.latent, sentence("quality.hidden"))
    ends = [end for sample in problem.samples for support in sample.distribution.support for end in support.formulas]
    if moving := tuple(name for name in parameters if any(name.text in t.free_names(end) for end in ends)):
        return Regularity(parameters, sentence("quality.support_moves", names=moving))
    for variable in (problem.variables[name.text] for name in parameters):
        if variable.range.integer or variable.range.values:
            return Regularity(parameters, sentence("quality.discrete_parameter", name=variable.name))
        given.require(variable.structure != "function", sentence("quality.function", name=variable.name))
    tied = [tie for tie in problem.constraints if "=" in tie.signs]
    given.require(not any(x.text in t.free_names(tie) for tie in tied for x in parameters), sentence("quality.tied"))
    for law in (sample.distribution for sample in informative(problem, parameters)):
        assert law.density is not None
        names, scalars = tuple(name for name in parameters if name.text in looks_at(law)), Scalars(given.context)
        density, texts = scalars.sympy(law.density), {name.text for name in names}
        atoms = density.atoms(Symbol, Indexed)  # a mask stands for a product of arrays, which may hold a parameter
        unknown = [x for x in atoms if str(x).startswith("mask:") or getattr(x, "base", x).name in texts]
        variates = [x for x in atoms if isinstance(x, Indexed) and scalars.write(x) in law.variates]
        found = jumps(density, sorted(variates, key=str), unknown, facts_of(scalars.context))
        if found and not law.discrete:
            return Regularity(parameters, sentence("quality.jumps", names=names))
        given.require(found is False, sentence("quality.may_jump", names=names))
    return Regularity(parameters)


def is_regular(given: Hypotheses, problem: Problem, regular: Fact[Regularity], sample: Sample) -> None:
    inside_model(given, problem)
    given.demand(regular.ground == "regularity" and not regular.claim.obstacle, "the model is regular")
    given.demand(sample in problem.samples, "the sample is the model's")


@theorem()
def information_of_one(
    given: Hypotheses,
    problem: Problem,
    regular: Fact[Regularity],
    sample: Sample,
    stand_ins: Mapping[Formula, Formula],
    log: t.Apply,
    derivatives: Mapping[tuple[int, ...], Fact[Comparison]],
    means: Mapping[Pair, Fact[Average]],
    head: Formula,
) -> Information:
    """The expected product of two scores; where there is no corner, that is minus the expected second derivative.

    `log` is the log-density, as a function of the names by which it is differentiated.
    """
    is_regular(given, problem, regular, sample)
    seen, names = seen_through(sample, stand_ins), tuple(x for x in log.arguments if isinstance(x, Name))
    assert seen.distribution.density is not None
    given.check(Comparison(log, "=", t.call("log", seen.distribution.density) + t.CONST, names))
    for place, fact in derivatives.items():
        derivative = t.Derivative(log.function, tuple(names[j] for j in place))
        given.demand((fact.claim.left, fact.claim.sign) == (derivative, "="), "it is a derivative of the log-density")
    given.demand(list(means) == list(combinations_with_replacement(range(len(names)), 2)), "no entry is missing")
    for (j, k), mean in means.items():
        if has_corner(seen, names):
            given.demand((j,) in derivatives and (k,) in derivatives, "at a corner the scores are used")
            subject = derivatives[j,].claim.right * derivatives[k,].claim.right
        else:
            subject = -derivatives[j, k].claim.right
        given.demand((mean.claim.statistic, mean.claim.law) == (subject, seen.distribution), "it is that mean")
    return Information(names, matrix_of({p: mean.claim.value for p, mean in means.items()}), head, sample, stand_ins)


@theorem()
def averaged_information(
    given: Hypotheses, problem: Problem, unit: Fact[Information], parent: Sample, means: Mapping[Pair, Fact[Average]]
) -> Information:
    """It was found given the observation of another sample, and is now averaged over that."""
    old = unit.claim
    given.demand(parent in problem.samples and old.sample and parent.spans == old.sample.spans, "they go in step")
    entries = entries_of(old.formula)
    for pair, entry in entries.items():
        given.demand((means[pair].claim.statistic, means[pair].claim.law) == (entry, parent.distribution), "it is so")
    formula = matrix_of({pair: means[pair].claim.value for pair in entries})
    return replace(old, formula=formula, head=t.Moment("E", (old.head,)))


@theorem()
def markov(given: Hypotheses, problem: Problem, unit: Fact[Information], step: Fact[Average], rate: Formula) -> Mean:
    """If a step multiplies the mean of g by r, then g of the state before step t has the mean r^(t-2) g(x_1)."""
    inside_model(given, problem)
    sample, (previous, past) = unit.claim.sample, next(iter(unit.claim.stand_ins.items()))
    assert sample is not None
    (x,), n, seen = sample.distribution.variates, sample.index, seen_through(sample, unit.claim.stand_ins)
    given.demand(previous == sample.names[0][n - 1] and step.claim.law == seen.distribution, "it is one step")
    steady = t.substitute(t.Listing((rate, step.claim.statistic)), {x: t.number(0)})
    given.demand(n.text not in given.context.dependencies(steady), "all steps are alike")
    mode = t.substitute(step.claim.statistic, {x: past})
    given.check(Comparison(step.claim.value, "=", rate * mode))
    return Mean(mode, rate ** (n - 2) * t.substitute(step.claim.statistic, {x: sample.names[0][1]}))


@theorem()
def information_of_step(
    given: Hypotheses,
    problem: Problem,
    unit: Fact[Information],
    constant: Formula,
    modes: Sequence[tuple[Formula, Fact[Mean]]],
    formula: Formula,
) -> Information:
    """Given the past it is a combination of functions whose means are known, so its mean is that of their means."""
    inside_model(given, problem)
    old = unit.claim
    given.demand(all(mode.ground == "markov" for _, mode in modes), "the means are those of the chain")
    fixed = t.Listing((constant, *(weight for weight, _ in modes)))
    given.demand(not set(old.stand_ins.values()) & set(fixed.walk()), "the weights are free of the past")
    given.check(
        Comparison(t.add(constant, *(t.Mul((w, mode.claim.statistic)) for w, mode in modes)), "=", old.formula),
        Comparison(t.add(constant, *(t.Mul((w, mode.claim.value)) for w, mode in modes)), "=", formula),
    )
    return replace(old, formula=formula, head=t.Moment("E", (old.head,)), stand_ins={})


@theorem()
def information_adds(
    given: Hypotheses,
    problem: Problem,
    units: Sequence[Fact[Information]],
    formula: Formula,
    head: Formula,
    provided: Sequence[Relation] = (),
) -> Information:
    """The scores of different observations are uncorrelated, so the information is the sum of theirs."""
    inside_model(given, problem)
    given.suppose(*provided)
    first, parts = units[0].claim, []
    given.demand([unit.claim.sample for unit in units] == informative(problem, first.parameters), "all samples count")
    for each in (unit.claim for unit in units):
        assert each.sample is not None
        alike = (each.parameters, each.directions, each.entry) == (first.parameters, first.directions, first.entry)
        given.demand(alike and not each.stand_ins, "each is about the parameters")
        start = {each.sample.names[0][1]: t.number(0)} if each.sample.lag else {}
        # That about a class is given the labels, which say nothing of the parameters.
        samples = informative(problem, first.parameters) if each.entry else problem.samples
        random = frozenset().union(*(variates_of(sample.distribution) for sample in samples))
        left = given.context.dependencies(t.substitute(each.formula, start)) & random
        given.require(not left, sentence("quality.random_design"))
        parts.append(each.sample.fold("sum", each.formula))
    given.check(Comparison(t.add(*parts), "=", formula))
    return replace(first, formula=formula, head=head, sample=None)
