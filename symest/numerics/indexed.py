"""A formula in floating point for all values of its indices at once, with vectors and matrices.

A value is an array. Its first two axes are rows and columns, and each index that is bound runs along one of the others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np

from ..formula import tree as t
from ..formula.context import Context
from ..formula.evaluate import evaluate
from ..formula.tidy import ONE
from ..formula.tree import Formula, Name
from ..formula.values import Column, Matrix, Unevaluable, Value, Vectors, integer, real
from .floats import FloatEvaluator, Floats

AXES = "abcdefg"
RANK = 2 + len(AXES)
LONG = 30  # values of an index that goes last, where neighbours in memory are
POINTS = "any:point"


def as_floats(value: Value) -> Floats:
    """With an axis for each index of a sequence, then one for a vector or two for a matrix."""
    if isinstance(value, Column):
        return np.asarray(value.floats)
    if isinstance(value, Vectors):
        return np.stack([column.floats for column in value.columns], axis=1)
    if isinstance(value, Matrix):
        return as_floats(value.entries if value.shape[1] == 1 else value.rows)
    return np.array([as_floats(item) for item in value] if isinstance(value, Sequence) else float(real(value)))


class OverIndices(FloatEvaluator):
    """A sum, a function or a defined name is computed once, and again only after a name in it has been `set`.

    A name that is set has those values, even where the context defines it.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context, {}, {})
        self.given: dict[str, Floats] = {}
        self._batched: set[str] = set()
        self._known: dict[tuple[Any, ...], tuple[Floats, object]] = {}
        self._runs: dict[tuple[int, int, int], Floats] = {}
        self._axis: dict[int, int] = {}  # of each run, by its identity

    def set(self, values: Mapping[str, Floats], batched: bool = False) -> None:
        """If `batched`, the arrays have a first axis of points, at all of which `at_points` computes a formula."""
        self.given |= values
        self._batched = self._batched | values.keys() if batched else self._batched - values.keys()
        self._forget(*values)

    def members(self, formula: Formula, indices: Sequence[tuple[Name, Formula, Formula]] = (), rank: int = 0) -> Floats:
        """As `as_floats` has it, for each index from its first value to its last. `rank` is 1 for a vector."""
        with np.errstate(all="ignore"), self._bound(self.at):
            runs = [self._bind(*index, ()) for index in indices]
            value = _full(self.value(formula))
        axes = [self._axis[id(run)] for run in runs]
        value = np.broadcast_to(value, np.broadcast_shapes(value.shape, *(run.shape for run in runs)))
        shape = [value.shape[axis] for axis in (*axes, *range(rank))]
        return np.moveaxis(value, axes, range(len(axes))).reshape(shape)

    def at_points(self, formula: Formula, count: int) -> Floats:
        return self.members(formula, [(Name(POINTS), ONE, t.number(count))])

    def is_constant(self, node: Formula) -> bool:
        return False

    def defined(self, node: Formula) -> Formula:
        return node

    def value(self, node: Formula) -> Floats:
        return self._once(self._value, node)

    def _value(self, node: Formula) -> Floats:
        name = node.base if isinstance(node, t.Index) else node
        if isinstance(name, Name) and name.text in self.at:
            return self.at[name.text]
        if not (isinstance(name, Name) and name.text in self.given) and (meaning := self.context.meaning(node)):
            with self._bound({old: self.value(new) for old, new in meaning[1].items()}):
                return self.value(meaning[0])
        match node:
            case t.Number() | t.Constant():
                return np.asarray(float(real(evaluate(node, self.context))))
            case Name():
                return self._member(node, ())
            case t.Index(base, indices):
                return self._member(base, indices)
            case t.Identity(size) if size:
                return _full(np.eye(integer(evaluate(size, self.context))))
            case t.Array(rows):
                entries = np.broadcast_arrays(*(_full(self.value(entry))[0, 0] for row in rows for entry in row))
                return np.reshape(entries, (len(rows), -1, *entries[0].shape))
            case t.Transpose(body):
                return _full(self.value(body)).swapaxes(0, 1)
            case t.Mul(factors):
                product = reduce(_times, parts := [self.value(factor) for factor in factors])
                if np.isnan(product).any():  # a weight of 0 removes its term, as in 0 log 0
                    return np.where(np.isnan(product) & reduce(np.logical_or, (x == 0 for x in parts)), 0, product)
                return product
            case t.Div(top, t.Add() | t.Fold() | t.Call("Phi") as bottom) if _may_underflow(bottom):
                ratio = np.exp(self.log(top) - self.log(bottom))
                return np.where(np.isnan(ratio), super().value(node), ratio) if np.isnan(ratio).any() else ratio
            case t.Pow(base, exponent):
                below, above = self.value(base), self.value(exponent)
                return _each_matrix(lambda m: _power(m, int(above)), below) if _is_matrix(below) else below**above
            case t.Call("det", (matrix,)):
                return np.exp(self.log(node))
            case t.Call("tr", (matrix,)):
                return np.trace(_full(self.value(matrix)))[None, None]
            case t.Call("norm", (vector,)):
                return np.sqrt((_full(self.value(vector)) ** 2).sum((0, 1), keepdims=True))
        return super().value(node)

    def log(self, node: Formula) -> Floats:
        return self._once(self._log, node)

    def _log(self, node: Formula) -> Floats:
        match node:
            case t.Call("det", (matrix,)):
                return _each_matrix(_log_det, _full(self.value(matrix)))
            case t.Add((one, t.Neg(t.Call("Phi", (x,))))) if one == ONE:
                return self.log(t.call("Phi", -x))
            case t.Call("Phi", (x,)):
                from scipy.special import log_ndtr

                return np.asarray(log_ndtr(self.value(x)))
            case t.Cases(cases):
                return self.cases([(t.call("log", value), when) for value, when in cases])
            case t.Add(terms) if _may_underflow(node) and not any(isinstance(term, t.Neg) for term in terms):
                joined = reduce(np.logaddexp, map(self.log, terms))
                return np.where(np.isnan(joined), np.log(self.value(node)), joined)
            case t.Fold("sum", body, index, low, high, None) if _may_underflow(node):
                with self._bound(self.at):
                    run = self._bind(index, low, high, [node])
                    logs = _full(self.log(body)) + np.zeros(run.shape)
                top = np.nan_to_num(logs.max(self._axis[id(run)], keepdims=True))
                return top + np.log(np.exp(logs - top).sum(self._axis[id(run)], keepdims=True))
            case t.Mul(factors) if any(isinstance(factor, t.Transpose) for factor in factors):
                return np.log(self.value(node))
        return super().log(node)

    def added(self, terms: Sequence[Floats]) -> Floats:
        total = reduce(np.add, sorted(terms, key=np.size))
        if np.isnan(total).any():  # a factor of 0 again
            return np.where(reduce(np.logical_or, map(np.isneginf, terms)), -np.inf, total)
        return total

    def log_of_power(self, base: Formula, power: Floats, even: bool) -> Floats:
        logs = power * (np.log(abs(self.value(base))) if even else self.log(base))
        return np.where(power == 0, 0.0, logs) if np.isnan(logs).any() else logs

    def sum(self, fold: t.Fold, term: Formula) -> Floats:
        """The last product is summed as it is formed, so that an outer product is never stored for each row."""
        term = t.call("indicator", fold.where) * term if fold.where else term
        with self._bound(self.at):
            run = self._bind(fold.variable, fold.low, fold.high, [fold])
            axis = self._axis[id(run)]
            if isinstance(term, t.Mul) and isinstance(term.factors[-1], t.Transpose):
                left, right = (_full(self.value(x)) for x in (t.mul(*term.factors[:-1]), term.factors[-1]))
                if left.shape[1] == right.shape[0] and run.size in (left.shape[axis], right.shape[axis]):
                    kept = AXES.replace(AXES[axis - 2], "")
                    return np.expand_dims(np.einsum(f"ij{AXES},jk{AXES}->ik{kept}", left, right), axis)
            terms = _full(self.value(term))
        return terms.sum(axis, keepdims=True) if terms.shape[axis] == run.size else terms * run.size

    def _member(self, base: Formula, indices: Sequence[Formula]) -> Floats:
        text = base.text if isinstance(base, Name) else ""
        variable = self.context.variables.get(text)
        if not text or text not in self.given and base in self.context.definitions:
            chosen = _full(self.value(base))
            for place in map(self.value, indices):  # a row of a matrix is a vector
                chosen = reduce(np.add, (np.where(place == k, row[:, None], 0) for k, row in enumerate(chosen, 1)))
            return chosen
        table = self.given[text] if text in self.given else as_floats(evaluate(base, self.context))
        firsts = [*(integer(evaluate(x, self.context)) for x in (variable.origin if variable else ())), 1, 1, 1]
        places = [_full(self.value(index))[0, 0].astype(int) - first for index, first in zip(indices, firsts)]
        places = [self.at[POINTS][0, 0].astype(int) - 1, *places] if text in self._batched else places
        if len(places) > table.ndim:
            raise Unevaluable("an index of a number")
        chosen = table[tuple(places)] if places else table[(None,) * len(AXES)]
        chosen = chosen.reshape(*chosen.shape, *[1] * (RANK - chosen.ndim))
        return np.ascontiguousarray(np.moveaxis(chosen, (-2, -1), (0, 1)))

    def _bind(self, index: Name, low: Formula, high: Formula, within: Sequence[Formula]) -> Floats:
        """On an axis that no index of `within` has, or with none given, no index at all."""
        first, last = (integer(evaluate(end, self.context)) for end in (low, high))
        used = {POINTS, *self.context.dependencies(within[0])} if within else self.at
        taken = {axis for text in self.at if text in used for axis in self._axes(self.at[text])}
        order = range(RANK - 1, 1, -1) if last - first >= LONG else range(2, RANK)
        axis = next(axis for axis in order if axis not in taken)
        if (axis, first, last) not in self._runs:
            run = np.arange(first, last + 1.0).reshape([-1 if k == axis else 1 for k in range(RANK)])
            self._runs[axis, first, last], self._axis[id(run)] = run, axis
        self.at = {**self.at, index.text: self._runs[axis, first, last]}
        return self.at[index.text]

    def _axes(self, values: Floats) -> list[int]:
        return [k for k, size in enumerate(values.shape) if size > 1 or k == self._axis.get(id(values))]

    @contextmanager
    def _bound(self, indices: Mapping[str, Floats]) -> Iterator[None]:
        outer, self.at = self.at, {**self.at, **indices}
        try:
            yield
        finally:
            self.at = outer

    def _once(self, compute: Callable[[Formula], Floats], node: Formula) -> Floats:
        """Plain arithmetic is not kept, since each step of it is as large as the data."""
        names = self.context.dependencies(node)
        if isinstance(node, t.Add | t.Neg | t.Mul | t.Div | t.Pow | t.Group | t.Transpose) and names:
            return compute(node)
        bound = {text: self.at[text] for text in sorted(self.at) if text in names or text == POINTS}
        key = (names, node, compute, *((text, id(values)) for text, values in bound.items()))
        if key not in self._known:
            self._known[key] = compute(node), bound  # which is kept, so that its identities stay its own
        return self._known[key][0]

    def _forget(self, *names: str) -> None:
        self._known = {key: found for key, found in self._known.items() if key[0].isdisjoint(names)}


