"""From a model's text and data to a `Problem`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ..derivation import sentence
from ..errors import ModelError, Place
from ..formula.context import POSITIVE, Context, Range, Variable, integers
from ..formula.tree import Formula, Name, Relation, free_names, number
from ..formula.values import Value
from .binding import Binder, Shapes, find_covariates, name_arrays
from .constants import check_size, constant
from .conventions import apply_conventions
from .data import add_data
from .definitions import absorb_noise, unused, write_out
from .distributions import limits
from .draft import Declaration, Draft, everywhere, names_in
from .families import FAMILIES, OWN
from .indexing import index_samples
from .inequalities import decide, links
from .problem import Distribution, Notation, Problem, Sample
from .ranges import Ranges, bare
from .roles import assign_roles, choose_goals, sort_declarations
from .shapes import infer_shapes
from .spelling import listed, quoted, spell
from .squares import only_squared, stated_squares, written_squares
from .statements import parse
from .summaries import read_summaries
from .supports import distribution_of, hull
from .tokens import tokenize
from .validation import check_distribution, check_link, check_value, check_values

Laws = list[tuple[Declaration, Distribution]]

_LONG_LIST = re.compile(r"\[[-+0-9.eE,\s\[\]]{240,}\]")


def read_model(
    model: Any, data: Any = None, *, file: str = "", line: int = 1, notation: Notation | None = None
) -> Problem:
    """`model` is text, which starts on that `line` of `file`, or a `Model`."""
    text = str(model).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    draft = parse(tokenize(text, file, line), Place(file, line if file else 0))
    for formula, place in draft.located():
        check_size(formula, place)
    apply_conventions(draft)
    if data is not None:
        add_data(draft, data)
    shapes = _resolve(draft, notation or Notation())
    variables = _variables(draft, shapes)
    binder = Binder(draft, variables)
    ranges = Ranges(variables, binder.bind_all())
    laws = _distributions(draft, ranges)
    context = ranges.context.fix(binder.values)
    check_values(draft, context)
    for declaration, law in laws:
        check_distribution(law, context, declaration.place)
    for link, place, wish in ranges.pending:
        check_link(link, context, place, wish)
    return Problem(
        source=_LONG_LIST.sub(_abridged, text.strip()),
        variables=variables,
        samples=tuple(_sample(line, law, laws, draft) for line, law in laws if line.kind == "sample"),
        priors=tuple(law for line, law in laws if line.kind == "prior"),
        constraints=ranges.constraints,
        derived=_derived(draft),
        values=binder.values,
        summaries=read_summaries(draft, context),
        goals=tuple(draft.goals),
        classify=_new_observation(draft, binder, context),
        warnings=tuple(draft.warnings),
        spellings=draft.spellings,
        inferred=tuple(draft.inferred),
    )


def _abridged(match: re.Match[str]) -> str:
    head = " ".join(match[0][:60].split())
    head = head[: head.rfind("],") + 1] or head[: head.rfind(",")]
    return f"{head}, ...{']' * (head.count('[') - head.count(']'))}"


def _resolve(draft: Draft, notation: Notation) -> Shapes:
    """Settles what every name is."""
    stated_squares(draft)
    absorb_noise(draft)
    write_out(draft)
    name_arrays(draft)
    sort_declarations(draft)
    index_samples(draft, notation)
    assign_roles(draft)
    shapes = infer_shapes(draft)
    if strays := [text for text in draft.values if text not in draft.roles]:
        raise unused(strays[0], draft)
    find_covariates(draft, shapes)
    choose_goals(draft)
    for root in written_squares(draft, [text for text in draft.named("parameter") if not shapes.get(text)]):
        draft.roles[f"{root}^2"] = draft.roles.pop(root)
        if root in draft.classes:
            draft.classes[f"{root}^2"] = draft.classes.pop(root)
    bold = everywhere(lambda node: Name(node.text, bool(shapes.get(node.text))) if isinstance(node, Name) else None)
    draft.rewrite(bold)
    draft.declarations = [replace(line, names=tuple(map(bold, line.names))) for line in draft.declarations]  # type: ignore[arg-type]
    return shapes


def _variables(draft: Draft, shapes: Shapes) -> dict[str, Variable]:
    order = {text: position for position, text in enumerate(draft.places)}
    variables = {}
    counts = {label: _class_count(label, draft) for label in draft.classes.values()}
    for text in sorted(draft.roles, key=lambda text: _appearance(text, draft, order)):
        role, shape = draft.roles[text], shapes.get(text, ())
        kind = draft.shapes.get(text, ("",))[0]
        extent = Range(integer=kind == "integer")
        if role in ("size", "index"):
            extent = integers(1, draft.sizes.get(Name(text)))
        elif text.endswith("^2"):
            extent = replace(POSITIVE, low_closed=True)
        length = draft.lengths.get(text) or counts.get(draft.classes.get(text, ""))
        structure = "function" if kind == "function" else ""
        variables[text] = Variable(Name(text, bool(shape)), extent, role, shape, (length,) if length else (), structure)
    return variables


def _appearance(text: str, draft: Draft, order: dict[str, int]) -> tuple[int, int]:
    """By the distributions, wherever the other statements stand."""
    written = names_in(part for line in draft.declarations for part in (*line.names, *line.formulas))
    return (0, written.index(text)) if text in written else (1, order.get(text, len(order)))


def _class_count(label: str, draft: Draft) -> Formula:
    line = next((line for line in draft.lines("sample") if label in line.texts), None)
    if line is None:
        if label in draft.values:
            return number(len(set(draft.values[label])))
        raise ModelError(
            f"the class label `{label}` needs a distribution, such as `Discrete(1: 1/2, 2: 1/2)`", draft.where(label)
        )
    if line.family not in ("Discrete", "Bernoulli", "Categorical"):
        raise ModelError("a class label is `Discrete`, `Bernoulli` or `Categorical`", line.place)
    return line.dimension or number(len(line.table) or 2)


def _distributions(draft: Draft, ranges: Ranges) -> Laws:
    """Builds each line's distribution, and narrows the ranges to what all the statements ask."""
    on_data = [bound for bound in draft.bounds if any(draft.roles[text] == "observed" for text in free_names(bound[0]))]
    for bound, place in draft.bounds:
        if isinstance(bound, Relation) and (bound, place) not in on_data:
            ranges.require(bound, place)
    ranges.settle()
    sampled = [formula for line in draft.lines("sample") for formula in line.formulas]
    for text in draft.named("known", "parameter"):
        formulas = sampled if text in names_in(sampled) else [formula for formula, _ in draft.located()]
        plain = ranges.variables[text].range == Range() and not ranges.variables[text].shape
        if plain and only_squared(text, formulas) and _is_spread(text, draft):
            ranges.narrow(text, POSITIVE, draft.where(text))
    laws = [(line, distribution_of(line, draft, ranges)) for line in draft.declarations]
    for line, law in laws:
        _require_limits(line, law, ranges)
        _warn_of_deviation(line, draft)
    _bound_data(laws, ranges)
    ranges.settle()
    for line, law in laws:
        if line.family in ("Discrete", *OWN):
            from .totals import check_total

            check_total(line, law, draft, ranges)
    _bound_data(laws, ranges)
    ranges.settle()
    for bound, place in on_data:
        if not (
            isinstance(bound, Relation)
            and "in" not in bound.signs
            and all(decide(link, ranges.context) for link in links(bound))
        ):
            advice = "to truncate a distribution, write it as `density(…, conditions)`"
            raise ModelError(f"{quoted(bound)} narrows what is observed, which its distribution fixes; {advice}", place)
    return laws


