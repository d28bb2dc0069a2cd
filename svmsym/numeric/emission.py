"""Canonical expressions as vectorised functions.

A monomial's factors are grouped by the letters they hold. Each group has no sum in it, so lambdify
turns it into a NumPy function over a grid. The groups are then contracted over the bound letters
by einsum. A lambdified Sum would be a Python loop.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
import sympy
from scipy import sparse

from svmsym.errors import DataError
from svmsym.ground.memory import require_memory
from svmsym.ground.precision import WIDE
from svmsym.ground.types import Array
from svmsym.numeric.data import Axes, Data, KernelVectors, spread
from svmsym.numeric.products import Products
from svmsym.numeric.tables import LARGE, Nonzeros, is_large_table
from svmsym.problem import limits
from svmsym.problem import tree as t
from svmsym.problem.tree import Letter, Node, Ref
from svmsym.symbolic.algebra import Factors, Monomial, Poly, Scope
from svmsym.symbolic.canonical import expand

Reader = Callable[[Products, Axes], Array]


@lru_cache(maxsize=1024)
def _lambdified(expression: sympy.Expr, count: int) -> Callable[..., Any]:
    """The arguments are a0, a1, …, so that no user's text reaches the generated code."""
    return sympy.lambdify(sympy.symbols(f"a:{count}"), expression, modules="math")


def _reader(base: Node, scope: Scope) -> Reader:
    if isinstance(base, Ref):
        shape = scope[base.name].letters

        def entries(products: Products, axes: Axes) -> Array:
            data = products.data
            return data.entries(
                data.array(base.name).reshape(data.shape(shape)), base.indices, axes
            )

        return entries
    if where := _conditions(base):
        return lambda products, axes: 1.0 * products.data.holds(where, axes)
    if isinstance(base, t.Dot) and isinstance(base.left, Ref) and isinstance(base.right, Ref):
        left, right = base.left, base.right
        return lambda products, axes: products.inner(left, right, axes)
    if isinstance(base, t.Call):
        value, parts = base.atom.value, [_nested(part, scope) for part in base.arguments]
        return lambda products, axes: value(*(part(products, axes) for part in parts))
    if isinstance(base, t.Reduction):
        return _reduced(base, scope)
    if isinstance(base, t.Norm):
        squared = _nested(t.SquaredNorm(base.operand), scope)
        return lambda products, axes: np.sqrt(np.maximum(squared(products, axes), 0))
    return _nested(base, scope)  # a divisor


def _conditions(base: Node) -> t.Where:
    """What a base that is 1 or 0 stands for."""
    if isinstance(base, t.Delta):
        return (t.Comparison(base.left, "==", base.right),)
    return (base,) if isinstance(base, t.Comparison) else ()


def _nested(node: Node, scope: Scope) -> Reader:
    """Its free letters are renamed, since its own canonical form might bind the same ones."""
    names = {i: Letter(f"~{number}", i.size) for number, i in enumerate(t.free_letters(node))}
    inner = Emitted(expand(t.reindex(node, names), scope))

    def table(products: Products, axes: Axes) -> Array:
        own = tuple(names.get(i, Letter(f"~~{number}", i.size)) for number, i in enumerate(axes))
        return inner.table(products, own)

    return table


def _reduced(node: t.Reduction, scope: Scope) -> Reader:
    body, join = _nested(node.body, scope), getattr(np, node.atom.fold)

    def table(products: Products, axes: Axes) -> Array:
        data, both = products.data, axes + node.letters
        _require_table(24, data, both)
        entries = np.where(data.holds(node.where, both), body(products, both), node.atom.neutral)
        return join.reduce(entries.reshape(*data.shape(axes), -1), -1, initial=node.atom.neutral)

    return table


class _Group:
    """Factors that hold the same letters, times a coefficient."""

    def __init__(
        self, letters: Axes, factors: Factors, coefficient: sympy.Expr, scope: Scope
    ) -> None:
        self.letters, self.readers = letters, [_reader(base, scope) for base, _ in factors]
        self.parameters = sorted(symbol.name for symbol in coefficient.free_symbols)
        arguments = sympy.symbols(f"a:{len(self.parameters) + len(factors)}")
        renamed = coefficient.xreplace(
            {sympy.Symbol(n): a for n, a in zip(self.parameters, arguments, strict=False)}
        )
        powers = (
            a**power
            for a, (_, power) in zip(arguments[len(self.parameters) :], factors, strict=True)
        )
        self.function = _lambdified(renamed * sympy.Mul(*powers), len(arguments))

    def __call__(self, products: Products) -> Array:
        numbers = (products.data.number(name) for name in self.parameters)
        tables = [read(products, self.letters) for read in self.readers]
        try:
            return np.asarray(self.function(*numbers, *tables), dtype=float)
        except OverflowError:  # from the problem's own numbers, which are Python's integers
            raise DataError(limits.BEYOND_FLOATS) from None


