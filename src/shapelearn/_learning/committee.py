"""A method's members, calibrated and weighted on inner folds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapelearn._errors import InputError
from shapelearn._folds.splitters import Split, stratified_folds
from shapelearn._learning import calibration
from shapelearn._learning.covariance import Whitener
from shapelearn._learning.members import Member, shapes_at, squared_euclidean
from shapelearn._learning.recipes import RECIPES, Training, Workshop
from shapelearn._resources import row_blocks, threaded_map
from shapelearn._types import Array

_FOLDS = 5
_BLOCK = 1024
_WORTH_THREADS = 50_000  # Coordinates. Below that, threads mostly wait for the interpreter.


@dataclass(frozen=True, eq=False)
class Panel:
    """Members fitted to one training set, with the class centres against which novelty is measured."""

    pole: Array
    members: list[Member]
    whitener: Whitener
    centres: Array

    def judge(self, U: Array, log_sizes: Array | None) -> tuple[list[Array], Array]:
        """Each member's scores (n, classes), and the squared Mahalanobis distance to the nearest class."""

        def block(rows: slice) -> tuple[Array, Array]:
            shapes = shapes_at(self.pole, U[rows], None if log_sizes is None else log_sizes[rows])
            scores = np.stack([own for member in self.members for own in member.scores(shapes)])
            return scores, squared_euclidean(self.whitener.apply(shapes.features), self.centres).min(axis=1)

        scores, distances = zip(*threaded_map(block, row_blocks(len(U), _BLOCK)), strict=True)
        return list(np.concatenate(scores, axis=1)), np.concatenate(distances)


class Judgement(NamedTuple):
    probabilities: Array  # (n, classes)
    typicalities: Array  # (n,)
    thresholds: Array  # (n,) the probability that makes a class plausible


@dataclass(frozen=True, eq=False)
class Committee:
    panel: Panel
    sharpness: Array
    weights: Array
    priors: Array
    threshold: float
    held_out_distances: Array
    group_correlation: float

    def judge(self, U: Array, log_sizes: Array | None) -> Judgement:
        scores, distances = self.panel.judge(U, log_sizes)
        return Judgement(
            calibration.averaged(scores, self.sharpness, self.weights, self.priors),
            calibration.typicalities(distances, self.held_out_distances),
            np.full(len(U), self.threshold),
        )


def fit_committee(
    method: str,
    training: Training,
    groups: Array | None,
    priors: Array,
    *,
    approximate: bool,
    seed: int | None,
    enough: int,
) -> Committee:
    """Fit on all specimens, and calibrate on inner folds: as many as hold out `enough` specimens."""
    recipe = RECIPES[method]

    def fit_panel(subset: Training) -> Panel:
        workshop = Workshop(subset, approximate=approximate, seed=seed)
        whitener = workshop.novelty_whitener()
        return Panel(workshop.pole, recipe.members(workshop), whitener, whitener.apply(workshop.means))

    def held_out(split: Split) -> tuple[list[Array], Array]:
        test = training.take(split[1])
        return fit_panel(training.take(split[0])).judge(test.preshapes, test.log_sizes)

    splits = _inner_splits(training.codes, groups, seed, enough)
    # An approximate fit uses the threads itself.
    threaded = training.preshapes.size > _WORTH_THREADS and not approximate
    results = threaded_map(held_out, splits) if threaded else [held_out(split) for split in splits]
    rows = np.concatenate([test for _, test in splits])
    codes = training.codes[rows]
    scores = list(np.concatenate([own for own, _ in results], axis=1))

    sharpness, losses = np.array([calibration.fit_sharpness(own, codes) for own in scores]).T
    weights = calibration.member_weights(losses + recipe.handicaps, len(rows))
    probabilities = calibration.averaged(scores, sharpness, weights, priors)
    return Committee(
        fit_panel(training),
        sharpness,
        weights,
        priors,
        calibration.conformal_threshold(probabilities[np.arange(len(rows)), codes]),
        np.sort(np.concatenate([distances for _, distances in results])),
        calibration.correlation_within_groups(probabilities, codes, None if groups is None else groups[rows]),
    )


def _inner_splits(codes: Array, groups: Array | None, seed: int | None, enough: int) -> list[Split]:
    splits = stratified_folds(codes, groups, _FOLDS, seed)
    if not splits:
        unit = "specimen" if groups is None else "group"
        raise InputError(
            f"Every class has a single {unit}, so nothing can be held out to calibrate the probabilities. "
            f"At least one class needs two {unit}s."
        )
    return splits[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in splits]), enough)]
