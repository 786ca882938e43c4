"""Feature names, data frames and inverses, as scikit-learn's users expect them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from support import classes_of_shapes

import shapelearn as sl

X, y = classes_of_shapes(per_class=6, classes=2, landmarks=5)
WEIGHTS = [1.0, 2.0, 3.0, 1.0, 5.0]


@pytest.mark.parametrize(
    ("transformer", "first"),
    [
        (sl.GeneralizedProcrustes("tangent"), "x1"),
        (sl.GeneralizedProcrustes("tangent", metric=WEIGHTS), "tangent0"),
        (sl.ProcrustesKernelPCA(3), "procrusteskernelpca0"),
        (sl.kernels.KernelEmbedding(3), "kernelembedding0"),
    ],
)
def test_flat_output_has_names_and_can_be_a_frame(transformer, first):
    given = sl.procrustes_kernel(X) if "embedding" in first else X
    with pytest.raises(NotFittedError):
        transformer.get_feature_names_out()
    plain = clone(transformer).fit_transform(given)
    framing = clone(clone(transformer).set_output(transform="pandas"))
    with config_context(transform_output="pandas"):
        by_default = clone(transformer).fit(given).transform(given)
    for frame in framing.fit_transform(given), framing.transform(given), by_default:
        assert isinstance(frame, pd.DataFrame)
        assert list(frame) == list(framing.get_feature_names_out())
        assert frame.columns[0] == first
        assert_allclose(frame, plain, atol=1e-9)


@pytest.mark.parametrize("transformer", [sl.GeneralizedProcrustes(), sl.WhiteningMetric()], ids=repr)
def test_landmarks_stay_an_array(transformer):
    with config_context(transform_output="pandas"):
        fitted = clone(transformer).set_output(transform="pandas")
        assert fitted.fit_transform(X, y).shape == X.shape
    assert list(fitted.get_feature_names_out()[[0, 1, -1]]) == ["x1", "y1", "y5"]


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("metric", [None, WEIGHTS])
def test_tangent_coordinates_lead_back_to_their_shapes(dimensions, metric):
    X = classes_of_shapes(per_class=4, landmarks=5, dimensions=dimensions)[0]
    tangent = sl.GeneralizedProcrustes("tangent", metric=metric)
    coordinates = tangent.fit_transform(X)
    shapes = tangent.inverse_transform(coordinates)
    assert_allclose(np.diag(sl.procrustes_distances(shapes, X)), 0, atol=1e-7)
    if metric is None:
        assert_allclose(shapes, sl.GeneralizedProcrustes().fit_transform(X), atol=1e-12)
    with pytest.raises(sl.InputError, match=r"specimen 1 .* no shape lies further"):
        tangent.inverse_transform(100 * coordinates)
    assert not hasattr(sl.GeneralizedProcrustes(), "inverse_transform")


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("learner", [sl.FisherMetric(), sl.WhiteningMetric()], ids=repr)
def test_a_learnt_metric_can_be_undone(dimensions, learner):
    X, y = classes_of_shapes(per_class=8, landmarks=5, dimensions=dimensions)
    fitted = clone(learner).fit(X, y)
    assert_allclose(
        fitted.inverse_transform(fitted.transform(X)), X - X.mean(axis=1, keepdims=True), atol=1e-8
    )


def test_a_pipeline_gives_a_frame_that_names_the_landmarks_kept():
    steps = sl.preparation.SelectLandmarks([0, 2, 4]), sl.preparation.MatchHandedness()
    pipeline = make_pipeline(*steps, sl.GeneralizedProcrustes("tangent")).set_output(transform="pandas")
    assert pipeline.fit_transform(X).shape == (12, 6)
    assert list(pipeline.get_feature_names_out()) == ["x1", "y1", "x3", "y3", "x5", "y5"]


def test_a_global_wish_for_frames_changes_no_model():
    model = sl.ShapeClassifier(preparation=[sl.preparation.MatchHandedness(), sl.WhiteningMetric()])
    with config_context(transform_output="pandas"):
        found = clone(model).fit(X, y).predict_proba(X)
    assert_allclose(found, model.fit(X, y).predict_proba(X))