def _less(monomial: Monomial, base: Node) -> Monomial:
    return Monomial(monomial.bound, tuple(f for f in monomial.factors if f[0] != base))


class _Term:
    """A monomial, with its vector and its multiplier set aside where they are asked for."""

    def __init__(
        self,
        monomial: Monomial,
        coefficient: sympy.Expr,
        scope: Scope,
        unknowns: frozenset[str],
        where: t.Where,
    ) -> None:
        refs = monomial.refs()
        self._without = {
            base: cache(partial(_Term, _less(monomial, base), coefficient, scope, unknowns, where))
            for base, power in monomial.factors
            if power == 1 and isinstance(base, Ref) and len(base.indices) == 2
        }
        self.vector = next((ref for ref in refs if scope[ref.name].is_vector), None)
        self.unknown = next((ref for ref in refs if ref.name in unknowns), None)
        self._is_target = bool(unknowns) and self.unknown is None
        if self.unknown and (own := scope[self.unknown.name]).where:
            entry = dict(zip(own.letters, self.unknown.indices, strict=True))
            where += tuple(t.reindex(condition, entry) for condition in own.where)
        factors = tuple(dict.fromkeys((*monomial.factors, *((c, 1) for c in where))))
        self.where = tuple(c for base, _ in factors for c in _conditions(base))
        aside = [ref for ref in (self.unknown, self.vector) if ref]
        self.kept = tuple(
            dict.fromkeys(i for ref in aside for i in t.free_letters(ref) if i in monomial.bound)
        )
        grouped: dict[Axes, Factors] = {}
        for factor in factors:
            if factor[0] not in aside:
                letters = tuple(sorted(t.free_letters(factor[0])))
                grouped[letters] = (*grouped.get(letters, ()), factor)
        self.groups = [
            _Group(letters, factors, sympy.S.One if number else coefficient, scope)
            for number, (letters, factors) in enumerate(
                sorted((grouped or {(): ()}).items(), key=lambda g: len(g[0]))
            )
        ]

    def sparse_table(self, data: Data) -> tuple[Ref, _Term] | None:
        """A factor that is a sparse table of scalars, and the term without it."""
        for table, rest in self._without.items():
            if is_large_table(table, data) and sparse.issparse(data.values[table.name]):
                return table, rest()
        return None

    def _by_product(self, products: Products, axes: Axes) -> Array | None:
        """Where a sparse table is summed over one letter, and no other factor holds the other."""
        if (found := self.sparse_table(products.data)) is None:
            return None
        (first, second), matrix = found[0].indices, products.data.values[found[0].name]
        if (first in axes) == (second in axes):
            return None
        inner, outer, matrix = (
            (second, first, matrix.T) if first in axes else (first, second, matrix)
        )
        assert isinstance(inner, Letter)
        rest, place = found[1].contracted(products, (*axes, inner)), axes.index(outer)
        if rest.shape[place] > 1:
            return None
        rest = np.broadcast_to(rest, (*rest.shape[:-1], matrix.shape[0]))
        summed = (rest.reshape(-1, matrix.shape[0]) @ matrix).reshape(*rest.shape[:-1], -1)
        return summed.swapaxes(place, -1)[..., 0]

    def contracted(self, products: Products, axes: Axes) -> Array:
        """Summed over every letter but the axes, with length 1 along those that it ignores."""
        if (product := self._by_product(products, axes)) is not None:
            return product
        if len(self.groups) == 1 and not self.where and {*self.groups[0].letters} <= {*axes}:
            _require_table(16, products.data, held := self.groups[0].letters)  # nothing to sum
            order = sorted(range(len(held)), key=lambda k: axes.index(held[k]))
            table = self.groups[0](products).transpose(order)
            return products.data.entries(table, tuple([held[k] for k in order]), axes)
        numbers: dict[Letter, int] = {}
        operands: list[Any] = []
        with np.errstate(all="ignore" if self.where else None):
            for group in self.groups:
                operands += [
                    group(products),
                    [numbers.setdefault(i, len(numbers)) for i in group.letters],
                ]
            if self.where and not all(np.isfinite(table).all() for table in operands[::2]):
                # A condition that fails gives 0 even where another factor has no value.
                _require_table(24, products.data, every := tuple(numbers))
                whole = np.einsum(*operands, places := [*numbers.values()])
                operands = [np.where(products.data.holds(self.where, every), whole, 0), places]
        held = tuple(letter for letter in axes if letter in numbers)
        _require_table(16, products.data, held)
        clever = len(operands) > 2 and len(held) < len(numbers) > 1
        if self._is_target and len(held) < len(numbers):
            # Dependent equalities contradict each other if their targets' roundings pile up.
            operands[::2] = [operand.astype(WIDE) for operand in operands[::2]]
        result = np.einsum(*operands, [numbers[letter] for letter in held], optimize=clever)
        return products.data.entries(np.asarray(result, float), held, axes)


