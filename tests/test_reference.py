"""The models of `reference/`, from text to JSON.

The expected values come from SciPy's optimisers and quadrature, from exact enumeration, or from a published table:
Anscombe (1973), Bortkiewicz (1898), Rao (1973), and NIST's Statistical Reference Datasets (NumAcc4, Longley).
"""

import json
from pathlib import Path

import numpy
import pytest
import sympy

import symest

FILES = sorted((Path(__file__).parent / "reference").glob("*.json"))
CASES = [case for path in FILES for case in json.loads(path.read_text("utf-8"))]


def with_data(case):
    return case["model"] + "".join(f"\n{name} = {json.dumps(value)}" for name, value in case["data"].items())


def at(expression, values):
    """By SymPy, which has no part in the values that symest reports."""
    lists = {name: items for name, items in values.items() if isinstance(items, list)}
    for total in expression.atoms(sympy.Sum, sympy.Product):
        for entry in total.atoms(sympy.Indexed):
            values = {str(total.limits[0][2]): len(lists[entry.base.name])} | values
    values = {"N": len(next(iter(lists.values()), []))} | values
    names = [name for name in expression.atoms(sympy.Symbol) if name.name in values.keys() - lists.keys()]
    expression = expression.subs({name: sympy.Rational(str(values[name.name])) for name in names})
    while totals := expression.atoms(sympy.Sum, sympy.Product):
        expression = expression.xreplace({total: written_out(total) for total in totals})
    entries = {x: sympy.Rational(str(lists[x.base.name][x.indices[0] - 1])) for x in expression.atoms(sympy.Indexed)}
    return float(expression.xreplace(entries).evalf(30))


def written_out(total):
    *inner, (index, first, last) = total.limits
    body = total.func(total.function, *inner) if inner else total.function
    fold = sympy.Add if isinstance(total, sympy.Sum) else sympy.Mul
    return fold(*(body.subs(index, k) for k in range(first, last + 1)))


@pytest.mark.parametrize("case", [case for case in CASES if "expect" in case], ids=lambda case: case["id"])
def test_results(case):
    derivation = symest.derive(with_data(case))
    general = any("general" in expected for expected in case["expect"].values()) and symest.derive(case["model"])
    assert "absent" not in case or case["absent"] not in derivation.to_markdown()
    for key, expected in case["expect"].items():
        result = derivation[key]
        tolerances = {"rtol": expected.get("tolerance", 1e-5), "atol": expected.get("within", 1e-12)}
        assert result.status in expected.get("status", "closed|numeric").split("|"), key
        if result.status == "undecided":
            continue
        assert "maximum" not in expected or (result.maximum or "") in expected["maximum"].split("|"), key
        assert "latex" not in expected or result.latex == expected["latex"], key
        for field in expected.keys() & {"value", "interval"}:
            found = at(result.sympy, case["data"] | expected["at"]) if "at" in expected else getattr(result, field)
            numpy.testing.assert_allclose(found, expected[field], **tolerances, err_msg=key)
        if "general" in expected:
            assert general[key].status == "closed", key
        if expected.get("general") == "formula":
            numpy.testing.assert_allclose(at(general[key].sympy, case["data"]), expected["value"], **tolerances)


@pytest.mark.parametrize("case", [case for case in CASES if "refuse" in case], ids=lambda case: case["id"])
def test_refusals(case):
    with pytest.raises(symest.SymestError) as refusal:
        symest.derive(with_data(case))
    assert [word for word in case["refuse"] if word not in str(refusal.value)] == []
