"""Imports run one way, as docs/architecture.md says."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import symest

SOURCE = Path(symest.__file__).parent
LAYERS = [
    "frozen rules startup",
    "errors",
    "limits files maths progress",
    "formula",
    "judge",
    "algebra",
    "numerics",
    "derivation",
    "model",
    "kernel",
    "narrate",
    "density",
    "calculus",
    "methods notes",
    "render",
]
LAYERS += ["compare", "api checker", "arguments", "lecture magic", "commands", "cli", "__main__"]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def imports(path):
    package = ["symest", *path.relative_to(SOURCE).parts[:-1]]
    tree = ast.parse(path.read_text("utf-8"))
    tree.body = [node for node in tree.body if getattr(getattr(node, "test", None), "id", "") != "TYPE_CHECKING"]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            yield from ([*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", RANK)
def test_a_layer_imports_only_from_below(layer):
    paths = [*SOURCE.glob(f"{layer}.py"), *SOURCE.glob(f"{layer}/**/*.py")]
    used = {name[1] for path in paths for name in imports(path) if name[0] == "symest"} - {layer, "__version__"}
    assert paths and {other for other in used if RANK[other] >= RANK[layer]} == set()


def test_no_circle_of_imports():
    """Among modules, counting the imports that are made late but not those for type checking alone."""
    modules = {("symest", *path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}
    modules = {name[:-1] if name[-1] == "__init__" else name: path for name, path in modules.items()}

    def module_of(name):
        return next((name[:k] for k in (len(name), len(name) - 1) if name[:k] in modules), None)

    graph = {
        name: {module_of(tuple(each)) for each in imports(path)} - {None, ("symest",)} for name, path in modules.items()
    }
    TopologicalSorter(graph).prepare()


def test_the_judge_is_independent_of_sympy():
    bridges = {"to_sympy", "from_sympy"}
    paths = [
        path for folder in ("judge", "formula") for path in (SOURCE / folder).glob("*.py") if path.stem not in bridges
    ]
    assert [path.name for path in paths for name in imports(path) if {"sympy", *bridges} & set(name)] == []


def test_no_text_is_run():
    calls = (
        node.func
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
    )
    called = {getattr(function, "id", getattr(function, "attr", "")) for function in calls}
    assert called & {"sympify", "parse_expr", "parse_latex", "exec"} == set()
