"""`print` of a public object never raises, whatever the encoding of standard output."""

import io
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import svmsym
from svmsym import margins
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS
from svmsym.files import read_data
from svmsym.model import cross_validate


def caught(function, *arguments, **keywords):
    with pytest.raises(svmsym.SvmsymError) as raised:
        function(*arguments, **keywords)
    return raised.value


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """What the public functions give, for a title, labels and columns that are not ASCII."""
    text = svmsym.catalogue()["soft-margin"].text.replace("Soft", "Weiß ξ")
    problem, (X, signs) = svmsym.Problem.parse(text), TWENTY_POINTS
    y, apart = np.where(signs > 0, "α", "β"), EIGHTEEN_POINTS
    path = Path(tmp_path_factory.mktemp("printing"), "δ.csv")
    path.write_text("γ,λ\n1,α\n2,β\n", encoding="utf-8")
    derivation, solution = svmsym.derive(problem), svmsym.solve(problem, X, y)
    stopped = SVC(kernel="linear", tol=1).fit(X, y)
    return [
        *(problem, derivation, derivation.check(), solution, solution.verify(), solution.certify()),
        *(svmsym.audit(stopped, X, y), cross_validate(problem, X, y, folds=2), read_data(path)),
        *(margins.margin_argument(), margins.threshold(*apart), margins.soft_margin_relation()),
        *(margins.minimize_hinge(X, y, 0.1), svmsym.CustomKernel("dot(x,\u2009z)")),
        caught(svmsym.Problem.parse, text.replace(">= 0", "≥≥ 0")),
        caught(svmsym.solve, "hard-margin", X, y),
        caught(svmsym.solve, problem, X, [*y[1:], "γ"]),
        caught(solution.__getitem__, "ω"),
        caught(svmsym.fit(problem, X, np.resize([*"αβγ"], len(X))).__getitem__, "θ"),
    ]


def reachable(value, seen):
    """The package's objects among a value and its public attributes, each once."""
    ours = type(value).__module__.startswith("svmsym.")
    if ours and id(value) not in seen:
        seen[id(value)] = value
        for name in (name for name in dir(value) if not name.startswith("_")):
            try:
                reachable(getattr(value, name), seen)
            except (svmsym.SvmsymError, AttributeError):
                continue
    if isinstance(value, list | tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            reachable(item, seen)
    return seen.values()


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_every_public_object_prints(results, monkeypatch, encoding):
    objects, failing = reachable(results, {}), set()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    for value in objects:
        try:
            print(value, [value])
        except UnicodeEncodeError:
            failing.add(f"{type(value).__module__}.{type(value).__name__}")
    assert len({type(value) for value in objects}) > 25 and not failing, " ".join(sorted(failing))


def test_mathematics_is_spelt_out_and_quoted_data_is_escaped(monkeypatch):
    report = svmsym.Report("θ₀ ≥ 0 for the class 'θ', é", ())
    assert str(report).startswith("θ₀ ≥ 0 for the class 'θ', é")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert str(report).startswith(r"theta_0 >= 0 for the class '\u03b8', é")
    assert report.to_json()["title"] == report.title and sys.stdout.errors == "strict"
