"""From held-out scores to probabilities and plausible classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_softmax, softmax

from shapelearn._core import Array
from shapelearn._statistics import means_by_code, residuals_by_code

COVERAGE = 0.9
_CLEAR_ODDS = 3.0
_SHARPNESS = 2.0  # Of the weights: between a plain average (0) and picking the best member (∞).


@dataclass(frozen=True, eq=False)
class Pool:
    """Turns several members' scores into one set of probabilities."""

    sharpness: Array
    weights: Array
    power: float  # Of the average, which is too flat where the members err independently.

    def probabilities(self, scores: Array, priors: Array) -> Array:
        """(n, classes), from scores (members, n, classes)."""
        return np.asarray(softmax(self.power * self.log_average(scores) + np.log(priors), axis=1))

    def keeping(self, chosen: Array) -> "Pool":
        return Pool(self.sharpness[chosen], self.weights[chosen] / self.weights[chosen].sum(), self.power)

    def log_average(self, scores: Array) -> Array:
        each = softmax(self.sharpness[:, None, None] * scores, axis=2)
        return np.asarray(np.log(np.tensordot(self.weights, each, axes=1) + 1e-300))


def fit_pool(scores: Array, codes: Array, handicaps: Sequence[float]) -> Pool:
    """From held-out scores (members, n, classes)."""
    sharpness, losses = np.array([fit_sharpness(own, codes) for own in scores]).T
    # The differences between summed log losses are noisy in proportion to √n.
    weights = softmax(-_SHARPNESS * (losses + handicaps) / np.sqrt(len(codes)))
    average = Pool(sharpness, weights, 1.0).log_average(scores)
    return Pool(sharpness, weights, float(np.clip(fit_sharpness(average, codes)[0], 1, 1.5)))


def fit_sharpness(scores: Array, codes: Array) -> tuple[float, float]:
    """The inverse temperature with the least log loss on held-out scores (n, classes), and that loss.

    Classes count equally. As in Platt's method the targets stop short of certainty, so that a few specimens,
    all identified correctly, do not give probabilities of 1.
    """
    count, classes = scores.shape
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = float(scores.std()) or 1.0
    scores = scores / spread
    weights = 1 / np.bincount(codes)[codes]
    weights *= count / weights.sum()
    doubt = 1 / (count + 2)
    targets = np.eye(classes)[codes] * (1 - doubt) + doubt / classes

    def slope(log_sharpness: float) -> float:
        return float(
            weights @ np.sum((softmax(np.exp(log_sharpness) * scores, axis=1) - targets) * scores, 1)
        )

    # The loss is convex. The lower bound keeps the ranking of classes even where the scores are useless.
    low, high = np.log(1e-3), np.log(1e4)
    best = low if slope(low) >= 0 else high if slope(high) <= 0 else brentq(slope, low, high, xtol=1e-10)
    loss = -weights @ np.sum(targets * log_softmax(np.exp(best) * scores, axis=1), axis=1)
    return float(np.exp(best) / spread), float(loss)


def conformal_threshold(true_class_probabilities: Array) -> float:
    """The probability that a new specimen's own class reaches in `COVERAGE` of cases."""
    rank = int((1 - COVERAGE) * (len(true_class_probabilities) + 1) + 1e-9)
    return float(np.sort(true_class_probabilities)[rank - 1]) if rank else 0.0


def plausible_classes(probabilities: Array, threshold: Array) -> Array:
    """The conformal sets as a mask. An empty set becomes the likeliest classes that make up the coverage.

    A class that nearly ties with the likeliest is added, or a model at chance would rule some out by luck.
    """
    plausible = probabilities >= threshold
    empty = ~plausible.any(axis=1)
    descending = -np.sort(-probabilities[empty], axis=1)
    last = np.argmax(np.cumsum(descending, axis=1) >= COVERAGE, axis=1)
    plausible[empty] = probabilities[empty] >= descending[np.arange(len(last)), last, None]
    return np.asarray(plausible | (_CLEAR_ODDS * probabilities > probabilities.max(axis=1, keepdims=True)))


def _evidence(probabilities: Array) -> Array:
    logs = np.log(probabilities + 1e-300)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def correlation_within_groups(probabilities: Array, codes: Array, groups: Array | None) -> float:
    """How alike the held-out evidence of a group's specimens is; 1 where the groups cannot show it."""
    if groups is None:
        return 1.0
    codes, groups = (np.unique(values, return_inverse=True)[1] for values in (codes, groups))
    counts = np.bincount(groups)
    residuals = residuals_by_code(_evidence(probabilities), codes)
    freedom = len(codes) - len(counts)
    if np.sum(counts > 1) < 10 + codes.max() or not residuals.any():
        return 1.0
    within = np.sum(residuals_by_code(residuals, groups) ** 2) / freedom
    return float(np.clip(1 - within * (len(codes) - codes.max() - 1) / np.sum(residuals**2), 0, 1))


def pooled(probabilities: Array, groups: Array, priors: Array, correlation: float) -> Array:
    """One row per group code. m correlated specimens count as m / (1 + (m − 1)·ρ) independent ones."""
    counts = np.bincount(groups)[:, None]
    evidence = means_by_code(_evidence(probabilities / priors), groups)
    return np.asarray(softmax(evidence * counts / (1 + (counts - 1) * correlation) + np.log(priors), axis=1))
