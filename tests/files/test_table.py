import pytest
from hypothesis import given
from hypothesis import strategies as st

CLEAN = "a,b,kind\n1.5,-2,cat\n1234.25,0,dog\n0.125,7,cat\n"
BODY = CLEAN.partition("\n")[2]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_DATA = {
    "clean": CLEAN,
    "no header": BODY,
    "no final newline": CLEAN[:-1],
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.25", '"1,234.25"'),
    "quoted decimal commas": '"' + GERMAN[:-1].replace(";", '","').replace("\n", '"\n"') + '"',
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "runs of spaces": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "spaces, quotes and decimal commas": GERMAN.replace(";", " ").replace("dog", '"dog"'),
    "spaces under a title of three words": "Field survey 2024\n\n" + BODY.replace(",", " "),
    "spaces after commas": CLEAN.replace(",", ", ").replace("cat", '"cat" '),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": "a,b,kind\n" + BODY.replace("\n", ",\n"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "title": "Survey of 2024\n\n" + CLEAN,
    "title and no header": "Survey of 2024,,\n" + BODY,
    "title as wide as the data": "Survey, March, final\n" + CLEAN,
    "title with a stray quote": '"Big" survey\n' + CLEAN,
    "metadata": "Site:,North,\nYear,2024,\nRuns,3\n" + CLEAN,
    "units": "a,b,kind\n(m),(s),\n" + BODY,
    "comments": "# made by hand\n" + CLEAN + "# the end\n",
    "numpy header": "# a b kind\n" + BODY.replace(",", " "),
    "pandas index": ",a,b,kind\n2,1.5,-2,cat\n0,1234.25,0,dog\n1,0.125,7,cat\n",
    "R row names": '"a" "b" "kind"\n"1" 1.5 -2 "cat"\n"2" 1234.25 0 "dog"\n"3" 0.125 7 "cat"\n',
    "sep line": "sep=;\n" + GERMAN,
    "rows quoted whole": '"' + CLEAN[:-1].replace("\n", '"\n"') + '"\n',
    "repeated header": CLEAN.replace("dog\n", "dog\na,b,kind\n"),
    "minus sign": CLEAN.replace("-", "−"),
    "markdown": "```csv\n" + CLEAN + "```\n",
}


@pytest.mark.parametrize("form", SAME_DATA)
def test_an_ordinary_file_reads_as_the_clean_one(read, form):
    for layout in (None, read(CLEAN).layout, read(BODY).layout):
        data = read(SAME_DATA[form], layout=layout)
        assert data.X.tolist() == [[1.5, -2], [1234.25, 0], [0.125, 7]]
        assert data.y.tolist() == ["cat", "dog", "cat"]


def test_the_summary_says_what_was_inferred(read):
    data = read("Survey\n\n" + GERMAN)
    assert data.summary().endswith(
        "data: 3 rows, 2 features, label in column 3 ('kind'), 2 classes: cat (2), dog (1); "
        "semicolon-separated; skipped 1 title row (line 1); header on line 3; decimal commas"
    )
    assert (data.feature_names, data.label_name) == (["a", "b"], "kind")
    assert data.lines.tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("text", "place", "flag", "options", "X"),
    [
        ("0,1,2\n.5,.1,1\n.2,.3,0", "line 1", "--header", {"header": True}, [[.5, .1], [.2, .3]]),
        ("0,1,2,3\n5,6,7,8", "line 1", "--no-header", {"header": False}, [[0, 1, 2], [5, 6, 7]]),
        ("7,9,class\n1,2,a\n3,4,b", "line 1", "--header", {"header": True}, [[1, 2], [3, 4]]),
        ("1.234;a\n5;b", "line 1, column 1", "--decimal", {"decimal": "point"}, [[1.234], [5]]),
        ("1.234;a\n5;b", "line 1, column 1", "--decimal", {"decimal": "comma"}, [[1234], [5]]),
        ("5\ta\n1,234\tb", "line 2, column 1", "--decimal", {"decimal": "."}, [[5], [1234]]),
        ("0,5;a\n1.234;b", "line 2, column 1", "--decimal", {"decimal": ","}, [[0.5], [1234]]),
        ("1,2,a\n3,,b", "line 2, column 2", "--missing drop", {"missing": "drop"}, [[1, 2]]),
        ("?,2,a\n3,4,b", "line 1, column 1", "--missing drop", {"missing": "drop"}, [[3, 4]]),
        ("1,2,a\n3,inf,b", "line 2, column 2", "--missing drop", {"missing": "drop"}, [[1, 2]]),
        ("1,2,a\n3,4,NA", "line 2, column 3", "--missing drop", {"missing": "drop"}, [[1, 2]]),
        ("1,2\n3,4,a\n5,6,b", "line 1", "--missing drop", {"missing": "drop"}, [[3, 4], [5, 6]]),
        ("M,2,0\nF,3,1", "line 1, column 1", "--drop 1", {"drop": 1}, [[2], [3]]),
        ("M,2,0\nF,3,1", "line 1, column 1", "--one-hot 1", {"one_hot": 1}, [[0, 1, 2], [1, 0, 3]]),
        ("4,0\n6,3+", "line 2, column 2", "--word-labels", {"word_labels": True}, [[4], [6]]),
        ("4,a\n5,b\n9,Total", "line 3", "--skip-lines 3", {"skip_lines": 3}, [[4], [5]]),
        ("4,a\n5,b\n6,a,7", "line 3", "--skip-lines 3", {"skip_lines": 3}, [[4], [5]]),
        ("1,5 a\n2,5 b", "'1,5 a'", "--delimiter", {"delimiter": "space"}, [[1.5], [2.5]]),
        ("4\n5", "no column", "--label none", {"label": "none"}, [[4], [5]]),
    ],
)  # fmt: skip
def test_a_refusal_names_the_option_that_settles_it(read, refusal, text, place, flag, options, X):
    message = refusal(text)
    assert place in message and flag in message
    assert read(text, **options).X.tolist() == X


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,5;a\n2.5;b\n", "line 2, column 1: '2.5' is not a number in a file read with a decimal"),
        ("a,b,y\n1,5,2,5,1\n2,5,3,5,0\n", "line 1: this row has 3 cells and the rows below have 5"),
        ('1,2,"a\n2,3,b\n4,5,a\n', "line 1, column 3: the quote"),
        ("abc,a\n3,b\n5,a\n", "could be a header or data"),
        ("1_0,2,a\n3,4,b\n5,6,a\n", "'1_0'"),
        ("x,y\n", "no rows"),
    ],
)
def test_damage_is_not_read_as_something_else(refusal, text, expected):
    assert expected in refusal(text)


