"""Fitting on one fold and identifying what it holds out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from shapelearn._errors import InputError, warn
from shapelearn._evaluation.design import Design, make_design, omissions, validatable_classes
from shapelearn._evaluation.intervals import Sample
from shapelearn._evaluation.plan import Fold, Plan, make_plan
from shapelearn._evaluation.routing import fitted
from shapelearn._types import Array
from shapelearn._validation import check_landmarks, specimen_name

UNCLASSIFIED = -1


def is_shape_classifier(model: Any) -> bool:
    return hasattr(model, "identify")


@dataclass(frozen=True, eq=False)
class Trial:
    """The data and the rule for folds, as every task needs them."""

    X: Array
    design: Design
    sizes: Array | None
    plan: Plan

    def fit(self, model: Any, X: Array, rows: Array) -> Any:
        """A copy of the model, fitted to X, which stands for those rows of the data."""
        metadata = self._sizes_for(model, rows)
        if self.design.grouped:
            metadata["groups"] = self.design.units[rows]
        if self.design.individuals is not None:
            metadata["individuals"] = self.design.individuals[rows]
        with numbered_as(rows):
            return fitted(model, X, self.design.classes[self.design.codes[rows]], metadata)

    def identify(self, model: Any, X: Array, rows: Array) -> tuple[Array, Array]:
        """The codes of the predicted classes, and their probabilities."""
        sizes, classes = self._sizes_for(model, rows), pd.Index(self.design.classes)
        with numbered_as(rows):
            if is_shape_classifier(model):
                table = model.identify(X, **sizes)
                return classes.get_indexer(table["label"]), table["probability"].to_numpy(float)
            labels = model.predict(X, **sizes)
            if not hasattr(model, "predict_proba"):
                return classes.get_indexer(labels), np.full(len(X), np.nan)
            columns = pd.Index(model.classes_).get_indexer(labels)
            return classes.get_indexer(labels), model.predict_proba(X, **sizes)[np.arange(len(X)), columns]

    def held_out(self, task: tuple[Any, Fold]) -> tuple[Array, Array]:
        model, fold = task
        train = fold.train(self.design)
        return self.identify(self.fit(model, self.X[train], train), self.X[fold.test], fold.test)

    def sample(self, folds: Sequence[Fold], *, balanced: bool = True) -> Sample:
        rows = np.concatenate([fold.test for fold in folds])
        return Sample(self.design.codes[rows], rows, self.design.units[rows], balanced)

    def _sizes_for(self, model: Any, rows: Array) -> dict[str, Array]:
        return {"sizes": self.sizes[rows]} if self.sizes is not None and _uses_sizes(model) else {}


def make_trial(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None,
    sizes: ArrayLike | None,
    individuals: ArrayLike | None,
    cv: Any,
    repeats: int | None,
    random_state: int | None,
) -> tuple[Trial, list[str]]:
    """Check the arguments. Also gives sentences on what is left out, and warns of it."""
    check_classifier(model)
    landmarks = check_landmarks(X, allow_missing=True)
    design = make_design(len(landmarks), y, groups, individuals)
    plan = make_plan(design, validatable_classes(design), cv, repeats, random_state)
    if sizes is not None and not (is_shape_classifier(model) or _uses_sizes(model)):
        raise InputError(f"sizes were given, but {type(model).__name__} cannot take them when it predicts.")
    trial = Trial(landmarks, design, None if sizes is None else _checked_sizes(sizes, design), plan)
    notes = omissions(design, plan.scored)
    for note in notes:
        warn(note)
    return trial, notes


def check_classifier(model: Any) -> None:
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not is_classifier(model):
        raise InputError(f"Expected a scikit-learn classifier, such as ShapeClassifier(), not {model!r}.")


def _uses_sizes(model: Any) -> bool:
    return bool(has_fit_parameter(model, "sizes") and getattr(model, "use_size", True))


def _checked_sizes(sizes: ArrayLike, design: Design) -> Array:
    try:
        values = np.asarray(sizes, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sizes: expected numbers ({error}).") from error
    if values.shape != design.codes.shape:
        raise InputError(
            f"sizes: expected one value for each of {len(design.codes)} specimens, found {values.shape}."
        )
    faulty = design.labelled[~(np.isfinite(values) & (values > 0))[design.labelled]]
    if faulty.size:
        raise InputError(f"sizes: {specimen_name(faulty[0])} has {values[faulty[0]]}, not a positive number.")
    return values


@contextmanager
def numbered_as(rows: Array) -> Iterator[None]:
    """Make errors name a specimen by its place in the data, not by its place in the fold."""

    def renumbered(match: re.Match[str]) -> str:
        place = int(match[1]) - 1
        return specimen_name(rows[place]) if place < len(rows) else match[0]

    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"\bspecimen (\d+)\b", renumbered, str(error))) from error
