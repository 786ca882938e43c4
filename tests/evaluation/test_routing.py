import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import Pipeline
from support import classes_of_shapes
from toy_models import Recorder, numbered

from shapelearn import DataWarning, ProcrustesSVC, ShapeClassifier, evaluate

GROUPS = np.arange(48) % 12
LABELS = GROUPS % 2


@pytest.mark.parametrize(
    "model",
    [
        Pipeline([("nothing", "passthrough"), ("last", Recorder())]),
        GridSearchCV(Recorder(), {"knob": [0, 1]}),
        GridSearchCV(Recorder(), {"knob": [0]}, cv=KFold(2)),
        GridSearchCV(Recorder(), {"knob": [0]}, cv=GroupKFold(2)),
        GridSearchCV(Pipeline([("last", Recorder())]), {"last": [Recorder(1)]}, cv=2),
        Pipeline([("search", GridSearchCV(CalibratedClassifierCV(Recorder(), cv=2), {}, cv=2))]),
    ],
)
def test_every_inner_fit_gets_whole_groups(model):
    with Recorder.recording() as fits:
        evaluate(model, numbered(48), LABELS, groups=GROUPS, cv=3, repeats=1, n_jobs=1)
    assert len(fits) >= 3
    for rows, groups in fits:
        assert (groups == GROUPS[rows]).all()
        assert set(np.bincount(groups)) == {0, 4}


def test_inner_folds_that_groups_cannot_reach_are_reported():
    model = StackingClassifier([("only", Recorder())], cv=2)
    with pytest.warns(DataWarning, match="inner folds of StackingClassifier") as caught:
        evaluate(model, numbered(48), LABELS, groups=GROUPS, cv=2, repeats=1)
    assert len(caught) == 1


@pytest.mark.parametrize(
    "model",
    [GridSearchCV(ShapeClassifier(), {"method": ["lda"]}, cv=2), GridSearchCV(ProcrustesSVC(), {}, cv=2)],
)
def test_our_classifiers_work_inside_a_search(model):
    X, y = classes_of_shapes(per_class=16, classes=2)
    result = evaluate(model, X, y, groups=np.arange(32) // 2, individuals=np.arange(32), cv=2, repeats=1)
    assert result.balanced_accuracy > 0.9
