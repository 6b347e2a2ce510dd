"""A rule proposes a piece of mathematics for input of a certain form. It is not trusted: the kernel checks it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

RULES: list[Any] = []  # every rule that has been imported; the sabotage test corrupts each in turn


class NoMatch(Exception):
    """The input does not have the form that a rule needs. The argument, if any, is the sentence that says why."""


def rule(function: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def applied(*arguments: P.args, **keywords: P.kwargs) -> R:
        return applied.__wrapped__(*arguments, **keywords)

    RULES.append(applied)
    return applied


def first_match(rules: Iterable[Callable[P, R]], *arguments: P.args, **keywords: P.kwargs) -> R:
    """What the first rule that applies proposes. If none does, raises the first `NoMatch` that gave a reason."""
    refusals = []
    for each in rules:
        try:
            return each(*arguments, **keywords)
        except NoMatch as refusal:
            refusals.append(refusal)
    raise next((refusal for refusal in refusals if refusal.args), NoMatch())
