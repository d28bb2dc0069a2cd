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
    def measure(self, size, value, axis, cut=0):
        if np.ndim(value) > axis and np.shape(value)[axis]:
            self.sizes.setdefault(size, np.shape(value)[axis] + cut)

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

PARTS = '''
    def padded(self, value, axes):
        """Data over a part of a set, with its ends repeated to fill the set."""
        if not np.size(value) and any(self.size(size) <= sum(cut) for size, cut in axes):
            return np.ones([self.size(size) for size, _ in axes])
        cuts = [cut for _, cut in axes][: np.ndim(value)]
        return np.pad(value, cuts, "edge") if cuts else value
'''

POINTS = '''\
def _points(name, matrices):
    """Vectors whose inner products are the entries of each matrix, and 0 between matrices."""
    stack = matrices.reshape(-1, *matrices.shape[-2:])
    values, vectors = np.linalg.eigh(stack)
    rounding = 1e-10 * np.abs(values).max()
    if np.abs(stack - stack.transpose(0, 2, 1)).max() > rounding or values.min() < -rounding:
        raise ValueError(f"{name} must be symmetric and positive semidefinite")
    blocks = vectors * np.sqrt(np.maximum(values, 0))[:, None]
    points = np.einsum("aij,ab->aibj", blocks, np.eye(len(stack)))
    return points.reshape(*matrices.shape[:-1], -1)
'''

LISTED = '''\
def _tagged(kernel, points):
    """Under a list of kernels, each row once for each, with its number in a last column."""
    if not isinstance(kernel, list | tuple):
        return points
    rows = np.asarray(points, dtype=float)
    rows = rows[:, None] if rows.ndim == 1 else rows
    return np.stack([np.insert(rows, rows.shape[-1], m, axis=-1) for m in range(len(kernel))], -2)


def _joined(kernel):
    """A list of kernels as one: the m-th between points that are tagged m, and 0 across."""

    def joined(left, right):
        values = np.zeros((len(left), len(right)))
        for m, own in enumerate(kernel):
            i, j = left[:, -1] == m, right[:, -1] == m
            if i.any() and j.any():
                values[np.ix_(i, j)] = _gram(own, left[i, :-1], right[j, :-1])
        return values

    return joined if isinstance(kernel, list | tuple) else kernel
'''

FEATURES = '''\
def _features(kernel, *sets):
    """A map to coordinates in which these points have the kernel's inner products.

    The last coordinate is a point's distance from their span.
    """
    basis = np.vstack([points.reshape(-1, points.shape[-1]) for points in sets])
    values, vectors = np.linalg.eigh(_gram(kernel, basis, basis))
    if values[0] < -1e-10 * values[-1]:
        raise ValueError(f"the kernel's matrix has the eigenvalue {values[0]:.3g}")
    kept = values > 1e-14 * values[-1]

    def mapped(points, new=False):
        within = _gram(kernel, points, basis) @ (vectors[:, kept] / np.sqrt(values[kept]))
        rest = np.zeros(points.shape[:-1])
        for place in np.ndindex(rest.shape if new else 0):
            point, inside = points[place], within[place]
            rest[place] = _gram(kernel, point, point) - inside @ inside
        return np.concatenate([within, np.sqrt(np.maximum(rest, 0))[..., None]], axis=-1)

    return mapped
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
