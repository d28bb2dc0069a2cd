"""The source of the functions through which a generated module calls cvxopt."""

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

ROWS = '''\
def _rows(matrix, side, columns, equal):
    """A constraint's rows that hold one of these columns: the matrix, the side, and which."""
    if matrix is None:
        matrix, side = np.zeros((0, len(columns))), np.zeros(0)
    matrix = matrix[:, columns]
    held = matrix.any(axis=1)
    if np.any(side[~held] != 0 if equal else side[~held] < 0):
        raise RuntimeError("the problem has no optimum on this data")
    return matrix[held], 1.0 * side[held], held


def _spread(values, places):
    whole = np.zeros(len(places))
    whole[places] = values
    return whole
'''

WITHIN = '''\
def _minimise_within(P, q, G=None, h=None, A=None, b=None, exists=None):
    """The same, with 0 for each unknown and each constraint that a condition leaves out."""
    exists = np.ones(len(q), dtype=bool) if exists is None else exists > 0
    (G, h, signed), (A, b, equal) = _rows(G, h, exists, False), _rows(A, b, exists, True)
    blocks = [M if len(M) else None for M in (G, h, A, b)]
    found = _minimise(P[np.ix_(exists, exists)], q[exists], *blocks) if exists.any() else [[]] * 3
    return [_spread(*pair) for pair in zip(found, (exists, signed, equal), strict=True)]
'''

CONVEX = '''\
class _Term:
    """z[own] is a function of z[arguments], entry by entry.

    With no `value`, it is bounded by their norm: that is, after the linear map `turn` of them all.
    """

    def __init__(
        self, own, arguments, value=None, slopes=None, positive=(), neutral=None, turn=None
    ):
        self.own = np.ravel(own)
        self.places = np.hstack([np.reshape(places, (len(self.own), -1)) for places in arguments])
        self.value, self.slopes, self.positive, self.neutral = value, slopes, positive, neutral
        self.turn = np.eye(1 + self.places.shape[1]) if turn is None else np.array(turn)

    def at(self, z, exists, wanted):
        """The values, gradients and Hessians. Hessians come from a tiny imaginary step."""

        def apply(function, a):
            return function(*a.T) if self.neutral is None else function(a)

        def gradient(a):
            return np.column_stack(apply(self.slopes, a))

        places = self.places[wanted]
        a = np.where(exists[places], z[places], self.neutral or 0)
        steps = [gradient(a + 1e-100j * step).imag * 1e100 for step in np.eye(a.shape[1])]
        return apply(self.value, a), gradient(a), np.nan_to_num(np.stack(steps, axis=-1))


def _minimise_convex(q, terms, inequalities, equalities, exists=None):
    """The minimiser of qz under Gz <= h, Az = b and the terms, and the two sets of multipliers."""
    size = q.size
    exists = np.ones(size, dtype=bool) if exists is None else exists > 0
    G, h, signed = _rows(*(inequalities or (None, None)), exists, False)
    A, b, equal = _rows(*(equalities or (None, None)), exists, True)
    if not all(np.isfinite(M).all() for M in (q[:, exists], G, h, A, b)):
        raise ValueError("with these arguments the problem divides by zero or overflows")
    rows, ties = np.zeros((1 + len(G), size)), np.zeros((len(A), size))
    rows[:, exists], ties[:, exists] = np.vstack([q[:, exists], G]), A
    sides, weighted = np.append(0, h), rows.any(axis=0)
    free, positive, cones = weighted | ties.any(axis=0), np.zeros(size, dtype=bool), []
    for term in terms:
        free[term.places[weighted[term.own]]] = True
        positive[term.places[:, list(term.positive)]] = True
        if not term.value:
            entries = np.column_stack([term.own, term.places])[weighted[term.own]]
            cones += [(term.turn, places) for places in entries]
    smooth, computed = [term for term in terms if term.value], np.zeros(size, dtype=bool)
    for term in smooth:
        computed[term.own] = True
    positive &= exists
    free = (free | positive) & exists & ~computed
    curved = rows[:, computed].any(axis=1)
    curved[0] = True
    weights, z, columns = rows[curved], np.zeros(size), np.flatnonzero(free)

    def functions(x=None, prices=None):
        if x is None:
            return len(weights) - 1, cvxopt.matrix(1.0 * positive[free])
        z[free], slopes, hessian = np.ravel(x), weights.copy(), np.zeros((size, size))
        if np.any(z[positive] <= 0):
            return None
        for term in smooth:
            wanted = weighted[term.own]
            own, places = term.own[wanted], term.places[wanted]
            z[own], first, second = term.at(z, exists, wanted)
            slopes[:, places] += weights[:, own, None] * first
            if prices is not None:
                scale = np.ravel(prices) @ weights[:, own]
                hessian[places[:, :, None], places[:, None]] += scale[:, None, None] * second
        found = [weights @ z - sides[curved], slopes[:, free]]
        if not all(np.isfinite(M).all() for M in found):
            return None
        return (*map(cvxopt.matrix, found + [hessian[np.ix_(free, free)]] * (prices is not None)),)

    cones = [-turn @ (places[:, None] == columns) for turn, places in cones]
    signs = -1.0 * (np.flatnonzero(positive)[:, None] == columns)
    G = np.vstack([rows[~curved][:, free], signs, *cones])
    h = np.append(sides[~curved], np.zeros(len(G) - np.sum(~curved)))
    shapes = {"l": int(np.sum(~curved) + np.sum(positive)), "q": [*map(len, cones)], "s": []}
    blocks = [*map(cvxopt.matrix, (G, h)), shapes, *map(cvxopt.matrix, (ties[:, free], b))]
    # Redundant equalities make the Newton system singular, which the regularised LDL copes with.
    largest = np.abs(rows[0]).max() or 1
    for tolerance, unit in ((1e-9, largest), (1e-9, 1), (1e-7, largest), (1e-7, 1)):
        weights[0] = rows[0] / unit
        for solver, extra in ((None, {}), ("ldl", {"kktreg": 1e-11, "refinement": 2})):
            options = {"abstol": 1e-3 * tolerance / unit, "reltol": tolerance, "feastol": tolerance}
            options |= {"show_progress": False, **extra}
            try:
                found = cvxopt.solvers.cp(functions, *blocks, kktsolver=solver, options=options)
            except (ArithmeticError, ValueError):
                continue
            if found["status"] == "optimal":
                functions(found["x"])
                prices = np.zeros(len(rows))
                prices[curved] = [1, *found["znl"]]
                prices[~curved] = [*found["zl"]][: np.sum(~curved)]
                signed, equal = _spread(prices[1:], signed), _spread([*found["y"]], equal)
                return z, unit * signed, unit * equal
    raise RuntimeError(
        "cvxopt did not converge: either the problem has no optimum on this data, "
        "or the features need scaling"
    )
'''
