import numpy as np
import pytest
from fisher_reference import fisher_ratio
from scipy.linalg import expm, helmert, sqrtm
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from support import classes_of_shapes, load, moved

import shapelearn as sl


def with_wandering_landmark(X, seed):
    noise = np.random.default_rng(seed).normal(0, 0.3, (len(X), 1, X.shape[2]))
    return np.hstack([X, X.mean(axis=1, keepdims=True) + sl.centroid_sizes(X)[:, None, None] * noise])


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("dimensions", [2, 3])
class TestEveryKind:
    @pytest.mark.parametrize(("landmarks", "per_class"), [(7, 12), (40, 4)], ids=["few", "beyond the span"])
    def test_ratio_is_that_of_the_metric_and_beats_the_identity(
        self, dimensions, diagonal, landmarks, per_class
    ):
        X, y = classes_of_shapes(dimensions=dimensions, landmarks=landmarks, per_class=per_class)
        learner = sl.FisherMetric(diagonal=diagonal).fit(X, y)
        assert learner.metric_.shape == (landmarks, landmarks)
        assert np.iscomplexobj(learner.metric_) == (dimensions == 2 and not diagonal)
        assert learner.ratio_ == pytest.approx(fisher_ratio(X, y, learner.metric_), rel=1e-8)
        assert learner.ratio_ > 1.02 * fisher_ratio(X, y, None)

    def test_pose_and_order_do_not_matter(self, dimensions, diagonal):
        X, y = classes_of_shapes(dimensions=dimensions)
        rng = np.random.default_rng(1)
        order = rng.permutation(len(X))
        first = sl.FisherMetric(diagonal=diagonal).fit(X, y)
        second = sl.FisherMetric(diagonal=diagonal).fit(1e9 * moved(X, rng)[order], y[order])
        np.testing.assert_allclose(second.metric_, first.metric_, atol=1e-4)

    def test_transform_gives_the_metrics_distances(self, dimensions, diagonal):
        X, y = classes_of_shapes(dimensions=dimensions)
        learner = sl.FisherMetric(diagonal=diagonal).fit(X[::2], y[::2])
        np.testing.assert_allclose(
            sl.procrustes_distances(learner.transform(X)),
            sl.procrustes_distances(X, metric=learner.metric_),
            atol=1e-10,
        )

    def test_a_large_penalty_gives_the_ordinary_distances(self, dimensions, diagonal):
        X, y = classes_of_shapes(dimensions=dimensions)
        Q = sl.FisherMetric(1e6, diagonal=diagonal, towards="identity").fit(X, y).metric_
        np.testing.assert_allclose(
            sl.procrustes_distances(X, metric=Q), sl.procrustes_distances(X), atol=1e-5
        )


