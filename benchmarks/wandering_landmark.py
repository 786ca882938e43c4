"""Errors on the ape skulls once a landmark of pure noise is added, with and without a learnt metric."""

import numpy as np
from datasets import load
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import shapelearn as sl

NOISE = 0.3  # Standard deviation of each coordinate, in centroid sizes.
REPEATS = 10
METRICS = {
    "Q = I": None,
    "`FisherMetric()`": sl.FisherMetric(),
    "`FisherMetric(diagonal=True)`": sl.FisherMetric(diagonal=True),
    "`WhiteningMetric()`": sl.WhiteningMetric(),
}


def errors(X, y, seed):
    """Per cent wrong under each metric, which is learnt anew in each of five folds."""
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    models = map(sl.ProcrustesSVC, METRICS.values())
    return [100 * np.mean(cross_val_predict(model, X, y, cv=folds) != y) for model in models]


def main():
    apes = load("apes")
    centroids, sizes = apes.X.mean(axis=1, keepdims=True), sl.centroid_sizes(apes.X)[:, None, None]
    clean, noisy = [], []
    for seed in range(REPEATS):
        wanderer = np.random.default_rng(seed).normal(centroids, NOISE * sizes)
        clean.append(errors(apes.X, apes.y, seed))
        noisy.append(errors(np.hstack([apes.X, wanderer]), apes.y, seed))
    clean, noisy = np.transpose(clean), np.transpose(noisy)
    print("| Metric | Error, clean | Error, wandering landmark | Ratio to Q = I | Worst repeat's ratio |")
    print("| --- | --- | --- | --- | --- |")
    for name, before, after in zip(METRICS, clean, noisy, strict=True):
        print(
            f"| {name} | {before.mean():.1f}% | {after.mean():.1f}% "
            f"| {after.mean() / noisy[0].mean():.2f} | {(after / noisy[0]).max():.2f} |"
        )


if __name__ == "__main__":
    main()
