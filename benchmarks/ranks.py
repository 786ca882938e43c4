"""Names at the rank of species or genus, for known species and for species that the reference lacks.

python benchmarks/ranks.py [SET ...]
"""

import json
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from datasets import load_all
from verdict_tools import print_table, with_classes_left_out

import shapelearn as sl

SETS = "guenon_species wild_bee_wings tenrec_species"
QUICKLY = {"repeats": 1, "compare": False, "analyses": False, "n_jobs": 1}


def trained(specimens, **options):
    group = "group" if "group" in specimens.table else None
    return sl.train(specimens, "species", group=group, ranks=["genus"], **QUICKLY, **options)


def known_species(specimens):
    with TemporaryDirectory() as folder:
        trained(specimens).save(folder)
        ranks = json.loads(Path(folder, "summary.json").read_bytes())["ranks"]
    return {
        "Named": 100 * ranks["named"],
        "To species": 100 * ranks["by_rank"]["species"]["named"],
        "Names right": 100 * ranks["right"],
    }


def absent_species(data, specimens):
    found = []
    for train, test in with_classes_left_out(data, 0):
        reference, new = specimens[train], specimens[test[~np.isin(data.y[test], data.y[train])]]
        table = sl.predict(trained(reference, cv=2).model, new).join(new.table.reset_index(drop=True))
        right = (table["rank"] == "genus") & (table.identified_as == table.genus)
        wrong = (table["rank"] != "") & ~right
        found.append(table.assign(right=right, wrong=wrong, has_kin=table.genus.isin(reference.table.genus)))
    shares = 100 * pd.concat(found).groupby(["has_kin", "species"])[["right", "wrong"]].mean()
    return {
        "Genus present: given it": shares.right[True].mean(),
        "Given a wrong name": shares.wrong[True].mean(),
        "Genus absent: given a name": shares.wrong[False].mean(),
    }


def main():
    warnings.simplefilter("ignore", sl.DataWarning)  # Of outliers and small classes.
    rows = {}
    for data in load_all(sys.argv[1:] or SETS.split()):
        table = pd.DataFrame({"species": data.y, "genus": data.table["genus"], "group": data.groups})
        specimens = sl.Specimens(data.X, table=table.dropna(axis=1))
        rows[data.name] = known_species(specimens) | absent_species(data, specimens)
    print_table(rows, mean=False)


if __name__ == "__main__":
    main()
