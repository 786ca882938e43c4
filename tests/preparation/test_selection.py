import numpy as np
import pytest
from numpy.testing import assert_array_equal

from shapelearn import InputError
from shapelearn.preparation import SelectLandmarks


@pytest.fixture
def X(dimensions, rng):
    X = rng.normal(size=(5, 7, dimensions))
    X[1, 2] = X[:, 5] = np.nan
    return X


def test_landmarks_come_in_the_order_asked_for(X):
    assert_array_equal(SelectLandmarks([6, 2, 0]).fit_transform(X), X[:, [6, 2, 0]])


def test_the_training_specimens_decide_what_is_dropped(X):
    step = SelectLandmarks([6, 5, 2, 1, 0], drop_missing=True).fit(X)
    X[0, 1] = np.nan
    assert_array_equal(step.transform(X), X[:, [6, 1, 0]])


@pytest.mark.parametrize(
    ("landmarks", "message"),
    [
        ([0, 1, 7], "no landmark 8; counting from 1, specimens have landmarks 1 to 7"),
        ([-1, 1, 2], "no landmark 0"),
        ([0, 1, 1, 2], "landmark 2 is listed more than once"),
        ([0, 1], "leaves 2 landmarks"),
        ([5, 0, 1], "Landmark 6 is missing in every training specimen"),
        *((bad, "whole landmark numbers") for bad in ([], [0, 1.5, 2], "123", 3, [[0, 1], [2]], [True] * 7)),
    ],
)
def test_invalid_selections_are_named(X, landmarks, message):
    with pytest.raises(InputError, match=message):
        SelectLandmarks(landmarks).fit(X)


def test_dropping_must_leave_a_shape(X):
    with pytest.raises(InputError, match="some specimen lacks leaves 2 landmarks"):
        SelectLandmarks([0, 1, 2], drop_missing=True).fit(X)
