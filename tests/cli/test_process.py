"""What a command does with its process: imports, streams, signals and exit statuses."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import svmsym as library
from svmsym.api.solving import solve_beside
from svmsym.cli import console
from svmsym.model import load

ROOT = Path(__file__).parents[2]


def python(*words, environment=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    variables = os.environ | (environment or {})
    return subprocess.run([sys.executable, *words], cwd=ROOT, env=variables, **options)


def test_help_imports_no_heavy_library():
    ran = python("-X", "importtime", "-m", "svmsym", "solve", "--help", text=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "--one-hot" in ran.stdout and "typer" in imported
    assert not imported & {"numpy", "sympy", "scipy", "cvxopt"}


def test_version(svmsym):
    assert svmsym("--version").out == f"svmsym {library.__version__}\n"


def test_an_ascii_terminal_gets_the_symbols_spelt_out():
    words = ("-m", "svmsym", "derive", "soft-margin")
    ran = python(*words, environment={"PYTHONIOENCODING": "ascii"})
    out = ran.stdout.decode("ascii")
    assert ran.returncode == 0 and "0 <= alpha_i <= C" in out and "\\u" not in out


def test_a_closed_pipe_is_silent():
    reader, writer = os.pipe()
    os.close(reader)
    ran = python("-m", "svmsym", "list", stdout=writer)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")


def test_a_closed_pipe_does_not_cost_the_saved_model(svmsym, monkeypatch):
    def closed(_):
        raise BrokenPipeError

    monkeypatch.setattr(console, "result", closed)
    svmsym("solve apart.csv --save model.json", status=141)
    assert load("model.json").verified


def test_ctrl_c_gives_the_best_point_and_overwrites_nothing(svmsym, monkeypatch):
    def pressed(_):
        raise KeyboardInterrupt

    def solve(*arguments, **options):
        return solve_beside(*arguments, **options | {"progress": pressed})

    monkeypatch.setattr("svmsym.model.training.solve_beside", solve)
    Path("old.json").write_text("old")
    fields = svmsym("solve mixed.csv --json --save old.json", status=130).json
    assert fields["status"] == "interrupted" and fields["objective"] > 0
    assert Path("old.json").read_text() == "old"
    svmsym("solve mixed.csv --scale range --save new.json", status=130)
    assert load("new.json").scaling.kind == "range"
    assert svmsym("solve mixed.csv --cv 2 --json", status=130).json["objective"] is None


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (MemoryError, 2, "out of memory"),
        (KeyboardInterrupt, 130, "interrupted"),
        (KeyError, 70, "bug"),
    ],
)
def test_any_exception_becomes_one_message(svmsym, monkeypatch, error, status, message):
    def fail(*_, **__):
        raise error

    monkeypatch.delenv("SVMSYM_DEBUG")
    monkeypatch.setattr("svmsym.cli.inputs.read_data", fail)
    assert message in svmsym("solve mixed.csv", status=status).err


def test_a_missing_extra_is_named_before_the_solve(svmsym, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    ran = svmsym("solve mixed.csv --plot plot.png", status=2)
    assert "svmsym[plot]" in ran.err and ran.out == ""
