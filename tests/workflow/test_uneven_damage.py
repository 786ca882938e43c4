"""Damage that goes with the class must not pass for shape."""

import numpy as np
import pytest
from support import classes_of_shapes, shared, specimens_of

import shapelearn as sl
from shapelearn._evaluation import candidates

pytestmark = pytest.mark.filterwarnings("ignore::shapelearn.DataWarning")
QUICK = {"repeats": 1, "compare": False, "analyses": False, "n_jobs": 1}


def one_population(count, landmarks=12):
    X, _ = classes_of_shapes(per_class=count, classes=1, landmarks=landmarks)
    return X, np.resize(["fossil", "modern"], count)


@pytest.mark.parametrize(
    ("share", "scattered", "n_lost"), [(1, False, 3), (1, True, 3), (0.4, False, 3), (0.4, False, 6)]
)
def test_a_class_is_not_recognised_by_its_damage(share, scattered, n_lost):
    """Knowing who is damaged would give a balanced accuracy of 70% or 100%."""
    (X, y), rng = one_population(500), np.random.default_rng(0)
    for row in range(0, 500, 2):
        if row % 10 < 10 * share:
            X[row, rng.choice(12, n_lost, replace=False) if scattered else range(n_lost)] = np.nan
    study = sl.train(specimens_of(X[:100], y[:100]), "label", **QUICK)
    assert study.evaluation.interval[0] < 0.5
    table = study.model.identify(X[100:])
    assert np.mean(table["label"] == y[100:]) < 0.58
    assert np.mean(table["verdict"] == "identified") < 0.05


def test_held_out_labels_have_no_say_in_which_landmarks_a_fold_drops(monkeypatch):
    X, y = one_population(20)
    X[[0, 2, 4, 6, 8, 10], 3] = np.nan  # Six of the ten fossils.
    used, fit_model = [], candidates.fit_model

    def recording(settings, reference):
        model = fit_model(settings, reference)
        used.append(len(model.preparation.kept))
        return model

    monkeypatch.setattr(candidates, "fit_model", recording)
    tests = [[0, 2, 4, 1, 3], [12, 14, 16, 5, 7]]  # Leaving 3 of 7 fossils damaged, and then 6 of 7.
    folds = [(np.setdiff1d(range(20), test), test) for test in tests]
    study = sl.train(specimens_of(X, y), "label", method="lda", cv=folds, **QUICK)
    assert used[:2] == [12, 11]
    assert study.model.prepare(X).shape[1] == 11


def test_a_class_of_five_still_counts_when_a_fold_has_four(monkeypatch):
    X, y = one_population(20)
    y[10:], X[:10:2, 3] = "modern", np.nan
    steps, fit_model = [], candidates.fit_model
    monkeypatch.setattr(
        candidates, "fit_model", lambda *given: steps.append(given[0].preparation) or fit_model(*given)
    )
    sl.train(specimens_of(X, y), "label", method="lda", **QUICK)
    assert [len(own[0].landmarks) for own in steps[:5]] == [11] * 5


@pytest.mark.parametrize(("name", "least"), [("trilobite_family", 0.6), ("lizard_maxilla_genus", 0.45)])
def test_really_incomplete_collections(name, least):
    specimens = sl.read(shared(f"data/wider/{name}.csv"))
    evaluation = sl.train(specimens, "label", method="lda", **QUICK).evaluation
    assert evaluation.predictions["predicted"].notna().all()
    assert evaluation.balanced_accuracy > least
