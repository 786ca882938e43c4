"""The paper's Table 1: leave-one-out errors of its three classifiers, with everything learnt in the folds.

Usage: python benchmarks/paper_table.py [SET ...]
"""

import sys
from itertools import product

import numpy as np
from datasets import load_all
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import shapelearn as sl
from shapelearn._scoring.svm import feature_variance, fit_svm
from shapelearn._statistics.folds import stratified_folds

# Its error rates, as counts: GPA + RBF, Q = I, learnt Q.
PAPER = {
    "gorilla": (2, 2, 0),
    "mouse_vertebrae": (3, 2, 1),
    "orangutan": (6, 3, 2),
    "chimpanzee": (17, 17, 14),
    "schizophrenia": (9, 9, 8),
}
GAMMAS = (1 / 16, 1 / 4, 1, 4)
# Below 1 the machine can call everything one class, chosen by the class sizes. In leave-one-out those sizes
# betray the held-out label.
COSTS = (1, 4, 16, 64)
INNER_FOLDS = 5
CLASSIFIERS = ("GPA + RBF", "Q = I", "learnt Q")  # In the order of `squared_distances`.


def squared_distances(X, codes, train):
    """From all specimens to the training specimens, under each geometry learnt from the latter."""
    aligned = sl.GeneralizedProcrustes().fit(X[train]).transform(X).reshape(len(X), -1)
    yield cdist(aligned, aligned[train], "sqeuclidean")
    for metric in (None, sl.FisherMetric().fit(X[train], codes[train]).metric_):
        yield sl.procrustes_distances(X, X[train], metric=metric) ** 2


def svm_errors(squared, codes, train, test):
    """Errors on the test rows for each γ and C, both relative to the data as in ProcrustesSVC."""
    for gamma, cost in product(GAMMAS, COSTS):
        K = np.exp(-gamma * squared / squared[train].mean())
        K -= K[train].mean()
        machine = fit_svm(K[train], codes[train], cost / feature_variance(K[train]))
        predicted = machine.margins(K[test][:, machine.support])[:, 0] <= 0
        yield np.count_nonzero(predicted != codes[test])


def grid_errors(X, codes, train, test):
    """Errors (geometries, SVM settings) of one fold."""
    return np.array([list(svm_errors(D, codes, train, test)) for D in squared_distances(X, codes, train)])


def measure(data):
    """Errors by (protocol, classifier)."""
    X, codes = data.X, np.unique(data.y, return_inverse=True)[1]
    outer, inner = [], []
    for train, test in LeaveOneOut().split(X):
        outer.append(grid_errors(X, codes, train, test))
        folds = stratified_folds(codes[train], None, INNER_FOLDS, seed=int(test[0]))
        inner.append(sum(grid_errors(X[train], codes[train], *fold) for fold in folds))

    errors = {("Paper", name): count for name, count in zip(CLASSIFIERS, PAPER[data.name], strict=True)}
    for geometry, name in enumerate(CLASSIFIERS):
        held_out, tuning = (np.array(table)[:, geometry] for table in (outer, inner))
        # Of tied settings the first wins: the smallest γ and C.
        errors["Nested tuning", name] = held_out[np.arange(len(X)), tuning.argmin(axis=1)].sum()
        errors["Best of a grid (optimistic)", name] = held_out.sum(axis=0).min()
    for protocol, name, metric in [
        ("No tuning", "Q = I", None),
        ("No tuning", "learnt Q", sl.FisherMetric()),
        ("A leak", "Q learnt once on all specimens, no tuning", sl.FisherMetric().fit(X, codes).metric_),
    ]:
        predicted = cross_val_predict(sl.ProcrustesSVC(metric), X, codes, cv=LeaveOneOut())
        errors[protocol, name] = np.count_nonzero(predicted != codes)
    return errors


def main(names):
    sets = load_all(names)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        results = [measure(data) for data in sets]
    headings = [f"{data.name} ({len(data.X)})" for data in sets]
    print(
        "| Protocol | Classifier |", " | ".join(headings), f"| Total of {sum(len(data.X) for data in sets)} |"
    )
    print("| --- " * (len(sets) + 3) + "|")
    for row in sorted(results[0], key=lambda row: row[0], reverse=True):
        counts = [result[row] for result in results]
        print("|", " | ".join(map(str, [*row, *counts, sum(counts)])), "|")


if __name__ == "__main__":
    main(sys.argv[1:] or PAPER)
