"""The two floating-point types, and their roundings."""

import numpy as np

EPSILON = float(np.finfo(np.float64).eps)
WIDE = np.longdouble  # 64 bits of mantissa on x86; where it is float64, more solves miss the target
WIDE_EPSILON = float(np.finfo(WIDE).eps)
