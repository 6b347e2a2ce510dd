"""Each name's role, by the first rule that fits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..derivation import sentence
from ..errors import ModelError
from ..formula.tree import Add, Apply, Call, Formula, Index, Name, Number, free_names, number
from .arithmetic import settle
from .definitions import unused
from .draft import Declaration, Draft, everywhere, names_in
from .entries import counters, dimensions, is_on_entries
from .indexing import events
from .problem import BAYESIAN, HIDDEN
from .spelling import listed, nearest, spell, suggestion


def sort_declarations(draft: Draft) -> None:
    """Tells samples from priors and from the starts of chains."""
    if not draft.declarations:
        raise ModelError("the model has no distribution; declare one, as in `x ~ Bernoulli(theta)`", draft.place)
    data = {*draft.values, *names_in(line.head for line in draft.summaries), *_indexed(draft), *draft.latent}
    seen: set[tuple[str, bool]] = set()
    for position, line in enumerate(draft.declarations):
        used = names_in(formula for other in draft.declarations if other is not line for formula in other.formulas)
        observed = line.index or line.span or line.noise or not data.isdisjoint(line.texts)
        kind = "sample" if observed or not any(text in used for text in line.texts) else "prior"
        kind = "start" if isinstance(line.index, Number) else "prior" if is_on_entries(line, draft) else kind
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
    others = {*map(Name, counters(draft)), *(line.outer for line in draft.declarations)}
    for node in draft.nodes():
        if isinstance(node, Index) and isinstance(index := node.indices[-1], Name | Add) and index not in others:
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
    return names - {*line.texts} if line.is_written_out or line.kind == "sample" else names


def assign_roles(draft: Draft) -> None:
    """Indices, sizes and covariates have theirs already."""
    for line in draft.declarations:
        for text in line.texts:
            if text in draft.known:
                raise ModelError(f"`{text}` has a distribution, so it cannot be `known`", draft.where(text))
            sampled = "latent" if text in draft.latent else "observed"
            draft.roles[text] = "parameter" if line.kind == "prior" else sampled
        draft.roles |= dict.fromkeys(events(line), "observed")
    for text in dimensions(draft):
        if text in draft.distributed:
            raise ModelError(f"`{text}` ends a sum, so it cannot have a distribution", draft.where(text))
        draft.roles.setdefault(text, "size")
    for text in names_in(formula for line in draft.lines("sample") for formula in line.formulas):
        fixed = text in draft.values or text in draft.known
        draft.roles.setdefault(text, "known" if fixed else "parameter")
    for node in draft.nodes():  # a signal s(n, θ) is of a known form, in which θ is sought
        if isinstance(node, Apply) and spell(node.function) not in draft.distributed:
            sought = any(draft.roles.get(text) == "parameter" for text in names_in(node.arguments))
            draft.roles |= {spell(node.function): "known"} if sought else {}
    for law in (law for line in draft.lines("sample") for law in line.laws):
        given = [*law.arguments.values()] if law.family == "censored" else []
        given += [law.arguments["n"]] if law.family in ("Binomial", "Multinomial") else []
        draft.roles |= {
            t: "known" for t in names_in(given) if draft.roles[t] == "parameter" and t not in draft.distributed
        }
    for text in names_in(formula for line in draft.lines("prior", "start") for formula in line.formulas):
        draft.roles.setdefault(text, "known")
    _question_roles(draft)
    for text in names_in([*(line.body for line in draft.definitions), *(bound for bound, _ in draft.bounds)]):
        if text not in draft.roles and text not in draft.values and text not in draft.known:
            raise unused(text, draft)
        draft.roles.setdefault(text, "known")
    sizes = names_in(size for _, sizes in draft.shapes.values() for size in sizes)
    for text in [*draft.values, *draft.known, *draft.latent, *draft.shapes, *draft.starts]:
        if text not in draft.roles and text not in sizes and not (text in draft.values and text in "dK"):
            raise unused(text, draft)


def _question_roles(draft: Draft) -> None:
    """A name that only an estimator, a hypothesis or a loss has is a constant."""
    defined = [spell(line.head) for line in draft.definitions]
    for line in draft.losses:
        arguments = line.head.children()[1:]
        if len(draft.losses) > 1 or len(arguments) != 2 or not isinstance(arguments[1], Name):
            raise ModelError("give one loss, as in `loss(theta, d) = abs(d - theta)`", line.place)
        if arguments[1].text in (*draft.roles, *defined, *draft.values):
            raise ModelError(
                f"`{arguments[1].text}` has a meaning already; give the decision another letter", line.place
            )
        draft.roles[arguments[1].text] = "statistic"
    estimators = [line.body for line in draft.definitions if spell(line.head) in draft.estimates]
    asked = [*estimators, *(relation for relation, _ in draft.null), *(line.body for line in draft.losses)]
    for node in (node for formula in estimators for node in formula.walk() if isinstance(node, Index)):
        draft.roles |= {text: "index" for text in names_in(node.indices) if text not in draft.roles}
    for text in names_in(asked):
        if text not in defined:
            if text == "n" and text not in (*draft.roles, *draft.values, *draft.known):
                raise unused(text, draft)
            draft.roles.setdefault(text, "known")


def choose_goals(draft: Draft) -> None:
    """Sets the default goal, and holds known the names that the goal does not estimate."""
    chain = _check_latent(draft)
    goals, priors = draft.goals, draft.lines("prior")
    if not goals:
        goals[_default_goal(draft, chain)] = draft.place
    if draft.estimates:
        goals.setdefault("bias", draft.place)
    if draft.null:
        goals.setdefault("test", draft.null[0][1])
    if draft.losses and "risk" not in goals:
        goals.setdefault("bayes", draft.losses[0].place)
    for definition in draft.definitions:
        if is_posterior_probability(definition.body, draft):
            goals.setdefault("posterior", definition.place)
    for goal, place in goals.items():
        if cause := _obstacle(goal, draft, chain):
            raise ModelError(f"cannot derive `{goal}`{cause}", place)
    fitted = "em" in goals or "mle" in goals
    if chain and not fitted and not priors:
        draft.goals = {goal: place for goal, place in goals.items() if goal != "evidence"} or {"filter": draft.place}
        draft.roles |= dict.fromkeys(draft.named("parameter"), "known")
        return
    for line in draft.lines("sample"):
        _check_informative(line, draft)
    if any(goal in BAYESIAN for goal in goals) and not (draft.latent and fitted):
        for text in draft.named("parameter"):
            if text not in draft.distributed:
                draft.roles[text] = "known"
                draft.warnings.append(sentence("warning.no_prior", name=Name(text)))


def is_posterior_probability(formula: Formula, draft: Draft) -> bool:
    """P(θ > 1/2), as against the probability of an observation."""
    roles = {draft.roles[text] for text in free_names(formula)}
    return isinstance(formula, Call) and formula.function == "P" and roles.isdisjoint(("observed", "latent"))


def _default_goal(draft: Draft, chain: bool) -> str:
    priors = draft.lines("prior")
    if draft.latent:
        return "filter" if chain else "em" if draft.named("parameter") else "posterior"
    if any(law.family == "Moments" for law in draft.laws) and not draft.estimates:
        return "lmmse" if priors else "blue"
    return "bayes" if draft.losses else "posterior" if priors else "bias" if draft.estimates else "mle"


def _obstacle(goal: str, draft: Draft, chain: bool) -> str:
    priors = draft.lines("prior")
    if goal in ("filter", "smoother") and not chain:
        return f": `{goal}` needs a latent chain"
    if goal in ("filter", "smoother") and priors:
        return ": a filter takes every name as known, so none can have a prior"
    if goal == "em" and not draft.latent and not any(law.parts for law in draft.laws if law.kind == "sample"):
        return ": nothing is hidden; name the hidden variable, as in `latent z`"
    if chain and not priors and goal not in (*HIDDEN, "evidence", "mle"):
        return ": a latent chain allows only `derive filter`, `smoother`, `evidence`, `em` and `mle`"
    if goal == "test" and not draft.null:
        return " without a null hypothesis; state it, as in `test mu = 0`"
    if goal in BAYESIAN and not priors and not draft.latent:
        return " without a prior; add one, as in `theta ~ Beta(2, 2)`"
    return ""


def _check_latent(draft: Draft) -> bool:
    """Returns whether there is a latent chain."""
    chains = []
    for text in draft.latent:
        line = next((line for line in draft.lines("sample") if text in line.texts), None)
        place = draft.where(text)
        if line is None:
            raise ModelError(
                f"`{text}` is latent, so it needs a distribution, as in `{text}[n] ~ Categorical(p)`", place
            )
        if text in draft.values:
            raise ModelError(f"`{text}` is latent, so it cannot have data", place)
        used = names_in(formula for other in draft.lines("sample") if other is not line for formula in other.formulas)
        if text not in used and draft.named("observed"):
            raise ModelError(f"`{text}` is latent, but no other line uses it", place)
        chains += [text] * bool(line.lag)
        if line.lag and not any(text in start.texts for start in draft.lines("start")):
            raise ModelError(f"the latent chain needs a start: add `{text}[0] ~ Normal(m, P)`", place)
    for start in draft.lines("start"):
        text = start.texts[0]
        if text not in chains or start.index != settle(draft.lengths[text].first - 1):
            advice = f"only a latent chain has a start, `{text}[0] ~ …` with `latent {text}`"
            raise ModelError(f"{advice}; an observed chain is conditioned on its first value", start.place)
    if draft.latent and not draft.named("observed"):
        raise ModelError("nothing is observed: add a line such as `y[t] ~ Normal(z[t], r)`", draft.place)
    return bool(chains)


def _check_informative(line: Declaration, draft: Draft) -> None:
    """A sample that nothing depends on, and that depends on nothing, is most often a misspelt prior."""
    text, others = line.texts[0], [other for other in draft.declarations if other is not line]
    used = names_in(formula for other in others for formula in other.formulas)
    parameters = [name for name in used if draft.roles[name] == "parameter" and name not in draft.distributed]
    for family in {"Flat", "Jeffreys", "improper"} & {law.family for law in line.laws}:
        hint = suggestion(text, parameters)
        raise ModelError(f"{family} is only for priors, but `{text}` is observed{hint}", line.place)
    if any(name in (*used, *draft.classify) for name in line.texts):
        return
    if not any(draft.roles[name] in ("parameter", "latent") for name in names_in(line.formulas)):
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
    if text in draft.distributed and text not in draft.values:
        return f": `{text}` carries the sample index, so it is taken as observed; if it is hidden, add `latent {text}`"
    if text in draft.distributed:
        return f": `{text}` has data, so it is observed"
    if text in draft.values or text in draft.known:
        return f": `{text}` is {'given a value' if text in draft.values else 'declared known'}"
    if draft.roles[text] == "covariate":
        return f": `{text}` carries the sample index, so it is a known covariate"
    return (
        f": in `Binomial(n, p)` the first argument, here `{text}`, is known; to estimate it, write the law as a `pmf`"
    )
