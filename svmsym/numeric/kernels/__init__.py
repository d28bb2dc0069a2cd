"""Kernels: the four standard ones, a precomputed matrix, and the user's own."""

from svmsym.numeric.kernels.base import Kernel
from svmsym.numeric.kernels.custom import CustomKernel
from svmsym.numeric.kernels.feature_map import FeatureMap
from svmsym.numeric.kernels.inner_product import Linear, Polynomial, Sigmoid
from svmsym.numeric.kernels.precomputed import Precomputed
from svmsym.numeric.kernels.rbf import RBF
from svmsym.numeric.kernels.stored import kernel_from_json

__all__ = [
    "RBF",
    "CustomKernel",
    "FeatureMap",
    "Kernel",
    "Linear",
    "Polynomial",
    "Precomputed",
    "Sigmoid",
    "kernel_from_json",
]
