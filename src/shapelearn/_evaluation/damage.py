"""Damage that goes with the class.

Estimated landmarks are smoother than real ones. If one class has most of the estimates, a classifier can
learn that in place of shape, and cross-validation does not show it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from shapelearn._core import Array, listed, option
from shapelearn._evaluation.candidates import Native
from shapelearn._models import ReferenceSet, Settings
from shapelearn._statistics import means_by_code, sums_by_code

_UNEVEN = 0.15  # A gap between a class's share and the others', below which little can be learnt.
_FEWEST = 5  # Specimens. A smaller class is not worth a landmark to all the others.


@dataclass(frozen=True, eq=False)
class Replanned(Native):
    """A model whose steps each fold chooses from its own training specimens and labels."""

    steps_for: Callable[[Array, Array], list[Any]] | None  # None keeps the settings' own.

    def job(self, X: Array, y: Array, metadata: dict[str, Array]) -> tuple[Settings, ReferenceSet]:
        steps = self.steps if self.steps_for is None else self.steps_for(X, y)
        return self.fixed().varied(preparation=steps).job(X, y, metadata)

    def fixed(self) -> Native:
        """With the steps that all the specimens gave."""
        return Native(self.settings, self.takes_sizes)


def large_classes(labels: Array) -> list[str]:
    classes, counts = np.unique(labels, return_counts=True)
    return list(classes[counts >= _FEWEST])


def mostly_lacked(absent: Array, labels: Array, among: Sequence[str]) -> Array:
    """Which landmarks, of a mask (n, k), more than half of one of those classes lacks."""
    classes, codes = np.unique(labels, return_inverse=True)
    shares = means_by_code(absent.astype(float), codes)
    return np.asarray((shares[np.isin(classes, among)] > 0.5).any(axis=0))


def uneven_damage(absent: Array, codes: Array, classes: Array) -> list[str]:
    """A sentence, if some class lacks landmarks clearly more often than the others do."""
    if not absent.any():
        return []
    lacking = np.column_stack([absent[:, absent.any(axis=0)], absent.any(axis=1)]).astype(float)
    counts, totals = np.bincount(codes)[:, None], lacking.sum(axis=0)
    own = sums_by_code(lacking, codes)
    gaps = own / counts - (totals - own) / (len(codes) - counts)
    tests = len(classes) * np.unique(lacking, axis=1).shape[1]
    worse = ((gaps > _UNEVEN) & (hypergeom.sf(own - 1, len(codes), totals, counts) < 0.05 / tests)).any(
        axis=1
    )
    if not worse.any():
        return []
    return [
        f"The accuracy may be flattered: landmarks are missing more often in {listed(classes[worse])} than "
        "in the other classes, and a classifier can learn the estimates in place of shape. Confirm it with "
        f"{option('missing', 'drop-landmarks')} or {option('missing', 'drop-specimens')}."
    ]
