"""Each catalogue dual as a textbook writes it: its objective's terms, and its constraints."""

V = "sum(i, alpha[i] * y[i] * x[i])"
GRAM = "sum(i, j, alpha[i] * alpha[j] * y[i] * y[j] * dot(x[i], x[j]))"
PLAIN = "sum(i, j, alpha[i] * alpha[j] * dot(x[i], x[j]))"
TOTAL, HALF = "sum(i, alpha[i])", f"-1/2 * {GRAM}"
BALANCE, SIGN, BOX = "sum(i, alpha[i] * y[i]) == 0", "alpha[i] >= 0", "0 <= alpha[i] <= C"
TUBE = [
    "sum(i, y[i] * (alpha[i] - alpha_star[i]))",
    "-norm(sum(i, (alpha[i] - alpha_star[i]) * x[i]))^2 / 2",
]
BOXES = [BOX, "0 <= alpha_star[i] <= C"]
EVEN = "sum(i, alpha[i]) == sum(i, alpha_star[i])"
CLASSES = "-sum(k, norm(sum(i, (C * delta(y[i], k) - alpha[i, k]) * x[i]))^2) / 2"
SIMPLEX = ["sum(k, alpha[i, k]) == C", "alpha[i, k] >= 0"]
RESIDUALS = ["sum(i, alpha[i] * y[i])", "-n/2 * sum(i, alpha[i]^2)"]

