"""What the metric gains from knowing which specimens are replicates, when one landmark is placed sloppily.

Every specimen is digitised twice, with a little noise everywhere and much at one landmark. Both classifiers
get the same rows and keep replicates together; only one is told that they differ by noise alone.
"""

import numpy as np
from datasets import load_all
from joblib import Parallel, delayed
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold

import shapelearn as sl

SETS = ["apes", "gorilla", "orangutan", "mouse_vertebrae", "mouse_outlines", "pupfish", "bone_sex"]
USUAL, SLOPPY = 0.002, 0.05  # Standard deviations, in centroid sizes.
TRIALS = 10


def one_trial(data, seed):
    rng = np.random.default_rng(seed)
    individuals = np.repeat(np.arange(len(data.X)), 2)
    X, y = data.X[individuals], data.y[individuals]
    noise = np.full((X.shape[1], 1), USUAL)
    noise[rng.integers(X.shape[1])] = SLOPPY
    X = X + rng.normal(size=X.shape) * noise * sl.centroid_sizes(X)[:, None, None]
    predicted = np.empty((3, len(y)), dtype=y.dtype)
    for _, held_out in StratifiedKFold(5, shuffle=True, random_state=seed).split(data.X, data.y):
        test = np.isin(individuals, held_out)
        rows = [("procrustes", "groups"), ("ensemble", "groups"), ("ensemble", "individuals")]
        for row, (method, told) in enumerate(rows):
            model = sl.ShapeClassifier(method=method).fit(X[~test], y[~test], **{told: individuals[~test]})
            predicted[row, test] = model.predict(X[test])
    return [100 * (1 - recall_score(y, labels, average="macro")) for labels in predicted]


def main():
    print("| Set | Plain kernel | As groups | As individuals |\n| --- | ---: | ---: | ---: |")
    rows = []
    for data in load_all(SETS):
        rows.append(np.mean(Parallel(-1)(delayed(one_trial)(data, seed) for seed in range(TRIALS)), axis=0))
        print("| {} | {:.1f} | {:.1f} | {:.1f} |".format(data.name, *rows[-1]), flush=True)
    print("| **Mean** | **{:.1f}** | **{:.1f}** | **{:.1f}** |".format(*np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
