"""The power curve."""

from __future__ import annotations

from ...formula.tree import Formula
from ...kernel.answers import Answer
from ...kernel.facts import Fact
from ..study import Study


def plot_power(study: Study, answer: Fact[Answer], head: Formula) -> None:
    return
