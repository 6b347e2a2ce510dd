"""Models built from SymPy objects. A `Model` writes itself in the model language, so both have the same abilities."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import sympy

from ..errors import ModelError
from .families import FAMILIES
from .printer import written
from .statements import FUNCTIONALS


class Law:
    """The right of a `~`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self.arguments, self.keywords = arguments, keywords

    def _parts(self, variates: tuple[Any, ...]) -> list[str]:
        return [*map(written, self.arguments), *(f"{word}={written(value)}" for word, value in self.keywords.items())]

    def declared(self, variates: tuple[Any, ...]) -> str:
        name = type(self).__name__
        return f"{name if name in FAMILIES else name.lower()}({', '.join(self._parts(variates))})"

    def __repr__(self) -> str:
        parts = [*map(str, self.arguments), *(f"{word}={value}" for word, value in self.keywords.items())]
        return f"{type(self).__name__}({', '.join(parts)})"


class Density(Law):
    """`Density(formula, *support)`. The support is one SymPy set for each variate, or inequalities.

    With none, it is what the variate's symbol assumes of its sign, and otherwise the real line.
    """

    def __init__(self, formula: Any, *support: Any) -> None:
        super().__init__(formula, *support)

    def _parts(self, variates: tuple[Any, ...]) -> list[str]:
        formula, *support = self.arguments
        if isinstance(formula, sympy.Piecewise) and len(formula.args) == 2 and formula.args[1] == (0, True):
            formula, support = formula.args[0].expr, [*support, formula.args[0].cond]
        support = [part for given in support for part in _as_sets(given)]
        sets = [part for part in support if isinstance(part, sympy.Set)]
        if len(sets) not in (0, len(variates)):
            raise ModelError("give one set for each variate, or write the support as inequalities")
        conditions = [*map(_membership, variates, sets), *(written(part) for part in support if part not in sets)]
        return [written(formula), *filter(None, conditions if support else map(_assumed_sign, variates))]


class Pmf(Density):
    """`Pmf(formula, *support)`: as `Density`, on the integers."""


class Cdf(Density):
    """`Cdf(formula, *support)`: as `Density`, by the distribution function."""


class Improper(Density):
    """`Improper(formula, *support)`: as `Density`, for a prior of any total."""


class Truncated(Law):
    """`Truncated(law, *conditions)`."""

    def _parts(self, variates: tuple[Any, ...]) -> list[str]:
        law, *conditions = self.arguments
        keywords = (f"{word}={written(value)}" for word, value in self.keywords.items())
        return [_declared(law, variates), *map(written, conditions), *keywords]


class Censored(Truncated):
    """`Censored(law, event=d)`, or `Censored(law, low=a, high=b)`."""


class Mixture(Law):
    """`Mixture((weight, law), (weight, law), …)`."""

    def declared(self, variates: tuple[Any, ...]) -> str:
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in self.arguments):
            raise ModelError("a Mixture takes pairs, as in `Mixture((0.3, Beta(2, 8)), (0.7, Beta(8, 2)))`")
        return " + ".join(f"({written(weight)})*{_declared(law, variates)}" for weight, law in self.arguments)


def _declared(law: Any, variates: tuple[Any, ...]) -> str:
    if not isinstance(law, Law):
        raise ModelError(f"{repr(law)[:60]} is no distribution, such as `symest.Normal(mu, v)`")
    return law.declared(variates)


class Discrete(Law):
    """`Discrete({value: probability, …})`."""

    def __init__(self, table: Mapping[Any, Any]) -> None:
        super().__init__(dict(table))

    def _parts(self, variates: tuple[Any, ...]) -> list[str]:
        return [f"{written(value)}: {written(probability)}" for value, probability in self.arguments[0].items()]


def _family(name: str) -> type[Law]:
    forms = " or ".join(f"`{name}({', '.join(form)})`" for form in FAMILIES[name].forms)
    return type(name, (Law,), {"__doc__": f"{forms}.", "__module__": __name__})


