"""How often the plausible classes hold the true one, class by class, and how often each verdict is given.

python benchmarks/plausible.py [SET ...]
"""

import sys

import numpy as np
import pandas as pd
from datasets import SHARED, SUITES, load_all
from verdict_tools import held_out_models, print_table

import shapelearn as sl

FEWEST = 10  # Independent specimens in a class whose coverage is worth reading.
COMMON, RARE, DRAWS = 300, 20, 10


def judged(model, X, y):
    table = model.identify(X, nearest=0).assign(truth=y)
    return table.assign(covered=[name in names for name, names in zip(y, table.plausible, strict=True)])


def one_set(data):
    units = np.arange(len(data.y)) if data.groups is None else data.groups
    table = pd.concat(
        judged(model, data.X[test], data.y[test]).assign(unit=units[test])
        for model, test in held_out_models(data)
    )
    classes = table.groupby("truth").agg(covered=("covered", "mean"), units=("unit", "nunique"))
    identified = table[table.verdict == "identified"]
    return 100 * pd.Series(
        {
            "Coverage": table.covered.mean(),
            "In the worst class": classes.covered[classes.units >= FEWEST].min(),
            "Unknown": np.mean(table.verdict == "unknown"),
            "Identified": len(identified) / len(table),
            "Right when identified": np.mean(identified.label == identified.truth),
        }
    )


def rare_class(flies, common, rare):
    """Many wings of one genotype and a wing each of few flies of another, with proportional priors."""
    first_wings, coverages = ~pd.Series(flies.groups).duplicated().to_numpy(), []
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        few = rng.permutation(np.flatnonzero((flies.y == rare) & first_wings))[:RARE]
        train = np.append(rng.permutation(np.flatnonzero(flies.y == common))[:COMMON], few)
        test = np.isin(flies.y, [common, rare]) & ~np.isin(flies.groups, flies.groups[train])
        model = sl.ShapeClassifier(priors="proportional").fit(
            flies.X[train], flies.y[train], flies.groups[train]
        )
        table = judged(model, flies.X[test], flies.y[test])
        covered = table.groupby("truth").covered.mean()
        coverages.append([covered[common], covered[rare], np.mean(table.verdict == "identified")])
    of_common, of_rare, identified = 100 * np.array(coverages).T
    return {
        "Common class": of_common.mean(),
        "Rare class": of_rare.mean(),
        "Rare class, worst draw": of_rare.min(),
        "Identified": identified.mean(),
    }


def main():
    if not SHARED.exists():
        print("Skipped: the fixed folds are in ../shared, which is absent.")
        return
    print_table(
        {data.name: one_set(data) for data in load_all(sys.argv[1:] or SUITES["first"] + SUITES["second"])}
    )
    for flies in load_all(["drosophila_wings"]):
        others = sorted(set(flies.y) - {"samw"})
        print_table({f"{COMMON} samw, {RARE} {rare}": rare_class(flies, "samw", rare) for rare in others})


if __name__ == "__main__":
    main()
