"""The table of identifications."""

import numpy as np
import pandas as pd

from shapelearn._core import Array
from shapelearn._learning.calibration import plausible_classes, pooled
from shapelearn._learning.committee import Committee, Judgement

UNKNOWN_BELOW = 0.05


def unjudged(count: int, classes: int) -> Judgement:
    return Judgement(np.full((count, classes), np.nan), np.full(count, np.nan), np.full(count, np.nan))


def verdict_table(judgement: Judgement, classes: Array) -> pd.DataFrame:
    """label, probability, typicality, verdict and plausible; rows of NaN were not classified."""
    probabilities, typicalities, thresholds = judgement
    judged = np.flatnonzero(np.isfinite(typicalities))
    plausible = np.zeros(probabilities.shape, dtype=bool)
    plausible[judged] = plausible_classes(probabilities[judged], thresholds[judged, None])
    labels = np.full(len(probabilities), None, dtype=object)
    labels[judged] = classes[probabilities[judged].argmax(axis=1)]
    verdicts = np.where(plausible.sum(axis=1) == 1, "identified", "unsure")
    verdicts[~(typicalities >= UNKNOWN_BELOW)] = "unknown"

    names, counts = classes.tolist(), plausible.sum(axis=1)
    ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, : counts.max()]
    return pd.DataFrame(
        {
            "label": pd.Series(labels, dtype=object),
            "probability": probabilities.max(axis=1),
            "typicality": typicalities,
            "verdict": verdicts,
            "plausible": [
                tuple(names[code] for code in row[:count])
                for row, count in zip(ranked.tolist(), counts.tolist(), strict=True)
            ],
        }
    )


def with_probabilities(table: pd.DataFrame, judgement: Judgement, classes: Array) -> pd.DataFrame:
    columns = pd.DataFrame(judgement.probabilities, columns=[f"p({name})" for name in classes])
    return pd.concat([table, columns], axis=1)


def dissenters(judgement: Judgement, groups: Array, pooled: Judgement) -> Array:
    """For each group code, how many of its specimens find the group's likeliest class implausible."""
    judged = np.isfinite(judgement.typicalities)
    plausible = plausible_classes(judgement.probabilities[judged], judgement.thresholds[judged, None])
    agree = plausible[np.arange(len(plausible)), pooled.probabilities.argmax(axis=1)[groups[judged]]]
    return np.bincount(groups[judged][~agree], minlength=len(pooled.probabilities))


def judge_groups(judgement: Judgement, groups: Array, committee: Committee, correlation: float) -> Judgement:
    """One judgement per group code, from those of its specimens that could be classified."""
    result = unjudged(groups.max() + 1, judgement.probabilities.shape[1])
    judged = np.isfinite(judgement.typicalities)
    if judged.any():
        found, codes = np.unique(groups[judged], return_inverse=True)
        members = pd.DataFrame(np.column_stack(judgement[1:])[judged]).groupby(codes).median().to_numpy()
        result.probabilities[found] = pooled(
            judgement.probabilities[judged], codes, committee.priors, correlation
        )
        result.typicalities[found], result.thresholds[found] = members.T
    return result
