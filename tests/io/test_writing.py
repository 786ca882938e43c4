import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from openpyxl import load_workbook
from support import DATA

from shapelearn._core.errors import DataWarning, InputError
from shapelearn._core.specimens import Specimens, scale_status
from shapelearn._io import FORMATS, read, table_to_csv, write, write_table

TEXTS = ["007", "=1+1", "'=a", "-5", "@b c", "NA", "#1", 'é,"x";', "'quoted", "LM=3"]


def sample(dimensions=2, **details):
    X = np.random.default_rng(0).normal(size=(len(TEXTS), 4, dimensions)) * [[1], [1e-9], [1e20], [-999]]
    X[1, 2] = np.nan
    return Specimens(X, TEXTS, **details)


def again(specimens, tmp_path, kind):
    write(specimens, tmp_path / "out", format=kind)
    return read(tmp_path / "out")


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kind", FORMATS)
def test_files_read_back_equal(tmp_path, kind, dimensions):
    labels = {"=Species name": TEXTS[::-1], "sex": ["", "f"] * 5}
    specimens = sample(
        dimensions,
        table=pd.DataFrame({} if kind == "nts" else labels),
        landmark_names=None if kind in ("tps", "morphologika") else ["tip", "=base", "apex", "L2"],
        wireframe=np.array([[0, 3]]) if kind == "morphologika" else None,
    )
    back = again(specimens, tmp_path, kind)
    assert_array_equal(back.coordinates, specimens.coordinates)
    assert (back.ids, back.landmark_names) == (specimens.ids, specimens.landmark_names)
    assert back.table.to_dict("list") == specimens.table.to_dict("list")
    assert_array_equal(back.wireframe, specimens.wireframe)


@pytest.mark.filterwarnings("ignore::shapelearn._core.errors.DataWarning")
@pytest.mark.parametrize(
    "name", ["01_empty_scale", "02_real_negatives", "03_two_missing_with_scale", "05_outlines_only"]
)
def test_tps_keeps_scales_and_curves(tmp_path, name):
    specimens = read(DATA / "reported" / f"{name}.tps")
    back = again(specimens, tmp_path, "tps")
    assert_array_equal(back.coordinates, specimens.coordinates)
    assert_array_equal(back.curves, specimens.curves)
    assert scale_status(back) == scale_status(specimens)
    assert back.table.equals(specimens.table)


@pytest.mark.filterwarnings("ignore::shapelearn._core.errors.DataWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_text_cannot_change_the_structure(tmp_path, kind):
    ids = ["a\nLM=3", "b\rSCALE=9", "[rawpoints]", "c\td", *"efghij"]
    columns = dict.fromkeys(["x", "y1", "x5", "y5", "landmark", "ID"], ids)
    specimens = replace(
        sample(), ids=ids, table=pd.DataFrame(columns), landmark_names=["P3", "P1", "P2", "P4"]
    )
    assert_array_equal(again(specimens, tmp_path, kind).coordinates, specimens.coordinates)


def test_losses_are_reported(tmp_path):
    specimens = sample(table=pd.DataFrame({"label": TEXTS}), wireframe=np.array([[0, 1]]))
    with pytest.warns(DataWarning, match="cannot hold the labels or the wireframe"):
        write(specimens, tmp_path / "out.NTS")


def test_a_refusal_leaves_the_old_file(saved):
    path = saved("old", "out.csv")
    with pytest.raises(InputError, match="distinct id"):
        write(replace(sample(), ids=["a"] * 10), path, format="long")
    with pytest.raises(InputError, match="--format"):
        write(sample(), path.with_suffix(".doc"))
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_text_never_becomes_a_formula(tmp_path):
    frame = pd.DataFrame({"=id": ["=A1", " +x", "a\r@b", None], "n": [-1.5, 0.1 + 0.2, np.nan, 3]})
    rows = list(csv.reader(io.StringIO(table_to_csv(frame))))
    assert [row[0] for row in rows] == ["'=id", "'=A1", "' +x", "a\n@b", ""]
    assert [row[1] for row in rows] == ["n", "-1.5", "0.30000000000000004", "", "3.0"]
    assert table_to_csv(frame[:1], header=False) == "'=A1,-1.5\n"

    write_table(frame, tmp_path / "out.xlsx")
    cells = [cell for row in load_workbook(tmp_path / "out.xlsx").active["A1:B3"] for cell in row]
    assert [cell.value for cell in cells] == ["=id", "n", "=A1", -1.5, " +x", 0.1 + 0.2]
    assert [cell.data_type for cell in cells] == list("sssnsn")
