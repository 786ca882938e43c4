"""Fitting on one fold and identifying what it holds out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from shapelearn._core import (
    Array,
    InputError,
    as_landmarks,
    has_shape,
    missing_landmarks,
    warn,
    within,
)
from shapelearn._evaluation.damage import uneven_damage
from shapelearn._evaluation.design import ABSENT, Design, make_design, omissions, validatable_classes
from shapelearn._evaluation.plan import Fold, Plan, make_plan, tested_rows
from shapelearn._evaluation.routing import fitted
from shapelearn._learning.classifier import ShapeClassifier
from shapelearn._learning.sizes import checked_sizes, refuse_non_sizes
from shapelearn._learning.steps import selected_landmarks
from shapelearn._statistics import Sample, Split

UNCLASSIFIED = -1


@dataclass(frozen=True, eq=False)
class Trial:
    """The data and the rule for folds, as every task needs them.

    A specimen that is not `usable` has no shape left. It trains nothing, and counts as an error.
    """

    X: Array
    usable: Array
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
        with within(rows=rows):
            return fitted(model, X, self.design.classes[self.design.codes[rows]], metadata)

    def identify(self, model: Any, X: Array, fold: Fold) -> tuple[Array, Array]:
        """Predicted codes and their probabilities for a fold's test rows; X stands for the usable ones."""
        codes, probabilities = np.full(len(fold.test), UNCLASSIFIED), np.full(len(fold.test), np.nan)
        asked = self.usable[fold.test]
        if asked.any():
            codes[asked], probabilities[asked] = self._predict(model, X, fold.test[asked])
        return codes, probabilities

    def _predict(self, model: Any, X: Array, rows: Array) -> tuple[Array, Array]:
        sizes, classes = self._sizes_for(model, rows), pd.Index(self.design.classes)
        with within(rows=rows):
            if isinstance(model, ShapeClassifier):
                table = model.identify(X, nearest=0, **sizes)
                return classes.get_indexer(table["label"]), table["probability"].to_numpy(float)
            labels = model.predict(X, **sizes)
            if not hasattr(model, "predict_proba"):
                return classes.get_indexer(labels), np.full(len(X), np.nan)
            columns = pd.Index(model.classes_).get_indexer(labels)
            return classes.get_indexer(labels), model.predict_proba(X, **sizes)[np.arange(len(X)), columns]

    def held_out(self, task: tuple[Any, Fold]) -> tuple[Array, Array]:
        model, fold = task
        train, test = self.split(fold)
        return self.identify(self.fit(model, self.X[train], train), self.X[test], fold)

    def split(self, fold: Fold) -> Split:
        train = fold.train(self.design)
        return train[self.usable[train]], fold.test[self.usable[fold.test]]

    def sample(self, folds: Sequence[Fold], *, balanced: bool = True) -> Sample:
        design, rows = self.design, tested_rows(folds)
        return Sample(design.codes[rows], design.specimens[rows], design.units[rows], balanced)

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
    landmarks = as_landmarks(X)
    design = make_design(len(landmarks), y, groups, individuals)
    plan = make_plan(design, validatable_classes(design), cv, repeats, random_state, landmarks)
    if sizes is not None and not (isinstance(model, ShapeClassifier) or _uses_sizes(model)):
        raise InputError(f"sizes were given, but {type(model).__name__} cannot take them when it predicts.")
    trial = Trial(
        landmarks,
        has_shape(landmarks),
        design,
        None if sizes is None else _checked_sizes(sizes, design),
        plan,
    )
    absent = missing_landmarks(landmarks)[design.labelled][:, selected_landmarks(model, landmarks.shape[1])]
    damage = uneven_damage(absent, design.codes[design.labelled], design.classes)
    notes = [*omissions(design, plan.scored), *damage]
    for note in notes:
        warn(note)
    return trial, notes


def as_finally_fitted(model: Any, trial: Trial) -> Any:
    """A fold has fewer specimens, but must test the kind of kernel that all of them will get."""
    if isinstance(model, ShapeClassifier) and model._approximates(len(trial.design.labelled)):
        return clone(model).set_params(approximate=True)
    return model


def check_classifier(model: Any) -> None:
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not is_classifier(model):
        raise InputError(f"Expected a scikit-learn classifier, such as ShapeClassifier(), not {model!r}.")


def _uses_sizes(model: Any) -> bool:
    return bool(has_fit_parameter(model, "sizes") and getattr(model, "use_size", True))


def _checked_sizes(sizes: ArrayLike, design: Design) -> Array:
    values = checked_sizes(sizes, len(design.codes))
    refuse_non_sizes(np.where(design.codes == ABSENT, 1, values))
    return values
