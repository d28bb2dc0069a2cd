"""Each problem's full document, built once for all the tests that print it."""

from functools import cache

from svmsym.render.sections import derivation_document
from svmsym.symbolic.engine import derived
from tests.support.problems import PROBLEMS


@cache
def document(name):
    return derivation_document(derived(PROBLEMS[name]))


# Two lecturers' styles.
NOTES = {"inner": "transpose", "samples": "superscript"}
SLIDES = {
    "notation": "alpha",
    "inner": "transpose",
    "vectors": "arrow",
    "norms": "subscript",
    "ranges": "forall",
}


@cache
def styled(name):
    """In each of the two."""
    return [derivation_document(derived(PROBLEMS[name]), **style) for style in (NOTES, SLIDES)]
