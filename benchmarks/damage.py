"""A fifth of each test specimen's landmarks lost: judging by those present, beside filling in the mean.

python benchmarks/damage.py [SET ...]
"""

import sys

import numpy as np
import pandas as pd
from accuracy import calibration_error, print_row
from datasets import load_all
from joblib import Parallel, delayed
from sklearn.metrics import recall_score
from sklearn.model_selection import RepeatedStratifiedKFold

import shapelearn as sl

PATTERNS_PER_FOLD = 6  # Each one costs a refit.


def lost_landmarks(mean, kind, rng):
    count = round(len(mean) / 5)
    if kind == "scattered":
        return rng.choice(len(mean), count, replace=False)
    return np.linalg.norm(mean - rng.choice(mean), axis=1).argsort()[:count]


def filled_with_mean(X, mean, lost):
    """The mean is fitted onto each specimen by the landmarks present, and lends it the others."""
    weights = np.ones(len(mean))
    weights[lost] = 0
    filled = X.copy()
    for specimen in filled:
        specimen[lost] = sl.procrustes_fit(mean, specimen, metric=weights)[lost]
    return filled


def one_fold(data, train, test, seed):
    rng = np.random.default_rng(seed)
    model, mean = sl.ShapeClassifier().fit(data.X[train], data.y[train]), sl.procrustes_mean(data.X[train])
    tables = []
    for kind in "scattered", "one region":
        for rows in np.array_split(rng.permutation(test), PATTERNS_PER_FOLD):
            lost, damaged = lost_landmarks(mean, kind, rng), data.X[rows].copy()
            damaged[:, lost] = np.nan
            versions = {
                "whole": data.X[rows],
                "shapelearn": damaged,
                "mean filled in": filled_with_mean(data.X[rows], mean, lost),
            }
            for version, X in versions.items():
                tables.append(
                    model.identify(X, nearest=0).assign(kind=kind, version=version, truth=data.y[rows])
                )
    return pd.concat(tables)


def main():
    print("| Set | Loss | Specimens | Balanced error, % | Calibration error, % | Coverage, % |")
    print("| --- | --- | --- | ---: | ---: | ---: |")
    for data in load_all(sys.argv[1:] or ["apes", "mouse_skulls_3d"]):
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1200 // len(data.X), random_state=0)
        tasks = [
            delayed(one_fold)(data, *fold, seed) for seed, fold in enumerate(folds.split(data.X, data.y))
        ]
        for (kind, version), found in pd.concat(Parallel(-1)(tasks)).groupby(["kind", "version"], sort=False):
            error = 1 - recall_score(found.truth, found.label.astype(str), average="macro")
            gap = calibration_error(
                found.probability.to_numpy(), (found.label == found.truth).to_numpy(float)
            )
            covered = np.mean(
                [truth in names for truth, names in zip(found.truth, found.plausible, strict=True)]
            )
            print_row(data.name, [kind, version, *(f"{100 * share:.1f}" for share in (error, gap, covered))])


if __name__ == "__main__":
    main()
