"""Size as a feature."""

import numpy as np
from numpy.typing import ArrayLike

from shapelearn._errors import InputError
from shapelearn._geometry.preshapes import centred, norms
from shapelearn._types import Array
from shapelearn._validation import specimen_name

# Superimposed specimens differ in size by rounding, or by the cosine of a small angle; real ones by far more.
_CONSTANT = 2e-3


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
        raise InputError(f"sizes: {specimen_name(faulty[0])} has {values[faulty[0]]}, not a positive number.")


def log_sizes(X: Array, measured: Array | None) -> Array:
    """Of the measured sizes if there are any, else of the centroid sizes."""
    return np.asarray(np.log(norms(centred(X)) if measured is None else measured))


def size_is_constant(X: Array, measured: Array | None) -> bool:
    logs = log_sizes(X, measured)
    logs = logs[np.isfinite(logs)]
    return len(logs) > 1 and bool(logs.std() < _CONSTANT)


def refuse_constant_size(X: Array, measured: Array | None) -> None:
    if size_is_constant(X, measured):
        cause = "" if measured is not None else " They were probably superimposed; give a measured size."
        raise InputError(f"Size is constant over the specimens, so it cannot be used.{cause}")
