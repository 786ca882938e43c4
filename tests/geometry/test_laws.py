"""Geometric laws under random metrics, and agreement with brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation
from support import moved

import shapelearn as sl

K = 6


@pytest.fixture(params=[2, 3], ids=["2D", "3D"])
def dimensions(request):
    return request.param


@pytest.fixture(params=["identity", "weights", "full", "singular", "blind to translation"])
def Q(request, dimensions):
    rng = np.random.default_rng(1)
    A = rng.normal(size=(K, K)) + (1j * rng.normal(size=(K, K)) if dimensions == 2 else 0)
    A = {
        "identity": np.eye(K),
        "weights": np.diag(rng.uniform(0.1, 2, K)),
        "full": A,
        "singular": A[:4],
        "blind to translation": A - A.mean(axis=1, keepdims=True),
    }[request.param]
    return A.conj().T @ A


@pytest.fixture
def X(dimensions):
    rng = np.random.default_rng(2)
    return moved(rng.normal(size=(K, dimensions)) + 0.3 * rng.normal(size=(12, K, dimensions)), rng)


def q_norm(x, Q):
    z = x @ [1, 1j] if x.shape[1] == 2 else x
    return np.vdot(z, Q @ z).real


def least_residual(source, target, Q):
    """Minimise over scale, angles and translation with a general optimiser."""
    d = source.shape[1]

    def residual(p):
        turn = Rotation.from_rotvec([0, 0, p[1]] if d == 2 else p[1:4]).as_matrix()[:d, :d]
        return q_norm(p[0] ** 2 * source @ turn + p[-d:] - target, Q)

    starts = np.random.default_rng(3).normal(size=(4, 4 if d == 2 else 7))
    return min(minimize(residual, start, tol=1e-10).fun for start in starts)


@pytest.mark.parametrize("kind", ["full", "partial", "geodesic"])
def test_distance_is_a_metric_on_shapes(X, Q, kind):
    D = sl.procrustes_distances(X, metric=Q, kind=kind)
    assert_array_equal(D, D.T)
    assert_array_equal(np.diag(D), 0)
    assert_array_equal(np.diag(sl.procrustes_distances(X, X.copy(), metric=Q, kind=kind)), 0)
    assert (D[:, None, :] <= D[:, :, None] + D[None, :, :] + 1e-12).all()
    elsewhere = moved(X, np.random.default_rng(4))
    assert_allclose(sl.procrustes_distances(elsewhere, X, metric=Q, kind=kind), D, atol=1e-10)


def test_kinds_are_functions_of_one_angle(X):
    angle = sl.procrustes_distances(X, kind="geodesic")
    assert_allclose(sl.procrustes_distances(X), np.sin(angle))
    aligned = sl.GeneralizedProcrustes().fit(X[:1]).transform(X)
    chords = np.linalg.norm(aligned - aligned[0], axis=(1, 2))
    assert_allclose(sl.procrustes_distances(X, kind="partial")[0], chords, atol=1e-12)


def test_fit_and_distance_equal_brute_force(X, Q):
    least = least_residual(X[0], X[1], Q)
    assert_allclose(q_norm(sl.procrustes_fit(X[0], X[1], metric=Q) - X[1], Q), least, rtol=1e-6)
    size = minimize(lambda shift: q_norm(X[1] - shift, Q), np.zeros(X.shape[2]), tol=1e-10).fun
    assert_allclose(sl.procrustes_distances(X[:2], metric=Q)[0, 1] ** 2, least / size, rtol=1e-6)


def test_mean_equals_brute_force(X, Q):
    def scatter(shape):
        return np.sum(sl.procrustes_distances(X, shape.reshape(1, K, -1), metric=Q) ** 2)

    least = minimize(scatter, X[3].ravel(), tol=1e-7).fun
    assert least - 1e-6 < scatter(sl.procrustes_mean(X, metric=Q)) < least + 1e-12


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_extreme_units(X, Q, scale):
    assert_allclose(sl.procrustes_distances(scale * X, metric=Q), sl.procrustes_distances(X, metric=Q))
    assert_allclose(sl.procrustes_mean(scale * X, metric=Q), sl.procrustes_mean(X, metric=Q), atol=1e-10)
    assert_allclose(sl.procrustes_distances(X, metric=scale * Q), sl.procrustes_distances(X, metric=Q))


def test_far_from_the_origin(X):
    assert_allclose(sl.procrustes_distances(X + 1e9), sl.procrustes_distances(X), atol=1e-6)


def test_tangent_lengths_are_distances_to_the_mean(X, Q):
    analysis = sl.GeneralizedProcrustes(output="tangent", metric=Q).fit(X)
    expected = sl.procrustes_distances(X, [analysis.mean_], metric=Q)[:, 0]
    assert_allclose(np.linalg.norm(analysis.transform(X), axis=1), expected)


def test_alignment_forgets_the_pose(X, Q):
    analysis = sl.GeneralizedProcrustes(metric=Q).fit(X)
    assert_allclose(analysis.transform(moved(X, np.random.default_rng(5))), analysis.transform(X), atol=1e-9)


def test_zero_weight_drops_a_landmark(X):
    assert_allclose(sl.procrustes_distances(X, metric=[0, 1, 1, 1, 1, 1]), sl.procrustes_distances(X[:, 1:]))


def test_reflection_on_request(X):
    flipped = X.copy()
    flipped[1::2, :, 0] *= -1
    assert_allclose(sl.procrustes_distances(flipped, reflect=True), sl.procrustes_distances(X, reflect=True))
    assert_allclose(sl.procrustes_fit(flipped[1], X[1], reflect=True), X[1])
    assert_allclose(sl.procrustes_mean(flipped, reflect=True), sl.procrustes_mean(X, reflect=True), atol=1e-9)
