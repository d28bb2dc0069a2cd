"""Reading the model files that LIBSVM's svm-train writes."""

from __future__ import annotations

import os
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from svmsym.auditing.model_text import Header, Line, lines_of
from svmsym.errors import DataError
from svmsym.files.text import source_name
from svmsym.ground.types import Array, Points
from svmsym.kernels import Kernel, kernel_from_json
from svmsym.printing import always_prints

CLASSIFIERS = ("c_svc", "nu_svc")
_TYPES = (*CLASSIFIERS, "one_class", "epsilon_svr", "nu_svr")
_KERNEL_PARAMETERS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}
_KEYS = (
    *("svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho"),
    *("label", "probA", "probB", "prob_density_marks", "nr_sv"),
)
_LARGEST_INDEX = 2**31 - 2


@always_prints
@dataclass(frozen=True, eq=False, repr=False)
class LibsvmModel:
    """A model file's contents, under the file's own names.

    `coefficients` has a column for each support vector and nr_class − 1 rows. Column k of `vectors`
    is the file's index k, so that column 0 holds the serial numbers of a precomputed kernel.
    """

    source: str
    svm_type: str
    kernel_type: str
    kernel_parameters: dict[str, float]
    rho: Array
    label: Array
    nr_sv: Array
    coefficients: Array
    vectors: Points

    @property
    def precomputed(self) -> bool:
        return self.kernel_type == "precomputed"

    @property
    def is_regression(self) -> bool:
        return self.svm_type.endswith("svr")

    @property
    def width(self) -> int:
        """The largest feature index that a support vector uses, or the largest serial number."""
        return int((self.vectors.data if self.precomputed else self.vectors.indices).max(initial=0))

    @property
    def kernel(self) -> Kernel:
        try:
            return kernel_from_json({"name": self.kernel_type, **self.kernel_parameters})
        except DataError as error:
            raise DataError(f"{self.source} cannot be audited: {error}") from None

    def __repr__(self) -> str:
        return (
            f"<LibsvmModel {self.source}: {self.svm_type}, {self.kernel_type} kernel, "
            f"{self.vectors.shape[0]} support vectors>"
        )


def read_libsvm_model(path: str | os.PathLike[str]) -> LibsvmModel:
    """Read a model file, for `audit` or to learn how its data should be read."""
    return libsvm_model(source_name(path), lines_of(path))


def libsvm_model(source: str, lines: list[Line]) -> LibsvmModel:
    if not lines or lines[0].words[0] not in _KEYS:
        other = {"solver_type": "; this is LIBLINEAR's format"}
        hint = other.get(lines[0].words[0], "") if lines else "; this file is empty"
        raise DataError(f"{source} is not a LIBSVM model, which starts with svm_type{hint}")
    header = Header("LIBSVM", source, lines, _KEYS, "SV")
    body = header.body
    svm_type = header.choice("svm_type", _TYPES)
    kernel_type = header.choice("kernel_type", tuple(_KERNEL_PARAMETERS))
    parameters = {key: header.reals(key)[0] for key in _KERNEL_PARAMETERS[kernel_type]}
    (classes,), (total,) = header.wholes("nr_class"), header.wholes("total_sv")
    if classes < 2 or (classes > 2 and svm_type not in CLASSIFIERS):
        raise header.lines["nr_class"].fault(f"a {svm_type} of {classes} classes cannot be audited")
    rho = header.reals("rho", classes * (classes - 1) // 2)
    label, nr_sv = _classes(header, classes, total) if svm_type in CLASSIFIERS else ([], [])
    if len(body) != total:
        raise DataError(
            f"{source} has {len(body)} support vectors, but total_sv says {total}: it is damaged "
            "or cut short"
        )
    coefficients, vectors = _support_vectors(body, classes - 1, kernel_type == "precomputed")
    arrays = np.array(rho), np.array(label, int), np.array(nr_sv, int)
    return LibsvmModel(source, svm_type, kernel_type, parameters, *arrays, coefficients, vectors)


def _classes(header: Header, classes: int, total: int) -> tuple[list[int], list[int]]:
    label, nr_sv = header.labels(classes), header.wholes("nr_sv", classes)
    if sum(nr_sv) != total:
        raise header.lines["nr_sv"].fault(f"nr_sv adds up to {sum(nr_sv)}, not to total_sv {total}")
    return label, nr_sv


def _support_vectors(lines: list[Line], leading: int, precomputed: bool) -> tuple[Array, Points]:
    coefficients: list[float] = []
    indices: list[int] = []
    values: list[float] = []
    starts = [0]
    for line in lines:
        if len(line.words) < leading:
            raise line.fault(f"a support vector needs {leading} coefficients")
        coefficients += map(line.real, line.words[:leading])
        pairs = [word.partition(":") for word in line.words[leading:]]
        if stray := [word for word, colon, _ in pairs if not colon]:
            raise line.fault(f"{stray[0]!r:.40} is not of the form index:value")
        places = [line.whole(index, 0) for index, _, _ in pairs]
        if any(a >= b for a, b in pairwise([*places, _LARGEST_INDEX + 1])):
            raise line.fault(f"indices must ascend, and be at most {_LARGEST_INDEX}")
        if precomputed and (places != [0] or not line.whole(pairs[0][2], 1)):
            raise line.fault("with a precomputed kernel, a support vector is 0:serial")
        indices += places
        values += [line.real(value) for _, _, value in pairs]
        starts.append(len(indices))
    shape = len(lines), max(indices, default=0) + 1
    vectors = sparse.csr_array((np.array(values), np.array(indices, int), starts), shape=shape)
    vectors.eliminate_zeros()
    return np.reshape(coefficients, (len(lines), leading)).T, vectors
