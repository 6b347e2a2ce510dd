"""Data files as people save them give the clean file's numbers, or a message that names the row and the column."""

import re
import zipfile
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sympy

from symest import FileError, LimitError, ModelError, SymestError, derive, files
from symest.cli import main
from symest.formula import columns
from symest.formula.values import flattened
from symest.model import read_model, read_table, tables

LINE = "y[i] ~ Normal(a + b*x[i], v)"
ONE = "x ~ Normal(mu, v)"
COIN = "x ~ Bernoulli(p)"
VECTOR = "x ~ MVN(mu, Sigma)"
CLEAN = "x,y\n1.5,3\n-2,0.25\n1200.5,7\n"
X, Y = [1.5, -2, 1200.5], [3, 0.25, 7]


def numbers(model, data):
    problem = read_model(model, data)
    names = problem.named("observed", "covariate")
    return {name.text: [float(entry) for entry in flattened(problem.values[name.text])] for name in names}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(*sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for rows in sheets:
            sheet = book.create_sheet()
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "  x      y\n  1.5    3\n -2      0.25\n1200.5   7\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'x,y\n"1,5",3\n-2,"0,25"\n"1200,5",7\n',
    "grouped": 'x,y\n1.5,3\n-2,0.25\n"1,200.5",7\n',
    "grouped by points": "x;y\n1,5;3\n-2;0,25\n1.200,5;7\n",
    "grouped by spaces": "x;y\n1,5;3\n-2;0,25\n1\u202f200,5;7\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "CP949": "측정 결과\n이름,x,y\n가,1.5,3\n나,-2,0.25\n다,1200.5,7\n".encode("cp949"),
    "Windows-1252": "Größe,x,y\nä,1.5,3\nö,-2,0.25\nü,1200.5,7\n".encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "capitals": CLEAN.upper(),
    "units": CLEAN.replace("x,y", "x (cm),Y [kg]"),
    "blank rows": "\n\nx,y\n\n1.5,3\n,\n-2,0.25\n  \n1200.5,7\n\n",
    "title": "Heights, 2020 to 2024\n\n" + CLEAN,
    "a name as the title": "y\n" + CLEAN,
    "notes above": "x,height\nyear,2024\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "row names": '"","x","y"\n"1",1.5,3\n"2",-2,0.25\n"3",1200.5,7\n',
    "write.table": '"x" "y"\n"1" 1.5 3\n"2" -2 0.25\n"3" 1200.5 7\n',
    "write.table with commas": '"x","y"\n"a",1.5,3\n"b",-2,0.25\n"c",1200.5,7\n',
    "printed by R": "       x    y\n1    1.5 3.00\n2   -2.0 0.25\n3 1200.5 7.00\n",
    "labels like summaries": "name,rating,x,y\nAnn,Average,1.5,3\nSD,Good,-2,0.25\nMax,Average,1200.5,7\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "a name among the labels": "x,y,axis\n1.5,3,x\n-2,0.25,y\n1200.5,7,x\n",
    "a note on two lines": 'x,y,note\n1.5,3,"one\ntwo"\n-2,0.25,\n1200.5,7\n',
    "typographic minus": CLEAN.replace("-", "−"),
    "scientific": "x,y\n15e-1,3E0\n-2.,+.25\n1.2005E+03,7\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_as_people_save_them(content, saved):
    assert numbers(LINE, saved(content)) == {"x": X, "y": Y}


@pytest.mark.parametrize(
    "content", ["1.5\n-2\n1200.5", "x\n1,5\n-2\n1200,5\n", "\n1.5\n\n-2\n1200.5\n", "Values of x\nX\n1.5\n-2\n1200.5\n"]
)
def test_one_column(content, saved):
    assert numbers(ONE, saved(content)) == {"x": X}


def test_each_column_shows_its_own_decimal_mark(saved, workbook):
    rows = [["x", "note"], [1.125, "1,2"], [2.375, None], [4, None]]
    for path in (workbook(rows), saved('x,note\n1.125,"1,2"\n2.375,\n4,\n')):
        assert numbers(ONE, path) == {"x": [1.125, 2.375, 4]}
    assert numbers(LINE, workbook([["x", "y"], [1.125, "1,5"], [2.375, "2,25"]]))["x"] == [1.125, 2.375]
    assert numbers(LINE, saved("x;y\n1,5;2.5\n")) == {"x": [1.5], "y": [2.5]}
    assert numbers(ONE, saved("x;z\n1.234;1\n2,5;1\n")) == {"x": [1234, 2.5]}
    assert numbers(LINE, saved("x;y\n1,234;0,5\n2,000;2\n"))["x"] == [1.234, 2]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,200", 1200, 1.2), ("1.200", 1.2, 1200)])
@pytest.mark.parametrize("other", ["1.5", "1,5", "1"])
def test_a_number_with_two_readings_needs_the_user_s_word(cell, point, comma, other, saved):
    path = saved(f"w;x\n{other};950\n2;{cell}\n")
    with pytest.raises(ModelError, match="row 3, column `x`.* could be a thousands separator or a decimal mark"):
        read_model(ONE, path)
    assert numbers(ONE, read_table(path, decimal="point")) == {"x": [950, point]}
    assert numbers(ONE, read_table(path, decimal="comma")) == {"x": [950, comma]}


def test_decimals_are_exact(saved):
    assert list(read_model(ONE, saved("x\n0.1\n1e-30\n")).values["x"]) == [Fraction(1, 10), Fraction(1, 10**30)]


@pytest.mark.parametrize(
    ("model", "content", "message"),
    [
        (LINE, "x,y\n1,2\n3,\n", "row 3, column `y`: the cell is empty"),
        (LINE, "x,y\n1,2\n3\n", "row 3, column `y`: the cell is empty"),
        (LINE, "Title\n\nx,y\n1,2\n\nn/a,4\n", "row 6, column `x`: `n/a` is not a number"),
        (LINE, "x,y\n1,2\nnan,4\n", "row 3, column `x`: `nan` is not a number"),
        (LINE, "x,y\n1,2\n10²,4\n", "row 3, column `x`: `10²` is not a number"),
        (LINE, "x,y\n1,2\n1_000,4\n", "row 3, column `x`: `1_000` is not a number"),
        (LINE, "x,y\n1,2\nx,y\n3,4\n", "row 3, column `x`: `x` is not a number"),
        (LINE, 'x,y,note\n1,2,"open\n3,4,b\n5,6,c\n', "row 2 cannot be split into cells"),
        (
            LINE,
            "x,y\n1,5,2,5\n",
            "row 2 has more cells than the header; a comma in it could be a separator or a decimal",
        ),
        (LINE, "x;y\n1,5;1\n2.5;1\n", "`2.5` does not have the decimal mark `,` of its column"),
        (ONE, "x\n1 172\n2 165\n3 180\n", "`1 172` could start with the number of its row"),
        (ONE, "  x\n4 172.5\n9 165.5\n", "could start with the number of its row"),
        (ONE, '"X","height"\n1,172\n2,165\n', "`X` could be the row numbers that R writes"),
        (LINE, '"X","y"\n2,172\n5,165\n', "`X` could be the row numbers that R writes"),
        (LINE, "x;y\n5;2;7\n6;3;8\n", "row 2 has more cells than the header"),
        (ONE, "X (cm),X (in)\n1,2\n", "two columns are called `x`"),
        (ONE, ",0\n0,17.2\n1,16.5\n", "could be data, or the numbers of the columns"),
        (VECTOR, "0,1,2\n1.5,2,3\n", "could be data, or the numbers of the columns"),
        (VECTOR, "x1,x2,x4\n1,2,3\n", "not numbered in turn; list them, as in `--column x=x1,x2,x4`"),
        (VECTOR, "x2,x3\n1,2\n", "not numbered in turn"),
        (ONE, "name,x\na,1\nb,2\nc,6\nMean,3\nSD,2.65\n", "row 5 is a total or another summary"),
        (ONE, "name,x\na,1\nb,2\nc,6\nSD,2.65\n", "row 5 is a total"),
        (ONE, "name,x\na,1\nb,2\nc,6\nMin,1\nMax,6\n", "row 5 is a total"),
        (ONE, "name,x\na,1\nb,2\nTotal (kg),3\n", "row 4 is a total"),
        (ONE, "name,x\na,1\nb,2\nTotal weight,3\n", "row 4 is a total"),
        (ONE, "name,x\na,1.5\nb,2\n,3.5\n", "row 4 is a total"),
        (ONE, "x\nred\nblue\n", "`red` is not a number"),
        (COIN, "x\nyes\nNA\nno\n", "row 3, column `x`: the label is missing"),
        (COIN, "x\nyes\nno\nmaybe\n", "the model has 2 labels, but the column has `maybe`, `no` and `yes`"),
        (COIN, "x\nyes\n1\n", "`yes` is not a number"),
        (LINE, "x,z\n1,2\n", "there is no column `y` among `x` and `z`; choose one, as in `--column y=z`"),
        (LINE, "y,z\n1,2\n", "`y` has data, but `x` has none"),
        (LINE, "x,y,x\n1,2,3\n", "two columns are called `x`"),
        (LINE, "name,x,y\na,1,2\nTotal,1,2\n", "row 3 is a total"),
        (LINE, "x,y\n", "no rows below the header"),
        (LINE, "1.5,2\n3,4\n", "the table has no header"),
        (ONE, 'x\n1\n""\n3\n', "row 3, column `x`: the cell is empty"),
        (ONE, "1,5\n2,25\n", "the comma could be a separator or a decimal mark"),
        (ONE, 'x\n"1,500"\n"2,250"\n', "the comma in `1,500` could be a thousands separator or a decimal mark"),
        (ONE, "x value,other\n1,3\n2,4\n", "there is no column `x` among `x value` and `other`"),
        (ONE, "1.5a\n2\n3\n", "there is no column `x` among `1.5a`"),
        (ONE, "1\n2\nthree\n", "row 3, column `1`: `three` is not a number"),
        (ONE, "", "the file has no data"),
        (ONE, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe\x81", "this is not text"),
        (ONE, b"PK\3\4 broken", "not a readable .xlsx"),
        (ONE, b"\xd0\xcf\x11\xe0 old", "old or encrypted Excel"),
        (ONE + "; x = [1, 2]", "x\n1\n", "`x` has a value in the model and in the data"),
    ],
)
def test_refusals(model, content, message, saved):
    with pytest.raises(SymestError) as caught:
        read_model(model, saved(content))
    assert message in str(caught.value)


def test_chosen_columns(saved):
    path = saved("키,Body weight,age\n1.5,3,30\n-2,0.25,40\n1200.5,7,50\n")
    assert numbers(LINE, read_table(path, {"x": ["키"], "y": "body weight"})) == {"x": X, "y": Y}
    assert numbers("x ~ MVN(mu, Sigma)", read_table(path, {"x": ["age", "키"]})) == {"x": [30, 1.5, 40, -2, 50, 1200.5]}
    assert numbers(ONE, read_table(saved("1.5,3\n2,1\n3,2\n"), {"x": ["2"]})) == {"x": [3, 1, 2]}
    assert numbers(ONE, read_table(saved("1.5,1\n2,1\n3,2\n"), {"x": ["1"]})) == {"x": [1.5, 2, 3]}
    assert numbers(ONE, read_table(saved("2023,2024\n1,2\n3,4\n"), {"x": ["2024"]})) == {"x": [2, 4]}
    with pytest.raises(ModelError, match="no column `agee`.*--column x=age"):
        read_model(ONE, read_table(saved("name,age\na,1\n"), {"x": ["agee"]}))
    with pytest.raises(ModelError, match="does not use `z`"):
        read_model(ONE, read_table(path, {"z": ["age"]}))


@pytest.mark.parametrize("header", ["x1,x2\n", "X_1,X_2\n", "x0,x1\n", ""])
def test_a_vector_takes_numbered_columns(header, saved):
    assert numbers("x ~ MVN(mu, Sigma)", saved(header + "1.5,2\n3,4\n")) == {"x": [1.5, 2, 3, 4]}


def test_names_that_differ_in_case_keep_their_own_columns(saved):
    assert numbers("X[i] ~ Normal(a*x[i], 1)", saved("x,X\n1,2\n")) == {"x": [1], "X": [2]}


def test_two_samples_may_differ_in_length(saved):
    path = saved("x,y\n1,2\n3,4\n5,\n")
    model = "x[i] ~ Normal(a, v) for i in 1..m; y[j] ~ Normal(b, v) for j in 1..n"
    assert numbers(model, path) == {"x": [1, 3, 5], "y": [2, 4]}


@pytest.mark.parametrize(
    "model",
    [
        "y[i] = a + b*x[i] + eps[i]; eps ~ Normal(0, v)",
        "y = a + b*x + eps; eps ~ Normal(0, v)",
        "y ~ Normal(m, 1); m = a + b*x; a ~ Normal(0, 1); b ~ Normal(0, 1)",
        "x, y ~ density(exp(-(x - a)^2 - (y - a)^2)/pi)",
    ],
)
def test_the_observed_names_are_found(model, saved):
    assert numbers(model, saved(CLEAN)) == {"x": X, "y": Y}


def test_workbooks(workbook):
    rows = [["A title"], [], [None, "X", "y"], [None, 1.5, 3], [], [None, -2, "0.25"], [None, 1200.5, 7]]
    assert numbers(LINE, workbook([["Read me"]], rows, [["x", "y", "z"], [0, 0, 0]])) == {"x": X, "y": Y}
    with pytest.raises(ModelError, match="row 3, column `y`: the cell is empty"):
        read_model(LINE, workbook([["x", "y"], [1, 2], [3, None], [4, 5]]))
    with pytest.raises(ModelError, match=r"row 3, column `x`: `=A2\+1` has no saved value"):
        read_model(ONE, workbook([["x"], [1], ["=A2+1"], [3]]))


def with_saved_values(path, value, recalculate=False):
    """As a program that saves `value`, which is XML, beside each formula would write the workbook."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            kind = ' t="str"' * (value == "<v/>")
            text = re.sub(r">(<f>.*?</f>)<v\s*(?:/>|></v>)", rf"{kind}>\1{value}", text)
            archive.writestr(name, text if recalculate else text.replace('fullCalcOnLoad="1"', ""))
    return path


def test_formulas_in_workbooks(workbook):
    doubled = [["x", "z"], [1, 1], ["=B3*2", 4]]
    assert numbers(ONE, with_saved_values(workbook(doubled), "<v>8</v>")) == {"x": [1, 8]}
    assert numbers(ONE, with_saved_values(workbook(doubled), "<v>0</v>")) == {"x": [1, 0]}
    with pytest.raises(ModelError, match=r"`=B3\*2` has no saved value"):
        read_model(ONE, with_saved_values(workbook(doubled), "<v>0</v>", recalculate=True))
    for total in ("=SUM(A2:A4)", "=AVERAGE($A$2:$A$4)", "=A2+A3+A4", "=SUBTOTAL(109,Table1[x])"):
        with pytest.raises(ModelError, match="row 5, column `x`: .* sums up its own column"):
            read_model(ONE, with_saved_values(workbook([["x"], [1], [2], [4], [total]]), "<v>7</v>"))
    noted = [["x", "note"], [1, '=IF(A2>5,"high","")'], [2]]
    assert numbers(ONE, workbook(noted)) == {"x": [1, 2]}
    assert numbers(ONE, with_saved_values(workbook(noted), "<v/>")) == {"x": [1, 2]}


def test_only_its_exact_name_makes_a_parameter_data(saved):
    for model, content, name in [(LINE, "x,y,B\n1,2,3\n2,5,4\n", "b"), (ONE, "x,V1\n1,2\n2,3\n", "v")]:
        problem = read_model(model, saved(content))
        assert problem.variables[name].role == "parameter"
        assert [warning.key for warning in problem.warnings] == ["warning.like_a_column"]
    assert numbers(ONE, saved("x,v\n1,2\n")) == {"x": [1], "v": [2]}
    assert numbers(ONE, read_table(saved("x,V1\n1,2\n3,4\n"), {"v": "V1"})) == {"x": [1, 3], "v": [2, 4]}
    assert numbers(LINE, saved("X,Y\n1,5\n2,7\n")) == {"x": [1, 2], "y": [5, 7]}
    assert numbers("y ~ Normal(w'*x, 1)", saved("x1,x2,y,W\n1,2,3,1\n4,5,7,1\n")) == {"x": [1, 2, 4, 5], "y": [3, 7]}
    design = read_model("y ~ MVN(X*w, v*I)", saved("y,X1,X2,v1,v2\n1,1,2,0,0\n2,1,3,0,0\n4,1,7,0,0\n"))
    assert design.values["X"].rows == ((1, 2), (1, 3), (1, 7)) and len(design.parameters) == 2


@pytest.mark.parametrize(
    ("model", "words", "codes", "said"),
    [
        (COIN, "yes No yes", [1, 0, 1], "`No` as $0$ and `yes` as $1$"),
        (COIN, "TRUE TRUE", [1, 1], "`TRUE` as $1$"),
        (COIN, "heads tails heads", [1, 0, 1], "`tails` as $0$ and `heads` as $1$"),
        (COIN, "spam ham", [1, 0], "`ham` as $0$ and `spam` as $1$"),
        ("x ~ Categorical(p)", "aa AA Aa AA", [3, 1, 2, 1], "`AA` as $1$, `Aa` as $2$ and `aa` as $3$"),
        ("x ~ Categorical(p)", "yes no", [2, 1], "`no` as $1$ and `yes` as $2$"),
        ("x ~ Discrete(2: p, 5: 1 - p)", "b a", [5, 2], "`a` as $2$ and `b` as $5$"),
    ],
)
def test_words_are_coded_and_the_opening_says_how(model, words, codes, said, saved):
    for data in (saved("x\n" + words.replace(" ", "\n")), pd.DataFrame({"x": words.split()}), words.split()):
        assert numbers(model, data) == {"x": codes}
    assert f"In $x$ we code {said}." in derive(model, words.split()).to_markdown()


def test_class_labels_as_words(saved):
    model = "c[n] ~ Discrete(1: 1/2, 2: 1/2); x[n] ~ Normal(mu[c[n]], 1)"
    assert numbers(model, saved("c,x\nvirginica,5\nsetosa,1\n")) == {"c": [2, 1], "x": [5, 1]}


def test_the_opening_says_what_was_read(saved, workbook):
    page = derive(LINE, read_table(saved("Load (N),Y\n1,2\n2,3\n4,9\n"), {"x": "load"}))
    said = "We read 3 rows from `data.csv`, taking $x$ from column `Load (N)` and $y$ from column `Y`."
    assert said in page.to_markdown()
    assert "파일 `data.csv`에서 3개 행을 읽었으며" in page.to_markdown(lang="ko")
    series = derive(ONE, saved("0\n172\n165\n180\n")).to_markdown()
    assert "4 rows from `data.csv`, which has no header" in series and "(0, 172, 165, 180)" in series
    assert numbers(ONE, read_table(saved("0\n172\n165\n"), {"x": "0"})) == {"x": [172, 165]}
    assert "the sheet `Sheet1` of `data.xlsx`" in derive(ONE, workbook([["Read me"]], [["x"], [1], [2]])).to_markdown()


@pytest.mark.parametrize(("heading", "encoding"), [("키", "cp949"), ("t (°C)", "cp1252")])
def test_a_mistaken_encoding_is_named_and_can_be_set(heading, encoding, saved, capsys):
    path = str(saved(f"{heading}\n1\n2\n".encode(encoding)))
    model = str(saved("x ~ Normal(θ, 1)", "mean.model"))
    assert main(["derive", model, "--data", path]) == 2
    assert re.search("the file was read as .*--encoding", capsys.readouterr().err)
    assert main(["derive", model, "--data", path, "--column", f"x={heading}", "--encoding", encoding]) == 0
    assert f"from column `{heading}`" in capsys.readouterr().out
    assert main(["derive", ONE, "--data", path, "--encoding", "klingon"]) == 2
    assert "`klingon` is no encoding" in capsys.readouterr().err


def test_the_encoding_of_a_model_file(saved, capsys):
    path = str(saved("x ~ Normal(mu, 2 × 3)".encode("cp949"), "mean.model"))
    assert main(["derive", path, "--encoding", "cp1252"]) == 2
    assert "the file was read as cp1252" in capsys.readouterr().err
    assert main(["derive", path, "--encoding", "cp949"]) == 0


def test_the_limit_on_rows_is_named(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TERMS", 3)
    assert numbers(ONE, saved("x\n1\n2\n3\n")) == {"x": [1, 2, 3]}
    for data in (saved("x\n1\n2\n3\n4\n"), [1, 2, 3, 4]):
        with pytest.raises(LimitError, match="past the limit of 3 rows"):
            read_model(ONE, data)


def test_long_vectors_are_summed_in_blocks(saved, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK", 400)
    monkeypatch.setattr(tables, "_BLOCK", 300)
    rows = np.random.default_rng(0).normal(size=(1100, 3))
    rows[:, 0] = rows[:, 0].round(4)
    for data in (saved(pd.DataFrame(rows, columns=["x1", "x2", "x3"]).to_csv()), rows):
        assert numbers(VECTOR, data) == {"x": rows.flatten().tolist()}
        found = derive(VECTOR, data)
        assert np.allclose(found["mle.mu"].value, rows.mean(axis=0))
        assert np.allclose(found["mle.Sigma"].value, np.cov(rows.T, bias=True))


@pytest.mark.parametrize(
    "data",
    [
        {"x": X},
        X,
        tuple(X),
        np.array(X),
        np.array(X, "float32"),
        np.array(X)[:, None],
        pd.Series(X, index=[7, 8, 9]),
        pd.DataFrame({"X": X, "name": list("abc")}),
        np.array([(value,) for value in X], [("x", float)]),
        {sympy.Symbol("x"): [sympy.Rational(3, 2), Fraction(-2), "1200.5"]},
    ],
    ids=lambda data: type(data).__name__,
)
def test_python_data(data):
    assert numbers(ONE, data) == {"x": X}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [1, float("nan")]}, "entry 2 of `x` is nan"),
        ({"x": [1, None]}, "entry 2 of `x` is None"),
        (pd.DataFrame({"x": pd.array([1, None], "Int64")}), "entry 2 of `x`"),
        (np.ma.masked_equal([1, 2], 2), "entry 2 of `x`"),
        (pd.DataFrame({"height": [1]}), r"no column `x`.*frame\['height'\]"),
        ({"x": []}, "empty list"),
        ({"x": [1 + 2j]}, "not a number"),
        ({"z": [1]}, "does not use `z`"),
    ],
)
def test_bad_python_data(data, message):
    with pytest.raises(ModelError, match=message):
        read_model(ONE, data)


def test_files_that_cannot_be_read(saved, tmp_path, monkeypatch):
    path = saved(CLEAN)
    with pytest.raises(FileError, match="no such file; did you mean .*data.csv"):
        read_table(tmp_path / "dta.csv")
    with pytest.raises(FileError, match="cannot read it"):
        read_table(tmp_path)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(LimitError, match="larger than the limit"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_model_files(encoding, saved):
    text = "# 동전 던지기\r\nx ~ Bernoulli(θ)\r\n0 ≤ θ ≤ 2×0.25\r\n"
    assert files.read_text(saved(text.encode(encoding), "coin.model")) == text.replace("\r", "")


def test_a_failed_write_leaves_nothing(tmp_path):
    files.write_bytes(tmp_path / "out.md", b"first")
    files.write_bytes(tmp_path / "out.md", b"second")
    with pytest.raises(FileError, match="there is no folder"):
        files.write_bytes(tmp_path / "absent" / "out.md", b"third")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out.md", b"second")]
