"""Each name's role, by the first rule that fits."""

from __future__ import annotations

from dataclasses import replace

from ..derivation import sentence
from ..errors import ModelError
from ..formula.tree import Name, Number, number
from .definitions import unused
from .draft import Declaration, Draft, names_in
from .spelling import nearest, suggestion

BAYESIAN = ("posterior", "map", "mmse", "evidence", "predictive")


def sort_declarations(draft: Draft) -> None:
    """Tells samples from priors and from the starts of chains."""
    if not draft.declarations:
        raise ModelError("the model has no distribution; declare one, as in `x ~ Bernoulli(theta)`", draft.place)
    summarised = names_in(line.head for line in draft.summaries)
    seen: set[tuple[str, bool]] = set()
    for position, line in enumerate(draft.declarations):
        used = names_in(formula for other in draft.declarations if other is not line for formula in other.formulas)
        observed = line.index or line.span or line.noise or any(t in (*draft.values, *summarised) for t in line.texts)
        kind = "sample" if observed or not any(text in used for text in line.texts) else "prior"
        kind = "start" if isinstance(line.index, Number) else kind
        draft.declarations[position] = replace(line, kind=kind)
        for text in line.texts:
            if (text, kind == "start") in seen:
                raise ModelError(f"`{text}` is given two distributions", line.place)
            seen.add((text, kind == "start"))
    if not draft.lines("sample"):
        raise ModelError("nothing is observed: every name on the left of `~` is used by another line", draft.place)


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
            cause = (
                "mixtures are not derived: the class labels must be observed"
                if text in draft.classes.values()
                else (
                    f"only a chain, such as `{text}[t] ~ Normal(a*{text}[t-1], q)`, can be latent; mixtures are not derived"
                )
            )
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
        hint = suggestion(text, parameters) or ", so there is nothing to estimate"
        raise ModelError(
            f"the distribution of `{text}` has no unknown parameter, and no other line uses it{hint}", line.place
        )
    if text not in draft.values and (meant := nearest(text, parameters)) and len(text) > 2:
        draft.warnings.append(sentence("warning.sample_or_prior", name=Name(text), meant=Name(meant)))
