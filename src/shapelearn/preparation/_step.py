"""What the preparation steps have in common."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from shapelearn._core import Array, LandmarkEstimator, check_landmarks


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