Bernoulli, Binomial, Poisson, Geometric = map(_family, ("Bernoulli", "Binomial", "Poisson", "Geometric"))
NegativeBinomial, DiscreteUniform, Uniform = map(_family, ("NegativeBinomial", "DiscreteUniform", "Uniform"))
Normal, LogNormal, Exponential, Gamma = map(_family, ("Normal", "LogNormal", "Exponential", "Gamma"))
InverseGamma, Weibull, Beta, ChiSquared = map(_family, ("InverseGamma", "Weibull", "Beta", "ChiSquared"))
Rayleigh, Laplace, Cauchy, Logistic = map(_family, ("Rayleigh", "Laplace", "Cauchy", "Logistic"))
StudentT, Pareto, InverseGaussian = map(_family, ("StudentT", "Pareto", "InverseGaussian"))
MultivariateNormal, Categorical, Dirichlet = map(_family, ("MultivariateNormal", "Categorical", "Dirichlet"))
Multinomial, Wishart, InverseWishart, Moments = map(_family, ("Multinomial", "Wishart", "InverseWishart", "Moments"))
Point, Flat, Jeffreys = map(_family, ("Point", "Flat", "Jeffreys"))

# SymPy takes x[i] for a number and would reorder it, so products of indexed vectors are written with these.
dot = sympy.Function("dot")
matmul = sympy.Function("matmul")


class Model:
    """A model from SymPy symbols and expressions. `str(model)` is the same model in the model language.

    `statements` maps a symbol, `x[i]`, `sigma**2` or a tuple of variates to a distribution, a definition or a value,
    and a `Sum` over the sample to its value. `where` lists inequalities, to which a symbol's own assumption of its sign
    is added. `sizes` maps an index to its sample size or to `(first, last)`, `shapes` a symbol to `(d,)` or `(d, k)`,
    `classify` a symbol to the new observation, `estimates` an estimator to its target, and `start` a symbol to its
    first value. `test` is the null hypothesis, and `loss` is `Lambda((theta, d), formula)`.
    """

    def __init__(
        self,
        statements: Mapping[Any, Any],
        *,
        known: Any = (),
        where: Any = (),
        latent: Any = (),
        sizes: Mapping[Any, Any] | None = None,
        shapes: Mapping[Any, Any] | None = None,
        classify: Mapping[Any, Any] | None = None,
        derive: str | Iterable[str] = (),
        estimates: Mapping[Any, Any] | None = None,
        test: Any = (),
        level: Any = None,
        start: Mapping[Any, Any] | None = None,
        loss: sympy.Lambda | None = None,
    ) -> None:
        if not isinstance(statements, Mapping):
            raise ModelError("a Model takes a mapping, as in `Model({x: Bernoulli(theta)})`")
        lines = _declared_shapes(statements, shapes or {})
        lines += [_statement(head, right, sizes or {}) for head, right in statements.items()]
        lines += [*_assumed_ranges(statements, sizes or {}), *map(written, _several(where))]
        derive = derive.replace(",", " ").split() if isinstance(derive, str) else list(derive)
        for keyword, items in (("known", known), ("latent", latent), ("derive", derive), ("test", test)):
            lines += [f"{keyword} {', '.join(map(written, several))}"] if (several := _several(items)) else []
        lines += [f"{written(name)} estimates {written(target)}" for name, target in (estimates or {}).items()]
        lines += [f"start {written(name)} = {written(value)}" for name, value in (start or {}).items()]
        lines += [] if level is None else [f"level {written(level)}"]
        if loss is not None:
            if not isinstance(loss, sympy.Lambda):
                raise ModelError("give the loss as `sympy.Lambda((theta, d), abs(d - theta))`")
            lines.append(f"loss({', '.join(map(written, loss.variables))}) = {written(loss.expr)}")
        new = [f"{written(name)} = {written(value)}" for name, value in (classify or {}).items()]
        self._text = "\n".join(lines + [f"classify {', '.join(new)}"] * bool(new))

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Model {'; '.join(self._text.splitlines())}>"


def _several(items: Any) -> list[Any]:
    if isinstance(items, set | frozenset):
        return sorted(items, key=str)
    return list(items) if isinstance(items, list | tuple) else [items]


def _statement(head: Any, right: Any, sizes: Mapping[Any, Any]) -> str:
    heads = tuple(_several(head))
    if isinstance(head, sympy.Sum):
        if len(head.limits) > 1 or head.limits[0][1] != 1:
            raise ModelError(f"{head} must run over the whole sample, from 1")
        return f"sum({written(head.function)}) = {written(right)}"
    left = ", ".join(map(written, heads))
    if isinstance(right, type) and issubclass(right, Law) and not issubclass(right, Density | Discrete):
        right = right()
    text = f"{left} ~ {right.declared(heads)}" if isinstance(right, Law) else f"{left} = {written(right)}"
    indices = heads[0].indices if heads and isinstance(heads[0], sympy.Indexed) else ()
    ends = {index: [1, *_several(sizes[index])][-2:] for index in indices if index in sizes}
    loops = [f"{written(index)} in {written(first)}..{written(last)}" for index, (first, last) in ends.items()]
    return f"{text} for {', '.join(loops)}" if loops else text