def _bound_data(laws: Laws, ranges: Ranges) -> None:
    for line, law in laws:
        for text, support in zip(line.texts, law.support) if line.kind == "sample" else ():
            ranges.change(text, range=hull(support, ranges.context))


def _is_spread(text: str, draft: Draft) -> bool:
    """Whether the name's square is in a variance, so that the name is a standard deviation."""
    keywords = ("variance", "covariance", "precision")
    return any(
        text in free_names(line.arguments[key])
        for line in draft.declarations
        for key in keywords
        if key in line.arguments
    )


def _require_limits(line: Declaration, law: Distribution, ranges: Ranges) -> None:
    for limit in limits(law):
        ranges.require(limit, line.place, line.family)
    family = FAMILIES.get(line.family)
    whole = (
        [law.arguments[keyword] for keyword in family.whole]
        if family
        else [end for s in law.support if s.integer for end in (s.low, s.high) if end]
    )
    for argument in whole:
        if (text := bare(argument)) and ranges.variables[text].role != "observed":
            ranges.narrow(text, Range(integer=True), line.place)
        elif (constant(argument) or 0) % 1:
            raise ModelError(f"{line.family} needs a whole number, not {quoted(argument)}", line.place)
    if line.family == "MultivariateNormal":
        ranges.require_positive_definite(list(law.arguments.values())[1], line.place)
    if line.family in ("Categorical", "Dirichlet"):
        vector = law.arguments.get("p") or line.names[0]
        if not (text := bare(vector)):
            raise ModelError(f"Categorical takes a name or a list of probabilities, not {quoted(vector)}", line.place)
        ranges.narrow(text, Range(number(0), number(1), True, True), line.place)
        ranges.change(text, structure="simplex")


def _warn_of_deviation(line: Declaration, draft: Draft) -> None:
    text = bare(line.arguments.get("variance", number(1))) or ""
    if re.fullmatch(r"(sigma|sd|std)(_\w+|\d+)?", text) and text != "sigma2":
        draft.warnings.append(sentence("warning.variance", name=Name(text), text=text, family=line.family))


def _sample(line: Declaration, law: Distribution, laws: Laws, draft: Draft) -> Sample:
    assert isinstance(line.index, Name)
    start = next((other for source, other in laws if source.kind == "start" and source.names == line.names), None)
    first = 1 if draft.latent else 1 + line.lag
    return Sample(
        line.names, law, line.index, draft.sizes[line.index], first, line.texts[0] in draft.latent, start, line.noise
    )


def _derived(draft: Draft) -> dict[Name, Formula]:
    derived = {}
    for line in draft.definitions:
        roles = {draft.roles[text] for text in free_names(line.body)}
        if "parameter" in roles and roles <= {"parameter", "known", "size"}:
            derived[Name(spell(line.head))] = line.body
    return derived


def _new_observation(draft: Draft, binder: Binder, context: Context) -> dict[str, Value]:
    if not draft.classify:
        return {}
    place = draft.goals["classify"]
    features = [text for text in draft.named("observed", "covariate") if text not in draft.classes.values()]
    if not draft.classes:
        raise ModelError("`classify` needs a parameter for each class, as in `x[n] ~ Geometric(theta[c[n]])`", place)
    if set(draft.classify) != set(features):
        raise ModelError(f"`classify` needs the new value of {listed(features)}, and of nothing else", place)
    values = {}
    for text, value in draft.classify.items():
        variable = replace(context.variables[text], length=())
        values[text] = binder.bind(variable, value, place)
        check_value(variable, values[text], context, place)
    return values
