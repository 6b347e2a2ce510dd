import json

import pytest
import sympy

import symest

COIN = "x ~ Bernoulli(theta); x = [1, 0, 1, 1]"


@pytest.fixture(scope="module")
def coin():
    return symest.derive(COIN)


def test_a_result_has_its_value_its_latex_and_its_expression(coin):
    estimate = coin["mle.theta"]
    assert (estimate.status, estimate.value, estimate.maximum) == ("closed", 0.75, "global")
    assert r"\frac" in estimate.latex
    size = next(symbol for symbol in estimate.sympy.free_symbols if symbol.name == "N")
    x = sympy.IndexedBase("x")
    total = estimate.sympy.subs(size, 2).doit()
    assert str(sympy.expand(total)) == str(x[1] / 2 + x[2] / 2)


def test_an_unknown_key_lists_the_results(coin):
    assert "mle.p" not in coin
    with pytest.raises(KeyError, match="mle.theta"):
        coin["mle.p"]


def test_the_dict_is_the_json(coin, tmp_path):
    coin.save(tmp_path / "coin.json")
    record = json.loads((tmp_path / "coin.json").read_text("utf-8"))
    assert record == coin.to_dict()
    assert list(record) == ["results", "steps", "warnings"]
    assert set(record["results"]["mle.theta"]) >= {"status", "latex", "sympy", "value", "maximum"}
    assert all(list(step) == ["latex", "reason", "check"] for step in record["steps"])


def test_the_language_is_chosen_when_deriving_or_when_writing(coin):
    korean = symest.derive(COIN, lang="ko")
    assert korean.to_markdown() == coin.to_markdown(lang="ko") != coin.to_markdown()
    assert "가능도" not in korean.to_markdown(vocabulary="우도")


def test_the_authors_notation():
    page = symest.derive("x ~ Bernoulli(theta)", size="n", index="i", log="ln").to_markdown()
    assert r"\prod_{i=1}^{n}" in page and r"\ln" in page and r"\log" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lang": "fr"}, "en, ko"),
        ({"language": "ko"}, "lang"),
        ({"log": "lg"}, "log, ln"),
        ({"size": "m"}, "given to derive"),
        ({"parts": "evidence"}, "its parts are source, model"),
        ({"label": "a}b"}, "hyphens"),
        ({"templates": "no such folder"}, "no template folder"),
    ],
)
def test_a_bad_option_says_what_would_do(coin, options, message):
    with pytest.raises(symest.SymestError, match=message):
        coin.to_markdown(**options)


def test_an_unknown_ending_writes_nothing(coin, tmp_path):
    with pytest.raises(symest.ExportError, match=r"\.tex"):
        coin.save(tmp_path / "coin.odt")
    assert list(tmp_path.iterdir()) == []
