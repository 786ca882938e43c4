"""What size and digitising add to the variation in shape."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shapelearn._core import InputError, warn
from shapelearn._models import Model
from shapelearn.preparation import allometry, repeatability


def variation(model: Model, has_size: bool) -> tuple[list[str], dict[str, pd.DataFrame]]:
    """Sentences and tables."""
    reference, individuals = model.reference, model.reference.individuals
    plain = model.preparation.without_allometry()
    X = (
        model.prepared
        if len(plain.steps) == len(model.preparation.steps)
        else plain.completed(reference.coordinates)
    )
    notes, tables = [], {}
    try:
        if has_size:
            notes.append(str(allometry(X, reference.labels, sizes=reference.sizes)))
    except InputError as error:
        notes.append(str(error))
    if individuals is not None and len(np.unique(individuals)) == len(individuals):
        warn("No individual was digitised more than once, so repeatability is unknown.")
    elif individuals is not None:
        found = repeatability(X, individuals)
        # Spread over the file's landmarks, so that the sentence names the worst by its number there.
        shares = np.full(plain.n_landmarks, np.inf)
        shares[plain.kept] = found.per_landmark
        notes.append(str(replace(found, per_landmark=shares)))
        tables["Procrustes ANOVA"] = found.table.rename_axis("source")
    return notes, tables
