"""From a model's text and data to a `Problem`."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import ModelError, Place
from ..files import read_text
from ..formula.context import POSITIVE, Context, Range, Variable, integers
from ..formula.evaluate import evaluate
from ..formula.tree import Formula, Index, Name, number, substitute
from ..formula.values import Value
from .arithmetic import settle
from .binding import Binder, Shapes, find_covariates, name_arrays
from .cautions import add_cautions
from .combinators import on_entries
from .constants import check_size
from .conventions import apply_conventions, zero_and_identity
from .definitions import absorb_noise, unused, write_out
from .draft import Declaration, Draft, everywhere, names_in
from .entries import index_priors, name_counters, write_out_folds
from .indexing import extents_of, index_samples, is_entry
from .laws import Laws, build_laws
from .problem import LEVEL, Distribution, Notation, Problem, Sample, Span
from .questions import Questions, bind_starts, check_placement, check_starts
from .ranges import Ranges
from .roles import assign_roles, choose_goals, sort_declarations
from .shapes import infer_shapes
from .spelling import listed, spell
from .squares import spelt_squares, stated_squares, written_squares
from .statements import parse
from .summaries import read_summaries, size_from_counts
from .supports import contiguous
from .tokens import tokenize
from .validation import check_distribution, check_link, check_value, check_values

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
    starts = bind_starts(draft, binder)
    laws = build_laws(draft, ranges)
    context = ranges.context.fix(binder.values)
    check_values(draft, context)
    for declaration, law in laws:
        check_distribution(law, context, declaration.place, singular=declaration.texts[0] in draft.latent)
    for link, place, wish in ranges.pending:
        check_link(link, context, place, wish)
    check_starts(starts, draft, context)
    summaries = read_summaries(draft, context)
    samples = tuple(_sample(line, law, laws, draft) for line, law in laws if line.kind == "sample")
    questions = Questions(draft, samples, ranges.context.assume(*ranges.constraints), binder.values)
    derived = questions.derived()
    add_cautions(draft)
    return Problem(
        source=_LONG_LIST.sub(_abridged, text.strip()),
        variables=variables,
        samples=samples,
        priors=tuple(_prior(line, law, draft, variables) for line, law in laws if line.kind == "prior"),
        constraints=ranges.constraints,
        derived=derived,
        values=binder.values | size_from_counts(summaries, context),
        summaries=summaries,
        goals=tuple(draft.goals),
        classify=_new_observation(draft, binder, context),
        warnings=tuple(draft.warnings),
        spellings=draft.spellings,
        inferred=tuple(draft.inferred),
        provenance=draft.provenance,
        declared={name: body for name, body in questions.declared().items() if name in derived},
        probabilities=questions.probabilities(),
        estimators=questions.estimators(derived),
        null=questions.null(),
        level=draft.level or LEVEL,
        starts=starts,
        loss=questions.loss(derived),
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
    check_placement(draft)
    write_out_folds(draft)
    zero_and_identity(draft)
    name_arrays(draft)
    sort_declarations(draft)
    name_counters(draft)
    index_samples(draft, notation)
    index_priors(draft)
    assign_roles(draft)
    shapes = infer_shapes(draft)
    if strays := [text for text in draft.values if text not in draft.roles]:
        raise unused(strays[0], draft)
    find_covariates(draft, shapes)
    choose_goals(draft)
    for root in written_squares(draft, [text for text in draft.named("parameter") if not shapes.get(text)]):
        draft.roles[f"{root}^2"] = draft.roles.pop(root)
        for table in (draft.classes, draft.groups):
            if root in table:
                table[f"{root}^2"] = table.pop(root)  # type: ignore[assignment]

    def styled(node: Formula) -> Formula | None:
        """A vector is bold, and an entry of one is not."""
        if isinstance(node, Index) and is_entry(node.indices[-1], draft) and spell(node.base) not in draft.classes:
            return node if len(node.indices) > len(extents_of(spell(node.base), draft)) else None
        return Name(node.text, bool(shapes.get(node.text))) if isinstance(node, Name) else None

    bold = everywhere(styled)
    draft.rewrite(bold)
    draft.declarations = [
        line
        if line.kind == "prior" and line.index and line.texts[0] not in (*draft.classes, *draft.groups)
        else replace(line, names=tuple(map(bold, line.names)))  # type: ignore[arg-type]
        for line in draft.declarations
    ]
    return shapes


def _variables(draft: Draft, shapes: Shapes) -> dict[str, Variable]:
    order = {text: position for position, text in enumerate(draft.places)}
    variables = {}
    counts = {label: _classes(label, draft) for label in draft.classes.values()}
    by_class = [line for line in draft.lines("prior") if line.texts[0] in draft.classes]
    for text in sorted(draft.roles, key=lambda text: _appearance(text, draft, order)):
        role, shape = draft.roles[text], shapes.get(text, ())
        kind = draft.shapes.get(text, ("",))[0]
        extent = Range(integer=kind == "integer")
        if role == "index" and (its := draft.sizes.get(Name(text))):
            lines = [line for line in draft.lines("sample") if line.index == Name(text)]
            extent = integers(settle(its.first + min(map(partial(_skipped, draft=draft), lines), default=0)), its.last)
        elif role == "index" and (loop := draft.counters.get(text)):
            extent = integers(loop.first, loop.last)
        elif role == "index" and (classed := [line for line in by_class if line.index == Name(text)]):
            first, count = counts[draft.classes[classed[0].texts[0]]]
            extent = integers(first, settle(first + count - 1))
        elif role in ("index", "size"):
            extent = integers(_least(Name(text), draft))
        elif text.endswith("^2"):
            extent = replace(POSITIVE, low_closed=True)
        axes = [(its.first, its.count) for its in extents_of(text, draft)]
        axes += [counts[draft.classes[text]]] if text in draft.classes else []
        if any(text in line.texts for line in draft.lines("start")):
            axes = [(settle(first - 1), settle(length + 1)) for first, length in axes]
        origin = [first for first, _ in axes] + ([draft.origins[text]] if text in draft.origins else [])
        variables[text] = Variable(
            Name(text, bool(shape)),
            extent,
            role,
            shape,
            tuple(length for _, length in axes),
            "function" if kind == "function" else "",
            tuple(origin) if any(first != number(1) for first in origin) else (),
        )
    return variables


def _least(size: Name, draft: Draft) -> int:
    """The smallest size at which every sample has a term: 3 for `3..N`, and 2 for a chain that starts from x₁."""
    least = 1
    for line in draft.lines("sample"):
        for index in (index for index in line.indices if isinstance(index, Name) and draft.sizes[index].size == size):
            one, two = (evaluate(substitute(draft.sizes[index].count, {size: number(k)}), Context()) for k in (1, 2))
            wanted = 1 + _skipped(line, draft) * (index == line.indices[-1])
            least = max(least, 1 + math.ceil((wanted - one) / (two - one)))
    return least


def _appearance(text: str, draft: Draft, order: dict[str, int]) -> tuple[int, int]:
    """By the distributions, wherever the other statements stand."""
    written = names_in(part for line in draft.declarations for part in (*line.names, *line.formulas))
    return (0, written.index(text)) if text in written else (1, order.get(text, len(order)))


def _classes(label: str, draft: Draft) -> tuple[Formula, Formula]:
    """The first label, and how many there are."""
    line = next((line for line in draft.lines("sample") if label in line.texts), None)
    if line is None:
        if label in draft.values:
            return number(1), number(len(set(draft.values[label])))
        raise ModelError(
            f"the class label `{label}` needs a distribution, such as `Discrete(1: 1/2, 2: 1/2)`", draft.where(label)
        )
    if not line.is_label:
        raise ModelError("a class label is `Discrete`, `Bernoulli`, `Categorical` or a `pmf` on 0 and 1", line.place)
    values = contiguous(Range(values=tuple(value for value, _ in line.table))) if line.table else integers(0, 1)
    if label in draft.latent and not values.integer:
        raise ModelError(f"number the values of `{label}` in order, as in `Discrete(1: 1/2, 2: 1/2)`", line.place)
    first = values.low if values.integer and not line.dimension else None
    return first or number(1), line.dimension or number(len(line.table) or 2)


def _sample(line: Declaration, law: Distribution, laws: Laws, draft: Draft) -> Sample:
    start = next((other for source, other in laws if source.kind == "start" and source.names == line.names), None)
    noise = Name("epsilon") if line.noise == Name("eps") and "epsilon" not in draft.roles else line.noise
    *outer, inner = (_span(index, draft) for index in line.indices)
    inner = replace(inner, first=settle(inner.first + _skipped(line, draft)))
    return Sample(line.names, law, (*outer, inner), line.lag, line.texts[0] in draft.latent, start, noise)


def _span(index: Formula, draft: Draft) -> Span:
    assert isinstance(index, Name)
    extent = draft.sizes[index]
    return Span(index, extent.first, extent.last, extent.size)


def _skipped(line: Declaration, draft: Draft) -> int:
    """An observed chain is conditioned on its start."""
    return 0 if draft.lines("start") else line.lag


def _prior(line: Declaration, law: Distribution, draft: Draft, variables: Mapping[str, Variable]) -> Distribution:
    variable, index = variables[line.texts[0]], line.index
    if not isinstance(index, Name):
        if not variable.length or law.density is None:
            return law
        index = Name(next(text for text in ("k", "j", "l", "m", "k_1") if text not in variables))  # for each class
        member = {variable.name: variable.name[index]}
        law = replace(law, variates=(member[variable.name],), density=substitute(law.density, member))
    size, first = (*variable.length, *variable.shape)[0] or number(1), (*variable.origin, number(1))[0]
    return on_entries(law, variable.name, Span(index, first, settle(size + first - 1), size))


def _new_observation(draft: Draft, binder: Binder, context: Context) -> dict[str, Value]:
    if not draft.classify:
        return {}
    place = draft.goals["classify"]
    finite = [line.texts[0] for line in draft.lines("sample") if line.is_label]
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
