"""R's own files, written by data/r/make.R."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import DATA

from shapelearn import DataWarning, InputError, read

R = DATA / "r"
# R fills (landmarks, dimensions, specimens) with the first index running fastest.
X = (np.arange(1.0, 25) ** 2).reshape(3, 2, 4).swapaxes(1, 2)
DAMAGED = X.copy()
DAMAGED[2, 1] = np.nan


@pytest.mark.parametrize("name", ["array.rds", "array_plain.rds", "array_text.rds", "list.rda"])
def test_an_array_and_its_dimnames(saved, name):
    specimens = read(saved((R / name).read_bytes(), "any.name"))
    assert_array_equal(specimens.coordinates, DAMAGED)
    assert (specimens.ids, specimens.landmark_names) == (
        ["a", "b", "Jaraguá"],
        ["nose", "eye", "ear", "chin"],
    )


def test_labels_beside_the_coordinates_follow_their_names():
    study = read(R / "list.rda")
    assert study.table.to_dict("list") == {
        "species": ["y", "", "x"],
        "mass": ["1", "2.5", "3"],
        "ID": ["a", "b", "Jaraguá"],
        "adult": ["FALSE", "TRUE", ""],
        "day": ["2020-02-01", "2020-01-31", "2020-02-02"],
    }
    assert (study.wireframe.tolist(), study.ignored_columns) == ([[0, 1], [1, 3]], ["consensus"])


@pytest.mark.parametrize("name", ["wide.rds", "long.rds", "matrices.rds"])
def test_data_frames_and_lists_of_matrices(name):
    specimens = read(R / name)
    assert_array_equal(specimens.coordinates, X)
    assert specimens.ids == ["a", "b", "c"]


def test_a_matrix_needs_its_layout():
    with pytest.raises(InputError, match="3 specimens × 4 landmarks × 2"):
        read(R / "matrix.rds")
    assert_array_equal(read(R / "matrix.rds", layout="xyxy").coordinates, X)


def test_several_arrays_need_a_choice():
    with pytest.raises(InputError, match=r"--markup: 1: points \(4 × 2 × 3\), 2: rotated"):
        read(R / "two_arrays.rda")
    for markup in ("rotated", 2):
        specimens = read(R / "two_arrays.rda", markup=markup)
        assert_array_equal(specimens.coordinates, 2 * X)
        assert list(specimens.table["site"]) == ["n", "s", "s"]


def test_matrices_of_unequal_lengths_are_curves():
    with pytest.warns(DataWarning, match="only curves"):
        traces = read(R / "ragged.rds")
    assert_array_equal(traces.curves[2][0], X[2, 1:])
    assert list(traces.table["site"]) == ["n", "s", "s"]


def test_a_data_frame_as_the_sheet():
    assert list(read(R / "long.rds", sheet=R / "wide.rds").table["sex"]) == ["f", "m", "f"]


def test_files_that_cannot_be_used(saved):
    plain = (R / "array_plain.rds").read_bytes()
    for path, message in [
        (R / "other_order.rds", r"holds one object \(5 × 4 × 2\)"),
        (R / "huge_sequence.rds", "would expand"),
        (saved(gzip.compress(plain + bytes(2**23)), "bomb.rds"), "would expand"),
        (saved(plain[:100], "cut.rds"), "not a readable R file"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path)
