import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from shapelearn import DataWarning, InputError, kernels

RNG = np.random.default_rng(0)
POINTS, NEW = RNG.normal(2, size=(30, 4)), RNG.normal(2, size=(7, 4))
D, NEW_D = cdist(POINTS, POINTS), cdist(NEW, POINTS)
WEIGHTS = 3 * RNG.dirichlet(np.ones(30)) - 2 / 30  # Some are negative: any affine centre will do.
ORIGINS = [({}, POINTS.mean(axis=0)), ({"origin": 3}, POINTS[3]), ({"weights": WEIGHTS}, WEIGHTS @ POINTS)]
STAR = np.array([[0, 1, 1, 1], [1, 0, 2, 2], [1, 2, 0, 2], [1, 2, 2, 0]])  # A metric, but not Euclidean.


@pytest.mark.parametrize("translation", [0, 5])
def test_the_dot_product_induces_the_distance_wherever_the_origin_is(translation):
    points, new = POINTS - translation, NEW - translation
    K = points @ points.T
    assert_allclose(kernels.distances_from_kernel(K), D)
    assert_allclose(
        kernels.distances_from_kernel(K, rows=new @ points.T, diagonal=(new**2).sum(axis=1)), NEW_D
    )


@pytest.mark.parametrize(("options", "centre"), ORIGINS)
def test_distances_give_the_dot_products_about_the_origin(options, centre):
    K = kernels.kernel_from_distances(D, **options)
    assert_allclose(K, (POINTS - centre) @ (POINTS - centre).T, atol=1e-12)
    assert_allclose(
        kernels.kernel_from_distances(D, rows=NEW_D, **options),
        (NEW - centre) @ (POINTS - centre).T,
        atol=1e-12,
    )
    assert kernels.is_positive_definite(K)
    assert_allclose(kernels.distances_from_kernel(K), D)


def test_a_round_trip_from_a_kernel_only_moves_its_origin():
    K = np.exp(-(D**2) / 4)
    J = np.eye(30) - 1 / 30
    assert_allclose(kernels.kernel_from_distances(kernels.distances_from_kernel(K)), J @ K @ J, atol=1e-14)


def test_any_symmetric_kernel_is_centred_by_the_formulas():
    signs = np.array([1, 1, -1, -1])
    q, c = POINTS * signs @ POINTS.T, WEIGHTS
    about_item = (q - q[:, [3]] - q[[3]] + q[3, 3]) / 2
    about_centre = (q - (q @ c)[:, None] - c @ q + c @ q @ c) / 2
    assert_allclose(kernels.kernel_from_conditional(q, origin=3), about_item, atol=1e-12)
    assert_allclose(kernels.kernel_from_conditional(q, weights=c), about_centre, atol=1e-12)
    assert_allclose(
        2 * kernels.kernel_from_conditional(q, origin=3, rows=NEW * signs @ POINTS.T),
        (NEW - POINTS[3]) * signs @ (POINTS - POINTS[3]).T,
        atol=1e-12,
    )


@pytest.mark.parametrize(("options", "centre"), ORIGINS)
@pytest.mark.parametrize("beta", [0.3, 1, 2, 2.2, 4])
def test_a_kernel_is_conditionally_definite_exactly_if_its_centred_form_is_definite(beta, options, centre):
    q = -(D**beta)
    assert not kernels.is_positive_definite(q)
    assert kernels.is_conditionally_positive_definite(q) == (beta <= 2)
    assert kernels.is_positive_definite(kernels.kernel_from_conditional(q, **options)) == (beta <= 2)


def test_the_quadratic_form_of_negative_squared_distances():
    c = WEIGHTS - 1 / 30
    assert c @ kernels.power_kernel(D, 2) @ c == pytest.approx(2 * np.sum((c @ POINTS) ** 2))


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_the_distance_of_a_conditionally_definite_kernel(beta):
    offsets = np.arange(30.0)  # They give q a diagonal, and change neither its definiteness nor its distance.
    q = kernels.power_kernel(D, beta) + offsets + offsets[:, None]
    distances = kernels.distances_from_kernel(q, conditional=True)
    assert_allclose(distances**2, -q + (q.diagonal() + q.diagonal()[:, None]) / 2)
    assert_allclose(distances**2, D**beta)
    assert_allclose(distances, kernels.distances_from_kernel(kernels.kernel_from_conditional(q, origin=5)))


