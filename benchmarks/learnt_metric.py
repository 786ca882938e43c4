"""The paper's claim: one support vector machine, under the plain Procrustes distance and under a learnt Q.

python benchmarks/learnt_metric.py [--suite first|second] [--repeats N] [SET ...]
"""

import argparse

import numpy as np
import pandas as pd
from accuracy import print_row
from datasets import SHARED, add_suite_arguments, chosen_suites, fixed_folds, load_all
from sklearn.base import clone
from sklearn.metrics import recall_score

import shapelearn as sl

PLAIN, LEARNT = "Q = I", "`FisherMetric()`"
LEARNERS = {
    PLAIN: sl.FisherMetric(1e6, towards="identity"),  # Fitted for its ratio alone.
    LEARNT: sl.FisherMetric(),
    "Q₀ alone": sl.FisherMetric(1e6),
    '`towards="identity"`': sl.FisherMetric(towards="identity"),
}
SETTINGS = {"The default γ and C": {}, "Relative γ = 0.25, C = 1.5": {"relative_gamma": 0.25, "C": 1.5}}
# No setting of the learner was chosen on these.
UNSEEN = (
    "mouse_outlines pupfish macaques brains mouse_skulls_3d drosophila_wings passiflora_leaves "
    "grapevine_species"
)


def measure(data, n_repeats):
    """Balanced errors by (setting, metric), and for each fold the learnt Q's ratio over the plain one."""
    truth, gains = [], []
    predicted = {(setting, name): [] for setting in SETTINGS for name in LEARNERS}
    for train, test in (fold for repeat in fixed_folds(data, n_repeats) for fold in repeat):
        X, y = data.X[train], data.y[train]
        fitted = {name: clone(learner).fit(X, y) for name, learner in LEARNERS.items()}
        for (setting, name), labels in predicted.items():
            machine = sl.ProcrustesSVC(None if name == PLAIN else fitted[name].metric_, **SETTINGS[setting])
            labels.extend(machine.fit(X, y).predict(data.X[test]))
        truth.extend(data.y[test])
        gains.append(fitted[LEARNT].ratio_ / fitted[PLAIN].ratio_)
    errors = {
        key: 100 - 100 * recall_score(truth, labels, average="macro") for key, labels in predicted.items()
    }
    return errors, gains


def print_summary(errors):
    unseen = errors.index.isin(UNSEEN.split())
    print_row(
        "Machine", ["Sets", "Metric", "Mean error", "Ratio to Q = I", "Better", "Worse", "Worst change"]
    )
    print_row("---", ["---", "---"] + ["---:"] * 5)
    for setting in SETTINGS:
        for title, table, names in (("All", errors, LEARNERS), ("Unseen", errors[unseen], [PLAIN, LEARNT])):
            if table.empty:
                continue
            plain = table[setting, PLAIN]
            for name in names:
                own = table[setting, name]
                change = (own - plain).round(6)
                cells = [f"{own.mean():.1f}", f"{own.mean() / plain.mean():.3f}"]
                cells += [str((change < 0).sum()), str((change > 0).sum()), f"{change.max():+.1f}"]
                print_row(setting, [f"{title} {len(table)}", name, *cells])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_suite_arguments(parser)
    options = parser.parse_args()
    if not SHARED.exists():
        print("Skipped: the fixed folds are in ../shared, which is absent.")
        return
    shown = [(setting, name) for setting in SETTINGS for name in (PLAIN, LEARNT)]
    print_row("Set", ["Classes", *map(": ".join, shown), "Gain in s_B / s_W, least to most"])
    print_row("---", ["---:"] * (len(shown) + 2))
    errors = {}
    for data in load_all(name for names in chosen_suites(options).values() for name in names):
        errors[data.name], gains = measure(data, options.repeats)
        cells = [f"{errors[data.name][key]:.1f}" for key in shown]
        print_row(data.name, [str(len(np.unique(data.y))), *cells, f"{min(gains):.2f} to {max(gains):.2f}"])
    print()
    print_summary(pd.DataFrame(errors).T)


if __name__ == "__main__":
    main()
