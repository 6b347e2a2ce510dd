"""Terms that separate: into groups with no unknown in common, or by the member of a sequence that each holds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ...algebra.matrices.expression import Span as Rows
from ...algebra.matrices.operations import total
from ...density.terms import Term, factors_of, labels_of, product_of, terms_of, written
from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...formula.context import Context, Range, integers
from ...formula.numerals import exact_and_rounded, rounded
from ...formula.tree import Formula, Name, Relation, equal
from ...formula.values import Undefined
from ...frozen import frozen
from ...kernel.components import (
    component,
    depends_on,
    for_any_member,
    in_each_component,
    labels,
    member_of,
)
from ...kernel.data import Data
from ...kernel.densities import bound_around, summed
from ...kernel.estimates import at_data, empty, fails
from ...kernel.facts import Fact, Undecided
from ...kernel.maxima import Maximum, change_of_variables, holds_any, part, separately
from ...kernel.supports import extreme
from ...rules import NoMatch, rule
from ..condition import index_over
from ..values import state_values, value_of
from .evaluation import with_data
from .sums import is_weight, name_of
from .work import Work

MAX_JOINT = 6  # components, when they have to be fitted all at once
MAX_LISTED = 12
BLANK = "–"


def groups(work: Work) -> Work:
    """Only where some unknown is a sequence or a probability vector: the other rules take their own terms apart."""
    page, claim = work.page, work.claim
    if not any(each.length or each.structure == "simplex" for each in claim.unknowns):
        raise NoMatch
    terms, found = list(terms_of(claim.formula)), list[set[Name]]()
    ranges = (each.range.relation(each.name) or each.name for each in claim.unknowns)
    for formula in (*(term.body for term in terms), *claim.ties, *ranges):
        if held := {name for name in claim.names if holds_any(page.context, [formula], name)}:
            found = [group for group in found if not group & held] + [held.union(*(g for g in found if g & held))]
    if len(found) < 2:
        raise NoMatch
    parts = []
    ordered = sorted(
        ([name for name in claim.names if name in group] for group in found), key=lambda g: claim.names.index(g[0])
    )
    page.section("splitting", sentence("classes.split"))
    page.say("maximum.separately")
    for names in ordered:
        own = written(term for term in terms if holds_any(page.context, [term.body], *names))
        parts.append((part(page.context, work.fact, names, own), work.named(own, *names)))
        page.say("maximum.terms", names=tuple(names))
        page.define(parts[-1][1], own)
    done = []
    for fact, head in parts:
        is_sequence = any(each.length for each in fact.claim.unknowns)
        if is_sequence:
            done.append(work.solve(work.afresh(fact, head, work.data)).fact)
            continue
        page.section("estimate", sentence("maximum.estimating", names=fact.claim.names))
        with page.inline():
            done.append(work.solve(work.afresh(fact, head, work.data)).fact)
    return replace(work, fact=separately(page.context, work.fact, *done))


@frozen
class MemberTerms:
    """The terms and the ties of member k, in which each sequence has the name that `members` gives it."""

    members: Mapping[Name, Name]
    body: Formula
    ties: tuple[Relation, ...]


def _index(work: Work) -> tuple[Name, list[Name]]:
    """An index over the members of the first unknown sequence, and the sequences that it runs over."""
    page, claim = work.page, work.claim
    first = next((each for each in claim.unknowns if each.length), None)
    if first is None:
        raise NoMatch
    origin, size = (*first.origin, t.number(1))[0], first.length[0]
    places = _places(claim.formula, first.name)
    own = [
        x.name for x in claim.unknowns if x.length[:1] == first.length[:1] and _places(claim.formula, x.name) == places
    ]
    if len(places) == 1 and isinstance(places[0], Name):
        return places[0], own
    assert size is not None
    bound = bound_around(claim.formula, first.name)
    if isinstance(origin, t.Listing):
        return index_over(page, Range(values=origin.items), *bound), own
    last = size if origin == t.number(1) else page.scalars().simplified(origin + size - 1)
    return index_over(page, integers(origin, last), *work.workings.labels, *bound), own


def _places(formula: Formula, name: Name) -> list[Formula]:
    return list(
        dict.fromkeys(node.indices[0] for node in formula.walk() if isinstance(node, t.Index) and node.base == name)
    )


def _member(formula: Formula, place: Formula, k: Formula, members: Mapping[Name, Name]) -> Formula:
    def flat(node: Formula) -> Formula:
        node = node.map(flat)
        if isinstance(node, t.Index) and node.base in members and node.indices[0] == k:
            own = members[node.base]  # type: ignore[index]
            return Name(own.text)[node.indices[1:]] if node.indices[1:] else own
        return node

    return flat(t.substitute(formula, {place: k}))


@rule
def _component(claim: Maximum, k: Name, members: Mapping[Name, Name], context: Context) -> MemberTerms:
    """f(θ[z_n]) = Σ_k 1[z_n = k] f(θ_k)."""
    own, ties = [], []
    for term in (term for term in terms_of(claim.formula) if term.holds(*members)):
        place, *others = dict.fromkeys(place for name in members for place in _places(term.body, name))
        if others or not t.free_names(place) & t.free_names(term.body):
            raise NoMatch
        spans, body = tuple(span for span in term.spans if span.index != place), _member(term.body, place, k, members)
        if spans == term.spans:
            body = product_of([t.call("indicator", equal(place, k)), *factors_of(body)])
        own.append(Term(body, spans))
    for tie in (tie for tie in claim.ties if holds_any(context, [tie], *members)):
        places = list(dict.fromkeys(place for name in members for place in _places(tie, name)))
        if places[1:] or not all(map(t.free_names, places)):
            raise NoMatch
        relation = _member(tie, places[0], k, members) if places else t.substitute(tie, members)
        assert isinstance(relation, Relation)
        if places and _other_indices(relation, k, context):
            where = None if places[0] == k else equal(places[0], k)
            links = [t.chain(*link) for link in relation.links()]
            ties += [extreme(link, [*members.values()], context, where, k) or link for link in links]
        else:
            ties.append(relation)
    return MemberTerms(members, written(own), tuple(ties))


def _other_indices(formula: Formula, k: Name, context: Context) -> bool:
    return any(getattr(context.variables.get(text), "role", "") == "index" for text in t.free_names(formula) - {k.text})


def _weighted(work: Work, found: MemberTerms, k: Name) -> tuple[MemberTerms, list[Relation]]:
    """With the weights in front and their sums named, and a name of its own for each known number of the component."""
    page, workings, terms, masses = work.page, work.workings, [], list[Name]()
    for term in terms_of(found.body):
        indices, factors = {span.index.text for span in term.spans}, factors_of(term.body)
        varying = [each for each in factors if indices & t.free_names(each)]
        weights = [each for each in varying if k.text in t.free_names(each) and is_weight(each, page.context)]
        rest = [each for each in factors if each not in weights]
        if not weights:
            terms.append(term)
            continue
        spans = tuple(span for span in term.spans if span.index.text in t.free_names(product_of(weights)))
        body = summed(product_of(weights), spans)
        counts = all(isinstance(each, t.Call) for each in weights)
        mass, is_new = name_of(workings, body, ("N", "M", "W"), integers(0) if counts else None)
        if is_new:
            page.say("maximum.class_size" if counts else "maximum.weight", count=mass, k=k)
            workings.display(mass)
        masses.append(mass)
        if len(term.spans) == 1 and isinstance(term.spans[0].first, t.Number):
            rows = Rows(term.spans[0].index, int(term.spans[0].first.value), term.spans[0].last)
            workings.sums[total(workings.read(product_of(weights)), rows)] = workings.read(mass)
        front = [each for each in rest if not t.free_names(each) and not isinstance(each, t.Call)]
        back = [each for each in rest if each not in front]
        terms.append(
            Term(product_of([*front, mass, *back]), tuple(span for span in term.spans if span not in spans))
            if weights == varying
            else Term(product_of([*front, *weights, *back]), term.spans)
        )
    known = {}
    for node in t.Listing((found.body, *found.ties)).walk():
        match node:
            case t.Index(Name(text) as sequence, (place,)) if place == k and node not in known:
                if (variable := page.context.variables.get(text)) and variable.length:
                    known[node] = name = page.fresh(sequence.labelled(k.text).text, bold=sequence.bold)
                    page.declare(member_of(variable, name))
                    page.let(name, node)
    occupied = [t.chain(mass, ">", 0) for mass in dict.fromkeys(masses)]
    ties = tuple(tie.map(lambda side: t.substitute(side, known)) for tie in found.ties)
    body = t.substitute(written(terms), known)
    return MemberTerms(found.members, body, ties), [each for each in occupied if not page.scalars().holds(each)]


def components(work: Work) -> Work:
    """One member is fitted for all. It does not match if the best members depend on the unknowns that they share."""
    page, claim, outer = work.page, work.claim, work.workings.labels
    k, own = _index(work)
    members = {name: page.fresh(name.labelled(k.text).text, bold=name.bold) for name in own}
    shared = [name for name in claim.names if name not in own]
    page.declare(*(member_of(claim.variable(name), member) for name, member in members.items()))
    found, by_label = _component(claim, k, members, page.context), bool(labels_of(claim.formula, *own))
    page.section("likelihood", sentence("classes.class_likelihood" if by_label else "maximum.component_heading", k=k))
    work.workings.labels = (*outer, k)
    try:
        found, occupied = _weighted(work, found, k)
        start = component(page.context, work.fact, k, members, found.body, found.ties, *occupied)
        head = work.named(found.body, *members.values())
        held = tuple(name for name in shared if holds_any(page.context, [found.body], name))
        page.say(
            "maximum.component", own=tuple(members.values()), k=k, label=by_label, shared=held, occupied=tuple(occupied)
        )
        page.define(head, found.body)
        page.section("estimate", sentence("maximum.estimating", names=tuple(members.values())))
        has_prior = work.kind == "posterior" and bool(occupied)
        bare = component(page.context, work.fact, k, members, found.body, found.ties) if has_prior else None
        before = page.context, list(work.workings.quantities), dict(work.workings.sums)
        page.context = start.claim.within(page.context).declare(*start.claim.unknowns)
        with page.inline():
            general = work.solve(work.afresh(start, head, None)).fact
        if depends_on(general.claim, page.context, shared):
            raise NoMatch
        cases = dict(_cases(work, start, bare, head, general, k, before)) if work.has_data else {}
    finally:
        work.workings.labels = outer
    hats = {name: Name(work.hat(name).text, name.bold) for name in own}
    fact = in_each_component(page.context, work.fact, general, k, members, hats, cases)
    for name, hat in hats.items():
        page.declare(replace(claim.variable(name), name=hat))
        if general.claim.estimates[members[name]].status == "closed":
            page.let(hat[k], for_any_member(general.claim.hats[members[name]], page.context))
    work = replace(work, fact=fact, level=None)
    if cases:
        _tabulate(work, k, members, general, cases)
    return _profile(work, hats) if shared else work


def _cases(
    work: Work,
    start: Fact[Maximum],
    bare: Fact[Maximum] | None,
    head: Formula,
    general: Fact[Maximum],
    k: Name,
    before: tuple[Context, list, dict],
) -> Iterator[tuple[Fraction, Fact[Maximum]]]:
    """By the general formulas where they apply to a member's data, and otherwise by an argument of its own.

    Under a prior, `bare` is the same maximisation for a member that may have no data.
    """
    page, results = work.page, general.claim.estimates.values()
    assert work.data is not None
    with with_data(work):
        context = page.context
    try:
        places = labels(k, context)
    except Undefined:
        return
    formulas = t.Listing(tuple(result.formula for result in results if result.formula))
    # A median is one maximiser, which need not be the only one.
    applies = all(result.status == "closed" for result in results) and not any(
        getattr(node, "operator", "") == "median" for node in context.unfolded(formulas)
    )
    conditions = [each for result in results for each in result.conditions if isinstance(each, Relation)]
    for label in places:
        there = context.fix({k.text: label})
        is_empty = any(fails(each, there) for each in start.claim.provisos)
        if is_empty and not bare:
            yield label, empty(there, start, sentence("classes.empty"))
            continue
        with suppress(Undecided):
            if applies and not any(fails(each, there) for each in conditions):
                yield label, at_data(there, general)
                continue
        posed = bare if bare and is_empty else start
        inside = posed.claim.within(before[0]).declare(*posed.claim.unknowns)
        data = Data(work.data.problem, inside, {**work.data.values, k.text: label})
        own = replace(work.workings, quantities=list(before[1]), sums=dict(before[2]))
        with page.quietly(), page.scope(inside):
            fact = work.solve(replace(work.afresh(posed, head, data), workings=own)).fact
        yield label, fact


def _tabulate(
    work: Work, k: Name, members: Mapping[Name, Name], general: Fact[Maximum], cases: Mapping[Fraction, Fact[Maximum]]
) -> None:
    """Each member's statistics, and what the general formulas make of them."""
    page, claim, shown = work.page, general.claim, list(cases)[:MAX_LISTED]
    scalars = [own for name, own in members.items() if not page.context.variables[name.text].shape]
    closed = [own for own in members.values() if claim.estimates[own].status == "closed"]
    if not any(each.claim.point for each in cases.values()):
        return
    formulas = t.Listing((*claim.provisos, *(claim.estimates[own].formula or own for own in closed)))
    used = (page.context.variables.get(text) for text in page.context.variables if text in t.free_names(formulas))
    columns = [each.name for each in used if each and each.role == "statistic" and not each.shape]
    with with_data(work):
        if scalars:
            page.say("classes.apply" if len(closed) == len(members) else "classes.apply_numerically")
            if len(cases) > MAX_LISTED:
                page.say("classes.first_classes", shown=MAX_LISTED)
            rows = []
            for label in shown:
                cells: list[Phrase] = [t.number(label)]
                for column in columns:
                    value = value_of(page, t.At(column, k, t.number(label)), undefined=True)
                    cells.append(BLANK if value is None else rounded(value))
                for own in scalars:
                    value = cases[label].claim.estimates[own].value
                    cells.append(
                        BLANK if value is None else exact_and_rounded(value) if own in closed else rounded(value)
                    )
                rows.append(cells)
            page.table((k, *columns, *(claim.hats[own] for own in scalars)), rows)
            return
        sizes = [(at(n, k, x), page.value(t.At(n, k, t.number(x)))) for x in shown for n in columns[:1]]
        page.say(
            "classes.apply_arrays" if sizes else "classes.apply", sizes=tuple(equal(n, rounded(x)) for n, x in sizes)
        )
        for own in members.values():
            values = {at(claim.hats[own], k, label): cases[label].claim.estimates[own].value for label in shown}
            page.fix({name.text: value for name, value in values.items() if value is not None})
            state_values(page, [name for name, value in values.items() if value is not None])
        page.paragraph()


