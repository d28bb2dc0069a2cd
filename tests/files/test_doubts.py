import warnings

import numpy as np
import pytest

from svmsym import DataWarning

RANDOM = np.random.default_rng(0)
SERIALS = RANDOM.integers(10**5, 10**7, 40)
SHUFFLED = RANDOM.permutation(900)[:40]


def table(name, column):
    rows = [f"{value},{n % 7 / 4},{n % 2}" for n, value in enumerate(column)]
    return "\n".join([f"{name},size,y"] * bool(name) + rows)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("", SERIALS),
        ("", range(40)),
        ("n", range(101, 141)),
        ("n", RANDOM.permutation(40)),
        ("invoice", sorted(SERIALS)),
        ("PassengerId", SHUFFLED),
        ("patient_id", SHUFFLED[:20].repeat(2)),
        ("Sample code number", SERIALS),
        ("userid", SHUFFLED),
    ],
)
def test_an_identifier_is_named_with_the_option_that_drops_it(read, name, column):
    with pytest.warns(DataWarning, match=f"column 1.*{name}.* an identifier.*--drop 1$"):
        data = read(table(name, column))
    assert "WARNING: column 1" in data.summary() and data.X.shape == (40, 2)
    with warnings.catch_warnings(action="error"):
        read(table(name, column), layout=data.layout)
        read(table(name, column), drop=1)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("income", SERIALS),
        ("", SHUFFLED),
        ("", SERIALS + 0.5),
        ("number of visits", SHUFFLED),
        ("body mass index", SHUFFLED),
        ("acid", SHUFFLED),
        ("group id", np.arange(40) % 3),
    ],
)
def test_a_measurement_is_not(read, name, column):
    with warnings.catch_warnings(action="error"):
        assert "WARNING" not in read(table(name, column)).summary()


def test_names_as_categories_and_libsvm_features_are_identifiers_too(read):
    with pytest.warns(DataWarning, match="nearly every row has its own"):
        read(table("who", [f"p{n}" for n in range(40)]), one_hot="who")
    with pytest.warns(DataWarning, match="feature 1 .*--drop 1"):
        read("\n".join(f"{n % 2} 1:{serial} 2:{n % 3}" for n, serial in enumerate(SERIALS)))


@pytest.mark.parametrize("other", ["Yes", "yes.", "YES!", "yes?"])
def test_labels_that_nearly_match_get_a_warning(read, other):
    with pytest.warns(DataWarning, match="are read as different classes"):
        assert len(set(read(f"1,yes\n2,no\n4,{other}\n").y)) == 3


def test_categories_that_nearly_match_get_one_too(read):
    with pytest.warns(DataWarning, match="'Red' and 'red' are read as different categories"):
        read("red,0\nred,1\nRed,1\n", one_hot=1)


def test_labels_with_a_meaningful_sign_get_none(read):
    with warnings.catch_warnings(action="error"):
        read("1,A\n2,A+\n4,A-\n")


def test_one_message_names_every_column_of_text(read, refusal):
    header = [f"c{n}" for n in range(1, 16)]
    text = "\n".join(
        ",".join(row) for row in (header, ["1", *"a" * 13, "0"], ["2", *"b" * 13, "1"])
    )
    message, columns = refusal(text), ",".join(map(str, range(2, 15)))
    assert all(f"'c{n}'" in message for n in range(2, 15)) and f"--one-hot {columns}," in message
    assert read(text, one_hot=columns).X.shape == (2, 27)


@pytest.mark.parametrize("name", ["", "Unnamed: 3", "notes"])
def test_an_empty_last_column_is_ignored(read, name):
    text = f"a,b,y,{name}\n1,2,0,\n3,5,1,\n"
    data = read(text)
    assert data.X.tolist() == [[1, 2], [3, 5]] and data.y.tolist() == [0, 1]
    assert read(text, label="a").X.tolist() == [[2, 0], [5, 1]]
    for test in (text, "a,b,y\n1,2,0\n3,5,1\n", "b,a\n2,1\n5,3\n"):
        assert read(test, layout=data.layout).X.tolist() == data.X.tolist()


def test_an_empty_column_of_labels_is_not(refusal):
    assert "column 3 ('label'): the value is missing" in refusal("a,b,label\n1,2,\n3,5,\n")
