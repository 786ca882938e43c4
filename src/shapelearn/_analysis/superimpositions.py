"""Class means, and ways to lay them over one another."""

import numpy as np

from shapelearn._core import Array
from shapelearn._geometry import (
    fit_onto,
    mean_preshape,
    mean_shape,
    paired,
    preshapes,
    resistant_fit,
    rotated_onto,
)

LEAST_SQUARES, LEARNT, RESISTANT = "Least squares", "Learnt metric", "Resistant fit"


def means_by_class(X: Array, codes: Array, factor: Array | None = None) -> Array:
    """The class means (classes, k, d), all turned like the first specimen."""
    means = np.stack([mean_shape(X[codes == code], factor) for code in range(codes.max() + 1)])
    return rotated_onto(means, preshapes(X[0]))[0]


def superimposed_means(means: Array, factor: Array | None = None, *, resistant: bool = False) -> Array:
    """Means of unit size, fitted onto the most central of them, or the first of two."""
    target = means[paired(means, mean_preshape(means)).argmin() if len(means) > 2 else 0]
    if resistant:
        return resistant_fit(means, target)
    fitted = fit_onto(means, target, factor)
    # Centring by a metric's weights would pin down a heavy, discriminative landmark and shift all the rest.
    return fitted if factor is None else fitted + np.median(target - fitted, axis=1, keepdims=True)


def aligned_with_mean(X: Array) -> tuple[Array, Array]:
    """The specimens after generalized Procrustes analysis, and their mean."""
    U = preshapes(X)
    mean = mean_preshape(U)
    return rotated_onto(U, mean)[0], mean
