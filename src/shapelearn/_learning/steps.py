"""Fitting and applying a classifier's preparation, while keeping track of missing landmarks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import clone

from shapelearn._core import (
    Array,
    InputError,
    check_landmarks,
    landmark_indices,
    message_of,
    refusal,
    within,
)
from shapelearn.preparation._internal import EstimateMissing, SelectLandmarks


def fit_steps(steps: Sequence[Any], X: Array, y: Array | None) -> tuple[list[Any], Array]:
    """Fitted copies of the steps, and the prepared specimens, which are complete."""
    fitted: list[Any] = []
    landmarks = X.shape[1]
    for step in steps:
        if not getattr(step, "_accepts_missing", False) and _first_estimate(fitted) == len(fitted):
            # The step needs whole specimens, and a new one may be damaged.
            fitted.append(EstimateMissing().fit(_complete(X)))
        fitted.append(clone(step))
        with within(landmarks=kept_landmarks(fitted[:-1], landmarks)):
            X = fitted[-1].fit_transform(X, y)
    return fitted, _complete(X)


def _complete(X: Array) -> Array:
    try:
        return check_landmarks(X)
    except InputError as error:
        if not np.isnan(X).any():
            raise
        raise refusal(message_of(error), " Add preparation.EstimateMissing() to estimate them.") from error


def _first_estimate(steps: Sequence[Any]) -> int:
    return next((place for place, step in enumerate(steps) if isinstance(step, EstimateMissing)), len(steps))


def applied(steps: Sequence[Any], X: Array) -> Array:
    for step in steps:
        X = step.transform(X)
    return X


def kept_landmarks(steps: Sequence[Any], landmarks: int) -> Array:
    """The input's indices of the landmarks that come out."""
    kept = np.arange(landmarks)
    for step in steps:
        kept = kept[getattr(step, "landmarks_", slice(None))]
    return kept


def selected_landmarks(model: Any, landmarks: int) -> Array:
    """The input's indices of the landmarks that an unfitted model is told to use."""
    kept = np.arange(landmarks)
    for step in getattr(model, "preparation", None) or []:
        if isinstance(step, SelectLandmarks) and step.landmarks is not None:
            kept = kept[landmark_indices(step.landmarks, len(kept), "landmarks")]
    return kept


def prepared_with_gaps(steps: Sequence[Any], X: Array) -> Array:
    """The prepared specimens, with NaN again wherever a landmark was only estimated."""
    missing = np.isnan(X[:, kept_landmarks(steps, X.shape[1]), 0])
    prepared = applied(steps, X)
    if not missing.any():
        return prepared
    if prepared.shape[1] != missing.shape[1]:
        raise InputError("A preparation step changes the landmarks, so damaged specimens cannot be used.")
    return np.where(missing[:, :, None], np.nan, prepared)


class DamagedReference:
    """The reference specimens as they would be prepared if they had lost the same landmarks as a new one."""

    def __init__(self, steps: Sequence[Any], reference: Array) -> None:
        cut = _first_estimate(steps)
        self.whole = applied(steps[: cut + 1], reference)
        self.later = steps[cut:] if len(steps) > cut + 1 else []

    def keeping(self, present: Array) -> Array:
        """`present` is a mask over the prepared landmarks."""
        X = self.whole
        if self.later:
            X = X.copy()
            X[:, kept_landmarks(self.later, X.shape[1])[~present]] = np.nan
        return np.ascontiguousarray(applied(self.later, X)[:, present])
