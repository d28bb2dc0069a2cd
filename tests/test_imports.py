"""Imports run one way, and one sits inside a function only to defer another's library."""

import ast
import graphlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def sources(root):
    paths = (path.relative_to(root) for path in (root / "svmsym").rglob("*.py"))
    return {".".join(p.with_suffix("").parts).removesuffix(".__init__"): root / p for p in paths}


def imports(node, modules, when="load"):
    """Each imported module, and when: on "load", on a "call", or for "types" alone."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, when) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for name in (f"{node.module}.{alias.name}" for alias in node.names):
            yield name if name in modules or node.module == "scipy" else node.module, when
    elif isinstance(node, FUNCTIONS):
        when = "call"
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        when = "types"
    for child in ast.iter_child_nodes(node):
        yield from imports(child, modules, when)


def graph(root):
    files = sources(root)
    return {m: set(imports(ast.parse(path.read_bytes()), files)) for m, path in files.items()}


def libraries(module, edges):
    """What loading a module loads from outside the package and the standard library."""
    seen, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) and name not in seen:
            seen.add(name)
            waiting.append(name.rpartition(".")[0])
            waiting += [other for other, when in edges.get(name, ()) if when == "load"]
    outside = {
        name for name in seen - edges.keys() if name.split(".")[0] not in sys.stdlib_module_names
    }
    # SciPy loads each of its subpackages apart.
    return {name if name.startswith("scipy.") else name.split(".")[0] for name in outside}


def needless(edges):
    return sorted(
        f"{module} -> {other}"
        for module, found in edges.items()
        for other, when in found
        if when == "call" and libraries(other, edges) <= libraries(module, edges)
    )


def in_order(edges):
    plain = {module: {other for other, _ in found} for module, found in edges.items()}
    return list(graphlib.TopologicalSorter(plain).static_order())


@pytest.fixture(scope="module")
def edges():
    return graph(ROOT)


def test_an_import_in_a_function_defers_a_library(edges):
    assert needless(edges) == []
    planted = {("svmsym.errors", "call"), ("json", "call"), ("sympy", "call")}
    assert len(needless(edges | {"svmsym.planted": planted})) == 2


def test_no_module_imports_its_own_folder_in_a_circle(edges):
    """import-linter compares siblings, and so misses a circle through an `__init__`."""
    assert in_order(edges)
    with pytest.raises(graphlib.CycleError):
        in_order(edges | {"svmsym.files.layout": {("svmsym.files", "types")}})


@pytest.mark.parametrize(
    ("file", "planted", "broken"),
    [
        ("examples.py", "def f():\n    import svmsym.atoms.atom", "those below"),
        ("ground/types.py", "def f():\n    import svmsym.ground.arrays", "each other"),
        ("files/layout.py", "if TYPE_CHECKING:\n    import svmsym.files.read", "each other"),
    ],
)
def test_import_linter_fails_on_a_planted_import(tmp_path, file, planted, broken):
    shutil.copytree(ROOT / "svmsym", tmp_path / "svmsym", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with open(tmp_path / "svmsym" / file, "a") as source:
        source.write(f"\n{planted}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert ran.returncode == 1 and "1 broken" in ran.stdout
    assert [line for line in ran.stdout.splitlines() if broken in line and "BROKEN" in line]
