"""Held-out accuracy for whole groups, and how often pure and mixed groups are said to look mixed.

python benchmarks/groups.py [SET ...]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from datasets import load_all
from verdict_tools import held_out_models, print_table

import shapelearn as sl

SETS = "drosophila_wings passiflora_leaves grapevine_species"
MAKE_UPS = {"40 pure": (40, 0), "160 pure": (160, 0), "15 + 5": (15, 5), "140 + 20": (140, 20)}
DRAWS = 40


def by_group(model, data, rows, groups):
    specimens = sl.Specimens(data.X[rows], table={"label": data.y[rows], "group": groups})
    return sl.predict(model, specimens, group="group")


def real_groups(data):
    specimens, groups = [], []
    for model, test in held_out_models(data):
        right = model.identify(data.X[test], nearest=0).label == data.y[test]
        specimens.append(pd.DataFrame({"truth": data.y[test], "right": right}))
        table = by_group(model, data, test, data.groups[test])
        truth = table.id.map(dict(zip(data.groups, data.y, strict=True)))
        groups.append(table.assign(truth=truth, right=table.label == truth))
    specimens, groups = pd.concat(specimens), pd.concat(groups)
    return {
        "Specimens right": 100 * specimens.groupby("truth").right.mean().mean(),
        "Groups right": 100 * groups.groupby("truth").right.mean().mean(),
        "Real groups": 100 * groups.note.str.contains("mixed").mean(),
    }


def made_up_groups(data):
    """Half of the groups train a model, and the others' specimens are drawn into new groups."""
    rng, names = np.random.default_rng(0), np.unique(data.groups)
    trained = np.isin(data.groups, rng.permutation(names)[::2])
    model = sl.ShapeClassifier().fit(data.X[trained], data.y[trained], data.groups[trained])
    pools = [np.flatnonzero(~trained & (data.y == name)) for name in model.classes_]
    shares = {}
    for title, (many, few) in MAKE_UPS.items():
        large = [pool for pool in pools if len(pool) >= many]
        if len(large) > 1:
            pairs = (rng.choice(len(large), 2, replace=False) for _ in range(DRAWS))
            rows = [
                np.append(rng.permutation(large[a])[:many], rng.permutation(large[b])[:few]) for a, b in pairs
            ]
            table = by_group(model, data, np.concatenate(rows), np.repeat(range(DRAWS), many + few))
            shares[title] = 100 * table.note.str.contains("mixed").mean()
    return shares


def main():
    # The same specimen is drawn into several groups, and some sets have outliers.
    warnings.simplefilter("ignore", sl.DataWarning)
    sets = load_all(sys.argv[1:] or SETS.split())
    print_table({data.name: real_groups(data) | made_up_groups(data) for data in sets}, mean=False)


if __name__ == "__main__":
    main()
