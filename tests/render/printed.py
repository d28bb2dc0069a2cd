"""Each problem's full document, built once for all the tests that print it."""

from functools import cache

from svmsym.render.sections import derivation_document
from svmsym.symbolic.engine import derived
from tests.support.problems import PROBLEMS


@cache
def document(name):
    return derivation_document(derived(PROBLEMS[name]))
