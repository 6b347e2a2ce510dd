"""What a name means when only the whole model can tell: `x_i`, `b[0]`, `pi`, `I`, `^T`, and `f(…)`."""

from __future__ import annotations

import re
from dataclasses import replace

from ..derivation import sentence
from ..errors import ModelError, Place
from ..formula.names import GREEK
from ..formula.tree import (
    PI,
    ZERO_ARRAY,
    Apply,
    Formula,
    Identity,
    Index,
    Name,
    Number,
    Pow,
    Transpose,
    free_names,
    number,
    substitute,
)
from .declarations import subject
from .draft import Draft, everywhere, names_in
from .expressions import ARITIES
from .families import OWN, find_family
from .literals import extent
from .spelling import nearest, quoted, spell
from .statements import SPREADS, SUMMARIES

_INDEX_LETTERS = ("i", "j", "k", "n", "t")


def apply_conventions(draft: Draft) -> None:
    _subscripts(draft)
    _numbered_names(draft)
    _transposes(draft)
    _pi(draft)
    _functions(draft)
    _supports(draft)


def _member(text: str) -> tuple[str, str] | None:
    """The sequence and the index that a name may stand for: `x` and `i` for `x_i`, `x1` and `i` for `x_i1`."""
    match = re.fullmatch(rf"(\w+)_(\d*)([{''.join(_INDEX_LETTERS)}])(\d*)", text)
    return (match[1] + match[2] + match[4], match[3]) if match else None


def _subscripts(draft: Draft) -> None:
    """In `y_i ~ N(w*x_i, 1)` the subscript is the sample index; in `mu_n ~ …`, which another line uses, it is not."""
    for text in [text for text, value in draft.values.items() if _member(text) and extent(value)]:
        if (base := _member(text)[0]) not in (*draft.values, *draft.places):  # type: ignore[index]
            draft.assign(base, draft.values.pop(text), draft.where(text))
    used = names_in(formula for formula, _ in draft.located())
    heads = [*draft.distributed, *(line.head.text for line in draft.definitions if isinstance(line.head, Name))]
    heads = [head for head in heads if head not in used and head not in draft.values]
    if nested := [head for head in heads if re.search("_(ij|ik|jk|it)$", head)]:
        advice = "give each group a line of its own, or a class label as in `mu[c[n]]`"
        raise ModelError(f"`{nested[0]}` has two indices, and a sample has one; {advice}", draft.where(nested[0]))
    letters = {
        member[1] for text in (*heads, *names_in(line.head for line in draft.summaries)) if (member := _member(text))
    }
    letters |= set(names_in(node.indices[0] for node in draft.nodes() if isinstance(node, Index)))
    letters |= set(names_in(line.span.index for line in draft.declarations if line.span and line.span.index))
    indexed = {
        Name(text): Name(member[0])[Name(member[1])]
        for text in draft.places
        if (member := _member(text)) and member[1] in letters and text not in draft.values
    }
    chains = {node.base for node in draft.nodes() if isinstance(node, Index)} & {x.base for x in indexed.values()}
    indexed |= {Name(f"{base.text}_0"): base[0] for base in chains if isinstance(base, Name)}
    if not indexed:
        return
    stems = {old.text: spell(new.base) for old, new in indexed.items()}
    for old, new in indexed.items():
        for text in names_in([new]):
            draft.places.setdefault(text, draft.where(old.text))
    draft.rewrite(lambda formula: substitute(formula, indexed))
    draft.definitions = [replace(line, head=substitute(line.head, indexed)) for line in draft.definitions]
    draft.known, draft.latent = ([stems.get(text, text) for text in texts] for texts in (draft.known, draft.latent))
    draft.declarations = [
        replace(line, names=tuple(Name(stems[text]) for text in line.texts), index=indexed[line.names[0]].indices[0])
        if all(name in indexed for name in line.names)
        else line
        for line in draft.declarations
    ]


def _numbered_names(draft: Draft) -> None:
    """`b[0]` is the name `b_0`, unless it is an entry of a declared vector or the start of a chain."""
    heads = [line.head for line in draft.definitions if isinstance(line.head, Index)]
    sequences = {head.base for head in heads} | {
        name for line in draft.declarations if isinstance(line.index, Name) for name in line.names
    }

    def rename(node: Formula) -> Formula | None:
        match node:
            case Index(Name(text) as base, (Number(position, 0),)) if (
                text not in draft.shapes and base not in sequences
            ):
                draft.spellings[f"{text}_{position}"] = f"{text}[{position}]"
                draft.places.setdefault(f"{text}_{position}", draft.where(text))
                return Name(f"{text}_{position}")
        return None

    draft.rewrite(everywhere(rename))
    for position, line in enumerate(draft.declarations):
        if line.index is not None and isinstance(name := rename(line.names[0][line.index]), Name):
            draft.declarations[position] = replace(line, names=(name,), index=None)


