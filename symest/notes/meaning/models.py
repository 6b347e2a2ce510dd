"""The page's own model as a witness: the densities, likelihood, posterior and moments that follow from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, integers
from ...formula.tree import Formula, Name
from .. import names
from ..costs import cost
from ..names import INDEX, free, is_probability, letters, name_of, parts
from ..reading import cues
from . import densities
from .definitions import Meaning, instantiated
from .forms import as_written, variances
from .laws import Law, variate_of
from .ranges import of_integration
from .shapes import count_of

if TYPE_CHECKING:
    from .scope import Scope

MODEL, NAMED = "the model that the page states", " that the words name"
MOMENTS = Name("#moments")  # in the place of a law's variate: the law stands for its mean and variance
_VALUE, _P = Name("x'"), Name("p")


def meanings(scope: Scope, node: Formula) -> Iterator[Meaning]:
    name = name_of(node) if isinstance(node, Name | t.Apply) else None
    if isinstance(node, t.Moment):
        yield from _moments(scope, node)
    elif name and name.text in (*names.LIKELIHOODS, *names.LOG_LIKELIHOODS):
        yield from _likelihoods(scope, node, name.text in names.LOG_LIKELIHOODS)
    elif isinstance(node, t.Apply) and node.arguments == (MOMENTS,):
        for mean, variance, basis in mean_and_variance(scope, t.Apply(node.function, node.given)):
            yield Meaning(paired(scope, mean, variance), 0.0, basis=basis)
    elif isinstance(node, t.Apply) and densities.family(node):
        yield from _named(scope, densities.parts(node)[0], node)
    elif isinstance(node, t.Apply) and name and name.stem == "q" and (own := next(scope.laws(Name("q"), True), None)):
        yield from _named(scope, node.arguments[0], own.family) if not node.arguments[1:] else ()
    elif isinstance(node, t.Apply) and name and names.letter(name) == "I" and scope.line.section.says("information"):
        yield from _informations(scope, node)
    elif isinstance(node, t.Apply) and (is_probability(node) or name == Name("f")) and name != Name("q"):
        yield from _standardised(scope, node)
        yield from (found := list(_by_law(scope, node)))
        yield from _by_bayes(scope, node)
        yield from _by_words(scope, node) if not found and node == scope.line.members[0].formula else ()


def paired(scope: Scope, mean: Formula, variance: Formula) -> Formula:
    is_vector = scope.symbols.evidence.shows_arrays(scope.line.formulas[:1] + [*scope.line.formulas[-1].children()])
    return t.Array(((mean, variance),)) if is_vector else t.Listing((mean, variance), "()")


def mean_and_variance(scope: Scope, law: t.Apply) -> list[tuple[Formula, Formula, str]]:
    """In each of its parametrisations, with that in words."""
    if densities.family(law) in (*densities.NORMALS, "Moments") and len(law.arguments) == 2:
        (mean, spread), (said, *others) = map(densities.valued, law.arguments), variances(scope, law)
        is_plain = others or said[0] == spread or scope.symbols.evidence.shows_arrays([spread])
        return [(mean, spread, "") if is_plain else (mean, *said)]
    forms = as_written(scope, law, densities.averages(law, _VALUE))
    return [(mean(_VALUE), densities.variance(mean, _VALUE), basis) for mean, basis in forms]


def _informations(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """The scores' mean products: of the whole sample if its size is written, as in Iₙ, or else of one observation."""
    laws = [law.family for _, law in scope.model if set(map(name_of, node.arguments)) <= set(letters(law.family))]
    label = names.label_of(node)
    for law in laws[:1] if not node.given else ():
        sizes = [n for n in names.SAMPLE_SIZES if n.text in free(*scope.line.formulas[1:]) - free(law)]
        for mean, density in zip(densities.averages(law, _VALUE), _named(scope, _VALUE, law)):
            scores = [t.Derivative(t.call("log", density.body), (by,)) for by in node.arguments]
            rows = tuple(tuple(mean(t.Mul((x, y))) for y in scores) for x in scores)
            one = t.Array(rows) if scores[1:] else rows[0][0]
            bodies = {"1": [one]} | {n.text: [n * one] for n in names.SAMPLE_SIZES}
            for body in bodies.get(label) or (*(size * one for size in sizes), one):
                yield Meaning(body, cost("model"), basis=MODEL)


