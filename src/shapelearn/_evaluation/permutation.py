"""The permutation test of a classifier."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import gammaln

from shapelearn._evaluation.candidates import Candidate
from shapelearn._evaluation.experiment import Experiment
from shapelearn._statistics import cells, p_value, shuffled_cells

_FEW_ARRANGEMENTS = 100


def permutation_test(experiment: Experiment, candidate: Candidate, count: int) -> tuple[float, list[str]]:
    """The p-value of the balanced accuracy in one repeat of the folds, and any note on its limits."""
    single = experiment.once()
    observed, *permuted = experiment.workers.map(
        partial(_score, single, candidate), range(count + 1), "Permuting labels"
    )
    return p_value(observed, np.array(permuted)), _limits(experiment)


def _score(experiment: Experiment, candidate: Candidate, permutation: int) -> float:
    """Permutation 0 keeps the real labels. Each labelling gets the folds that the plan makes for it."""
    if permutation:
        design, rows = experiment.design, experiment.plan.scored_rows(experiment.design)
        cell_class, cell_unit, cell = cells(design.codes[rows], design.units[rows])
        rng = np.random.default_rng(np.random.SeedSequence(experiment.plan.seed, spawn_key=[permutation]))
        codes = design.codes.copy()
        codes[rows] = shuffled_cells(cell_class, cell_unit, 1, rng)[0, cell]
        experiment = replace(experiment, design=replace(design, codes=codes))
    folds = experiment.plan.folds(experiment.design, experiment.X)
    sample = experiment.sample(folds)
    return sample.mean(
        np.concatenate([experiment.held_out((candidate, fold)).codes for fold in folds]) == sample.codes
    )


def _limits(experiment: Experiment) -> list[str]:
    rows = experiment.plan.scored_rows(experiment.design)
    cell_class, cell_unit, _ = cells(experiment.design.codes[rows], experiment.design.units[rows])
    spans = np.bincount(cell_unit)
    alone = np.bincount(cell_class[spans[cell_unit] == 1])
    ways = gammaln(alone.sum() + 1) - gammaln(alone + 1).sum() + gammaln(spans + 1).sum()
    if ways > np.log(_FEW_ARRANGEMENTS):
        return []
    return [
        f"The labels can be arranged in only {np.exp(ways):.0f} ways, so the p-value cannot be very small."
    ]
