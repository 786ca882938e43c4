"""Values from the R package shapes."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import DATA, load

import shapelearn as sl

REFERENCE = json.loads((DATA / "r_shapes.json").read_text())
pytestmark = pytest.mark.parametrize("name", [name for name, row in REFERENCE.items() if "mean" in row])


def test_sizes_and_distances(name):
    X, expected = load(name)[0][:6], REFERENCE[name]
    assert_allclose(sl.centroid_sizes(X), expected["centroid_size"], rtol=1e-12)
    assert_allclose(sl.procrustes_distances(X), expected["full_distances"], rtol=0, atol=1e-10)


def test_mirror_image_is_another_shape_unless_asked(name):
    first = load(name)[0][:1]
    mirror = first * [-1, 1, 1][: first.shape[2]]
    assert abs(sl.procrustes_distances(first, mirror).item() - REFERENCE[name]["mirror_distance"]) < 1e-10
    assert sl.procrustes_distances(first, mirror, reflect=True).item() == 0


def test_mean(name):
    expected = np.array(REFERENCE[name]["mean"])
    mean = sl.procrustes_mean(load(name)[0])
    assert_allclose(sl.centroid_sizes([mean]), 1)
    assert_allclose(sl.procrustes_fit(mean, expected), expected, rtol=0, atol=1e-7)


def test_fit(name):
    X, expected = load(name)[0], REFERENCE[name]["fit_first_onto_second"]
    fitted = sl.procrustes_fit(X[0], X[1])
    sizes = sl.centroid_sizes([fitted, X[0]])
    assert_allclose([sizes[0] / sizes[1], np.sum((fitted - X[1]) ** 2)], list(expected.values()), rtol=1e-9)