@pytest.mark.parametrize(("options", "centre"), ORIGINS)
def test_svm_decisions_do_not_depend_on_the_origin(options, centre):
    y = POINTS[:, 0] * POINTS[:, 1] > 4
    q, rows = kernels.power_kernel(D), kernels.power_kernel(NEW_D)
    machine = SVC(kernel="precomputed", C=10, tol=1e-7)
    expected = machine.fit(q / 2, y).decision_function(rows / 2)
    machine.fit(kernels.kernel_from_conditional(q, **options), y)
    assert_allclose(
        machine.decision_function(kernels.kernel_from_conditional(q, rows=rows, **options)),
        expected,
        atol=1e-4,
    )


def test_an_indefinite_kernel_does_not_pass_in_silence():
    with pytest.raises(InputError, match=r"induces no distance.*entry \(1, 2\) is -2"):
        kernels.distances_from_kernel([[0, 1], [1, 0]])
    with pytest.raises(InputError, match="induces no distance"):
        kernels.distances_from_kernel(np.eye(2), rows=[[3, 0]], diagonal=[1])
    with pytest.warns(DataWarning, match="not Euclidean"):
        assert_allclose(kernels.distances_from_kernel(kernels.kernel_from_distances(STAR)), STAR)


@pytest.mark.parametrize(
    "function",
    [
        kernels.distances_from_kernel,
        kernels.kernel_from_distances,
        kernels.kernel_from_conditional,
        kernels.is_positive_definite,
        kernels.is_conditionally_positive_definite,
        kernels.diagnose_kernel,
        kernels.diagnose_distances,
        kernels.KernelEmbedding().fit,
    ],
)
@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.zeros((2, 3)), r"not square.*\(2, 3\)"),
        ([0, 1], "must be a matrix"),
        (np.zeros((0, 0)), "not empty"),
        ([[0, 1e-20], [2e-20, 0]], r"not symmetric: entry \(2, 1\) is 2e-20, but entry \(1, 2\) is 1e-20"),
        ([[0, 1], [np.nan, 0]], r"not finite: entry \(2, 1\) is nan"),
        ([[0, np.inf], [np.inf, 0]], "not finite"),
        ([[0, 1j], [1j, 0]], "real numbers"),
        ([[0, 1], [1]], "real numbers"),
    ],
)
def test_bad_matrices_are_named(function, matrix, message):
    with pytest.raises(InputError, match=message):
        function(matrix)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernels.kernel_from_distances(-STAR), "D has a negative distance"),
        (lambda: kernels.kernel_from_distances(STAR, rows=-STAR), "rows has a negative distance"),
        (lambda: kernels.kernel_from_distances(STAR + np.eye(4)), "diagonal is zero"),
        (lambda: kernels.kernel_from_distances(STAR, rows=STAR[:, :3]), "each of 4 training items"),
        (lambda: kernels.kernel_from_distances(STAR, weights=[1, 1, 0, 0]), "sum to one.*sum to 2"),
        (lambda: kernels.kernel_from_distances(STAR, weights=[1]), "each of 4 items"),
        (lambda: kernels.kernel_from_distances(STAR, weights=[1, 0, np.nan, 0]), "not finite at item 3"),
        (lambda: kernels.kernel_from_distances(STAR, origin=4), "from 0 to 3"),
        (lambda: kernels.kernel_from_distances(STAR, origin=0, weights=[1, 0, 0, 0]), "not both"),
        (lambda: kernels.distances_from_kernel(np.eye(2), rows=[[0, 0]]), "go together"),
        (lambda: kernels.power_kernel(-STAR), "negative distance"),
        (lambda: kernels.power_kernel(STAR, 2.5), "at most 2"),
        (lambda: kernels.power_kernel(STAR, 0), "above 0"),
        (lambda: kernels.diagnose_kernel(STAR, tolerance=-1), "tolerance"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
