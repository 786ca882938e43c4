"""What every estimator of landmarks promises, and what is public."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from support import classes_of_shapes

import shapelearn as sl
from shapelearn import preparation

ESTIMATORS = [
    sl.GeneralizedProcrustes(),
    sl.GeneralizedProcrustes(output="tangent"),
    sl.FisherMetric(),
    sl.WhiteningMetric(),
    sl.ProcrustesKernelPCA(),
    sl.ProcrustesSVC(),
    sl.ProcrustesSVC(sl.WhiteningMetric()),
    sl.ProcrustesNearestMean(),
    sl.ShapeClassifier(),
    sl.ShapeClassifier(preparation=[preparation.MatchHandedness()]),
    preparation.SelectLandmarks([0, 2, 3, 5]),
    preparation.MatchHandedness(),
    preparation.EstimateMissing(),
    preparation.SlideSemilandmarks([[0, 1, 2]]),
    preparation.RemoveAllometry(),
]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
both_dimensions = pytest.mark.parametrize("dimensions", [2, 3])


def output(estimator, X):
    if not is_classifier(estimator):
        return estimator.transform(X)
    return (estimator.predict_proba if hasattr(estimator, "predict_proba") else estimator.decision_function)(
        X
    )


@every_estimator
@both_dimensions
def test_fitting_is_repeatable_and_changes_neither_input_nor_parameters(estimator, dimensions):
    X, y = classes_of_shapes(per_class=8, dimensions=dimensions)
    X.flags.writeable = False
    model = clone(estimator)
    with pytest.raises(NotFittedError):
        output(model, X)
    assert model.fit(X, y) is model
    assert repr(model) == repr(estimator)
    expected = output(model, X)
    np.testing.assert_allclose(output(clone(model).fit(X.tolist(), y.tolist()), X), expected, atol=1e-9)
    np.testing.assert_allclose(output(pickle.loads(pickle.dumps(model)), X[5:6]), expected[5:6], atol=1e-7)
    if not is_classifier(model):
        np.testing.assert_allclose(clone(model).fit_transform(X, y), expected, atol=1e-7)


@every_estimator
def test_other_landmark_counts_and_dimensions_are_refused(estimator):
    model = clone(estimator).fit(*classes_of_shapes(per_class=8))
    for other in {"landmarks": 8}, {"dimensions": 3}:
        with pytest.raises(sl.InputError, match="7 landmarks in 2D"):
            output(model, classes_of_shapes(**other)[0])


@every_estimator
@pytest.mark.parametrize(("value", "cause"), [(np.inf, "infinite"), (1.0, "coincide")])
def test_a_specimen_without_a_shape_is_named(estimator, value, cause):
    X, y = classes_of_shapes(per_class=8)
    X[4] = value
    with pytest.raises(sl.InputError, match=f"specimen 5 .*{cause}"):
        clone(estimator).fit(X, y)


@both_dimensions
def test_estimators_work_in_pipelines_and_searches(dimensions):
    X, y = classes_of_shapes(per_class=8, dimensions=dimensions)
    pipeline = Pipeline([("metric", sl.WhiteningMetric()), ("classifier", sl.ProcrustesSVC())])
    grid = {
        "metric__shrinkage": [0.3, 1],
        "classifier": [sl.ProcrustesSVC(), sl.ShapeClassifier(method="lda")],
    }
    assert GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y).best_score_ == 1


@pytest.mark.parametrize(
    "module", [sl, sl.kernels, sl.plots, preparation], ids=lambda module: module.__name__
)
def test_public_names_exist_and_are_documented(module):
    assert all(getattr(module, name).__doc__ for name in module.__all__)
    assert {name for name in dir(module) if not name.startswith("_")} == set(module.__all__)
