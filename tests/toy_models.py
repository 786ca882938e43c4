"""Cheap classifiers for testing the evaluation. Worker processes import them from here."""

import os
import warnings
from contextlib import contextmanager, suppress
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

from shapelearn import GeneralizedProcrustes, InputError


def nearest_neighbour():
    return make_pipeline(GeneralizedProcrustes(output="tangent"), KNeighborsClassifier(1))


def numbered(count):
    """Triangles whose first coordinate is their row."""
    X = np.tile([[0.0, 0.0], [1.0, 5.0], [0.0, 1.0]], (count, 1, 1))
    X[:, 0, 0] = np.arange(count)
    return X


class Recorder(ClassifierMixin, BaseEstimator):
    """Gives each `numbered` specimen the label of the nearest row, and can tell what it was fitted on."""

    _logs: ClassVar[list] = []

    def __init__(self, knob=0):
        self.knob = knob

    @classmethod
    @contextmanager
    def recording(cls):
        cls._logs.append([])
        try:
            yield cls._logs[-1]
        finally:
            cls._logs.pop()

    def fit(self, X, y, groups=None):
        self.rows_, self.labels_, self.classes_ = X[:, 0, 0], y, np.unique(y)
        for log in self._logs:
            log.append((self.rows_.astype(int), groups))
        return self

    def predict(self, X):
        return self.labels_[np.abs(X[:, :1, 0] - self.rows_).argmin(axis=1)]

    def predict_proba(self, X):
        return (self.predict(X)[:, None] == self.classes_).astype(float)


class Fatal(Recorder):
    """Kills the first worker process that fits it, and leaves the file `marker` to say so."""

    def __init__(self, marker, parent):
        self.marker, self.parent = marker, parent

    def fit(self, X, y, groups=None):
        if os.getpid() != self.parent:
            with suppress(FileExistsError):
                self.marker.touch(exist_ok=False)
                os._exit(1)
        return super().fit(X, y, groups)


def report(task):
    """A task that warns, and tells where and how it ran."""
    warnings.warn(f"Task {task} is uneasy.", RuntimeWarning, stacklevel=1)
    if task < 0:
        raise InputError("A negative task.")
    return (
        task,
        os.getpid(),
        {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"},
    )