DUALS = {
    "hard-margin": ([TOTAL, HALF], [BALANCE, SIGN]),
    "soft-margin": ([TOTAL, HALF], [BALANCE, BOX]),
    "hinge": ([TOTAL, f"-{GRAM} / (4 * lambda)"], [BALANCE, "0 <= alpha[i] <= 1/n"]),
    "hinge-prior": (
        [
            "sum(i, alpha[i] * (1 - y[i] * (dot(theta_prior, x[i]) + theta_0_prior)))",
            f"-(norm({V})^2 + sum(i, alpha[i] * y[i])^2) / (4 * lambda)",
        ],
        ["0 <= n * alpha[i] <= 1"],
    ),
    "weighted": ([TOTAL, HALF], [BALANCE, "0 <= alpha[i] <= C * s[i]"]),
    "squared-hinge": ([TOTAL, HALF, "-sum(i, alpha[i]^2) / (4 * C)"], [BALANCE, SIGN]),
    "penalized-bias": ([TOTAL, HALF, "-sum(i, alpha[i] * y[i])^2 / 2"], [BOX]),
    "nu-svc": ([HALF], [BALANCE, "0 <= alpha[i] <= 1/n", f"{TOTAL} >= nu"]),
    "epsilon-svr": ([*TUBE, "-epsilon * sum(i, alpha[i] + alpha_star[i])"], [EVEN, *BOXES]),
    "nu-svr": (TUBE, [EVEN, *BOXES, "sum(i, alpha[i] + alpha_star[i]) <= C * n * nu"]),
    "one-class": ([f"-{PLAIN} / 2"], [f"{TOTAL} == 1", "0 <= alpha[i] <= 1 / (nu * n)"]),
    "svdd": (["sum(i, alpha[i] * norm(x[i])^2)", f"-{PLAIN}"], [f"{TOTAL} == 1", BOX]),
    "ls-svm": (
        [
            TOTAL,
            "-sum(i, j, alpha[i] * alpha[j] * (y[i]*y[j] * dot(x[i], x[j]) + delta(i, j) / C)) / 2",
        ],
        [BALANCE],
    ),
    "l1-svm": ([TOTAL], [BALANCE, BOX, "-1 <= sum(i, alpha[i] * y[i] * x[i, k]) <= 1"]),
    "svm-plus": (
        [TOTAL, HALF, "-norm(sum(i, (alpha[i] + beta[i] - C) * x_star[i]))^2 / (2 * gamma)"],
        [BALANCE, "sum(i, alpha[i] + beta[i] - C) == 0", SIGN, "beta[i] >= 0"],
    ),
    "crammer-singer": (["n * C", "-sum(i, alpha[i, y[i]])", CLASSES], SIMPLEX),
    "max-margin": ([f"-norm({V})"], [BALANCE, f"{TOTAL} == 1", SIGN]),
    "logistic": (
        [
            f"-norm({V})^2 / 2",
            "-sum(i, alpha[i] * log(alpha[i]) + (C - alpha[i]) * log(C - alpha[i]))",
            "n * C * log(C)",
        ],
        [BALANCE, BOX],
    ),
    "softmax": (["-sum(i, k, alpha[i, k] * log(alpha[i, k]))", "n * C * log(C)", CLASSES], SIMPLEX),
    "lasso": (RESIDUALS, [f"{TOTAL} == 0", "norm(sum(i, alpha[i] * x[i]), inf) <= lambda"]),
    "elastic-net": (
        [
            *RESIDUALS,
            "-sum(k, max(abs(sum(i, alpha[i] * x[i, k])) - lambda * rho, 0)^2)"
            " / (2 * lambda * (1 - rho))",
        ],
        [f"{TOTAL} == 0"],
    ),
    "robust-svm": ([TOTAL, f"-max(0, norm({V}) - sum(i, alpha[i] * r[i]))^2 / 2"], [BALANCE, BOX]),
    "dwd": (["2 * sum(i, sqrt(alpha[i]))", f"-sqrt({GRAM})"], [BALANCE, BOX]),
    "mkl": ([TOTAL, "-max(m, norm(sum(i, alpha[i] * y[i] * x[i, m]))^2) / 2"], [BALANCE, BOX]),
    "ordinal": (
        ["sum(i, alpha[i] + alpha_star[i])", TUBE[1]],
        [
            "0 <= alpha[i] <= C for y[i] < m",
            "0 <= alpha_star[i] <= C for y[i] > 1",
            "eta[j] >= 0",
            "sum(i, alpha[i] for y[i] == j) + eta[j] =="
            " sum(i, alpha_star[i] for y[i] == j + 1) + (eta[j+1] for j < m - 1)",
        ],
    ),
    "rank-svm": (
        ["sum(p, alpha[p])", "-norm(sum(p, alpha[p] * (x[a[p]] - x[b[p]])))^2 / 2"],
        ["0 <= alpha[p] <= C"],
    ),
    "structured": (
        [
            "sum(i, k, Delta[y[i], k] * alpha[i, k] for k != y[i])",
            "-norm(sum(i, k, alpha[i, k] * (x[i, y[i]] - x[i, k])))^2 / 2",
        ],
        ["alpha[i, k] >= 0", "n * sum(k, alpha[i, k] for k != y[i]) <= C"],
    ),
    "laplacian": (
        [
            TOTAL,
            f"-norm({V} - sum(i, j, L[i, j] * beta[j] * x[i]))^2 / (4 * gamma_A)",
            "-n^2 / (4 * gamma_I) * sum(i, j, beta[i] * L[i, j] * beta[j])",
        ],
        [BALANCE, "0 <= alpha[i] <= s[i] / n"],
    ),
}


def text(terms, constraints, sense="maximize"):
    return "\n".join([f"{sense} {' + '.join(terms)}", "subject to", *constraints])


def corruptions(terms, constraints):
    """A term added, dropped, doubled or negated, and a constraint moved or dropped."""
    yield [*terms, "(n - 2) * (n - 3)"], constraints
    for k, term in enumerate(terms):
        for factor in ("0", "2", "-1"):
            yield [*terms[:k], f"{factor} * ({term})", *terms[k + 1 :]], constraints
    for k, constraint in enumerate(constraints):
        stated, word, where = constraint.partition(
            " for y[i] " if "<= C for" in constraint else "?"
        )
        changed = [
            [f"{stated} + 1{word}{where}"],
            [f"{stated} - (n - 2) * (n - 3){word}{where}"],
            [],
        ]
        for other in changed:
            yield terms, [*constraints[:k], *other, *constraints[k + 1 :]]
