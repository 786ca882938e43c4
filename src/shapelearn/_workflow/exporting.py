"""Aligned coordinates and distance matrices, for other programs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shapelearn._core import (
    Array,
    InputError,
    Specimens,
    named,
    scale_status,
    warn,
    with_landmarks,
)
from shapelearn._geometry import GeneralizedProcrustes, centroid_sizes, procrustes_distances
from shapelearn._storage import Classifier
from shapelearn._workflow.matching import matched
from shapelearn._workflow.predictors import predictor_for
from shapelearn._workflow.protocol import Protocol, prepare
from shapelearn.kernels import diagnose_distances
from shapelearn.preparation._internal import fit_preparation

_MOST_DIAGNOSED = 3000  # Specimens. The eigenvalues cost their cube.


def aligned(specimens: Specimens, protocol: Protocol) -> Specimens:
    """The prepared specimens after generalized Procrustes analysis, with a column of centroid sizes."""
    specimens = _prepared(specimens, protocol)
    if scale_status(specimens) == "partial":
        warn(f"{specimens.source}: not every specimen has a scale, so centroid sizes are in pixels.")
    table, X = specimens.table, specimens.coordinates
    if "centroid_size" in table:  # From an earlier alignment, which left nothing to measure.
        warn(f"{specimens.source}: already has the column centroid_size, which is kept as it is.")
    else:
        table = table.assign(centroid_size=[*map(repr, centroid_sizes(X).tolist())])
    return replace(
        specimens,
        coordinates=GeneralizedProcrustes().fit_transform(X),
        table=table,
        scales=None,
        curves=None,
    )


def distance_table(
    specimens: Specimens, model: Classifier | None, protocol: Protocol
) -> tuple[pd.DataFrame, str]:
    """Full Procrustes distances under a column of ids, and a sentence on whether they are Euclidean."""
    metric = None
    if model is None:
        specimens = _prepared(specimens, protocol)
        X = specimens.coordinates
    elif protocol != Protocol():
        raise InputError("A model prepares the specimens in its own way, so it takes no options for that.")
    else:
        predictor = predictor_for(model)
        metric = predictor.metric
        if metric is None:
            warn("The model has no learnt metric, so these are plain Procrustes distances.")
        X = predictor.prepared(matched(specimens, predictor.expected))
    with named(specimens.ids, specimens.source):
        distances = procrustes_distances(X, metric=metric)
    table = pd.DataFrame(distances, columns=specimens.ids, copy=False)
    table.insert(0, "id", specimens.ids, allow_duplicates=True)
    return table, _whether_euclidean(distances)


def _prepared(specimens: Specimens, protocol: Protocol) -> Specimens:
    specimens, kept, steps, _, _ = prepare(specimens, protocol)
    with named(specimens.ids, specimens.source):
        X = fit_preparation(steps, specimens.coordinates, None)[1]
    if specimens.landmark_names is None and len(kept) < specimens.coordinates.shape[1]:
        # So that the output keeps the file's numbers.
        specimens = replace(specimens, landmark_names=[f"lm{index + 1}" for index in range(kept[-1] + 1)])
    return with_landmarks(specimens, kept, X)


def _whether_euclidean(distances: Array) -> str:
    if len(distances) < 2:
        return "A single specimen has no distances to diagnose."
    if len(distances) <= _MOST_DIAGNOSED:
        return str(diagnose_distances(distances))
    rows = np.random.default_rng(0).choice(len(distances), _MOST_DIAGNOSED, replace=False)
    diagnosis = diagnose_distances(distances[np.ix_(rows, rows)])
    return f"For a random {_MOST_DIAGNOSED:,} of the specimens: {diagnosis}"
