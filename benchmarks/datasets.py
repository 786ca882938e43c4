"""The benchmarks' data: the example sets, and those that only ../shared holds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
FOLDERS = [ROOT / "examples" / "data", SHARED / "data", SHARED / "data" / "extra"]
GROUP_COLUMNS = {
    "drosophila_wings": "fly",
    "passiflora_leaves": "plant",
    "wild_bee_wings": "bee",
    "carnivore_crania_3d": "Species",
}


@dataclass
class DataSet:
    name: str
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    table: pd.DataFrame


def load(name):
    """The named set; None, with a printed reason, where it is absent."""
    path = next((path for folder in FOLDERS if (path := folder / f"{name}.csv").exists()), None)
    if path is None:
        print(f"{name}: skipped, because ../shared is absent and the set may not be redistributed")
        return None
    wide = pd.read_csv(path, dtype={"id": str})
    X = wide.iloc[:, 2:].to_numpy(float).reshape(len(wide), -1, 3 if "z1" in wide else 2)
    meta = path.with_suffix(".meta.csv")
    table = pd.read_csv(meta, dtype=str) if meta.exists() else wide[["id"]]
    groups = table[GROUP_COLUMNS[name]].to_numpy(str) if name in GROUP_COLUMNS else None
    return DataSet(name, np.ascontiguousarray(X), wide["label"].to_numpy(str), groups, table)


def load_all(names):
    return [data for name in names if (data := load(name)) is not None]


def fixed_folds(data):
    """The suite's folds: for each repeat, a list of (training rows, test rows)."""
    table = pd.read_csv(SHARED / "data" / "folds" / f"{data.name}.csv", dtype={"id": str})
    table = table.set_index("id").loc[data.table["id"]]
    return [
        [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
        for folds in table.filter(like="repeat").to_numpy().T
    ]
