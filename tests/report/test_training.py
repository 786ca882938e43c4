import io
import json
import re
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from support import classes_of_shapes, load

import shapelearn as sl
from shapelearn._analysis import part_analysis
from shapelearn._evaluation.result import LandmarkSelection
from shapelearn._faces import pinocchio_faces
from shapelearn._report import training_report
from shapelearn._report.answer import what_helped
from shapelearn._report.guides import guide_links


def table(files, name):
    return pd.read_csv(io.StringIO(files[f"tables/{name}.csv"]))


def test_files_are_well_formed_and_stay_in_their_folders(awkward_report):
    files, _ = awkward_report(2)
    assert all(re.fullmatch(r"report\.html|figures/\w+\.svg|tables/\w+\.csv", name) for name in files)
    assert {"figures/means_learnt_metric.svg", "figures/landmark_weights.svg"} <= set(files)
    assert all(ElementTree.fromstring(files[name]).tag.endswith("svg") for name in files if ".svg" in name)
    assert table(files, "procrustes_anova").iloc[0].tolist() == ["side", 2.5]
    assert len(table(files, "class_distances")) == 3


def test_the_misidentified_are_those_of_the_evaluation(awkward_report):
    files, inputs = awkward_report(2)
    predictions = inputs["evaluation"].predictions
    wrong = (predictions["label"] != predictions["predicted"]).groupby(predictions["specimen"]).mean()
    expected = {f"'=<i>{row}</i>": share for row, share in wrong.items() if share}
    assert expected
    assert table(files, "misidentified").set_index("id")["share_of_repeats_wrong"].to_dict() == expected


def test_the_methods_give_seed_and_versions_and_list_what_they_cite(awkward_report):
    methods = awkward_report(2)[0]["report.html"].partition('id="paragraph"')[2]
    for words in ("seed 41", f"shapelearn {sl.__version__}", f"NumPy {np.__version__}", "36 generated"):
        assert words in methods
    for author, year in re.findall(r"[(;] ?(\w+)[\w .]* (\d{4})(?=[;)])", methods):
        assert re.search(rf'"reference">{author}, [^<]*\({year}\)', methods)


def test_the_users_settings_neither_matter_nor_change(awkward_report, monkeypatch):
    files, inputs = awkward_report(2)
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)  # Using it would choose a backend.
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        assert training_report(**inputs) == files
        assert dict.items(matplotlib.rcParams) == dict.items(before)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_triangles_with_a_class_of_one_and_no_learnt_metric(report_on, dimensions):
    X, y = classes_of_shapes(per_class=6, classes=2, landmarks=3, dimensions=dimensions, gap=0)
    labels = np.r_[7, np.unique(y, return_inverse=True)[1][1:]]
    files, _ = report_on(sl.Specimens(X), labels)
    assert "figures/means_learnt_metric.svg" not in files
    assert table(files, "classes").set_index("class")["recall"].isna().to_dict() == {
        0: False,
        1: False,
        7: True,
    }
    assert "No metric was learnt" in files["report.html"]
    assert "does not rise above chance" in files["report.html"]


def test_many_specimens_are_sampled_and_the_page_says_so(report_on, monkeypatch):
    monkeypatch.setattr(part_analysis, "_MOST_SPECIMENS", 45)
    X, y = classes_of_shapes(per_class=10, classes=9)
    files, _ = report_on(sl.Specimens(X), y)
    assert "random sample of 45 of the 90 specimens" in files["report.html"]
    assert table(files, "scores")["label"].value_counts().tolist() == [5] * 9
    assert "figures/means_of_all_classes.svg" in files


def test_a_selection_is_drawn_under_the_landmarks_own_numbers(report_on):
    X, y = classes_of_shapes(per_class=6, classes=2, landmarks=4)
    bounds = {"low": -0.2, "high": 0.9}
    selection = LandmarkSelection(
        curve=pd.DataFrame({"landmarks": [4, 3], "balanced_accuracy": [0.8, 0.8], **bounds}),
        ranking=pd.DataFrame({"landmark": [19, 12, 17, 15], "rank": [1, 2, 3, 4], "change": -0.1, **bounds}),
        enough=3,
        chance=0.5,
        notes=[],
    )
    files, _ = report_on(sl.Specimens(X), y, landmark_numbers=[12, 15, 17, 19], selection=selection)
    assert table(files, "landmarks").set_index("landmark")["rank"].to_dict() == {12: 2, 15: 4, 17: 3, 19: 1}
    assert ">19</text>" in files["figures/accuracy_without_each_landmark.svg"]


def test_image_coordinates_are_drawn_the_right_way_up(report_on):
    faces = pinocchio_faces(10)

    def drawn(specimens):
        page = report_on(specimens, faces.labels, method="paper")[0]["report.html"]
        viewer = json.loads(re.search('<script type="application/json">(.*?)</script>', page)[1])
        return [fit["means"] for fit in viewer["fits"]]

    flipped = replace(faces.specimens, coordinates=faces.specimens.coordinates * [1, -1], y_axis="down")
    np.testing.assert_allclose(drawn(flipped), drawn(faces.specimens), atol=1e-4)


@pytest.mark.parametrize(("use_size", "verdict"), [(True, "Size helped."), (False, "Adding size would help")])
def test_the_answer_knows_the_evaluations_rivals(use_size, verdict):
    faces = pinocchio_faces(12, effect=0, posed=False)
    X = faces.specimens.coordinates * np.repeat([1, 2], 12)[:, None, None]
    model = sl.ShapeClassifier(use_size, method="lda")
    comparisons = sl.evaluate(model, X, faces.labels, cv=2, repeats=1, compare="size").comparisons
    verdicts = " ".join(verdict for verdict, _ in what_helped(comparisons, learnt=True, sized=use_size))
    assert verdict in verdicts
    assert "tested" not in verdicts
    assert "not compared" not in verdicts


def test_only_evident_curves_are_joined():
    outline = sl.procrustes_mean(load("mouse_outlines")[0])
    links = guide_links(outline)
    assert len(links) >= 54
    assert set(np.diff(links).ravel() % 60) == {1}
    assert len(guide_links(np.random.default_rng(0).permutation(outline))) == 0
    for name in "apes", "schizophrenia", "brains":
        assert len(guide_links(sl.procrustes_mean(load(name)[0]))) == 0


def test_a_flys_wing_gets_no_veins():
    assert len(guide_links(sl.procrustes_mean(load("extra/drosophila_wings")[0]))) == 0