def at(name: Name, k: Name, label: Fraction) -> Name:
    """N_2 for N_k, and θ_{2,MAP} for θ_{k,MAP}."""
    return Name(re.sub(rf"(?<=[_,]){re.escape(k.text)}(?=,|\^|$)", str(label), name.text), name.bold)


def _profile(work: Work, hats: Mapping[Name, Name]) -> Work:
    page, claim = work.page, work.claim
    if work.data and any(claim.estimates[name].status == "none" for name in hats):
        raise Undecided(sentence("classes.needs_own", shared=claim.names))
    head = work.named(claim.formula, *claim.names)
    page.section("likelihood", sentence("classes.shared_likelihood", names=claim.names))
    page.say("maximum.shared", shared=claim.names)
    page.define(head, claim.formula)
    return replace(work, head=head)


@rule
def written_out(formula: Formula, members: Mapping[Fraction, Mapping[Name, Formula]]) -> Formula:
    """With a term of its own for each value of an index or a label, in which the members have these meanings."""
    terms, names = [], list(next(iter(members.values())))
    for term in terms_of(formula):
        place = next((place for name in names for place in _places(term.body, name) if t.free_names(place)), None)
        spans = tuple(span for span in term.spans if span.index != place)
        for x in members if place else ():
            chosen = [t.call("indicator", equal(place, x))] * (spans == term.spans)  # type: ignore[arg-type]
            terms.append(Term(product_of([*chosen, *factors_of(t.substitute(term.body, {place: t.number(x)}))]), spans))
        terms += [term] * (not place)
    return t.substitute(written(terms), {name[x]: own for x, each in members.items() for name, own in each.items()})


