"""The one coding of labels: a label stands for its position among the sorted classes."""

from __future__ import annotations

import numpy as np

from svmsym.ground.types import Array


def coded(labels: Array) -> tuple[Array, Array]:
    """The distinct labels in order, and each label's position among them."""
    classes, found = np.unique(labels, return_inverse=True)
    return classes, found.reshape(np.shape(labels))


def positions(labels: Array, classes: Array) -> Array:
    """Each label's position among `classes`, in whatever order they are, or −1 for a stranger."""
    known = {label: n for n, label in enumerate(classes.tolist())}
    distinct, found = coded(labels)
    return np.array([known.get(label, -1) for label in distinct.tolist()], np.intp)[found]


def signs(position: Array) -> Array:
    """Of two classes, the later one is +1."""
    return 2.0 * position - 1


def chosen(scores: Array, classes: Array) -> Array:
    """The class of each row's greatest score. A lone score is for the later of two, if positive."""
    return classes[scores.argmax(axis=1) if scores.ndim > 1 else (scores > 0).astype(np.intp)]
