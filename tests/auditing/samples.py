"""Small seeded data, and svm-train run on it."""

import os
import subprocess

import numpy as np

# Whether there are weights, and an intercept. SVMSYM_ALL_AUDITS=1 tries all four.
SETTINGS = [(True, True)]
if os.environ.get("SVMSYM_ALL_AUDITS"):
    SETTINGS += [(True, False), (False, True), (False, False)]


def blobs(classes=2, rows=60, seed=0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows, 3)), np.arange(rows) % classes
    X[:, 0] += 1.5 * y
    return X, y


def curve(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, np.sin(X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=rows)


def weights_with_zeros(rows=60):
    return 0.7 * np.random.default_rng(1).integers(0, 4, rows)


def causes(report):
    return [cause.name for cause in report.causes]


def failures(report):
    return [name for name in causes(report) if name != "penalised bias"]


def write_data(path, X, y, base=1, precomputed=False):
    lines = []
    for n, (label, row) in enumerate(zip(y, np.asarray(X, float).tolist(), strict=True), 1):
        cells = [f"{k}:{v!r}" for k, v in enumerate(row, base) if v or precomputed]
        lines.append(" ".join([str(label), *[f"0:{n}"] * precomputed, *cells]))
    path.write_text("\n".join(lines) + "\n")
    return path


def run_svm_train(program, folder, X, y, options, base=1):
    data = write_data(folder / "data", X, y, base, precomputed="-t 4" in options)
    model = folder / "model"
    subprocess.run([program, "-q", *options.split(), data, model], check=True, timeout=60)
    return model


def run_on_lines(program, folder, K, y, options, lines):
    """Train on these lines of a precomputed kernel's file, in this order."""
    data, model = write_data(folder / "data", K, y, precomputed=True), folder / "model"
    data.write_text("".join(np.array(data.read_text().splitlines(keepends=True))[lines]))
    subprocess.run([program, "-q", *options.split(), data, model], check=True, timeout=60)
    return data, model