def jointly(work: Work) -> Work:
    """A few members that are tied together are so many unknowns."""
    page, claim = work.page, work.claim
    k, own = _index(work)
    known = {
        text: value
        for text, value in (work.data.values if work.data else {}).items()
        if text in t.free_names(t.Listing(page.context.variables[k.text].range.formulas))
    }
    try:
        places = labels(k, page.context.fix(known))
    except Undefined:
        places = []
    if not 0 < len(places) <= MAX_JOINT:
        raise NoMatch(sentence("classes.too_many", limit=MAX_JOINT))
    page.fix(known)
    members = {x: {name: page.fresh(name.labelled(str(x)).text, bold=name.bold) for name in own} for x in places}
    new = [(member_of(claim.variable(name), members[x][name]), name[x]) for name in own for x in places]
    page.declare(*(variable for variable, _ in new))
    page.section("likelihood", sentence("classes.joint_likelihood"))
    formula = written_out(claim.formula, {x: dict(members[x]) for x in places})
    olds: dict[Name, Formula] = {name: t.Listing(tuple(members[x][name] for x in places)) for name in own}
    fact = change_of_variables(page.context, work.fact, olds, new, formula)
    head = work.named(formula, *fact.claim.names)
    page.say("maximum.jointly", names=tuple(own))
    page.define(head, formula)
    return replace(work, fact=fact, head=head, level=None)
