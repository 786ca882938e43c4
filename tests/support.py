"""Data for the tests."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import special_ortho_group

from shapelearn import Specimens

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples" / "data"
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"


def shared(relative):
    """A path under ../shared, or a skip where that folder is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent; its licence keeps it out of the project")
    return path


def load(name):
    """Coordinates and labels of a data set, read without the product's readers."""
    path = EXAMPLES / f"{name}.csv"
    table = pd.read_csv(path if path.exists() else shared(f"data/{name}.csv"))
    dimensions = 3 if "z1" in table else 2
    coordinates = table.iloc[:, 2:].to_numpy(float).reshape(len(table), -1, dimensions)
    return coordinates, table["label"].to_numpy(str)


def moved(X, rng):
    """Each specimen rotated, scaled and translated at random."""
    count, _, dimensions = X.shape
    rotations = special_ortho_group.rvs(dimensions, size=count, random_state=rng)
    scales = rng.uniform(0.5, 3, (count, 1, 1))
    return scales * X @ rotations + rng.normal(0, 5, (count, 1, dimensions))


def classes_of_shapes(*, per_class=20, classes=3, landmarks=7, dimensions=2, gap=0.25, noise=0.06, seed=0):
    """Labelled specimens around one mean shape per class, in arbitrary poses."""
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(landmarks, dimensions)) + gap * rng.normal(size=(classes, landmarks, dimensions))
    codes = np.repeat(np.arange(classes), per_class)
    X = means[codes] + noise * rng.normal(size=(len(codes), landmarks, dimensions))
    return moved(X, rng), np.array([f"class {code}" for code in codes])


def specimens_of(X, y, **fields):
    """Specimens s0, s1, ... with the column "label". `table` adds columns; other fields are passed on."""
    table = {"label": y, **fields.pop("table", {})}
    return Specimens(X, [f"s{row}" for row in range(len(X))], table, **fields)
