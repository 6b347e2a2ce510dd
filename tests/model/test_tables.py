"""Data files as people save them give the clean file's numbers, or a message that names the row and the column."""

from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sympy

from symest import FileError, LimitError, ModelError, SymestError, files
from symest.formula.values import flattened
from symest.model import read_model, read_table

LINE = "y[i] ~ Normal(a + b*x[i], v)"
ONE = "x ~ Normal(mu, v)"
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


def test_the_decimal_mark_is_the_whole_table_s(saved):
    assert numbers(ONE, saved("x;other\n1.234;0,5\n2.000;0,75\n")) == {"x": [1234, 2000]}
    assert numbers(ONE, saved("x;other\n1.234;0.5\n2.000;0.75\n")) == {"x": [1.234, 2]}
    assert numbers(ONE, saved("x;other\n1,234;1\n2,000;2\n")) == {"x": [1.234, 2]}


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
        (LINE, "x;y\n1,5;2.5\n", "does not have the decimal mark of the other cells"),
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
    with pytest.raises(ModelError, match=r"row 3, column `x`: `=A2\+1` is not a number"):
        read_model(ONE, workbook([["x"], [1], ["=A2+1"], [3]]))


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
