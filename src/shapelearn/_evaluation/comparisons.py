"""Other models on the same folds."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.base import ClassifierMixin

from shapelearn._core import Array, InputError, LandmarkEstimator
from shapelearn._evaluation.trial import Trial, check_classifier
from shapelearn._geometry import mean_shape
from shapelearn._learning.classifier import ShapeClassifier
from shapelearn._learning.sizes import relative_sizes, size_is_constant
from shapelearn._learning.steps import selected_landmarks
from shapelearn._statistics import Sample

_METHODS = {"procrustes": "the plain Procrustes kernel (Q = I)", "lda": "LDA"}
_COLUMNS = ["name", "balanced_accuracy", "difference", "low", "high", "within_noise", "sentence"]


def rivals(model: Any, compare: object, trial: Trial) -> dict[str, Any]:
    """The models to compare with, by names that fit into a sentence."""
    if isinstance(compare, Mapping):
        for rival in compare.values():
            check_classifier(rival)
        return {str(name): rival for name, rival in compare.items()}
    if compare not in (True, False, None, "size"):
        raise InputError(f"compare must be True, False, 'size' or a dict of models, not {compare!r}.")
    if not compare or not isinstance(model, ShapeClassifier):
        return {}
    others = {
        name: clone(model).set_params(method=method)
        for method, name in _METHODS.items()
        if method != model.method
    }
    if model.use_size or compare == "size" or trial.sizes is not None:
        others |= _size_rivals(model, trial)
    return others


def _size_rivals(model: Any, trial: Trial) -> dict[str, Any]:
    rows, kept = trial.design.labelled, selected_landmarks(model, trial.X.shape[1])
    if size_is_constant(trial.X[rows], None if trial.sizes is None else trial.sizes[rows]):
        return {}
    name = "shape alone" if model.use_size else "shape and size"
    return {name: clone(model).set_params(use_size=not model.use_size), "size alone": SizeAlone(kept)}


class SizeAlone(ClassifierMixin, LandmarkEstimator):
    """The class with the nearest mean log size: a discriminant analysis with equal priors."""

    def __init__(self, landmarks: Array) -> None:
        self.landmarks = landmarks

    def fit(self, X: Array, y: Array, sizes: Array | None = None) -> Self:
        # An incomplete specimen is measured against the same landmarks of a mean shape.
        present = np.isfinite(X.sum(axis=2)) & np.isin(np.arange(X.shape[1]), self.landmarks)
        fullest = present[present.sum(axis=1).argmax()]
        self.reference_ = np.full(X.shape[1:], np.nan)
        self.reference_[fullest] = mean_shape(X[present[:, fullest].all(axis=1)][:, fullest])
        means = pd.Series(self._log_sizes(X, sizes)).groupby(y).mean().dropna()
        self.classes_, self.means_ = means.index.to_numpy(), means.to_numpy()
        return self

    def predict(self, X: Array, sizes: Array | None = None) -> Array:
        gaps = np.abs(self._log_sizes(X, sizes)[:, None] - self.means_)
        return np.asarray(self.classes_[gaps.argmin(axis=1)])

    def _log_sizes(self, X: Array, sizes: Array | None) -> Array:
        if sizes is not None:
            return np.asarray(np.log(sizes))
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(relative_sizes(X, self.reference_)))


def comparison_table(sample: Sample, correct: Array, others: Mapping[str, Array]) -> pd.DataFrame:
    rows = []
    for name, other in others.items():
        score, (gain, low, high) = sample.mean(other), sample.difference(correct, other)
        within_noise = low <= 0 <= high
        verdict = "the difference is within noise"
        if not within_noise:
            verdict = f"this model is {'better' if gain > 0 else 'worse'}"
        sentence = (
            f"Against {name}, which scores {score:.1%}, {verdict}: {100 * gain:+.1f} points "
            f"(95% interval {100 * low:+.1f} to {100 * high:+.1f})."
        )
        rows.append((name, score, gain, low, high, within_noise, sentence))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"within_noise": bool})
