import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import classes_of_shapes, load, moved

import shapelearn as sl
from shapelearn.preparation import MatchHandedness


def half_mirrored(X, rng):
    X = X.copy()
    X[rng.permutation(len(X))[: len(X) // 2], :, 1] *= -1
    return X


def test_the_shapes_do_not_depend_on_which_were_mirrored(dimensions, rng):
    X, _ = classes_of_shapes(dimensions=dimensions)
    plain = MatchHandedness().fit_transform(X)
    assert np.array_equal(plain, X) or np.array_equal(plain[..., 0], -X[..., 0])
    for other in (moved(half_mirrored(X, rng), rng), X * [-1, 1, 1][:dimensions]):
        assert sl.procrustes_distances(MatchHandedness().fit_transform(other), plain).diagonal().max() < 1e-7


def test_damaged_specimens_are_judged_on_what_they_have(dimensions, rng):
    X, _ = classes_of_shapes(landmarks=10, dimensions=dimensions)
    X = half_mirrored(X, rng)
    lost = (np.arange(10) % 5 == np.arange(len(X))[:, None] % 5)[..., None]
    whole = MatchHandedness().fit_transform(X)
    assert_array_equal(
        MatchHandedness().fit_transform(np.where(lost, np.nan, X)), np.where(lost, np.nan, whole)
    )


@pytest.mark.parametrize(("name", "every"), [("gorilla", 1), ("macaques", 1), ("extra/drosophila_wings", 8)])
def test_mirroring_a_random_half_changes_no_prediction(name, every, rng):
    X, y = load(name)
    training = np.arange(len(X)) % (2 * every) == 0

    def probabilities(X):
        model = sl.ShapeClassifier(preparation=[MatchHandedness()]).fit(X[training], y[training])
        return model.predict_proba(X[~training])

    plain, mixed = probabilities(X), probabilities(half_mirrored(X, rng))
    assert_array_equal(mixed.argmax(axis=1), plain.argmax(axis=1))
    assert_allclose(mixed, plain, atol=5e-3)
