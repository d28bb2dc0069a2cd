"""Lean on one file, or on several problems' files that share one copy of the lemmas."""

import os
import re
import subprocess
from functools import cache

import svmsym
from svmsym.codegen.lean.lemmas import needed, paragraphs
from tests.support.problems import EVERY

EXHAUSTIVE = os.environ.get("SVMSYM_PROOFS") == "all"
STANDARD = {"propext", "Classical.choice", "Quot.sound"}


@cache
def file_of(name):
    return svmsym.derive(EVERY[name]).lean()


def run(lean, text):
    done = subprocess.run(
        [lean, "--stdin"], input=text, capture_output=True, encoding="utf-8", timeout=1800
    )
    return done.returncode, done.stdout + done.stderr


def axioms(output):
    """By theorem. One whose proof was rejected has sorryAx among them."""
    found = re.findall(r"'(\S+)' depends on axioms: \[(.*?)\]", output, re.DOTALL)
    return {name: set(re.findall(r"[\w.]+", listed)) for name, listed in found}


def statements(text):
    return text[text.index("section Statements") : text.index("/-! # Proofs")]


def theorems(text):
    return text[text.index("section Theorems") :]


def together(parts):
    """One file with each part in a namespace of its name."""
    body = "\n".join(f"namespace {name}\n{part}\nend {name}\n" for name, part in parts.items())
    used = " ".join(re.findall(r"Proof\.(\w+)", body))
    lemmas = needed((*paragraphs("sums"), *paragraphs("identity"), *paragraphs("facts")), used)
    start = ["namespace Proof\nvariable {sqrt exp log : 𝕂 → 𝕂}", *lemmas, "end Proof"]
    return "\n\n".join([*paragraphs("vocabulary"), *start, body])
