"""A page's responsibilities and EM updates, beside ours. Both are taken for the first component."""

from __future__ import annotations

import re
from dataclasses import replace

from ..formula import tree as t
from ..formula.context import Context
from ..formula.tidy import ONE
from ..formula.tree import Formula, Name
from ..kernel.summaries import spelt_out
from .key import Key, written_out
from .letters import Translation, translated
from .quantities import Quantity

# λ_k, with or without the mark of a new value.
MEMBER = re.compile(r"(?P<accent>hat:|star:)?(?P<letter>[A-Za-z]+)_(?P<index>[a-z])(?P<new>,\^new)?")


def em_step(key: Key, head: Formula, right: Formula, context: Context) -> tuple[Quantity, Translation] | None:
    """The quantity that the head names, and the right side in the model's names."""
    latent, member = key.problem.named("latent"), MEMBER.fullmatch(head.text) if isinstance(head, Name) else None
    is_update = bool(member and (member["accent"] or member["new"]) and _has_members(key, member["letter"]))
    if (
        len(latent) != 1
        or not (is_update or _is_responsibility(head, key))
        or not (ours := key.transcript("em", False))
    ):
        return None
    shares = [x for x in ours.context.definitions if isinstance(x, t.Index) and len(x.indices) == 2]
    if len(shares) != 1:
        return None
    (n, k), current = shares[0].indices, {name.accented("prime"): name for name in key.problem.parameters}

    def own(formula: Formula) -> Formula:
        return key.rooted(t.substitute(spelt_out(formula, ours.context, (k,)), {**current, k: ONE}))  # type: ignore[arg-type]

    def in_members(node: Formula) -> Formula:
        """The label stands in for their responsibility. Outside it, a parameter in an update has its new value."""
        if _is_responsibility(node, key):
            return latent[0][node.children()[1]]
        found = MEMBER.fullmatch(node.text) if isinstance(node, Name) else None
        if not found or not _has_members(key, found["letter"]):
            return node.map(in_members)
        return Name(found["letter"])[ONE]

    kept = {
        x: body for x, body in context.definitions.items() if not _is_responsibility(x, key) and not _is_member(x, key)
    }
    marked = in_members(written_out(right, replace(context.free(*key.problem.variables), definitions=kept)))
    if not (theirs := translated(marked, key, {})) or is_update != (latent[0].text in t.free_names(theirs.formula)):
        return None
    if not is_update or not member:
        return Quantity("responsibility", t.substitute(own(shares[0]), {n: ONE})), theirs
    updates = {
        x: found.formula
        for x in key.problem.parameters
        if (found := ours.results.get(f"em.{x.text}")) and found.status == "closed"
    }
    labels = (x for x in theirs.formula.walk() if isinstance(x, t.Index) and x.base == latent[0])
    meanings = {x: t.substitute(own(shares[0]), {n: x.indices[0]}) for x in labels}
    meanings |= {name[ONE]: own(formula) for name, formula in updates.items() if formula}
    if not (wanted := meanings.get(Name(member["letter"])[ONE])):
        return None
    return Quantity("EM update", wanted), replace(theirs, formula=t.substitute(theirs.formula, meanings))


def _has_members(key: Key, letter: str) -> bool:
    variable = key.problem.variables.get(letter)
    return bool(variable and variable.role == "parameter" and (variable.length or variable.structure == "simplex"))


def _is_member(node: Formula, key: Key) -> bool:
    return isinstance(node, Name) and bool(
        (found := MEMBER.fullmatch(node.text)) and _has_members(key, found["letter"])
    )


def _is_responsibility(node: Formula, key: Key) -> bool:
    """r_ik or γ_ik, which the reader takes for member i of r_k."""
    found = isinstance(node, t.Index) and isinstance(node.base, Name) and MEMBER.fullmatch(node.base.text)
    return bool(found and found["letter"] in ("r", "gamma") and found["letter"] not in key.problem.variables)
