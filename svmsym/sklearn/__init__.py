"""scikit-learn estimators whose every fit is solved to a verified optimum."""

try:
    import sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "svmsym.sklearn needs scikit-learn: pip install 'svmsym[sklearn]'", name="sklearn"
    ) from error

from svmsym.sklearn._classifier import SVC, NuSVC
from svmsym.sklearn._linear import LinearSVC, LinearSVR
from svmsym.sklearn._one_class import OneClassSVM
from svmsym.sklearn._regressor import SVR, NuSVR

__all__ = ["SVC", "SVR", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM"]
