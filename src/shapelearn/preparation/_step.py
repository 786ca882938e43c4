"""What the preparation steps have in common."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from shapelearn._errors import InputError, listed
from shapelearn._estimator import LandmarkEstimator
from shapelearn._types import Array
from shapelearn._validation import check_landmarks


class Step(TransformerMixin, LandmarkEstimator, ABC):
    """A transformer of (n, k, d) arrays; subclasses get checked input."""

    _accepts_missing: ClassVar[bool] = False

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from the training specimens X, of shape (n, k, d)."""
        landmarks = check_landmarks(X, allow_missing=self._accepts_missing)
        self._fit(landmarks, y)
        self.input_shape_ = landmarks.shape[1:]
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Prepare specimens of shape (n, k, d), each by itself. X is left unchanged."""
        check_is_fitted(self, "input_shape_")
        return self._transform(
            check_landmarks(X, like=self.input_shape_, allow_missing=self._accepts_missing)
        )

    @abstractmethod
    def _fit(self, X: Array, y: ArrayLike | None) -> None: ...

    @abstractmethod
    def _transform(self, X: Array) -> Array: ...


def landmark_indices(values: Any, landmarks: int, name: str, *, columns: int | None = None) -> Array:
    """A list of landmark indices, or with `columns` a table of them. Messages count from 1."""
    try:
        indices = np.asarray(values)
    except ValueError:
        indices = np.empty(0)
    shaped = indices.ndim > 0 and indices.shape[1:] == (() if columns is None else (columns,))
    if not (shaped and indices.size and indices.dtype.kind in "iuf" and (indices == indices.round()).all()):
        expected = "a list of" if columns is None else f"rows of {columns}"
        raise InputError(f"{name}: expected {expected} whole landmark numbers, found {values!r:.80}.")
    outside = np.argwhere((indices < 0) | (indices >= landmarks))
    if len(outside):
        row = outside[0, 0]
        where = name if columns is None else f"{name}, row {row + 1} ({listed(indices[row] + 1)})"
        raise InputError(
            f"{where}: there is no landmark {indices[tuple(outside[0])] + 1:g}; "
            f"counting from 1, specimens have landmarks 1 to {landmarks}."
        )
    return indices.astype(np.intp)


def refuse_repeats(indices: Array, name: str, fault: str) -> None:
    repeated = np.flatnonzero(np.bincount(indices.ravel()) > 1)
    if repeated.size:
        raise InputError(f"{name}: landmark {listed(repeated + 1)} {fault}.")
