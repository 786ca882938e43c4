import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator
from support import classes_of_shapes, load, moved

import shapelearn as sl
from shapelearn.preparation import EstimateMissing

both_methods = pytest.mark.parametrize("method", ["spline", "regression"])


def test_the_spline_is_scipys(dimensions):
    X, _ = classes_of_shapes(landmarks=10, dimensions=dimensions)
    step, kept = EstimateMissing().fit(X), np.arange(10) % 4 > 0
    assert sl.procrustes_distances([step.mean_], [sl.procrustes_mean(X)]) < 2e-3
    kernel = "thin_plate_spline" if dimensions == 2 else "linear"
    spline = RBFInterpolator(step.mean_[kept], X[0, kept], kernel=kernel, degree=1)
    assert_allclose(step.transform([np.where(kept[:, None], X[0], np.nan)])[0], spline(step.mean_), atol=1e-7)


@both_methods
def test_one_shape_is_restored_though_no_specimen_is_complete(method, dimensions, rng):
    truth = moved(np.tile(rng.normal(size=(8, dimensions)), (16, 1, 1)), rng)
    X, rows = truth.copy(), np.arange(16)
    X[rows, rows % 8] = X[rows, rows // 2] = np.nan
    filled = EstimateMissing(method).fit_transform(X)
    assert_allclose(filled, truth, atol=1e-4)
    assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])


@pytest.mark.parametrize("lost", [1, 4])
def test_regression_learns_what_moves_together(lost, dimensions, rng):
    mean, mode = rng.normal(size=(2, 12, dimensions))
    truth = mean + rng.normal(0, 0.1, (120, 1, 1)) * mode + rng.normal(0, 0.002, (120, 12, dimensions))
    X = truth[100:].copy()
    X[:, :lost] = np.nan
    spline, regression = (
        np.abs(EstimateMissing(method).fit(truth[:100]).transform(X) - truth[100:])[:, :lost].mean()
        for method in ("spline", "regression")
    )
    assert regression < 0.004 < 0.01 < spline


@pytest.mark.parametrize("name", ["apes", "brains"])
def test_regression_beats_the_mean_on_real_specimens(name, rng):
    truth = load(name)[0]
    lost = rng.random(truth.shape[:2]) < 0.1
    step = EstimateMissing("regression")
    filled = step.fit_transform(np.where(lost[..., None], np.nan, truth))
    means = [sl.procrustes_fit(step.mean_, x, metric=1.0 * ~gap) for x, gap in zip(truth, lost, strict=True)]
    assert np.sum((filled - truth)[lost] ** 2) < np.sum((means - truth)[lost] ** 2)


@both_methods
def test_three_landmarks_suffice_and_two_do_not(method, dimensions):
    X, _ = classes_of_shapes(classes=1, dimensions=dimensions, noise=0.001)
    step, new = EstimateMissing(method).fit(X), X[:2].copy()
    new[1, 3:] = np.nan
    assert_allclose(step.transform(new), X[:2], atol=0.15)
    new[1, 2] = np.nan
    with pytest.raises(sl.InputError, match="specimen 2 has only 2 landmarks"):
        step.transform(new)


def test_landmarks_that_cannot_be_estimated_are_named(dimensions):
    X, _ = classes_of_shapes(dimensions=dimensions)
    X[:, [1, 4]] = np.nan
    with pytest.raises(sl.InputError, match="Landmark 2, 5 is missing in every training specimen"):
        EstimateMissing().fit(X)
    X, _ = classes_of_shapes(dimensions=dimensions)
    X[:30, 4:] = X[30:, :4] = np.nan
    with pytest.raises(sl.InputError, match="Landmark 5, 6, 7 cannot be placed"):
        EstimateMissing().fit(X)


def test_an_unknown_method_is_refused():
    with pytest.raises(sl.InputError, match="not 'mean'"):
        EstimateMissing("mean").fit(classes_of_shapes()[0])
