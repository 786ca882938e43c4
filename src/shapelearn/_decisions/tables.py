"""Decisions as a table."""

import numpy as np
import pandas as pd

from shapelearn._core import Array
from shapelearn._decisions.verdicts import VERDICTS, Decisions


def verdict_table(decisions: Decisions, classes: Array) -> pd.DataFrame:
    """label (None if not classified), probability, typicality, verdict and plausible (likeliest first)."""
    probabilities, judged = decisions.probabilities, decisions.judged
    labels = np.full(len(probabilities), None, dtype=object)
    labels[judged] = classes[probabilities[judged].argmax(axis=1)]
    names, counts = classes.tolist(), decisions.plausible.sum(axis=1)
    ranked = np.argsort(np.where(decisions.plausible, -probabilities, 1), axis=1, kind="stable")
    return pd.DataFrame(
        {
            "label": pd.Series(labels, dtype=object),
            "probability": probabilities.max(axis=1),
            "typicality": decisions.typicalities,
            "verdict": np.array(VERDICTS)[decisions.verdicts],
            "plausible": [
                tuple(names[code] for code in row[:count])
                for row, count in zip(ranked[:, : counts.max()].tolist(), counts.tolist(), strict=True)
            ],
        }
    )


def with_probabilities(table: pd.DataFrame, decisions: Decisions, classes: Array) -> pd.DataFrame:
    columns = pd.DataFrame(decisions.probabilities, columns=[f"p({name})" for name in classes])
    return pd.concat([table, columns], axis=1)
