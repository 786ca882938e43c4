"""Prior probabilities of the classes."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapelearn._core import Array, InputError, listed

Priors: TypeAlias = str | Mapping[Any, float] | ArrayLike | None


def checked_priors(priors: Priors, classes: Array, codes: Array) -> Array:
    """A probability per class."""
    if isinstance(priors, pd.Series) and not pd.api.types.is_numeric_dtype(priors.index):
        priors = priors.to_dict()
    if priors is None or isinstance(priors, str):
        if priors not in (None, "equal", "proportional"):
            raise InputError(f"priors must be 'equal', 'proportional' or a number per class, not {priors!r}.")
        priors = np.bincount(codes) if priors == "proportional" else np.ones(len(classes))
    elif isinstance(priors, Mapping):
        absent = [name for name in classes.tolist() if name not in priors]
        if absent:
            raise InputError(f"priors: there is none for {listed(absent)}.")
        if strangers := [name for name in priors if name not in classes.tolist()]:
            raise InputError(f"priors: there is no class {listed(strangers)}.")
        priors = [priors[name] for name in classes.tolist()]
    values = np.asarray(priors)
    numeric = values.dtype.kind in "iuf" and values.shape == classes.shape
    if not (numeric and np.isfinite(values).all() and (values > 0).all()):
        raise InputError(f"priors: expected a positive number for each of {listed(classes)}; found {priors}.")
    return np.asarray(values / values.sum())
