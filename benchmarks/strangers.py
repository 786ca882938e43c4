"""What becomes of specimens of a class that the model lacks, and of known ones.

python benchmarks/strangers.py [--seeds N] [SET ...]
"""

import argparse

import numpy as np
import pandas as pd
from datasets import load_all
from verdict_tools import print_table, with_classes_left_out

import shapelearn as sl

SETS = (
    "apes wild_bee_wings carnivore_crania_3d passiflora_leaves honeybee_subspecies guenon_species "
    "tenrec_species stickleback_lake"
)


def one_set(data, seeds):
    found = []
    for seed in range(seeds):
        for train, test in with_classes_left_out(data, seed):
            groups = None if data.groups is None else data.groups[train]
            model = sl.ShapeClassifier().fit(data.X[train], data.y[train], groups)
            table = model.identify(data.X[test], nearest=0)
            found.append(table.assign(truth=data.y[test], known=np.isin(data.y[test], model.classes_)))
    table = pd.concat(found, ignore_index=True)
    verdicts = 100 * pd.get_dummies(table.verdict).reindex(columns=["unknown", "identified"], fill_value=0)
    strangers, known = verdicts[~table.known].groupby(table.truth).mean(), verdicts[table.known]
    return pd.concat([strangers.mean().add_prefix("Strangers "), known.mean().add_prefix("Known ")])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS.split())
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    print_table({data.name: one_set(data, options.seeds) for data in load_all(options.sets)})


if __name__ == "__main__":
    main()
