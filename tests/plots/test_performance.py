from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix
from support import classes_of_shapes

import shapelearn as sl
from shapelearn import plots


@pytest.fixture(scope="module")
def evaluation():
    X, y = classes_of_shapes(gap=0.05)
    return sl.evaluate(sl.ShapeClassifier(method="lda"), X[8:], y[8:], repeats=1, compare=False)


def test_the_confusion_matrix_shows_percentages_of_the_true_class(evaluation):
    ax = plots.confusion_matrix(evaluation, ax=Figure().add_subplot())
    shown = np.zeros((3, 3))
    for text in ax.texts:
        shown[text.get_position()[::-1]] = int(text.get_text())
    labels, predicted = evaluation.predictions["label"], evaluation.predictions["predicted"]
    np.testing.assert_allclose(shown, 100 * confusion_matrix(labels, predicted, normalize="true"), atol=0.5)
    assert np.abs(shown - shown.T).max() > 1


def test_calibration_shows_accuracy_against_confidence(evaluation):
    discs = plots.calibration(evaluation, ax=Figure().add_subplot()).collections[0]
    np.testing.assert_allclose(discs.get_offsets(), evaluation.calibration[["confidence", "accuracy"]])


def test_calibration_needs_probabilities(evaluation):
    with pytest.raises(sl.InputError, match="no probabilities"):
        plots.calibration(replace(evaluation, calibration=None))
