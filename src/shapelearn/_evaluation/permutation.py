"""The permutation test of a classifier."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaln

from shapelearn._evaluation.parallel import Workers
from shapelearn._evaluation.trial import Trial
from shapelearn._statistics import cells, p_value, shuffled_cells

_FEW_ARRANGEMENTS = 100


def permutation_test(trial: Trial, model: Any, count: int, workers: Workers) -> tuple[float, list[str]]:
    """The p-value of the balanced accuracy in one repeat of the folds, and any note on its limits."""
    single = replace(trial, plan=replace(trial.plan, repeats=1))
    observed, *permuted = workers.map(partial(_score, single, model), range(count + 1), "Permuting labels")
    return p_value(observed, np.array(permuted)), _limits(trial)


def _score(trial: Trial, model: Any, permutation: int) -> float:
    """Permutation 0 keeps the real labels. Each labelling gets the folds that the plan makes for it."""
    if permutation:
        design, rows = trial.design, trial.plan.scored_rows(trial.design)
        cell_class, cell_unit, cell = cells(design.codes[rows], design.units[rows])
        rng = np.random.default_rng(np.random.SeedSequence(trial.plan.seed, spawn_key=[permutation]))
        codes = design.codes.copy()
        codes[rows] = shuffled_cells(cell_class, cell_unit, 1, rng)[0, cell]
        trial = replace(trial, design=replace(design, codes=codes))
    folds = trial.plan.folds(trial.design, trial.X)
    sample = trial.sample(folds)
    return sample.mean(np.concatenate([trial.held_out((model, fold))[0] for fold in folds]) == sample.codes)


def _limits(trial: Trial) -> list[str]:
    rows = trial.plan.scored_rows(trial.design)
    cell_class, cell_unit, _ = cells(trial.design.codes[rows], trial.design.units[rows])
    spans = np.bincount(cell_unit)
    alone = np.bincount(cell_class[spans[cell_unit] == 1])
    ways = gammaln(alone.sum() + 1) - gammaln(alone + 1).sum() + gammaln(spans + 1).sum()
    if ways > np.log(_FEW_ARRANGEMENTS):
        return []
    return [
        f"The labels can be arranged in only {np.exp(ways):.0f} ways, so the p-value cannot be very small."
    ]
