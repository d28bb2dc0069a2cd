import io
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from svmsym.cli import main
from svmsym.examples import EIGHTEEN_POINTS, TWENTY_POINTS


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.fixture
def svmsym(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder with a few small files, and asserts its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SVMSYM_DEBUG", "1")
    for name, (X, y) in (("apart.csv", EIGHTEEN_POINTS), ("mixed.csv", TWENTY_POINTS)):
        rows = (f"{a},{b},{'up' if s > 0 else 'down'}\n" for (a, b), s in zip(X, y, strict=True))
        Path(name).write_text("east,north,side\n" + "".join(rows))
    Path("trees.csv").write_text(
        "height,girth,tree\n0,1,ash\n1,0,ash\n4,5,elm\n5,3,elm\n9,0,oak\n8,2,oak\n"
    )

    def run(*words, status=0, stdin=""):
        """Text is split at spaces. A path, or each word of a list, is passed whole."""
        parts = (
            w.split() if isinstance(w, str) else w if isinstance(w, list) else [w] for w in words
        )
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        ran = Ran(main([str(word) for part in parts for word in part]), *capsys.readouterr())
        assert ran.status == status, ran.err
        return ran

    return run
