"""The source of the helpers that a generated module carries with it."""

READER = '''\
class _Reader:
    """Checks arguments, reads the sizes off them, and numbers their labels."""

    def __init__(self, sizes):
        self.sizes = {size: count for size, count in sizes.items() if count is not None}
        self.labels = {}

    def size(self, size):
        if size not in self.sizes:
            raise ValueError(f"no data shows the size {size}: pass it")
        return self.sizes[size]

    def shaped(self, name, array, shape):
        if array.ndim == 0 and shape:  # one number stands for every entry
            array = np.full([self.size(size) for size in shape], array)
        if array.ndim == 1 and len(shape) == 2:  # one feature
            array = array[:, None]
        if array.ndim == 2 and len(shape) == 1 and array.shape[1] == 1:  # a column
            array = array[:, 0]
        if array.ndim != len(shape) or not array.size:
            raise ValueError(f"{name} must have the shape ({', '.join(shape)}), not {array.shape}")
        for size, count in zip(shape, array.shape, strict=True):
            if self.sizes.setdefault(size, count) != count:
                raise ValueError(f"{name} has {size} = {count}, but {size} = {self.sizes[size]}")
        return array

    def numbers(self, name, value, *shape, kind="finite"):
        array = self.shaped(name, np.asarray(value, dtype=float), shape)
        if not np.isfinite(array).all():
            raise ValueError(f"{name} must be finite")
        if not {"positive": array > 0, "nonnegative": array >= 0}.get(kind, np.True_).all():
            raise ValueError(f"{name} must be {kind}")
        return array
'''

POSITIONS = """
    def positions(self, name, value, group, *shape):
        array, labels = self.shaped(name, np.asarray(value), shape), self.labels[group]
        if not np.isin(array, labels).all():
            raise ValueError(f"{name} must hold only the labels {labels.tolist()}")
        return np.searchsorted(labels, array)
"""

INDICES = '''
    def measure(self, size, value, axis):
        if np.ndim(value) > axis:
            self.sizes.setdefault(size, np.shape(value)[axis])

    def learn(self, size, *values, first=None):
        """Labels that cover the set are its members, in order. Other numbers are positions."""
        labels = np.unique(np.concatenate([np.ravel(value) for value in values]))
        whole, count = labels.dtype.kind in "iuf" and not np.any(labels % 1), self.sizes.get(size)
        if first not in (None, 0, 1):
            raise ValueError(f"first_index must be 0 or 1, not {first!r}")
        if count and first is not None and labels.dtype.kind in "iuf":
            labels = np.arange(count) + first
        elif count and whole and len(labels) != count:
            if 0 not in labels and count not in labels:
                raise ValueError(f"positions in {size} may count from 0 or 1: pass first_index")
            labels = np.arange(count) + (0 not in labels)
        elif first is not None and whole and (labels != first + np.arange(len(labels))).any():
            raise ValueError(f"no data shows the size {size} that the positions lie in: pass it")
        if self.sizes.setdefault(size, len(labels)) != len(labels):
            raise ValueError(f"there are {len(labels)} different labels, but {size} = {count}")
        self.labels[size] = labels
'''

RENUMBERING = """
    def warn_if_renumbered(self, size):
        labels = self.labels[size]
        whole = labels.dtype.kind in "iuf" and not np.any(labels % 1)
        if whole and not (labels[0] in (0, 1) and np.ptp(labels) == len(labels) - 1):
            note = f"labels were renumbered to 1..{size}: if they are positions, pass first_index"
            warnings.warn(note, stacklevel=3)
"""

SIGNS = '''
    def signs(self, name, value, *shape):
        """Of two labels, the one that sorts later is +1. Only y must show both."""
        if name not in self.labels:
            plain = (name != "y" or not shape) and np.isin(value, (-1, 1)).all()
            self.labels[name] = np.unique((-1, 1) if plain else value)
            if (count := len(self.labels[name])) != 2:
                raise ValueError(f"{name} must hold two different labels, not {count}")
        return 2.0 * self.positions(name, value, name, *shape) - 1
'''

SOLUTION = '''\
class _Solution(dict):
    """A dict that keeps, as attributes, what `decision_function` needs besides."""
'''

GRAM = '''\
def _gram(kernel, left, right):
    """The inner product of each vector of `left` with each vector of `right`."""
    rows, columns = left.reshape(-1, left.shape[-1]), right.reshape(-1, right.shape[-1])
    values = rows @ columns.T if kernel is None else np.asarray(kernel(rows, columns), dtype=float)
    if values.shape != (len(rows), len(columns)):
        raise ValueError("kernel(A, B) must give one value for each row of A and each row of B")
    return values.reshape(left.shape[:-1] + right.shape[:-1])
'''

SQUARED_NORMS = '''\
def _squared_norms(kernel, points):
    """The diagonal of `_gram`, without the rest."""
    return np.array([_gram(kernel, point, point) for point in points])
'''

SPLIT = '''\
def _split(vector, *shapes):
    """Consecutive parts of a vector, in these shapes."""
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
    parts = np.split(vector, ends[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
'''

MINIMISE = '''\
def _minimise(P, q, G=None, h=None, A=None, b=None):
    """The minimiser of u'Pu/2 + q'u under Gu <= h and Au = b, and the two sets of multipliers."""
    blocks = [None if M is None else np.array(M, dtype=float) for M in (P, q, G, h, A, b)]
    if not all(M is None or np.isfinite(M).all() for M in blocks):
        raise ValueError("with these arguments the problem divides by zero or overflows")
    # cvxopt does not check convexity, and can call a saddle point optimal.
    eigenvalues = np.linalg.eigvalsh(blocks[0])
    if eigenvalues[0] < -1e-10 * eigenvalues[-1]:
        raise ValueError(f"the dual is not concave: P has the eigenvalue {eigenvalues[0]:.3g}")
    matrices = [None if M is None else cvxopt.matrix(M) for M in blocks]
    # Redundant equalities make the Newton system singular, which the regularised LDL copes with.
    for tolerance in (1e-10, 1e-8):
        for solver, extra in ((None, {}), ("ldl", {"kktreg": 1e-11, "refinement": 2})):
            # With a larger abstol, any answer would pass for a problem whose optimum is tiny.
            options = {"abstol": 1e-20, "reltol": tolerance, "feastol": tolerance, **extra}
            options["show_progress"] = False
            try:
                found = cvxopt.solvers.qp(*matrices, kktsolver=solver, options=options)
            except (ArithmeticError, ValueError):
                continue
            # Without inequalities the status is always "optimal", so look at the residuals too.
            residual = found["primal infeasibility"] + found["dual infeasibility"]
            if found["status"] == "optimal" and residual <= 2 * tolerance:
                return [np.array(found[part]).ravel() for part in "xzy"]
    raise RuntimeError(
        "cvxopt did not converge: either the problem has no optimum on this data, "
        "or the features need scaling"
    )
'''
