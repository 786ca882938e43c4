"""95% intervals for means of held-out outcomes. benchmarks/intervals.py measures their coverage."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from shapelearn._core import Array
from shapelearn._statistics.folds import cells

_TAIL = 0.025
# The variance that is added, in units of one group's weight, for the odd group that the sample lacks.
_UNSEEN_GROUP = 0.5
# Every held-out specimen also trains the models that judge the others, which correlates the outcomes.
# These factors on the variance allow for it. A difference has less of the independent noise to dilute it.
_SHARED_TRAINING = 1.3
_SHARED_TRAINING_PAIRED = 1.8


@dataclass(frozen=True, eq=False)
class Sample:
    """The class, the specimen and the group behind each prediction. Repeats and replicates recur."""

    codes: Array
    specimens: Array
    units: Array
    balanced: bool = True

    def mean(self, outcomes: Array) -> float:
        return float(
            self._recall(outcomes)[np.unique(self.codes)].mean() if self.balanced else outcomes.mean()
        )

    def interval(self, correct: Array) -> tuple[float, float]:
        """Clopper and Pearson's interval, at the number of independent specimens that the sample is worth.

        That lies between the number of groups and the number of specimens. Without errors to show how alike
        the members of a group fare, it is the number of groups.
        """
        score, groups = self.mean(correct), self._effective_number(self.units)
        worth = (score * (1 - score) + _UNSEEN_GROUP / groups) / self._variance(correct)
        worth = np.clip(worth, groups, self._effective_number(self.specimens)) / _SHARED_TRAINING
        right, wrong = worth * score, worth * (1 - score)
        return (
            float(special.betaincinv(right, wrong + 1, _TAIL)) if right > 0 else 0.0,
            float(special.betaincinv(right + 1, wrong, 1 - _TAIL)) if wrong > 0 else 1.0,
        )

    def difference(self, correct: Array, other: Array) -> tuple[float, float, float]:
        """One model's score minus another's on the same predictions, with a paired t interval."""
        gains = correct.astype(float) - other
        quantile = special.stdtrit(max(self._effective_number(self.units) - 1, 1), 1 - _TAIL)
        gain, margin = (
            self.mean(gains),
            float(quantile * np.sqrt(_SHARED_TRAINING_PAIRED * self._variance(gains))),
        )
        return gain, max(gain - margin, -1.0), min(gain + margin, 1.0)

    def _recall(self, outcomes: Array) -> Array:
        return np.asarray(np.bincount(self.codes, outcomes) / np.maximum(np.bincount(self.codes), 1))

    def _weights(self) -> Array:
        weights = 1 / np.bincount(self.codes)[self.codes] if self.balanced else np.ones(len(self.codes))
        return np.asarray(weights / weights.sum())

    def _effective_number(self, members: Array) -> float:
        """Kish's: how many members of equal weight would give the same precision."""
        return float(1 / np.square(np.bincount(members, self._weights())).sum())

    def _variance(self, outcomes: Array) -> float:
        """Of the mean, from the scatter of whole groups about their classes' means."""
        cell_class, cell_unit, cell = cells(self.codes, self.units)
        weights = self._weights()
        residuals = np.bincount(cell, weights * (outcomes - self._recall(outcomes)[self.codes]))
        # A group pulls its class's mean towards itself, by its share of the class.
        shares = np.bincount(cell) / np.bincount(self.codes)[cell_class]
        corrected = residuals / np.sqrt(np.maximum(1 - shares, 1e-12))
        observed = np.square(np.bincount(cell_unit, corrected)).sum()
        return float(observed + _UNSEEN_GROUP / self._effective_number(self.units) ** 2)
