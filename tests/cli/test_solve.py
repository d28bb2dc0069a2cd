import re
from pathlib import Path

import numpy as np
import pytest

import svmsym as library
from svmsym.examples import TWENTY_POINTS
from svmsym.model import load

X, Y = TWENTY_POINTS
PROBLEMS = Path(__file__).parents[1] / "problems"


def test_results_go_to_standard_output_and_the_rest_to_standard_error(svmsym):
    ran = svmsym("solve - --problem hard-margin", stdin=Path("apart.csv").read_text())
    assert "[-0.146341, 0.341463]" in ran.out and "accuracy 100% (18/18)" in ran.out
    assert "18 rows, 2 features" in ran.err and "18 rows" not in ran.out


def test_a_saved_two_class_model_offers_what_a_solution_does(svmsym):
    fields = svmsym("solve apart.csv --json --save model.json").json
    model = load("model.json")
    assert (
        model["theta"].tolist() == fields["variables"]["theta"] == pytest.approx([-6 / 41, 14 / 41])
    )
    assert model.objective == fields["objective"] and fields["verified"] is True
    assert model.predict([[0, 9]]).tolist() == ["up"]
    assert model.decision_function([[0, 0]]) == pytest.approx([-19 / 41])


@pytest.mark.parametrize(
    ("flags", "problem", "options"),
    [
        ("-C 2^-3", "soft-margin", {"C": 0.125}),
        ("--set C=1/4 --kernel rbf", "soft-margin", {"C": 0.25, "kernel": library.RBF(gamma=0.5)}),
        (
            "--kernel poly --degree 2 --coef0 3",
            "soft-margin",
            {"kernel": library.Polynomial(degree=2, coef0=3)},
        ),
        (
            "--kernel exp(-norm(x-z))",
            "soft-margin",
            {"kernel": library.CustomKernel("exp(-norm(x-z))")},
        ),
        (
            "--set lambda=0.5 --set theta_prior=-1,2",
            "hinge-prior",
            {"lambda_": 0.5, "theta_prior": [-1, 2]},
        ),
        (
            "--set theta_prior=[3,1] --method cvxopt --cache-size 8",
            "hinge-prior",
            {"theta_prior": [3, 1]},
        ),
    ],
)
def test_flags_reach_the_solve(svmsym, flags, problem, options):
    ran = svmsym("solve mixed.csv --json --problem", problem, flags)
    assert ran.json["objective"] == pytest.approx(library.solve(problem, X, Y, **options).objective)
    assert ("1/features = 0.5" in ran.err) == ("rbf" in flags)


def test_an_archive_gives_the_problem_its_further_data_and_no_other(svmsym):
    weights = np.linspace(0, 2, len(Y))
    np.savez("data.npz", X=X, y=Y, s=weights, when=np.arange(3))
    ran = svmsym("solve data.npz --problem weighted --json")
    assert ran.json["objective"] == pytest.approx(
        library.solve("weighted", X, Y, s=weights).objective
    )
    assert "not used: when" in ran.err and "not used: s, when" in svmsym("solve data.npz").err


def test_a_precomputed_kernel_trains_and_predicts(svmsym):
    def written(points):
        rows = ((f"{j + 1}:{k!r}" for j, k in enumerate(row)) for row in (points @ X.T).tolist())
        return "".join(f"{Y[i]} 0:{i + 1} {' '.join(row)}\n" for i, row in enumerate(rows))

    expected = library.solve("soft-margin", X, Y)
    for flag in ("--precomputed", "--kernel precomputed"):
        ran = svmsym("solve - --json --save model.json", flag, stdin=written(X))
        assert ran.json["objective"] == pytest.approx(expected.objective)
    predicted = svmsym("predict model.json - --json", stdin=written(-X[:5])).json["predictions"]
    assert predicted == expected.predict(-X[:5]).tolist()


def test_a_problem_with_no_labels_takes_every_column(svmsym):
    np.savetxt("points.txt", X)
    expected = pytest.approx(library.solve("svdd", X).objective)
    assert svmsym("solve points.txt --problem svdd --json").json["objective"] == expected
    ran = svmsym("solve mixed.csv --problem svdd --label side --json --save model.json")
    assert ran.json["objective"] == expected
    assert svmsym("predict model.json -", stdin="east,north\n0,0\n50,50\n").out == "1\n-1\n"


def test_a_problem_in_the_place_of_data_is_pointed_out(svmsym):
    assert "--problem hard-margin" in svmsym("solve hard-margin", status=2).err
    assert "not data" in svmsym("solve", PROBLEMS / "no-vectors.svm", status=2).err


def test_a_problem_with_no_data(svmsym):
    ran = svmsym(
        "solve --json --save m.json --certificate c.json --problem", PROBLEMS / "no-vectors.svm"
    )
    assert ran.json["variables"] == pytest.approx({"a": 1.4, "b": 1.7})
    assert svmsym("check c.json --json").json["bounds"] == ["4/5", "4/5"]
    assert svmsym("audit m.json --json").json["verified"]


