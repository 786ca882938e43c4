import numpy as np
import pytest
from fisher_reference import fisher_ratio
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from support import classes_of_shapes, load, moved

import shapelearn as sl
from shapelearn._metrics.fisher import fisher_path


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
        Q = sl.FisherMetric(1e6, diagonal=diagonal).fit(X, y).metric_
        np.testing.assert_allclose(
            sl.procrustes_distances(X, metric=Q), sl.procrustes_distances(X), atol=1e-5
        )

    def test_the_path_passes_through_the_fitted_metrics(self, dimensions, diagonal):
        X, y = classes_of_shapes(dimensions=dimensions)
        path = fisher_path(X, np.unique(y, return_inverse=True)[1], [5, 2], diagonal=diagonal)
        for alpha, Q in zip([5, 2], path, strict=True):
            np.testing.assert_allclose(
                Q, sl.FisherMetric(alpha, diagonal=diagonal).fit(X, y).metric_, atol=2e-3
            )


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
        sl.FisherMetric(0.3).fit(*load("apes"))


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
