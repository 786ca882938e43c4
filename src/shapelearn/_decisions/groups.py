"""Pooling the evidence of related specimens."""

import numpy as np
from scipy.special import softmax

from shapelearn._core import Array
from shapelearn._scoring import TINY
from shapelearn._statistics import means_by_code, residuals_by_code


def _evidence(probabilities: Array) -> Array:
    logs = np.log(probabilities + TINY)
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