def test_cross_validation_picks_the_best_point_and_solves_with_it(svmsym):
    ran = svmsym("solve mixed.csv --kernel rbf --cv 2 -C 0.001,10 --grid gamma=2^-4..2^6:10 --json")
    search = ran.json["cross_validation"]
    grid = [(t["parameters"]["C"], t["parameters"]["gamma"]) for t in search["trials"]]
    assert grid == [(0.001, 1 / 16), (0.001, 64), (10, 1 / 16), (10, 64)]
    assert search["best"]["score"] == max(t["score"] for t in search["trials"])
    assert (
        ran.json["parameters"] | {"gamma": ran.json["kernel"]["gamma"]}
        == search["best"]["parameters"]
    )
    assert "[4/4]" in ran.err and "1/features" not in ran.err
    assert "best of 2" in svmsym("solve apart.csv --problem hinge --cv 2 --grid lambda=1,10").out


def test_no_solution_is_status_1_with_valid_json_and_the_lines_of_the_file(svmsym):
    ran = svmsym("solve - --problem hard-margin --json", stdin="x,y\n0,a\n\n1,b\n2,a\n", status=1)
    assert (ran.json["objective"], ran.json["gap"], ran.json["verified"]) == (None, None, False)
    assert ran.json["status"] == "not separable" and "line 4 and of lines 2, 5" in ran.err
    ran = svmsym("solve mixed.csv --problem nu-svc --set nu=2 --json", status=1)
    assert ran.json["status"] == "unbounded"


def test_a_solution_that_is_not_verified_is_status_1(svmsym):
    ran = svmsym("solve mixed.csv --time-limit 1e-9 --json --save model.json", status=1)
    assert ran.json["verified"] is False and "warning: the solution is not verified" in ran.err
    assert "not verified" in svmsym("predict model.json mixed.csv").err


def test_an_error_about_a_row_names_its_line(svmsym):
    text = "# weights\nx,w,y\n0,1,a\n1,1,b\n\n2,-1,c\n"
    assert (
        "s, line 6, is -1"
        in svmsym("solve - --problem weighted --bind s=w", stdin=text, status=2).err
    )


def test_a_plot_and_a_report(svmsym):
    svmsym("solve apart.csv --scale range --plot plot.svg --report report.md")
    assert "east (scaled)" in Path("plot.svg").read_text()
    assert re.search("scaled to the range.*Lagrangian", Path("report.md").read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-C abc", "takes a number"),
        ("-C 0", "must be positive"),
        ("-C 1/0", "not a finite"),
        ("-C 1,10", "--cv"),
        ("-C 1 --set C=2", "twice"),
        ("-C 1 --cv 2 --grid C=1,2", "twice"),
        ("--cv 2 --grid C=1..9", "2^-5..2^5"),
        ("--problem hinge -C 1", "lambda"),
        ("--set nu=1", "no data or parameter nu"),
        ("--set C", "nu=0.3"),
        ("--gamma 2", "--kernel rbf"),
        ("--kernel gauss", "linear, poly"),
        ("--kernel exp(x", "column"),
        ("--scale unit", "--scale"),
        ("--tolerance nan", "tolerance"),
        ("--bind s=east", "no data s"),
        ("--problem svm-plus", "--bind x_star="),
        ("--label east --drop side", "--problem epsilon-svr"),
        ("--label none --drop side", "--label"),
        ("--problem epsilon-svr", "line 2"),
    ],
)
def test_bad_input(svmsym, flags, message):
    ran = svmsym("solve mixed.csv", flags, status=2)
    assert message in ran.err and ran.out == ""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--save ./mixed.csv", "an input"),
        ("--certificate link.csv", "an input"),
        ("--save a.json --certificate a.json", "the file of --save"),
        ("--save absent/model.json", "does not exist"),
        ("--save .", "folder"),
        ("--plot plot.bmp", ".png"),
        ("--report report.doc", ".md"),
    ],
)
def test_outputs_are_checked_before_anything_is_read(svmsym, flags, message):
    Path("link.csv").symlink_to("mixed.csv")
    before = Path("mixed.csv").read_text()
    ran = svmsym("solve mixed.csv", flags, status=2)
    assert message in ran.err and "20 rows" not in ran.err
    assert Path("mixed.csv").read_text() == before


def test_a_pairs_report_names_the_lines_of_the_file(svmsym):
    svmsym("solve trees.csv -C 100 --report report.md")
    listed = re.findall(r"^\| (\d+) \| (elm|oak) ", Path("report-2v3.md").read_text(), re.M)
    lines = Path("trees.csv").read_text().splitlines()
    assert listed and all(lines[int(line) - 1].endswith(tree) for line, tree in listed)


def test_labels_that_look_alike_get_a_warning(svmsym):
    ran = svmsym("solve -", stdin="x,y\n0,Ash\n1,Ash\n2,ash.\n5,Elm\n6,Elm\n")
    assert "WARNING: 'Ash' and 'ash.'" in ran.err
    assert "WARNING" not in svmsym("solve trees.csv").err
