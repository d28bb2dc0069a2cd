"""Kernels: the four standard ones, a precomputed matrix, and the user's own."""

from svmsym.kernels.base import Kernel
from svmsym.kernels.custom import CustomKernel
from svmsym.kernels.feature_map import FeatureMap
from svmsym.kernels.inner_product import Linear, Polynomial, Sigmoid
from svmsym.kernels.precomputed import Precomputed
from svmsym.kernels.rbf import RBF
from svmsym.kernels.stored import kernel_from_json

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
