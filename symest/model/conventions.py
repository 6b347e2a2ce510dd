"""What a name means when only the whole model can tell: `x_i`, `b[0]`, `pi`, `I`, `^T`, and `f(…)`."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from ..derivation import sentence
from ..errors import ModelError, Place
from ..formula.names import GREEK
from ..formula.tree import (
    PI,
    ZERO_ARRAY,
    Apply,
    Array,
    Call,
    Fold,
    Formula,
    Identity,
    Index,
    Mul,
    Name,
    Number,
    Pow,
    Relation,
    Transpose,
    free_names,
    number,
    substitute,
)
from .declarations import subject
from .draft import Change, Declaration, Draft, everywhere, names_in
from .entries import counters
from .expressions import ARITIES
from .families import OWN, WISHARTS, WRITTEN, find_family
from .forms import by_form
from .literals import extent
from .spelling import nearest, quoted, spell
from .statements import FUNCTIONALS, SPREADS, SUMMARIES

ONE = number(1)
_INDEX_LETTERS = ("i", "j", "k", "n", "t")


def apply_conventions(draft: Draft) -> None:
    _loss(draft)
    _subscripts(draft)
    _numbered_names(draft)
    _transposes(draft)
    _pi(draft)
    _supports(draft)
    draft.declarations = [line.each_law(partial(by_form, draft=draft)) for line in draft.declarations]
    _functions(draft)
    _vectors(draft)


def _loss(draft: Draft) -> None:
    """`loss(theta, d) = …` is the loss, unless the model uses a function of that name."""
    if "loss" not in names_in(draft.nodes()):
        draft.losses = [line for line in draft.definitions if subject(getattr(line.head, "function", ONE)) == "loss"]
        draft.definitions = [line for line in draft.definitions if line not in draft.losses]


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
        advice = f"write them in brackets, as in `{nested[0][:-3]}[{','.join(nested[0][-2:])}]`"
        raise ModelError(f"`{nested[0]}` has two indices; {advice}", draft.where(nested[0]))
    letters = {
        member[1] for text in (*heads, *names_in(line.head for line in draft.summaries)) if (member := _member(text))
    }
    letters |= set(names_in(node.indices[0] for node in draft.nodes() if isinstance(node, Index)))
    calls = [node for line in draft.definitions for node in line.body.walk() if isinstance(node, Apply)]
    summed = names_in(node for node in calls if spell(node.function) in SUMMARIES)
    letters |= {member[1] for text in summed if (member := _member(text))}
    letters |= {node.variable.text for node in draft.nodes() if isinstance(node, Fold)}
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
    sequences |= _whole_arrays(draft)
    _refuse_numbered_noise(draft)
    _refuse_fixed_entries(draft)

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


def _refuse_numbered_noise(draft: Draft) -> None:
    """`x[0] = A + w[0]`, with `w ~ Normal(0, 1)`."""
    used = names_in(formula for line in draft.declarations for formula in line.formulas)
    noises = [line.names[0] for line in draft.declarations if line.texts[0] not in (*used, *draft.shapes)]
    for line in draft.definitions:
        stem, _, position = spell(line.head).rpartition("_")
        for noise in noises if position.isdigit() else ():
            if (body := substitute(line.body, {noise[int(position)]: noise})) != line.body:
                advice = f"leave out the index and give the sample size: `{stem} = {spell(body)}; N = 1`"
                raise ModelError(f"for one observation, {advice}", line.place)


def _refuse_fixed_entries(draft: Draft) -> None:
    """`p[1] = p[2]` would define a new name, and leave the vector free."""
    used = names_in(formula for line in draft.declarations for formula in line.formulas)
    sequences = {*draft.values, *draft.latent, *(line.texts[0] for line in draft.declarations if line.index)}
    vectors = {*draft.shapes, *(name.text for name in _whole_arrays(draft))}.intersection(used) - sequences
    for entry, place in draft.entries.items():
        if (whole := entry.partition("[")[0]) in vectors:
            advice = f"write the vector out, as in `{whole} = [a, a, 1 - 2*a]`, or ask for `test {entry} = …`"
            raise ModelError(f"`{entry}` is an entry of `{whole}`, and cannot be set by itself; {advice}", place)


def _whole_arrays(draft: Draft) -> set[Name]:
    """The names that the distributions use whole, or by an index that is no number: `p[1]` is then an entry."""
    nodes = [node for line in draft.declarations for formula in line.formulas for node in formula.walk()]
    indexed = [node for node in (*nodes, *draft.nodes()) if isinstance(node, Index) and isinstance(node.base, Name)]
    varying = {node.base for node in indexed if free_names(node.indices[0])}
    numbered = {node.base for node in nodes if isinstance(node, Index) and not free_names(node.indices[0])}
    whole = {*nodes, *(name for line in draft.declarations if line.index is None for name in line.names)}
    in_folds = {node.base for node in indexed if spell(node.indices[0]) in counters(draft)}
    typed = ((line, formula) for line in draft.declarations if line.family in OWN for formula in line.own_formulas)
    own = {line.names[0] for line, formula in typed if line.names[0][1] in formula.walk()}
    return {name for name in (whole | varying) - numbered | in_folds | own if isinstance(name, Name)}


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


def _vectors(draft: Draft) -> None:
    """`N(0, v*I)` is the normal distribution of a vector, and so is any `N` of a name that is declared to be one."""
    transposed = {node.body for node in draft.nodes() if isinstance(node, Transpose)}

    def is_matrix(factor: Formula) -> bool:
        text = factor.text if isinstance(factor, Name) else ""
        valued = text in draft.values and len(extent(draft.values[text])) == 2
        return isinstance(factor, Array) or valued or draft.shapes.get(text, ("",))[0] == "matrix"

    def read(line: Declaration) -> Declaration:
        if line.family not in ("Normal", "Moments") or "sd" in line.arguments:
            return line
        (_, mean), (keyword, spread) = line.arguments.items()
        factors = spread.factors if isinstance(spread, Mul) else (spread,)
        scaled = spread != Name("I") and bool(_identities(spread, draft)) and "I" in free_names(spread)
        declared = draft.shapes.get(line.texts[0], ("",))[0] == "vector" or line.names[0] in transposed
        whole = declared and line.index is None and (bool(free_names(spread)) and not spell(spread).islower())
        transposes = any(isinstance(node, Transpose) for node in spread.walk())
        if not (scaled or whole or isinstance(mean, Array) or any(map(is_matrix, factors)) and not transposes):
            return line
        if line.family == "Moments":
            return replace(line, vector=True)
        arguments = {"mean": mean, keyword.replace("variance", "covariance"): spread}
        return replace(line, family="MultivariateNormal", arguments=arguments)

    draft.declarations = [line.each_law(read) for line in draft.declarations]


def _identities(matrix: Formula, draft: Draft) -> list[str]:
    names = [text for text in names_in([matrix]) if text.partition("_")[0] == "I" and text not in draft.distributed]
    indexed = {node.base for node in matrix.walk() if isinstance(node, Index)}
    return [text for text in names if text not in draft.stated and Name(text) not in indexed]


def zero_and_identity(draft: Draft) -> None:
    """In the law of a vector or matrix, also where a name stands for them: `mu = 0` or `Sigma = I`."""
    means = [line.arguments["mean"] for line in draft.laws if line.family == "MultivariateNormal" or line.vector]
    nodes = list(draft.nodes())
    zeros = [mean for mean in means if draft.values.get(spell(mean)) == 0 and nodes.count(mean) == means.count(mean)]

    def read(line: Declaration) -> Declaration:
        if line.family not in ("MultivariateNormal", *WISHARTS) and not line.vector:
            return line
        (first, mean), (keyword, spread) = line.arguments.items()
        letters = _identities(spread, draft)
        draft.definitions = [other for other in draft.definitions if free_names(other.body).isdisjoint(letters)]
        mean = ZERO_ARRAY if first == "mean" and mean in (number(0), *zeros) else mean
        spread = substitute(spread, {Name(text): Identity() for text in letters})
        spread = spread * Identity() if spread == number(0) and line.texts[0] in draft.latent else spread
        return replace(line, arguments={first: mean, keyword: spread})

    draft.declarations = [line.each_law(read) for line in draft.declarations]
    for zero in zeros:
        draft.values.pop(spell(zero), None)


def _supports(draft: Draft) -> None:
    """In `x ~ density(2*x), 0 < x < 1`, what follows is the support, since the brackets give none."""
    for position, line in enumerate(draft.declarations):
        if line.family in WRITTEN and not any(free_names(condition) & {*line.texts} for condition in line.conditions):
            outside = [bound for bound, _ in draft.bounds if free_names(bound) & {*line.texts}]
            draft.bounds = [(bound, place) for bound, place in draft.bounds if bound not in outside]
            draft.declarations[position] = replace(line, conditions=(*line.conditions, *outside))


def _functions(draft: Draft) -> None:
    """Where the model has no function of that name, `P(…)`, `mean(…)` and their like become calls."""
    functions = [text for text, (kind, _) in draft.shapes.items() if kind == "function"]
    functions += [subject(line.head.function) or "" for line in draft.definitions if isinstance(line.head, Apply)]

    def standard(*words: str) -> Change:
        def rule(node: Formula) -> Formula | None:
            if not isinstance(node, Apply) or (text := spell(node.function)) in functions:
                return None
            extreme = text in ("max", "min") and len(node.arguments) > 1
            return (
                Call(text.replace("Pr", "P"), tuple(map(change, node.arguments))) if extreme or text in words else None
            )

        change = everywhere(rule)
        return change

    in_definitions = standard(*FUNCTIONALS, "Pr", *(SUMMARIES if draft.estimates else ()))
    draft.definitions = [replace(line, body=in_definitions(line.body)) for line in draft.definitions]
    draft.null = [(standard(*FUNCTIONALS, "Pr")(relation), place) for relation, place in draft.null]
    draft.summaries = [replace(line, head=everywhere(_called)(line.head)) for line in draft.summaries]
    draft.rewrite(standard())
    for formula, place in draft.located():
        for node in formula.walk():
            if isinstance(node, Apply) and subject(node.function) not in functions:
                raise _unknown_function(node, [*functions, *ARITIES], place, draft)


def _called(node: Formula) -> Formula | None:
    if isinstance(node, Apply) and spell(node.function) in SUMMARIES:
        return Call(spell(node.function), tuple(map(everywhere(_called), node.arguments)))
    return None


def _unknown_function(node: Apply, functions: list[str], place: Place, draft: Draft) -> ModelError:
    text = subject(node.function) or ""
    advice = f"for an arbitrary function, declare `{text}: function`"
    if text in SUMMARIES:
        advice = f"it can only give the data, as in `{text}(x) = 7`, or make an estimator, with `T estimates theta`"
        advice += f"; over an index, write `{text}(… for k in 1..p)`" * (text in ("sum", "prod"))
    elif text in FUNCTIONALS and len(text) > 1 or text == "P" and any(isinstance(a, Relation) for a in node.arguments):
        advice = f"it can only define a quantity to estimate, as in `psi = {spell(node)}`"
    elif text == "if":
        advice = "write `if(condition, value if it holds, value otherwise)`"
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
