import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from support import moved

import shapelearn as sl
from shapelearn.preparation import Symmetrize

PAIRS, PARTNERS = [[0, 1], [4, 2]], [1, 0, 4, 3, 2, 5]
FACE = np.array([[-2, 2, 0], [2, 2, 0], [-1, -2, 1], [0, 0, 3], [1, -2, 1], [0, -4, 0]], dtype=float)


def reflected(X):
    return X[:, PARTNERS] * [-1, 1, 1][: X.shape[2]]


@pytest.fixture
def faces(dimensions, rng):
    return FACE[:, :dimensions] + rng.normal(0, 0.1, (12, 6, dimensions))


def test_known_asymmetry_is_removed(faces, rng):
    X = moved(faces, rng)
    result = Symmetrize(PAIRS).fit_transform(X)
    assert sl.procrustes_distances(result, faces + reflected(faces)).diagonal().max() < 2e-3
    assert sl.procrustes_distances(result, reflected(result)).diagonal().max() < 1e-7
    assert_allclose(result.mean(axis=1), X.mean(axis=1))
    assert_allclose(sl.centroid_sizes(result), sl.centroid_sizes(X))


def test_it_is_the_mean_of_a_specimen_and_its_reflection(faces):
    step = Symmetrize(PAIRS).fit(faces)
    mean = sl.procrustes_mean([faces[0], reflected(faces)[0]])
    assert sl.procrustes_distances(step.transform(faces[:1]), [mean]) < 1e-7
    assert_allclose(pdist(step.transform(reflected(faces))[0]), pdist(step.transform(faces)[0]))


def test_a_forgotten_pair_is_named(faces):
    with pytest.warns(sl.DataWarning, match="far from symmetric at landmark 3, 5"):
        Symmetrize(PAIRS[:1]).fit(faces)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([[0, 1], [2, 6]], r"pairs, row 2 \(3, 7\): there is no landmark 7"),
        ([[0, 1], [2, 1]], "landmark 2 is paired more than once"),
        ([[3, 3]], "landmark 4 is paired more than once, or with itself"),
        *((bad, "rows of 2 whole landmark numbers") for bad in ([0, 1], [[0, 1, 2]], [], None)),
    ],
)
def test_invalid_pairs_are_named(pairs, message):
    with pytest.raises(sl.InputError, match=message):
        Symmetrize(pairs).fit([FACE])
