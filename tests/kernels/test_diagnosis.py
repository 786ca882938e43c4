import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from shapelearn import kernels

POINTS = np.random.default_rng(0).normal(size=(40, 3))


def with_eigenvalues(values):
    vectors = ortho_group.rvs(len(values), random_state=0)
    return vectors * values @ vectors.T


@pytest.mark.parametrize("scale", [1e-18, 1, 1e18])
def test_a_known_spectrum_is_reported_at_any_scale(scale):
    K = scale * with_eigenvalues([5, 2, 1, 0, -0.5, -1.5])
    diagnosis = kernels.diagnose_kernel(K)
    assert not diagnosis
    assert diagnosis.signature == (3, 2, 1)
    assert diagnosis.negative_share == pytest.approx(0.2)
    assert diagnosis.smallest_eigenvalue / scale == pytest.approx(-1.5)
    assert diagnosis.witness @ K @ diagnosis.witness / scale == pytest.approx(-1.5)
    assert "not positive definite: negative eigenvalues hold 20% of its spectrum (3 positive, 2" in str(
        diagnosis
    )


@pytest.mark.parametrize("scale", [1e-18, 1, 1e18])
@pytest.mark.parametrize(
    ("smallest", "holds"), [(0, True), (-0.9e-9, True), (-1.1e-9, False), (-1e-3, False)]
)
def test_the_tolerance_is_a_share_of_the_largest_eigenvalue(scale, smallest, holds):
    K = scale * with_eigenvalues([1, 0.1, 0.1, 0, smallest])
    assert kernels.is_positive_definite(K) is holds
    assert kernels.diagnose_kernel(K).holds is holds
    assert kernels.is_positive_definite(K, tolerance=0.01)


def test_a_large_constant_neither_hides_nor_invents_a_negative_eigenvalue():
    D = cdist(POINTS, POINTS)
    assert kernels.diagnose_kernel(1e10 - D**2, conditional=True).signature == (3, 0, 36)
    assert not kernels.is_conditionally_positive_definite(1e10 - D**2.1)


def test_a_power_beyond_two_fails_on_three_points_in_a_line():
    K = -(cdist([[0], [1], [2]], [[0], [1], [2]]) ** 2.01)
    diagnosis = kernels.diagnose_kernel(K, conditional=True)
    np.testing.assert_allclose(diagnosis.witness / diagnosis.witness[0], [1, -2, 1])
    assert diagnosis.smallest_eigenvalue == pytest.approx((8 - 2 * 2**2.01) / 6)


def test_euclidean_distances_show_their_dimension():
    diagnosis = kernels.diagnose_distances(cdist(POINTS, POINTS))
    assert (diagnosis.signature, diagnosis.negative_share, diagnosis.witness) == ((3, 0, 36), 0, None)


def test_city_block_distances_are_not_euclidean_but_their_roots_are():
    D = cdist(POINTS, POINTS, "cityblock")
    diagnosis = kernels.diagnose_distances(D)
    c = diagnosis.witness
    assert c.sum() == pytest.approx(0, abs=1e-12)
    assert -c @ D**2 @ c / 2 == pytest.approx(diagnosis.smallest_eigenvalue)
    assert diagnosis.smallest_eigenvalue < -1
    assert kernels.diagnose_distances(np.sqrt(D))


def test_degenerate_matrices():
    assert kernels.is_positive_definite(np.zeros((3, 3)))
    assert kernels.diagnose_distances([[0]]).signature == (0, 0, 0)
    assert kernels.diagnose_distances(np.zeros((3, 3))).signature == (0, 0, 2)
    assert kernels.is_conditionally_positive_definite([[-1]])
    assert not kernels.is_positive_definite([[-1]])
