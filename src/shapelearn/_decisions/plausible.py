"""The classes that cannot be ruled out: conformal sets."""

import numpy as np

from shapelearn._core import Array

COVERAGE = 0.9
CLEAR_ODDS = 3.0


def conformal_threshold(true_class_probabilities: Array) -> float:
    """The probability that a new specimen's own class reaches in `COVERAGE` of cases."""
    rank = int((1 - COVERAGE) * (len(true_class_probabilities) + 1) + 1e-9)
    return float(np.sort(true_class_probabilities)[rank - 1]) if rank else 0.0


def plausible_classes(probabilities: Array, thresholds: Array, coverage: float, clear_odds: float) -> Array:
    """The conformal sets as a mask. An empty set becomes the likeliest classes that make up the coverage.

    A class that nearly ties with the likeliest is added, or a model at chance would rule some out by luck.
    """
    plausible = probabilities >= thresholds
    empty = ~plausible.any(axis=1)
    descending = -np.sort(-probabilities[empty], axis=1)
    last = np.argmax(np.cumsum(descending, axis=1) >= coverage, axis=1)
    plausible[empty] = probabilities[empty] >= descending[np.arange(len(last)), last, None]
    return np.asarray(plausible | (clear_odds * probabilities > probabilities.max(axis=1, keepdims=True)))
