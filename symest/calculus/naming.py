"""How a recognised law is shown: its kernel in the variate's statistics, and its coefficients under their own names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..algebra.rewriting import shortest
from ..algebra.scalars import has_arrays
from ..density import Law
from ..density.laws import UNIT
from ..density.split import split
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Variable
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name
from ..kernel.densities import for_each, member, on_support, restated_law, summed
from ..kernel.expectations import restated_mean
from ..model.problem import Distribution, Span
from ..narrate.page import Page
from ..rules import rule
from .condition import members_of
from .expect import Mean, mean, statistics

# For each keyword of a family, the letters that a textbook gives to its argument.
LETTERS = {
    **{"mean": ("m", "mu"), "variance": ("s^2", "v"), "covariance": ("V", "C")},
    **{"shape": ("a", "alpha"), "rate": ("b", "beta"), "scale": ("b", "beta"), "a": ("a", "alpha"), "b": ("b", "beta")},
    **{"p": ("q", "rho"), "df": ("nu", "n"), "concentration": ("alpha", "beta")},
}
SHORT = 3  # nodes in an argument that needs no name


def show_law(page: Page, law: Law, head: Formula, label: str = "") -> Law:
    """Displays the kernel, the coefficients, and `head = density`. The law comes back in the coefficients' names.

    `label` is their subscript, as the N of a_N.
    """
    show_kernel(page, law, t.call("log", head))
    law = name_arguments(page, law, label)
    if law.claim.spans:
        page.say("density.each", member=law.claim.variate)
    page.say("density.normalised")
    page.state(law, t.substitute(head, {law.claim.name: law.claim.variate}))
    return law


def show_probabilities(page: Page, law: Law, given: Sequence[Formula], *letters: str) -> list[Mean]:
    """Displays P(z = k | given) for a variate with finitely many values. With `letters`, one of them names it."""
    under, found = law.claim, []
    shares = statistics(page, under.variate, law)
    for position, share in enumerate(shares, 1):
        event = share.arguments[0] if isinstance(share, t.Call) else t.equal(share, 1)
        fact = mean(page, share, law)
        heads: list[Formula] = [Name("P")(event, given=given)]
        if letters:
            spans = (*under.spans, *fact.claim.values(page.context))
            name = page.fresh(*(Name(text).labelled(str(position)).text if shares[1:] else text for text in letters))
            certain = any(isinstance(x, t.Call) and x.function == "indicator" for x in fact.claim.formula.walk())
            unit = replace(UNIT, low_closed=certain, high_closed=certain)
            page.declare(for_each(Variable(name, unit, "statistic"), spans))
            heads.insert(0, member(name, spans))
        page.state(fact, *heads)
        found.append(restated_mean(page.context, fact, heads[0]) if letters else fact)
    return found


def show_kernel(page: Page, law: Law, log_head: Formula) -> None:
    """`log_head`, which must be defined up to a constant, as coefficients times statistics. Only for a number."""
    under = law.claim
    if page.context.variables[under.name.text].shape:
        return
    own = members_of(page, under.density.formula, under.name)
    context = on_support(page.context, under.density)
    found = split(own.body, under.variate, context).coefficients
    ordered = sorted(found, key=lambda x: (not isinstance(x, t.Call), not isinstance(x, t.Pow)))
    kernel = summed(t.add(*(_times(found[statistic], statistic) for statistic in ordered)), under.spans)
    page.say("density.collect", statistics=tuple(ordered))
    with page.routine(), page.scope(context):
        page.show(t.equal(log_head, kernel + t.CONST), varying=[under.name])


def _times(coefficient: Formula, statistic: Formula) -> Formula:
    terms = coefficient.terms if isinstance(coefficient, t.Add) else (coefficient,)
    if all(isinstance(term, t.Neg) for term in terms):
        return -_times(t.add(*(term.children()[0] for term in terms)), statistic)
    reaches = isinstance(coefficient, t.Fold) or isinstance(coefficient, t.Mul) and _ends_open(coefficient)
    return tidy((t.Group(coefficient) if reaches else coefficient) * statistic)


def _ends_open(product: t.Mul) -> bool:
    return isinstance(product.factors[-1], t.Fold | t.Call)


def name_arguments(page: Page, law: Law, label: str = "") -> Law:
    """Says which law it is, and displays the definition of each argument that is too long to stand in a density."""
    under, definitions = law.claim, list[Formula]()
    named: dict[Formula, Formula] = {}
    standard = under.law.standard
    for keyword in sorted(standard, key=lambda word: "variance" not in word):  # the mean is written with it
        argument = standard[keyword]
        if sum(1 for _ in argument.walk()) > SHORT:
            spans = [span for span in under.spans if span.index.text in t.free_names(argument)]
            head = member(letter(page, law, keyword, label, spans), spans)
            page.let(head, body := in_terms_of(page, argument, named if keyword == "mean" else {}))
            named[argument] = head
            definitions.append(t.equal(head, body))
        else:
            whole = argument.base if isinstance(argument, t.Index) else argument
            entries = (x for x in page.context.definitions if isinstance(x, t.Index) and x.base == whole)
            definitions += [t.equal(x, page.context.definitions[x]) for x in entries]
    arguments = [named.get(argument, argument) for argument in standard.values()]
    law = restated_law(page.context, law, arguments) if named else law
    family = sentence(f"family.{under.law.family}")
    page.say("density.kernel_of", family=family, law=written_law(law), named=bool(definitions))
    if definitions:
        page.given(*definitions)
    return law


@rule
def in_terms_of(page: Page, mean: Formula, named: Mapping[Formula, Formula]) -> Formula:
    """The mean of a normal law is its variance times the coefficient of the variate, which is shorter."""
    for variance, name in named.items():
        if not has_arrays(variance, page.context):
            scalars = page.scalars()
            pull = scalars.write(shortest(scalars.sympy(mean) / scalars.sympy(variance)))
            return min(mean, tidy(name * pull), key=lambda form: sum(1 for _ in form.walk()))
    return t.substitute(mean, named)


def letter(page: Page, law: Law, keyword: str, label: str, spans: Sequence[Span] = ()) -> Name:
    """Declares a new name for that argument of the law, with the range and the shape that the family asks of it."""
    variate, family = page.context.variables[law.claim.name.text], law.claim.law.family
    is_mean = keyword == "mean" and family != "InverseGaussian"
    is_matrix = bool(variate.shape) and keyword in ("covariance", "scale")
    shape = variate.shape[:1] * (2 if is_matrix else keyword != "df")
    letters: Sequence[str] = ("V", "C") if is_matrix else LETTERS.get(keyword, ("c",))
    letters = tuple(text for text in letters if text[:-2] not in page.context.variables)  # s², where there is an s
    labelled = [Name(text).labelled(label).text if label else text for text in letters]
    plain = letters[:1] if law.claim.spans else ()  # a member has an index for its subscript
    name = page.fresh(*plain, labelled[0], f"tilde:{labelled[0]}", *labelled[1:], bold=bool(shape))
    range = REALS if is_mean or is_matrix else UNIT if keyword == "p" else POSITIVE
    page.declare(for_each(Variable(name, range, "statistic", shape, structure="positive definite" * is_matrix), spans))
    return name


def written_law(law: Law) -> Formula:
    return written_family(law.claim.law)


def written_family(found: Distribution) -> Formula:
    """`Gamma(a_N, b_N)`."""
    return t.Apply(Name(f"rm:{found.family.removeprefix('Multivariate')}"), tuple(found.standard.values()))
