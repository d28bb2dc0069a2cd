"""A stored model's verification covers everything that it predicts with or reports."""

import copy
import json
from fractions import Fraction
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from scipy import sparse

import svmsym
from svmsym import RBF, DataError, Polynomial, Precomputed, Problem, SvmsymError
from svmsym.cli import main
from svmsym.files import Layout
from svmsym.model import fit, load
from tests.support.problems import PROBLEMS, data_for

X = np.array([[0, 1], [1, 0], [4, 5], [5, 3], [9, 0], [3, 2.0]])
THREE = np.array(["ash", "ash", "elm", "elm", "oak", "oak"])
TWO, REAL = np.array([3, 7, 3, 7, 7, 3]), np.array([0.5, 1.2, 3.1, 4.4, 8.0, 2.0])
NEW = X * 0.9 + 0.3
TASKS = {"t": ["a", "b", "a", "b", "a", "b"]}
NAMES_ITS_DATA = Problem.parse(
    "index i in 1..n\ndata x[i]: vector\ndata y[i]: real\nvariable b[i]\n"
    "minimize sum(i, (b[i] - y[i])^2 + b[i]^2)\ndecision sum(i, b[i] * dot(x[i], x))"
)
KINDS = {
    "linear": (svmsym.solve, "soft-margin", X, TWO, {"C": Fraction(7, 3)}),
    "sparse kernel": (svmsym.solve, "hinge", sparse.csr_array(X), TWO, {"kernel": RBF(gamma=0.1)}),
    "regression": (fit, "epsilon-svr", X, REAL, {"scale": "standard", "layout": Layout("npz", 2)}),
    "pairs": (fit, "soft-margin", X, THREE, {"scale": "range", "kernel": RBF(), "C": 9}),
    "own classes": (svmsym.solve, "crammer-singer", X, THREE, {"kernel": Polynomial(degree=2)}),
    "ball": (fit, "svdd", X, None, {"kernel": RBF(gamma=0.05)}),
    "precomputed": (fit, "nu-svc", X @ X.T, TWO, {"kernel": Precomputed(), "nu": 0.7}),
    "features": (fit, "hard-margin", X[:4, :1] + 100, TWO[:4], {"kernel": Polynomial(coef0=1)}),
    "tasks": (svmsym.solve, "tests/problems/multi-task.svm", X, TWO, TASKS),
    "names its data": (svmsym.solve, NAMES_ITS_DATA, X, REAL, {}),
}


class Saved:
    def __init__(self, kind, folder):
        make, problem, self.X, self.y, options = KINDS[kind]
        self.path, self.more = folder / "model.json", TASKS if kind == "tasks" else {}
        self.new = NEW @ X.T if kind == "precomputed" else NEW[:, : self.X.shape[1]]
        make(problem, self.X, self.y, **options).save(self.path)
        self.document = json.loads(self.path.read_text())

    def as_version_1(self):
        self.document["version"] = 1
        for part in (self.document, *self.document.get("solutions", ())):
            del part["digests"]
        return self

    def opened(self, changes=()):
        document = copy.deepcopy(self.document)
        for trail, value in dict(changes).items():
            reduce(getitem, trail[:-1], document)[trail[-1]] = value
        self.path.write_text(json.dumps(document))
        return load(self.path)

    def verify(self, model, **options):
        return model.verify(self.X, self.y, **self.more, **options)

    def shown(self, model):
        """Its predictions, and each figure that the data settles."""
        scores = model.decision_function(self.new, **self.more)
        arrays = [scores, model.predict(self.new, **self.more), model.classes, model.support]
        for solution in getattr(model, "solutions", [model]):
            arrays += [solution.objective, solution.margin, *solution.parameters.values()]
            arrays += solution.values()
        return [np.asarray(array).tolist() for array in arrays], model.kernel


def edits(node, trail=()):
    """Each leaf's trail, with another value of the same type."""
    if isinstance(node, dict | list) and node:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from edits(child, (*trail, key))
    elif isinstance(node, bool):
        yield trail, not node
    elif isinstance(node, int | float):
        yield trail, node + 1 if isinstance(node, int) else 1.05 * node + 0.02
    else:
        yield trail, {str: f"{node} ", list: ["a"], dict: {"a": 1}}.get(type(node), 0.5)


def failures(report):
    return [row.name for row in report.failures]


@pytest.mark.parametrize("kind", KINDS)
def test_an_edit_of_any_leaf_is_refused_or_fails_by_its_fields_name(kind, tmp_path):
    saved, judged = Saved(kind, tmp_path), 0
    assert saved.verify(saved.opened()).ok
    for trail, value in edits(saved.document):
        try:
            names = failures(saved.verify(saved.opened({trail: value}), tolerance=1e-4))
        except SvmsymError:
            continue
        field, *rest = trail[2:] if trail[0] == "solutions" else trail
        field = rest[0] if field == "digests" else field
        assert any(name.endswith(f"stored {field}") for name in names), trail
        judged += 1
    assert judged > 20


