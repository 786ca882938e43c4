"""What holds for every step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support import moved

import shapelearn as sl
from shapelearn.preparation import (
    EstimateMissing,
    MatchHandedness,
    RemoveAllometry,
    SelectLandmarks,
    SlideSemilandmarks,
    Symmetrize,
)

PAIRS = [[0, 6], [1, 5], [2, 4]]
STEPS = [
    SelectLandmarks([7, 0, 2, 3, 6]),
    MatchHandedness(),
    EstimateMissing(),
    EstimateMissing("regression"),
    SlideSemilandmarks([range(7)]),
    SlideSemilandmarks(sliders=[[0, 1, 2]], criterion="procrustes"),
    Symmetrize(PAIRS),
    RemoveAllometry(),
]
every_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: type(step).__name__)


@pytest.fixture
def arches(dimensions, rng):
    """Low and high symmetric arches of seven points, with an eighth on the midline."""
    angles, y = np.linspace(0, np.pi, 7), np.repeat(["low", "high"], 15)
    arch = np.column_stack([2 * np.cos(angles), np.sin(angles), np.zeros(7)])
    X = np.vstack([arch, [0, -1, 1]]) + rng.normal(0, 0.03, (30, 8, 3))
    X[y == "high", :7, 1] *= 1.5
    return moved(X[..., :dimensions], rng), y


def damaged_if_accepted(step, X):
    X = X.copy()
    if step._accepts_missing:
        X[[1, 2, 2], [4, 1, 5]] = np.nan
    return X


@every_step
def test_specimens_are_prepared_singly_and_left_unchanged(step, arches):
    X, y = damaged_if_accepted(step, arches[0]), arches[1]
    X.flags.writeable = False
    together, fitted = clone(step).fit_transform(X, y), clone(step).fit(X, y)
    assert_array_equal(fitted.transform(X), together)
    assert_allclose([fitted.transform([specimen])[0] for specimen in X[:4]], together[:4], atol=1e-8)
    assert not np.shares_memory(together, X)


@every_step
def test_the_result_follows_a_specimens_pose(step, arches, dimensions):
    X, y = damaged_if_accepted(step, arches[0]), arches[1]
    fitted = clone(step).fit(X, y)
    turn = np.eye(dimensions)
    turn[:2, :2] = [[0.6, 0.8], [-0.8, 0.6]]
    before, after = fitted.transform(X), fitted.transform(X @ turn + 7)
    whole = ~np.isnan(before).any(axis=(1, 2))
    assert sl.procrustes_distances(before[whole], after[whole]).diagonal().max() < 1e-6
    assert_allclose(sl.centroid_sizes(before[whole]), sl.centroid_sizes(after[whole]))


@every_step
def test_the_fitted_state_is_plain_data(step, arches):
    fitted, copy = clone(step).fit(*arches), clone(step)
    for name, value in vars(fitted).items():
        if name.endswith("_"):
            assert value is None or np.asarray(value).dtype.kind in "bif"
            setattr(copy, name, value)
    assert_array_equal(copy.transform(arches[0]), fitted.transform(arches[0]))


@every_step
def test_unfit_input_is_refused(step, arches):
    X, y = arches
    with pytest.raises(NotFittedError):
        clone(step).transform(X)
    fitted = clone(step).fit(X, y)
    with pytest.raises(sl.InputError, match=r"have 7 landmarks in .D, but 8"):
        fitted.transform(X[:, :7])
    X[4, 2, 0] = np.inf if step._accepts_missing else np.nan
    with pytest.raises(sl.InputError, match=r"specimen 5 has .* at landmark 3"):
        fitted.transform(X)


@pytest.mark.filterwarnings("ignore:The classes differ too much in size")
def test_the_steps_work_together_in_a_pipeline(arches):
    X, y = arches
    X[::4, 3] = np.nan
    steps = [SelectLandmarks(), MatchHandedness(), EstimateMissing(), *STEPS[4:5], *STEPS[6:]]
    pipeline = make_pipeline(*steps, sl.ProcrustesSVC())
    assert cross_val_score(pipeline, X, y, cv=2, error_score="raise").tolist() == [1, 1]
