"""The title and the first paragraph: what is observed, each name's role, the parametrisation, the data, the aim."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction

from ..derivation import Phrase, Sentence, sentence
from ..formula.context import POSITIVE, Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral, places, rounded
from ..formula.tree import DOTS, Array, Formula, Index, Listing, Name, Relation, chain, free_names, number
from ..formula.values import Matrix, Value, is_scalar
from ..model.arithmetic import settle
from ..model.families import FAMILIES
from ..model.problem import Distribution, Problem, Sample
from ..model.roles import BAYESIAN
from ..model.spelling import spell
from .page import Page

DATA = Name("cal:D")
INLINE, DISPLAYED = 30, 64  # characters of data that fit in a sentence, and in a display
MAX_SHOWN = 6  # rows or columns of a matrix that is written out


def title(problem: Problem) -> Sentence:
    goals = [goal for goal in ("filter", "classify", *BAYESIAN, "fisher", "bias", "mle") if goal in problem.goals]
    aim = "both" if goals[0] in BAYESIAN and "mle" in goals else goals[0]
    if goals[:2] == ["fisher", "bias"]:
        aim = "quality"
    elif aim in BAYESIAN[1:] and sum(goal in BAYESIAN for goal in goals) > 1:
        aim = "posterior"
    labels = {node.base for sample in problem.samples for node in _labels(sample)}
    samples = [sample for sample in problem.samples if sample.names[0] not in labels]
    families = {sample.distribution.family for sample in samples}
    if len(families) > 1 or not families & FAMILIES.keys():
        discrete = all(sample.distribution.discrete for sample in samples)
        model = sentence("title.own" if len(samples) == 1 else "title.several", discrete=discrete)
    else:
        kind = "chain" if samples[0].first > 1 else "regression" if problem.named("covariate") else "model"
        model = sentence(f"title.{kind}", family=sentence(f"family.{families.pop()}"))
    return sentence(f"title.{aim}", model=model)


def opening(page: Page, problem: Problem) -> None:
    for position, sample in enumerate(problem.samples):
        _sample(page, problem, sample, problem.samples[:position])
    _roles(page, problem)
    for prior in problem.priors:
        page.say("opening.prior", names=prior.variates, law=_law(prior), given=_given(prior, problem, "parameter"))
    if problem.derived and "mle" in problem.goals:
        page.say("opening.derived", definitions=tuple(chain(name, "=", body) for name, body in problem.derived.items()))
    _data(page, problem)
    _aim(page, problem)
    page.paragraph()


def _labels(sample: Sample) -> list[Index]:
    """The `c_n` of each `θ[c_n]`, or of `p[c_n]` in another sample's density."""
    nodes = sample.distribution.density.walk() if sample.distribution.density else ()
    inner = [node.indices[0] for node in nodes if isinstance(node, Index)]
    return [label for label in inner if isinstance(label, Index) and label.base not in sample.names]


def _members(names: Sequence[Name], size: Formula, first: int = 1) -> Formula:
    """x_1, …, x_N, or (x_1, y_1), …, (x_N, y_N)."""

    def member(index: Formula) -> Formula:
        return names[0][index] if len(names) == 1 else Listing(tuple(name[index] for name in names))

    return Listing((member(number(first)), DOTS, member(size)), "")


def _given(law: Distribution, problem: Problem, *roles: str) -> tuple[Formula, ...]:
    """The names of these roles on which the distribution depends, as it writes them."""
    ends = [end for support in law.support for end in (support.low, support.high) if end]
    nodes = [node for part in [*filter(None, [law.density]), *ends] for node in part.walk()]
    sequences = {name for name in problem.named(*roles) if problem.variables[name.text].length}
    found = [
        n
        for n in nodes
        if (n.base in sequences if isinstance(n, Index) else n in set(problem.named(*roles)) - sequences)
    ]
    return tuple(node for node in dict.fromkeys(found) if node not in law.variates)


def _law(law: Distribution) -> Sentence:
    """A phrase such as: the normal distribution with mean μ and variance σ²."""
    if law.family == "Discrete":
        values, probabilities = zip(*law.table)
        return sentence("family.law_Discrete", values=values, probabilities=probabilities)
    family = FAMILIES.get(law.family)
    if not family:
        support = [r for variate, range in zip(law.variates, law.support) if (r := range.relation(variate))]
        return sentence("family.law_own", discrete=law.discrete, support=tuple(support))
    if law.family in ("Uniform", "DiscreteUniform", "Point", "Flat", "Jeffreys"):
        return sentence(f"family.law_{law.family}", **law.arguments)
    arguments = (
        sentence(f"family.{family.nouns.get(word, word)}", value=value) for word, value in law.arguments.items()
    )
    return sentence("family.law", family=sentence(f"family.{law.family}"), arguments=tuple(arguments))


