"""What the methods that go by the shape of a model can read. The rest is undecided, and so never misread."""

from __future__ import annotations

from ..derivation import Sentence, sentence
from ..formula.tree import Call, Cases, Fold, Formula, Index, free_names, number
from ..model.problem import Distribution, Problem, Sample

_UNREAD = ("Multinomial", "Wishart", "InverseWishart", "censored", "entries")


def obstacle(problem: Problem) -> Sentence | None:
    """Why these methods cannot start on the model."""
    laws = [*(sample.distribution for sample in problem.samples), *problem.priors]
    if any(law.family == "Moments" for law in laws):
        return sentence("page.no_density")
    entries = any(_is_entry(node) for tie in problem.constraints for node in tie.walk())
    if entries or any(_is_new(sample, problem) for sample in problem.samples) or any(map(_is_unread, laws)):
        return sentence("page.no_method")
    return None


def _is_entry(node: Formula) -> bool:
    return isinstance(node, Index) and not free_names(node.indices[-1])


def _is_new(sample: Sample, problem: Problem) -> bool:
    law, (span, *inner) = sample.distribution, sample.spans
    if inner or span.last != span.size or span.first != number(1 if sample.start else 1 + sample.lag):
        return True
    if sample.latent:
        return True
    by_class = any(variable.length and variable.role == "parameter" for variable in problem.variables.values())
    sized = law.density is not None and sample.size.text in free_names(law.density)
    return sized or bool(sample.lag) and (law.family == "Categorical" or by_class)


def _is_unread(law: Distribution) -> bool:
    nodes = [node for part in (*law.arguments.values(), *filter(None, [law.density])) for node in part.walk()]
    if law.family in ("Dirichlet", "Categorical") or law.table:
        nodes = [node for part in (*law.arguments.values(), *(p for _, p in law.table)) for node in part.walk()]
    pieces = any(
        isinstance(node, Cases | Fold)
        or isinstance(node, Call)
        and node.function in ("indicator", "max", "min")
        or isinstance(node, Index)
        and len(node.indices) > 1
        for node in nodes
    )
    return pieces or law.family in _UNREAD or any(map(_is_unread, law.parts))
