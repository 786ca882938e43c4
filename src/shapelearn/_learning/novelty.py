"""How typical a specimen is of its nearest class, in the full shape space.

A metric that is learnt to separate classes shrinks every other direction, which would hide a stranger.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from shapelearn._core import Array
from shapelearn._learning.members import squared_euclidean
from shapelearn._statistics import Covariance, Targets, Whitener, means_by_code, stratified_folds

# A fit to four fifths of few specimens sees larger distances than the final fit will, so that too few
# strangers would be called unknown. Hence as many folds as this many multiplications allow.
_BUDGET, _FEWEST_FOLDS, _MOST_FOLDS = 3e7, 5, 40
_POOLED_SPECIMENS = 30  # The weight of the pooled spread in each class's own.


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Squared Mahalanobis distances to the class means, each in units of that class's spread."""

    whitener: Whitener
    centres: Array
    spreads: Array

    def least_distances(self, features: Array) -> Array:
        squared = squared_euclidean(self.whitener.apply(features), self.centres)
        return np.asarray((squared / self.spreads).min(axis=1))


@dataclass(frozen=True, eq=False)
class Novelty:
    yardstick: Yardstick
    held_out: Array  # Known specimens' least distances, sorted.

    def typicalities(self, features: Array) -> Array:
        """The share of known specimens that lie farther from every class.

        Beyond the farthest, a log-normal tail takes over; else few specimens could never call one unknown.
        """
        count = len(self.held_out)
        logs, known = (np.log(d + 1e-300) for d in (self.yardstick.least_distances(features), self.held_out))
        shares = np.interp(logs, known, np.arange(count, 0, -1) / (count + 1), left=1)
        beyond = logs > known[-1]
        if count > 1 and beyond.any():
            scale = max(known.std(ddof=1), 1e-3) * np.sqrt(1 + 1 / count)
            tail = student.sf((np.append(logs[beyond], known[-1]) - known.mean()) / scale, count - 1)
            shares[beyond] *= tail[:-1] / max(tail[-1], 1e-300)
        return np.asarray(shares)


def fit_novelty(
    features: Array, pole: Array, codes: Array, groups: Array | None, seed: int, enough: int
) -> Novelty:
    """Fit to all specimens, and measure held-out distances until there are `enough`."""
    folds = int(np.clip(_BUDGET / (features.size * min(features.shape)), _FEWEST_FOLDS, _MOST_FOLDS))
    variances, distances = features.var(axis=0), list[float]()
    for train, test in stratified_folds(codes, groups, folds, seed):
        if len(distances) < enough:
            yardstick = _fit_yardstick(features[train], pole, codes[train], variances)
            distances += yardstick.least_distances(features[test[:enough]]).tolist()
    return Novelty(_fit_yardstick(features, pole, codes, variances), np.sort(distances))


def _fit_yardstick(features: Array, pole: Array, codes: Array, variances: Array) -> Yardstick:
    means, freedom = means_by_code(features, codes), np.bincount(codes) - 1
    residuals = features - means[codes]
    whitener = Covariance(residuals, Targets(residuals, pole, variances).isotropic()).whitener()
    whitened = whitener.apply(residuals)
    sums = np.bincount(codes, np.einsum("ij,ij->i", whitened, whitened))
    relative = sums * freedom.sum() / sums.sum() if sums.any() else freedom
    spreads = (relative + _POOLED_SPECIMENS) / (freedom + _POOLED_SPECIMENS)
    return Yardstick(whitener, whitener.apply(means), spreads)