def _sample(page: Page, problem: Problem, sample: Sample, earlier: Sequence[Sample]) -> None:
    law, variable = sample.distribution, problem.variables[sample.names[0].text]
    given = _given(law, problem, "observed", "latent")
    covariates = [node.base for node in _given(law, problem, "covariate") if isinstance(node, Index)]
    labels = {label.base for other in problem.samples for label in _labels(other)}
    slots: dict[str, Phrase] = {
        "size": sample.size,
        "members": _members(sample.names, sample.size, 0 if sample.latent else 1),
        "variates": law.variates,
        "law": _law(law),
        "given": given,
        "dimension": variable.shape[0] if variable.shape else None,
        "kind": "vectors" if variable.shape else "labels" if sample.names[0] in labels else "values",
        "further": bool(earlier) and not any(other.latent for other in earlier),
    }
    if len(sample.names) > 1:
        slots["kind"] = "pairs" if len(sample.names) == 2 else "tuples"
    slots["items"] = sentence(f"opening.{slots['kind']}")
    if sample.start:
        page.say("opening.latent", **slots, start=sample.start.variates[0], start_law=_law(sample.start))
    elif given or covariates or sample.noise or _varies(law, sample):
        listed = tuple(_members([name], sample.size) for name in dict.fromkeys(covariates) if isinstance(name, Name))
        page.say("opening.observed", **slots, covariates=listed)
        if sample.noise:
            page.say("opening.noise", noise=sample.noise[sample.index])
        page.say("opening.conditional" if given else "opening.independent", **slots)
    else:
        page.say("opening.identical", **slots)
    if law.family in FAMILIES and (remark := FAMILIES[law.family].remark):
        page.say(f"family.{remark}", variate=law.variates[0], **law.arguments)


def _varies(law: Distribution, sample: Sample) -> bool:
    """Whether the index itself is in the distribution, as in a trend a + bt."""
    nodes = list(law.density.walk()) if law.density else []
    return nodes.count(sample.index) > sum(node in law.variates for node in nodes)


def _roles(page: Page, problem: Problem) -> None:
    variables = problem.variables
    parameters = [variables[name.text] for name in problem.parameters]
    if parameters:
        declared = [variable for variable in parameters if variable.name.text not in problem.inferred]
        page.say("opening.parameters", names=problem.parameters, limits=_limits(declared, problem))
    for variable in parameters:
        if variable.name.text in problem.inferred:
            discrete = any(sample.distribution.discrete for sample in problem.samples)
            page.say("opening.inferred", name=variable.name, limits=_limits([variable], problem), discrete=discrete)
    if per_class := tuple(variable.name for variable in variables.values() if _is_per_class(variable)):
        page.say("opening.per_class", names=per_class)
    known = [variables[name.text] for name in problem.named("known")]
    if known:
        symbolic = [variable for variable in known if variable.name.text not in problem.values]
        scalars = [variable for variable in known if not variable.shape and not variable.length]
        stated = (_stated(v.name, problem) if v in scalars else v.name for v in known)
        page.say("opening.known", names=tuple(stated), limits=_limits(symbolic, problem))
    covariates = [variables[name.text] for name in problem.named("covariate")]
    if shapes := tuple(filter(None, (_shape(v, problem) for v in [*parameters, *known, *covariates]))):
        page.say("opening.shapes", shapes=shapes)
    if limits := (*_limits(covariates, problem), *problem.constraints):
        page.say("opening.constraints", limits=limits)


def _is_per_class(variable: Variable) -> bool:
    return bool(variable.length) and variable.role in ("parameter", "known")


def _subject(variable: Variable, problem: Problem) -> Formula:
    """A covariate is spoken of by a typical member."""
    indices = [sample.index for sample in problem.samples if (sample.size,) == variable.length]
    return variable.name[indices[0]] if indices else variable.name


def _limits(variables: Iterable[Variable], problem: Problem) -> tuple[Formula, ...]:
    relations = (range_relation(v.range, _subject(v, problem)) for v in variables if not v.shape)
    return tuple(filter(None, relations))


def range_relation(range: Range, subject: Formula) -> Relation | None:
    if range.integer and range.low is None and range.high is None:
        return chain(subject, "in", Name("bb:Z"))
    if range.integer and range.low is not None and range.high is None and not free_names(range.low):
        return chain(subject, "in", Listing((range.low, settle(range.low + 1), DOTS), "{}"))
    if range.integer:
        return chain(subject, "in", Listing(tuple(filter(None, (range.low, DOTS, range.high))), "{}"))
    return range.relation(subject)


