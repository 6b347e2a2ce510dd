"""The other conventions for a model's families, under which an answer may be right."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from ..formula import tree as t
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..notes.wording import spoken
from .key import Key

Change = Callable[[Formula], Formula]


@frozen
class Convention:
    """Under it, `name` stands for `theirs(name)` in the model's terms, and `ours` is the way back."""

    wording: str
    name: Name
    theirs: Change
    ours: Change

    def undone(self, answer: Formula, estimated: Name | None) -> Formula:
        """The answer in the model's convention. `estimated` is the parameter that it is an estimate of."""

        def changed(node: Formula) -> Formula:
            is_meant = node == self.name or isinstance(node, t.Index) and node.base == self.name
            return self.theirs(node) if is_meant else node.map(changed)

        return self.ours(answer) if estimated == self.name else changed(answer)


def conventions(key: Key) -> Iterator[Convention]:
    for law in (*(sample.distribution for sample in key.problem.samples), *key.problem.priors):
        data = next((node for node in law.variates[0].walk() if isinstance(node, Name)), None)
        if data and law.family in ("Geometric", "NegativeBinomial"):
            successes = partial(t.add, law.arguments.get("r", t.number(1)))
            yield Convention(f"{spoken(data)} counts the trials, and not the failures", data, successes, successes)
        for keyword, name in law.arguments.items():
            if not isinstance(name, Name):
                continue
            if law.family in ("Exponential", "Gamma") and keyword in ("rate", "scale"):
                other = "scale" if keyword == "rate" else "rate"
                yield Convention(f"{spoken(name)} is the {other}, and not the {keyword}", name, _inverse, _inverse)
            elif keyword == "variance" and name not in key.roots:
                yield Convention(f"{spoken(name)} is the standard deviation", name, partial(t.call, "sqrt"), _square)


def _inverse(formula: Formula) -> Formula:
    return 1 / formula


def _square(formula: Formula) -> Formula:
    return formula**2
