"""From a derivation to numbers: lambdified functions, kernels, the QP and its solvers."""
