"""What each part says of a specimen by itself."""

import numpy as np

from shapelearn._core import Array
from shapelearn._models.model import Model
from shapelearn._scoring import results


def part_scores(model: Model, X: Array, sizes: Array | None) -> Array:
    """(parts, n, n_classes), with 0 for a part that a specimen lacks; empty for a model without parts."""
    if not model.scorer.part_scores:
        return np.empty((0, len(X), len(model.reference.classes)))
    prepared = model.preparation.completed(X, sizes).copy()
    for part in model.parts:  # Where no step estimates them, gaps cost the whole part.
        prepared[np.ix_(np.isnan(prepared[:, part]).any(axis=(1, 2)), part)] = np.nan
    return np.stack(results(model.scorer.part_scores, prepared, sizes))