@pytest.mark.parametrize("towards", ["whitening", "identity"])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_no_nearby_metric_has_a_higher_penalised_ratio(dimensions, towards):
    """The documented objective, by brute force from the public geometry."""
    X, y = classes_of_shapes(dimensions=dimensions, landmarks=6, per_class=8)
    X[:, 0] += 0.3 * (X[:, 1] - X[:, 2]) * np.random.default_rng(0).normal(size=(len(X), 1))
    learner = sl.FisherMetric(towards=towards).fit(X, y)
    H = helmert(6)
    anchor, learnt = (
        H @ each.metric_ @ H.T for each in (sl.FisherMetric(1e8, towards=towards).fit(X, y), learner)
    )

    def objective(Q):
        relative = np.linalg.eigvals(np.linalg.solve(anchor, Q)).real
        penalty = np.log(relative.mean()) - np.log(relative).mean()
        return np.log(fisher_ratio(X, y, H.T @ Q @ H)) - learner.penalty_ * penalty

    rng, root = np.random.default_rng(1), sqrtm(learnt)
    steps = rng.normal(0, 0.002, (6, 5, 5)) + (1j * rng.normal(0, 0.002, (6, 5, 5)) if dimensions == 2 else 0)
    nearby = [objective(root @ expm(step + step.conj().T) @ root) for step in [*steps, *-steps]]
    assert objective(learnt) > max(nearby)
    assert objective(learnt) > objective(anchor) + 0.01
    assert learner.penalty_ == (6 if towards == "whitening" else 3)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_penalty_is_eased_until_the_ratio_beats_the_plain_one(dimensions):
    """Classes that differ as their members do, so that whitening alone lowers the ratio."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(12), 8)
    template, *axes = rng.normal(size=(3, 10, dimensions))
    along = [0.12, 0.025] * rng.normal(size=(12, 2))[y] + [0.02, 0] * rng.normal(size=(len(y), 2))
    X = template + np.tensordot(along, axes, axes=1) + 0.01 * rng.normal(size=(len(y), 10, dimensions))
    plain, learner = fisher_ratio(X, y, None), sl.FisherMetric().fit(X, y)
    assert sl.FisherMetric(1e6).fit(X, y).ratio_ < plain < fisher_ratio(X, y, learner.metric_)
    assert 1.5 <= learner.penalty_ < 33


def test_the_identity_gives_the_metric_of_version_1():
    X, y = load("gorilla")
    learner = sl.FisherMetric(towards="identity").fit(X, y)
    assert learner.ratio_ == pytest.approx(0.72055336, rel=1e-7)


@pytest.mark.parametrize(("dimensions", "landmarks", "classes"), [(2, 100, 2), (3, 6, 4), (2, 20, 46)])
def test_new_specimens_are_classified_better_where_variation_is_correlated(dimensions, landmarks, classes):
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(classes), max(10, 120 // classes))
    shape = (landmarks, dimensions)
    means = rng.normal(size=shape) + 0.12 / np.sqrt(landmarks) * rng.normal(size=(classes, *shape))
    nuisance = 0.15 * rng.normal(size=(landmarks, 1)) * rng.normal(size=(len(y), 1, dimensions))
    X, half = moved(means[y] + nuisance + 0.02 * rng.normal(size=nuisance.shape), rng), len(y) // 2
    plain, learnt = (
        1 - sl.ProcrustesSVC(metric).fit(X[:half], y[:half]).score(X[half:], y[half:])
        for metric in (None, sl.FisherMetric())
    )
    assert learnt < 0.6 * plain


def test_independent_noise_is_not_mistaken_for_smooth_variation():
    """A target that took neighbours to move together would discount a smooth difference between classes."""
    X, y = classes_of_shapes(landmarks=30, classes=2, per_class=15)
    values = np.linalg.eigvalsh(sl.FisherMetric(1e6).fit(X, y).metric_)[
        1:-1
    ]  # Less translation and the mean.
    assert values.max() < 1.5 * values.min()


def test_no_nearby_weights_do_better():
    X, y = classes_of_shapes(gap=0.5, noise=0.3)
    logs = np.log(sl.FisherMetric(diagonal=True).fit(X, y).metric_.diagonal())

    def loss(logs):
        return -np.log(fisher_ratio(X, y, np.exp(logs))) + 3 * (np.log(np.exp(logs).mean()) - logs.mean())

    steps = 0.002 * np.eye(len(logs))
    assert loss(logs) < min(loss(logs + step) for step in [*steps, *-steps])


@pytest.mark.parametrize("seed", [0, 2])
def test_a_wandering_landmark_is_discounted(seed):
    """Under seed 2, descending eq. 15 straight from the identity ends in a false optimum."""
    X, y = load("apes")
    X = with_wandering_landmark(X, seed)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    plain, learnt = (
        1 - cross_val_score(sl.ProcrustesSVC(metric), X, y, cv=folds).mean()
        for metric in (None, sl.FisherMetric())
    )
    assert learnt <= 0.7 * plain


def test_a_pipeline_decides_as_the_classifier_given_the_learner():
    X, y = classes_of_shapes()
    pipeline = make_pipeline(sl.FisherMetric(), sl.ProcrustesSVC()).fit(X[::2], y[::2])
    direct = sl.ProcrustesSVC(sl.FisherMetric()).fit(X[::2], y[::2])
    np.testing.assert_allclose(pipeline.decision_function(X), direct.decision_function(X), atol=1e-3)


def test_restarts_are_seeded_and_find_a_better_optimum():
    X, y = load("orangutan")
    single, first, second = (
        sl.FisherMetric(0.02, diagonal=True, restarts=restarts).fit(X, y) for restarts in (0, 3, 3)
    )
    np.testing.assert_array_equal(first.metric_, second.metric_)
    assert first.ratio_ > 1.05 * single.ratio_


def test_collapse_warns_and_leaves_a_usable_metric():
    X, y = classes_of_shapes(landmarks=8, classes=2, per_class=3)
    with pytest.warns(ConvergenceWarning, match="alpha=0: it heads for a singular matrix"):
        Q = sl.FisherMetric(0, max_iter=100).fit(X, y).metric_
    distances = sl.procrustes_distances(X, metric=Q)
    assert distances[:3, :3].max() < 0.01 * distances[:3, 3:].min()


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="after 1 iteration"):
        sl.FisherMetric(max_iter=1).fit(*classes_of_shapes())


def test_stalling_where_the_mean_flips_warns():
    with pytest.warns(ConvergenceWarning, match="no clear mean"):
        sl.FisherMetric(0.3, towards="identity").fit(*load("apes"))


def test_dense_outlines_converge():
    X, y = load("mouse_outlines")
    for train, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        assert sl.FisherMetric().fit(X[train], y[train]).penalty_ == 6


def test_collinear_specimens_in_3d():
    X, y = classes_of_shapes(dimensions=3)
    lines = moved(sl.GeneralizedProcrustes().fit_transform(X) * [1, 0, 0], np.random.default_rng(0))
    learner = sl.FisherMetric().fit(lines, y)
    assert learner.ratio_ == pytest.approx(fisher_ratio(lines, y, learner.metric_), rel=1e-6)


@pytest.mark.parametrize(
    ("options", "rows", "labels", "message"),
    [
        ({"alpha": -1}, [0, 1, 2, 3], "aabb", "alpha must be"),
        ({"alpha": np.nan}, [0, 1, 2, 3], "aabb", "alpha must be"),
        ({"towards": "I"}, [0, 1, 2, 3], "aabb", "towards must be"),
        ({"restarts": 1.5}, [0, 1, 2, 3], "aabb", "restarts must be"),
        ({"max_iter": 0}, [0, 1, 2, 3], "aabb", "max_iter must be"),
        ({}, [0, 1, 2, 3], "aaaa", "only one class"),
        ({}, [0, 0, 1, 1], "aabb", "no scatter within"),
        ({}, [0, 1, 0, 1], "aabb", "same mean shape"),
    ],
)
def test_bad_input_is_refused(options, rows, labels, message):
    with pytest.raises(sl.InputError, match=message):
        sl.FisherMetric(**options).fit(classes_of_shapes()[0][rows], list(labels))


def test_transform_refuses_another_dimension():
    learner = sl.FisherMetric().fit(*classes_of_shapes())
    with pytest.raises(sl.InputError, match="in 2D were expected"):
        learner.transform(classes_of_shapes(dimensions=3)[0])