def _stands_alone(text: str, draft: Draft) -> bool:
    """Whether a statement is about this name."""
    return text in draft.stated or text in draft.distributed


def _transposes(draft: Draft) -> None:
    """`w^T` is a transpose if `T` is nothing but an exponent."""
    letter, nodes = Name("T"), list(draft.nodes())
    exponents = sum(isinstance(node, Pow) and node.exponent == letter for node in nodes)
    if exponents and exponents == nodes.count(letter) and not _stands_alone("T", draft):

        def transposed(node: Formula) -> Formula | None:
            return Transpose(change(node.base)) if isinstance(node, Pow) and node.exponent == letter else None

        change = everywhere(transposed)
        draft.rewrite(change)


def _pi(draft: Draft) -> None:
    name = Name("pi")
    arguments = [(line, part) for line in draft.declarations for part in line.formulas if part == name]
    bounded = any(names_in([relation]) == ["pi"] for relation, _ in draft.bounds)
    indexed = any(isinstance(node, Index) and node.base == name for node in draft.nodes())
    if bounded or indexed or _stands_alone("pi", draft):
        return
    if not arguments:
        draft.rewrite(lambda formula: substitute(formula, {name: PI, 1 * name: PI}))
    elif not any(line.table or line.arguments.get("p") == name for line, _ in arguments):
        draft.warnings.append(sentence("warning.pi", name=name))


def zero_and_identity(draft: Draft) -> None:
    """In a multivariate normal, also where a name stands for them: `mu = 0` or `Sigma = I`."""
    means = [line.arguments["mean"] for line in draft.declarations if line.family == "MultivariateNormal"]
    nodes = list(draft.nodes())
    zeros = [mean for mean in means if draft.values.get(spell(mean)) == 0 and nodes.count(mean) == means.count(mean)]
    for position, line in enumerate(draft.declarations):
        if line.family == "MultivariateNormal":
            (_, mean), (keyword, spread) = line.arguments.items()
            letters = [
                text for text in names_in([spread]) if text.partition("_")[0] == "I" and text not in draft.stated
            ]
            identities = {Name(text): Identity() for text in letters}
            mean = ZERO_ARRAY if mean in (number(0), *zeros) else mean
            arguments = {"mean": mean, keyword: substitute(spread, identities)}
            draft.declarations[position] = replace(line, arguments=arguments)
            draft.definitions = [other for other in draft.definitions if free_names(other.body).isdisjoint(letters)]
    for zero in zeros:
        draft.values.pop(spell(zero), None)


def _supports(draft: Draft) -> None:
    """In `x ~ density(2*x), 0 < x < 1`, what follows is the support, since the brackets give none."""
    for position, line in enumerate(draft.declarations):
        if line.family in OWN and not any(free_names(condition) & {*line.texts} for condition in line.conditions):
            outside = [bound for bound, _ in draft.bounds if free_names(bound) & {*line.texts}]
            draft.bounds = [(bound, place) for bound, place in draft.bounds if bound not in outside]
            draft.declarations[position] = replace(line, conditions=(*line.conditions, *outside))


def _functions(draft: Draft) -> None:
    functions = [text for text, (kind, _) in draft.shapes.items() if kind == "function"]
    functions += [subject(line.head.function) or "" for line in draft.definitions if isinstance(line.head, Apply)]
    summaries = [line.head for line in draft.summaries]
    for formula, place in draft.located():
        allowed = [*functions, *(SUMMARIES if formula in summaries else ())]
        for node in formula.walk():
            if isinstance(node, Apply) and subject(node.function) not in allowed:
                raise _unknown_function(node, [*functions, *ARITIES], place, draft)


def _unknown_function(node: Apply, functions: list[str], place: Place, draft: Draft) -> ModelError:
    text = subject(node.function) or ""
    advice = f"for an arbitrary function, declare `{text}: function`"
    if text in SUMMARIES:
        advice = f"it can only give the data, as in `{text}(x) = 7`"
    elif text in SPREADS:
        advice = "give the spread of the data as `sum((x - mean(x))^2) = …` or `sum(x^2) = …`"
    elif text == "N" or len(text) > 2 and find_family(text):
        advice = "a distribution stands only on the right of `~`; name the noise, as in `eps ~ Normal(0, v)`"
    elif len(node.arguments) == 1 and (len(text) <= 2 or text in GREEK):
        argument = node.arguments[0]
        advice = f"for a product, write {quoted(node.function * argument)}; {advice}"
        if isinstance(argument, Name) and argument.text in _INDEX_LETTERS:
            advice = f"for an index, write {quoted(Name(text)[argument])}; {advice}"
        if text == "sigma":
            advice += "; the logistic function is `sigmoid`"
    elif match := nearest(text, functions):
        advice = f"did you mean `{match}`?"
    first = draft.where(text)
    return ModelError(f"`{text}` is not a known function: {advice}", first if first.line == place.line else place)
