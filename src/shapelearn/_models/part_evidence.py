"""What each part says of a specimen by itself."""

import numpy as np

from shapelearn._core import Array
from shapelearn._models.model import Model
from shapelearn._scoring import results
from shapelearn.preparation import EstimateMissing
from shapelearn.preparation._internal import fit_preparation, gaps_within


def part_scores(model: Model, X: Array, sizes: Array | None) -> Array:
    """(parts, n, n_classes), with 0 for a part that a specimen lacks; empty for a model without parts."""
    if not model.scorer.part_scores:
        return np.empty((0, len(X), len(model.reference.classes)))
    prepared, parts = model.preparation.completed(X, sizes), model.preparation.parts
    if gaps_within(prepared, parts).any():  # A model of whole specimens has no step that estimates them.
        prepared = fit_preparation([EstimateMissing()], model.prepared, None, None, parts)[0].completed(
            prepared
        )
    return np.stack(results(model.scorer.part_scores, prepared, sizes))
