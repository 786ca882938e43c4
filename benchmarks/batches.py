"""Another microscope: the error without and with a bridge, and how often a shift is noticed.

python benchmarks/batches.py
"""

import warnings

import numpy as np
import pandas as pd
from accuracy import calibration_error
from datasets import fixed_folds, load, load_all
from sklearn.metrics import recall_score

import shapelearn as sl

CALM = (
    "apes mouse_skulls_3d woodrat_molars honeybee_subspecies primate_clavicle tenrec_species stickleback_lake"
)


def specimens(data, rows):
    return sl.Specimens(data.X[rows], data.table["id"].to_numpy()[rows].tolist(), {"label": data.y[rows]})


def predicted(model, new, bridge=None):
    """The table, and whether the batch was called shifted."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        table = sl.predict(model, new, label="label", bridge=bridge)
    return table, any("batch is shifted" in str(warning.message) for warning in caught)


def microscopes():
    olympus, leica = load("flywing_olympus"), load("flywing_leica")
    if olympus is None:
        return
    rng, found, noticed = np.random.default_rng(0), {}, []
    for train, test in fixed_folds(olympus, 1)[0]:
        reference = specimens(olympus, train)
        reference.table["fly"] = olympus.groups[train]
        with warnings.catch_warnings(action="ignore"):
            model = sl.train(
                reference, "label", group="fly", cv=2, repeats=1, compare=False, analyses=False
            ).model
        new, some = specimens(leica, test), rng.permutation(train)
        strangers = specimens(leica, some[:30])
        cases = {
            "Olympus": (specimens(olympus, test), None),
            "Leica": (new, None),
            "Leica, 30 reference wings as the bridge": (new, specimens(leica, some[:30])),
            "Leica, 30 wings known only by class": (
                new,
                sl.Specimens(strangers.coordinates, [f"new {row}" for row in range(30)], strangers.table),
            ),
            "Leica, 10 reference wings": (new, specimens(leica, some[:10])),
        }
        for name, case in cases.items():
            table, shifted = predicted(model, *case)
            found.setdefault(name, []).append(table.assign(shifted=shifted))
        noticed += [predicted(model, new[rng.permutation(len(new))[:10]])[1] for _ in range(4)]
    print(
        "| Wings | Error | Calibration error | Coverage | `unknown` | `identified` | Of those, right | "
        "Called shifted |"
    )
    print("| --- |" + " ---: |" * 7)
    for name, tables in found.items():
        table = pd.concat(tables)
        sure, correct = table.verdict == "identified", table.correct.to_numpy(float)
        figures = [
            1 - recall_score(table.known_label, table.label, average="macro"),
            calibration_error(table.probability.to_numpy(), correct),
            np.mean(
                [
                    label in names.split("; ")
                    for label, names in zip(table.known_label, table.plausible, strict=True)
                ]
            ),
            np.mean(table.verdict == "unknown"),
            sure.mean(),
            correct[sure].mean() if sure.any() else np.nan,
            table.shifted.mean(),
        ]
        print(f"| {name} | " + " | ".join(f"{100 * figure:.1f}" for figure in figures) + " |", flush=True)
    print(f"\nBatches of 10 Leica wings that were called shifted: {sum(noticed)} of {len(noticed)}.")


def false_alarms():
    """On held-out folds, whole and one class at a time."""
    alarms = []
    for data in load_all(CALM.split()):
        for train, test in fixed_folds(data, 1)[0]:
            model = sl.ShapeClassifier().fit(
                data.X[train], data.y[train], None if data.groups is None else data.groups[train]
            )
            batches = [test, *(test[data.y[test] == name] for name in np.unique(data.y[test]))]
            alarms += [predicted(model, specimens(data, rows))[1] for rows in batches if len(rows) >= 10]
    print(f"Batches like their reference that were called shifted: {sum(alarms)} of {len(alarms)}.")


if __name__ == "__main__":
    microscopes()
    false_alarms()
