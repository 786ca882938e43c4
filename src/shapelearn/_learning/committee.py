"""A method's members, calibrated and weighted on inner folds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from operator import call
from typing import Any, NamedTuple

import numpy as np

from shapelearn._core import Array, InputError, allowed_threads, row_blocks, threaded_map
from shapelearn._learning import calibration
from shapelearn._learning.members import Member, Shapes, shapes_at
from shapelearn._learning.novelty import Novelty, fit_novelty
from shapelearn._learning.recipes import RECIPES, Part
from shapelearn._learning.workshop import Training, Workshop, spread_over_classes
from shapelearn._statistics import Shrunk, Split, stratified_folds

# A kernel costs the cube of its specimens, and two thirds of many show as well how the whole will do.
_FOLDS, _FOLDS_OF_MANY, _MANY = 5, 3, 1500
_ENOUGH_TO_COMPARE = 20_000  # Training specimens in an inner fold.
_NEGLIGIBLE = 0.005  # A member with less weight is left out.
_BLOCK = 512
_WORTH_THREADS = 50_000  # Coordinates. Below that, threads mostly wait for the interpreter.


class Judgement(NamedTuple):
    probabilities: Array  # (n, classes)
    typicalities: Array  # (n,)
    thresholds: Array  # (n,) the probability that makes a class plausible


@dataclass(frozen=True, eq=False)
class Committee:
    pole: Array  # Of the tangent coordinates.
    metric: Shrunk | None
    members: list[Member]
    shares: dict[str, float]  # Of the weight, by name, including the members that were left out.
    pool: calibration.Pool
    priors: Array
    threshold: float
    novelty: Novelty
    group_correlation: float

    def judge(self, U: Array, log_sizes: Array | None) -> Judgement:
        def block(rows: slice) -> tuple[Array, Array]:
            shapes = shapes_at(self.pole, U[rows], None if log_sizes is None else log_sizes[rows])
            probabilities = self.pool.probabilities(_scores(self.members, shapes), self.priors)
            return probabilities, self.novelty.typicalities(shapes.features)

        parts = zip(*threaded_map(block, row_blocks(len(U), _BLOCK)), strict=True)
        probabilities, typicalities = map(np.concatenate, parts)
        return Judgement(probabilities, typicalities, np.full(len(U), self.threshold))


def _scores(members: list[Member], shapes: Shapes) -> Array:
    """(scores, n, classes)"""
    return np.stack([own for member in members for own in member.scores(shapes)])


def fit_committee(
    method: str,
    training: Training,
    groups: Array | None,
    priors: Array,
    *,
    approximate: bool,
    seed: int,
    enough: int,
) -> Committee:
    """Fit on all specimens, and calibrate on inner folds: as many as hold out `enough` specimens."""
    recipe = RECIPES[method]

    def fit(subset: Training, parts: Iterable[Part]) -> tuple[Workshop, Shrunk | None, list[Member]]:
        workshop = Workshop(subset, approximate=approximate, seed=seed)
        metric = recipe.metric(workshop)
        return workshop, metric, [part.make(workshop, metric) for part in parts]

    def held_out(split: Split) -> Array:
        train, test = split
        train = train[spread_over_classes(training.codes[train], _ENOUGH_TO_COMPARE, seed)]
        workshop, _, members = fit(training.take(train), recipe.parts)
        blocks = (training.take(test[rows]) for rows in row_blocks(len(test), _BLOCK))
        return np.hstack([_scores(members, shapes_at(workshop.pole, *block[:2])) for block in blocks])

    splits = _inner_splits(training.codes, groups, seed, enough)
    final = None
    # An approximate fit uses the threads itself.
    if training.preshapes.size > _WORTH_THREADS and not approximate and allowed_threads() > 1:
        # The final fit is the longest job, so it starts first, before it is known which members it needs.
        jobs: list[Callable[[], Any]] = [
            partial(fit, training, recipe.parts),
            *(partial(held_out, split) for split in splits),
        ]
        final, *parts = threaded_map(call, jobs)
    else:
        parts = [held_out(split) for split in splits]
    rows = np.concatenate([test for _, test in splits])
    codes, scores = training.codes[rows], np.hstack(parts)

    pool = calibration.fit_pool(scores, codes, [each for part in recipe.parts for each in part.handicaps])
    owners = np.repeat(np.arange(len(recipe.parts)), [len(part.handicaps) for part in recipe.parts])
    useful = np.bincount(owners, pool.weights) > _NEGLIGIBLE
    pool = pool.keeping(useful[owners])
    shares = np.bincount(owners[useful[owners]], pool.weights, len(useful)).tolist()
    probabilities = pool.probabilities(scores[useful[owners]], priors)
    workshop, metric, members = final or fit(training, compress(recipe.parts, useful))
    return Committee(
        workshop.pole,
        metric,
        list(compress(members, useful)) if final else members,
        {part.name: share for part, share in zip(recipe.parts, shares, strict=True)},
        pool,
        priors,
        calibration.conformal_threshold(probabilities[np.arange(len(rows)), codes]),
        fit_novelty(workshop.shapes.features, workshop.pole, training.codes, groups, seed, enough),
        calibration.correlation_within_groups(probabilities, codes, None if groups is None else groups[rows]),
    )


def _inner_splits(codes: Array, groups: Array | None, seed: int, enough: int) -> list[Split]:
    splits = stratified_folds(codes, groups, _FOLDS if len(codes) <= _MANY else _FOLDS_OF_MANY, seed)
    if not splits:
        unit = "specimen" if groups is None else "group"
        raise InputError(
            f"Every class has a single {unit}, so nothing can be held out to calibrate the probabilities. "
            f"At least one class needs two {unit}s."
        )
    return splits[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in splits]), enough)]
