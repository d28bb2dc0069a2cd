"""Models: a problem's solutions together with the scaling and the labels that they predict with."""

from svmsym.model.fitted import Model, load
from svmsym.model.scaling import Scaling
from svmsym.model.selection import Search, Trial, cross_validate
from svmsym.model.training import fit

__all__ = ["Model", "Scaling", "Search", "Trial", "cross_validate", "fit", "load"]