def _shape(variable: Variable, problem: Problem) -> Sentence | None:
    name, shape = _subject(variable, problem), variable.shape
    if variable.structure == "function":
        return sentence("opening.function", name=name)
    if len(shape) == 1:
        kind = (
            "simplex"
            if variable.structure == "simplex"
            else "positive_vector"
            if variable.range == POSITIVE
            else "vector"
        )
        return sentence(f"opening.{kind}", name=name, size=shape[0])
    if shape:
        definite = variable.structure == "positive definite"
        return sentence("opening.matrix", name=name, rows=shape[0], columns=shape[1], definite=definite)
    return None


def _typed(value: Value) -> Formula:
    """As it was typed; a float's long tail is rounded off."""
    if isinstance(value, Matrix):
        return Array(tuple(tuple(map(_typed, row)) for row in value.rows))
    short = type(value) is Fraction and (value.denominator < 1000 or places(value) is not None)
    return numeral(value, decimals=True) if short else rounded(value, 6)


def _stated(name: Name, problem: Problem) -> Formula:
    value = problem.values.get(name.text)
    return name if value is None else _equation(name, value)


def _equation(head: Formula, value: Value) -> Relation:
    written = _typed(value)
    return chain(head, "=" if evaluate(written, Context()) == value else "approx", written)


def _abridged(values: Sequence[Value], room: int) -> Listing:
    """The first few and the last, if all of them would not fit."""
    items: list[Formula] = []
    for value in values[:room]:
        items.append(_typed(value))
        room -= 2 + max(
            len(spell(entry)) for entry in (list(items[-1].children()) if isinstance(value, Matrix) else items[-1:])
        )
        room -= 4 * isinstance(value, Matrix)
        if room < 0 and len(items) > 2:
            return Listing((*items[:-2], DOTS, _typed(values[-1])))
    return Listing(tuple(items))


def _data(page: Page, problem: Problem) -> None:
    values, variables = problem.values, problem.variables
    sizes = tuple(_stated(name, problem) for name in problem.named("size") if name.text in values)
    columns = [name for name in problem.named("observed", "covariate") if name.text in values]
    bayesian = any(goal in BAYESIAN for goal in problem.goals)
    shown = [name for name in columns if _fits(values[name.text][0])]
    if problem.summaries:
        summaries = tuple(_equation(key, value) for key, value in problem.summaries.items())
        page.say("opening.summaries", summaries=(*sizes, *summaries), symbol=DATA if bayesian else None)
    elif (
        len(columns) == 1
        and not variables[columns[0].text].shape
        and DOTS not in (short := _abridged(values[columns[0].text], INLINE)).items
        and len(short.items) > 1
    ):
        page.say("opening.data", data=chain(DATA if bayesian else columns[0], "=", short), sizes=sizes)
        shown = []
    elif sizes or bayesian:
        page.say("opening.sizes", sizes=sizes, symbol=DATA if bayesian else None)
    for text in problem.inferred:
        if variables[text].role == "size":
            page.say("opening.categories", size=variables[text].name)
    for position, name in enumerate(shown):
        listing = _abridged(values[name.text], DISPLAYED)
        page.say("opening.column", name=name, again=position > 0, covariate=variables[name.text].role == "covariate")
        members = Listing((name[1], DOTS, name[variables[name.text].length[0] or 1]))
        page.given(
            chain(name[1], "=", listing.items[0]) if len(listing.items) == 1 else chain(members, "=", listing),
            stop=True,
        )
    arrays = [name for name in problem.named("known") if name.text in values and not is_scalar(values[name.text])]
    written = [
        _equation(name, value)
        if isinstance(value := values[name.text], Matrix)
        else chain(name, "=", _abridged(value, DISPLAYED))
        for name in arrays
        if _fits(values[name.text])
    ]
    for start in range(0, len(written), 3):
        page.say("opening.arrays", again=start > 0)
        page.given(*written[start : start + 3], stop=True)


def _fits(value: Value) -> bool:
    return not isinstance(value, Matrix) or max(value.shape) <= MAX_SHOWN


def _aim(page: Page, problem: Problem) -> None:
    goals, names = set(problem.goals), problem.parameters
    if problem.classify:
        new = (_equation(problem.variables[t].name.labelled("new"), value) for t, value in problem.classify.items())
        page.say("opening.aim_classify", new=tuple(new), fitted=bool(names))
    elif "filter" in goals:
        page.say("opening.aim_filter")
    else:
        if not goals <= set(BAYESIAN):
            page.say(
                "opening.aim_mle", names=names, quality=bool(goals & {"fisher", "bias"}), prior=bool(problem.priors)
            )
        if goals & set(BAYESIAN):
            page.say("opening.aim_posterior", names=names, also=not goals <= set(BAYESIAN))
