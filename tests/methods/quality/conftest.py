import pytest
import sympy

import symest


class Found(dict):
    """A result's JSON fields, and its SymPy form."""

    def __init__(self, fields, expression):
        super().__init__(fields)
        self.expression = expression

    def at(self, **point):
        numbers = {name: sympy.Rational(str(x)) for name, x in point.items() if not isinstance(x, list)}
        symbols = {s: numbers[s.name] for s in self.expression.atoms(sympy.Symbol) if s.name in numbers}
        expression = self.expression.subs(symbols).replace(_is_finite_sum, lambda total: total.doit())
        entries = {x: point[x.base.name][x.indices[0] - 1] for x in expression.atoms(sympy.Indexed)}
        value = sympy.N(expression.xreplace(entries))
        return [list(map(float, row)) for row in value.tolist()] if value.is_Matrix else float(value)


def _is_finite_sum(node):
    return isinstance(node, sympy.Sum) and not node.has(sympy.oo)


@pytest.fixture
def derived():
    def results(model):
        derivation = symest.derive(model)
        return {key: Found(fields, derivation[key].sympy) for key, fields in derivation.to_dict()["results"].items()}

    return results
