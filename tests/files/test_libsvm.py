import numpy as np
import pytest
from scipy.sparse import csr_array

KERNEL = "15 0:2 1:6 2:18 3:0\n45 0:1 1:4 2:6 3:1\n25 0:3 1:1 2:0 3:1\n"


def test_the_index_base_and_the_width_come_from_training(read):
    training = read("1 0:5 1:7\n-1 2:3\n")
    assert training.X.tolist() == [[5, 7, 0], [0, 0, 3]]
    assert read("1 1:7\n", layout=training.layout).X.tolist() == [[0, 7, 0]]


@pytest.mark.parametrize("line", ["1 qid:4 1:2", "1 1:2 # note", "# 5:1\n\n+1.0\t1:2e0 \n"])
def test_qid_and_comments(read, line):
    data = read(line)
    assert (data.X.tolist(), data.y.tolist(), data.extra) == ([[2]], [1], {})


def test_a_line_with_only_a_label_is_a_row_of_zeros(read):
    data = read("-1\n\n1 2:3\n-1 \n")
    assert data.X.tolist() == [[0, 0], [0, 3], [0, 0]]
    assert data.lines.tolist() == [1, 3, 4]
    assert read("1\n-1\n", layout=data.layout).X.tolist() == [[0, 0], [0, 0]]


def test_unordered_indices_word_labels_and_no_labels(read):
    data = read("cat 2:1 1:3\ndog 1:2\n")
    assert (data.X.tolist(), data.y.tolist()) == ([[3, 1], [2, 0]], ["cat", "dog"])
    assert read("1:2 2:3\n2:1\n").y is None


def test_only_a_really_sparse_file_stays_sparse(read):
    X = read("1 1:2 20000000:3\n-1 5:1\n").X
    assert isinstance(X, csr_array) and X.shape == (2, 20_000_000) and X[0, -1] == 3
    assert isinstance(read("1 1:2 2:3\n" * 6000).X, np.ndarray)


def test_drop_and_bind_use_the_files_own_indices(read):
    text = "1 qid:7 0:9 1:0.5 2:3\n-1 qid:8 0:8 1:2 3:4\n"
    data = read(text, drop=0, bind=["s=1", "t=qid"])
    assert data.X.tolist() == [[3, 0], [0, 4]]
    assert data.feature_names == ["x2", "x3"]
    assert (data.extra["s"].tolist(), data.extra["t"].tolist()) == ([0.5, 2], [7, 8])
    test = read("1 qid:8 1:6 2:5\n", layout=data.layout)
    assert (test.X.tolist(), test.extra["s"].tolist()) == ([[5, 0]], [6])
    assert test.extra["t"].tolist() == [8]


def test_missing_values_are_dropped_only_on_request(read):
    data = read("1 1:2\n1 1:nan\n? 1:3\n-1 1:4\n", missing="drop")
    assert (data.X.tolist(), data.y.tolist()) == ([[2], [4]], [1, -1])
    assert "dropped 2 rows with missing values (lines 2, 3)" in data.summary()


def test_a_precomputed_kernel_follows_the_serial_numbers(read, refusal):
    assert "--precomputed" in refusal(KERNEL)
    data = read(KERNEL, precomputed=True)
    assert data.X.tolist() == [[18, 6, 0], [6, 4, 1], [0, 1, 1]]
    assert read("1 0:? 1:2 2:0 3:1\n", layout=data.layout).X.tolist() == [[0, 2, 1]]
    assert "each of the 3 training rows" in refusal("1 0:1 1:2\n", layout=data.layout)
    assert read(KERNEL, index_base=0).X.shape == (3, 4)


@pytest.mark.parametrize(
    ("line", "options", "expected"),
    [
        ("1 99999999999:1", {}, "line 2, entry 1: the index '99999999999' is over the limit of 20"),
        ("1 20000001:1", {}, "limit of 20,000,000"),
        ("1 " + "9" * 5000 + ":1", {}, "limit of 20,000,000"),
        ("1 2:1 1:1 2:3", {}, "line 2, feature 2: this index appears twice"),
        ("1 1:nan", {}, "line 2, feature 1: 'nan' is not a finite number"),
        ("1 1:1e999", {}, "--missing drop"),
        ("1 1:1_0", {}, "'1_0' is text"),
        ("1 1:1,234", {}, "has a comma"),
        ("1 1:2 3", {}, "line 2, entry 2"),
        ("1 1:2:3", {}, "not index:value"),
        ("1 1.5:3", {}, "not index:value"),
        ("1 -1:3", {}, "not index:value"),
        ("1:3", {}, "line 2, label: the value is missing"),
        ("1,2 1:3", {}, "several labels"),
        ("1 0:3", {"index_base": 1}, "line 2: indices start at 1"),
        ("1 1:3", {"bind": "t=qid"}, "line 2, 't': the value is missing"),
        ("1 1:3", {"label": "last"}, "--label takes first or none"),
        ("1 1:3", {"one_hot": 1}, "--one-hot does not apply"),
        ("1 1:3", {"drop": 5}, "--drop '5' matches no feature"),
    ],
    ids=range(19),
)
def test_refusals(refusal, line, options, expected):
    assert expected in refusal(f"-1 qid:1 1:2 2:1\n{line}\n", **options)
