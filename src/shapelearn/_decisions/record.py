"""What the scorer said of reference specimens that it had not seen."""

from dataclasses import dataclass

import numpy as np

from shapelearn._core import Array
from shapelearn._scoring import Evidence


@dataclass(frozen=True, eq=False)
class HeldOut:
    """An entry for each specimen that an inner fold held out. A class of one specimen or group has none."""

    rows: Array  # Of the reference.
    scores: Array  # (m, n_classes)
    strangeness: Array  # The distance to the nearest class,
    own_distances: Array  # and to the specimen's own.
    codes: Array  # The true classes.
    groups: Array | None


def held_out_record(rows: Array, evidence: Evidence, codes: Array, groups: Array | None) -> HeldOut:
    """`codes` and `groups` are the whole reference's."""
    scores, distances = evidence
    own = distances[np.arange(len(rows)), codes[rows]]
    return HeldOut(
        rows, scores, distances.min(axis=1), own, codes[rows], None if groups is None else groups[rows]
    )
