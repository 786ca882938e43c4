"""Kernel ridge regression on class indicators, with equal class weights: exact, or by Nyström's method."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_solve

from shapelearn._resources import row_blocks, threaded_map
from shapelearn._types import Array

_BLOCK = 1024
_LANES = 8  # Partial sums, in a fixed number so that the result does not depend on the threads.


def _class_weights(codes: Array) -> Array:
    counts = np.bincount(codes)
    return np.asarray(len(codes) / (len(counts) * counts[codes]))


def _penalty(K: Array, ridge: float) -> float:
    """The ridge, relative to the specimens' variance in feature space."""
    return ridge * max(1 - float(K.mean()), 1e-6)


def exact_ridge(K: Array, codes: Array, ridge: float) -> tuple[Array, Array]:
    """Coefficients (n, classes) and intercepts for a kernel with a unit diagonal. K is overwritten."""
    K[np.diag_indices(len(K))] += _penalty(K, ridge) / _class_weights(codes)
    targets = np.column_stack([np.eye(codes.max() + 1)[codes], np.ones(len(K))])
    # SciPy's factorisation holds the interpreter's lock, so that folds could not run side by side.
    solved = cho_solve((np.linalg.cholesky(K.T).T, False), targets, check_finite=False)
    intercepts = solved[:, :-1].sum(axis=0) / solved[:, -1].sum()
    return solved[:, :-1] - np.outer(solved[:, -1], intercepts), intercepts


def nystrom_ridge(
    to_centres: Callable[[slice], Array], among_centres: Array, codes: Array, ridge: float
) -> tuple[Array, Array]:
    """The same within the span of m centres, from the kernel (rows, m) of one block of rows at a time."""
    count, centres, classes = len(codes), len(among_centres), codes.max() + 1
    roots = np.sqrt(_class_weights(codes) / count)[:, None]
    offset = among_centres.mean(axis=0)  # Roughly centred sums lose fewer digits.

    def moments(blocks: list[slice]) -> Array:
        total = np.zeros((centres + classes, centres + classes))
        for rows in blocks:
            weighted = np.hstack([to_centres(rows) - offset, np.eye(classes)[codes[rows]]]) * roots[rows]
            total += weighted.T @ weighted
        return total

    blocks = row_blocks(count, _BLOCK)
    total = sum(threaded_map(moments, [blocks[lane::_LANES] for lane in range(min(_LANES, len(blocks)))]))
    assert isinstance(total, np.ndarray)
    mean = total[:centres, centres:].sum(axis=1)
    covariance = total[:centres, :centres] - np.outer(mean, mean)
    cross = total[:centres, centres:] - mean[:, None] / classes

    # Clipping the spectrum drops repeated centres.
    values, vectors = np.linalg.eigh(among_centres)
    kept = values > 1e-9 * values[-1]
    features = vectors[:, kept] / np.sqrt(values[kept])
    normal = features.T @ covariance @ features
    normal[np.diag_indices(len(normal))] += _penalty(among_centres, ridge) / count
    coefficients = features @ np.linalg.solve(normal, features.T @ cross)
    return coefficients, 1 / classes - (mean + offset) @ coefficients
