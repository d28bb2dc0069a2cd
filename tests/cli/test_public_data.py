import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from svmsym.files import read_data

REGRESSION = "--problem epsilon-svr"
# Each file, with the options that the command must ask for, in order.
NEEDS = {
    **dict.fromkeys(("heart", "heart_scale", "breast-cancer", "sonar.all-data", "mixture.csv"), ()),
    **dict.fromkeys(("svmguide1", "svmguide1.t", "svmguide3", "a9a", "a9a.t", "w8a"), ()),
    **dict.fromkeys(("banknote_authentication.csv", "winequality-red.csv"), ()),
    "housing_scale": (REGRESSION,),
    "housing.data": (REGRESSION,),
    "breast-cancer-wisconsin.data": ("--missing drop",),
    "abalone.csv": ("--one-hot 1",),
    "svmguide3.csv": ("--header", "--label 1"),
    "svmguide3.t": ("--problem one-class",),
}
NOT_DATA = {"README.md", "svmguide1.model", "svmguide1.predict"}
CHEAPER = {
    "a9a": "--skip-lines 2000-",
    "a9a.t": "--skip-lines 2000-",
    "w8a": "--skip-lines 1000-",
    "abalone.csv": REGRESSION,
}


def test_every_file_is_covered(shared_data):
    assert {path.name for path in shared_data.iterdir()} == NEEDS.keys() | NOT_DATA


@pytest.mark.parametrize("name", NEEDS)
def test_each_file_solves_or_names_the_option_that_it_needs(svmsym, shared_data, name):
    line = ["solve", shared_data / name, "--json", CHEAPER.get(name, "")]
    for option in NEEDS[name]:
        assert option in svmsym(*line, status=2).err
        line.append(option)
    assert svmsym(*line).json["verified"] is True


def test_heart_scale(svmsym, shared_data):
    fields = svmsym("solve", shared_data / "heart_scale", "--json").json
    assert fields["objective"] == pytest.approx(92.4733746, abs=5e-8)
    assert fields["verified"] is True and fields["gap"] < 1e-9
    fields = svmsym("solve", shared_data / "heart_scale", "--json --kernel rbf").json
    assert fields["objective"] == pytest.approx(100.877292, abs=5e-7)
    assert fields["variables"]["theta_0"] == pytest.approx(-0.424508, abs=5e-7)


def test_the_training_error_on_the_mixture(svmsym, shared_data):
    fields = svmsym("solve", shared_data / "mixture.csv", "--json --kernel rbf --gamma 1").json
    assert fields["training"]["accuracy"] == 0.84


@pytest.mark.parametrize(
    ("name", "flags", "published", "fewer"),
    [
        ("svmguide1", "", 66.925, 0),
        # The published solve stopped at 1e-3. The test below shows LIBSVM losing this point too.
        ("svmguide1", "--scale range", 96.15, 1),
        ("svmguide1", "--scale range -C 2 --gamma 2", 96.875, 0),
        ("svmguide3", "--scale range -C 128 --gamma 0.125", 87.8049, 0),
    ],
)
def test_the_published_accuracies(svmsym, shared_data, name, flags, published, fewer):
    svmsym("solve", shared_data / name, "--kernel rbf --save model.json", flags)
    fields = svmsym("predict model.json --json", shared_data / f"{name}.t").json
    assert fields["correct"] == round(published / 100 * fields["rows"]) - fewer


def test_libsvm_agrees_on_the_one_differing_point_once_it_converges(shared_data):
    train, test = (read_data(shared_data / name) for name in ("svmguide1", "svmguide1.t"))
    theirs = make_pipeline(MinMaxScaler((-1, 1)), SVC(gamma=1 / 4, tol=1e-8))
    assert theirs.fit(train.X, train.y).score(test.X, test.y) == 0.96125
