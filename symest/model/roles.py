"""Each name's role, by the first rule that fits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..derivation import sentence
from ..errors import ModelError
from ..formula.tree import Add, Index, Name, Number, number
from .definitions import unused
from .draft import Declaration, Draft, everywhere, names_in
from .families import OWN
from .spelling import listed, nearest, spell, suggestion

BAYESIAN = ("posterior", "map", "mmse", "evidence", "predictive")


def sort_declarations(draft: Draft) -> None:
    """Tells samples from priors and from the starts of chains."""
    if not draft.declarations:
        raise ModelError("the model has no distribution; declare one, as in `x ~ Bernoulli(theta)`", draft.place)
    data = {*draft.values, *names_in(line.head for line in draft.summaries), *_indexed(draft)}
    seen: set[tuple[str, bool]] = set()
    for position, line in enumerate(draft.declarations):
        used = names_in(formula for other in draft.declarations if other is not line for formula in other.formulas)
        observed = line.index or line.span or line.noise or not data.isdisjoint(line.texts)
        kind = "sample" if observed or not any(text in used for text in line.texts) else "prior"
        kind = "start" if isinstance(line.index, Number) else kind
        draft.declarations[position] = replace(line, kind=kind)
        for text in line.texts:
            if (text, kind == "start") in seen:
                raise ModelError(f"`{text}` is given two distributions", line.place)
            seen.add((text, kind == "start"))
    if not draft.lines("sample"):
        raise ModelError("nothing is observed: every name on the left of `~` is used by another line", draft.place)
    _check_order(draft.declarations)


def _indexed(draft: Draft) -> Iterator[str]:
    """The names that carry a sample index in another line, and the class labels."""
    for node in draft.nodes():
        if isinstance(node, Index) and isinstance(index := node.indices[0], Name | Add):
            yield spell(index) if spell(index) in draft.distributed else spell(node.base)


def _check_order(lines: list[Declaration]) -> None:
    """The distributions make a joint one only if each can be drawn given those before it."""
    waiting = list(lines)
    while waiting:
        open_names = {text for line in waiting for text in line.texts}
        ready = [line for line in waiting if open_names.isdisjoint(_parents(line))]
        if not ready:
            names = listed(sorted(open_names & _parents(waiting[-1])))
            cause = f"the distribution of {listed(waiting[-1].texts)} depends on {names}, and so on itself"
            raise ModelError(f"{cause}; give a hyperparameter a name of its own", waiting[-1].place)
        waiting = [line for line in waiting if line not in ready]


def _parents(line: Declaration) -> set[str]:
    """Without the earlier members of chains, and a density's own variates."""
    current = everywhere(
        lambda node: number(0) if isinstance(node, Index) and isinstance(node.indices[0], Add) else None
    )
    names = set(names_in(map(current, line.formulas)))
    return names - {*line.texts} if line.family in OWN or line.kind == "sample" else names


def assign_roles(draft: Draft) -> None:
    """Indices, sizes and covariates have theirs already."""
    for line in draft.declarations:
        for text in line.texts:
            if text in draft.known:
                raise ModelError(f"`{text}` has a distribution, so it cannot be `known`", draft.where(text))
            sampled = "latent" if text in draft.latent else "observed"
            draft.roles[text] = "parameter" if line.kind == "prior" else sampled
    for text in names_in(formula for line in draft.lines("sample") for formula in line.formulas):
        fixed = text in draft.values or text in draft.known
        draft.roles.setdefault(text, "known" if fixed else "parameter")
    for line in draft.lines("sample"):
        trials = names_in([line.arguments["n"]]) if line.family == "Binomial" else []
        draft.roles |= {t: "known" for t in trials if draft.roles[t] == "parameter" and t not in draft.distributed}
    for text in names_in(formula for line in draft.lines("prior", "start") for formula in line.formulas):
        draft.roles.setdefault(text, "known")
    for text in names_in([*(line.body for line in draft.definitions), *(bound for bound, _ in draft.bounds)]):
        if text not in draft.roles and text not in draft.values and text not in draft.known:
            raise unused(text, draft)
        draft.roles.setdefault(text, "known")
    dimensions = names_in(size for _, sizes in draft.shapes.values() for size in sizes)
    for text in [*draft.values, *draft.known, *draft.latent, *draft.shapes]:
        if text not in draft.roles and text not in dimensions and not (text in draft.values and text in "dK"):
            raise unused(text, draft)