def _as_sets(support: Any) -> list[Any]:
    """A tuple is an open interval, a list a closed one, and a product has a set for each variate."""
    if isinstance(support, tuple | list) and len(support) == 2 and _are_numbers(support):
        return [sympy.Interval(*support, *[isinstance(support, tuple)] * 2)]
    if isinstance(support, set) and _are_numbers(support):
        return [sympy.FiniteSet(*support)]
    return list(support.args) if isinstance(support, sympy.ProductSet) else [support]


def _are_numbers(items: Iterable[Any]) -> bool:
    return all(isinstance(item, numbers.Real | sympy.Expr) for item in items)


def _assumed_sign(symbol: Any) -> str:
    signs = {">": "is_positive", ">=": "is_nonnegative", "<": "is_negative", "<=": "is_nonpositive"}
    return next((f"{written(symbol)} {sign} 0" for sign, fact in signs.items() if getattr(symbol, fact, False)), "")


def _membership(variate: Any, support: Any) -> str:
    name = written(variate)
    if isinstance(support, sympy.FiniteSet):
        return f"{name} in {{{', '.join(map(written, support.args))}}}"
    if isinstance(support, sympy.Interval):
        left, right = ("<" if is_open else "<=" for is_open in (support.left_open, support.right_open))
        return f"{written(support.start)} {left} {name} {right} {written(support.end)}"
    if isinstance(support, sympy.Range) and support.step == 1:
        return f"{written(support.start)} <= {name} <= {written(support.stop - 1)}"
    named = {sympy.Naturals0: f"{name} >= 0", sympy.Naturals: f"{name} >= 1", sympy.Integers: ""}
    if support not in named:
        raise ModelError(f"cannot use {support} as a support; give an Interval, a Range, a FiniteSet or inequalities")
    return named[support]


def _atoms(statements: Mapping[Any, Any], *kinds: Any) -> list[Any]:
    parts = [*(part for head in statements for part in _several(head)), *statements.values()]
    for part in parts:  # which grows, since a law may hold others
        if isinstance(part, Law):
            parts += [item for argument in (*part.arguments, *part.keywords.values()) for item in _several(argument)]
    parts += [item for part in parts if isinstance(part, dict) for row in part.items() for item in row]
    return sorted({atom for part in parts if hasattr(part, "atoms") for atom in part.atoms(*kinds)}, key=str)


def _declared_shapes(statements: Mapping[Any, Any], shapes: Mapping[Any, Any]) -> list[str]:
    matrices = {matrix: matrix.shape[: 2 - (matrix.cols == 1)] for matrix in _atoms(statements, sympy.MatrixSymbol)}
    lines = []
    for name, shape in {**matrices, **shapes}.items():
        sizes = _several(shape)
        lines.append(f"{written(name)}: {'vector' if len(sizes) == 1 else 'matrix'}({', '.join(map(written, sizes))})")
    functions = {str(call.func) for call in _atoms(statements, sympy.core.function.AppliedUndef)}
    return lines + [
        f"{name}: function" for name in sorted(functions - {"dot", "matmul", "sigmoid", "mean", *FUNCTIONALS})
    ]


def _assumed_ranges(statements: Mapping[Any, Any], sizes: Mapping[Any, Any]) -> list[str]:
    heads = {str(getattr(part, "base", part)) for head in statements for part in _several(head)}
    ends = [end for size in sizes.values() for end in _several(size)]
    counters = {
        *(name for end in ends for name in getattr(end, "free_symbols", ())),
        *(index for item in _atoms(statements, sympy.Indexed) for index in item.indices),
    }
    counters |= {size for item in _atoms(statements, sympy.MatrixSymbol, sympy.Identity) for size in item.shape}
    lines: list[str] = []
    for symbol in _atoms(statements, sympy.Symbol):
        if symbol.name not in (*heads, "N") and symbol not in counters:
            lines += filter(None, [_assumed_sign(symbol)])
            lines += [f"{written(symbol)}: integer"] * bool(symbol.is_integer)
    return lines
