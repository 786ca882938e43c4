"""Balanced error from each view alone and from all together, on the fixed folds.

python benchmarks/views.py [--repeats N] [SET ...]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from accuracy import calibration_error
from datasets import fixed_folds, load, load_all
from sklearn.metrics import recall_score

import shapelearn as sl

VIEWS = {
    "tenrec_species": ["ventral", "lateral", "mandible"],
    "stickleback_lake": ["head", "dorsal"],
    "guenon_species": ["mandible"],
}
LACKING = 0.2  # The share of specimens from which each view but the first is taken, in the last column.


def held_out(data, X, parts, n_repeats):
    """Balanced error and calibration error, in per cent."""
    tables, steps = [], [sl.preparation.EstimateMissing()] if parts is None and np.isnan(X).any() else None
    for repeat in fixed_folds(data, n_repeats):
        for train, test in repeat:
            groups = None if data.groups is None else data.groups[train]
            model = sl.ShapeClassifier(parts=parts, preparation=steps).fit(X[train], data.y[train], groups)
            tables.append(model.identify(X[test], nearest=0).assign(truth=data.y[test]))
    found = pd.concat(tables)
    error = 1 - recall_score(found.truth, found.label.astype(str), average="macro")
    gap = calibration_error(found.probability.to_numpy(), (found.label == found.truth).to_numpy(float))
    return f"{100 * error:.1f} ({100 * gap:.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(VIEWS))
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--together", action="store_true", help="skip the other columns")
    options = parser.parse_args()
    warnings.simplefilter("ignore", sl.DataWarning)  # Of the few landmarks that are estimated.
    print("| Set | Each view alone | Together | With views missing |\n| --- | --- | ---: | ---: |")
    for data in load_all(options.sets):
        views = [data.X, *(load(f"{data.name}_{view}").X for view in VIEWS[data.name])]
        X, ends = np.concatenate(views, axis=1), np.cumsum([view.shape[1] for view in views])
        parts = [range(end - view.shape[1], end) for end, view in zip(ends, views, strict=True)]
        cells = ["", held_out(data, X, parts, options.repeats), ""]
        if not options.together:
            cells[0] = ", ".join(held_out(data, view, None, options.repeats) for view in views)
            rng = np.random.default_rng(0)
            for part in parts[1:]:
                X[rng.random(len(X)) < LACKING, part.start : part.stop] = np.nan
            cells[2] = held_out(data, X, parts, options.repeats)
        print(f"| {data.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
