"""Limits on a problem, far above real use, so that absurd input is refused at once."""

from svmsym.errors import ProblemError

CHARACTERS = 50_000
STATEMENTS = 100
NODES = 3_000  # numbers, names and operations in the whole problem
NESTING = 40
EXPONENT = 64  # also for the product of nested exponents
DIGITS = 40
DECIMAL_EXPONENT = 100
NAME_LENGTH = 40
LIVE_INDICES = 4  # a constraint's own indices plus the sums around any one term
CONDITIONS = 16  # in force at any one term
FIXED_SIZE = 1_000_000  # the N of 1..N
BRANCHES = 64  # the linear pieces of one max
FACTORS = 32  # in a product that is searched for an atom
SUMS = 8  # nested in any one term, once multiplied out
TERMS = 2_000  # in any one expression, once multiplied out
BITS = 14_000  # in any one number, once multiplied out; Python prints none much longer

BEYOND_FLOATS = (
    "multiplied out, the problem holds a number, or the inverse of one, that overflows floating "
    "point (about 1e308): rescale its constants"
)


def require(count: int, most: int, what: str, place: tuple[int, int] | None = None) -> None:
    if count > most:
        raise ProblemError(f"this is past the limit of {most} {what}", *(place or ()))
