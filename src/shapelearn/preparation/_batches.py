"""Observers and devices that go with the classes."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import chi2

from shapelearn._core import Array, listed

_BATCH_WORDS = re.compile(
    r"observer|operator|digiti[sz]|microscope|scanner|camera|device|instrument|batch|session|technician|"
    r"photographer|measurer|annotator|^lab(oratory)?$",
    re.IGNORECASE,
)
_STRONG = 0.5  # Cramér's V, by Cohen's convention.
_UNLIKELY = 0.01
_SPECIMENS_PER_BATCH = 3  # With fewer, a column names specimens rather than batches.


def names_a_batch(column: object) -> bool:
    return bool(_BATCH_WORDS.search(str(column)))


def confounding(labels: Array, batches: Array, column: str) -> str | None:
    """A warning, if the batches go with the classes. Empty cells are passed over."""
    known = (labels != "") & (batches != "")
    (codes, classes), (places, names) = pd.factorize(labels[known]), pd.factorize(batches[known])
    if min(len(classes), len(names)) < 2 or len(codes) < _SPECIMENS_PER_BATCH * len(names):
        return None
    counts = coo_array((np.ones(len(codes)), (codes, places))).tocsr().tocoo()
    risk = (
        f"What tells them apart may be the {column}, not their shape, and the accuracy would then be "
        "flattered."
    )
    n_sets, sets = connected_components(counts @ counts.T, directed=False)
    if n_sets > 1:
        first, others = (listed(classes[side], 4) for side in (sets == sets[0], sets != sets[0]))
        return (
            f"Class and {column!r} cannot be told apart: {first} and {others} share no {column}. {risk} "
            f"Digitise some of each class with the same {column}."
        )
    shares = counts.data**2 / (np.bincount(codes)[counts.row] * np.bincount(places)[counts.col])
    statistic, freedom = len(codes) * (shares.sum() - 1), (len(classes) - 1) * (len(names) - 1)
    strength = np.sqrt(max(statistic - freedom, 0) / len(codes) / (min(counts.shape) - 1))
    if strength < _STRONG or chi2.sf(statistic, freedom) > _UNLIKELY:
        return None
    return f"Class and {column!r} can hardly be told apart (Cramér's V {strength:.2f}). {risk}"
