"""What a name means when only the whole model can tell: `x_i`, `b[0]`, `pi`, `I`, `^T`, and `f(…)`."""

from __future__ import annotations

from dataclasses import replace

from ..derivation import sentence
from ..errors import ModelError, Place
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
    number,
    substitute,
)
from .draft import Declaration, Draft, everywhere, names_in
from .expressions import ARITIES
from .families import find_family
from .spelling import nearest, quoted
from .statements import SUMMARIES, subject

_INDEX_LETTERS = ("i", "j", "k", "n", "t")


def apply_conventions(draft: Draft) -> None:
    _subscripts(draft)
    _numbered_names(draft)
    _transposes(draft)
    _pi(draft)
    draft.declarations = [_zero_and_identity(line, draft) for line in draft.declarations]
    _functions(draft)


def _subscripts(draft: Draft) -> None:
    """In `y_i ~ N(w*x_i, 1)` the subscript is the sample index; in `mu_n ~ …`, which another line uses, it is not."""
    used = names_in(formula for formula, _ in draft.located())
    heads = [*draft.distributed, *(line.head.text for line in draft.definitions if isinstance(line.head, Name))]
    letters = {head.partition("_")[2] for head in heads if head not in used and head not in draft.values}
    letters |= set(names_in(node.indices[0] for node in draft.nodes() if isinstance(node, Index)))
    indexed = {
        Name(text): Name(text[:-2])[Name(text[-1])]
        for text in draft.places
        if text[-2:-1] == "_" and text[-1] in letters & set(_INDEX_LETTERS) and text not in draft.values
    }
    chains = {node.base for node in draft.nodes() if isinstance(node, Index)} & {x.base for x in indexed.values()}
    indexed |= {Name(f"{base.text}_0"): base[0] for base in chains if isinstance(base, Name)}
    if not indexed:
        return
    for old, new in indexed.items():
        for text in names_in([new]):
            draft.places.setdefault(text, draft.where(old.text))
    draft.rewrite(lambda formula: substitute(formula, indexed))
    draft.definitions = [replace(line, head=substitute(line.head, indexed)) for line in draft.definitions]
    draft.known, draft.latent = (
        [text[:-2] if Name(text) in indexed else text for text in texts] for texts in (draft.known, draft.latent)
    )
    draft.declarations = [
        replace(line, names=tuple(Name(text[:-2]) for text in line.texts), index=indexed[line.names[0]].indices[0])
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
        draft.rewrite(lambda formula: substitute(formula, {name: PI}))
    elif not any(line.table or line.arguments.get("p") == name for line, _ in arguments):
        draft.warnings.append(sentence("warning.pi", name=name))


def _zero_and_identity(line: Declaration, draft: Draft) -> Declaration:
    if line.family != "MultivariateNormal":
        return line
    (_, mean), (keyword, spread) = line.arguments.items()
    identities = [text for text in names_in([spread]) if text.partition("_")[0] == "I" and text not in draft.stated]
    spread = substitute(spread, {Name(text): Identity() for text in identities})
    return replace(line, arguments={"mean": ZERO_ARRAY if mean == number(0) else mean, keyword: spread})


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
    elif text in ("var", "sd", "std", "variance"):
        advice = "give the spread of the data as `sum((x - mean(x))^2) = …` or `sum(x^2) = …`"
    elif len(text) > 2 and (match := nearest(text, functions)):
        advice = f"did you mean `{match}`?"
    elif len(text) > 2 and find_family(text):
        advice = "a distribution stands only on the right of `~`"
    if len(node.arguments) == 1 and text not in SUMMARIES:
        advice += (
            f"{' For' if advice[-1] == '?' else '; for'} a product, write {quoted(node.function * node.arguments[0])}"
        )
    first = draft.where(text)
    return ModelError(f"`{text}` is not a known function: {advice}", first if first.line == place.line else place)
