"""Corrupts what a rule returns, and sees whether the run stops. For the whole measurement:

    python -m tests.kernel.sabotage [TRIALS FOR EACH MODEL] [NAMES OF GALLERY MODELS]

`SEED` in the environment draws other trials.
The rules are found through `symest.rules.RULES`, so a new one is covered unasked.
"""

import dataclasses
import importlib
import multiprocessing
import os
import pkgutil
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from random import Random

import sympy

import symest
from symest.algebra.matrices.expression import Expression
from symest.formula.context import Context
from symest.formula.tidy import ZERO
from symest.formula.tree import Formula, Name, Relation
from symest.judge import judge
from symest.judge.claims import Comparison
from symest.kernel.facts import Fact
from symest.kernel.summaries import spelt_out
from symest.narrate.page import Page
from symest.rules import RULES

GALLERY = sorted((Path(__file__).parents[2] / "derivations").glob("*.model"))
for module in pkgutil.walk_packages(symest.__path__, "symest."):
    if module.name.split(".")[1] in ("algebra", "numerics", "density", "calculus", "methods"):
        importlib.import_module(module.name)


def corruptions(value, inputs, depth=0):
    """Each way to spoil one part of the value: by a factor, by a sign, or by the loss of a condition."""
    if depth > 4 or isinstance(value, Fact | Context | Name | sympy.Symbol) or depth and type(value) in inputs:
        return
    if isinstance(value, Formula | sympy.Expr | Expression | float):
        if not isinstance(value, Relation) and value not in (0, ZERO, sympy.oo, -sympy.oo):
            yield from (("factor", value * 2), ("sign", -value))
    elif isinstance(value, tuple | list):
        rebuilt = type(value)._make if hasattr(value, "_make") else type(value)
        for k, item in enumerate(value):
            yield from (
                (kind, rebuilt([*value[:k], new, *value[k + 1 :]])) for kind, new in within(item, inputs, depth)
            )
            if isinstance(item, Relation) and not hasattr(value, "_make"):
                yield "condition", rebuilt([*value[:k], *value[k + 1 :]])
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from ((kind, {**value, key: new}) for kind, new in within(item, inputs, depth))
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            item = getattr(value, field.name)
            if field.name == "conditions" and item:
                yield "condition", dataclasses.replace(value, conditions=item[1:])
            else:
                yield from (
                    (k, dataclasses.replace(value, **{field.name: new})) for k, new in within(item, inputs, depth)
                )


def within(item, inputs, depth):
    return corruptions(item, inputs, depth + 1)


def run(model, change):
    """`change(rule, ways)` may give what the rule returns in place of its own answer."""

    def watched(name, honest):
        def applied(*arguments, **keywords):
            value = honest(*arguments, **keywords)
            inputs = {
                type(x) for x in arguments if dataclasses.is_dataclass(x) and not isinstance(x, Formula | Expression)
            }
            ways = list(corruptions(value, inputs))
            return (change(name, ways) or (None, value))[1] if ways else value

        return applied

    for rule in RULES:
        rule.__wrapped__ = watched(f"{rule.__module__.removeprefix('symest.')}.{rule.__qualname__}", rule.__wrapped__)
    formulas, report = {}, Page.report

    def reported(page, fact, data):
        formula, context = fact.claim.result.formula, page.context
        plain = Context(context.variables, assumptions=data.problem.constraints)
        formulas[fact.claim.key] = formula and spelt_out(formula, context), plain
        return report(page, fact, data)

    Page.report = reported
    os.environ.pop("SYMEST_DEBUG", None)
    derivation = symest.derive(model.read_text("utf-8"), timeout=None)
    return derivation.to_dict() | {"page": derivation.to_markdown(), "formulas": formulas}


def honest_run(model):
    calls = []
    return run(model, lambda name, ways: calls.append(name)), calls


def sabotaged_run(model, rule, number, seed):
    seen, kinds = Counter(), []

    def change(name, ways):
        seen[name] += 1
        if (name, seen[name]) == (rule, number):
            kinds.append((way := Random(seed).choice(ways))[0])
            return way
        return None

    return run(model, change), kinds


def apart(function, *arguments):
    """In a process of its own, so that no cache keeps what was corrupted."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(function, arguments)


def are_equal(old, new):
    """Each is a formula in the model's own names, with its context."""
    return old[0] and new[0] and judge(Comparison(old[0], "=", new[0]), old[1]).holds


def outcome(honest, found):
    """`harmless` if nothing changed, `stopped` if all that changed is undecided, and else what got through."""

    def is_same(key):
        """A run that stops may have reached a result by another road, in other letters, and not yet given its value."""
        old, new = honest["results"].get(key, {}), found["results"][key]
        if old == new or not old or found["warnings"] == honest["warnings"]:
            return old == new
        return (
            all(new.get(field) in (None, old.get(field)) for field in ("value", "interval", "maximum"))
            and len(new.get("conditions", ())) >= len(old.get("conditions", ()))
            and (old.get("latex") == new.get("latex") or are_equal(honest["formulas"][key], found["formulas"][key]))
            and ({old["status"], new["status"]} <= {"closed", "numeric"} or old["status"] == new["status"])
        )

    if (found["page"], found["results"]) == (honest["page"], honest["results"]):
        return "harmless", ""
    decided = [key for key, result in found["results"].items() if result["status"] != "undecided"]
    if changed := [key for key in decided if not is_same(key)]:
        return "result", found["results"][changed[0]]
    if found["warnings"] != honest["warnings"] or len(decided) < len(honest["results"]):
        return "stopped", ""
    return "display", next(
        (line for line in found["page"].splitlines() if line not in honest["page"]), "a step is lost"
    )


def trials(model, count):
    """Each rule that the model uses is as likely as any other, however often it is called."""
    honest, calls = apart(honest_run, model)
    random, counts = Random(model.stem + os.environ.get("SEED", "")), Counter(calls)
    rules = random.sample(sorted(counts), len(counts))
    for k in range(count if rules else 0):
        rule = rules[k % len(rules)]
        found, kinds = apart(sabotaged_run, model, rule, number := random.randint(1, counts[rule]), k)
        what, change = outcome(honest, found)
        yield what, f"{model.stem}: {kinds} in call {number} of {rule} (trial {k}): {change}"


if __name__ == "__main__":
    count, *names = sys.argv[1:] or ["10"]
    tally = Counter()
    for model in (model for model in GALLERY if model.stem in names or not names):
        for what, where in trials(model, int(count)):
            tally[what] += 1
            if what in ("result", "display"):
                print(f"changed a {what}: {where}", flush=True)
    print(dict(tally), f"stopped {tally['stopped'] / max(tally.total() - tally['harmless'], 1):.1%}")
