"""The names of array types."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Points: TypeAlias = Any  # one point a row: a C-ordered float64 array or a csr_array