def choose_goals(draft: Draft) -> None:
    """Sets the default goal, and holds known the names that the goal does not estimate."""
    _check_latent(draft)
    priors = draft.lines("prior")
    if not draft.goals:
        draft.goals["filter" if draft.latent else "posterior" if priors else "mle"] = draft.place
    for goal, place in draft.goals.items():
        if (goal == "filter") != bool(draft.latent) and not (draft.latent and goal == "evidence"):
            cause = (
                "`filter` needs a latent chain" if goal == "filter" else "a latent chain allows only `derive filter`"
            )
            raise ModelError(f"cannot derive `{goal}`: {cause}", place)
        if goal in BAYESIAN and not priors and not draft.latent:
            raise ModelError(f"cannot derive `{goal}` without a prior; add one, as in `theta ~ Beta(2, 2)`", place)
    if draft.latent:
        draft.goals = {"filter": draft.place}
        draft.roles |= dict.fromkeys(draft.named("parameter"), "known")
        return
    for line in draft.lines("sample"):
        _check_informative(line, draft)
    if any(goal in BAYESIAN for goal in draft.goals):
        for text in draft.named("parameter"):
            if text not in draft.distributed:
                draft.roles[text] = "known"
                draft.warnings.append(sentence("warning.no_prior", name=Name(text)))


def _check_latent(draft: Draft) -> None:
    for text in draft.latent:
        line = next((line for line in draft.lines("sample") if text in line.texts), None)
        place = draft.where(text)
        if line is None or not line.lag:
            cause = f"only a chain such as `{text}[t] ~ Normal(a*{text}[t-1], q)` can be; mixtures are not derived"
            if text in draft.classes.values():
                cause = "class labels must be observed: mixtures are not derived"
            raise ModelError(f"`{text}` is latent, but {cause}", place)
        if text in draft.values:
            raise ModelError(f"`{text}` is latent, so it cannot have data", place)
        if not any(text in start.texts for start in draft.lines("start")):
            raise ModelError(f"the latent chain needs a start: add `{text}[0] ~ Normal(m, P)`", place)
    for start in draft.lines("start"):
        if start.texts[0] not in draft.latent or start.index != number(0):
            text = start.texts[0]
            advice = f"only a latent chain has a start, `{text}[0] ~ …` with `latent {text}`"
            raise ModelError(f"{advice}; an observed chain is conditioned on its first value", start.place)
    if draft.latent and draft.lines("prior"):
        raise ModelError("a filter takes every name as known, so none can have a prior", draft.lines("prior")[0].place)
    if draft.latent and not draft.named("observed"):
        raise ModelError("nothing is observed: add a line such as `y[t] ~ Normal(z[t], r)`", draft.place)


def _check_informative(line: Declaration, draft: Draft) -> None:
    """A sample that nothing depends on, and that depends on nothing, is most often a misspelt prior."""
    text, others = line.texts[0], [other for other in draft.declarations if other is not line]
    used = names_in(formula for other in others for formula in other.formulas)
    parameters = [name for name in used if draft.roles[name] == "parameter" and name not in draft.distributed]
    if line.family in ("Flat", "Jeffreys"):
        hint = suggestion(text, parameters)
        raise ModelError(f"{line.family} is only for priors, but `{text}` is observed{hint}", line.place)
    if any(name in (*used, *draft.classify) for name in line.texts):
        return
    if not any(draft.roles[name] == "parameter" for name in names_in(line.formulas)):
        hint = suggestion(text, parameters) or _why_known(line, draft)
        raise ModelError(
            f"the distribution of `{text}` has no unknown parameter, and no other line uses it{hint}", line.place
        )
    slip = nearest(text, parameters) if len(text) > 2 else None
    if line.family == "Beta" and not line.span and line is not draft.declarations[0] and parameters:
        slip = slip or parameters[0]
    if slip and text not in draft.values:
        draft.warnings.append(sentence("warning.sample_or_prior", name=Name(text), meant=Name(slip)))


def _why_known(line: Declaration, draft: Draft) -> str:
    names = [text for text in names_in(line.formulas) if draft.roles[text] != "index" and text not in line.texts]
    if not names:
        return "; write a name, such as `theta`, for what is to be estimated"
    text = names[0]
    if text in draft.distributed:
        return f": `{text}` has data, so it is observed"
    if text in draft.values or text in draft.known:
        return f": `{text}` is {'given a value' if text in draft.values else 'declared known'}"
    if draft.roles[text] == "covariate":
        return f": `{text}` carries the sample index, so it is a known covariate"
    return f": in `Binomial(n, p)` the first argument, here `{text}`, is known"