@dataclass(frozen=True)
class Affine:
    """matrix·u + shift. `terms` adds up the magnitudes of the shift's terms.

    The matrix is held as its CSR arrays, since SciPy's checks would slow a small solve.
    """

    values: Array
    columns: Array
    starts: Array
    width: int
    shift: Array
    terms: Array
    is_opposite: bool = False  # whether the arrays are those of −matrix, shared with another

    @cached_property
    def matrix(self) -> sparse.csr_array:
        parts = -self.values if self.is_opposite else self.values, self.columns, self.starts
        return sparse.csr_array(parts, shape=(len(self.shift), self.width))

    @cached_property
    def counts(self) -> Array:
        """Each row's number of entries."""
        return self.starts[1:] - self.starts[:-1]


class Emitted:
    """One expression, compiled. To use `affine`, name the multipliers that it is affine in.

    It is 0 wherever `where` fails.
    """

    def __init__(
        self, poly: Poly, unknowns: frozenset[str] = frozenset(), where: t.Where = ()
    ) -> None:
        self.scope = poly.scope
        self.terms = [_Term(*term, poly.scope, unknowns, where) for term in poly]
        self.basis = sorted({term.vector.name for term in self.terms if term.vector})

    def table(self, products: Products, letters: Axes) -> Array:
        """A scalar expression at every value of its free letters."""
        total = np.zeros(products.data.shape(letters))
        for term in self.terms:
            total += term.contracted(products, letters)
        return total

    def weights(self, products: Products, letters: Axes) -> dict[str, Array]:
        """A vector expression, as weights on the named vectors that it combines."""
        count, (spans, points) = products.data.count(letters), self._spans(products.data)
        require_memory(8 * count * points, f"the weights of {count} vectors on {', '.join(spans)}")
        found = np.zeros(count * points)
        for _, shape, row, _, values in self._entries(products, letters, {}):
            found += _scattered(row, values, shape, len(found))
        return {name: found.reshape(count, points)[:, span] for name, span in spans.items()}

    def vectors(self, products: Products, letters: Axes, space: str) -> Array | KernelVectors:
        """A vector expression's value: coordinates, or under a kernel KernelVectors."""
        data, weights = products.data, self.weights(products, letters)
        if space not in data.kernels:
            zero = np.zeros((data.count(letters), data.sizes[space]))
            return sum((w @ data.values[name] for name, w in weights.items()), zero)
        members = [d for d in self.scope.values() if d.role == "data" and d.is_vector_of(space)]
        total = {
            d.name: np.zeros((data.count(letters), data.count(d.letters)))
            for d in members
            if d.name in data.values
        }
        for name, w in weights.items():
            if isinstance(value := data.values[name], KernelVectors):
                for member, inner in value.items():
                    total[member] += w @ inner
            else:
                total[name] += w
        return KernelVectors(total)

    def affine(
        self, products: Products, letters: Axes, offsets: Mapping[str, int], width: int
    ) -> Affine:
        """One row an entry. A vector expression has one for each entry and point of its basis."""
        data = products.data
        height = data.count(letters) * (self._spans(data)[1] or 1)
        require_memory(16 * height, f"a constraint or a square with {height:,} entries")
        shift, terms, triplets, wholes = np.zeros(height), np.zeros(height), [], []
        for term, shape, row, column, values in self._entries(products, letters, offsets):
            if term.unknown is None:
                shift += _scattered(row, values, shape, height)
                terms += _scattered(row, np.abs(values), shape, height)
            elif _is_a_block(row, column, values, height):
                starts = np.arange(height + 1, dtype=np.int32) * column.size
                parts = np.ravel(values), np.tile(column[0].astype(np.int32), height), starts
                wholes.append(sparse.csr_array(parts, shape=(height, width)))
            else:
                triplets.append([spread(part, shape) for part in (values, row, column)])
        found = Affine(*_compressed(triplets, (height, width)), width, shift, terms)
        if not wholes:
            return found
        is_ready = len(wholes) == 1 and not triplets and wholes[0].data.all()
        matrix = wholes[0] if is_ready else sum(wholes, _short_indices(found.matrix))
        return Affine(matrix.data, matrix.indices, matrix.indptr, width, shift, terms)

    def opposite(self, products: Products, letters: Axes, other: Affine) -> Affine:
        """`affine`, where its matrix is known to be minus the other's."""
        constant = copy(self)
        constant.terms = [term for term in self.terms if term.unknown is None]
        own = constant.affine(products, letters, {}, other.width)
        return replace(other, shift=own.shift, terms=own.terms, is_opposite=True)

    def _spans(self, data: Data) -> tuple[dict[str, slice], int]:
        """Where each name's points lie among those of the basis, and how many those are."""
        spans, points = {}, 0
        for name in self.basis:
            start, points = points, points + data.count(self.scope[name].letters)
            spans[name] = slice(start, points)
        return spans, points

    def _entries(
        self, products: Products, letters: Axes, offsets: Mapping[str, int]
    ) -> Iterator[tuple[_Term, tuple[int, ...], Array, Any, Array]]:
        """Each term's rows, columns and values, and the shape that they spread over.

        There is a row for each entry, or for each entry and point.
        """
        data = products.data
        spans, points = self._spans(data)
        for term in self.terms:
            axes = letters + term.kept
            row, column = data.flat(letters, letters, axes), None
            if vector := term.vector:
                point = data.flat(vector.indices, self.scope[vector.name].letters, axes)
                row = row * points + spans[vector.name].start + point
            if unknown := term.unknown:
                own = self.scope[unknown.name].letters
                column = offsets[unknown.name] + data.flat(unknown.indices, own, axes)
            found = None if column is None else term.sparse_table(data)
            if column is not None and found and {*found[0].indices} <= {*axes}:
                read = Nonzeros(found[0], data, axes, 64)
                values = read.values * read(found[1].contracted(products, axes))
                yield term, read.shape, read(row), read(column), values
            else:
                _require_table(48, data, axes)
                yield term, data.shape(axes), row, column, term.contracted(products, axes)


