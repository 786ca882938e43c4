import re

import numpy as np
import pytest

import shapelearn as sl
from shapelearn._faces import pinocchio_faces
from shapelearn._report import prediction, prediction_report


def identified(model, X):
    specimens = sl.Specimens(X, ids=[f"new{row}" for row in range(len(X))])
    predictions = model.identify(X)
    predictions.insert(0, "id", specimens.ids)
    return specimens, predictions


def cards(page):
    return dict(re.findall(r'<h3><span class="typed">(.*?)</span>(.*?)</article>', page, flags=re.DOTALL))


def trained(dimensions):
    faces = pinocchio_faces(10, dimensions=dimensions, effect=0.5)
    X = faces.specimens.coordinates
    return sl.ShapeClassifier(method="lda").fit(X, faces.labels), X


@pytest.mark.parametrize("dimensions", [2, 3])
def test_whole_damaged_and_hopeless_specimens(dimensions):
    model, reference = trained(dimensions)
    X = pinocchio_faces(2, dimensions=dimensions, effect=0.5, seed=1).specimens.coordinates[:3]
    X[1, 5:9] = X[2] = np.nan
    page = prediction_report(model, *identified(model, X))
    drawn = cards(page)
    assert set(drawn) == {"new0", "new1"}
    assert "<b>1</b> could not be classified" in page
    mean = sl.procrustes_mean(reference[:10])
    for row in (0, 1):
        card, present = drawn[f"new{row}"], np.isfinite(X[row, :, 0])
        assert re.findall(r'<b class="typed">(.*?)</b>', card) == ["ordinary", "long nose"]
        expected = sl.procrustes_distances(X[[row]][:, present], mean[None, present])[0, 0]
        assert float(re.search(r"Distance ([\d.]+)", card)[1]) == pytest.approx(expected, abs=6e-4)
        assert "nan" not in card


def test_a_big_batch_is_capped_and_keeps_the_doubtful(monkeypatch):
    monkeypatch.setattr(prediction, "_MOST_CARDS", 2)
    model, X = trained(2)
    specimens, predictions = identified(model, X)
    predictions["verdict"] = ["identified"] * 18 + ["unsure", "unknown"]
    page = prediction_report(model, specimens, predictions)
    assert list(cards(page)) == ["new19", "new18"]
    assert "Only 2 of the 20 specimens are drawn" in page


def test_a_group_is_drawn_as_its_mean():
    model, X = trained(2)
    predictions = model.identify(X[[0, 10]]).assign(id=["first", "second"])
    X = np.concatenate([X, np.zeros_like(X[:1])])
    page = prediction_report(model, sl.Specimens(X), predictions, groups=["first"] * 10 + ["second"] * 11)
    assert [re.search(r"Distance ([\d.]+)", card)[1] for card in cards(page).values()] == ["0.000"] * 2


def test_nothing_classifiable_still_gives_a_page():
    model, X = trained(2)
    page = prediction_report(model, *identified(model, np.full_like(X[:2], np.nan)))
    assert "<b>2</b> could not be classified" in page
