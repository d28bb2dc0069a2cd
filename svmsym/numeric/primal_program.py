"""From a lifted primal and its data to a programme, and from its point back to named values."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.memory import require_memory
from svmsym.ground.types import Array
from svmsym.numeric.data import Data, spread, stacked
from svmsym.numeric.emission import Emitted
from svmsym.numeric.form_vectors import form_vectors, restated
from svmsym.numeric.primal_rows import Row, primal_rows
from svmsym.numeric.products import Products
from svmsym.numeric.pulls import pulls
from svmsym.numeric.spans import Span
from svmsym.problem import tree as t
from svmsym.problem.formulas import atom_of
from svmsym.problem.model import Declaration
from svmsym.solvers.curved.presolve import Reduced, reduced
from svmsym.solvers.curved.program import Point
from svmsym.solvers.curved.terms import Terms
from svmsym.solvers.matrices import Matrix, is_better_dense, placed, repeated, scaled_rows
from svmsym.symbolic.engine import Derived


class Product:
    """weights @ points, which is as large as the data, and so is formed only where it is wanted."""

    def __init__(self, weights: sparse.csr_array, points: Array) -> None:
        self._weights, self._points = weights, points
        self.shape = weights.shape[0], points.shape[1]
        self.size = self.shape[0] * self.shape[1]

    def __getitem__(self, rows: slice) -> Array:
        return self._weights[rows] @ self._points


class PrimalProgram:
    """Its columns are the variables' entries and then the terms. Its rows are the expressions'.

    Its matrix is `plain` plus the `products` with data's vectors, each a (row, column, block).
    A block is read by slices of its rows.
    """

    @np.errstate(all="ignore")
    def __init__(self, found: Derived, data: Data) -> None:
        self.found, self.forms = found, form_vectors(found, data)
        lifted = restated(found.record.lifted.problem, self.forms)
        self.lifted, self.data, self._compiled = lifted, data, primal_rows(lifted)
        self._scope, meanings = self._compiled.scope, self._compiled.meanings
        spaces = {declared.size for declared in lifted.unknowns if declared.is_vector}
        self.spans = {space: Span(space, lifted.givens, data) for space in spaces}
        curved = [name for name, node in meanings.items() if not isinstance(node, t.Ref | t.Dot)]
        own = [*lifted.variables, *(self._scope[name] for name in curved)]
        self.columns, self._width = self._laid_out(own)
        prices = [self._scope[constraint.name] for constraint in lifted.constraints]
        self.rows, height = self._laid_out(prices, 1)

        self._products = Products(data, self._scope)
        self.products: list[tuple[int, int, Matrix]] = []
        parts = [self._affine(row) for row in self._compiled.rows]
        exists = np.concatenate([self._exists(declared) for declared in own])
        self.terms = [self._terms(name, exists) for name in curved]
        for name, (_, columns) in zip(curved, self.terms, strict=True):
            exists[self.columns[name]] = False  # the length of no entries is 0
            exists[columns] = True
        self.plain = sparse.csr_array(sparse.vstack([matrix for matrix, _ in parts], "csr"))
        self.plain.data[~exists[self.plain.indices]] = 0
        self.plain.eliminate_zeros()
        self.shift = np.concatenate([shift for _, shift in parts])
        self.equal = np.zeros(height, bool)
        for constraint in lifted.constraints:
            self.equal[self.rows[constraint.name]] = constraint.relation == "=="

    @cached_property
    def reduced(self) -> Reduced:
        matrix = self.plain.copy()
        for top, left, block in self.products:
            require_memory(120 * block.size, "the constraints' inner products")
            matrix = matrix + placed(block[:], top, left, matrix.shape)
        if not (np.isfinite(matrix.data).all() and np.isfinite(self.shift).all()):
            raise DataError(
                "with this data and these parameters, the problem divides by zero or overflows"
            )
        return reduced(matrix, self.shift, self.equal, self.terms)

    def _coordinates(self, declared: Declaration) -> int:
        return self.spans[declared.size].width if declared.is_vector else 1

    def _laid_out(self, names: list[Declaration], end: int = 0) -> tuple[dict[str, slice], int]:
        places = {}
        for declared in names:
            start, end = end, end + self.data.count(declared.letters) * self._coordinates(declared)
            places[declared.name] = slice(start, end)
        require_memory(400 * end, f"a problem with {end:,} unknowns")
        return places, end

    def _exists(self, declared: Declaration) -> Array:
        return np.repeat(self.data.exists(declared).ravel(), self._coordinates(declared))

    def _linear(self, emitted: Emitted, row: Row) -> tuple[sparse.csr_array, Array]:
        """With each stand-in for a vector, or for an inner product, opened into coordinates."""
        names = sorted({term.unknown.name for term in emitted.terms if term.unknown})
        ends = np.cumsum([0, *(self.data.count(self._scope[name].letters) for name in names)])
        letters, offsets = (
            row.constraint.letters if row.constraint else (),
            dict(zip(names, ends, strict=False)),
        )
        affine = emitted.affine(self._products, letters, offsets, int(ends[-1]))
        total = sparse.csr_array((affine.matrix.shape[0], self._width))
        for name, start, end in zip(names, ends, ends[1:], strict=False):
            block, meaning = affine.matrix[:, start:end], self._compiled.meanings.get(name)
            if isinstance(meaning, t.Dot):
                assert isinstance(meaning.left, t.Ref) and isinstance(meaning.right, t.Ref)
                vector = self._scope[name := meaning.left.name]
                points = self.spans[vector.size].points(meaning.right.name)
                product = self._product(block, points, vector)
                top = self.rows[row.constraint.name].start if row.constraint else 0
                if not (row.constraint and self._scope[row.constraint.name].is_vector):
                    self.products.append((top, self.columns[name].start, product))
                    continue
                block = product[:]
            elif isinstance(meaning, t.Ref):
                width = self._coordinates(self._scope[name := meaning.name])
                block = sparse.kron(block, sparse.eye(width), "csr")
            own = placed(block, 0, self.columns[name].start, (block.shape[0], self._width))
            total = own + total if total.nnz else own
        return sparse.csr_array(total), affine.shift

    def _product(self, weights: sparse.csr_array, points: Matrix, vector: Declaration) -> Matrix:
        """Weights on the inner products of a vector with these points, as on its coordinates."""
        count, what = self.data.count(vector.letters), f"the constraints on {vector.name}"
        is_whole = count == 1 and not vector.where and np.diff(weights.indptr).all()
        if is_whole and not sparse.issparse(points):
            require_memory(8 * weights.shape[0] * points.shape[1], what)
            return Product(weights, points)
        opened = repeated(points, count)
        entries = np.diff(opened.indptr)[weights.indices].sum()
        require_memory(24 * min(entries, weights.shape[0] * opened.shape[1]), what)
        product = sparse.csr_array(weights @ opened)
        if vector.where:
            product.data[~self._exists(vector)[product.indices]] = 0
        return product

    def _affine(self, row: Row) -> tuple[sparse.csr_array, Array]:
        matrix, shift = self._linear(row.rest, row)
        if row.constraint is None or not (price := self._scope[row.constraint.name]).is_vector:
            return matrix, shift
        span, count = self.spans[price.size], self.data.count(price.letters)
        points = stacked(
            [span.points(name) for name in row.rest.basis] or [np.zeros((1, span.width))]
        )
        matrix = _in_coordinates(matrix, points)
        if row.vectors.terms:
            matrix = matrix + self._linear(row.vectors, row)[0]
        return matrix, (shift.reshape(count, -1) @ points).ravel()

    def _terms(self, name: str, exists: Array) -> tuple[Terms, Array]:
        """Those that exist, with the column that stands for each."""
        node, letters, data = self._compiled.meanings[name], self._scope[name].letters, self.data
        assert isinstance(node, t.Call | t.Reduction | t.Norm | t.SquaredNorm)
        axes, count, atom = letters + t.binders(node), data.count(letters), atom_of(node)
        allowed = data.holds(node.where if isinstance(node, t.Reduction) else (), axes)
        arguments = []
        for operand in t.operands(node):
            assert isinstance(operand, t.Ref)
            declared = self._scope[operand.name]
            width = self._coordinates(declared)
            entry = spread(data.flat(operand.indices, declared.letters, axes), data.shape(axes))
            places = self.columns[operand.name].start + entry[:, None] * width + np.arange(width)
            places[~spread(allowed, data.shape(axes))] = -1
            arguments.append(places.reshape(count, -1))
        table = np.hstack(arguments)[None] if atom.variadic else np.array(arguments)
        present = np.append(exists, False)[table].all(axis=0)
        terms = Terms(atom, table[:, present], np.nonzero(present)[0], count)
        kept = present.any(axis=1)
        return terms.only(kept), self.columns[name].start + np.flatnonzero(kept)

    def named_prices(self, prices: Array, known: Data | None = None) -> dict[str, Array]:
        """The multipliers from a price for every row, with a vector's in coordinates."""
        found = {name: self._shaped(prices[rows], name) for name, rows in self.rows.items()}
        for form in self.forms:
            name = form.constraint.name
            found[name] = form.multipliers(found[name][0], self.spans[form.space], known) + 0.0
        return found

    def _shaped(self, flat: Array, name: str) -> Array:
        declared = self._scope[name]
        if declared.is_vector:
            return flat.reshape(self.data.count(declared.letters), -1) + 0.0
        return flat.reshape(self.data.shape(declared.letters)) + 0.0

    def recover(self, point: Point) -> dict[str, Any]:
        return self.named(self.reduced.variables(point.z), self.reduced.prices(point.prices))

    def named(self, z: Array, prices: Array) -> dict[str, Any]:
        """Every variable and multiplier, from every column's value and every row's price."""
        lifted = self.found.record.lifted.problem
        own = {d.name: self._shaped(z[self.columns[d.name]], d.name) for d in lifted.variables}
        values: dict[str, Any] = self.named_prices(prices, self.data.with_values(own))
        guesses = pulls(self.found, self.data.with_values(values)) if self.data.kernels else {}
        values |= own
        for name, space in ((d.name, d.size) for d in lifted.unknowns if d.is_vector):
            values[name] = self.spans[space].vectors(values[name], guesses.get(name, {}))
        return values


def _in_coordinates(matrix: sparse.csr_array, points: Matrix) -> sparse.csr_array:
    """From a row for each entry and point, one for each entry and coordinate."""
    (count, width), used = points.shape, np.flatnonzero(np.bincount(matrix.indices))
    if matrix.shape[0] == count and is_better_dense(matrix.nnz, count, len(used)):
        block = sparse.csr_array(points.T @ matrix[:, used].toarray())
        parts = block.data, used[block.indices], block.indptr
        return sparse.csr_array(parts, shape=(width, matrix.shape[1]))
    combined = sparse.coo_array(matrix)
    entry, point = np.divmod(combined.row.astype(np.intp), count)
    picked = sparse.coo_array(scaled_rows(sparse.csr_array(points)[point], combined.data))
    places = entry[picked.row] * width + picked.col, combined.col[picked.row]
    shape = matrix.shape[0] // count * width, matrix.shape[1]
    return sparse.csr_array((picked.data, places), shape=shape)
