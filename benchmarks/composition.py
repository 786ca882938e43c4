"""The error of estimated shares beside that of counting labels, and the coverage of their intervals.

python benchmarks/composition.py [--million] [SET ...]

Each held-out fold supplies samples of 200, drawn with replacement in random proportions. The error is the
total variation from those proportions, in per cent. A specimen that is drawn twice is declared a group.
"""

import argparse
import resource
import time
import warnings

import numpy as np
import pandas as pd
from datasets import fixed_folds, load, load_all

import shapelearn as sl

SETS = "apes bone_sex mouse_skulls_3d drosophila_wings passiflora_leaves"
SAMPLES, SIZE = 8, 200


def one_fold(data, train, test, rng):
    model = sl.ShapeClassifier().fit(
        data.X[train], data.y[train], None if data.groups is None else data.groups[train]
    )
    members = {name: test[data.y[test] == name] for name in np.unique(data.y[test])}
    for _ in range(SAMPLES):
        truth = pd.Series(rng.dirichlet(np.ones(len(members))), list(members))
        counts = rng.multinomial(SIZE, truth)
        rows = np.concatenate(
            [rng.choice(own, count) for own, count in zip(members.values(), counts, strict=True)]
        )
        sample = sl.Specimens(
            data.X[rows], table={"source": rows if data.groups is None else data.groups[rows]}
        )
        table = sl.composition(model, sample, group="source").set_index("class")
        truth = truth.reindex(table.index, fill_value=0)
        yield {
            "Counting": (table.counted / SIZE - truth).abs().sum() / 2,
            "Estimate": (table.proportion - truth).abs().sum() / 2,
            "Coverage": truth.between(table.low, table.high).mean(),
            "Width": (table.high - table.low).mean(),
        }


def million():
    data, rng = load("apes"), np.random.default_rng(0)
    model = sl.ShapeClassifier().fit(data.X, data.y)
    X = data.X[rng.integers(len(data.X), size=1_000_000)]
    X += rng.normal(0, 0.5, X.shape)
    start = time.perf_counter()
    sl.composition(model, sl.Specimens(X))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"A million specimens: {time.perf_counter() - start:.0f} s, {peak:.1f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS.split())
    parser.add_argument("--million", action="store_true")
    options, rng, rows = parser.parse_args(), np.random.default_rng(0), {}
    warnings.simplefilter("ignore", sl.DataWarning)
    if options.million:
        million()
        return
    print("| Set | Counting | Estimate | Coverage | Width |\n| --- | ---: | ---: | ---: | ---: |")
    for data in load_all(options.sets):
        results = [result for fold in fixed_folds(data, 1)[0] for result in one_fold(data, *fold, rng)]
        rows[data.name] = 100 * pd.DataFrame(results).mean()
        print(
            f"| {data.name} | " + " | ".join(f"{value:.1f}" for value in rows[data.name]) + " |", flush=True
        )
    print(
        "| **Mean** | " + " | ".join(f"**{value:.1f}**" for value in pd.DataFrame(rows).mean(axis=1)) + " |"
    )


if __name__ == "__main__":
    main()
