"""Sums of products of affine expressions, which CVXPY takes only as sums of squares."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np


@dataclass
class Form:
    """rest + Σ weight·left·right, over its products."""

    products: list
    rest: object = 0.0

    def times(self, number):
        return Form([(number * w, a, b) for w, a, b in self.products], number * self.rest)

    def _matrix(self):
        """The Q and z for which the products add up to zᵀQz. The last entry of z is 1."""
        factors = {id(factor): factor for _, *pair in self.products for factor in pair}
        row = {key: number for number, key in enumerate(factors)}
        weights = np.zeros((len(row), len(row)))
        for weight, left, right in self.products:
            weights[row[id(left)], row[id(right)]] += weight
        stack = cp.hstack([*factors.values()])
        if not stack.is_affine():
            raise cp.DCPError("a product's factor is not affine")
        variables = stack.variables()
        for variable in variables:
            variable.value = np.zeros(variable.shape)
        slopes = stack.grad
        rows = [slopes[v].toarray() for v in variables]
        affine = np.vstack([*rows, stack.value])
        matrix = affine @ weights @ affine.T
        return (matrix + matrix.T) / 2, cp.hstack([*variables, 1])

    def root(self):
        """A vector whose squared length is the form."""
        matrix, z = self._matrix()
        factor = _factor(matrix)
        if factor is None or isinstance(self.rest, cp.Expression):
            raise cp.DCPError("the form is not a sum of squares")
        return cp.hstack([factor @ z, np.sqrt(self.rest)])

    def expression(self):
        matrix, z = self._matrix()
        curved = matrix.copy()
        curved[-1] = curved[:, -1] = 0
        for squares, others in ((matrix, 0), (curved, (2 * matrix[-1]) @ z - matrix[-1, -1])):
            for sign in (1, -1):
                if (factor := _factor(sign * squares)) is not None:
                    return sign * cp.sum_squares(factor @ z) + others + self.rest
        raise cp.DCPError("the form is indefinite")


def _factor(matrix):
    """R with RᵀR = matrix, or None if there is none."""
    values, vectors = np.linalg.eigh(matrix)
    rounding = 1e-12 * abs(values).max()
    if values[0] < -rounding:
        return None
    kept = values >= rounding
    return (vectors[:, kept] * np.sqrt(values[kept])).T


def total(terms):
    forms = [term for term in terms if isinstance(term, Form)]
    rest = sum(term.rest if isinstance(term, Form) else term for term in terms)
    return Form([p for form in forms for p in form.products], rest) if forms else rest


def closed(value):
    return value.expression() if isinstance(value, Form) else value