def _is_a_block(row: Array, column: Array, values: Array, height: int) -> bool:
    """Whether a large table gives every row the same columns, so that nothing needs sorting."""
    return (
        LARGE < values.size < 2**30
        and (row.shape, column.shape) == ((height, 1), (1, values.size // height))
        and bool((np.diff(row[:, 0]) == 1).all() and (np.diff(column[0]) > 0).all())
    )


def _short_indices(matrix: sparse.csr_array) -> sparse.csr_array:
    parts = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sparse.csr_array(parts, shape=matrix.shape)


def _require_table(bytes_each: int, data: Data, axes: Axes) -> None:
    what = f"a table over {' × '.join(letter.size for letter in axes)}"
    require_memory(bytes_each * data.count(axes), what)


def _scattered(places: Array, values: Array, shape: tuple[int, ...], length: int) -> Array:
    return np.bincount(spread(places, shape), spread(values, shape), length)


def _compressed(triplets: list[list[Array]], shape: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The CSR arrays of the sum of these values at these rows and columns, with no zeros."""
    if not triplets:
        return np.zeros(0), np.zeros(0, int), np.zeros(shape[0] + 1, int)
    joined = map(np.concatenate, zip(*triplets, strict=True))
    values, rows, columns = triplets[0] if len(triplets) == 1 else joined
    if len(values) > LARGE:  # SciPy's conversion starts slowly, and then needs no sort
        short = np.int32 if max(*shape, len(values)) < 2**31 else np.intp
        matrix = sparse.csr_array((values, (rows.astype(short), columns.astype(short))), shape)
        matrix.eliminate_zeros()
        return matrix.data, matrix.indices, matrix.indptr
    places = rows * shape[1] + columns
    if not (places[1:] > places[:-1]).all():
        places, own = np.unique(places, return_inverse=True)
        values, (rows, columns) = np.bincount(own, values), np.divmod(places, shape[1])
    kept = values.nonzero()[0]
    return values[kept], columns[kept], np.bincount(rows[kept] + 1, None, shape[0] + 1).cumsum()