def test_labels_keep_their_own_values(read):
    assert repr(read("5,+1\n6,2.000\n").y.tolist()) == "[1, 2]"
    assert read("5,0.5\n6,2\n").y.tolist() == [0.5, 2]
    assert read("5,01\n6,1\n").y.tolist() == ["01", "1"]
    assert read("5,+\n6,-\n7,None\n").y.tolist() == ["+", "-", "None"]
    assert read("5,NA\n6,EU\n", word_labels=True).y.tolist() == ["NA", "EU"]


WIDE = "id,task,p,q,x,y,weight\nr1,north,1,2,3,1,0.5\nr2,south,4,5,6,0,2\n"


def test_columns_by_name_number_and_range(read):
    data = read(WIDE, drop="ID", bind=["t=task", "z=3-4", "s=last"])
    assert (data.X.tolist(), data.y.tolist(), data.label_name) == ([[3], [6]], [1, 0], "y")
    assert {name: value.tolist() for name, value in data.extra.items()} == {
        "t": ["north", "south"],
        "z": [[1, 2], [4, 5]],
        "s": [0.5, 2],
    }
    data = read(WIDE, label="first", drop=["p,q", "6-"], one_hot="task")
    assert data.feature_names == ["task=north", "task=south", "x"]
    assert data.y.tolist() == ["r1", "r2"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"label": "z"}, "--label 'z' matches no column: they run from 1 to 7, named 'id'"),
        ({"label": 0}, "they run from 1 to 7"),
        ({"label": "1-2"}, "takes one column"),
        ({"label": "y", "drop": 6}, "--label and --drop both name column 6"),
        ({"drop": "1-99999999999999"}, "matches no column"),
        ({"bind": "weight"}, "NAME=COLUMNS"),
        ({"bind": ["s=1", "s=2"]}, "twice"),
        ({"bind": {"y": 1}}, "--label"),
        ({"delimiter": "ab"}, "--delimiter takes"),
        ({"decimal": ";"}, "--decimal takes"),
        ({"missing": "mean"}, "--missing takes"),
        ({"index_base": 2}, "--index-base takes"),
        ({"data_format": "xls"}, "--data-format takes"),
    ],
)
def test_bad_options(refusal, options, expected):
    assert expected in refusal(WIDE, **options)


DIGITS = st.from_regex(r"[+-]?[0-9]{1,25}\.[0-9]{4,30}([eE][+-]?[12]?[0-9]{1,2})?", fullmatch=True)
SPELLINGS = st.floats(allow_nan=False, allow_infinity=False).map(repr) | DIGITS


@given(st.lists(SPELLINGS.filter(lambda s: abs(float(s)) < 1e308), min_size=1, max_size=5))
def test_numbers_are_rounded_as_python_rounds_them(read, cells):
    expected = [float(cell) for cell in cells]
    table = "".join(f"{cell};a\n" for cell in cells)
    for data in (
        read(table, decimal="."),
        read(table.replace(".", ","), decimal=","),
        read(table.replace("-", "−"), decimal="."),
        read("".join(f"1 1:{cell}\n" for cell in cells)),
    ):
        assert data.X[:, 0].tolist() == expected


def test_a_fault_deep_in_a_long_file_is_placed(refusal):
    rows = ["0.5,2,a"] * 30_000
    rows[25_000] = "0.5,2x,a"
    assert "line 25001, column 2: '2x' is text" in refusal("\n".join(rows))
