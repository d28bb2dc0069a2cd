"""scikit-learn estimators whose every fit is solved to a verified optimum."""

try:
    import sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "svmsym.sklearn needs scikit-learn: pip install 'svmsym[sklearn]'", name="sklearn"
    ) from error

from svmsym.sklearn._classifier import SVC
from svmsym.sklearn._regressor import SVR

__all__ = ["SVC", "SVR"]

SVC.__module__ = SVR.__module__ = __name__  # pickles name the public module
