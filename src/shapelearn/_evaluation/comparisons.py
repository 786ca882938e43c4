"""Other models on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from shapelearn._core import Array, InputError, LandmarkEstimator
from shapelearn._evaluation.candidates import Candidate, Foreign, Native, candidate_for
from shapelearn._evaluation.experiment import Experiment
from shapelearn._evaluation.paper_machine import PaperMachine, is_comparable
from shapelearn._geometry import mean_shape
from shapelearn._models import relative_sizes, size_is_constant
from shapelearn._statistics import Sample
from shapelearn.preparation._internal import checked_parts, selected_landmarks

_METHODS = {"procrustes": "the plain Procrustes kernel", "lda": "LDA"}
_COLUMNS = ["name", "balanced_accuracy", "difference", "low", "high", "within_noise", "sentence", "key"]
_COLUMNS += ["metric_helped"]
_PAPER_PLAIN, _PAPER_LEARNT = "paper, plain distance", "paper, learnt metric"


class Rival(NamedTuple):
    key: str  # What programs know it by; "given" for a user's own.
    name: str  # Fits into a sentence.
    candidate: Candidate


def rivals(candidate: Candidate, compare: object, experiment: Experiment, *, paper: bool) -> list[Rival]:
    """`paper` allows the two machines that show what the paper's metric does."""
    if isinstance(compare, Mapping):
        return [Rival("given", str(name), candidate_for(rival)) for name, rival in compare.items()]
    if compare not in (True, False, None, "size"):
        raise InputError(f"compare must be True, False, 'size' or a dict of models, not {compare!r}.")
    if not compare or not isinstance(candidate, Native):
        return []
    settings = candidate.settings
    others = [
        Rival(method, name, candidate.varied(method=method))
        for method, name in _METHODS.items()
        if method != settings.method
    ]
    if settings.use_size or compare == "size" or experiment.sizes is not None:
        others += _size_rivals(candidate, experiment)
    if paper and is_comparable(settings, experiment):
        plain, learnt = (Foreign(PaperMachine(candidate.steps, learnt)) for learnt in (False, True))
        others += [
            Rival(_PAPER_PLAIN, "Gill et al.'s SVM on plain distances", plain),
            Rival(_PAPER_LEARNT, "Gill et al.'s SVM on its learnt metric", learnt),
        ]
    return others


def _size_rivals(candidate: Native, experiment: Experiment) -> list[Rival]:
    settings = candidate.settings
    X, sizes, rows = experiment.X, experiment.sizes, experiment.design.labelled
    kept = selected_landmarks(settings.preparation or [], X.shape[1])
    parts = None if settings.parts is None else checked_parts(settings.parts, X.shape[1])
    if size_is_constant(X[rows], None if sizes is None else sizes[rows], parts):
        return []
    name = "shape alone" if settings.use_size else "shape and size"
    other = replace(candidate.varied(use_size=not settings.use_size), takes_sizes=True)
    measured = kept if parts is None else np.intersect1d(kept, parts[0])
    alone = "size alone" if parts is None or sizes is not None else "the first part's size alone"
    return [Rival(name, name, other), Rival("size alone", alone, Foreign(SizeAlone(measured)))]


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


def comparison_table(sample: Sample, correct: Array, others: Sequence[tuple[Rival, Array]]) -> pd.DataFrame:
    """`others` are the rivals, with which of their predictions were correct."""
    rows = []
    for (key, name, _), other in others:
        score, (gain, low, high) = sample.mean(other), sample.difference(correct, other)
        within_noise = low <= 0 <= high
        verdict = "the difference is within noise"
        if not within_noise:
            verdict = f"this model is {'better' if gain > 0 else 'worse'}"
        sentence = (
            f"Against {name}, which scores {score:.1%}, {verdict}: {100 * gain:+.1f} points "
            f"(95% interval {100 * low:+.1f} to {100 * high:+.1f})."
        )
        helped = ""
        if key == _PAPER_LEARNT:
            plain = next(each for rival, each in others if rival.key == _PAPER_PLAIN)
            helped, effect = _effect_of_the_metric(sample, other, plain)
            sentence += f" {effect}"
        rows.append((name, score, gain, low, high, within_noise, sentence, key, helped))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"within_noise": bool})


def _effect_of_the_metric(sample: Sample, learnt: Array, plain: Array) -> tuple[str, str]:
    """Like with like: the two machines differ in nothing but the metric."""
    gain, low, high = sample.difference(learnt, plain)
    helped = "unclear" if low <= 0 <= high else "yes" if gain > 0 else "no"
    return helped, (
        f"Learning the metric changes that classifier's score by {100 * gain:+.1f} points "
        f"(95% interval {100 * low:+.1f} to {100 * high:+.1f})."
    )
