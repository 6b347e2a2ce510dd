"""Definitions are written out where they are used, and a mean plus noise becomes a distribution."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..errors import ModelError, Place
from ..formula.tidy import tidy
from ..formula.tree import (
    Add,
    Apply,
    Array,
    Call,
    Formula,
    Index,
    Mul,
    Name,
    Neg,
    Pow,
    Transpose,
    add,
    mul,
    number,
    substitute,
)
from .arithmetic import settle
from .constants import check_size, literal
from .declarations import check_loops
from .distributions import distribution, limits
from .draft import Declaration, Draft, Equation, everywhere, listed_out, names_in
from .families import FAMILIES, SIMPLICES
from .spelling import listed, quoted, spell, suggestion

MAX_CHAIN = 30  # of definitions, each of which uses the next


def defined(line: Equation) -> Name:
    """The name in the head `tau`, `mu[i]` or `f(x)`."""
    return next(node for node in line.head.walk() if isinstance(node, Name))


def write_out(draft: Draft) -> None:
    """Leaves in `draft.definitions` the plain ones, written out too: some of them are to be estimated."""
    by_name: dict[Name, Equation] = {}
    for line in draft.definitions:
        name = defined(line)
        if name in by_name:
            raise ModelError(f"`{name.text}` is defined twice", line.place)
        if name.text in draft.distributed:
            raise _not_data(name.text, line)
        if not all(isinstance(part, Name) for part in line.head.children()):
            raise ModelError(f"write the left side with a plain index or argument, not {quoted(line.head)}", line.place)
        by_name[name] = line

    def expanded(formula: Formula, path: tuple[Name, ...], place: Place) -> Formula:
        def rule(node: Formula) -> Formula | None:
            name, *actual = node.children() if isinstance(node, Index | Apply) else (node,)
            if not isinstance(name, Name) or name not in by_name:
                return None
            line = by_name[name]
            if name in path or len(path) > MAX_CHAIN:
                cause = "is defined in terms of itself" if name in path else f"is {MAX_CHAIN} definitions deep"
                raise ModelError(f"`{name.text}` {cause}", line.place)
            formal = list(line.head.children())[1:]
            if actual and len(actual) != len(formal):
                raise ModelError(f"{quoted(node)} does not match its definition, {quoted(line.head)}", place)
            draft.substituted.add(name.text)
            if name not in bodies:
                bodies[name] = expanded(line.body, (*path, name), line.place)
            return substitute(bodies[name], {old: expanded(new, path, place) for old, new in zip(formal, actual)})

        result = everywhere(rule)(formula)
        check_size(result, place)
        return flattened(result)

    bodies: dict[Name, Formula] = {}
    draft.declarations = [line.map(lambda f, at=line.place: expanded(f, (), at)) for line in draft.declarations]  # type: ignore[misc]
    draft.declarations = [line.each_law(listed_out) for line in draft.declarations]
    for loop in (loop for line in draft.definitions for loop in line.loops):
        draft.declarations = [
            replace(line, loops=(*line.loops, loop))
            if loop.index in line.indices and all(own.index not in (None, loop.index) for own in line.loops)
            else line
            for line in draft.declarations
        ]
    draft.bounds = [(expanded(bound, (), place), place) for bound, place in draft.bounds]
    draft.null = [(expanded(relation, (), place), place) for relation, place in draft.null]
    lines = [replace(line, body=expanded(line.body, (name,), line.place)) for name, line in by_name.items()]
    for name, line in by_name.items():
        if name.text in draft.values or name.text in draft.known:
            raise ModelError(f"`{name.text}` has a definition, so it cannot be given as well", draft.where(name.text))
        estimated = isinstance(line.head, Name) and (names_in([line.body]) or name.text in draft.estimates)
        if name.text not in draft.substituted and not estimated:
            raise _idle(line, draft)
    draft.definitions = [line for line in lines if isinstance(line.head, Name)]
    draft.shapes = {text: shape for text, shape in draft.shapes.items() if Name(text) not in by_name}


def _not_data(text: str, line: Equation) -> ModelError:
    if not isinstance(line.body, Array) and names_in([line.body]):
        return ModelError(f"`{text}` has a distribution, so it cannot have a definition as well", line.place)
    if not isinstance(line.body, Array) and any(isinstance(node, Array) for node in line.body.walk()):
        advice = f"write out one list, or give a summary such as `sum({text}) = 7; N = 10`"
        return ModelError(f"there is no arithmetic on lists of data; {advice}", line.place)
    entries = line.body.children() if isinstance(line.body, Array) else [line.body]
    entry = next((entry for entry in entries if literal(entry, text, line.place) is None), line.body)
    advice = (
        "code a category as a number, and leave out units and missing values"
        if names_in([entry])
        else "write it in decimals"
    )
    return ModelError(
        f"the data of `{text}` are decimals or fractions, but {quoted(entry)} is not; {advice}", line.place
    )


def _idle(line: Equation, draft: Draft) -> ModelError:
    """A definition that no line uses."""
    text, body = defined(line).text, spell(line.body)
    if isinstance(line.head, Index):
        advice = "if it is observed, add one noise term and give its distribution: `+ eps[i]; eps ~ Normal(0, sigma^2)`"
    elif isinstance(line.head, Apply):
        variate = ", ".join(map(spell, line.head.arguments))
        advice = f"for a density, write `{variate} ~ density({body}, …)`; to estimate it, write `{text} = {body}`"
    else:
        return unused(text, draft, line.place)
    return ModelError(f"no distribution uses {quoted(line.head)}; {advice}", line.place)


def flattened(formula: Formula) -> Formula:
    formula = formula.map(flattened)
    if isinstance(formula, Pow) and isinstance(formula.base, Call) and not names_in([formula]):
        return settle(formula)
    if isinstance(formula, Add):
        return add(*formula.terms)
    return mul(*formula.factors) if isinstance(formula, Mul) else formula


def unused(text: str, draft: Draft, place: Place | None = None) -> ModelError:
    written = names_in(f for line in draft.declarations for f in line.formulas)
    names = [name for name in dict.fromkeys([*draft.distributed, *written]) if draft.roles.get(name) != "index"]
    stem = re.sub(r"_?(\d+|bar|mean)$", "", text)
    if stem in draft.latent:
        hint = f"; a latent chain starts from a distribution, as in `{stem}[0] ~ Normal(m, P)`"
    elif stem in draft.lengths and stem != text:
        hint = f"; give its data as `{stem} = [2, 3]`, or a summary as `mean({stem}) = 2.5`"
    elif text in ("n", "N") and draft.sizes:
        hint = f"; the sample size is {listed(dict.fromkeys(spell(e.size) for e in draft.sizes.values()), 'or')}"
    elif text == "level":
        hint = "; for the level of intervals and tests, leave out the `=`, as in `level 0.9`"
    else:
        hint = suggestion(text, names) or (f"; its names are {listed(names)}" if names else "")
    return ModelError(
        f"the model does not use `{draft.spellings.get(text, text)[:60]}`{hint}", place or draft.where(text)
    )


def absorb_noise(draft: Draft) -> None:
    """`y[i] = m + eps[i]` and `eps ~ Normal(0, v)` become `y[i] ~ Normal(m, v)`."""
    absorbed: dict[str, Declaration] = {}
    for line in list(draft.definitions):
        terms = line.body.terms if isinstance(line.body, Add) else ()
        found = [(term, law) for term in terms if (law := _noise(term, line, draft))]
        if not found:
            continue
        # In `A + w[n]`, a random `A` is the same for every n: it is a parameter with a prior.
        (term, law), *others = [each for each in found if isinstance(each[0], Index)] or found
        name, rest = defined(line), add(*(other for other in terms if other is not term))
        noise = law.names[0]
        if others or noise.text in absorbed or noise.text in names_in([rest]):
            raise ModelError(f"`{name.text}` needs exactly one noise term, and one that no other line has", line.place)
        indices = line.head.indices if isinstance(line.head, Index) else ()
        if len(indices) == 2 or len(line.loops) == 2:
            check_loops(indices, line.loops, line.place)
        absorbed[noise.text] = law
        if noise.text in draft.shapes:
            draft.shapes.setdefault(name.text, draft.shapes.pop(noise.text))
        renaming = dict(zip(law.indices[::-1], indices[::-1]))
        loops = tuple(replace(loop, index=renaming.get(loop.index or noise)) for loop in law.loops)  # type: ignore[arg-type]
        law = _scaled(law.map(partial(substitute, replacements=renaming)), term, line.place, name.text in draft.latent)
        law = _shifted(law, name, rest, line.place)
        *_, outer, index = (None, None, *indices)
        law = replace(law, names=(name,), index=index, outer=outer, loops=line.loops or loops, noise=noise)
        draft.declarations.append(replace(law, place=line.place))
        draft.definitions.remove(line)
    draft.declarations = [line for line in draft.declarations if line not in absorbed.values()]
    draft.declarations.sort(key=lambda line: (line.place.line, line.place.column))
    if reused := [text for text in names_in(draft.nodes()) if text in absorbed]:
        raise ModelError(f"`{reused[0]}` is noise, so no other line can use it", draft.where(reused[0]))


def _noise(term: Formula, line: Equation, draft: Draft) -> Declaration | None:
    """The distribution of the term, if it is noise: random, never observed, and drawn anew for each observation."""
    last = _factors(term)[-1]
    name = last.base if isinstance(last, Index) else last
    law = next((law for law in draft.declarations if law.names == (name,)), None)
    if law is None or law.noise or isinstance(line.head, Apply) or law.texts[0] in (*draft.values, *draft.latent):
        return None
    if isinstance(line.head, Index) and last == Index(name, line.head.indices):
        return law if last is term or law.index is None or not _used(name, line, draft) and _centred(law) else None
    observed = defined(line).text in draft.values or not _used(defined(line), line, draft)
    alone = not _used(name, line, draft) and last == name
    return law if observed and alone and (last is term or len(draft.declarations) == 1) and _centred(law) else None


def _factors(term: Formula) -> Sequence[Formula]:
    body = term.body if isinstance(term, Neg) else term
    return body.factors if isinstance(body, Mul) else (body,)


def _centred(law: Declaration) -> bool:
    if law.family == "mixture":
        return all(map(_centred, law.parts))
    return law.arguments.get("mean", law.arguments.get("location")) == number(0)


def _used(name: Formula, line: Equation, draft: Draft) -> bool:
    others = [formula for law in draft.declarations for formula in law.formulas]
    others += [other.body for other in draft.definitions if other is not line]
    return any(node == name for formula in others for node in formula.walk())


def _scaled(law: Declaration, term: Formula, place: Place, is_state: bool) -> Declaration:
    """The distribution of `sigma*eps` or `-eps`, for normal noise with mean zero; for a hidden state, of `G*w` too."""
    *scale, last = _factors(term)
    if last is term:
        return law
    if is_state and "covariance" in law.arguments and law.family == "MultivariateNormal" and _centred(law):
        covariance = mul(*scale, law.arguments["covariance"], Transpose(mul(*scale))) if scale else None
        return replace(law, arguments={**law.arguments, "covariance": covariance}) if covariance else law
    if law.family not in ("Normal", "Moments") or law.vector or not _centred(law):
        raise ModelError(f"add the noise as it is, `+ {spell(last)}`, and put any factor into its distribution", place)
    variance = distribution("Normal", last, **law.arguments).standard["variance"]  # type: ignore[arg-type]
    return replace(law, arguments={"mean": number(0), "variance": tidy(mul(*scale) ** 2 * variance)})


def _shifted(law: Declaration, name: Name, mean: Formula, place: Place) -> Declaration:
    family = FAMILIES.get(law.family)
    if family and family.shift:
        moved = {
            key: tidy(add(mean, law.arguments[key])) if law.arguments[key] != number(0) else mean
            for key in family.shift
        }
        return replace(law, arguments={**law.arguments, **moved})
    noise, residual = law.names[0], name - mean
    if law.family == "censored":
        raise ModelError(f"censor what is observed, as in `{name.text} ~ censored(Normal(mu, v), low=0)`", place)
    if family is None:

        def rule(node: Formula) -> Formula | None:
            return residual if (node.base if isinstance(node, Index) else node) == noise else None

        parts = tuple(_shifted(part, name, mean, place) for part in law.inherited)
        return replace(law.map(everywhere(rule)), parts=parts)
    if not family.support or family.name in SIMPLICES:
        raise ModelError(f"{family.name} cannot be the distribution of additive noise", place)
    shifted = distribution(family.name, residual, **law.arguments)  # type: ignore[arg-type]
    conditions = [shifted.support[0].relation(residual), *(limit for limit, _ in limits(shifted))]
    return replace(
        law,
        family="pmf" if family.discrete else "density",
        arguments={"density": shifted.density or number(1)},
        conditions=tuple(filter(None, conditions)),
    )
