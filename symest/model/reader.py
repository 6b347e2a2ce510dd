"""From a model's text and data to a `Problem`."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import ModelError, Place
from ..files import read_text
from ..formula.context import POSITIVE, Context, Range, Variable, integers
from ..formula.tree import Formula, Name, free_names, number
from ..formula.values import Value
from .binding import Binder, Shapes, find_covariates, name_arrays
from .cautions import add_cautions
from .constants import check_size
from .conventions import apply_conventions, zero_and_identity
from .definitions import absorb_noise, unused, write_out
from .draft import Declaration, Draft, everywhere, names_in
from .indexing import index_samples
from .laws import Laws, build_laws
from .problem import Distribution, Notation, Problem, Sample, Span
from .ranges import Ranges
from .roles import assign_roles, choose_goals, sort_declarations
from .shapes import infer_shapes
from .spelling import listed, quoted, spell
from .squares import spelt_squares, stated_squares, written_squares
from .statements import parse
from .summaries import read_summaries, size_from_counts
from .tokens import tokenize
from .validation import check_distribution, check_link, check_value, check_values

LABELS = ("Discrete", "Bernoulli", "Categorical")  # the families that a class label may have
_LONG_LIST = re.compile(r"\[[-+0-9.eE,\s\[\]]{240,}\]")


def read_model(
    model: Any, data: Any = None, *, file: str = "", line: int = 1, notation: Notation | None = None
) -> Problem:
    """`model` is text, which starts on that `line` of `file`; the path of a file; or a `Model`."""
    built = not isinstance(model, str | os.PathLike)
    if isinstance(model, os.PathLike):
        model, file = read_text(model), str(model)
    elif built:
        from .python import Model

        if not isinstance(model, Model):
            raise ModelError(f"a model is text or a `symest.Model`, not {type(model).__name__}")
    text = str(model).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    draft = parse(tokenize(text, file, line), Place(file, line if file else 0))
    for formula, place in draft.located():
        check_size(formula, place)
    apply_conventions(draft)
    if data is not None:
        from .data import add_data

        add_data(draft, data)
    shapes = _resolve(draft, notation or Notation())
    variables = _variables(draft, shapes)
    if built:
        from .printer import restyled

        draft.declarations = [line.map(partial(restyled, context=Context(variables))) for line in draft.declarations]
    binder = Binder(draft, variables)
    ranges = Ranges(variables, binder.bind_all())
    laws = build_laws(draft, ranges)
    context = ranges.context.fix(binder.values)
    check_values(draft, context)
    for declaration, law in laws:
        check_distribution(law, context, declaration.place)
    for link, place, wish in ranges.pending:
        check_link(link, context, place, wish)
    summaries = read_summaries(draft, context)
    add_cautions(draft)
    return Problem(
        source=_LONG_LIST.sub(_abridged, text.strip()),
        variables=variables,
        samples=tuple(_sample(line, law, laws, draft) for line, law in laws if line.kind == "sample"),
        priors=tuple(law for line, law in laws if line.kind == "prior"),
        constraints=ranges.constraints,
        derived=_derived(draft),
        values=binder.values | size_from_counts(summaries, context),
        summaries=summaries,
        goals=tuple(draft.goals),
        classify=_new_observation(draft, laws, binder, context),
        warnings=tuple(draft.warnings),
        spellings=draft.spellings,
        inferred=tuple(draft.inferred),
        provenance=draft.provenance,
    )


def _abridged(match: re.Match[str]) -> str:
    head = " ".join(match[0][:60].split())
    head = head[: head.rfind("],") + 1] or head[: head.rfind(",")]
    return f"{head}, ...{']' * (head.count('[') - head.count(']'))}"


def _resolve(draft: Draft, notation: Notation) -> Shapes:
    """Settles what every name is."""
    spelt_squares(draft)
    stated_squares(draft)
    absorb_noise(draft)
    write_out(draft)
    zero_and_identity(draft)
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
        if role == "index":
            first = min(_first(line, draft) for line in draft.lines("sample") if line.index == Name(text))
            extent = integers(first, draft.sizes[Name(text)])
        elif role == "size":
            lines = [line for line in draft.lines("sample") if draft.lengths[line.texts[0]] == Name(text)]
            extent = integers(max((_first(line, draft) for line in lines), default=1))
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
    if line.family not in LABELS:
        raise ModelError("a class label is `Discrete`, `Bernoulli` or `Categorical`", line.place)
    return line.dimension or number(len(line.table) or 2)


def _sample(line: Declaration, law: Distribution, laws: Laws, draft: Draft) -> Sample:
    assert isinstance(line.index, Name)
    start = next((other for source, other in laws if source.kind == "start" and source.names == line.names), None)
    first = _first(line, draft)
    noise = Name("epsilon") if line.noise == Name("eps") and "epsilon" not in draft.roles else line.noise
    size = draft.sizes[line.index]
    span = Span(line.index, number(first), size, size)
    return Sample(line.names, law, (span,), line.lag, line.texts[0] in draft.latent, start, noise)


def _first(line: Declaration, draft: Draft) -> int:
    """An observed chain is conditioned on its start."""
    return 1 if draft.latent else 1 + line.lag


def _derived(draft: Draft) -> dict[Name, Formula]:
    derived = {}
    for line in draft.definitions:
        roles = {draft.roles[text] for text in free_names(line.body)}
        if "parameter" in roles and roles <= {"parameter", "known", "size"}:
            derived[Name(spell(line.head))] = line.body
        elif spell(line.head) not in draft.substituted:
            cause = "it depends on the data" if "observed" in roles else "it depends on no parameter"
            raise ModelError(f"the model does not use {quoted(line.head)}, and cannot estimate it: {cause}", line.place)
    return derived


def _new_observation(draft: Draft, laws: Laws, binder: Binder, context: Context) -> dict[str, Value]:
    if not draft.classify:
        return {}
    place = draft.goals["classify"]
    finite = [line.texts[0] for line, law in laws if line.kind == "sample" and law.family in LABELS]
    labels = [*draft.classes.values()] or [text for text in finite if text not in draft.classify][:1]
    if not labels:
        example = "`c[n] ~ Discrete(1: 1/2, 2: 1/2); x[n] ~ Geometric(theta[c[n]])`"
        raise ModelError(f"`classify` needs class labels, as in {example}", place)
    features = [text for text in draft.named("observed", "covariate") if text not in labels]
    if set(draft.classify) != set(features):
        raise ModelError(f"`classify` needs the new value of {listed(features or ['x'])}, and of nothing else", place)
    values = {}
    for text, value in draft.classify.items():
        variable = replace(context.variables[text], length=())
        values[text] = binder.bind(variable, value, place)
        check_value(variable, values[text], context, place)
    return values
