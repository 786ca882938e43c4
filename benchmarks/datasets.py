"""The benchmarks' data: the example sets, and those that only ../shared holds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
WIDER = SHARED / "data" / "wider"
FOLDERS = [ROOT / "examples" / "data", SHARED / "data", SHARED / "data" / "extra", WIDER]
# For sets without fixed folds, whose table does not call the column "group".
GROUP_COLUMNS = {"wild_bee_wings": "bee", "carnivore_crania_3d": "Species"}
FIRST_SUITE = (
    "gorilla chimpanzee orangutan mouse_vertebrae schizophrenia apes mouse_outlines pupfish macaques brains "
    "bone_sex mouse_skulls_3d drosophila_wings passiflora_leaves"
)
SECOND_SUITE = (
    "culex_wings woodrat_molars honeybee_subspecies human_crania_sex primate_clavicle stickleback_lake "
    "tenrec_species guenon_species grapevine_species"
)
SUITES = {"first": FIRST_SUITE.split(), "second": SECOND_SUITE.split()}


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
    return DataSet(name, np.ascontiguousarray(X), wide["label"].to_numpy(str), _groups(name, table), table)


def _groups(name, table):
    """The groups that the fixed folds keep together, or else those of the set's own table."""
    folds = _folds_table(name, table["id"])
    source, column = (table, GROUP_COLUMNS.get(name, "group")) if folds is None else (folds, "group")
    return source[column].to_numpy(str) if column in source else None


def _folds_table(name, ids):
    paths = [SHARED / "data" / "folds" / f"{name}.csv", WIDER / "folds" / f"{name}.csv"]
    if name.startswith("flywing_"):  # The same wings on two microscopes.
        paths = [WIDER / "flywing.folds.csv"]
    path = next((path for path in paths if path.exists()), None)
    return (
        None if path is None else pd.read_csv(path, dtype={"id": str, "group": str}, index_col="id").loc[ids]
    )


def load_all(names):
    return [data for name in names if (data := load(name)) is not None]


def fixed_folds(data, n_repeats=None):
    """The suite's folds: for each repeat, or the first `n_repeats`, a list of (training rows, test rows)."""
    repeats = _folds_table(data.name, data.table["id"]).filter(like="repeat").to_numpy().T
    return [
        [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
        for folds in repeats[:n_repeats]
    ]


def add_suite_arguments(parser):
    """The arguments that `chosen_suites` reads, and --repeats for `fixed_folds`."""
    parser.add_argument("sets", nargs="*", help="these sets only")
    parser.add_argument("--suite", choices=SUITES, help="this suite only")
    parser.add_argument("--repeats", type=int, help="only the first few repeats of the folds")


def chosen_suites(options):
    """The names of the sets to run, by the title of their table."""
    if options.sets:
        return {"Chosen sets": options.sets}
    return {f"The {suite} suite": names for suite, names in SUITES.items() if options.suite in (None, suite)}
