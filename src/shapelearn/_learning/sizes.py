"""Size as a feature."""

import numpy as np
from numpy.typing import ArrayLike

from shapelearn._core import (
    Array,
    InputError,
    Row,
    Source,
    refusal,
)
from shapelearn._geometry import SAME_SIZE, log_centroid_sizes, norms


def checked_sizes(sizes: ArrayLike, count: int) -> Array:
    try:
        values = np.array(sizes, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sizes: expected numbers ({error}).") from error
    if values.shape != (count,):
        raise InputError(f"sizes: expected one value for each of {count} specimens, found {values.shape}.")
    return values


def is_size(values: Array) -> Array:
    return np.asarray(np.isfinite(values) & (values > 0))


def refuse_non_sizes(values: Array) -> None:
    faulty = np.flatnonzero(~is_size(values))
    if faulty.size:
        raise refusal(Source("sizes"), Row(faulty[0]), f" has {values[faulty[0]]}, not a positive number.")


def log_sizes(X: Array, measured: Array | None) -> Array:
    """Of the measured sizes if there are any, else of the centroid sizes."""
    return log_centroid_sizes(X) if measured is None else np.asarray(np.log(measured))


def size_is_constant(X: Array, measured: Array | None) -> bool:
    logs = log_sizes(X[:, np.isfinite(X).any(axis=(0, 2))], measured)
    logs = logs[np.isfinite(logs)]
    return len(logs) > 1 and bool(logs.std() < SAME_SIZE)


def refuse_constant_size(X: Array, measured: Array | None) -> None:
    if size_is_constant(X, measured):
        cause = "" if measured is not None else " They were probably superimposed; use --size-column."
        raise InputError(f"Size is constant over the specimens, so it cannot be used.{cause}")


def relative_sizes(X: Array, template: Array) -> Array:
    """Each specimen's centroid size over the template's, on the landmarks that both have."""
    shared = np.isfinite(X + template).all(axis=2, keepdims=True)

    def size(points: Array) -> Array:
        centres = np.where(shared, points, 0).sum(axis=1, keepdims=True) / shared.sum(axis=1, keepdims=True)
        return norms(np.where(shared, points - centres, 0))

    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(size(X) / size(template))