def _full(value: Floats) -> Floats:
    return np.reshape(value, (*np.shape(value), *[1] * (RANK - np.ndim(value))))


def _is_matrix(value: Floats) -> bool:
    return np.ndim(value) > 0 and value.shape[:2] != (1, 1)


def _times(left: Floats, right: Floats) -> Floats:
    if _is_matrix(left) and _is_matrix(right):
        return np.asarray(np.einsum("ij...,jk...->ik...", left, right))
    return left * right


def _each_matrix(function: Callable[[Floats], Floats], matrices: Floats) -> Floats:
    return np.moveaxis(function(np.moveaxis(matrices, (0, 1), (-2, -1))), (-2, -1), (0, 1))


def _log_det(matrices: Floats) -> Floats:
    sign, size = np.linalg.slogdet(matrices)
    return np.where(sign < 0, np.nan, size)[..., None, None]


def _power(matrices: Floats, exponent: int) -> Floats:
    try:
        return np.linalg.matrix_power(matrices, exponent)
    except np.linalg.LinAlgError:
        return np.full_like(matrices, np.nan)


def _may_underflow(node: Formula) -> bool:
    """Whether it holds a density: an exponential, or a power whose exponent varies."""
    return any(
        isinstance(part, t.Call)
        and part.function in ("exp", "Phi")
        or isinstance(part, t.Pow)
        and t.free_names(part.exponent)
        for part in node.walk()
    )
