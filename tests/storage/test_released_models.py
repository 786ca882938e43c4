"""Model files of every released format version must open, and predict what they did."""

import numpy as np
import pandas as pd
import pytest
from support import DATA

import shapelearn as sl

MODELS = sorted((DATA / "models").glob("version_*/*.shapelearn"))
pytestmark = pytest.mark.filterwarnings("ignore::shapelearn.DataWarning")


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_predicts_what_it_did(path, tmp_path):
    model, new = sl.load_model(path), sl.read(path.with_name(f"{path.stem[:2]}_new.tps"))
    expected = pd.read_csv(path.with_suffix(".csv"))
    sl.save_model(model, tmp_path / "again")
    for each in model, sl.load_model(tmp_path / "again"):
        found = sl.predict(each, new)
        if isinstance(each, sl.ProcrustesSVC):
            found = found.join(pd.DataFrame(each.decision_function(new.coordinates)).add_prefix("score "))
        for name, column in expected.drop(columns="note").items():
            if column.dtype.kind == "f":
                np.testing.assert_allclose(found[name], column, rtol=1e-6, atol=1e-8, err_msg=name)
            else:
                assert found[name].tolist() == column.tolist()


@pytest.mark.parametrize(
    "path", [path for path in MODELS if "prepared" in path.name], ids=lambda path: path.stem
)
def test_a_released_model_can_still_refit_for_a_damaged_specimen(path):
    new = sl.read(path.with_name(f"{path.stem[:2]}_new.tps"))
    new.coordinates[0, 3] = np.nan
    used = sl.predict(sl.load_model(path), new)["landmarks_used"]
    assert used[0] == used[1] - 1
