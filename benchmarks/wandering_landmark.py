"""Errors on the ape skulls once a landmark of pure noise is added, with and without a learnt metric."""

import numpy as np
from datasets import load
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import shapelearn as sl

NOISE = 0.3  # Standard deviation of each coordinate, in centroid sizes.
REPEATS = 5
# C is relative to a variance that the wanderer inflates, so to be fair to Q = I the grid reaches far up.
GRID = {"relative_gamma": [1 / 16, 1 / 4, 1, 4], "C": [1, 10, 100, 1000]}
SEARCH = GridSearchCV(sl.ProcrustesSVC(), GRID, cv=3)
MODELS = {
    "No tuning": {
        "Q = I": sl.ProcrustesSVC(),
        "`FisherMetric()`": sl.ProcrustesSVC(sl.FisherMetric()),
        "`FisherMetric(diagonal=True)`": sl.ProcrustesSVC(sl.FisherMetric(diagonal=True)),
        "`WhiteningMetric()`": sl.ProcrustesSVC(sl.WhiteningMetric()),
    },
    "Nested tuning": {
        "Q = I": SEARCH,
        "`FisherMetric()`": make_pipeline(sl.FisherMetric(), SEARCH),
    },
}


def errors(model, X, y, seed):
    """Per cent wrong, with the metric learnt and the settings tuned anew in each of five folds."""
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return 100 * np.mean(cross_val_predict(model, X, y, cv=folds) != y)


def with_wanderer(X, seed):
    centroids, sizes = X.mean(axis=1, keepdims=True), sl.centroid_sizes(X)[:, None, None]
    return np.hstack([X, np.random.default_rng(seed).normal(centroids, NOISE * sizes)])


def main():
    apes = load("apes")
    print("| Protocol | Metric | Clean | With the wanderer | Ratio to Q = I | Worst repeat's ratio |")
    print("| --- " * 6 + "|")
    for protocol, models in MODELS.items():
        noisy = {}
        for name, model in models.items():
            clean, noisy[name] = np.transpose(
                [
                    [errors(model, X, apes.y, seed) for X in (apes.X, with_wanderer(apes.X, seed))]
                    for seed in range(REPEATS)
                ]
            )
            own, plain = noisy[name], noisy["Q = I"]
            print(
                f"| {protocol} | {name} | {clean.mean():.1f}% | {own.mean():.1f}% "
                f"| {own.mean() / plain.mean():.2f} | {(own / plain).max():.2f} |"
            )


if __name__ == "__main__":
    main()
