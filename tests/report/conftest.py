import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

import shapelearn as sl
from shapelearn._faces import pinocchio_faces
from shapelearn._report import training_report


def _report_on(specimens, labels, *, groups=None, method="lda", compare=False, **options):
    X, model = specimens.coordinates, sl.ShapeClassifier(method=method)
    with warnings.catch_warnings(action="ignore", category=sl.DataWarning):
        evaluation = sl.evaluate(model, X, labels, groups=groups, cv=3, repeats=2, compare=compare)
        model.fit(X, labels, groups=groups)
    inputs = {
        "specimens": specimens,
        "landmark_numbers": range(1, X.shape[1] + 1),
        "labels": labels,
        "groups": groups,
        "model": model,
        "evaluation": evaluation,
        "label": "kind",
    } | options
    return training_report(**inputs), inputs


@pytest.fixture(scope="session")
def report_on():
    """Evaluate, fit and report; gives the files, and what they were made from."""
    return _report_on


@pytest.fixture(scope="session")
def awkward_report():
    """For 2 or 3 dimensions, a report on faces in which every name is markup, mathematics or not Latin."""

    @cache
    def build(dimensions):
        faces = pinocchio_faces(12, classes=3, dimensions=dimensions, effect=0.08)
        labels = np.repeat(["</script><script>alert(1)</script>", "_$x$ & {{ y }}", "蜜蜂 نحلة"], 12)
        specimens = sl.Specimens(
            faces.specimens.coordinates,
            ids=[f"=<i>{row}</i>" for row in range(36)],
            landmark_names=[f"<u>{name}" for name in faces.specimens.landmark_names],
            wireframe=faces.specimens.wireframe,
            source="<em>faces.tps",
        )
        return _report_on(
            specimens,
            labels,
            groups=np.array([f"<s>{row // 2}" for row in range(36)]),
            method="ensemble",
            compare={"the plain Procrustes kernel (Q = I)": sl.ProcrustesSVC()},
            label="<q>kind",
            group="<q>family",
            seed=41,
            warnings=["<img src=x> is odd."],
            notes=["<img src=y> was noted."],
            tables={"../Procrustes ANOVA": pd.DataFrame({"F": [2.5, np.nan]}, index=["side", "error"])},
            generated=True,
        )

    return build
