"""Every reader gives the text that was written, in each encoding that needs no option."""

import random

import pytest

import svmsym
from svmsym.auditing import read_libsvm_model
from svmsym.files import read_text

WESTERN = ["café", "größe", "ÉTÉ", "ÁÉÍÓÚ", "ça", "à", "Þór", "°C", "€", "½", "œuf", "l’eau", "–"]
OTHER = ["α", "θ₀", "да", "猫", "日本語", "שלום", "हाँ", "😀", "−1", "Łódź"]
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
UNMARKED = ["utf-8", "cp1252", "utf-16-le", "utf-16-be"]
FORMS = [("\ufeff", name) for name in MARKED] + [("", name) for name in UNMARKED]


def tables(words, seed):
    draw = random.Random(seed)
    for rows in [2, 3, 4, 6, 20] * 40 + [3000]:
        mark, width, labels = draw.choice(",;\t |"), draw.choice([1, 2, 5]), draw.sample(words, 2)
        header = [draw.choices(words, k=width + 1)] * draw.randint(0, 1)
        body = [
            [*(f"{draw.gauss(0, 3):.3f}" for _ in range(width)), draw.choice(labels)]
            for _ in range(rows)
        ]
        yield "".join(mark.join(row) + "\n" for row in header + body)


@pytest.mark.parametrize(("mark", "encoding"), FORMS)
def test_tables_small_and_large(tmp_path, mark, encoding):
    pools = [["1", "-1", "no"], WESTERN] + [OTHER + WESTERN] * (encoding != "cp1252")
    late = "1 1:0.5 2:0.25\n" * 100_000 + "# café\n"
    # The detector files the last two under UTF-16, whose reading of them has the same hash.
    fixed = [late, "6|8|à\n8.0788|1|à\n", "ça\n-1,3\n1,-1.3142\n", "-1.9541 -1\n# ÉTÉ"]
    for text in [*fixed, *(text for words in pools for text in tables(words, encoding))]:
        (tmp_path / "f").write_bytes((mark + text).encode(encoding))
        assert read_text(tmp_path / "f") == text


def test_a_comment_does_not_choose_the_encoding(read):
    assert read("# coding: cp1252\n1,é\n2,è\n").y.tolist() == ["é", "è"]


def test_tiny_unmarked_utf_16_that_is_not_latin_needs_the_option(read, refusal):
    content = "0.7496|日本語\n8|中文\n".encode("utf-16-le")
    assert "--encoding" in refusal(content)
    assert read(content, encoding="utf-16-le").y.tolist() == ["日本語", "中文"]


@pytest.mark.parametrize("padding", ["", " "])
def test_another_code_page_is_refused_at_its_line(refusal, padding):
    assert "line 2: this is not UTF-8" in refusal(f"1,a\n2,はい、\n{padding}".encode("shift-jis"))


@pytest.mark.parametrize(("mark", "encoding"), FORMS)
def test_problems_and_libsvm_models(tmp_path, mark, encoding):
    text = svmsym.catalogue()["hard-margin"].text.replace("Hard", "Größe – “é”")
    (tmp_path / "p.svm").write_bytes((mark + text).encode(encoding))
    assert svmsym.derive(tmp_path / "p.svm").problem.title.startswith("Größe – “é”")
    model = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0.5\nSV\n1 1:2\n"
    (tmp_path / "m").write_bytes((mark + model).encode(encoding))
    assert read_libsvm_model(tmp_path / "m").rho.tolist() == [0.5]


@pytest.mark.parametrize("padding", ["", " "])
def test_a_problem_opens_with_comments_in_any_code_page(tmp_path, padding):
    problem = svmsym.catalogue()["hard-margin"]
    (tmp_path / "p.svm").write_bytes(f"# はい、{padding}\n{problem.text}".encode("shift-jis"))
    assert svmsym.derive(tmp_path / "p.svm").problem.objective == problem.objective


def test_utf_16_in_the_wrong_byte_order_is_never_taken_for_data(refusal):
    assert refusal("4.760;ÉTÉ\n3.424;€\n-0.072;ÉTÉ\n".encode("utf-16-be"), encoding="utf-16-le")
