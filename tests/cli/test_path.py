"""svmsym path."""

from pathlib import Path

import pytest

from svmsym.plot import tracing
from svmsym.tracing import following


def test_it_lists_the_breakpoints_by_line_and_as_json(svmsym):
    command = "path apart.csv --over C --between 0.05,2^3"
    assert "0.06900654372     line 2, alpha: upper → free" in svmsym(command).out
    fields = svmsym(command, "--json").json
    assert fields["breakpoints"][-1] == pytest.approx(116 / 1681) and fields["verified"]
    assert fields["changes"][-1][0]["row"] == 0 and not fields["curved"]


def test_it_measures_held_out_rows_and_draws_a_curved_path(svmsym, monkeypatch):
    monkeypatch.setattr(following, "_GRID", 3)
    monkeypatch.setattr(tracing, "_EVEN", 3)
    ran = svmsym(
        "path mixed.csv --problem logistic --over C --between 1,10 --scale standard",
        "--held-out apart.csv --plot path.svg --json",
    )
    assert ran.json["curved"] and ran.json["breakpoints"] == [] and len(ran.json["solutions"]) == 3
    assert len(ran.json["held_out"]["errors"]) == 3
    assert "held-out error rate" in Path("path.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--over C", 2, "--between"),
        ("--over nu --between 1,2", 2, "no parameter or data nu"),
        ("--over C --between 2,1", 2, "lesser first"),
        ("--over C --between 1,x", 2, "takes a number"),
        ("--over C --between 1,2 -C 3", 2, "given twice"),
        ("--over C --between 1,2 --plot path.txt", 2, "format"),
        ("--over nu --between 0.5,1.5 --problem nu-svc", 1, "no solution"),
        ("--over C --between 1,2 --time-limit 1e-9", 1, "time limit"),
    ],
)
def test_what_cannot_be_followed_is_explained(svmsym, words, status, message):
    assert message in svmsym("path mixed.csv", words, status=status).err