@pytest.mark.parametrize("kind", KINDS)
def test_without_digests_the_data_shows_every_edit_that_matters(kind, tmp_path):
    saved, caught = Saved(kind, tmp_path).as_version_1(), 0
    assert saved.verify(saved.opened()).ok
    before = saved.shown(saved.opened())
    for trail, value in edits(saved.document):
        try:
            model = saved.opened({trail: value})
            if saved.shown(model) != before:
                assert not saved.verify(model).ok, trail
                caught += 1
        except SvmsymError:
            continue
    assert caught > 8


@pytest.mark.parametrize(
    ("kind", "changes", "name"),
    [
        ("linear", {("labels", "y"): [7, 9]}, "stored labels"),
        ("linear", {("objective",): 0.01}, "stored objective"),
        ("linear", {("margin",): 5}, "stored margin"),
        ("linear", {("margin",): None}, "stored margin"),
        ("linear", {("support",): [0]}, "stored support"),
        ("linear", {("gap",): 0.5}, "stored verified"),
        ("tasks", {("labels", "m", 1): "c"}, "stored labels"),
        ("names its data", {("given", "x", 0, 0): 1}, "stored given"),
        ("regression", {("scaling", "kind"): "range"}, "stored scaling"),
        ("regression", {("solutions", 0, "margin"): 1}, "stored margin"),
        (
            "pairs",
            {("solutions", 2, "points", "x", "points", 0, 0): 0},
            "elm against oak: stored points",
        ),
    ],
)
def test_without_digests_the_field_is_named(kind, changes, name, tmp_path):
    saved = Saved(kind, tmp_path).as_version_1()
    assert failures(saved.verify(saved.opened(changes))) == [name]


def test_a_gap_that_flatters_fails(tmp_path):
    saved = Saved("linear", tmp_path).as_version_1()
    theta = np.array(saved.document["values"]["theta"]) * 1.001
    report = saved.verify(saved.opened({("values", "theta"): theta.tolist()}), tolerance=0.1)
    assert "stored gap" in failures(report)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("kind", ["linear", "regression", "ball", "own classes"])
def test_an_edited_decision_fails_and_saving_again_does_not_hide_it(kind, version, tmp_path):
    saved = Saved(kind, tmp_path)
    saved = saved.as_version_1() if version == 1 else saved
    trail = ("solutions", 0, "problem") if "solutions" in saved.document else ("problem",)
    head, _, decision = reduce(getitem, trail, saved.document).rpartition("decision ")
    model = saved.opened({trail: f"{head}decision -({decision.strip()})"})
    model.save(saved.path)
    for each in (model, load(saved.path)):
        report = saved.verify(each)
        assert not report.ok and not each.verified and "decision" in str(report)


@pytest.mark.parametrize("name", PROBLEMS)
def test_an_untouched_file_passes_for_every_problem(name, tmp_path):
    data = data_for(PROBLEMS[name])
    svmsym.solve(PROBLEMS[name], **data).save(tmp_path / "model.json")
    report = load(tmp_path / "model.json").verify(**data)
    assert report.ok, report


def test_figures_past_the_limit_on_data_are_kept(tmp_path):
    solution = svmsym.solve("hard-margin", [[0], [1e-100]], [0, 1])
    solution.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").objective == solution.objective == pytest.approx(2e200)


def test_each_pair_gets_the_users_own_numbers_and_keeps_them_in_its_file(tmp_path):
    thirds = [[Fraction(1, 3)], [Fraction(2, 3)], [2]]
    model = fit("soft-margin", thirds, [0, 1, 2], C=Fraction(1, 7))
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json").solutions[0]
    for certificate in (model.solutions[0].certify(), loaded.certify(thirds[:2], [0, 1])):
        assert certificate["theta"] == [Fraction(1, 21)]


def test_a_decision_of_ones_own_passes(tmp_path):
    text = svmsym.catalogue()["epsilon-svr"].text.rstrip() + " + 1\n"
    svmsym.solve(Problem.parse(text), X, REAL).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").verify(X, REAL).ok


def test_respelling_the_json_is_no_edit(tmp_path):
    saved = Saved("pairs", tmp_path)

    def shortest(text):
        return int(float(text)) if float(text).is_integer() else float(text)

    respelt = json.loads(saved.path.read_text(), parse_float=shortest)
    saved.path.write_text(json.dumps(respelt, indent=2, sort_keys=True))
    assert saved.verify(load(saved.path)).ok


def test_a_linear_kernel_with_weights_is_refused(tmp_path):
    with pytest.raises(DataError, match="kernel"):
        Saved("sparse kernel", tmp_path).opened({("kernels", "d"): {"name": "linear"}})


@pytest.mark.parametrize("version", [1, 2])
def test_the_audit_command_names_the_field(version, tmp_path, capsys):
    saved = Saved("linear", tmp_path)
    saved = saved.as_version_1() if version == 1 else saved
    np.savetxt(tmp_path / "data.csv", np.column_stack([X, TWO]), delimiter=",")
    for changes, status in [({}, 0), ({("labels", "y"): [7, 9]}, 1)]:
        saved.opened(changes)
        assert main(["audit", str(saved.path), str(tmp_path / "data.csv")]) == status
    assert "stored labels" in capsys.readouterr().out
