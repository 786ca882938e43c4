import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import classes_of_shapes

import shapelearn as sl
from shapelearn import plots
from shapelearn._faces import pinocchio_faces

both = pytest.mark.parametrize("dimensions", [2, 3])


def between_classes(scores, y):
    """The share of the scores' variance that lies between classes."""
    means = np.array([scores[y == label].mean(axis=0) for label in y])
    return means.var(axis=0).sum() / scores.var(axis=0).sum()


@both
def test_principal_components_are_scikit_learns(dimensions):
    X, _ = classes_of_shapes(dimensions=dimensions)
    pca = PCA(2)
    expected = pca.fit_transform(sl.GeneralizedProcrustes("tangent").fit_transform(X))
    found = plots.principal_components(X)
    np.testing.assert_allclose(np.abs(found.scores), np.abs(expected), atol=1e-9)
    np.testing.assert_allclose(np.abs(found.changes.reshape(2, -1)), np.abs(pca.components_), atol=1e-7)
    assert f"{pca.explained_variance_ratio_[1]:.0%}" in found.names[1]


@both
@pytest.mark.parametrize("classes", [2, 3, 10])
def test_random_classes_do_not_separate_although_ordinary_variates_would(dimensions, classes):
    X, y = classes_of_shapes(
        per_class=150 // classes, classes=classes, landmarks=40, dimensions=dimensions, gap=0
    )
    tangent = sl.GeneralizedProcrustes("tangent").fit_transform(X)
    assert between_classes(LinearDiscriminantAnalysis().fit_transform(tangent, y)[:, :2], y) > 0.4
    assert between_classes(plots.canonical_variates(X, y).scores, y) < 0.03 + 2 * (classes - 1) / 150


def test_replicates_separate_random_classes_unless_they_are_grouped():
    X, y = classes_of_shapes(per_class=15, classes=2, landmarks=40, gap=0)
    X, y, groups = (np.repeat(values, 4, axis=0) for values in (X, y, np.arange(30)))
    assert between_classes(plots.canonical_variates(X, y).scores, y) > 0.7
    assert between_classes(plots.canonical_variates(X, y, groups=groups).scores, y) < 0.2


@both
def test_folds_share_a_frame_even_if_the_two_axes_are_equally_good(dimensions):
    faces = pinocchio_faces(classes=3, dimensions=dimensions, effect=0.3)
    scores = plots.canonical_variates(faces.specimens.coordinates, faces.labels).scores
    assert between_classes(scores, faces.labels) > 0.8


@both
def test_the_change_along_the_variate_is_at_the_nose(dimensions):
    faces = pinocchio_faces(dimensions=dimensions, effect=0.3)
    found = plots.canonical_variates(faces.specimens.coordinates, faces.labels)
    assert np.linalg.norm(found.changes[0], axis=1).argmax() == faces.informative[0]


def test_a_class_of_one_is_not_placed():
    X, y = classes_of_shapes(per_class=10)
    y[0] = "alone"
    found = plots.canonical_variates(X, y)
    assert np.flatnonzero(np.isnan(found.scores[:, 0])).tolist() == [0]
    ax = plots.scores(found, y, ax=Figure().add_subplot())
    assert sum(len(line.get_xdata()) for line in ax.lines) == 29


def test_only_classes_of_one_are_refused():
    with pytest.raises(sl.InputError, match="held out"):
        plots.canonical_variates(*classes_of_shapes(per_class=1))


def test_forty_classes_look_different_and_are_numbered():
    X, y = classes_of_shapes(per_class=3, classes=40)
    ax = plots.scores(plots.principal_components(X), y, ax=Figure().add_subplot())
    assert len({(line.get_color(), line.get_marker()) for line in ax.get_legend().get_lines()}) == 40
    assert [text.get_text() for text in ax.texts] == [str(number) for number in range(1, 41)]