def _by_words(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """A density that is quoted under its name. Its letters are the parameters, as listed or else as in the alphabet."""
    line, variate = scope.line, getattr(node.arguments[0], "sides", node.arguments)[-1]
    written = line.formulas[-1]
    uses = {term for term in parts(t.Index, written) if name_of(term) == name_of(variate)} - {variate}
    is_point = not node.arguments[1:] and getattr(node.arguments[0], "signs", ("=",)) == ("=",)
    if not is_point or uses or variate not in written.walk() or names.contains(written, t.Fold, t.Apply):
        return
    sizes = letters(*(x.exponent for x in parts(t.Pow, written) if t.PI in x.base.walk()))
    found = sorted(set(letters(written)) - {*letters(variate), *sizes}, key=lambda name: name.text.lower())
    found = list(letters(*node.given)) if set(letters(*node.given)) == set(found) else found
    arguments = tuple(name**2 if names.letter(name) == "sigma" else name for name in found)
    after = line.after.partition("$")[0]
    for family in cues.laws(" ".join([*cues.sentences(line.prose)[-2:], line.sentence, after])):
        for meaning in _named(scope, variate, t.Apply(Name(family), arguments)):
            yield replace(meaning, cost=cost("convention"), basis=meaning.basis + NAMED)


def _named(scope: Scope, variate: Formula | None, law: t.Apply) -> Iterator[Meaning]:
    """In each of the family's parametrisations."""
    family, arguments = densities.family(law) or "", densities.parts(law)[1]
    spans = (x.low for x in parts(t.Integral, *scope.line.formulas) if x.variable == variate)
    if variate is not None and (family in densities.NORMALS or -t.INFINITY not in spans):  # or it leaves the support
        vector = scope.symbols.evidence.shows_arrays([variate, *arguments[1:]])
        vector &= any(name.bold or not names.letter(name).islower() for name in names.letters(*arguments[1:]))
        price = cost("convention" if family in densities.SETTLED else "guess")
        found = densities.formulas(family, variate, arguments, scope.spans("j", "k")[0][1], vector)
        yield from (Meaning(body, price, basis=basis) for body, basis in as_written(scope, law, found))


def _by_law(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """`p(x | θ)` after `x ~ …`; of a whole sample, it is the product over the observations."""
    event = node.arguments[0]
    subject, value = (event.sides[0], event.sides[-1]) if isinstance(event, t.Relation) else (event, event)
    name, given = name_of(subject), free(*node.given)
    if len(node.arguments) == 3 and node.arguments[1] == t.DOTS or len(node.arguments) == 1 and isinstance(event, Name):
        yield from _of_a_sample(scope, node, subject)
    if len(node.arguments) != 1 or name is None or getattr(event, "signs", ("=",)) not in (("=",), ("<=",), ("<",)):
        return
    laws = list(islice(scope.laws(names.estimated(name)), 4))
    has_rivals = len(laws) > 1 and laws[0].line.statement.passage is laws[1].line.statement.passage
    for law in () if has_rivals else laws:
        stated = free(*law.given)
        if given <= t.free_names(law.family) | stated and (not stated or given):
            if isinstance(law.variate, t.Index) and isinstance(event, Name) and name_of(law.variate) == name:
                index = law.variate.indices[0]
                if isinstance(index, Name) and len(law.variate.indices) == 1 and index.text not in given:
                    yield from (_sampled(scope, m, index, name) for m in _named(scope, law.variate, law.family))
            elif isinstance(event, t.Relation) and event.signs != ("=",):
                is_own = isinstance(subject, Name | t.Index) and name == name_of(law.variate)
                roams = any(map(scope.range, free(value) - free(law.family)))
                means = densities.averages(law.family, _VALUE, event, roams) if is_own else ()
                found = as_written(scope, law.family, means)
                yield from (Meaning(mean(t.number(1)), cost("model"), basis=basis) for mean, basis in found)
            elif not law.is_written_out or node.function != name_of(law.line.formulas[0]):
                yield from _named(scope, value, law.family)
            return


def _standardised(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """P(aX + b ≤ c) is a value of Φ, if X is normal."""
    event = node.arguments[0]
    if node.children()[2:] or not isinstance(event, t.Relation) or event.signs not in (("<",), ("<=",)):
        return
    room = event.sides[1] - event.sides[0]
    laws = [law for name in names.letters(event) for law in islice(scope.laws(name, exactly=True), 1)]
    match laws:
        case [Law(_, Name() as x, (), t.Apply(_, (first, _), ()) as law)] if densities.family(law) == "Normal":
            mean = densities.valued(first)
            for variance, _ in variances(scope, law)[:2] if names.degree(room, {x.text}) == 1 else ():
                centre, shifted = (t.substitute(room, {x: value}) for value in (mean, mean + t.call("sqrt", variance)))
                unit = t.call("sqrt", (shifted - centre) ** 2)
                yield Meaning(t.call("Phi", centre / unit), cost("convention"), basis=MODEL)


def _of_a_sample(scope: Scope, node: t.Apply, first: Formula) -> Iterator[Meaning]:
    """`p(x_1, …, x_n | θ)` is the product of the `p(x_i | θ)`, if they were drawn alike or called independent.

    So is `p(x | θ)`, on a line that has such a product.
    """
    data, last = name_of(variate_of((first, t.DOTS))), getattr(node.arguments[-1], "sides", node.arguments)[-1]
    is_drawn = data and any(isinstance(law.variate, t.Index) for law in scope.laws(data))
    if not (is_drawn or scope.line.section.says("independent")):
        return
    if isinstance(last, t.Index) and node.given:
        one = t.Apply(node.function, (t.Index(last.base, (INDEX,)),), node.given)
        yield Meaning(t.Fold("prod", one, INDEX, t.number(1), last.indices[0]), cost("model"), basis="independence")
    for fold in parts(t.Fold, *scope.line.formulas) if isinstance(last, Name) else ():
        if fold.where or not isinstance(count_of(fold.low, fold.high), Name):
            continue
        for one in parts(t.Apply, fold.body):
            whole = one.map(lambda x: x.base if isinstance(x, t.Index) and x.indices == (fold.variable,) else x)  # noqa: B023
            if whole != one and is_probability(one) and _spelt(whole) == _spelt(node):
                yield Meaning(replace(fold, operator="prod", body=one), cost("model"), basis="independence")


def _spelt(call: t.Apply) -> list[object]:
    """Its arguments, whatever their font and their case."""
    return [len(call.arguments), *(x.text.lower() if isinstance(x, Name) else x for x in call.arguments + call.given)]


def _sampled(scope: Scope, density: Meaning, index: Name, data: Name) -> Meaning:
    product = t.Fold("prod", density.body, index, *scope.spans(f"{data.text}_", index.text)[0])
    return Meaning(product, density.cost + cost("model"), basis=MODEL)


def _by_bayes(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """A posterior is proportional to the joint density, or to the likelihood times the prior."""
    if not node.given or not all(name_of(part) or part == t.DOTS for part in node.arguments + node.given):
        return
    joint, prior = t.Apply(_P, node.given + node.arguments), t.Apply(_P, node.arguments)
    likelihood = t.Apply(_P, _whole(scope, node.given), node.arguments)
    if scope.stated(joint):
        yield Meaning(t.Mul((names.CONSTANT, joint)), cost("model"), basis="Bayes' rule")
    elif scope.meanings(prior) and any(meaning.basis != "Bayes' rule" for meaning in scope.meanings(likelihood)):
        yield Meaning(t.Mul((names.CONSTANT, likelihood, prior)), cost("model"), basis="Bayes' rule")


def _likelihoods(scope: Scope, node: Formula, is_log: bool) -> Iterator[Meaning]:
    for letter in map(Name, names.LIKELIHOODS if is_log else ()):
        if scope.stated(other := replace(node, function=letter) if isinstance(node, t.Apply) else letter):
            yield Meaning(t.call("log", other), cost("convention"), basis="the log-likelihood as log L")
            yield Meaning(-t.call("log", other), cost("guess"), basis="the negative log-likelihood")
            return
    parameters = free(*map(names.without_hats, getattr(node, "arguments", ())))
    for meaning in _of_the_data(scope, parameters) if parameters and scope.line.section.says("likelihood") else ():
        hats = {names.estimated(name): name for name in names.letters(node) if names.is_estimate(name)}
        body = t.substitute(meaning.body, hats)
        yield replace(meaning, body=t.call("log", body) if is_log else body)


def _of_the_data(scope: Scope, parameters: frozenset[str]) -> Iterator[Meaning]:
    """The density that the page gave last with these parameters, at the data that this section writes."""
    written = scope.line.formulas
    if not any(parts(t.Index, *written)):
        written = [side for line in scope.line.section.lines for side in line.formulas]
    indexed = {node.base.text for node in parts(t.Index, *written) if isinstance(node.base, Name)}
    indexed |= {node.text[4:] for node in parts(Name, *written) if node.text.startswith("bar:")}
    for variate, density in islice(_densities(scope, parameters), 3):
        name = name_of(variate)
        assert name is not None
        data = next((Name(text) for text in (name.text, name.text.swapcase()) if text in indexed), None)
        members = {node for node in parts(t.Index, density.body) if node.base == name}
        if members - {variate} and isinstance(variate, t.Index):
            return  # a chain, whose first member may be given
        if data and not names.contains(density.body, t.Fold):
            index = variate.indices[0] if isinstance(variate, t.Index) else INDEX
            if isinstance(index, Name):
                one = replace(density, body=instantiated(density.body, {variate: data[index]}))
                yield _sampled(scope, one, index, data)
        elif not data or isinstance(variate, Name):
            body = instantiated(density.body, {variate: Name(name.text.lower())} if isinstance(variate, Name) else {})
            yield Meaning(body, density.cost + cost("model", "model"), basis=MODEL)


def _densities(scope: Scope, parameters: frozenset[str]) -> Iterator[tuple[Formula, Meaning]]:
    for line in reversed(scope.page.lines[: scope.line.position]):
        found: list[tuple[Formula, Meaning]] = []
        for law in (law for law in scope.page.laws if law.line is line):
            found += [(law.variate, meaning) for meaning in _named(scope, law.variate, law.family)]
        match line.formulas[:1]:
            case [t.Apply(Name(text), (event,)) as head] if is_probability(head) or text[0] == "f":
                stated = scope.stated(head)
                found += [(event.sides[-1] if isinstance(event, t.Relation) else event, stated)] if stated else []
        found = [(x, m) for x, m in found if isinstance(x, Name | t.Index) and parameters <= free(m.body) - free(x)]
        if found:
            yield from found
            return


def _moments(scope: Scope, node: t.Moment) -> Iterator[Meaning]:
    """E g(X) is the integral, or the sum, of g against the density."""
    subject = node.arguments[0]
    drawn = free(subject) & scope.symbols.random
    if len(drawn) != 1 or node.arguments[1:] or names.contains(subject, t.Moment, t.Apply, t.Optimum, *t.BINDERS):
        return
    name = Name(min(drawn))
    uses = {part for part in parts(t.Index, subject) if name_of(part) == name}
    is_alone = not any(name.text in scope.made_of(x) for x in letters(subject) if x.text != name.text)
    if len(uses) < 2 and is_alone and not scope.symbols.evidence.shows_arrays([subject]):
        variate = uses.pop() if uses else name
        body = t.substitute(subject, {variate: _VALUE})
        own = _law_given(scope, name, variate, node.given) if node.given and subject == variate else None
        if own and densities.family(own) == "Normal":  # no integral is needed, which matters within another moment
            for centre, spread, basis in mean_and_variance(scope, own):
                yield Meaning(centre if node.operator == "E" else spread, cost("convention"), basis=basis or MODEL)
        for mean, basis in _averages(scope, name, variate, node.given):
            moment = mean(body) if node.operator == "E" else densities.variance(mean, body)
            yield Meaning(moment, cost("guess" if basis == MODEL else "model"), basis=basis, is_lenient=True)


def _whole(scope: Scope, data: tuple[Formula, ...]) -> tuple[Formula, ...]:
    """After Xᵢ ~ …, whoever conditions on x means all of them."""
    match data:
        case (Name() as x,) if any(law.is_common and name_of(law.variate) != x for law in islice(scope.laws(x), 1)):
            return x[t.number(1)], t.DOTS, x[scope.spans(f"{x.text.upper()}_", "i")[0][1]]
    return data


def _law_given(scope: Scope, name: Name, variate: Formula, given: tuple[Formula, ...]) -> t.Apply | None:
    """The one with these conditions, or with none but parameters. A condition may go unwritten."""
    wanted = {text.lower() for text in free(*given)}
    laws = [(law, {text.lower() for text in free(*law.given)}) for law in islice(scope.laws(name, exactly=True), 4)]
    fitting = [law for law, held in (laws if wanted else laws[:1]) if held == wanted]
    fitting += [law for law, held in laws[:1] if wanted <= free(law.family) and not held - free(law.family)]
    has_rivals = len(laws) > 1 and laws[0][0].line.statement.passage is laws[1][0].line.statement.passage
    return fitting[0].of(variate, given) if fitting and not has_rivals else None


def _averages(
    scope: Scope, name: Name, variate: Formula, given: tuple[Formula, ...]
) -> Iterator[tuple[densities.Average, str]]:
    """Under its law, by Bayes' rule, or under a stated density."""
    laws, own = list(islice(scope.laws(name, exactly=True), 4)), _law_given(scope, name, variate, given)
    has_prior = laws and not laws[-1].given
    if own:
        yield from as_written(scope, own, densities.averages(own, _VALUE))
    elif has_prior and given and scope.meanings(likelihood := _P(*_whole(scope, given), given=(name,))):
        for prior in densities.averages(laws[-1].family, _VALUE):
            yield partial(_weighted, prior, t.At(likelihood, name, _VALUE)), "Bayes' rule"
    kernels = (scope.stated(t.Apply(Name(text), (name,), given)) for text in ("p", "pi", "f") if given and not own)
    for kernel in islice(filter(None, kernels), 1):
        weight = t.substitute(kernel.body, {names.CONSTANT: t.number(1)})
        flat = densities.average(t.number(1), _VALUE, of_integration(t.Integral(weight, name)))
        yield partial(_weighted, flat, t.At(weight, name, _VALUE)), MODEL
    for argument, density in () if laws or given else _densities(scope, frozenset()):
        if density.source and name.text in free(density.source.head) | {getattr(argument, "text", "").upper()}:
            stated = scope.range(getattr(argument, "text", ""))
            is_mass = any(parts(t.Relation, density.source.head))
            is_mass |= any(x.function in ("factorial", "binomial") for x in parts(t.Call, density.body))
            is_mass |= bool(scope.line.section.says("whole")) and not scope.line.section.says("continuous")
            usual = [integers(0), integers(1)] if is_mass else [POSITIVE, REALS]
            for support in [stated] if stated else usual * (density.source.line.section is scope.line.section):
                mean = densities.average(instantiated(density.body, {argument: _VALUE}), _VALUE, support)
                yield mean, MODEL


def _weighted(mean: densities.Average, weight: Formula, body: Formula) -> Formula:
    return mean(body * weight) / mean(weight)
