"""Powers of 2 in vector instructions. Importing this module imports numba.

NumPy takes float64 powers one at a time, unless the processor has AVX-512.
"""

from __future__ import annotations

import math
from decimal import Context, Decimal
from functools import partial

import numpy as np

from svmsym.ground.compiling import compiled
from svmsym.ground.types import Array

_WHOLE = 1.5 * 2**52  # adding it rounds to a whole number, which the sum's last bits then hold
_DIGITS = Context(prec=30)
# Taylor's series of 2^r, whose remainder is below ε/30 for |r| ≤ 1/2.
_SERIES = tuple(
    float(_DIGITS.divide(_DIGITS.power(Decimal(2).ln(_DIGITS), k), math.factorial(k)))
    for k in range(13, -1, -1)
)


@partial(compiled, fastmath={"contract"})
def raise_two(exponents: Array, least: float) -> None:
    """2^x in place, within ε of its size, for x up to 1,000. It is 0 from `least` ≥ −1,000 down."""
    for i in range(len(exponents)):
        x, power = exponents[i], 0.0
        shifted = x + _WHOLE
        rest = x - (shifted - _WHOLE)
        for coefficient in _SERIES:
            power = power * rest + coefficient
        scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
        exponents[i] = 0.0 if x <= least else power * scale
