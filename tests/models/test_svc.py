import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC
from support import classes_of_shapes

from shapelearn import InputError, ProcrustesSVC, procrustes_distances, procrustes_kernel


def libsvm(K, y, C):
    variance = K.diagonal().mean() - K.mean()
    return SVC(kernel="precomputed", C=C / variance, class_weight="balanced").fit(K, y)


@pytest.mark.parametrize(
    ("dimensions", "kind"),
    [(2, "rbf"), (2, "polynomial"), (2, "power"), (3, "tangent"), (3, "oriented"), (3, "unoriented")],
)
def test_two_classes_are_decided_as_by_libsvm_on_the_public_kernel(dimensions, kind):
    X, y = classes_of_shapes(per_class=30, classes=2, dimensions=dimensions, gap=0.04)
    new, X, y = X[:12], X[12:], y[12:]
    options = {"metric": np.arange(1, 8), "gamma": 30, "degree": 2, "beta": 1.5}
    model = ProcrustesSVC(kernel=kind, C=2, **options).fit(X, y)
    oracle = libsvm(procrustes_kernel(X, kind=kind, **options), y, 2)
    rows = procrustes_kernel(new, X, kind=kind, **options)
    assert_allclose(model.decision_function(new), oracle.decision_function(rows), atol=5e-3)
    assert_array_equal(model.predict(new), oracle.predict(rows))


def test_many_classes_are_decided_by_votes_and_ties_by_the_least_margin():
    X, y = classes_of_shapes(per_class=40, classes=6, gap=0.02)
    model = ProcrustesSVC().fit(X[::4], y[::4])
    rows = procrustes_kernel(X, X[::4])
    votes = model.machine_.votes(rows[:, model.machine_.support])
    scores = model.machine_.scores(rows[:, model.machine_.support])
    leading = votes == votes.max(axis=1, keepdims=True)
    tied = leading.sum(axis=1) > 1
    assert tied.any()
    assert_array_equal(model.predict(X), model.classes_[np.where(leading, scores, -np.inf).argmax(axis=1)])
    agree = model.predict(X) == libsvm(rows[::4], y[::4], 1).predict(rows)
    assert agree[~tied].mean() > 0.98


def test_gamma_is_relative_to_the_mean_squared_distance():
    X, y = classes_of_shapes()
    gamma = ProcrustesSVC(relative_gamma=0.3).fit(X, y).kernel_.gamma
    assert gamma == pytest.approx(0.3 / np.mean(procrustes_distances(X) ** 2))


@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
def test_the_defaults_serve_however_little_the_shapes_vary(kernel):
    def decisions(scale):
        X, y = classes_of_shapes(classes=2, gap=scale, noise=scale)
        return ProcrustesSVC(kernel=kernel).fit(X, y).decision_function(X)

    assert_allclose(decisions(1e-5), decisions(1e-3), atol=0.02)


def test_a_bad_cost_is_named():
    with pytest.raises(InputError, match="C must be a positive number, not -1"):
        ProcrustesSVC(C=-1).fit(*classes_of_shapes())
